"""What the suites that need PyTorch share."""

import functools
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import PIL
import torch
from PIL import Image
from torchvision import transforms

from .rows import Job, WrongOutputError

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# The steps of validation, for jetpeg and for torchvision.
VALIDATION: dict[str, Any] = {
    **{"resize": 256, "crop": 224, "mean": MEAN, "std": STD, "orient": False},
    "pillow": min(int(PIL.__version__.partition(".")[0]), 13),
}
NORMALIZE = [transforms.ToTensor(), transforms.Normalize(MEAN, STD)]
validation_steps = transforms.Compose(
    [transforms.Resize(256), transforms.CenterCrop(224), *NORMALIZE]
)


@functools.cache
def configured_jetpeg(threads: int, budget: int) -> ModuleType:
    import jetpeg.torch

    jetpeg.configure(threads=threads, memory_budget=budget << 20)
    return jetpeg


def jetpeg_for(job: Job) -> Any:  # noqa: ANN401
    return configured_jetpeg(job.options.host_threads, job.options.memory_budget)


def finisher(job: Job) -> Callable[[], object]:
    return torch.cuda.synchronize if job.device == "cuda" else lambda: None


def require_close(actual: object, expected: object, tolerance: float = 0) -> None:
    try:
        torch.testing.assert_close(
            actual, expected, rtol=0, atol=tolerance, check_device=False, check_dtype=False
        )
    except AssertionError as error:
        raise WrongOutputError(error) from error


def validation_batch(paths: list[Path]) -> torch.Tensor:
    made = {path: validation_steps(Image.open(path).convert("RGB")) for path in set(paths)}
    return torch.stack([made[path] for path in paths])
