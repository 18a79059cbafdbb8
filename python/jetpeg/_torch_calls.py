"""Makes jetpeg's calls allocate from PyTorch and follow its current stream."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch

from ._call import framework
from ._devices import device_id
from ._fields import Fields, Memory
from ._names import SAMPLE_BYTES, SAMPLES


def torch_device(asked: object) -> torch.device:
    name = asked if isinstance(asked, str | torch.device) else device_id(asked)
    if str(name) == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if str(name) == "cuda" and torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    if str(name).partition(":")[0] not in ("cpu", "cuda"):
        raise ValueError(f"device is {asked!r}, but tensors are made on the CPU or with CUDA")
    return torch.device("cpu" if str(name).startswith("cpu") else name)


class _Torch:
    def device(self, asked: object) -> object:
        return torch_device(asked)

    def current_stream(self, device: str) -> object:
        return torch.cuda.current_stream(device)

    def empty(self, device: str, fields: Fields, axes: int) -> Memory:
        shape, strides = fields.shape_and_strides(axes)
        steps = [stride // SAMPLE_BYTES[fields.sample] for stride in strides]
        dtype = getattr(torch, SAMPLES[fields.sample])
        tensor = torch.empty_strided(shape, steps, dtype=dtype, device=device)
        return Memory(tensor, tensor.data_ptr(), fields.sample, shape, strides, False)


@contextmanager
def making_tensors() -> Iterator[None]:
    token = framework.set(_Torch())
    try:
        yield
    finally:
        framework.reset(token)


def for_tensors(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def with_tensors(*args: Any, stream: torch.cuda.Stream | None = None, **kwargs: Any) -> Any:  # noqa: ANN401
        # A block of PyTorch's is safe only on the stream that was current when it was allocated.
        with making_tensors(), nullcontext() if stream is None else torch.cuda.stream(stream):
            return function(*args, **kwargs)

    with_tensors.__module__ = "jetpeg.torch"
    return with_tensors
