"""torchvision's transforms, of both generations, as steps."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ._geometry_steps import Erasing, about, crop_at_random, crop_centre, middle_of, pad, rotate
from ._names import FILTERS
from ._steps import (
    CONSTANT,
    REFLECT,
    REFLECT_101,
    REPLICATE,
    Draw,
    Kind,
    Numbers,
    Rows,
    Sketch,
    in_order,
    one_of,
    plain,
    shuffled,
    sometimes,
)
from ._translation import Phase, Translation, fill_of, filter_of, look_of, refuse, translates

# The objects have no common type, and their attributes none that mypy could know.
Transform = Any

_BORDERS = {"constant": CONSTANT, "edge": REPLICATE, "reflect": REFLECT_101, "symmetric": REFLECT}
_MOST_TAPS = 255

_torchvisions = functools.partial(translates, "torchvision")


def _is_v2(transform: Transform) -> bool:
    return ".v2." in type(transform).__module__


def pair_of(size: int | Sequence[int]) -> tuple[int, int]:
    first, second = np.resize(size, 2).tolist()
    return int(first), int(second)


# ---- Containers and conversions


@_torchvisions("Compose")
def _compose(transform: Transform, translation: Translation) -> Draw:
    return translation.of_all(transform.transforms)


@translates("torch", "Sequential")
def _sequential(transform: Transform, translation: Translation) -> Draw:
    return translation.of_all(transform)


@translates("torch", "Identity")
@_torchvisions("Identity", "ToPureTensor", "ClampBoundingBoxes")
def _nothing(transform: Transform, translation: Translation) -> None:
    """Boxes are clamped after each step anyway."""


@_torchvisions("SanitizeBoundingBoxes", "ConvertBoundingBoxFormat")
def _for_boxes(transform: Transform, translation: Translation) -> None:
    translation.begin_common(transform)
    translation.for_boxes.append(transform)


@_torchvisions("RandomApply")
def _random_apply(transform: Transform, translation: Translation) -> Draw:
    return sometimes(transform.p, translation.of_some(transform.transforms))


@_torchvisions("RandomChoice")
def _random_choice(transform: Transform, translation: Translation) -> Draw:
    return one_of([translation.of_some([each]) for each in transform.transforms], transform.p)


@_torchvisions("RandomOrder")
def _random_order(transform: Transform, translation: Translation) -> Draw:
    draws = [translation.of_some([each]) for each in transform.transforms]
    if translation.has_erased:
        refuse(transform, "it could put an erasing before other steps")
    return shuffled(draws, len(draws))


@translates("timm", "MaybePILToTensor")
@_torchvisions("PILToTensor", "ToImage")
def _to_bytes(transform: Transform, translation: Translation) -> None:
    translation.begin_common(transform)
    translation.phase = max(translation.phase, Phase.BYTES)


@translates("timm", "MaybeToTensor")
@_torchvisions("ToTensor")
def _to_floats(transform: Transform, translation: Translation) -> None:
    if translation.phase is Phase.PICTURE:
        translation.phase = Phase.BYTES
        translation.convert(transform, lambda ramp: ramp.to(torch.get_default_dtype()).div(255))


@_torchvisions("ToPILImage")
def _to_picture(transform: Transform, translation: Translation) -> None:
    translation.begin_step(transform)
    translation.begin_common(transform)
    if transform.mode not in (None, "RGB" if len(translation.ramp) == 3 else "L"):
        refuse(transform, f"its mode is {transform.mode!r}")
    translation.phase = Phase.PICTURE


@_torchvisions("Normalize", "ToDtype", "ConvertImageDtype")
def _convert(transform: Transform, translation: Translation) -> None:
    def as_image(ramp: torch.Tensor) -> torch.Tensor:
        """ToDtype may have a type for each kind of tensor."""
        from torchvision import tv_tensors

        is_image = tv_tensors.Image in transform.dtype
        return transform(tv_tensors.Image(ramp) if is_image else ramp).as_subclass(torch.Tensor)

    by_kind = isinstance(getattr(transform, "dtype", None), dict)
    translation.convert(transform, as_image if by_kind else transform)


@_torchvisions("ImageClassification")
def _preset(transform: Transform, translation: Translation) -> Draw:
    """What a model's `weights.transforms()` gives."""
    from torchvision import transforms

    return translation.of_all(
        [
            transforms.Resize(transform.resize_size, transform.interpolation),
            transforms.CenterCrop(transform.crop_size),
            transforms.ToTensor(),
            transforms.Normalize(transform.mean, transform.std),
        ]
    )


