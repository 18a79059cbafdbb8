"""How arrays pass between jetpeg and other libraries, and how long their memory lives."""

import gc
import weakref

import numpy as np
import pytest
from pictures import assert_same, jpeg_of, picture, pixels_of
from PIL import Image

import jetpeg


class OnlyDLPack:
    """An array of a library that jetpeg does not know, from before DLPack had versions."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


def test_numpy_shares_a_result_on_the_cpu(paths):
    image = jetpeg.decode(paths[0], device="cpu", layout="chw")
    views = [
        np.asarray(image),
        image.numpy(),
        np.from_dlpack(image),
        np.from_dlpack(OnlyDLPack(image)),
    ]
    for view in views:
        assert view.ctypes.data == views[0].ctypes.data
        assert_same(view, pixels_of(paths[0]).transpose(2, 0, 1))
    assert not np.shares_memory(np.array(image), views[0])


def test_inputs_are_shared_too():
    pixels = picture(30, 20)[3:15, 4:20]
    for given in (pixels, OnlyDLPack(pixels)):
        assert jetpeg.asarray(given).numpy().ctypes.data == pixels.ctypes.data
        assert_same(jetpeg.asarray(given), pixels)


@pytest.mark.parametrize(
    "view",
    [
        lambda a: a[::-1],
        lambda a: a[..., ::-1],
        lambda a: a[::2, ::3],
        lambda a: a.transpose(1, 0, 2),
        lambda a: a[:1, :1],
        lambda a: a[:, :1],
        lambda a: a[..., 1],
        lambda a: np.ascontiguousarray(a.transpose(2, 0, 1)).transpose(1, 2, 0),
        lambda a: np.broadcast_to(a[:1], a.shape),
        Image.fromarray,
    ],
)
def test_any_view_of_host_pixels_is_read_rightly(device, view):
    given = view(picture(30, 20))
    assert jetpeg.encode(given, device=device) == jpeg_of(np.ascontiguousarray(given))
    assert_same(jetpeg.asarray(given).to(device), given)


def test_any_strides_will_do_for_a_library_that_has_only_dlpack():
    for view in (picture(30, 20)[::-1, ::2], picture(30, 20).transpose(1, 0, 2)):
        assert_same(jetpeg.asarray(OnlyDLPack(view)), view)


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr", "HSV"])
def test_a_pillow_image_that_only_looks_like_rgb_is_refused(mode):
    with pytest.raises(ValueError, match=f"mode is '{mode}'"):
        jetpeg.encode(Image.new(mode, (8, 8)))


def test_asarray_names_what_a_shape_cannot():
    pixels = picture(3, 20)
    assert jetpeg.encode(jetpeg.asarray(pixels[..., ::-1], format="bgr")) == jpeg_of(pixels)
    assert jetpeg.encode(jetpeg.asarray(pixels.transpose(2, 0, 1), layout="chw")) == jpeg_of(pixels)
    with pytest.raises(ValueError, match="rgba"):
        jetpeg.asarray(pixels, format="rgba")


@pytest.mark.parametrize("shape", [(5,), (5, 6, 2), (0, 6, 3), (2, 2, 5, 6, 3)])
def test_an_array_that_is_no_image_is_refused(shape):
    with pytest.raises(ValueError, match="shape"):
        jetpeg.encode(np.zeros(shape, np.uint8))


def test_memory_lives_as_long_as_any_view_of_it(paths):
    shared = np.from_dlpack(jetpeg.decode(paths[2], device="cpu"))
    part = jetpeg.load(paths, resize=32, dtype="uint8", device="cpu")[1]
    expected = part.numpy().copy()
    jetpeg.configure()
    gc.collect()
    jetpeg.decode(paths[::-1] * 4, device="cpu")
    assert_same(shared, pixels_of(paths[2]))
    assert_same(part, expected)


def test_a_capsule_that_nobody_takes_lets_go_of_its_array():
    pixels = picture(8, 8)
    alive = weakref.ref(pixels)
    capsules = [jetpeg.asarray(pixels).__dlpack__(max_version=v) for v in (None, (1, 0))]
    del pixels
    assert alive() is not None
    del capsules
    assert alive() is None


def test_memory_stays_flat_over_many_calls(device, paths):
    def work(times):
        for _ in range(times):
            images = jetpeg.decode([*paths, b"bad"], device=device, errors="return")
            jetpeg.encode(images[0])
        return jetpeg.stats(device).pool_bytes

    paths[1].write_bytes(paths[1].read_bytes() + bytes(1 << 20))
    paths[2].write_bytes(jpeg_of(np.zeros((600, 600, 3), np.uint8)))
    assert work(3) == work(12)


def test_a_result_shows_in_a_notebook(device, paths):
    shown = pixels_of(jetpeg.decode(paths[0], device=device, format="bgr")._repr_jpeg_())
    assert np.abs(shown.astype(int) - pixels_of(paths[0])).mean() < 4
    batch = jetpeg.load(paths, device=device, resize=16, mean=0.5, dtype="bfloat16")
    assert pixels_of(batch._repr_jpeg_()).shape == (16, 16 * len(paths), 3)
