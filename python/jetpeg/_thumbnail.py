"""Thumbnails."""

import struct
from collections.abc import Iterable, Sequence
from typing import Any, Literal, get_args

from ._errors import check_errors, with_errors
from ._forms import awaitable, blocking
from ._items import Source, each_of, is_one
from ._names import (
    CODECS,
    FILTERS,
    METADATA,
    ROUTES,
    SUBSAMPLINGS,
    Color,
    Colors,
    Errors,
    FileFormat,
    Filter,
    Route,
    Subsampling,
    choose,
    is_pair,
    whole,
)
from ._sources import Formats, Reader, reader_for
from ._work import Work

Mode = Literal["fit", "crop", "pad"]
Size = int | str | Sequence[int | None]

_SIZE = struct.Struct("IIdi20x")  # a jp_thumbnail_size
_MOST_SIZES = 64


def _pack_size(size: Any, mode: int) -> bytes:  # noqa: ANN401
    if isinstance(size, str):
        is_number = size.endswith("%") and size[:-1].replace(".", "", 1).isdecimal()
        if is_number and 0 < (percent := float(size[:-1])) <= 1 << 24:
            return _SIZE.pack(0, 0, percent, mode)
    else:
        sides = tuple(size) if is_pair(size) else (size, size)
        if len(sides) == 2 and sides != (None, None):
            height, width = (0 if side is None else whole("size", side, 1) for side in sides)
            return _SIZE.pack(width, height, 0, mode)
    raise ValueError(f"size is {size!r}, but must be a number, (height, width) or such as '50%'")


class Thumbnailing(Work[Source, Any]):
    def __init__(
        self,
        sources: Any,  # noqa: ANN401
        sizes: bytes,
        gives_lists: bool,
        options: tuple[object, ...],
        reader: Reader,
        errors: Errors,
        device: object,
    ) -> None:
        self._one = is_one(sources)
        self.sources, self.reader = (sources,) if self._one else each_of(sources), reader
        self._sizes, self._gives_lists = sizes, gives_lists
        self._options, self._errors = options, errors
        super().__init__(device, None)

    def plan(self) -> None:
        self.request.plan_thumbnail(self._sizes, self._options)

    def results(self) -> Any:  # noqa: ANN401
        files, problems = self.request.outcome()
        if self._gives_lists:
            each = len(self._sizes) // _SIZE.size
            files = [files[at : at + each] for at in range(0, len(files), each)]
        with_errors(files, problems, self.sources, self._errors)
        return files[0] if self._one else files


def prepare_thumbnail(
    sources: object,
    /,
    size: Size | None = None,
    *,
    sizes: Iterable[Size] | None = None,
    mode: Mode = "fit",
    format: FileFormat = "jpeg",
    quality: int = 90,
    subsampling: Subsampling = "420",
    optimize: bool = False,
    progressive: bool = False,
    lossless: bool = False,
    background: Color | None = None,
    keep: Iterable[str] = (),
    enlarge: bool = False,
    filter: Filter = "lanczos",
    orient: bool = True,
    formats: Formats = None,
    strict: bool = False,
    route: Route = "auto",
    errors: Errors = "raise",
    device: object = "auto",
) -> Work[Source, Any]:
    """Gives the bytes of each source's thumbnail: upright, in sRGB, without metadata, not enlarged.

    A size is a square's side, (height, width) of which one may be None, or such as "50%". With
    `sizes`, each source gives a list, from one decoding. A picture of another shape is made to
    "fit", or fills the size by a "crop" or a "pad". Transparency stays in PNG and WebP, and is
    otherwise laid on white, unless there is a `background`. `keep` names kinds of metadata to take
    over; with "icc" the colours stay as stored. The rest is as for decode and encode.
    """
    check_errors(errors)
    wanted = [size] if sizes is None else list(sizes)
    if (size is None) == (sizes is None) or not 0 < len(wanted) <= _MOST_SIZES:
        raise ValueError(f"give either a size, or 1 to {_MOST_SIZES} sizes")
    packed = b"".join(_pack_size(each, choose("mode", mode, get_args(Mode))) for each in wanted)
    choose("format", format, get_args(FileFormat))
    if lossless and format == "jpeg":
        raise ValueError("lossless needs another format than 'jpeg'")
    kinds = {keep} if isinstance(keep, str) else set(keep)
    color: Colors = "stored" if "icc" in kinds else "srgb"
    reader = reader_for(formats, background, bool(orient), bool(strict), color)
    encoding = (
        CODECS.index(format),
        whole("quality", quality, 1, 100),
        choose("subsampling", subsampling, SUBSAMPLINGS),
        optimize,
        progressive,
        lossless,
    )
    options = (
        encoding,
        choose("route", route, ROUTES),
        choose("filter", filter, FILTERS),
        reader.codecs,
        reader.background,
        sum(1 << choose("keep", kind, METADATA) for kind in kinds),
        enlarge,
        orient,
        strict,
    )
    return Thumbnailing(sources, packed, sizes is not None, options, reader, errors, device)


thumbnail = blocking(prepare_thumbnail)
thumbnail_async = awaitable(prepare_thumbnail)
