"""transform=, against torchvision and timm on Pillow's images."""

import asyncio
import collections
import random

import numpy as np
import pytest
from pictures import MEAN, STD, assert_same, jpeg_of, opened, own_route, picture, turned_jpeg
from PIL import Image, ImageOps

import jetpeg

torch = pytest.importorskip("torch", reason="PyTorch is not installed")
torchvision = pytest.importorskip("torchvision", reason="torchvision is not installed")
timm = pytest.importorskip("timm", reason="timm is not installed")

from timm.data import auto_augment, create_transform  # noqa: E402
from timm.data import transforms as timms  # noqa: E402
from timm.data.random_erasing import RandomErasing  # noqa: E402
from torchvision import transforms as v1  # noqa: E402
from torchvision.transforms import v2  # noqa: E402

import jetpeg.torch  # noqa: E402

NEAREST, BILINEAR, BICUBIC, LANCZOS = (
    v1.InterpolationMode(name) for name in ("nearest", "bilinear", "bicubic", "lanczos")
)

# Wider than a run of the host's loops; dull, so that stretching shows; flat; and tiny.
FILES = [
    jpeg_of(picture(301, 37)),
    jpeg_of(picture(45, 62, 1) // 3 + 40),
    jpeg_of(np.full((20, 20, 3), 90, np.uint8)),
    jpeg_of(picture(33, 24, 2)[..., 0]),
    jpeg_of(picture(7, 6, 3)),
]


def original(transform, source):
    result = transform(opened(source))
    return (v1.PILToTensor()(result) if isinstance(result, Image.Image) else result).numpy()


def loaded(sources, transform, device="cpu", **options):
    options |= {"transform": transform, "device": device, "route": own_route(device)}
    return jetpeg.load(sources, **options).numpy()


def assert_equal_on_all_files(transform, device, tolerance=0):
    for source in FILES:
        (actual,), expected = loaded(source, transform, device), original(transform, source)
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        errors = np.abs(actual.astype(float) - expected)
        assert errors.max() <= tolerance, transform
        assert (errors > 0).sum() <= 0.02 * errors.size + 3, transform


def exact_steps(t):
    """Ranges of one value leave nothing to chance."""
    flip, turn = t.RandomHorizontalFlip(1), t.RandomVerticalFlip(1)
    jitter = {
        name: [t.ColorJitter(**{name: (value, value)}) for value in values]
        for name, values in {
            "brightness": (0, 0.6, 1.1, 1.7),
            "contrast": (0, 0.3, 1.2, 1.9),
            "saturation": (0, 0.7, 1.4),
            "hue": (-0.5, -0.07, 0.002, 0.31),
        }.items()
    }
    modes = ("constant", "edge", "reflect", "symmetric")
    yield from (step for steps in jitter.values() for step in steps)
    yield from (flip, turn, t.Grayscale(), t.Grayscale(3), t.RandomGrayscale(1), t.RandomInvert(1))
    yield from (t.RandomSolarize(100.5, 1), t.RandomPosterize(3, 1), t.RandomPosterize(0, 1))
    yield from (t.RandomAutocontrast(1), t.RandomEqualize(1))
    yield from (t.RandomAdjustSharpness(factor, 1) for factor in (0, 0.4, 1.9))
    yield from (t.Pad((3, 9, 17, 0), (9, 8, 7), mode) for mode in modes)
    yield from (t.Pad(2), t.Pad((1, 4), 200), t.Pad((-2, 3, 1, -1)))
    yield from (t.CenterCrop(size) for size in (4, (21, 30), (64, 5)))
    yield from (t.Resize(25, mode) for mode in (NEAREST, BILINEAR, BICUBIC, LANCZOS))
    yield from (t.Resize((9, 50)), t.Resize(30, max_size=41))
    yield from (t.RandomRotation((angle, angle), fill=50) for angle in (-33, 7.5, 90, 180))
    yield from (t.RandomRotation((angle, angle), expand=True) for angle in (21, 90, 270))
    yield t.RandomRotation((40, 40), center=(3, 5))
    yield t.RandomAffine((12, 12), scale=(0.8, 0.8), shear=(5, 5, -9, -9), fill=(1, 2, 3))
    yield t.RandomAffine(0, scale=(1.5, 1.5))
    yield t.RandomResizedCrop((13, 17), scale=(9, 9), interpolation=BICUBIC)
    # Where stages take steps in, and where they cannot.
    small = t.Resize((23, 41))
    for chain in [
        [small, flip, t.CenterCrop((11, 20)), turn, t.CenterCrop((8, 15))],
        [flip, small, t.Resize(12), turn],
        [t.CenterCrop(5), small, t.Pad(3, 7), flip, t.Pad(2, 9), t.Pad(4, 0, "reflect")],
        [small, t.RandomInvert(1), t.Pad(2), t.RandomEqualize(1), flip, t.CenterCrop(20)],
        [t.CenterCrop(6), t.RandomAutocontrast(1), jitter["contrast"][2], t.RandomEqualize(1)],
        [*jitter["hue"], *jitter["brightness"][1:], *jitter["saturation"][1:], small],
        [small, t.Grayscale(), jitter["contrast"][1], t.Pad(1, 70), t.RandomAutocontrast(1)],
    ]:
        yield t.Compose(chain)


@pytest.mark.parametrize("generation", [v1, v2], ids=["v1", "v2"])
def test_steps_equal_pillows(device, generation):
    for transform in exact_steps(generation):
        assert_equal_on_all_files(transform, device)


@pytest.mark.parametrize("t", [v1, v2], ids=["v1", "v2"])
def test_blurs_and_filtered_affine_steps_are_within_one_level(device, t):
    for mode in (BILINEAR, BICUBIC):
        for transform in [
            t.RandomRotation((17, 17), mode, fill=(9, 99, 199)),
            t.RandomRotation((-115, -115), mode, expand=True),
            t.RandomAffine((3, 3), scale=(1.3, 1.3), shear=(11, 11), interpolation=mode),
        ]:
            assert_equal_on_all_files(transform, device, 1)
    for sides, deviation in [(3, 0.1), (9, 2), ((5, 11), 0.9), (1, 1)]:
        assert_equal_on_all_files(t.GaussianBlur(sides, (deviation, deviation)), device, 1)


def test_the_hue_of_every_colour_turns_as_in_pillow(device):
    colours = np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3].copy()
    turn = v1.ColorJitter(hue=(0.2, 0.2))
    assert_same(loaded([colours], turn, device, layout="hwc")[0], turn(Image.fromarray(colours)))


