"""jp_resize against Pillow, and beyond Pillow against the formulas of docs/resizing.md."""

import numpy as np
import pytest
from harness import needs_new_pillow
from PIL import Image
from pipe import FILTERS, UNTOUCHED, Resize, pillow_filter, resize

SHAPES = {
    "box": lambda x: 1.0 * ((x > -0.5) & (x <= 0.5)),
    "bilinear": lambda x: np.maximum(1 - abs(x), 0),
    "hamming": lambda x: np.sinc(x) * (0.54 + 0.46 * np.cos(np.pi * x)) * (abs(x) < 1),
    "bicubic": lambda x: np.select(
        [abs(x) < 1, abs(x) < 2],
        [np.polyval([1.5, -2.5, 0, 1], abs(x)), np.polyval([-0.5, 2.5, -4, 2], abs(x))],
    ),
    "lanczos": lambda x: np.sinc(x) * np.sinc(x / 3) * (abs(x) < 3),
    "lagrange": lambda x: np.select(
        [abs(x) < 1, abs(x) < 2],
        [np.polyval([0.5, -1, -0.5, 1], abs(x)), np.polyval([-1, 6, -11, 6], abs(x)) / 6],
    ),
}


def random_side(rng, most):
    return int(np.exp(rng.uniform(0, np.log(most + 1))))


def random_size(rng, most):
    if rng.random() < 0.1:
        return tuple(
            rng.permutation([random_side(rng, 4), int(rng.integers(1, 20 * most))]).tolist()
        )
    if rng.random() < 0.5:
        return random_side(rng, most), random_side(rng, most)
    return tuple(rng.integers(1, most, 2).tolist())


def random_case(rng, most=200, dtype=np.uint8):
    (width, height), size = random_size(rng, most), random_size(rng, most)
    if rng.random() < 0.15:
        size = [(width, size[1]), (size[0], height), (width, height)][rng.integers(3)]
    levels = rng.integers(0, 256, (height, width, rng.choice([1, 3, 3, 4])))
    if rng.random() < 0.3:
        levels = levels // 128 * 255
    return Resize(levels.astype(dtype), size, planar=rng.random() < 0.25)


def add_box(rng, case):
    sides = np.array(case.pixels.shape[1::-1])
    if rng.random() < 0.3:
        low = rng.integers(0, sides)
        high = rng.integers(low, sides) + 1
        if rng.random() < 0.5:
            case.size = tuple((high - low).tolist())
    else:
        low = rng.uniform(0, sides - 0.5)
        high = rng.uniform(low + 0.01, sides)
    case.box = tuple(np.float32([*low, *high]).tolist())
    return case


def random_batches(make, count, names=FILTERS):
    return {name: [make() for _ in range(count)] for name in names}


def by_pillow(name, case):
    image = Image.fromarray(case.pixels.squeeze(2) if case.pixels.shape[2] == 1 else case.pixels)
    box = case.box if any(case.box) else None
    return np.atleast_3d(image.resize(case.size, pillow_filter(name), box))


def by_pillow_per_channel(name, case):
    channels = np.split(case.pixels, case.pixels.shape[2], axis=2)
    return np.dstack([by_pillow(name, Resize(one, case.size, box=case.box)) for one in channels])


def weights(name, size, centres, stretch):
    """A matrix of outputs by sources. A stretch of None means no antialiasing."""
    taps = np.arange(size) if stretch else np.arange(-4, size + 4)
    raw = SHAPES[name]((taps + 0.5 - centres[:, None]) / (stretch or 1))
    return (raw / raw.sum(1, keepdims=True)) @ np.eye(size)[taps.clip(0, size - 1)]


def by_formula(pixels, across, down):
    return np.einsum("yj,jic,xi->yxc", down, pixels.astype(float), across, optimize=True)


