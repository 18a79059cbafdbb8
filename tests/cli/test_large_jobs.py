"""Jobs of many loads and batches keep their order and their memory bound."""

import json
import os
import struct
import subprocess
import sys
from functools import partial

import pytest
from harness import BINARY, encode, files_in, jetpeg, noise, picture, read, report, write
from PIL import Image

MEMORY_MIB = 64
TO_RAW = ("convert", "-o", "-", "--format", "raw", "-q")
TO_PROGRESSIVE = ("convert", "-o", "-", "--format", "jpeg", "--progressive", "--subsampling", "444")

# A child's peak counts that of its parent at the fork, so a small process stands between.
PRINT_PEAK_KIB = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def test_thousands_of_files_each_reach_their_own_output_in_order():
    kinds = [encode(picture(8 + seed, 8, seed=seed)) for seed in range(6)] + [b"broken"]
    names = [f"{index:04}" for index in range(5000)]
    for index, name in enumerate(names):
        write(f"in/{name}.jpg", kinds[index % 7])
    jetpeg("convert", "in", "-o", "out", "--format", "raw", "--report", "report.jsonl", status=1)

    rows = report()
    assert [row["input"] for row in rows] == [f"in/{name}.jpg" for name in names]
    for index, row in enumerate(rows):
        if index % 7 == 6:
            assert row["status"] == "error"
        else:
            assert read(row["output"]) == read(rows[index % 7]["output"])
            assert len(read(row["output"])) == (8 + index % 7) * 8 * 3


def test_a_tight_memory_cap_changes_no_output(device):
    for index in range(24):
        write(f"in/{index:02}.jpg", encode(noise(300 + index, 200), quality=95))
    write("in/12.jpg", encode(noise(1100, 1000), quality=95))  # more than a load and a batch
    jetpeg("convert", "in", "-o", "free", "--format", "raw", "--device", "cpu")
    jetpeg("convert", "in", "-o", "tight", "--format", "raw", "--device", device, "--memory", "8M")
    assert len(files_in("tight")) == 24
    assert all(read(f"tight/{name}") == read(f"free/{name}") for name in files_in("free"))


def peak_mebibytes(*arguments):
    call = [BINARY, *arguments, "--memory", f"{MEMORY_MIB}M"]
    # AddressSanitizer would otherwise hold on to freed memory.
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
    output = subprocess.check_output(
        [sys.executable, "-c", PRINT_PEAK_KIB, *call], env={**os.environ, "ASAN_OPTIONS": sanitizer}
    )
    return int(output) / 1024


def test_small_files_of_many_pixels_are_not_all_held_at_once():
    for index in range(60):  # 450 MB of pixels in all sizes, from 2 MB of files
        write(f"many/{index:02}.jpg", encode(Image.new("L", (1000 + 50 * index, 1000), 200)))
    write("one/a.jpg", encode())
    assert peak_mebibytes(*TO_RAW, "many") - peak_mebibytes(*TO_RAW, "one") < 128


def blank_jpeg(width, height, scans):
    """A grey 4:4:4 file with the given components in each scan, which Pillow cannot write."""

    def segment(marker, payload):
        return struct.pack(">BBH", 0xFF, marker, len(payload) + 2) + payload

    data = b"\xff\xd8" + segment(0xDB, bytes([0] + 64 * [1]))
    data += segment(0xC0, struct.pack(">BHHB", 8, height, width, 3) + b"\1\x11\0\2\x11\0\3\x11\0")
    for table in (
        0x00,
        0x10,
    ):  # a zero bit is no difference in one, and ends the block in the other
        data += segment(0xC4, bytes([table, 1]) + bytes(16))
    for components in scans:
        selectors = b"".join(bytes([component, 0]) for component in components)
        data += segment(0xDA, bytes([len(components)]) + selectors + b"\0\x3f\0")
        data += bytes((width // 8) * (height // 8) * len(components) // 4)
    return data + b"\xff\xd9"


def blank_progressive(width, height, subsampling="4:4:4"):
    return encode(Image.new("RGB", (width, height)), progressive=True, subsampling=subsampling)


@pytest.mark.parametrize(
    ("make", "size", "call"),
    [
        (blank_progressive, (3200, 2400), (*TO_RAW, "--scale", "1/8")),
        (blank_progressive, (3200, 2400), (*TO_RAW, "--crop", "99x99+0+0")),
        (blank_progressive, (1600, 1600), ("check",)),
        (blank_progressive, (1600, 1600), ("bench", "--seconds", "0.001", "--scale", "1/8")),
        (partial(blank_jpeg, scans=[[1], [2, 3]]), (3200, 2400), (*TO_RAW, "--scale", "1/8")),
        (partial(blank_jpeg, scans=[[1, 2, 3]]), (1600, 1600), TO_PROGRESSIVE),
    ],
    ids=["scale", "crop", "check", "bench", "multi-scan", "encode"],
)
def test_whole_picture_coefficients_count_against_the_memory_option(make, size, call):
    data = make(*size)
    for index in range(16):
        write(f"many/{index:02}.jpg", data)
        write(f"tiny/{index:02}.jpg", make(128, 128))
    call = (*call, "--device", "cpu", "--threads", "16")
    assert peak_mebibytes(*call, "many") - peak_mebibytes(*call, "tiny") < 1.25 * MEMORY_MIB


@pytest.mark.parametrize(
    ("make", "flags", "batch"),
    [
        # A file has 12 KiB of pixels at this scale, and 1.5 MiB of coefficients at 4:4:4.
        (blank_progressive, ["--memory", "4M"], 2),
        (partial(blank_progressive, subsampling="4:2:0"), ["--memory", "4M"], 5),
        (partial(blank_jpeg, scans=[[1], [2], [3]]), ["--memory", "4M"], 2),
        (partial(blank_jpeg, scans=[[1, 2, 3]]), ["--memory", "4M"], 8),
        (blank_progressive, ["--memory", "4M", "--threads", "2"], 8),
        (blank_progressive, ["--memory", "1M"], 1),
        (blank_progressive, [], 8),
    ],
    ids=["4:4:4", "4:2:0", "three scans", "one scan", "two threads", "alone", "no limit"],
)
def test_coefficients_shorten_a_batch_no_more_than_they_must(make, flags, batch):
    write("a.jpg", make(512, 512))
    call = ["bench", "a.jpg", "--device", "cpu", "--scale", "1/8", "--batch", "8", "--threads", "8"]
    done = jetpeg(*call, *flags, "--seconds", "0.001", "--json")
    assert json.loads(done.stdout)["batch"] == batch
