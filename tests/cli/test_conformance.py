"""The folder that JETPEG_CONFORMANCE names, against its manifest of `djpeg -pnm`'s results."""

import csv
import hashlib
import os
from pathlib import Path

import pytest
from harness import jetpeg, read, report

FOLDER = Path(os.environ.get("JETPEG_CONFORMANCE", "")).resolve()
STATUS_OF_VERDICT = {"ok": "ok", "warning": "warning", "refused": "error"}

pytestmark = pytest.mark.skipif(
    not os.environ.get("JETPEG_CONFORMANCE"), reason="JETPEG_CONFORMANCE names no folder"
)


def manifest():
    with (FOLDER / "MANIFEST.tsv").open(encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def is_for_kernels(entry):
    sound = entry["reference_verdict"] == "ok"
    return sound and entry["precision"] == "8" and entry["process"] in ("baseline", "extended")


def convert(entries, *flags):
    """Returns the report's rows. The files get numbers, since some share a name."""
    Path("in").mkdir()
    for index, entry in enumerate(entries):
        Path(f"in/{index:05}.jpg").symlink_to(FOLDER / entry["path"])
    call = ("convert", "in", "-o", "out", "--format", "pnm", "--no-orient")
    done = jetpeg(*call, "--report", "report.jsonl", *flags, status=None)
    rows = report()
    assert len(rows) == len(entries) > 0, done.stderr
    assert done.returncode == any(row["status"] == "error" for row in rows), done.stderr
    return rows


def disagreements(entries, rows):
    found = []
    for entry, row in zip(entries, rows, strict=True):
        if row["status"] != STATUS_OF_VERDICT[entry["reference_verdict"]]:
            found.append(f"{entry['path']}: {row['status']}: {row['message']}")
        elif row["output"]:
            if hashlib.sha256(read(row["output"])).hexdigest() != entry["reference_pnm_sha256"]:
                found.append(f"{entry['path']}: other pixels on the {row['route']} route")
            Path(row["output"]).unlink()  # together they fill hundreds of megabytes
    return found


def test_sound_sequential_files_are_exact_on_the_gpu_route(kernel_device):
    entries = [entry for entry in manifest() if is_for_kernels(entry)]
    rows = convert(entries, "--device", kernel_device, "--route", "gpu")
    assert disagreements(entries, rows) == []
    assert {row["route"] for row in rows} == {"gpu"}


def test_files_get_the_references_verdict_and_pixels(device):
    entries = [entry for entry in manifest() if device == "cpu" or not is_for_kernels(entry)]
    rows = convert(entries, "--device", device)
    if any("libjpeg-turbo 3" in row["message"] for row in rows):
        pytest.skip("oracle too old: libjpeg-turbo 2.1 has no 12-bit or lossless JPEG")
    assert disagreements(entries, rows) == []