@needs_new_pillow
def test_random_resizes_equal_pillows(device, rng):
    def make():
        return add_box(rng, random_case(rng)) if rng.random() < 0.4 else random_case(rng)

    for name, case, result in resize(device, random_batches(make, 40)):
        assert np.array_equal(result, by_pillow(name, case)), f"{name} {case}"


@needs_new_pillow
def test_extreme_ratios_equal_pillows(device, rng):
    sizes = [((1, 1), (300, 270)), ((700, 600), (1, 1)), ((3000, 9), (2, 40)), ((9, 3000), (40, 2))]
    sizes += [((3, 301), (2, 7)), ((3, 300), (2, 7)), ((2, 2000), (900, 1)), ((640, 480), (9, 7))]
    cases = [
        Resize(rng.integers(0, 256, (height, width, channels), np.uint8), size)
        for ((width, height), size), channels in zip(
            sizes * 3, [1] * 8 + [3] * 8 + [4] * 8, strict=True
        )
    ]
    for name, case, result in resize(device, dict.fromkeys(["nearest", "box", "lanczos"], cases)):
        assert np.array_equal(result, by_pillow(name, case)), f"{name} {case}"


@pytest.mark.parametrize(
    ("order", "height", "down_first"),
    [(1, 300, False), (1, 301, True), (0, 9, False), (0, 10, True)],
)
def test_the_order_of_passes_is_that_of_the_chosen_pillow(device, rng, order, height, down_first):
    case = Resize(rng.integers(0, 256, (height, 3, 3), np.uint8), (2, 7))
    image = Image.fromarray(case.pixels)
    across, down = (np.asarray(image.resize(by).resize((2, 7))) for by in [(2, height), (3, 7)])
    assert not np.array_equal(across, down)
    [(_, _, result)] = resize(device, {"bicubic": [case]}, order=order)
    assert np.array_equal(result, down if down_first else across)


@needs_new_pillow
def test_independent_alpha_filters_each_channel_alone(device, rng):
    batches = random_batches(lambda: random_case(rng, 60), 20, ["bicubic"])
    for name, case, result in resize(device, batches, independent_alpha=True):
        assert np.array_equal(result, by_pillow_per_channel(name, case)), str(case)


@needs_new_pillow
def test_a_region_gets_its_part_of_the_whole_result_and_nothing_else_is_written(device, rng):
    def make():
        case = random_case(rng)
        corner = rng.integers(0, case.size)
        case.region = (*corner, *(rng.integers(corner, case.size) + 1 - corner))
        return case

    for name, case, result in resize(device, random_batches(make, 8)):
        x, y, width, height = case.region
        inside = np.s_[y : y + height, x : x + width]
        expected = np.full_like(result, UNTOUCHED)
        expected[inside] = by_pillow(name, case)[inside]
        assert np.array_equal(result, expected), f"{name} {case}"


def test_floats_and_deep_samples_match_pillows_floats(device, rng):
    def make():
        case = add_box(rng, random_case(rng, 50, rng.choice([np.float32, np.uint16, np.uint8])))
        # Far enough from both ends that no overshoot is clamped between the passes.
        if case.pixels.dtype == np.uint8:
            case.bit_depth, case.pixels = 7, case.pixels // 8 + 48
        if case.pixels.dtype == np.uint16:
            case.bit_depth, case.pixels = 16, case.pixels * 64 + 24000
        return case

    for name, case, result in resize(device, random_batches(make, 10)):
        floats = Resize(case.pixels.astype(np.float32), case.size, box=case.box)
        error = abs(result - by_pillow_per_channel(name, floats)).max()
        assert error <= (1.5 if case.bit_depth else 0.002), f"{name} {case}"


@pytest.mark.parametrize(("dtype", "depth"), [(np.uint8, 6), (np.uint16, 12), (np.uint16, 16)])
def test_overshoot_is_clamped_to_the_bit_depth(device, dtype, depth):
    top = 2**depth - 1
    edge = np.repeat(np.array([0, top], dtype), 4).reshape(1, 8, 1)
    [(_, _, result)] = resize(device, {"bicubic": [Resize(edge, (32, 1), bit_depth=depth)]})
    assert result.ravel()[:14].tolist() == [0] * 14
    assert result.ravel()[18:].tolist() == [top] * 14


