"""What `convert` does to pixels between reading and writing, against Pillow and NumPy."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import (
    BINARY,
    decoded,
    encode,
    files_in,
    jetpeg,
    needs_new_pillow,
    noise,
    picture,
    read,
    write,
)
from PIL import Image

pytestmark = needs_new_pillow

FILES = {
    "color": encode(noise(97, 61)),
    "turned": encode(picture(60, 45), orientation=6),
    "gray": encode(picture(33, 50, "L")),
    "alpha": encode(picture(41, 30, "RGBA"), "PNG"),
    "pnm": encode(noise(40, 40), "PPM"),
}


def source(name):
    return Image.open(io.BytesIO(FILES[name])) if name == "alpha" else decoded(FILES[name])


def converted(flags, device="cpu"):
    """Pairs of a source and what became of it."""
    for name, data in FILES.items():
        write(f"in/{name}", data)
    jetpeg("convert", "in", "-o", "out", "--format", "png", "--device", device, *flags.split())
    return [(source(name), Image.open(f"out/{name}.png")) for name in FILES]


def assert_converts_as(flags, expect, device="cpu"):
    for before, after in converted(flags, device):
        assert np.array_equal(after, expect(before)), before


def test_resizing_is_pillows_bicubic_after_the_crop(device):
    def expect(image):
        return image.crop((2, 3, 32, 23)).resize((17, 45), Image.Resampling.BICUBIC)

    assert_converts_as("--resize 17x45 --crop 30x20+2+3", expect, device)


@pytest.mark.parametrize("name", ["nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"])
def test_each_filter_is_pillows(name):
    resample = Image.Resampling[name.upper()]
    assert_converts_as(f"--resize 23x19 --filter {name}", lambda at: at.resize((23, 19), resample))


def test_without_antialiasing_a_third_of_the_size_takes_every_third_pixel():
    for before, after in converted("--crop 30x30+0+0 --resize 10x10 --no-antialias"):
        if before.mode != "RGBA":  # weighting by alpha rounds
            assert np.array_equal(after, np.array(before)[1:30:3, 1:30:3])


def test_thumbnails_are_pillows_to_the_byte(device):
    sizes = [(40, 30), (41, 30), (40, 31), (9, 9), (300, 1), (1, 300), (200, 7)]
    sizes += np.random.default_rng(0).integers(1, 200, (40, 2)).tolist()
    for index, size in enumerate(sizes):
        write(f"in/{index}.jpg", encode(picture(*size, seed=index)))
    jetpeg("convert", "in", "-o", "out", "--fit", "40x30", "--device", device)
    for index, size in enumerate(sizes):
        image = decoded(read(f"in/{index}.jpg"))
        image.thumbnail((40, 30), reducing_gap=None)
        assert read(f"out/{index}.jpg") == encode(image, quality=90), size


def test_a_pipe_of_frames_is_resized(device):
    frames = [picture(seed=seed) for seed in range(150)]
    flags = ("--raw-size", "48x32", "--resize", "32x18", "--device", device)
    jetpeg("convert", "-", "-o", "a.rgb", *flags, input=b"".join(map(Image.Image.tobytes, frames)))
    assert read("a.rgb") == b"".join(frame.resize((32, 18)).tobytes() for frame in frames)


@pytest.mark.parametrize(("top", "stored"), [(15, "u1"), (4095, ">u2")])
def test_ringing_stays_within_the_files_precision(device, top, stored):
    data = b"P5\n4 1\n%d\n" % top + np.array([0, 0, top, top], stored).tobytes()
    flags = ("--resize", "16x1", "--filter", "lanczos", "--device", device)
    jetpeg("convert", "-", "-o", "a.pgm", *flags, input=data)
    samples = np.frombuffer(read("a.pgm").removeprefix(b"P5\n16 1\n%d\n" % top), stored)
    assert (len(samples), samples.min(), samples.max()) == (16, 0, top)


def test_a_result_over_the_limit_is_refused():
    write("a.jpg", FILES["color"])
    done = jetpeg("convert", "a.jpg", "-o", "a.png", "--resize", "2000000000x99999", status=1)
    assert b"limit" in done.stderr
    assert files_in(".") == ["a.jpg"]


def test_the_whole_command_benchmark_runs_and_notices_wrong_thumbnails():
    write("set/a.jpg", encode(picture(2400, 320)))
    script = Path(__file__).parents[2] / "bench" / "whole_command.py"
    call = [sys.executable, script, "set", "--count", "2", "--runs", "1", "--jetpeg"]
    subprocess.run([*call, BINARY, "--json", "times.json"], check=True)
    assert {"jetpeg", "Pillow"} <= {
        name.split()[0] for name in json.loads(read("times.json"))["seconds"]
    }

    write("wrong", b'#!/bin/sh\nexec "$REAL" "$@" --filter box\n').chmod(0o755)
    environment = {**os.environ, "REAL": BINARY}
    done = subprocess.run([*call, "wrong"], env=environment, capture_output=True, check=False)
    assert b"does not give Pillow's bytes" in done.stderr
