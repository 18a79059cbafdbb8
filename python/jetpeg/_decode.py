"""Decoding."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._array import Array
from ._call import device_for
from ._devices import Context
from ._errors import check_errors, with_errors
from ._fields import CHW, HW, LAYOUTS, Fields
from ._forms import awaitable, blocking
from ._items import Pixels, Source, as_tuple, each_of, is_one, one_each
from ._names import (
    CHANNELS,
    FORMATS,
    ROUTES,
    SAMPLE_BYTES,
    SAMPLES,
    Color,
    Colors,
    Errors,
    Format,
    Layout,
    Route,
    checked_once,
    choose,
    choose_format,
    choose_sample,
    whole,
)
from ._sources import Formats, Reader, reader_for
from ._work import Work

# jp_decode fails each image for this, but it is the fault of the call.
_OVERLAP = re.compile(r"outputs \d+ and \d+ overlap")
_PLANAR_ALPHA = (FORMATS["rgba", True], FORMATS["bgra", True])  # which the library cannot decode to

# A tensor takes a quarter as long to make as a photograph to decode, so the two overlap. Measured
# on an H100 with batches of 256 ImageNet files.
_SMALLEST_SLICE, _MOST_SLICES = 40, 6  # the extension refuses more than its own MOST_SLICES


def _count_slices(context: Context, images: int) -> int:
    return min(images // _SMALLEST_SLICE or 1, _MOST_SLICES) if context.is_cuda else 1


def sizes_of(request: _native.Request) -> NDArray[np.uint32]:
    """Gives a row of width and height for each source that was probed; zeros for a bad one."""
    return np.frombuffer(request.sizes(), np.uint32).reshape(-1, 2)


def pack_regions(region: ArrayLike | None, count: int) -> bytes:
    """Takes (x, y, width, height), once or for each image, and gives an array of jp_rect."""
    if region is None:
        return b""
    rows = np.asarray(region)
    fits = rows.shape in ((4,), (count, 4)) and rows.dtype.kind in "iu"
    if not fits or (rows < (0, 0, 1, 1)).any() or (rows > 1 << 24).any():
        raise ValueError(
            "region must be (x, y, width, height) in whole pixels, once or for each image"
        )
    return np.broadcast_to(rows, (count, 4)).astype(np.uint32).tobytes()


class Options(NamedTuple):
    like: Fields
    axes: int
    scale: int
    orient: bool
    errors: Errors
    reader: Reader
    native: tuple[object, ...]


@checked_once
def _check_options(
    format: Format,
    layout: Layout,
    dtype: object,
    bit_depth: int | None,
    orient: bool,
    scale: int,
    strict: bool,
    route: Route,
    errors: Errors,
    formats: Formats,
    background: Color | None,
    color: Colors,
) -> Options:
    """The library would blame a wrong choice on each file."""
    axes, sample = choose("layout", layout, LAYOUTS), choose_sample(dtype)
    choose("dtype", SAMPLES[sample], ("uint8", "uint16"))
    like = Fields(0, 0, choose_format(format, axes == CHW), sample)
    if axes == CHW and CHANNELS[format] == 4:
        raise ValueError(f"format={format!r} needs layout='hwc'")
    depth = 0 if bit_depth is None else whole("bit_depth", bit_depth, 1, 8 * SAMPLE_BYTES[sample])
    axes = HW if format == "gray" and axes != CHW else axes
    check_errors(errors)
    reader = reader_for(formats, background, orient, strict, color)
    native = (
        Array,
        axes,
        like.format,
        sample,
        depth,
        choose("route", route, ROUTES),
        orient,
        strict,
        reader.codecs,
        reader.background,
        reader.color,
    )
    return Options(
        like, axes, 1 << choose("scale", scale, (1, 2, 4, 8)), orient, errors, reader, native
    )


class Decoding(Work[Source, Array]):
    _detours: tuple[tuple[Array, Array], ...] = ()  # what is decoded into, and its `out`

    def __init__(
        self,
        sources: Any,  # noqa: ANN401
        options: Options,
        region: ArrayLike | None,
        out: object,
        device: object,
        stream: object,
    ) -> None:
        self._one = one = is_one(sources)
        self.sources = (sources,) if one else each_of(sources)
        self.options, self.reader = options, options.reader
        self._regions = b"" if region is None else pack_regions(region, len(self.sources))
        self.out: Sequence[Any] | None = None if out is None else as_tuple(out)
        if self.out is not None:
            self.out = one_each("out", self.out, len(self.sources))
            device = device_for(self.out) if device == "auto" else device
        super().__init__(device, stream)
        self.looks_at_sources = self.framework is not None or out is not None

    def look_at_sources(self) -> None:
        self._select()
        self.request.probe(self.options.orient)

    def _select(self) -> None:
        if self._regions or self.options.scale > 1:
            self.request.select(self.options.scale, self._regions)

    def _target(self, given: object, width: int, height: int) -> Array | None:
        if given is None or not width:
            return None
        like, axes = self.options.like._replace(width=width, height=height), self.options.axes
        target = self.take_output(given, like, axes)
        if target._fields.format not in _PLANAR_ALPHA:
            return target
        interleaved = self.pooled(like, axes)
        self._detours += ((interleaved, target),)
        return interleaved

    def plan(self) -> None:
        request, options = self.request, self.options
        if not self.looks_at_sources:
            self._select()
        if self.out is None:
            targets: list[Array | None] = [None] * len(self.sources)
        else:
            targets = list(map(self._target, self.out, *sizes_of(request).T.tolist()))
        request.plan_decode(targets, self.context.memory, options.native)
        if self.framework:
            in_slices = self.blocks and not self._one and self.out is None
            slices = _count_slices(self.context, len(targets)) if in_slices else 1
            self.framework.provide(self.stream, request, options.like.sample, slices)

    def is_settled(self) -> bool:
        return not self._detours and super().is_settled()

    def settle(self) -> None:
        for decoded, out in self._detours:
            _native.copy(self.stream, [self.laid_out_like(decoded, out)], [out], ())
        super().settle()

    def results(self) -> Any:  # noqa: ANN401
        images, problems = self.request.outcome()
        if self.out is not None:
            if any(_OVERLAP.fullmatch(reason) for _, _, reason in problems):
                raise ValueError("the arrays of out= overlap")
            images = [
                made if given is None else given
                for made, given in zip(images, self.out, strict=True)
            ]
        if problems:
            with_errors(images, problems, self.sources, self.options.errors)
        return images[0] if self._one else images


def prepare_decode(
    sources: object,
    /,
    *,
    device: object = "auto",
    format: Format = "rgb",
    layout: Layout = "hwc",
    dtype: object = "uint8",
    bit_depth: int | None = None,
    orient: bool = True,
    scale: int = 1,
    region: ArrayLike | None = None,
    formats: Formats = None,
    background: Color | None = None,
    color: Colors = "stored",
    strict: bool = False,
    route: Route = "auto",
    errors: Errors = "raise",
    out: Pixels | Sequence[Pixels] | None = None,
    stream: object = None,
) -> Work[Source, Array]:
    """Decodes one file or several, each a path, bytes or another buffer.

    The pixels are Pillow's, turned upright unless `orient` is false. `formats` narrows what is
    read, transparent pictures are laid on `background`, and color="srgb" applies their profiles.
    `scale` (2, 4 or 8) divides a JPEG's sides, and `region` is (x, y, width, height) of the result,
    once or for each file. A damaged file warns, or fails if `strict`. With errors="return", an
    ImageError takes the place of each image that failed.
    """
    options = _check_options(
        format,
        layout,
        dtype,
        bit_depth,
        bool(orient),
        scale,
        bool(strict),
        route,
        errors,
        formats,
        background,
        color,
    )
    return Decoding(sources, options, region, out, device, stream)


decode = blocking(prepare_decode)
decode_async = awaitable(prepare_decode)
