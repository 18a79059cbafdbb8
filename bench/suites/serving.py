"""A model's processor on one file: from bytes to `pixel_values` on the device.

The set's first eight files take turns, so their sizes have been met. jetpeg's result is compared
with the processor's own on Pillow. The torchvision back end has other arithmetic.
"""

import functools
import io
from collections.abc import Iterator
from typing import Any

import torch
import torchvision
import transformers
from PIL import Image

from ..harness import Loop, measure
from ..rows import TORCH_DEVICES, Figure, Job, Row, Side
from ..tensors import finisher, jetpeg_for, require_close

FILES = 8


def latency(kind: str, side: str, job: Job) -> Figure:
    fast, plain = (getattr(transformers, f"{kind}ImageProcessor{end}")() for end in ("", "Pil"))
    files: list[Any] = [photo.data for photo in job.photos[:FILES]]
    finish = finisher(job)

    def by_pillow(file: bytes) -> Any:  # noqa: ANN401
        return plain(Image.open(io.BytesIO(file)), return_tensors="pt").to(job.device)

    def by_torchvision(file: torch.Tensor) -> object:
        image = torchvision.io.decode_jpeg(file, mode="RGB", device=job.device)
        return fast(image, device=job.device, return_tensors="pt")

    def check(results: list[Any]) -> None:
        actual, expected = dict(results[0][0]), dict(by_pillow(job.photos[0].data))
        if side == "torchvision":
            actual = {"error": (actual["pixel_values"] - expected["pixel_values"]).abs().mean()}
            expected = {"error": torch.zeros(())}
        require_close(actual, expected, 0.1 if side == "torchvision" else 0)

    process: Any = by_pillow
    if side == "torchvision":
        process = by_torchvision
        files = [torch.frombuffer(bytearray(file), dtype=torch.uint8) for file in files]
    elif side == "jetpeg":
        from jetpeg.transformers import ImageProcessor

        jetpeg_for(job)
        process = functools.partial(ImageProcessor(fast, job.device), return_tensors="pt")
    return measure([Loop(lambda file: (process(file), finish()), files, check)], job, "ms")


def rows() -> Iterator[Row]:
    devices = {"torchvision": TORCH_DEVICES, "Pillow": ("cpu",), "jetpeg": TORCH_DEVICES}
    for kind in ("Qwen2VL", "CLIP", "LlavaNext"):
        sides = [Side(name, on, latency, kind, name) for name, on in devices.items()]
        yield Row(kind.lower(), ["imagenet", "1080p", "pages"], sides)
