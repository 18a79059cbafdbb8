"""From JPEG files to one batch for a model."""

from collections.abc import Iterable
from typing import Any, Literal, TypedDict, Unpack, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._array import Array
from ._call import Call, device_for
from ._codec import pack_regions
from ._errors import ImageError, Problem, report
from ._fields import CHW, LAYOUTS, Fields
from ._items import Pixels, Source, as_tuple
from ._names import (
    CHANNELS,
    FILTERS,
    PILLOWS,
    ROUTES,
    SAMPLES,
    Errors,
    Filter,
    Layout,
    PerChannel,
    Route,
    Sides,
    choose,
    choose_format,
    choose_sample,
    height_and_width,
    is_pair,
    per_channel,
    whole,
)

LoadFormat = Literal["rgb", "bgr", "gray"]

_STRETCH, _SHORTER_SIDE, _LONGER_SIDE = range(3)
_LARGEST_SIDE = 16384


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
    """Checked steps, which can fill any number of batches."""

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
        strict: bool = False,
        route: Route = "auto",
    ) -> None:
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
        self._options = (kind, side, *choices, means, deviations, levels, antialias, orient, strict)

    def _output(self, call: Call, count: int, out: object) -> Array:
        like = self._like._replace(batch=count)
        if out is None:
            return call.make(like, self._axes)
        batch = call.on_device(call.take_output(out, like, self._axes))
        shape, strides = batch._fields.shape_and_strides(self._axes)
        packed = batch._fields.packed().shape_and_strides(self._axes)[1]
        if any(n > 1 and a != b for n, a, b in zip(shape, strides, packed, strict=True)):
            raise ValueError("out= must be contiguous, in either order of channels and pixels")
        return batch

    def run(
        self, call: Call, opened: object, count: int, flip: ArrayLike, out: object = None
    ) -> tuple[Array, list[Problem]]:
        flips = np.asarray(flip, bool)
        if flips.shape not in ((), (count,)):
            raise ValueError("flip must be one truth value, or one for each image")
        batch = self._output(call, count, out)
        each = np.broadcast_to(flips, count).tobytes()
        problems = _native.load(call.stream, opened, each, batch, self._options)
        return call.result(batch) if out is None else cast(Array, out), problems


class Options(Steps, total=False):
    device: object
    region: ArrayLike | None
    flip: ArrayLike
    out: Pixels | None
    stream: object


@overload
def load(
    sources: Source | Iterable[Source],
    /,
    *,
    errors: Literal["raise"] = "raise",
    **options: Unpack[Options],
) -> Array: ...
@overload
def load(
    sources: Source | Iterable[Source], /, *, errors: Literal["return"], **options: Unpack[Options]
) -> tuple[Array, list[ImageError]]: ...
def load(
    sources: Source | Iterable[Source],
    /,
    *,
    device: object = "auto",
    region: ArrayLike | None = None,
    flip: ArrayLike = False,
    errors: Errors = "raise",
    out: Pixels | None = None,
    stream: object = None,
    **steps: Any,
) -> Array | tuple[Array, list[ImageError]]:
    """Makes one batch from JPEG files, as torchvision's transforms on Pillow's images would.

    The steps, in order: `orient`; cut out `region`; `resize` the shorter side to a length (or both
    to a height and width, or `fit` the longer side) with a `filter`, by default "bilinear"; `crop`
    around the centre, padding with `fill`; `flip`; for a floating-point `dtype`, by default
    float32, divide by 255, subtract `mean` and divide by `std`. The `layout` is "chw" or "hwc".
    `antialias`, `pillow`, `format`, `strict` and `route` are as for resize and decode.

    With errors="return" the result is (batch, errors), and an image that failed is all zeros.
    """
    recipe, items = Recipe(**steps), as_tuple(sources)
    regions = pack_regions(region, len(items))
    if out is not None and device == "auto":
        device = device_for([out])
    with Call(device, stream) as call:
        opened = _native.open_sources(call.stream, items)
        _native.select(opened, 1, regions)
        batch, problems = recipe.run(call, opened, len(items), flip, out)
        del opened  # an exception's traceback would keep the files
    failed = report(problems, items, errors, stack_level=3)
    return (batch, failed) if errors == "return" else batch
