"""Encoding."""

from collections.abc import Iterable, Sequence
from typing import Any, get_args

from ._call import device_for
from ._errors import check_errors, with_errors
from ._fields import NO_BATCH
from ._forms import awaitable, blocking
from ._items import Pixels, Source, is_one, one_each
from ._names import (
    CODECS,
    METADATA,
    ROUTES,
    SUBSAMPLINGS,
    Errors,
    FileFormat,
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
    format: FileFormat,
    lossless: bool,
    reframed: bool,
    quarter_turned: bool,
) -> tuple[object, ...]:
    check_errors(errors)
    choose("format", format, get_args(FileFormat))
    if lossless and format == "jpeg":
        raise ValueError("lossless needs another format than 'jpeg'")
    return (
        whole("quality", quality, 1, 100),
        choose("subsampling", subsampling, SUBSAMPLINGS),
        whole("restart_interval", restart_interval, 0, 65535),
        optimize,
        progressive,
        sum(1 << choose("strip", kind, METADATA) for kind in strip),
        keep_orientation,
        choose("route", route, ROUTES),
        CODECS.index(format),
        lossless,
        reframed,
        quarter_turned,
    )


class Encoding(Work[Pixels, bytes]):
    looks_at_sources = True
    reader = None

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
            files = one_each("metadata_from", metadata_from, len(self._images))
            self.sources = tuple(b"" if file is None else file for file in files)
        super().__init__(device_for(self._images) if device is None else device, stream)

    def look_at_sources(self) -> None:
        self.request.read_whole_files()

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
    format: FileFormat = "jpeg",
    quality: int = 90,
    lossless: bool = False,
    subsampling: Subsampling = "420",
    optimize: bool = False,
    progressive: bool = False,
    restart_interval: int = 0,
    metadata_from: Source | Sequence[Source | None] | None = None,
    strip: Iterable[str] = (),
    keep_orientation: bool = False,
    reframed: bool = False,
    quarter_turned: bool = False,
    icc_profile: bytes | None = None,
    route: Route = "auto",
    errors: Errors = "raise",
    stream: object = None,
) -> Work[Pixels, bytes]:
    """Encodes one image or several. A JPEG file has libjpeg-turbo's bytes.

    Samples have 8 bits, or for "png" and "pnm" 16. `lossless` is for "webp". It runs where the
    images are, unless `device` is given. `metadata_from` has, for each image, None or a file whose
    metadata the new file gets, less the kinds in `strip`. The orientation becomes 1, unless
    `keep_orientation` says that the pixels were not turned upright. After a crop, a mirror or a
    rotation, `reframed` drops what describes parts of the old picture. After a rotation by 90 or
    270 degrees, `quarter_turned` does that and swaps the density's axes.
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
        format,
        bool(lossless),
        bool(reframed),
        bool(quarter_turned),
    )
    return Encoding(images, options, metadata_from, icc_profile or b"", errors, device, stream)


encode = blocking(prepare_encode)
encode_async = awaitable(prepare_encode)