@pytest.mark.parametrize("antialias", [True, False])
def test_factors_and_shifts_follow_the_formula(device, rng, antialias):
    def make():
        shape = (*rng.integers(1, 90, 2), rng.choice([1, 3]))
        pixels = rng.integers(64, 192, shape).astype(rng.choice([np.uint8, np.float32]))
        factors, shifts = np.exp(rng.uniform(-1.5, 1.2, 2)), rng.uniform(-8, 8, 2)
        return Resize(pixels, (70, 50), factors=tuple(factors), shifts=tuple(shifts))

    for name, case, result in resize(device, random_batches(make, 8, SHAPES), antialias=antialias):
        covered, matrices = [], []
        for axis, (factor, shift) in enumerate(zip(case.factors, case.shifts, strict=True)):
            size = case.pixels.shape[1 - axis]
            centres = (np.arange(case.size[axis]) + 0.5 - shift) / factor
            covered.append((centres >= 0) & (centres < size))
            stretch = max(1 / factor, 1) if antialias else None
            matrices.append(weights(name, size, centres[covered[-1]], stretch))
        inside = np.outer(covered[1], covered[0])
        expected = by_formula(case.pixels, *matrices).reshape(-1, result.shape[2])
        limit = 1.3 if result.dtype == np.uint8 else 0.002
        assert (abs(result[inside] - expected) <= limit).all(), f"{name} {case}"
        assert set(result[~inside].tobytes()) <= {UNTOUCHED}, f"{name} {case}"


@pytest.mark.parametrize("antialias", [True, False])
def test_the_area_filter_gives_the_mean_of_what_a_pixel_covers(device, rng, antialias):
    def shares(size, count):
        """Cut into size * count cells, each cell lies in one sample and in one output."""
        return np.eye(size).repeat(count, 0).reshape(count, size, size).mean(1)

    def make():
        shape = (*rng.integers(1, 50, 2), rng.choice([1, 3]))
        pixels = rng.integers(0, 256, shape).astype(rng.choice([np.uint8, np.uint16, np.float32]))
        return Resize(pixels, tuple(rng.integers(1, 50, 2).tolist()))

    for _, case, result in resize(device, random_batches(make, 20, ["area"]), antialias=antialias):
        matrices = map(shares, case.pixels.shape[1::-1], case.size)
        limit = 0.002 if result.dtype == np.float32 else 1.001
        assert (abs(result - by_formula(case.pixels, *matrices)) <= limit).all(), case


def test_without_antialiasing_pixel_centres_are_sampled(device):
    row = np.uint8([0, 0, 80, 0, 0, 40, 0, 0, 0, 100, 200, 0]).reshape(1, 12, 1)
    batches = {"bilinear": [Resize(row, (3, 1)), Resize(row[:, 9:11], (4, 1))]}
    results = [result.ravel().tolist() for *_, result in resize(device, batches, antialias=False)]
    assert results == [[40, 20, 150], [100, 125, 175, 200]]


@pytest.mark.parametrize("antialias", [True, False])
def test_a_constant_image_stays_constant_at_any_phase(device, rng, antialias):
    def make():
        case = add_box(rng, random_case(rng, 60, rng.choice([np.uint8, np.uint16, np.float32])))
        top = 1000 if case.pixels.dtype == np.float32 else np.iinfo(case.pixels.dtype).max
        case.pixels[:] = rng.choice([top, rng.uniform(0, top)])
        return case

    batches = random_batches(make, 15)
    for name, case, result in resize(device, batches, antialias=antialias, independent_alpha=True):
        assert (result == case.pixels[0, 0, 0]).all(), f"{name} {case}"
