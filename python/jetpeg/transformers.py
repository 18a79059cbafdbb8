"""Stands in for an image processor of Hugging Face's transformers."""

import copy
import functools
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
import transformers
from PIL import Image
from transformers.image_processing_utils import BatchFeature

from ._devices import device_id
from ._loop import carry_out
from ._processing import Processing, settings_of
from ._processor_families import Settings
from ._torch_calls import for_tensors
from ._torch_other_gpus import places
from ._views import reading_of

__all__ = ["ImageProcessor"]

_MOST_SETTINGS = 32  # that a processor remembers


def _is_file(source: object) -> bool:
    """Other text is an address or base64, which the original reads."""
    if isinstance(source, str):
        return not source.startswith(("http://", "https://", "data:")) and (
            len(source) < 256 or os.path.isfile(source)  # noqa: PTH113 (it takes any length)
        )
    return isinstance(source, bytes | bytearray | memoryview | os.PathLike)


def _each_of(images: object) -> Iterator[Any]:
    if isinstance(images, list | tuple) or getattr(images, "ndim", 0) == 4:
        for image in images:  # type: ignore[attr-defined]
            yield from _each_of(image)
    else:
        yield images


@for_tensors
def _for_tensors(*arguments: Any) -> Processing:  # noqa: ANN401
    return Processing(*arguments)


class ImageProcessor(transformers.ImageProcessingMixin):  # type: ignore[misc]
    """Is called like `processor`, and gives what that gives with its Pillow back end.

    Images are bytes or paths, which are turned upright, or pictures. With return_tensors="pt" the
    pixels stay on the `device`. `reading` holds jetpeg.load's `strict`, `route`, `orient`,
    `formats` and `background`. Every other attribute is the original's, so this can take its place
    in a larger processor. A processor or an option that it cannot follow is a ValueError.
    """

    def __init__(self, processor: object, device: object = "auto", **reading: Any) -> None:  # noqa: ANN401
        original = processor.original if isinstance(processor, ImageProcessor) else processor
        is_opencl = isinstance(device, str) and device.startswith("opencl")
        target, works_on = (torch.device("cpu"), device_id(device)) if is_opencl else places(device)
        self.__dict__.update(
            original=original,
            _reading=reading_of(**reading),
            _remake=functools.partial(type(self), device=device, **reading),
            _target=target,
            _works_on=works_on,
            _prepare=Processing if is_opencl else _for_tensors,
            _settings={},
            _attributes=None,  # the original's, when those were made
        )
        self._settings_for({})

    @classmethod
    def from_pretrained(cls, name: object, device: object = "auto", **options: Any) -> Self:  # noqa: ANN401
        """`options` are those of AutoImageProcessor.from_pretrained."""
        return cls(transformers.AutoImageProcessor.from_pretrained(name, **options), device)

    def __getattr__(self, name: str) -> Any:  # noqa: ANN401
        return getattr(vars(self).get("original"), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.original, name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._remake, (self.original,)

    def to_dict(self) -> dict[str, Any]:
        """The original's, so that what is saved can be loaded without jetpeg."""
        return dict(self.original.to_dict())

    def _settings_for(self, options: dict[str, Any]) -> Settings:
        if vars(self.original) != self._attributes:
            self.__dict__.update(_settings={}, _attributes=copy.deepcopy(vars(self.original)))
        key = repr(options)
        if (settings := self._settings.get(key)) is None:
            if len(self._settings) >= _MOST_SETTINGS:
                self._settings.clear()
            settings = self._settings[key] = settings_of(self.original, options)
        return settings

    def fetch_images(self, images: object) -> Any:  # noqa: ANN401
        """For a larger processor, which wants pictures: files are opened, but stay undecoded."""
        if isinstance(images, list | tuple):
            return list(map(self.fetch_images, images))
        if not _is_file(images):
            return transformers.ImageProcessingMixin.fetch_images(self.original, images)
        contents: Any = (
            Path(images).read_bytes() if isinstance(images, str | os.PathLike) else images
        )
        picture = Image.open(io.BytesIO(contents))
        picture.jetpeg_file = contents  # type: ignore[attr-defined]
        return picture

    def _source_of(self, image: Any, settings: Settings) -> Any:  # noqa: ANN401
        if isinstance(image, str) and not _is_file(image):
            image = self.fetch_images(image)
        if not isinstance(image, Image.Image):
            return image
        if hasattr(image, "jetpeg_file"):
            return image.jetpeg_file
        if settings.do_convert_rgb and (image.mode != "RGB" or "transparency" in image.info):
            # Releases differ in what they do with alpha.
            image = transformers.image_transforms.convert_to_rgb(image)
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))

    def _work(self, images: object, options: dict[str, Any]) -> Processing:
        settings = self._settings_for(options)
        sources = tuple(self._source_of(image, settings) for image in _each_of(images))
        if not sources:
            raise ValueError("there are no images")
        work: Processing = self._prepare(sources, settings, self._reading, self._works_on)
        return work

    def preprocess(self, images: object, annotations: object = None, **options: Any) -> Any:  # noqa: ANN401
        if annotations is not None:
            raise ValueError("jetpeg cannot stand in for a processor with the option annotations")
        return BatchFeature(self._work(images, options).run().features(self._target))

    __call__ = preprocess

    async def preprocess_async(self, images: object, **options: Any) -> Any:  # noqa: ANN401
        """Leaves the event loop free, as jetpeg.load_async does. Give it bytes or paths."""
        work = await carry_out(self._work(images, options))
        return BatchFeature(work.features(self._target))
