"""The operations on images, and load."""

import numpy as np
import pytest
from pictures import MEAN, PILLOW, STD, assert_same, opened, own_route, picture, turned_jpeg
from PIL import Image, ImageOps

import jetpeg

PIXELS = picture(60, 40)


@pytest.fixture
def image(device):
    return jetpeg.asarray(PIXELS).to(device)


@pytest.mark.parametrize("name", ["nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"])
def test_resize_equals_pillow(image, name):
    options = {"filter": name, "pillow": PILLOW, "box": (1.5, 2, 50, 39)}
    expected = Image.fromarray(PIXELS).resize(
        (58, 17), Image.Resampling[name.upper()], options["box"]
    )
    assert_same(jetpeg.resize(image, (17, 58), **options), expected)


def test_a_size_can_be_given_in_several_ways():
    assert jetpeg.resize(PIXELS, 25).shape == (25, 37, 3)
    assert [a.shape for a in jetpeg.resize([PIXELS, PIXELS[:9, :9]], fit=30)] == [
        (20, 30, 3),
        (9, 9, 3),
    ]
    out = np.zeros((11, 13, 3), np.uint8)
    assert jetpeg.resize(PIXELS, out=out) is out
    assert_same(out, jetpeg.resize(PIXELS, (11, 13)))
    assert (jetpeg.resize(PIXELS, (11, 13), antialias=False).numpy() != out).any()


def test_fit_gives_the_size_of_pillows_thumbnail():
    for height, width, *room in np.random.default_rng(0).integers(1, 60, (300, 4)).tolist():
        expected = Image.new("L", (width, height))
        expected.thumbnail(room[::-1])
        fitted = jetpeg.resize(np.zeros((height, width), np.uint8), fit=np.array(room))
        assert fitted.shape[::-1] == expected.size


def test_a_box_keeps_its_own_proportions():
    assert jetpeg.resize(PIXELS, 5, box=(0, 0, 10, 40)).shape == (20, 5, 3)
    assert jetpeg.resize(PIXELS, fit=8, box=(0, 0, 10, 40)).shape == (8, 2, 3)


def test_out_must_be_on_the_device_of_the_images(kernel_device):
    with pytest.raises(ValueError, match=f"out= is on cpu, but the call is on {kernel_device}"):
        jetpeg.mirror(jetpeg.asarray(PIXELS).to(kernel_device), out=PIXELS.copy())


def test_a_result_has_the_axes_of_its_image(device):
    batch = np.stack([PIXELS, PIXELS[::-1]]).transpose(0, 3, 1, 2)
    for given in (batch, np.ascontiguousarray(batch), batch[:, :1].copy(), PIXELS[..., :1].copy()):
        mirrored = jetpeg.mirror(jetpeg.asarray(given).to(device))
        assert mirrored.device == device
        assert_same(mirrored, np.flip(given, 3 if given.ndim == 4 else 1))


@pytest.mark.parametrize(
    ("direction", "axes"), [("left-right", 1), ("top-bottom", 0), ("both", (0, 1))]
)
def test_mirror_works_in_place(device, direction, axes):
    image = jetpeg.asarray(PIXELS.copy()).to(device)
    assert jetpeg.mirror(image, direction, out=image) is image
    assert_same(image, np.flip(PIXELS, axes))


def test_rotate_turns_counter_clockwise_about_the_centre(image):
    assert_same(jetpeg.rotate(image, 90, expand=True), np.rot90(PIXELS))
    expected = np.full_like(PIXELS, (1, 2, 3))
    expected[:, 10:50] = np.rot90(PIXELS)[10:50]
    assert_same(jetpeg.rotate(image, 90, fill=(1, 2, 3)), expected)


def test_warp_takes_a_matrix_for_all_or_for_each(image):
    shift = [[1, 0, -5], [0, 1, -3]]
    assert_same(jetpeg.warp(image, shift, (10, 20)), PIXELS[3:13, 5:25])
    doubled, same = jetpeg.warp([image, image], [np.diag([2, 2, 1]), np.eye(3)], 20, inverse=True)
    assert_same(doubled, PIXELS[:40:2, :40:2])
    assert_same(same, PIXELS[:20, :20])
    wrapped = np.pad(PIXELS, ((3, 0), (5, 0), (0, 0)), "reflect")[:40, :60]
    assert_same(jetpeg.warp(image, shift, inverse=True, border="reflect101"), wrapped)


def test_remap_takes_maps_from_the_host(image):
    x, y = np.random.default_rng(1).integers(0, 40, (2, 12, 17))
    assert_same(jetpeg.remap(image, x.astype("float32"), y.astype("float32")), PIXELS[y, x])


