"""Reading headers, decoding and encoding."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._array import Array
from ._call import Call, device_for
from ._errors import ImageError, report
from ._fields import CHW, HW, LAYOUTS, NO_BATCH, Fields
from ._items import Pixels, Source, as_tuple, one_each, one_or_many
from ._names import (
    CHANNELS,
    COLOR_SPACES,
    METADATA,
    PROCESSES,
    ROUTES,
    SAMPLE_BYTES,
    SAMPLES,
    SUBSAMPLINGS,
    Errors,
    Format,
    Layout,
    Route,
    Subsampling,
    choose,
    choose_format,
    choose_sample,
    whole,
)

_FILES_HELD_BY_INFO = 64

Result = TypeVar("Result")


@dataclass(frozen=True)
class Info:
    """What a file's headers say. The size is as stored: orientations 5 to 8 swap its sides."""

    width: int
    height: int
    orientation: int
    components: int
    precision: int
    process: str
    coding: str
    color_space: str
    sampling_factors: tuple[tuple[int, int], ...]
    restart_interval: int
    metadata: frozenset[str]


def _with_errors(results: list[Result], failed: list[ImageError]) -> list[Result]:
    for error in failed:
        results[error.index] = cast(Result, error)
    return results


def _make_info(fields: Any) -> Info:  # noqa: ANN401
    width, height, orientation, components, precision, process, arithmetic, color = fields[:8]
    across, down, restart_interval, kinds = fields[8:]
    sampling = tuple(zip(across, down, strict=True))[:components]
    metadata = frozenset(name for bit, name in enumerate(METADATA) if kinds >> bit & 1)
    words = (PROCESSES[process], "arithmetic" if arithmetic else "huffman", COLOR_SPACES[color])
    return Info(
        width,
        height,
        orientation,
        components,
        precision,
        *words,
        sampling,
        restart_interval,
        metadata,
    )


@one_or_many
def info(sources: tuple[Source, ...], /, *, errors: Errors = "raise") -> list[Info]:
    """Reads the headers of one JPEG file or several. Touches no driver."""
    found: list[Any] = []
    failed: list[ImageError] = []
    with Call("cpu", None) as call:
        for first in range(0, len(sources), _FILES_HELD_BY_INFO):
            part = sources[first : first + _FILES_HELD_BY_INFO]
            headers, problems = _native.probe(_native.open_sources(call.stream, part))
            failed += report(problems, part, errors, first)
            found += [fields and _make_info(fields) for fields in headers]
    return _with_errors(found, failed)


def measure(opened: object, orient: bool) -> NDArray[np.uint32]:
    """Gives a row of width and height for each source; zeros for a bad one."""
    return np.frombuffer(_native.measure(opened, orient), np.uint32).reshape(-1, 2)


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


def _kind_of_pixels(
    format: Format, layout: Layout, dtype: object, bit_depth: int | None
) -> tuple[Fields, int, int]:
    """Gives the axes and the bit depth too. The library would blame a wrong choice on each file."""
    axes, sample = choose("layout", layout, LAYOUTS), choose_sample(dtype)
    choose("dtype", SAMPLES[sample], ("uint8", "uint16"))
    like = Fields(0, 0, choose_format(format, axes == CHW), sample)
    if axes == CHW and CHANNELS[format] == 4:
        raise ValueError(f"format={format!r} needs layout='hwc'")
    depth = 0 if bit_depth is None else whole("bit_depth", bit_depth, 1, 8 * SAMPLE_BYTES[sample])
    return like, HW if format == "gray" and axes != CHW else axes, depth


def _decode_outputs(
    call: Call, out: object, like: Fields, axes: int, sizes: list[list[int]]
) -> list[Any]:
    """Gives memory, and what the caller gets back, for each image with a sound header."""
    given = [None] * len(sizes) if out is None else one_each("out", out, len(sizes))
    pairs: list[Any] = []
    for target, (width, height) in zip(given, sizes, strict=True):
        fields = like._replace(width=width, height=height)
        if not width:
            pairs.append((None, None))
        elif target is None:
            made = call.make(fields, axes)
            pairs.append((made, call.result(made)))
        else:
            pairs.append((call.take_output(target, fields, axes), target))
    return pairs


