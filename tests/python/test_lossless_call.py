"""jetpeg.lossless, beside jpegtran and Pillow."""

import asyncio
import io
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageOps

import jetpeg


def photo(width=48, height=32, mode="RGB", **settings):
    coarse = Image.frombytes("RGB", (5, 4), np.random.default_rng(0).bytes(60))
    stream = io.BytesIO()
    coarse.resize((width, height)).convert(mode).save(stream, "JPEG", **settings)
    return stream.getvalue()


def jpegtran(data, flags):
    command = ["jpegtran", "-copy", "all", *flags.split()]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, "-progressive"),
        ({"progressive": False, "optimize": True}, "-optimize"),
        ({"progressive": False, "strip": True}, "-copy none"),
        ({"progressive": False, "strip": "comment"}, "-copy none"),
        ({"rotate": -90, "trim": True}, "-rotate 90 -trim -progressive"),
        ({"region": (16, 0, 20, 9)}, "-crop 20x9+16+0 -progressive"),
    ],
)
def test_the_bytes_are_jpegtrans(device, tmp_path, options, flags):
    data = photo(50, 37, progressive=True, comment=b"words")
    (path := tmp_path / "é.JPG").write_bytes(data)
    wanted = jpegtran(data, flags)
    route = "cpu" if device == "cpu" else "gpu"
    assert jetpeg.lossless([data, path], device=device, route=route, **options) == [wanted] * 2
    assert asyncio.run(jetpeg.lossless_async(data, device=device, **options)) == wanted


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("mirror", [None, "left-right", "top-bottom", "both"])
def test_it_turns_upright_and_then_rotates_and_mirrors(rotate, mirror):
    exif = Image.Exif()
    exif[0x0112] = 8
    data = photo(mode="L", exif=exif)
    wanted = np.rot90(ImageOps.exif_transpose(Image.open(io.BytesIO(data))), rotate // 90)
    axes = {None: (), "left-right": 1, "top-bottom": 0, "both": (0, 1)}[mirror]
    made = jetpeg.lossless(data, device="cpu", upright=True, rotate=rotate, mirror=mirror)
    assert np.abs(np.asarray(Image.open(io.BytesIO(made)), int) - np.flip(wanted, axes)).max() <= 1


def test_a_refused_file_costs_only_itself(device):
    files = [photo(50, 32), photo(), b"words"]
    made = jetpeg.lossless(files, device=device, mirror="left-right", errors="return")
    assert (made[0].kind, made[2].kind) == ("unsupported", "not-jpeg")
    assert "left edge" in made[0].reason
    assert made[1] == jpegtran(files[1], "-flip horizontal")


def test_a_damaged_file_is_rewritten_with_a_warning_unless_strict():
    cut = photo()[:-40]
    with pytest.warns(jetpeg.ImageWarning):
        assert jetpeg.info(jetpeg.lossless(cut, device="cpu")).width == 48
    assert jetpeg.lossless(cut, device="cpu", strict=True, errors="return").kind == "damaged"


@pytest.mark.parametrize("kind", ["PNG", "GIF"])
def test_another_format_is_refused_by_name(kind):
    stream = io.BytesIO()
    Image.new("L", (8, 8)).save(stream, kind)
    with pytest.raises(jetpeg.ImageError, match=kind):
        jetpeg.lossless(stream.getvalue(), device="cpu")


@pytest.mark.parametrize(
    "wrong", [{"rotate": 45}, {"mirror": "up"}, {"strip": "all"}, {"route": "hybrid"}]
)
def test_a_wrong_option_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        jetpeg.lossless(photo(), device="cpu", **wrong)