def test_threshold_clamps_replaces_or_binarises(image):
    assert_same(
        jetpeg.threshold(image, low=90, high=(150, 160, 170)),
        PIXELS.clip(90, np.uint8([150, 160, 170])),
    )
    assert_same(jetpeg.threshold(image, low=90, below=1), np.where(PIXELS < 90, 1, PIXELS))
    assert_same(jetpeg.threshold(image, high=90, above=1), np.where(PIXELS > 90, 1, PIXELS))
    assert_same(jetpeg.threshold(image, binary=127), (PIXELS > 127) * np.uint8(255))


@pytest.mark.parametrize(
    ("words", "call"),
    [
        ("either size", lambda: jetpeg.resize(PIXELS)),
        ("size is -1", lambda: jetpeg.resize(PIXELS, (-1, 5))),
        ("filter", lambda: jetpeg.rotate(PIXELS, 3, filter="box")),
        ("needs out", lambda: jetpeg.rotate(PIXELS, 3, border="untouched")),
        ("overlap", lambda: jetpeg.rotate(PIXELS, 3, out=PIXELS)),
        ("matrix", lambda: jetpeg.warp(PIXELS, np.zeros((3, 3)))),
        ("2x3 or 3x3", lambda: jetpeg.warp(PIXELS, np.eye(2))),
        ("float32", lambda: jetpeg.remap(PIXELS, PIXELS[..., 0], PIXELS[..., 0])),
        ("one number or 3", lambda: jetpeg.threshold(PIXELS, low=(1, 2, 3, 4))),
        ("either resize", lambda: jetpeg.load([], crop=5)),
        ("floating", lambda: jetpeg.load([], resize=5, dtype="uint8", mean=0.5)),
        ("zero", lambda: jetpeg.load([], resize=5, std=0)),
        ("flip", lambda: jetpeg.load([b""], resize=5, flip=[True, False])),
        (
            "contiguous",
            lambda: jetpeg.load([b""], resize=5, out=np.zeros((1, 3, 5, 6), "f4")[..., :5]),
        ),
    ],
)
def test_a_wrong_call_names_its_fault(words, call):
    with pytest.raises(ValueError, match=words):
        call()


def resized_and_cropped(source, side, crop):
    image = opened(source)
    width, height = (side * length // min(image.size) for length in image.size)
    left, top = round((width - crop) / 2), round((height - crop) / 2)
    resized = image.resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(resized.crop((left, top, left + crop, top + crop)))


def test_load_equals_the_steps_in_pillow_and_numpy(device, paths):
    expected = np.stack([resized_and_cropped(path, 36, 31) for path in paths])
    options = {
        "resize": 36,
        "crop": 31,
        "device": device,
        "route": own_route(device),
        "pillow": PILLOW,
    }
    assert_same(jetpeg.load(paths, dtype="uint8", layout="hwc", **options), expected)
    normalised = ((expected / 255 - MEAN) / STD).transpose(0, 3, 1, 2)
    for dtype, error in [(np.float32, 1e-6), ("float16", 2**-10), ("bfloat16", 2**-7)]:
        batch = jetpeg.load(paths, mean=MEAN, std=STD, dtype=dtype, **options)
        assert batch.dtype == dtype
        np.testing.assert_allclose(batch.numpy(), normalised, rtol=0, atol=error)


def test_load_takes_a_region_and_a_flip_for_each_image(device, paths):
    options = {
        "resize": (9, 14),
        "dtype": "uint8",
        "layout": "hwc",
        "device": device,
        "pillow": PILLOW,
    }
    batch = jetpeg.load(
        paths[:2], region=[(3, 5, 20, 11), (0, 1, 30, 60)], flip=[False, True], **options
    )
    first, second = (
        opened(path).crop(box).resize((14, 9), Image.Resampling.BILINEAR)
        for path, box in zip(paths, [(3, 5, 23, 16), (0, 1, 30, 61)], strict=False)
    )
    assert_same(batch[0], first)
    assert_same(batch[-1], ImageOps.mirror(second))


def test_load_fits_and_pads_upright_pictures():
    source = turned_jpeg(6)
    expected = np.full((48, 48, 3), 114, np.uint8)
    expected[:, 8:40] = jetpeg.decode(source)
    assert_same(jetpeg.load(source, fit=48, fill=114, dtype="uint8", layout="hwc")[0], expected)


def test_load_zeroes_the_slot_of_a_bad_file(device, paths):
    out = jetpeg.asarray(np.ones((2, 3, 8, 8), "float32")).to(device)
    batch, (error,) = jetpeg.load(["absent.jpg", paths[0]], resize=8, out=out, errors="return")
    assert batch is out
    assert (error.index, error.name) == (0, "absent.jpg")
    assert not out[0].numpy().any()
    assert_same(out[1], jetpeg.load(paths[0], resize=8, device="cpu")[0])
    with pytest.raises(jetpeg.ImageError, match="No such file"):
        jetpeg.load(["absent.jpg"], resize=8, device=device)
    assert jetpeg.load([], resize=8, device=device).shape == (0, 3, 8, 8)
