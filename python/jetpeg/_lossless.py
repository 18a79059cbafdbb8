"""Lossless jobs."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from ._decode import pack_regions
from ._errors import check_errors, with_errors
from ._forms import awaitable, blocking
from ._items import Source, each_of, is_one
from ._names import METADATA, ROUTES, Errors, Route, choose
from ._pixels import Mirror
from ._sources import reader_for
from ._work import Work

# The jp_orientation of each mirror, after 0 to 3 quarter turns.
_TURNS = {
    None: (1, 8, 3, 6),
    "left-right": (2, 7, 4, 5),
    "top-bottom": (4, 5, 2, 7),
    "both": (3, 6, 1, 8),
}
_ALL_BUT_DENSITY = 0xFFFF & ~(1 << METADATA.index("density"))


def _check_turn(rotate: float, mirror: Mirror | None) -> int:
    choose("mirror", mirror, tuple(_TURNS))
    if rotate % 90 != 0:
        raise ValueError(f"rotate must be a multiple of 90 degrees, not {rotate!r}")
    return _TURNS[mirror][int(rotate // 90 % 4)]


def _check_strip(strip: bool | Iterable[str]) -> int:
    if isinstance(strip, bool):
        return _ALL_BUT_DENSITY if strip else 0
    kinds = {strip} if isinstance(strip, str) else set(strip)
    return sum(1 << choose("strip", kind, METADATA) for kind in kinds)


class Rewriting(Work[Source, bytes]):
    reader = reader_for("jpeg", None, orient=True, strict=False)

    def __init__(
        self,
        sources: Any,  # noqa: ANN401
        options: tuple[object, ...],
        region: ArrayLike | None,
        errors: Errors,
        device: object,
    ) -> None:
        self._one = is_one(sources)
        self.sources = (sources,) if self._one else each_of(sources)
        self._regions = pack_regions(region, len(self.sources))
        self._options, self._errors = options, errors
        super().__init__(device, None)

    def plan(self) -> None:
        self.request.select(1, self._regions)
        self.request.plan_lossless(self._options)

    def results(self) -> Any:  # noqa: ANN401
        files, problems = self.request.outcome()
        with_errors(files, problems, self.sources, self._errors)
        return files[0] if self._one else files


def prepare_lossless(
    sources: object,
    /,
    *,
    device: object = "auto",
    upright: bool = False,
    region: ArrayLike | None = None,
    rotate: float = 0,
    mirror: Mirror | None = None,
    trim: bool = False,
    optimize: bool = False,
    progressive: bool | None = None,
    strip: bool | Iterable[str] = False,
    strict: bool = False,
    route: Route = "auto",
    errors: Errors = "raise",
) -> Work[Source, bytes]:
    """Rewrites one JPEG file or several without decoding their pixels, and gives jpegtran's bytes.

    A picture is turned `upright`, cut to `region` (x, y, width, height), rotated counter-clockwise
    and mirrored, in that order. Its new top and left edges must be of whole blocks, unless `trim`
    may move them. By default a file stays `progressive` or not. `strip` is True or names kinds.
    """
    check_errors(errors)
    options = (
        choose("route", route, ROUTES[:3]),
        _check_turn(rotate, mirror),
        _check_strip(strip),
        upright,
        trim,
        optimize,
        progressive,
        progressive is not None and not progressive,
        strict,
    )
    return Rewriting(sources, options, region, errors, device)


lossless = blocking(prepare_lossless)
lossless_async = awaitable(prepare_lossless)
