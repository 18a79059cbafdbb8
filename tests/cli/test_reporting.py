"""`info`, `check`, `bench`, the report, the progress bar and the closing line."""

import json
import os
import pty
import re

import pytest
from harness import encode, files_in, jetpeg, jpeg, lines, picture, report, truncated_jpeg, write

CAMERA = encode(picture(40, 30), subsampling=1, orientation=6, icc_profile=bytes(300_000))
SCAN = encode(picture(10, 20, "L"), progressive=True, comment=b"words")


def write_folder():
    write("in/camera.jpg", CAMERA)
    write("in/fake.jpg", b"some words")
    write("in/notes.txt", b"some words")
    write("in/scan.jpg", SCAN)


def test_info_gives_a_line_for_each_file_and_totals_for_a_folder():
    write_folder()
    done = jetpeg("info", "in", status=1)
    camera = "in/camera.jpg: 40x30, 8-bit YCbCr 4:2:2, baseline, orientation 6, exif, icc"
    assert lines(done.stdout) == [
        f"{camera}, {len(CAMERA)} bytes",
        f"in/scan.jpg: 10x20, 8-bit gray, progressive, comment, {len(SCAN)} bytes",
        f"total: 2 images, 0.0 megapixels, {len(CAMERA + SCAN)} bytes; 1 failed; "
        "1 other file skipped",
        "process: baseline (1), progressive (1)",
        "sampling: 4:2:2 (1), gray (1)",
    ]
    assert done.stderr.startswith(b"in/fake.jpg: error: ")
    assert len(lines(jetpeg("info", "in/scan.jpg").stdout)) == 1


def test_info_as_json():
    write_folder()
    answer = json.loads(jetpeg("info", "in", "--json", status=1).stdout)
    camera, fake, scan = answer["files"]
    assert camera == {
        "input": "in/camera.jpg",
        "status": "ok",
        "bytes": len(CAMERA),
        "width": 40,
        "height": 30,
        "orientation": 6,
        "components": 3,
        "precision": 8,
        "color_space": "ycbcr",
        "sampling": "4:2:2",
        "sampling_factors": "2x1,1x1,1x1",
        "process": "baseline",
        "coding": "huffman",
        "restart_interval": 0,
        "format": "jpeg",
        "alpha": False,
        "metadata": ["exif", "icc"],
    }
    assert fake["status"] == "error"
    assert fake["message"]
    assert (scan["process"], scan["metadata"]) == ("progressive", ["comment"])
    assert answer["totals"] == {
        "images": 2,
        "errors": 1,
        "skipped": 1,
        "bytes": len(CAMERA + SCAN),
        "pixels": 1400,
        "process": {"baseline": 1, "progressive": 1},
        "sampling": {"4:2:2": 1, "gray": 1},
    }


def test_check_lists_the_damaged_files_and_writes_nothing(device):
    write_folder()
    write("in/cut.jpg", truncated_jpeg())
    before = files_in(".")
    done = jetpeg("check", "in", "--device", device, status=1)
    listed = [line.split(": ")[:2] for line in lines(done.stdout)]
    assert listed == [["in/cut.jpg", "warning"], ["in/fake.jpg", "error"]]
    assert done.stderr.startswith(b"decoded 3 of 4 images")
    assert files_in(".") == before


def test_check_passes_only_files_without_a_warning():
    assert jetpeg("check", write("a.jpg", jpeg())).stdout == b""
    assert jetpeg("check", write("cut.jpg", truncated_jpeg()), status=1).stdout != b""


def test_a_report_on_standard_output_is_alone_there():
    done = jetpeg("check", write("cut.jpg", truncated_jpeg()), "--report", "-", status=1)
    assert json.loads(done.stdout)["status"] == "warning"


def test_the_report_and_the_closing_line_account_for_every_input():
    write_folder()
    write("in/cut.jpg", truncated_jpeg())
    call = ("convert", "in", "-o", "out", "--format", "png", "--report", "report.jsonl")
    done = jetpeg(*call, status=1)
    rows = report()
    assert [bool(row.pop("message")) for row in rows] == [False, True, True, False]
    assert list(rows[0]) == ["input", "output", "status", "device", "route"]
    assert [list(row.values()) for row in rows] == [
        ["in/camera.jpg", "out/camera.png", "ok", "cpu", "cpu"],
        ["in/cut.jpg", "out/cut.png", "warning", "cpu", "cpu"],
        ["in/fake.jpg", None, "error", "cpu", None],
        ["in/scan.jpg", "out/scan.png", "ok", "cpu", "cpu"],
    ]
    assert re.fullmatch(
        r"converted 3 of 4 images in [\d.]+ s on cpu \([\d.]+ images/s, [\d.]+ MP/s\); "
        r"routes: 3 cpu; 1 warning; 1 failed; 1 other file skipped",
        lines(done.stderr)[-1],
    )
    assert b"\r" not in done.stderr


def on_terminal(*arguments, status=0):
    screen, terminal = pty.openpty()
    jetpeg(*arguments, stdout=terminal, stderr=terminal, status=status)
    os.write(terminal, b"<end>")
    shown = b""
    while not shown.endswith(b"<end>"):
        shown += os.read(screen, 4096)
    os.close(terminal)
    os.close(screen)
    return shown.removesuffix(b"<end>")


def test_a_terminal_gets_a_bar_that_is_erased_before_each_line():
    write_folder()
    shown = on_terminal("convert", "in", "-o", "out", "--format", "png", status=1)
    assert re.match(rb"\r\[#{10} {20}\] 1/3 ", shown)
    assert b"\r\x1b[Kin/fake.jpg: error" in shown
    assert b"\r\x1b[Kconverted 2 of 3" in shown


def test_quiet_prints_nothing_when_all_is_well():
    assert on_terminal("convert", write("a.jpg", jpeg()), "-o", "a.png", "--quiet") == b""


def test_pictures_are_not_poured_onto_a_terminal():
    write("a.jpg", jpeg())
    assert b"is a terminal" in on_terminal(
        "convert", "a.jpg", "-o", "-", "--format", "raw", status=2
    )


def test_bench_fills_its_batch_and_leaves_out_bad_files(device):
    write("in/a.jpg", jpeg())
    write("in/fake.jpg", b"some words")
    flags = ("--device", device, "--batch", "5", "--seconds", "0.05", "--json")
    done = jetpeg("bench", "in", *flags, status=1)
    rates = json.loads(done.stdout)
    assert (rates["device"], rates["images"], rates["batch"]) == (device, 5, 5)
    assert sum(rates["routes"].values()) == 5
    assert rates["seconds"] >= 0.05
    images = 5 * rates["passes"] / rates["seconds"]
    assert rates["images_per_second"] == pytest.approx(images, rel=1e-3)
    assert rates["megapixels_per_second"] == pytest.approx(images * 48 * 32e-6, rel=1e-3)
    assert [line.split(": ")[0] for line in lines(done.stderr)] == ["in/fake.jpg"]


def test_bench_prints_a_rate_only_for_what_decodes():
    flags = ("--device", "cpu", "--seconds", "0")
    assert b"images/s" in jetpeg("bench", write("a.jpg", jpeg()), *flags).stdout
    assert jetpeg("bench", write("fake.jpg", b"words"), *flags, status=1).stdout == b""
