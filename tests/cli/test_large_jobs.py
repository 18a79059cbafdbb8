"""Jobs of many loads and batches keep their order and their memory bound."""

import os
import subprocess
import sys

from harness import BINARY, encode, files_in, jetpeg, noise, picture, read, report, write
from PIL import Image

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


def peak_mebibytes(folder):
    call = [BINARY, "convert", folder, "-o", "-", "--format", "raw", "--memory", "64M", "-q"]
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
    assert peak_mebibytes("many") - peak_mebibytes("one") < 128