# ---- Geometry


def _resizer(
    transform: Transform, translation: Translation
) -> Callable[[Sketch, Rows, Numbers, Numbers], object]:
    translation.begin_step(transform)
    filter = filter_of(transform, transform.interpolation)
    is_sharp = translation.phase is Phase.BYTES and not transform.antialias
    if is_sharp and FILTERS[filter] not in ("nearest", "bilinear"):
        refuse(transform, "on tensors without antialias it has a filter that Pillow lacks")
    return lambda sketch, rows, width, height: sketch.reshape(
        rows, Kind.RESIZE, width, height, filter=filter, no_antialias=is_sharp
    )


def _with_shorter_side(
    sketch: Sketch, rows: Rows, side: Numbers | None, longest: int | None
) -> tuple[NDArray[Any], NDArray[Any]]:
    width, height = sketch.sizes(rows)
    short, long = np.minimum(width, height), np.maximum(width, height)
    if side is not None:
        short, long = np.zeros_like(short) + side, side * long // short
    if longest is not None:
        is_limited = (long > longest) | (side is None)
        short = np.where(is_limited, longest * short // long, short)
        long = np.where(is_limited, longest, long)
    return np.where(width <= height, short, long), np.where(width <= height, long, short)


@_torchvisions("Resize")
def _resize(transform: Transform, translation: Translation) -> Draw:
    resize, longest = _resizer(transform, translation), transform.max_size
    sides: list[Any] = [None] if transform.size is None else np.atleast_1d(transform.size).tolist()
    if len(sides) == 2:
        return lambda sketch, rows: resize(sketch, rows, sides[1], sides[0])
    return lambda sketch, rows: resize(
        sketch, rows, *_with_shorter_side(sketch, rows, sides[0], longest)
    )


@_torchvisions("RandomResize")
def _random_resize(transform: Transform, translation: Translation) -> Draw:
    resize = _resizer(transform, translation)

    def draw(sketch: Sketch, rows: Rows) -> None:
        side = sketch.random.integers(transform.min_size, transform.max_size, len(rows))
        resize(sketch, rows, *_with_shorter_side(sketch, rows, side, None))

    return draw


@_torchvisions("RandomShortestSize")
def _random_shortest_size(transform: Transform, translation: Translation) -> Draw:
    resize = _resizer(transform, translation)

    def draw(sketch: Sketch, rows: Rows) -> None:
        width, height = sketch.sizes(rows)
        factor = sketch.random.choice(transform.min_size, len(rows)) / np.minimum(width, height)
        factor = np.minimum(factor, (transform.max_size or math.inf) / np.maximum(width, height))
        resize(sketch, rows, np.floor(width * factor), np.floor(height * factor))

    return draw


@_torchvisions("ScaleJitter")
def _scale_jitter(transform: Transform, translation: Translation) -> Draw:
    resize, (wide, high) = _resizer(transform, translation), transform.target_size

    def draw(sketch: Sketch, rows: Rows) -> None:
        width, height = sketch.sizes(rows)
        scale = sketch.between(rows, transform.scale_range)
        factor = np.minimum(high / height, wide / width) * scale
        resize(sketch, rows, np.floor(width * factor), np.floor(height * factor))

    return draw


@_torchvisions("RandomResizedCrop")
def _random_resized_crop(transform: Transform, translation: Translation) -> Draw:
    resize, (height, width) = _resizer(transform, translation), pair_of(transform.size)

    def draw(sketch: Sketch, rows: Rows) -> None:
        crop_at_random(sketch, rows, transform.scale, transform.ratio)
        resize(sketch, rows, width, height)

    return draw


@_torchvisions("CenterCrop")
def _center_crop(transform: Transform, translation: Translation) -> Draw:
    translation.begin_step(transform)
    size = pair_of(transform.size)
    return lambda sketch, rows: crop_centre(sketch, rows, size)


def border_of(transform: Transform) -> dict[str, Any]:
    mode = getattr(transform, "padding_mode", "constant")
    return {"border": _BORDERS[mode], "fill": fill_of(transform, transform.fill)}


def _sides_of(transform: Transform, border: dict[str, Any]) -> tuple[int, ...]:
    """Left, top, right and bottom."""
    sides = np.resize(transform.padding or 0, 4).tolist()
    if _is_v2(transform) and type(transform).__name__ == "RandomCrop":
        sides[1], sides[2] = sides[2], sides[1]  # it keeps left, right, top and bottom
    if min(sides) < 0 and border["border"] != CONSTANT:
        refuse(transform, "only constant padding may be negative")
    return tuple(sides)


@_torchvisions("Pad")
def _pad(transform: Transform, translation: Translation) -> Draw:
    translation.begin_step(transform)
    border = border_of(transform)
    sides = _sides_of(transform, border)
    return lambda sketch, rows: pad(sketch, rows, sides, **border)


@_torchvisions("RandomCrop")
def _random_crop(transform: Transform, translation: Translation) -> Draw:
    translation.begin_step(transform)
    border, (high, wide) = border_of(transform), pair_of(transform.size)
    left, top, right, bottom = _sides_of(transform, border)
    # A second reflection mirrors the first one, so the generations differ.
    pads_once = _is_v2(transform)

    def draw(sketch: Sketch, rows: Rows) -> None:
        width, height = sketch.sizes(rows)
        x = np.maximum(wide - width - left - right, 0) * transform.pad_if_needed
        y = np.maximum(high - height - top - bottom, 0) * transform.pad_if_needed
        if pads_once:
            pad(sketch, rows, (left + x, top + y, right + x, bottom + y), **border)
        else:
            pad(sketch, rows, (left, top, right, bottom), **border)
            pad(sketch, rows, (x, y, x, y), **border)
        width, height = sketch.sizes(rows)
        sketch.refuse(
            rows, (width < wide) | (height < high), "RandomCrop is larger than the picture"
        )
        sketch.crop(rows, (sketch.up_to(width - wide), sketch.up_to(height - high)), (wide, high))

    return draw


@_torchvisions("RandomZoomOut")
def _random_zoom_out(transform: Transform, translation: Translation) -> Draw:
    translation.begin_step(transform)
    border = border_of(transform)

    def draw(sketch: Sketch, rows: Rows) -> None:
        sizes = np.stack(sketch.sizes(rows))
        canvas = np.floor(sizes * sketch.between(rows, transform.side_range))
        x, y = -np.floor((canvas - sizes) * sketch.random.random(sizes.shape))
        sketch.crop(rows, (x, y), (canvas[0], canvas[1]), **border)

    return sometimes(transform.p, draw)


@_torchvisions("RandomHorizontalFlip", "RandomVerticalFlip")
def _flip(transform: Transform, translation: Translation) -> Draw:
    translation.begin_step(transform, suits_floats=True)
    is_vertical = "Vertical" in type(transform).__name__
    kind = Kind.MIRROR_TOP_BOTTOM if is_vertical else Kind.MIRROR_LEFT_RIGHT
    return sometimes(transform.p, plain(kind))


@_torchvisions("RandomRotation")
def _random_rotation(transform: Transform, translation: Translation) -> Draw:
    translation.begin_step(transform)
    look = look_of(transform, transform.interpolation, transform.fill)

    def draw(sketch: Sketch, rows: Rows) -> None:
        degrees = sketch.between(rows, transform.degrees)
        rotate(sketch, rows, degrees, look, transform.center, transform.expand)

    return draw


def _undoing(angle: Numbers, shear: tuple[Numbers, Numbers], scale: Numbers) -> tuple[Numbers, ...]:
    """The inverse of a shear along x and y, a turn and a scaling. Angles are in degrees."""
    turn, across, down = np.radians(angle), np.radians(shear[0]), np.radians(shear[1])
    cos, sin, lean, narrowing = (
        np.cos(turn - down),
        np.sin(turn - down),
        np.tan(across),
        np.cos(down),
    )
    top = np.cos(turn) - sin * lean / narrowing, cos * lean / narrowing + np.sin(turn)
    return tuple(number / scale for number in (*top, -sin / narrowing, cos / narrowing))


@_torchvisions("RandomAffine")
def _random_affine(transform: Transform, translation: Translation) -> Draw:
    translation.begin_step(transform)
    look = look_of(transform, transform.interpolation, transform.fill)
    shears = [*(transform.shear or ()), 0, 0, 0, 0]
    reach = np.array(transform.translate or (0, 0))[:, None]

    def draw(sketch: Sketch, rows: Rows) -> None:
        x, y = np.rint(sketch.random.uniform(-1, 1, (2, len(rows))) * reach * sketch.sizes(rows))
        shear = sketch.between(rows, shears[:2]), sketch.between(rows, shears[2:4])
        scale = sketch.between(rows, transform.scale or (1, 1))
        linear = _undoing(sketch.between(rows, transform.degrees), shear, scale)
        sketch.move(rows, about(linear, transform.center or middle_of(sketch, rows), (x, y)), look)

    return draw


# ---- Colours


@_torchvisions("ColorJitter")
def _color_jitter(transform: Transform, translation: Translation) -> Draw | None:
    translation.begin_step(transform)
    all_kinds = (Kind.BRIGHTNESS, Kind.CONTRAST, Kind.SATURATION, Kind.HUE)
    ranges = {kind: span for kind in all_kinds if (span := getattr(transform, kind.name.lower()))}
    if not ranges:
        return None
    kinds, (lowest, highest) = np.array(list(ranges)), np.array(list(ranges.values())).T

    def draw(sketch: Sketch, rows: Rows) -> None:
        order = sketch.random.random((len(rows), len(kinds))).argsort(axis=1).ravel()
        factors = lowest[order] + sketch.random.random(len(order)) * (highest - lowest)[order]
        hue_shifts = np.where(kinds[order] == Kind.HUE, factors * 255, 0)
        sketch.add(rows.repeat(len(kinds)), kinds[order], factors, x=hue_shifts)

    return draw


@_torchvisions("Grayscale")
def _grayscale(transform: Transform, translation: Translation) -> Draw:
    translation.begin_step(transform)
    if transform.num_output_channels != len(translation.ramp):
        translation.begin_common(transform)
        translation.ramp = translation.ramp[:1].repeat(transform.num_output_channels, 1, 1)
    return plain(Kind.SATURATION, 0)


@_torchvisions("RGB")
def _rgb(transform: Transform, translation: Translation) -> None:
    if len(translation.ramp) == 1:
        translation.begin_common(transform)
        translation.ramp = translation.ramp.repeat(3, 1, 1)


_BY_CHANCE: dict[str, Callable[[Transform], Draw]] = {
    "RandomGrayscale": lambda _: plain(Kind.SATURATION, 0),
    "RandomInvert": lambda _: plain(Kind.SOLARIZE),
    "RandomSolarize": lambda it: plain(Kind.SOLARIZE, x=min(math.ceil(it.threshold), 256)),
    "RandomPosterize": lambda it: plain(Kind.POSTERIZE, x=it.bits),
    "RandomAutocontrast": lambda _: plain(Kind.AUTOCONTRAST),
    "RandomEqualize": lambda _: plain(Kind.EQUALIZE),
    "RandomAdjustSharpness": lambda it: plain(Kind.SHARPNESS, it.sharpness_factor),
}


@_torchvisions(*_BY_CHANCE)
def _by_chance(transform: Transform, translation: Translation) -> Draw:
    translation.begin_step(transform)
    if not 0 <= getattr(transform, "bits", 0) <= 8:
        refuse(transform, f"it keeps {transform.bits} bits")
    return sometimes(transform.p, _BY_CHANCE[type(transform).__name__](transform))


@_torchvisions("GaussianBlur")
def _gaussian_blur(transform: Transform, translation: Translation) -> Draw:
    translation.begin_step(transform)
    width, height = pair_of(transform.kernel_size)
    if max(width, height) > _MOST_TAPS:
        refuse(transform, f"its kernel is larger than {_MOST_TAPS}")

    def draw(sketch: Sketch, rows: Rows) -> None:
        deviations = sketch.between(rows, transform.sigma)
        sketch.add(rows, Kind.GAUSSIAN_BLUR, deviations, width=width, height=height)

    return draw


@_torchvisions("RandomErasing")
def _random_erasing(transform: Transform, translation: Translation) -> Draw:
    is_noise = transform.value is None or isinstance(transform.value, str)
    values = None if is_noise else np.atleast_1d(transform.value).astype(float).tolist()
    row = translation.begin_erasing(transform, values)
    erasing = Erasing(transform.scale, (math.log(transform.ratio[0]), math.log(transform.ratio[1])))

    def draw(sketch: Sketch, rows: Rows) -> None:
        added = erasing.add(sketch, rows, Kind.NOISE if is_noise else Kind.ERASE)
        if not is_noise:
            added["values"][:, :3] = translation.erased[row]

    return sometimes(transform.p, draw)


# ---- Policies

_FACTORS = {
    "Brightness": Kind.BRIGHTNESS,
    "Color": Kind.SATURATION,
    "Contrast": Kind.CONTRAST,
    "Sharpness": Kind.SHARPNESS,
}
_WITHOUT_MAGNITUDE = {
    "Identity": in_order([]),
    "AutoContrast": plain(Kind.AUTOCONTRAST),
    "Equalize": plain(Kind.EQUALIZE),
    "Invert": plain(Kind.SOLARIZE),
}
_GEOMETRIC = ("ShearX", "ShearY", "TranslateX", "TranslateY", "Rotate")


class _Policy:
    """The operations of RandAugment and its kin. The magnitudes are read from the object."""

    def __init__(self, transform: Transform, translation: Translation, bins: int) -> None:
        translation.begin_step(transform)
        self._transform, self._bins = transform, bins
        self._look = look_of(transform, transform.interpolation, transform.fill)
        self._space = functools.lru_cache(4096)(self._read_space)
        self.names = list(self._space(1, 1))
        known = {*_FACTORS, *_WITHOUT_MAGNITUDE, *_GEOMETRIC, "Posterize", "Solarize"}
        if unknown := set(self.names) - known:
            refuse(transform, f"it has the operations {sorted(unknown)}")

    def _read_space(self, width: int, height: int) -> dict[str, tuple[NDArray[np.float64], bool]]:
        transform, bins = self._transform, self._bins
        if _is_v2(transform):
            pairs = transform._AUGMENTATION_SPACE.items()
            space = {name: (make(bins, height, width), signed) for name, (make, signed) in pairs}
        elif type(transform).__name__ == "TrivialAugmentWide":
            space = transform._augmentation_space(bins)
        else:
            space = transform._augmentation_space(bins, (height, width))
        return {
            name: (np.zeros(1) if table is None else table.double().numpy(), signed)
            for name, (table, signed) in space.items()
        }

    def _magnitudes(self, sketch: Sketch, rows: Rows, name: str, level: int | None) -> NDArray[Any]:
        count = len(rows)
        levels = (
            sketch.random.integers(self._bins, size=count) if level is None else [level] * count
        )
        table, signed = self._space(1, 1)[name]
        magnitudes = table[levels]
        if name.startswith("Translate"):
            sizes = zip(*(side.tolist() for side in sketch.sizes(rows)), levels, strict=True)
            magnitudes = np.array([self._space(w, h)[name][0][own] for w, h, own in sizes])
        return magnitudes * sketch.signs(rows) if signed else magnitudes

    def _move(self, sketch: Sketch, rows: Rows, name: str, magnitudes: NDArray[Any]) -> None:
        if name == "Rotate":
            rotate(sketch, rows, magnitudes, self._look)
            return
        is_shear = name.startswith("Shear")
        amount = np.degrees(np.arctan(magnitudes)) if is_shear else np.trunc(magnitudes)
        both = (amount, 0) if name.endswith("X") else (0, amount)
        linear = _undoing(0, both if is_shear else (0, 0), 1)
        sketch.move(rows, about(linear, (0, 0), (0, 0) if is_shear else both), self._look)

    def operation(self, name: str, level: int | None) -> Draw:
        """Without a level, each image gets a random one."""
        full_level = 255 if _is_v2(self._transform) else 1

        def draw(sketch: Sketch, rows: Rows) -> None:
            magnitudes = self._magnitudes(sketch, rows, name, level)
            if name in _FACTORS:
                sketch.add(rows, _FACTORS[name], 1 + magnitudes)
            elif name == "Posterize":
                sketch.add(rows, Kind.POSTERIZE, x=magnitudes)
            elif name == "Solarize":
                sketch.add(rows, Kind.SOLARIZE, x=np.ceil(magnitudes * full_level))
            else:
                self._move(sketch, rows, name, magnitudes)

        return _WITHOUT_MAGNITUDE.get(name, draw)


@_torchvisions("RandAugment")
def _rand_augment(transform: Transform, translation: Translation) -> Draw:
    policy = _Policy(transform, translation, transform.num_magnitude_bins)
    if not 0 <= transform.magnitude < transform.num_magnitude_bins:
        refuse(transform, "its magnitude is not one of its bins")
    layer = one_of([policy.operation(name, transform.magnitude) for name in policy.names])
    return in_order([layer] * transform.num_ops)


@_torchvisions("TrivialAugmentWide")
def _trivial_augment(transform: Transform, translation: Translation) -> Draw:
    policy = _Policy(transform, translation, transform.num_magnitude_bins)
    return one_of([policy.operation(name, None) for name in policy.names])


@_torchvisions("AutoAugment")
def _auto_augment(transform: Transform, translation: Translation) -> Draw:
    policy = _Policy(transform, translation, 10)
    return one_of(
        [
            in_order([sometimes(p, policy.operation(name, level)) for name, p, level in pair])
            for pair in (transform._policies if _is_v2(transform) else transform.policies)
        ]
    )