def test_every_range_of_levels_is_stretched_as_in_pillow(device):
    lowest, highest = (bound.reshape(-1, 1, 3) for bound in np.triu_indices(256, 1))
    ramps = np.arange(256)[:, None].clip(lowest, highest).astype(np.uint8).reshape(-1, 16, 16, 3)
    ramps = list(ramps[:: 1 if device == "cpu" else 23])
    expected = [np.asarray(ImageOps.autocontrast(Image.fromarray(ramp))) for ramp in ramps]
    assert_same(loaded(ramps, v1.RandomAutocontrast(1), device, layout="hwc"), expected)


def test_conversions_and_normalisations_are_exact(device):
    floats, normalize = v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)
    by_kind = v2.ToDtype({torchvision.tv_tensors.Image: torch.float32, "others": None}, scale=True)
    for chain in [
        [v1.ToTensor()],
        [v1.Resize(20), v1.ToTensor(), v1.RandomHorizontalFlip(1), v1.Normalize(MEAN, STD, True)],
        [v1.Grayscale(), v1.ToTensor(), v1.Normalize([0.5], [0.2])],
        [v1.PILToTensor(), v1.ConvertImageDtype(torch.float16)],
        [v2.RandomInvert(1), v2.ToImage(), floats, normalize, v2.ToPureTensor()],
        [v2.ToImage(), by_kind],
        [v2.PILToTensor(), v2.ToDtype(torch.float32)],
        [torchvision.models.ResNet18_Weights.DEFAULT.transforms(crop_size=24, resize_size=27)],
        [create_transform(24, crop_pct=0.9, interpolation="bicubic")],
        [create_transform((3, 24, 32), crop_mode="border", crop_border_pixels=1)],
        [create_transform((3, 24, 32))],
        [create_transform(24, crop_mode="squash", normalize=False)],
    ]:
        assert_equal_on_all_files(v1.Compose(chain), device)


def test_dtype_and_layout_apply_to_the_result(device):
    transform = v1.Compose([v1.RandomInvert(1), v1.ToTensor(), v1.Normalize(MEAN, STD)])
    expected = transform(opened(FILES[1])).permute(1, 2, 0).bfloat16().float()
    assert_same(loaded(FILES[1], transform, device, dtype="bfloat16", layout="hwc")[0], expected)


def test_steps_on_bytes_give_what_they_give_on_pictures(device):
    steps = [v2.Resize(20), v2.ColorJitter(contrast=(1.4, 1.4))]
    actual = loaded(FILES[1], v2.Compose([v2.ToImage(), *steps]), device)[0]
    assert_same(actual, original(v2.Compose(steps), FILES[1]))
    for antialias in (True, False):
        transform = v2.Compose([v2.ToImage(), v2.Resize(20, antialias=antialias)])
        actual = loaded(FILES[1], transform, device)[0]
        np.testing.assert_allclose(actual, original(transform, FILES[1]), atol=1)