@one_or_many
def decode(
    sources: tuple[Source, ...],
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
    strict: bool = False,
    route: Route = "auto",
    errors: Errors = "raise",
    out: Pixels | Sequence[Pixels] | None = None,
    stream: object = None,
) -> list[Array]:
    """Decodes one JPEG file or several, each a path, bytes or another buffer.

    The pixels are libjpeg-turbo's, turned upright unless `orient` is false. `scale` (2, 4 or 8)
    divides the sides, and `region` is (x, y, width, height) of the result, once or for each file.
    A damaged file warns, or fails if `strict`. With errors="return", an ImageError takes the place
    of each image that failed.
    """
    like, axes, depth = _kind_of_pixels(format, layout, dtype, bit_depth)
    options = (choose("route", route, ROUTES), orient, strict)
    selection = (1 << choose("scale", scale, (1, 2, 4, 8)), pack_regions(region, len(sources)))
    if out is not None:
        out = as_tuple(out)
        device = device_for(out) if device == "auto" else device
    with Call(device, stream) as call:
        opened = _native.open_sources(call.stream, sources)
        _native.select(opened, *selection)
        if out is None and not call.framework:
            pairs, targets = None, [None] * len(sources)
        else:
            pairs = _decode_outputs(call, out, like, axes, measure(opened, orient).tolist())
            targets = [target for target, _ in pairs]
        wanted = (Array, axes, like.format, like.sample, depth, call.context.memory)
        made, problems = _native.decode(call.stream, opened, targets, wanted, options)
        del opened  # an exception's traceback would keep the files
    results = made if pairs is None else [result for _, result in pairs]
    return _with_errors(results, report(problems, sources, errors))


@one_or_many
def encode(
    images: tuple[Pixels, ...],
    /,
    *,
    device: object = None,
    quality: int = 90,
    subsampling: Subsampling = "420",
    optimize: bool = False,
    progressive: bool = False,
    restart_interval: int = 0,
    metadata_from: Source | Sequence[Source] | None = None,
    strip: Iterable[str] = (),
    keep_orientation: bool = False,
    icc_profile: bytes | None = None,
    route: Route = "auto",
    errors: Errors = "raise",
    stream: object = None,
) -> list[bytes]:
    """Encodes one 8-bit image or several, and gives libjpeg-turbo's bytes.

    It runs where the images are, unless `device` is given. `metadata_from` has a JPEG file for each
    image, whose metadata the new file gets, less the kinds in `strip`. The orientation becomes 1,
    unless `keep_orientation` says that the pixels were not turned upright.
    """
    kinds = {strip} if isinstance(strip, str) else set(strip)
    encoding = (
        whole("quality", quality, 1, 100),
        choose("subsampling", subsampling, SUBSAMPLINGS),
        whole("restart_interval", restart_interval, 0, 65535),
        optimize,
        progressive,
        sum(1 << choose("strip", kind, METADATA) for kind in kinds),
        keep_orientation,
        icc_profile or b"",
    )
    with Call(device_for(images) if device is None else device, stream) as call:
        arrays = [call.take(image) for image in images]
        if any(array._fields.batch != NO_BATCH for array in arrays):
            raise ValueError("encode takes images, not batches: give it list(batch)")
        sources = (
            () if metadata_from is None else one_each("metadata_from", metadata_from, len(arrays))
        )
        opened = _native.open_sources(call.stream, tuple(sources))
        files, problems = _native.encode(
            call.stream, arrays, opened, encoding, choose("route", route, ROUTES)
        )
    return _with_errors(files, report(problems, sources, errors))
