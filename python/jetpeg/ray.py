"""Classes for Ray Data's `map_batches`, which makes an actor of each instance.

An actor works on the GPU that Ray gave it, or else on the CPU. Every row comes out again, without
its files and with the result and `error`, the reason for a bad file and otherwise "".
"""

import math
from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
import ray
from numpy.typing import NDArray

from . import DeviceError, ImageError, configure, decode, encode, load, resize, thumbnail
from ._devices import context_for
from ._errors import warn_caller
from ._names import Filter, Sides
from ._recipe import Steps
from ._thumbnail import Size

__all__ = ["Load", "Process", "Thumbnails", "WebThumbnails"]

Batch = Mapping[str, NDArray[Any]]


def _own_gpu_or_cpu() -> str:
    """Ray hides other actors' GPUs from CUDA, but not from OpenCL, which `auto` would try next."""
    try:
        return context_for("cuda").device
    except DeviceError as error:
        warn_caller(RuntimeWarning(f"jetpeg passed over the actor's GPU for the CPU: {error}"))
        return "cpu"


class _Stage:
    def __init__(self, column: str) -> None:
        self._column = column
        given = ray.get_runtime_context().get_assigned_resources()
        configure(threads=math.ceil(given.get("CPU", 0)))
        self.device = _own_gpu_or_cpu() if given.get("GPU") else "cpu"

    def _sources(self, batch: Batch) -> list[Any]:
        """A null becomes an empty file, so that it too costs only its row."""
        return [b"" if source is None else source for source in batch[self._column]]

    def _rows(self, batch: Batch, errors: list[ImageError], **results: NDArray[Any]) -> Batch:
        reasons = np.full(len(batch[self._column]), "", object)
        for error in errors:
            reasons[error.index] = error.reason
        kept = {name: values for name, values in batch.items() if name != self._column}
        return kept | results | {"error": reasons}


class Thumbnails(_Stage):
    """Shrinks each picture to `fit`, and gives a JPEG file in the column `thumbnail`.

    `column` holds bytes or paths. Metadata is kept; `encoding` is as for jetpeg.encode.
    """

    def __init__(
        self,
        fit: Sides,
        *,
        column: str = "bytes",
        filter: Filter = "bicubic",
        **encoding: Any,  # noqa: ANN401
    ) -> None:
        super().__init__(column)
        self._fit, self._filter, self._encoding = fit, filter, encoding

    def __call__(self, batch: Batch) -> Batch:
        sources = self._sources(batch)
        images = decode(sources, device=self.device, errors="return")
        errors: list[ImageError] = [image for image in images if isinstance(image, ImageError)]
        good = [row for row, image in enumerate(images) if not isinstance(image, ImageError)]
        small = resize([images[row] for row in good], fit=self._fit, filter=self._filter)
        originals = [sources[row] for row in good]
        thumbnails = np.full(len(sources), b"", object)
        thumbnails[good] = np.array(
            encode(small, metadata_from=originals, **self._encoding), object
        )
        return self._rows(batch, errors, thumbnail=thumbnails)


class WebThumbnails(_Stage):
    """Gives jetpeg.thumbnail's file for `size` and `options` in the column `thumbnail`.

    `column` holds bytes or paths. Unlike Thumbnails, it converts to sRGB and drops metadata.
    """

    def __init__(self, size: Size, *, column: str = "bytes", **options: Any) -> None:  # noqa: ANN401
        super().__init__(column)
        self._size, self._options = size, options

    def __call__(self, batch: Batch) -> Batch:
        sources = self._sources(batch)
        files = thumbnail(sources, self._size, device=self.device, errors="return", **self._options)
        errors = [file for file in files if isinstance(file, ImageError)]
        column = np.array([b"" if isinstance(file, ImageError) else file for file in files], object)
        return self._rows(batch, errors, thumbnail=column)


class Load(_Stage):
    """Gives jetpeg.load's result for `steps` in the column `image`; zeros for a bad file.

    `column` holds bytes or paths.
    """

    def __init__(self, *, column: str = "bytes", **steps: Unpack[Steps]) -> None:
        super().__init__(column)
        self._steps = steps

    def __call__(self, batch: Batch) -> Batch:
        sources = self._sources(batch)
        images, errors = load(sources, device=self.device, errors="return", **self._steps)
        return self._rows(batch, errors, image=images.numpy())


def _column_of(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    if len({array.shape for array in arrays}) == 1:
        return np.stack(arrays)
    return np.fromiter(arrays, object, len(arrays))


class Process(_Stage):
    """Gives a column for each key of an image processor's result; zero pixels for a bad file.

    `processor` is one of transformers, or a model's name, and `options` are for its calls.
    `column` holds bytes or paths.
    """

    def __init__(self, processor: object, *, column: str = "bytes", **options: Any) -> None:  # noqa: ANN401
        from .transformers import ImageProcessor

        super().__init__(column)
        make = ImageProcessor.from_pretrained if isinstance(processor, str) else ImageProcessor
        self._processor, self._options = make(processor, self.device), options

    def __call__(self, batch: Batch) -> Batch:
        work = self._processor._work(self._sources(batch), self._options)
        work.errors = "return"
        columns, errors = work.run().rows()
        return self._rows(batch, errors, **{key: _column_of(own) for key, own in columns.items()})