def results_of(transform, source, count):
    """The original's, which draws from all three generators."""
    random.seed(0), np.random.seed(0), torch.manual_seed(0)
    image = opened(source)
    results = np.stack([transform(image) for _ in range(count)])
    return results if torch.is_tensor(transform(image)) else results.transpose(0, 3, 1, 2)


@pytest.mark.parametrize("name", sorted(auto_augment.NAME_TO_OP.keys() - {"GaussianBlurRand"}))
def test_timms_operations_equal_timms(device, name):
    """Each of ours is one of timm's two, which differ in their sign."""
    is_affine = name.startswith(("Rotate", "Shear", "Translate"))
    for magnitude, mode in [(0, Image.BILINEAR), (3.7, Image.NEAREST), (9, Image.BICUBIC)]:
        settings = {"translate_const": 13, "img_mean": (124, 116, 104), "interpolation": mode}
        operation = auto_augment.AugmentOp(name, 1, magnitude, settings)
        theirs = np.unique(results_of(operation, FILES[1], 12), axis=0)
        ours = loaded([FILES[1]] * 12, operation, device, seed=0)
        errors = np.abs(ours[:, None].astype(int) - theirs).max(axis=(2, 3, 4))
        tolerance = is_affine and mode != Image.NEAREST
        assert errors.min(axis=0).max() <= tolerance
        assert errors.min(axis=1).max() <= tolerance


def assert_same_distribution(ours, theirs):
    """Kolmogorov and Smirnov's test, which equal distributions fail once in 100,000 times."""
    for own, other in zip(ours.T, theirs.T, strict=True):
        both = np.concatenate([own, other])
        shares = [np.sort(side).searchsorted(both, "right") / len(side) for side in (own, other)]
        bound = 2.5 * np.sqrt(1 / len(own) + 1 / len(other))
        assert np.abs(shares[0] - shares[1]).max() < bound


def policies(t):
    yield t.RandAugment(1, 7)
    yield t.RandAugment(1, 30, fill=77)
    yield t.TrivialAugmentWide(4)
    yield from (t.AutoAugment(policy) for policy in v1.AutoAugmentPolicy)
    yield t.RandomChoice([t.RandomInvert(0.3), t.RandomApply([t.Grayscale(3)], 0.6)], [1, 3])
    yield t.RandomOrder([t.RandomInvert(1), t.RandomPosterize(2, 1), t.RandomSolarize(99, 1)])
    yield t.ColorJitter((1.3, 1.3), (0.6, 0.6), (1.5, 1.5), (0.1, 0.1))
    yield t.RandomCrop((13, 17), (1, 0, 0, 2), True, 5, "reflect")


