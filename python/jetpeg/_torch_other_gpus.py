"""Serves a PyTorch that was built for AMD's or Intel's GPUs, whose memory jetpeg cannot reach.

The work is done on the CPU, and PyTorch copies the tensors to and from their devices.
"""

import functools
import inspect
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch

from . import _native
from ._collation import map_tensors
from ._devices import device_id
from ._torch_calls import torch_device

# ROCm's PyTorch calls its GPUs "cuda".
_KIND = "cuda" if torch.version.hip else "xpu" if getattr(torch.version, "xpu", None) else None


def _other_gpu(asked: object) -> torch.device | None:
    name = str(asked) if isinstance(asked, str | torch.device) else device_id(asked)
    if not _KIND or name.partition(":")[0] not in (_KIND, "auto"):
        return None
    gpus = getattr(torch, _KIND)
    if name == "auto" and not gpus.is_available():
        return None
    index = None if name == "auto" else torch.device(name).index
    if (index or 0) >= gpus.device_count():
        raise _native.DeviceError(f"device is {asked!r}, but PyTorch finds no such GPU")
    return torch.device(_KIND, gpus.current_device() if index is None else index)


def places(asked: object) -> tuple[torch.device, torch.device]:
    """Gives the device that is to have the results, and the one that is to do the work."""
    if gpu := _other_gpu(asked):
        return gpu, torch.device("cpu")
    device = torch_device(asked)
    return device, device


class _Detour:
    """One call's way to the CPU and back."""

    def __init__(self) -> None:
        self._target: torch.device | None = None
        self._originals: dict[int, torch.Tensor] = {}  # by the id of each one's copy
        self._stream = None

    def _ordered(self) -> Any:  # noqa: ANN401
        return getattr(torch, str(_KIND)).stream(self._stream) if self._stream else nullcontext()

    def _fetch(self, tensor: torch.Tensor) -> torch.Tensor:
        if tensor.device.type != _KIND:
            return tensor
        copy = tensor.cpu()
        self._originals[id(copy)] = tensor
        return copy

    def _deliver(self, tensor: torch.Tensor) -> torch.Tensor:
        if (original := self._originals.get(id(tensor))) is not None:
            return original.copy_(tensor)
        return tensor.to(self._target) if self._target else tensor

    def leave(self, args: Any, options: dict[str, Any], default: object) -> Any:  # noqa: ANN401
        """Gives the arguments for the CPU, which must be kept until `back`."""
        asked = options.get("device", default)
        self._stream = options.pop("stream", None)
        with self._ordered():
            args, options = map_tensors(self._fetch, (args, options))
        if asked is None:
            self._target = next((tensor.device for tensor in self._originals.values()), None)
        elif target := _other_gpu(asked):
            self._target, options["device"] = target, "cpu"
        if options.get("out") is not None:
            self._target = None
        return args, options

    def back(self, results: Any) -> Any:  # noqa: ANN401
        with self._ordered():
            return map_tensors(self._deliver, results)


def on_any_gpu(function: Callable[..., Any]) -> Callable[..., Any]:
    """Under any other PyTorch this is the function itself."""
    if not _KIND:
        return function
    option = inspect.signature(function).parameters.get("device")
    default = option.default if option else None

    def blocking(*args: Any, **options: Any) -> Any:  # noqa: ANN401
        detour = _Detour()
        args, options = detour.leave(args, options, default)
        return detour.back(function(*args, **options))

    async def awaitable(*args: Any, **options: Any) -> Any:  # noqa: ANN401
        detour = _Detour()
        args, options = detour.leave(args, options, default)
        return detour.back(await function(*args, **options))

    form = awaitable if inspect.iscoroutinefunction(function) else blocking
    return functools.wraps(function)(form)
