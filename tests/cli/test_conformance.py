"""The folder that JETPEG_CONFORMANCE names, against its manifest of `djpeg -pnm`'s results."""

import csv
import hashlib
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import jetpeg, read, report

FOLDER = Path(os.environ.get("JETPEG_CONFORMANCE", "")).resolve()
STATUS_OF_VERDICT = {"ok": "ok", "warning": "warning", "refused": "error"}
# Sizes and the orientation are brought up to date, and other pictures in the file are dropped,
# as is the subject's area, which counts the old pixels.
# ExifTool counts an image's start from the start of the file, which a new header moves.
FOLLOWS_THE_PIXELS = re.compile(
    r":IFD1:|:(Orientation|SubjectArea|OtherImageLength)$|Image(Width|Height|Start)$"
)

pytestmark = pytest.mark.skipif(
    not os.environ.get("JETPEG_CONFORMANCE"), reason="JETPEG_CONFORMANCE names no folder"
)


def manifest():
    with (FOLDER / "MANIFEST.tsv").open(encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def with_late_heights_read(entries):
    """libjpeg-turbo refuses a height that DNL gives. jetpeg reads it, with a warning, and must give
    the pixels of the same file with the height in its header."""
    by_path = {entry["path"]: entry for entry in entries}
    for path, entry in by_path.items():
        twin = by_path.get(path.replace("_dnl.", "_grayscale."))
        if path.endswith("_dnl.jpg") and twin["reference_verdict"] == "ok":
            entry["reference_verdict"] = "warning"
            entry["reference_pnm_sha256"] = twin["reference_pnm_sha256"]
    beach = by_path["metadata-extractor-images/beach.jpg"]
    beach["reference_verdict"] = "warning"
    beach["reference_pnm_sha256"] = hash_with_height(FOLDER / beach["path"], int(beach["height"]))
    return entries


def hash_with_height(path, height):
    data = bytearray(path.read_bytes())
    at = data.index(b"\xff\xc1") + 5
    data[at : at + 2] = height.to_bytes(2, "big")
    return hashlib.sha256(subprocess.check_output(["djpeg", "-pnm"], input=data)).hexdigest()


def sound_files(*processes):
    entries = (entry for entry in manifest() if entry["reference_verdict"] == "ok")
    return [entry for entry in entries if entry["process"] in processes]


def link_inputs(entries):
    """The files get numbers, since some share a name."""
    Path("in").mkdir()
    for index, entry in enumerate(entries):
        Path(f"in/{index:05}.jpg").symlink_to(FOLDER / entry["path"])


def convert(entries, *flags):
    """Returns the report's rows."""
    link_inputs(entries)
    call = ("convert", "in", "-o", "out", "--format", "pnm", "--no-orient")
    done = jetpeg(*call, "--report", "report.jsonl", *flags, status=None)
    rows = report()
    assert len(rows) == len(entries) > 0, done.stderr
    assert done.returncode == any(row["status"] == "error" for row in rows), done.stderr
    if any("libjpeg-turbo 3" in row["message"] for row in rows):
        pytest.skip("oracle too old: libjpeg-turbo 2.1 has no 12-bit or lossless JPEG")
    return rows


def disagreements(entries, rows):
    found = []
    for entry, row in zip(entries, rows, strict=True):
        if row["status"] != STATUS_OF_VERDICT[entry["reference_verdict"]]:
            found.append(f"{entry['path']}: {row['status']}: {row['message']}")
        elif row["status"] != "ok" and not row["message"]:
            found.append(f"{entry['path']}: {row['status']} without a reason")
        elif row["output"]:
            if hashlib.sha256(read(row["output"])).hexdigest() != entry["reference_pnm_sha256"]:
                found.append(f"{entry['path']}: other pixels on the {row['route']} route")
            Path(row["output"]).unlink()  # together they fill hundreds of megabytes
    return found


def exact_on_route(entries, device, route):
    """Counts the files that the route took, by precision and process. It may leave only those
    that need block smoothing."""
    rows = convert(entries, "--device", device, "--route", route)
    taken = [
        pair for pair in zip(entries, rows, strict=True) if "smoothing" not in pair[1]["message"]
    ]
    assert disagreements(*zip(*taken, strict=True)) == []
    assert {row["route"] for _, row in taken} == {route}
    return Counter((int(entry["precision"]), entry["process"]) for entry, _ in taken)


def test_every_file_gets_the_references_verdict_and_pixels(device):
    entries = with_late_heights_read(manifest())
    rows = convert(entries, "--device", device)
    assert disagreements(entries, rows) == []
    assert Counter(row["status"] for row in rows) == {"ok": 392, "warning": 15, "error": 46}


def test_sound_huffman_files_are_exact_on_the_gpu_route(kernel_device):
    entries = sound_files("baseline", "extended", "progressive")
    taken = exact_on_route(entries, kernel_device, "gpu")
    assert taken[8, "baseline"] + taken[8, "extended"] == 176
    assert taken[8, "progressive"] == 59
    assert (taken[12, "extended"], taken[12, "progressive"]) == (7, 6)


def test_sound_arithmetic_files_are_exact_on_the_hybrid_route(kernel_device):
    taken = exact_on_route(sound_files("arith-seq", "arith-prog"), kernel_device, "hybrid")
    assert taken.total() == 90


def exiftool(*paths):
    """The tags of each file, by its stem."""
    groups = ["-EXIF:all", "-MakerNotes:all", "-ICC_Profile:all", "-XMP:all", "-IPTC:all"]
    call = ["exiftool", "-json", "-binary", "-n", "-G0:1", *groups, "-ICC_Profile", *paths]
    files = json.loads(subprocess.run(call, capture_output=True, check=False).stdout)
    return {Path(tags.pop("SourceFile")).stem: tags for tags in files}


def lasting(tags):
    return {name: value for name, value in tags.items() if not FOLLOWS_THE_PIXELS.search(name)}


@pytest.mark.skipif(not shutil.which("exiftool"), reason="ExifTool is not installed")
def test_exiftool_reads_the_same_camera_tags_and_profile_after_converting():
    entries = sound_files("baseline", "progressive")
    link_inputs([entry for entry in entries if entry["components"] == "3"])
    before = {name: tags for name, tags in exiftool("in").items() if "EXIF:IFD0:Make" in tags}
    assert len(before) > 20
    assert any("ICC_Profile:ICC_Profile" in tags for tags in before.values())
    jetpeg("convert", *(f"in/{name}.jpg" for name in before), "-o", "out", "--fit", "99x99")
    after = exiftool("out")
    for name, tags in before.items():
        assert lasting(after[name]) == lasting(tags), name
        assert after[name].get("EXIF:IFD0:Orientation", 1) == 1
