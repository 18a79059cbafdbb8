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


@pytest.mark.parametrize("degrees", [0, 90, 180, 270, -90, 720])
def test_quarter_turns_are_exact_and_counter_clockwise(degrees):
    assert_converts_as(f"--rotate {degrees}", lambda image: np.rot90(image, degrees // 90))


@pytest.mark.parametrize(("name", "axes"), [("left-right", 1), ("top-bottom", 0), ("both", (0, 1))])
def test_mirrors(name, axes):
    assert_converts_as(f"--mirror {name}", lambda image: np.flip(image, axes))


@pytest.mark.parametrize("filter_name", ["bicubic", "box"])
def test_any_angle_keeps_the_whole_picture_as_pillow_does(device, filter_name):
    image = picture(120, 80, "RGBA")
    image.putalpha(255)
    flags = ("--rotate", "30", "--filter", filter_name, "--device", device)
    jetpeg("convert", "-", "-o", "a.png", *flags, input=encode(image, "PNG"))
    turned = np.array(Image.open("a.png")).astype(int)
    assert turned.shape == (130, 144, 4)
    expected = np.array(image.rotate(30, Image.Resampling.BICUBIC, expand=True))
    on_both = (turned[..., 3] == 255) & (expected[..., 3] == 255)
    assert on_both.sum() == pytest.approx(120 * 80, rel=0.01)
    assert np.abs(turned - expected)[on_both].mean() < 1
    assert turned[0, 0].tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize(("top", "white"), [(15, b"\x0f"), (255, b"\xff"), (65535, b"\xff\xff")])
def test_a_rotations_corners_get_the_background_at_any_precision(top, white):
    data = b"P6\n8 8\n%d\n" % top + bytes(8 * 8 * 3 * len(white))
    jetpeg("convert", "-", "-o", "a.ppm", "--rotate", "30", "--background", "white", input=data)
    assert read("a.ppm").endswith(white * 3)


@pytest.mark.parametrize(
    ("spec", "rule"),
    [
        ("100", lambda v: np.where(v > 100, 255, 0)),
        ("binary:10/100/200", lambda v: np.where(v > [10, 100, 200], 255, 0)),
        ("lt:90:7", lambda v: np.where(v < 90, 7, v)),
        ("gt:90:1/2/3", lambda v: np.where(v > 90, [1, 2, 3], v)),
        ("gt:200,lt:50", lambda v: v.clip(50, 200)),
    ],
)
def test_thresholds(spec, rule):
    for before, after in converted(f"--threshold {spec}"):
        expected = rule(np.array(before.convert("RGB")))
        assert np.array_equal(after.convert("RGB"), expected) or np.array_equal(
            after, expected[..., 0]
        )
        if before.mode == "RGBA" and "t:" in spec:
            assert after.getchannel("A") == before.getchannel("A")


def test_levels_are_stretched_to_each_pictures_precision(device):
    write("in/a.pgm", b"P2 2 1 65535 25700 25701")
    write("in/b.pgm", b"P2 2 1 255 100 101")
    jetpeg(
        "convert", "in", "-o", "out", "--format", "pnm", "--threshold", "100", "--device", device
    )
    assert read("out/a.pnm") == b"P5\n2 1\n65535\n\0\0\xff\xff"
    assert read("out/b.pnm") == b"P5\n2 1\n255\n\0\xff"


def test_the_order_of_the_steps_is_fixed(device):
    def expect(image):
        resized = image.crop((1, 2, 31, 22)).resize((25, 11))
        samples = np.fliplr(np.rot90(resized)).copy()
        colors = samples[..., :3] if samples.ndim == 3 else samples
        colors[colors < 99] = 5
        return samples

    flags = "--threshold lt:99:5 --mirror left-right --rotate 90 --resize 25x11 --crop 30x20+1+2"
    assert_converts_as(flags, expect, device)


def test_a_result_over_the_limit_is_refused():
    write("a.jpg", FILES["color"])
    done = jetpeg("convert", "a.jpg", "-o", "a.png", "--resize", "2000000000x99999", status=1)
    assert b"limit" in done.stderr
    assert files_in(".") == ["a.jpg"]


def test_a_picture_that_an_operation_refuses_costs_only_itself():
    write("in/long.png", encode(Image.new("L", ((1 << 20) + 1, 1)), "PNG"))
    write("in/short.png", FILES["alpha"])
    done = jetpeg("convert", "in", "-o", "out", "--format", "png", "--rotate", "1e-5", status=1)
    assert done.stderr.startswith(b"in/long.png: error: ")
    assert files_in("out") == ["short.png"]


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
