"""Orders one CUDA stream after another, for arrays that pass between libraries."""

import ctypes
import functools
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_void_p

from ._native import DeviceError

# DLPack and __cuda_array_interface__ say 1 for the default stream, which CUDA also calls 0.
DEFAULT_STREAM, LEGACY_STREAM, PER_THREAD_STREAM = 0, 1, 2
_UNTIMED_EVENT = 2


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: object) -> None:
    if code := _driver()[name](*arguments):
        raise DeviceError(f"CUDA: {name}: error {code}")


@contextmanager
def _entered(context: int) -> Iterator[None]:
    _call("cuCtxPushCurrent_v2", c_void_p(context))
    try:
        yield
    finally:
        _call("cuCtxPopCurrent_v2", byref(c_void_p()))


def order_after(context: int, later: int, earlier: int) -> None:
    """Holds back new work on the stream `later` until what is now on `earlier` has finished."""
    event = c_void_p()
    with _entered(context):
        _call("cuEventCreate", byref(event), _UNTIMED_EVENT)
        try:
            _call("cuEventRecord", event, c_void_p(earlier))
            _call("cuStreamWaitEvent", c_void_p(later), event, 0)
        finally:
            _call("cuEventDestroy_v2", event)


def wait_for_all_streams(context: int) -> None:
    with _entered(context):
        _call("cuCtxSynchronize")


def stream_handle(stream: object) -> int:
    """Takes a CUstream as a number, or a stream of PyTorch, CuPy or cuda-core."""
    if hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or handle < 0:
        raise TypeError(f"stream is {stream!r}, which is not a CUDA stream")
    return DEFAULT_STREAM if handle == LEGACY_STREAM else handle
