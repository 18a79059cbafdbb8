"""`out=`: any order of channels and pixels in memory will do, but no overlap."""

import numpy as np
import pytest
from pictures import assert_same, jpeg_of, opened, picture

import jetpeg

GRID = np.random.default_rng(0).random((2, 20, 30), np.float32) * 19
OPERATIONS = {
    "resize": lambda image, **out: jetpeg.resize(image, (9, 11), **out),
    "rotate": lambda image, **out: jetpeg.rotate(image, 20, **out),
    "warp": lambda image, **out: jetpeg.warp(image, [[1, 0.2, 1], [0, 1, 2]], **out),
    "remap": lambda image, **out: jetpeg.remap(image, *GRID, **out),
    "mirror": jetpeg.mirror,
    "threshold": lambda image, **out: jetpeg.threshold(image, low=90, **out),
}


def in_memory(pixels, planar):
    """The same pixels, with the axes HWC, in planes or side by side."""
    return np.moveaxis(np.moveaxis(pixels, -1, -3).copy(), -3, -1) if planar else pixels.copy()


def with_axes(pixels, layout):
    return np.moveaxis(pixels, -1, -3) if layout == "chw" else pixels


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("name", OPERATIONS)
def test_out_may_be_laid_out_the_other_way(device, name, planar):
    rgb = picture(30, 20)
    rgba = np.dstack([rgb, picture(30, 20, 1)[..., 0]])
    for pixels in (rgb, rgba, rgb.astype("uint16"), rgb.astype("float32"), np.stack([rgb, ~rgb])):
        for layout in ("hwc", "chw"):
            image = jetpeg.asarray(with_axes(in_memory(pixels, planar), layout)).to(device)
            expected = OPERATIONS[name](image).numpy()
            blank = np.zeros_like(np.moveaxis(expected, -3, -1) if layout == "chw" else expected)
            out = jetpeg.asarray(with_axes(in_memory(blank, not planar), layout)).to(device)
            assert OPERATIONS[name](image, out=out) is out
            np.testing.assert_allclose(out.numpy(), expected, rtol=1e-6, atol=1e-4)


def test_half_floats_are_mirrored_into_the_other_layout(device):
    pixels = picture(30, 20).astype("float16") / 7
    out = jetpeg.asarray(in_memory(np.zeros_like(pixels), planar=True)).to(device)
    assert_same(jetpeg.mirror(jetpeg.asarray(pixels).to(device), out=out), pixels[:, ::-1])


@pytest.mark.parametrize(("format", "layout"), [("rgb", "hwc"), ("rgb", "chw"), ("rgba", "hwc")])
@pytest.mark.parametrize("planar", [False, True])
def test_decode_fills_either_layout(device, paths, format, layout, planar):
    expected = np.array(opened(paths[0]).convert(format.upper()))
    on_host = with_axes(in_memory(np.zeros_like(expected), planar), layout)
    for out in (jetpeg.asarray(on_host.copy(order="K")).to(device), on_host):
        assert jetpeg.decode(paths[0], device=device, format=format, layout=layout, out=out) is out
        assert_same(out, with_axes(expected, layout))


@pytest.mark.parametrize("errors", ["raise", "return"])
def test_outputs_that_overlap_are_the_callers_fault(device, errors):
    file, canvas = jpeg_of(picture(16, 16)), np.zeros((16, 32, 3), np.uint8)
    with pytest.raises(ValueError, match="overlap") as caught:
        jetpeg.decode(
            [file] * 2, device=device, out=[canvas[:, :16], canvas[:, 15:31]], errors=errors
        )
    assert not isinstance(caught.value, jetpeg.ImageError)
    jetpeg.decode([file] * 2, device=device, out=[canvas[:, :16], canvas[:, 16:]], errors=errors)
    assert_same(canvas, np.hstack([opened(file)] * 2))


def test_a_missing_file_is_no_overlap_whatever_its_name(device):
    out = [np.zeros((16, 16, 3), np.uint8)]
    (error,) = jetpeg.decode(["outputs 0 and 1 overlap"], device=device, out=out, errors="return")
    assert isinstance(error, jetpeg.ImageError)
