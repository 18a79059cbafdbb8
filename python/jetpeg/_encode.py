"""Encoding."""

from collections.abc import Iterable, Sequence
from typing import Any

from ._call import device_for
from ._errors import check_errors, with_errors
from ._fields import NO_BATCH
from ._forms import awaitable, blocking
from ._items import Pixels, Source, is_one, one_each
from ._names import (
    METADATA,
    ROUTES,
    SUBSAMPLINGS,
    Errors,
    Route,
    Subsampling,
    checked_once,
    choose,
    whole,
)
from ._work import Work


@checked_once
def _check_options(
    quality: int,
    subsampling: Subsampling,
    restart_interval: int,
    optimize: bool,
    progressive: bool,
    strip: frozenset[str],
    keep_orientation: bool,
    route: Route,
    errors: Errors,
) -> tuple[object, ...]:
    check_errors(errors)
    return (
        whole("quality", quality, 1, 100),
        choose("subsampling", subsampling, SUBSAMPLINGS),
        whole("restart_interval", restart_interval, 0, 65535),
        optimize,
        progressive,
        sum(1 << choose("strip", kind, METADATA) for kind in strip),
        keep_orientation,
        choose("route", route, ROUTES),
    )


class Encoding(Work[Pixels, bytes]):
    looks_at_sources = True

    def __init__(
        self,
        images: Any,  # noqa: ANN401
        options: tuple[object, ...],
        metadata_from: object,
        profile: bytes,
        errors: Errors,
        device: object,
        stream: object,
    ) -> None:
        self._one = is_one(images)
        self._images = (images,) if self._one else tuple(images)
        self._options, self._profile, self._errors = options, profile, errors
        if metadata_from is not None:
            self.sources = tuple(one_each("metadata_from", metadata_from, len(self._images)))
        super().__init__(device_for(self._images) if device is None else device, stream)

    def look_at_sources(self) -> None:
        self.request.read_jpeg_files()

    def plan(self) -> None:
        arrays = [self.take(image) for image in self._images]
        if any(array._batch != NO_BATCH for array in arrays):
            raise ValueError("encode takes images, not batches: give it list(batch)")
        self.request.plan_encode(arrays, self._options, self._profile)

    def is_settled(self) -> bool:
        """The images have been read by the time that the files are complete."""
        return True

    def results(self) -> Any:  # noqa: ANN401
        files, problems = self.request.outcome()
        with_errors(files, problems, self.sources, self._errors)
        return files[0] if self._one else files


def prepare_encode(
    images: object,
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
) -> Work[Pixels, bytes]:
    """Encodes one 8-bit image or several, and gives libjpeg-turbo's bytes.

    It runs where the images are, unless `device` is given. `metadata_from` has a JPEG file for each
    image, whose metadata the new file gets, less the kinds in `strip`. The orientation becomes 1,
    unless `keep_orientation` says that the pixels were not turned upright.
    """
    options = _check_options(
        quality,
        subsampling,
        restart_interval,
        bool(optimize),
        bool(progressive),
        frozenset([strip] if isinstance(strip, str) else strip),
        bool(keep_orientation),
        route,
        errors,
    )
    return Encoding(images, options, metadata_from, icc_profile or b"", errors, device, stream)


encode = blocking(prepare_encode)
encode_async = awaitable(prepare_encode)
