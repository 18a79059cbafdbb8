"""The examples that are written for NVIDIA's libraries do their jobs on ours."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def run(build, device, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JETPEG_DEVICE", device)

    def run_example(name, *arguments):
        program = build / f"{'example' if device.startswith('cuda') else 'host'}_{name}"
        if not program.exists():
            pytest.skip("the examples need the CUDA toolkit")
        return subprocess.check_output([program, *arguments], text=True)

    return run_example


def write_noise(path, width):
    pixels = np.random.default_rng(width).integers(0, 256, (37, width, 3), np.uint8)
    Image.fromarray(pixels).save(path, "JPEG")


def pixels_of(path):
    return np.asarray(Image.open(path)).astype(int)


def test_decode(run):
    write_noise("in.jpg", 51)
    assert "component 2: 26x19" in run("nvjpeg_decode", "in.jpg", "out.ppm")
    assert (pixels_of("out.ppm") == pixels_of("in.jpg")).all()


def test_transcode(run):
    for folder in ("in", "out"):
        Path(folder).mkdir()
    for width in range(20, 80, 10):
        write_noise(f"in/é {width}.JPG", width)
    assert run("nvjpeg_transcode", "in", "out") == "6 files\n"
    for path in Path("in").iterdir():
        expected = io.BytesIO()
        Image.open(path).save(expected, "JPEG", quality=92, subsampling="4:2:0", optimize=True)
        assert Path("out", path.name).read_bytes() == expected.getvalue()


def test_geometry(run):
    run("npp_geometry")
    source, quarter = pixels_of("source.ppm"), pixels_of("quarter.ppm")
    assert abs(quarter[:60, :80] - source[2::4, 2::4]).max() <= 1
    assert (pixels_of("quarter_shifted.ppm") == np.roll(quarter, (50, 100), (0, 1))).all()
    assert (pixels_of("remapped.ppm") == source[::-1]).all()
    assert (pixels_of("mirrored_horizontal_axis.ppm") == source[::-1]).all()
    assert (pixels_of("mirrored_vertical_axis.ppm") == source[:, ::-1]).all()
    assert (pixels_of("mirrored_both_axes.ppm") == source[::-1, ::-1]).all()
    assert abs(pixels_of("rotated.ppm")[120, 160] - source[120, 159])[:2].max() <= 2


def test_threshold(run):
    assert run("npp_threshold") == "1 1 2 2 3 0 0 0\n"
