"""What the suites that need PyTorch share."""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch

from .rows import Job, WrongOutputError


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
