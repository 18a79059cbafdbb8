"""The steps of a load that has no transform, checked once for any number of batches."""

from typing import Any, Literal, TypedDict, cast

import numpy as np

from ._array import Array
from ._call import Call
from ._fields import CHW, LAYOUTS, Fields
from ._names import (
    CHANNELS,
    FILTERS,
    PILLOWS,
    ROUTES,
    SAMPLES,
    Color,
    Colors,
    Filter,
    Layout,
    PerChannel,
    Route,
    Sides,
    checked_once,
    choose,
    choose_format,
    choose_sample,
    height_and_width,
    is_pair,
    per_channel,
    whole,
)
from ._sources import Formats, reader_for

LoadFormat = Literal["rgb", "bgr", "gray"]

_STRETCH, _SHORTER_SIDE, _LONGER_SIDE = range(3)
_LARGEST_SIDE = 16384
_PLAIN = frozenset({str, int, float, bool, type(None)})


class Steps(TypedDict, total=False):
    """What is done to every image. `Recipe` has the defaults."""

    resize: Sides | None
    fit: int | None
    crop: Sides | None
    filter: Filter
    antialias: bool
    pillow: int
    fill: PerChannel
    mean: PerChannel | None
    std: PerChannel | None
    dtype: object
    format: LoadFormat
    layout: Layout
    orient: bool
    formats: Formats
    background: Color | None
    color: Colors
    shrink_on_load: bool
    strict: bool
    route: Route


def _geometry(
    resize: Sides | None, fit: int | None, crop: Sides | None
) -> tuple[int, int, int, int]:
    """Gives jp_fit, its side, and the batch's height and width."""
    if is_pair(resize) and fit is None:
        size = height_and_width("resize", resize)
        if crop is not None and height_and_width("crop", crop) != size:
            raise ValueError("crop needs a resize that is one number, the shorter side's length")
        return _STRETCH, 0, *size
    if fit is not None and resize is None:
        kind, side = _LONGER_SIDE, whole("fit", fit, 1)
    elif fit is None and resize is not None:
        kind, side = _SHORTER_SIDE, whole("resize", cast(int, resize), 1)
    else:
        raise ValueError("load needs either resize or fit")
    return kind, side, *height_and_width("crop", side if crop is None else crop)


class Recipe:
    """Checked steps, which can fill any number of batches.

    `native` is in the order of the extension's parse_load_options.
    """

    def __init__(
        self,
        *,
        resize: Sides | None = None,
        fit: int | None = None,
        crop: Sides | None = None,
        filter: Filter = "bilinear",
        antialias: bool = True,
        pillow: int = 13,
        fill: PerChannel = 0,
        mean: PerChannel | None = None,
        std: PerChannel | None = None,
        dtype: object = "float32",
        format: LoadFormat = "rgb",
        layout: Layout = "chw",
        orient: bool = True,
        formats: Formats = None,
        background: Color | None = None,
        color: Colors = "stored",
        shrink_on_load: bool = False,
        strict: bool = False,
        route: Route = "auto",
        **unknown: object,
    ) -> None:
        if unknown:
            raise TypeError(f"there is no option named {', '.join(map(repr, unknown))}")
        kind, side, height, width = _geometry(resize, fit, crop)
        whole("the batch's longer side", max(height, width), 1, _LARGEST_SIDE)
        choose("format", format, ("rgb", "bgr", "gray"))
        sample, channels = choose_sample(dtype), CHANNELS[format]
        choose("dtype", SAMPLES[sample], [name for name in SAMPLES if name != "uint16"])
        if SAMPLES[sample] == "uint8" and (mean is not None or std is not None):
            raise ValueError("mean and std need a floating-point dtype")
        means = per_channel("mean", 0 if mean is None else mean, channels, 3)
        deviations = per_channel("std", 0 if std is None else std, channels, 3)
        if not np.isfinite(means + deviations).all() or (std is not None and 0 in deviations):
            raise ValueError("mean and std must be finite, and std must not be zero")
        levels = [whole("fill", round(v), 0, 255) for v in per_channel("fill", fill, channels, 3)]
        self.orient, self._axes = orient, choose("layout", layout, LAYOUTS)
        self._like = Fields(width, height, choose_format(format, self._axes == CHW), sample)
        choices = (
            choose("filter", filter, FILTERS),
            choose("pillow", pillow, PILLOWS),
            choose("route", route, ROUTES),
        )
        self.reader = reader = reader_for(formats, background, bool(orient), bool(strict), color)
        reading = (orient, strict, reader.codecs, reader.background, reader.color, shrink_on_load)
        self.native = (kind, side, *choices, means, deviations, levels, antialias, *reading)

    def output(self, call: Call, count: int, out: object) -> Array:
        like = self._like._replace(batch=count)
        if out is None:
            return call.make(like, self._axes)
        batch = call.on_device(call.take_output(out, like, self._axes))
        shape, strides = batch._fields.shape_and_strides(self._axes)
        packed = batch._fields.packed().shape_and_strides(self._axes)[1]
        if any(n > 1 and a != b for n, a, b in zip(shape, strides, packed, strict=True)):
            raise ValueError("out= must be contiguous, in either order of channels and pixels")
        return batch


@checked_once
def _plain_recipe(_types: object, dtype: object, steps: tuple[tuple[str, Any], ...]) -> Recipe:
    """The types keep apart steps that are equal, but not equally valid, such as 8 and 8.0."""
    return Recipe(dtype=dtype, **dict(steps))


def recipe_for(dtype: object = "float32", **steps: Any) -> Recipe:  # noqa: ANN401
    """Arrays and tensors can change, so only steps of plain values are remembered."""
    frozen = {name: tuple(step) if type(step) is list else step for name, step in steps.items()}
    values = (v for step in frozen.values() for v in (step if type(step) is tuple else (step,)))
    types = tuple(map(type, values))
    if _PLAIN.issuperset(types):
        return _plain_recipe(types, dtype, tuple(frozen.items()))
    return Recipe(dtype=dtype, **steps)