SMALL = jpeg_of(picture(14, 12, 5) // 2 + 30)


@pytest.mark.parametrize(
    "transform", [*policies(v1), *policies(v2)], ids=lambda it: type(it).__name__
)
def test_choices_give_the_originals_results_as_often(transform):
    ours, theirs = loaded([SMALL] * 6000, transform, seed=0), results_of(transform, SMALL, 500)
    numbers = {key: place for place, key in enumerate(dict.fromkeys(map(bytes, ours)))}
    counts = collections.Counter(map(bytes, theirs))
    assert sum(count for key, count in counts.items() if key not in numbers) <= 2
    places = [[[numbers.get(bytes(result), -1)] for result in side] for side in (ours, theirs)]
    assert_same_distribution(*map(np.array, places))


def features_of(results):
    """Numbers that between them tell where things went and what became of the colours."""
    results = results.astype(float)
    weights = np.random.default_rng(0).standard_normal((6, *results.shape[1:]))
    return np.column_stack(
        [
            *results.mean(axis=(2, 3)).T,
            results.std(axis=(1, 2, 3)),
            results.std(axis=1).mean(axis=(1, 2)),
            np.abs(np.diff(results)).mean(axis=(1, 2, 3)),
            (results == 0).mean(axis=(1, 2, 3)),
            *results.mean(axis=(1, 2))[:, ::4].T,
            *results.mean(axis=(1, 3))[:, ::4].T,
            *np.einsum("nchw,kchw->kn", results, weights),
        ]
    ).round(3)


def continuous(t):
    floats = v1.ToTensor()
    yield t.RandomResizedCrop(12, (0.2, 0.9), (0.5, 1.5))
    yield t.ColorJitter(0.4, 0.5, 0.6, 0.1)
    yield t.RandomRotation((-20, 50))
    yield t.RandomAffine(15, (0.3, 0.1), (0.7, 1.2), (-5, 20, 0, 30))
    yield t.RandomApply([t.GaussianBlur(5, (0.5, 2))], 0.8)
    yield t.Compose([floats, t.RandomErasing(0.7, value=(0, 1, 0.5)), t.Normalize(MEAN, STD)])
    yield t.Compose([floats, t.RandomErasing(0.9, (0.1, 0.9), value="random")])


def timms_recipes():
    for options in [
        {},
        {"auto_augment": "rand-m9-mstd0.5-inc1", "interpolation": "bicubic"},
        {"auto_augment": "rand-m6-n3-mstd101-p1-t3aw", "vflip": 0.3},
        {"auto_augment": "original-mstd1"},
        {"auto_augment": "3a", "color_jitter_prob": 0.5, "grayscale_prob": 0.2},
        {"re_prob": 0.8, "re_mode": "pixel", "re_count": 2, "color_jitter": None},
        {"re_prob": 0.8, "re_mode": "rand", "color_jitter": None},
        {"train_crop_mode": "rkrr", "color_jitter": None},
        {"train_crop_mode": "rkrc", "color_jitter": None},
    ]:
        yield create_transform(12, is_training=True, **options)
    yield v1.Compose([v1.ToTensor(), RandomErasing(0.6, max_count=3, device="cpu")])
    yield auto_augment.AugmentOp("GaussianBlurRand", 1, 8)
    yield timms.RandomCropOrPad((16, 9), 30)


def random_sizes():
    for step in [
        v2.RandomResize(8, 20),
        v2.RandomShortestSize([8, 11, 30], 22),
        v2.ScaleJitter((14, 20), (0.4, 1.5)),
        v2.RandomZoomOut(0, (1, 2), 0.8),
    ]:
        yield v2.Compose([step, v2.CenterCrop(16)])


@pytest.mark.parametrize(
    "transform", [*continuous(v1), *continuous(v2), *timms_recipes(), *random_sizes()]
)
def test_random_parameters_have_the_originals_distribution(transform):
    ours, theirs = loaded([SMALL] * 4000, transform, seed=0), results_of(transform, SMALL, 500)
    assert_same_distribution(features_of(ours), features_of(theirs))


def test_the_test_of_distributions_can_fail():
    ours = loaded([SMALL] * 4000, v2.ColorJitter(0.4), seed=0)
    theirs = results_of(v2.ColorJitter(0.2), SMALL, 500)
    with pytest.raises(AssertionError):
        assert_same_distribution(features_of(ours), features_of(theirs))


def dinos_views():
    def view(size, scale):
        colors = v2.RandomApply([v2.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8)
        blur = v2.RandomApply([v2.GaussianBlur(9)])
        crop = v2.RandomResizedCrop(size, scale, interpolation=BICUBIC)
        return v2.Compose([crop, v2.RandomHorizontalFlip(), colors, blur, v2.PILToTensor()])

    return [view(40, (0.4, 1)), *[view(16, (0.05, 0.4))] * 3]


def test_every_device_gives_the_same_views(kernel_device):
    recipe = "rand-m9-n4-mstd0.5-inc1"
    strong = create_transform(33, True, auto_augment=recipe, re_prob=0.5, re_mode="pixel")
    options = {"transform": [*dinos_views(), strong], "seed": 1}
    on_device = jetpeg.load(FILES * 20, device=kernel_device, route="gpu", **options)
    for actual, expected in zip(
        on_device, jetpeg.load(FILES * 20, device="cpu", **options), strict=True
    ):
        assert_same(actual.numpy(), expected)


def test_a_source_is_decoded_once_and_launches_do_not_grow_with_the_batch(kernel_device):
    def cost(count):
        before = jetpeg.stats(kernel_device)
        jetpeg.load(FILES[:1] * count, transform=dinos_views(), seed=0, device=kernel_device)
        after = jetpeg.stats(kernel_device)
        assert (after.gpu_images - before.gpu_images, after.parts - before.parts) == (count, 1)
        return after.launches - before.launches

    assert cost(60) <= cost(20) + 3


def test_views_have_draws_of_their_own_that_follow_the_seed(torch_device):
    def views(**options):
        return jetpeg.torch.load(FILES[:2], transform=dinos_views(), device=torch_device, **options)

    first = views(seed=5)
    assert [tuple(view.shape) for view in first] == [(2, 3, 40, 40), *[(2, 3, 16, 16)] * 3]
    assert not torch.equal(first[1], first[2])
    torch.testing.assert_close(views(seed=5), first)
    assert not torch.equal(views()[0], views()[0])
    torch.manual_seed(3)
    first = views()
    torch.manual_seed(3)
    awaited = jetpeg.torch.load_async(FILES[:2], transform=dinos_views(), device=torch_device)
    torch.testing.assert_close(asyncio.run(awaited), first)


def test_an_image_that_does_not_suit_its_steps_fails_alone(device):
    floats = [v1.ToTensor(), v1.Normalize(MEAN, STD)]
    views = [
        v1.Compose([v1.RandomCrop(8), *floats]),
        v1.Compose([v1.GaussianBlur(41), v1.Resize((5, 5))]),
    ]
    sources = [b"<html>", FILES[0], FILES[4], FILES[2], FILES[1][:300]]
    batches, errors = jetpeg.load(sources, transform=views, device=device, errors="return")
    assert [error.index for error in errors] == [0, 2, 3, 4]
    assert errors[0].kind == "not-jpeg"
    assert "too wide" in errors[2].reason
    assert errors[1].reason == "RandomCrop is larger than the picture at 7x6"
    for batch in batches:
        assert [image.numpy().any() for image in batch] == [False, True, False, False, False]


def test_a_batch_may_be_empty_or_all_bad_but_not_of_several_sizes(device):
    assert len(loaded([], v1.Resize((4, 4)), device)) == 0
    batch, errors = jetpeg.load(
        [b"", b""], transform=v1.CenterCrop(4), device=device, errors="return"
    )
    assert (batch.shape, len(errors)) == ((2, 3, 4, 4), 2)
    with pytest.raises(ValueError, match="several sizes"):
        loaded(FILES, v1.Resize(8), device)


def test_orientation_is_ignored_unless_asked_for():
    assert loaded(turned_jpeg(6), v1.ToTensor()).shape == (1, 3, 32, 48)
    assert loaded(turned_jpeg(6), v1.ToTensor(), orient=True).shape == (1, 3, 48, 32)


def test_maps_lead_from_the_source_to_the_result():
    pixels = np.zeros((60, 90, 3), np.uint8)
    pixels[26:32, 40:46] = 255
    steps = [v2.RandomResizedCrop(64, (0.8, 1)), v2.RandomHorizontalFlip(), v2.RandomVerticalFlip()]
    transform = v2.Compose([*steps, v2.Pad(5), v2.RandomAffine(40, interpolation=BILINEAR)])
    images, maps = jetpeg.torch.load(
        [jpeg_of(pixels)] * 20, transform=transform, maps=True, device="cpu"
    )
    for image, matrix in zip(images[:, 0].numpy(), maps.numpy(), strict=True):
        y, x = np.nonzero(image > 128)
        np.testing.assert_allclose(
            matrix @ (43, 29, 1), (x.mean() + 0.5, y.mean() + 0.5, 1), atol=0.6
        )


class Louder(v1.ColorJitter):
    pass


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([v1.Lambda(abs)], "Lambda"),
        ([lambda image: image], "<lambda>"),
        ([Louder()], "Louder"),
        ([v2.RandomApply([v2.RandomPerspective()], 0)], "RandomPerspective"),
        ([create_transform(8, True, auto_augment="augmix-m5")], "AugMixAugment"),
        ([v1.ToTensor(), v1.ColorJitter(0.1)], "ColorJitter .* before the conversion"),
        ([v1.Normalize(MEAN, STD)], "Normalize .* needs a tensor"),
        ([v1.RandomApply([v1.Grayscale()])], "Grayscale .* every image"),
        ([v1.ToTensor(), v1.RandomErasing(), v1.RandomHorizontalFlip()], "Flip .* erasing"),
        ([v1.ToTensor(), v1.RandomErasing(value="random"), v1.Normalize(MEAN, STD)], "noise"),
        ([v1.RandomRotation(5, LANCZOS)], "RandomRotation .* lanczos"),
        ([v1.PILToTensor(), v1.ConvertImageDtype(torch.float64)], "float64"),
    ],
)
def test_what_cannot_be_translated_is_refused_by_name(steps, words):
    with pytest.raises(ValueError, match=words):
        jetpeg.torch.load([], transform=v1.Compose(steps))


def test_options_that_a_transform_replaces_are_refused():
    for options in ({"mean": MEAN}, {"resize": 8}, {"flip": True}):
        with pytest.raises(ValueError, match=f"{next(iter(options))}.* beside a transform"):
            jetpeg.load([], transform=v1.ToTensor(), **options)
    with pytest.raises(TypeError, match="no option named 'colour'"):
        jetpeg.load([], transform=v1.ToTensor(), colour=1)
