"""The transforms that timm's `create_transform` puts together, as steps."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._geometry_steps import Erasing, crop_at_random, crop_centre, rotate
from ._steps import Draw, Kind, Rows, Sketch, in_order, one_of, shuffled, sometimes
from ._torchvision_steps import Transform, border_of, pair_of
from ._translation import Translation, fill_of, filter_of, look_of, refuse, translates

Values = NDArray[Any]

_timms = functools.partial(translates, "timm")


def _modes_of(given: object) -> list[object]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _any_of(sketch: Sketch, rows: Rows, filters: Values) -> Values:
    return filters if len(filters) == 1 else filters[sketch.up_to(rows * 0 + len(filters) - 1)]


def _filters_of(transform: Transform) -> Values:
    return np.array([filter_of(transform, mode) for mode in _modes_of(transform.interpolation)])


# ---- Geometry


@_timms("RandomResizedCropAndInterpolation")
def _random_resized_crop(transform: Transform, translation: Translation) -> Draw:
    translation.begin_step(transform)
    filters, (height, width) = _filters_of(transform), pair_of(transform.size)

    def draw(sketch: Sketch, rows: Rows) -> None:
        crop_at_random(sketch, rows, transform.scale, transform.ratio)
        sketch.reshape(rows, Kind.RESIZE, width, height, filter=_any_of(sketch, rows, filters))

    return draw


@_timms("ResizeKeepRatio")
def _resize_keep_ratio(transform: Transform, translation: Translation) -> Draw:
    translation.begin_step(transform)
    filters, (high, wide), longest = _filters_of(transform), transform.size, transform.longest

    def draw(sketch: Sketch, rows: Rows) -> None:
        (width, height), random, count = sketch.sizes(rows), sketch.random, len(rows)
        ratios = np.stack([width / wide, height / high])
        ratio = ratios.max(axis=0) * longest + ratios.min(axis=0) * (1 - longest)
        scale = sketch.between(rows, transform.random_scale_range)
        scale = 1 / np.sqrt(scale) if transform.random_scale_area else scale
        scale[random.random(count) >= transform.random_scale_prob] = 1
        aspect = np.exp(sketch.between(rows, np.log(transform.random_aspect_range).tolist()) / 2)
        aspect[random.random(count) >= transform.random_aspect_prob] = 1
        size = np.rint(width * (scale * aspect) / ratio), np.rint(height * (scale / aspect) / ratio)
        sketch.reshape(rows, Kind.RESIZE, *size, filter=_any_of(sketch, rows, filters))

    return draw


@_timms("CenterCropOrPad")
def _center_crop_or_pad(transform: Transform, translation: Translation) -> Draw:
    translation.begin_step(transform)
    size, border = pair_of(transform.size), border_of(transform)
    return lambda sketch, rows: crop_centre(sketch, rows, size, **border)


@_timms("RandomCropOrPad")
def _random_crop_or_pad(transform: Transform, translation: Translation) -> Draw:
    translation.begin_step(transform)
    (high, wide), border = pair_of(transform.size), border_of(transform)

    def draw(sketch: Sketch, rows: Rows) -> None:
        width, height = sketch.sizes(rows)
        x, y = (
            np.sign(spare) * sketch.up_to(abs(spare)) for spare in (width - wide, height - high)
        )
        sketch.crop(rows, (x, y), (wide, high), **border)

    return draw


@_timms("TrimBorder")
def _trim_border(transform: Transform, translation: Translation) -> Draw:
    translation.begin_step(transform)
    border = transform.border_size

    def draw(sketch: Sketch, rows: Rows) -> None:
        width, height = sketch.sizes(rows)
        sketch.crop(rows, (border, border), (width - 2 * border, height - 2 * border))

    return draw


@_timms("RandomErasing")
def _random_erasing(transform: Transform, translation: Translation) -> Draw:
    is_random = transform.per_pixel or transform.rand_color
    row = translation.begin_erasing(transform, None if is_random else [0.0])
    erasing = Erasing((transform.min_area, transform.max_area), transform.log_aspect_ratio)
    kind = Kind.NOISE if transform.per_pixel else Kind.ERASE

    def draw(sketch: Sketch, rows: Rows) -> None:
        counts = sketch.random.integers(transform.min_count, transform.max_count + 1, len(rows))
        values = erasing.add(sketch, rows.repeat(counts), kind, counts.repeat(counts))["values"]
        if transform.rand_color:
            values[:, :3] = sketch.random.standard_normal((len(values), 3))
        elif not is_random:
            values[:, :3] = translation.erased[row]

    return sometimes(transform.probability, draw)


# ---- Policies. An operation turns a level, from 0 to about 1, into an argument, and applies that.


def _signed(sketch: Sketch, levels: Values) -> Values:
    return levels * sketch.signs(levels)


# By the name of timm's function, with the operation's `hparams`.
_ARGUMENTS: dict[str, Callable[[Sketch, Values, dict[str, Any]], Values]] = {
    "rotate": lambda sketch, level, _: _signed(sketch, level * 30),
    "shear": lambda sketch, level, _: _signed(sketch, level * 0.3),
    "translate_abs": lambda sketch, level, own: _signed(sketch, level * own["translate_const"]),
    "translate_rel": lambda sketch, level, own: _signed(
        sketch, level * own.get("translate_pct", 0.45)
    ),
    "enhance": lambda _, level, __: level * 1.8 + 0.1,
    "enhance_increasing": lambda sketch, level, _: np.maximum(
        1 + _signed(sketch, level * 0.9), 0.1
    ),
    "posterize": lambda _, level, __: np.floor(level * 4),
    "posterize_increasing": lambda _, level, __: 4 - np.floor(level * 4),
    "posterize_original": lambda _, level, __: 4 + np.floor(level * 4),
    "solarize": lambda _, level, __: np.minimum(np.floor(level * 256), 256),
    "solarize_increasing": lambda _, level, __: np.maximum(256 - np.floor(level * 256), 0),
    "solarize_add": lambda _, level, __: np.minimum(np.floor(level * 110), 128),
    "minmax": lambda _, level, own: np.minimum(
        own.get("min_val", 0) + (own.get("max_val", 1) - own.get("min_val", 0)) * level,
        own.get("max_val", 1) if own.get("clamp", True) else math.inf,
    ),
}

_TONES: dict[str, Callable[[Sketch, Rows, Values], object]] = {
    "auto_contrast": lambda sketch, rows, _: sketch.add(rows, Kind.AUTOCONTRAST),
    "equalize": lambda sketch, rows, _: sketch.add(rows, Kind.EQUALIZE),
    "invert": lambda sketch, rows, _: sketch.add(rows, Kind.SOLARIZE),
    "solarize": lambda sketch, rows, level: sketch.add(rows, Kind.SOLARIZE, x=level),
    "solarize_add": lambda sketch, rows, lift: sketch.add(rows, Kind.LIFT, x=128, y=lift),
    "posterize": lambda sketch, rows, bits: sketch.add(rows, Kind.POSTERIZE, x=bits.clip(0, 8)),
    "brightness": lambda sketch, rows, factor: sketch.add(rows, Kind.BRIGHTNESS, factor),
    "contrast": lambda sketch, rows, factor: sketch.add(rows, Kind.CONTRAST, factor),
    "color": lambda sketch, rows, factor: sketch.add(rows, Kind.SATURATION, factor),
    "sharpness": lambda sketch, rows, factor: sketch.add(rows, Kind.SHARPNESS, factor),
    "desaturate": lambda sketch, rows, by: sketch.add(rows, Kind.SATURATION, (1 - by).clip(0, 1)),
    "gaussian_blur": lambda sketch, rows, radius: sketch.add(rows, Kind.BOX_BLURS, radius),
    "gaussian_blur_rand": lambda sketch, rows, share: sketch.add(
        rows, Kind.BOX_BLURS, 0.1 + sketch.random.random(len(rows)) * (2 * share - 0.1)
    ),
}

# The place in the matrix that the argument takes.
_MOVES = {"shear_x": 1, "shear_y": 3, "translate_x": 2, "translate_y": 5}


def _mover(operation: Transform, name: str) -> Callable[[Sketch, Rows, Values], object]:
    modes, fill = _modes_of(operation.kwargs["resample"]), operation.kwargs["fillcolor"]
    filters = np.array([look_of(operation, mode, 0)["filter"] for mode in modes])
    # Pillow takes one number as the bytes of red, green and blue.
    fill = fill_of(operation, [*fill.to_bytes(3, "little")] if isinstance(fill, int) else fill)
    place = _MOVES.get(name.removesuffix("_rel").removesuffix("_abs"))
    if place is None and name != "rotate":
        refuse(operation, f"its function is {name}")

    def move(sketch: Sketch, rows: Rows, amounts: Values) -> None:
        look = {"filter": _any_of(sketch, rows, filters), "fill": fill}
        if place is None:
            rotate(sketch, rows, amounts, look)
            return
        matrix: list[Any] = [1, 0, 0, 0, 1, 0]
        matrix[place] = amounts * sketch.sizes(rows)[place // 3] if "_rel" in name else amounts
        sketch.move(rows, tuple(matrix), look)

    return move


def _timms_name(operation: Transform, function: Any) -> str:  # noqa: ANN401
    if not getattr(function, "__module__", "").startswith("timm."):
        refuse(operation, f"its function {function!r} is not timm's")
    return str(function.__name__)


@_timms("AugmentOp")
def _operation(operation: Transform, translation: Translation) -> Draw:
    translation.begin_step(operation)
    name, function = _timms_name(operation, operation.aug_fn), operation.level_fn
    apply = _TONES.get(name) or _mover(operation, name)
    if function is None:
        return sometimes(operation.prob, lambda sketch, rows: apply(sketch, rows, rows))
    own = operation.hparams | getattr(function, "keywords", {})
    rule = _timms_name(operation, getattr(function, "func", function))
    argument = _ARGUMENTS.get(rule.removeprefix("_").removesuffix("_level_to_arg"))
    if argument is None:
        refuse(operation, f"its levels come from {rule}")
    mean, spread, highest = (
        operation.magnitude,
        operation.magnitude_std,
        operation.magnitude_max or 10,
    )

    def draw(sketch: Sketch, rows: Rows) -> None:
        if spread == math.inf:
            magnitudes = sketch.random.uniform(0, mean, len(rows))
        else:
            magnitudes = sketch.random.normal(mean, max(spread, 0), len(rows))
        levels = np.maximum(np.minimum(magnitudes, highest), 0) / 10
        apply(sketch, rows, argument(sketch, levels, own))

    return sometimes(operation.prob, draw)


@_timms("RandAugment")
def _rand_augment(transform: Transform, translation: Translation) -> Draw:
    draws = [translation.of_some([operation]) for operation in transform.ops]
    if transform.choice_weights is None:
        return in_order([one_of(draws)] * transform.num_layers)
    return shuffled(draws, transform.num_layers, transform.choice_weights)


@_timms("AutoAugment")
def _auto_augment(transform: Transform, translation: Translation) -> Draw:
    return one_of([translation.of_some(operations) for operations in transform.policy])
