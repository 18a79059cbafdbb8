"""Makes jetpeg's calls allocate from PyTorch and follow its current stream."""

import functools
import inspect
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch

from . import _cuda, _foreign, _native
from ._call import framework
from ._devices import Stream, device_id
from ._fields import Fields, Memory
from ._names import SAMPLE_BYTES, SAMPLES, checked_once

DTYPES = [getattr(torch, name) for name in SAMPLES]
_SAMPLES = {dtype: sample for sample, dtype in enumerate(DTYPES)}

_SHARING = """
    With `share_storage`, the tensors are views of one allocation, which any of them keeps.
    """


def _allocator(kind: str) -> Callable[[Any, Any, Any], torch.Tensor]:
    """Gives a function of shape, strides and type: if possible the one of torch.compile's code.

    That takes less than half of the public one's time, and does not hand over the GIL.
    """

    def public(shape: Any, strides: Any, dtype: Any) -> torch.Tensor:  # noqa: ANN401
        return torch.empty_strided(shape, strides, dtype=dtype, device=kind)

    guards = getattr(getattr(torch._C, "_dynamo", None), "guards", None)
    return getattr(guards, f"_empty_strided_{kind}", public)


_ON_CPU, _ON_CURRENT_GPU = _allocator("cpu"), _allocator("cuda")
# It also starts PyTorch's use of CUDA.
current_gpu: Callable[[], int] = getattr(torch._C, "_cuda_getDevice", torch.cuda.current_device)
current_stream: Callable[[int], int] = getattr(
    torch._C, "_cuda_getCurrentRawStream", lambda gpu: torch.cuda.current_stream(gpu).cuda_stream
)


@checked_once
def choose_device(asked: object) -> tuple[str, int | None]:
    """Gives "cpu" or "cuda", and the GPU's number unless it is to be the current one."""
    name = str(asked) if isinstance(asked, str | torch.device) else device_id(asked)
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind = name.partition(":")[0]
    if kind not in ("cpu", "cuda"):
        raise ValueError(f"device is {asked!r}, but tensors are made on the CPU or with CUDA")
    if kind == "cuda" and not torch.cuda.is_available():
        raise _native.DeviceError(f"device is {asked!r}, but PyTorch finds no CUDA device")
    gpu = torch.device(name).index if kind == "cuda" else None
    if gpu is not None and gpu >= torch.cuda.device_count():
        raise _native.DeviceError(f"device is {asked!r}, but PyTorch finds no such GPU")
    return kind, gpu


def torch_device(asked: object) -> torch.device:
    kind, gpu = choose_device(asked)
    if kind == "cpu":
        return torch.device(kind)
    return torch.device(kind, current_gpu() if gpu is None else gpu)


@contextmanager
def _switched_to(gpu: int, native: int) -> Iterator[None]:
    stream = torch.cuda.ExternalStream(native, gpu) if native else torch.cuda.default_stream(gpu)
    with torch.cuda.device(gpu), torch.cuda.stream(stream):
        yield


def allocate(stream: Stream, step: Callable[..., Any], *arguments: object) -> Any:  # noqa: ANN401
    """Calls `step` with the device's allocator and the arguments, on the stream.

    A block of PyTorch's is safe only on the stream that was current at its allocation.
    """
    context = stream.context
    if not context.is_cuda:
        return step(_ON_CPU, *arguments)
    mode = _native.exchange_capture_mode(_cuda.RELAXED_CAPTURE)
    try:
        if current_gpu() != context.index or current_stream(context.index) != stream.native:
            with _switched_to(context.index, stream.native):
                return step(_ON_CURRENT_GPU, *arguments)
        # Each allocation asks for the current device several times, and on a thread without a
        # context each of those is a failed call of the driver's, made with the GIL.
        _native.adopt_context(context.native)
        return step(_ON_CURRENT_GPU, *arguments)
    finally:
        _native.exchange_capture_mode(mode)


class _Torch:
    def __init__(self, share_storage: bool) -> None:
        self._shares = share_storage

    def place(self, device: object, stream: Any) -> tuple[str, object]:  # noqa: ANN401
        kind, gpu = choose_device(device)
        if kind == "cpu":
            return kind, None
        current = current_gpu()
        if stream is not None:
            with torch.cuda.stream(stream):
                return self.place(device, None)
        gpu = current if gpu is None else gpu
        return f"cuda:{gpu}", current_stream(gpu)

    def memory_of(self, array: Any, stream: Stream | None) -> Memory:  # noqa: ANN401
        """A plain tensor is ready in the order of the call's stream, and needs no protocol."""
        is_plain = type(array) is torch.Tensor and array.layout is torch.strided
        if not is_plain or array.requires_grad or (sample := _SAMPLES.get(array.dtype)) is None:
            with _switched_to(stream.context.index, stream.native) if stream else nullcontext():
                return _foreign.memory_of(array, stream)
        strides = tuple([step * SAMPLE_BYTES[sample] for step in array.stride()])
        return Memory(array, array.data_ptr(), sample, tuple(array.shape), strides, False)

    def empty(self, stream: Stream, fields: Fields, axes: int) -> Memory:
        shape, strides = fields.shape_and_strides(axes)
        steps = tuple(stride // SAMPLE_BYTES[fields.sample] for stride in strides)
        tensor = allocate(stream, operator.call, shape, steps, DTYPES[fields.sample])
        return Memory(tensor, tensor.data_ptr(), fields.sample, shape, strides, False)

    def _provide(
        self, make: Callable[..., Any], request: _native.Request, dtype: object, slices: int
    ) -> None:
        if self._shares:
            make, dtype = make((request.missing_samples(),), (1,), dtype).as_strided, None
        request.make_outputs(make, dtype, torch.Tensor.data_ptr, slices)

    def provide(self, stream: Stream, request: _native.Request, sample: int, slices: int) -> None:
        allocate(stream, self._provide, request, DTYPES[sample], slices)


_SEPARATE, _SHARED = _Torch(share_storage=False), _Torch(share_storage=True)


def for_tensors(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def with_tensors(*args: Any, **kwargs: Any) -> Any:  # noqa: ANN401
        token = framework.set(_SEPARATE)
        try:
            return function(*args, **kwargs)
        finally:
            framework.reset(token)

    with_tensors.__module__ = "jetpeg.torch"
    return with_tensors


def with_share_storage(function: Callable[..., Any]) -> Callable[..., Any]:
    """As `for_tensors`, with one more option."""

    @functools.wraps(function)
    def with_tensors(sources: object, /, *, share_storage: bool = False, **options: Any) -> Any:  # noqa: ANN401
        token = framework.set(_SHARED if share_storage else _SEPARATE)
        try:
            return function(sources, **options)
        finally:
            framework.reset(token)

    option = inspect.signature(with_tensors, follow_wrapped=False).parameters["share_storage"]
    signature = inspect.signature(function)
    with_tensors.__dict__["__signature__"] = signature.replace(
        parameters=[*signature.parameters.values(), option]
    )
    with_tensors.__module__ = "jetpeg.torch"
    with_tensors.__doc__ = function.__doc__ and function.__doc__.rstrip(" ") + _SHARING
    return with_tensors
