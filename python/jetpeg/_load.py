"""From files or pictures to one batch for a model."""

from collections.abc import Iterable
from typing import Any, Literal, TypedDict, Unpack, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from ._array import Array
from ._call import Call, device_for
from ._decode import pack_regions
from ._errors import ImageError, check_errors, report
from ._fields import CHW, LAYOUTS, Fields
from ._forms import described_by
from ._items import Pixels, Source, as_sources
from ._loop import carry_out
from ._names import (
    CHANNELS,
    FILTERS,
    PILLOWS,
    ROUTES,
    SAMPLES,
    Color,
    Colors,
    Errors,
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
from ._work import Work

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


def _recipe_for(dtype: object = "float32", **steps: Any) -> Recipe:  # noqa: ANN401
    """Arrays and tensors can change, so only steps of plain values are remembered."""
    frozen = {name: tuple(step) if type(step) is list else step for name, step in steps.items()}
    values = (v for step in frozen.values() for v in (step if type(step) is tuple else (step,)))
    types = tuple(map(type, values))
    if _PLAIN.issuperset(types):
        return _plain_recipe(types, dtype, tuple(frozen.items()))
    return Recipe(dtype=dtype, **steps)


class Loading(Work[Source, Array]):
    batch: Array

    def __init__(
        self,
        sources: tuple[Source, ...],
        recipe: Recipe,
        device: object,
        stream: object = None,
        out: object = None,
        errors: Errors = "raise",
    ) -> None:
        self.sources, self._recipe, self._given, self._errors = sources, recipe, out, errors
        self.reader, self.out = recipe.reader, None if out is None else (out,)
        self._regions, self._flips = b"", bytes(len(sources))
        super().__init__(device_for([out]) if self.out and device == "auto" else device, stream)

    def choose_pixels(self, region: ArrayLike | None, flip: ArrayLike) -> None:
        count = len(self.sources)
        self._regions = pack_regions(region, count)
        if flip is not False:
            flips = np.asarray(flip)
            is_chance = flips.dtype.kind == "f" and not np.isin(flips, (0, 1)).all()
            if is_chance or flips.shape not in ((), (count,)):
                raise ValueError(
                    "flip must be one truth value, or one for each image, and not a probability"
                )
            self._flips = np.broadcast_to(flips.astype(bool), count).tobytes()

    def plan(self) -> None:
        batch = self._recipe.output(self, len(self.sources), self._given)
        self.batch = self.result(batch) if self._given is None else cast(Array, self._given)
        self.request.select(1, self._regions)
        self.request.plan_load(self._flips, batch, self._recipe.native)

    def results(self) -> Any:  # noqa: ANN401
        failed = report(self.request.outcome()[1], self.sources, self._errors)
        return (self.batch, failed) if self._errors == "return" else self.batch


class Options(Steps, total=False):
    device: object
    region: ArrayLike | None
    flip: ArrayLike
    out: Pixels | None
    stream: object


class TransformOptions(Steps, total=False):
    device: object
    stream: object
    errors: Errors
    seed: object
    maps: bool


def prepare_load(
    sources: Source | Iterable[Source],
    /,
    *,
    device: object = "auto",
    region: ArrayLike | None = None,
    flip: ArrayLike = False,
    errors: Errors = "raise",
    out: Pixels | None = None,
    stream: object = None,
    transform: object = None,
    seed: object = None,
    maps: bool = False,
    **steps: Any,  # noqa: ANN401
) -> Work[Source, Array]:
    """Makes one batch from files or decoded pictures, as torchvision's transforms would.

    The steps, in order: `orient`; cut out `region`; `resize` the shorter side to a length (or both
    to a height and width, or `fit` the longer side) with a `filter`, by default "bilinear"; `crop`
    around the centre, padding with `fill`; `flip`; for a floating-point `dtype`, by default
    float32, divide by 255, subtract `mean` and divide by `std`. The `layout` is "chw" or "hwc".
    `antialias` and `pillow` are as for resize; `format`, `formats`, `background`, `color`,
    `strict` and `route` as for decode. With `shrink_on_load`, a JPEG is decoded at the smallest
    scale that leaves twice the size of its resize, which is quicker but not torchvision's pixels.

    With errors="return" the result is (batch, errors), and an image that failed is all zeros.

    A `transform` of torchvision's or timm's takes the place of the steps, and a list of them gives
    a list of batches. `orient` is then off by default. The random draws follow `seed`, or else
    PyTorch's generator. With `maps`, each image's 3x3 matrix from source to result comes second.
    """
    check_errors(errors)
    if transform is not None:
        if region is not None or flip is not False or out is not None:
            raise ValueError("region, flip and out cannot be given beside a transform")
        from ._transform import Transforming, Transforms, generator_of

        transforms, random = Transforms(transform, **steps), generator_of(seed)
        viewing = Transforming(as_sources(sources), transforms, random, device, stream)
        viewing.errors, viewing.gives_maps = errors, maps
        return viewing
    if maps or seed is not None:
        raise ValueError("seed and maps need a transform")
    work = Loading(as_sources(sources), _recipe_for(**steps), device, stream, out, errors)
    work.choose_pixels(region, flip)
    return work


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
@overload
def load(
    sources: Source | Iterable[Source], /, *, transform: object, **options: Unpack[TransformOptions]
) -> Any: ...  # noqa: ANN401
@described_by(prepare_load)
def load(sources: Any, /, **options: Any) -> Any:
    return prepare_load(sources, **options).run()


@overload
async def load_async(
    sources: Source | Iterable[Source],
    /,
    *,
    errors: Literal["raise"] = "raise",
    **options: Unpack[Options],
) -> Array: ...
@overload
async def load_async(
    sources: Source | Iterable[Source], /, *, errors: Literal["return"], **options: Unpack[Options]
) -> tuple[Array, list[ImageError]]: ...
@overload
async def load_async(
    sources: Source | Iterable[Source], /, *, transform: object, **options: Unpack[TransformOptions]
) -> Any: ...  # noqa: ANN401
@described_by(prepare_load)
async def load_async(sources: Any, /, **options: Any) -> Any:
    return await carry_out(prepare_load(sources, **options))
