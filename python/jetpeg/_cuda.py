"""The few driver calls that the package makes itself. None disturbs a graph's capture."""

import ctypes
import functools
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_size_t, c_void_p

from ._native import DeviceError, exchange_capture_mode, is_capturing

# DLPack and __cuda_array_interface__ say 1 for the default stream, which CUDA also calls 0.
DEFAULT_STREAM, LEGACY_STREAM, PER_THREAD_STREAM = 0, 1, 2
RELAXED_CAPTURE = 2
_UNTIMED_EVENT, _NON_BLOCKING_STREAM = 2, 1


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: object) -> None:
    if code := getattr(_driver(), name)(*arguments):
        raise DeviceError(f"CUDA: {name}: error {code}")


class Relaxed:
    """In this block the thread may allocate and wait, which would otherwise end any capture."""

    __slots__ = ("_mode",)

    def __enter__(self) -> None:
        self._mode = exchange_capture_mode(RELAXED_CAPTURE)

    def __exit__(self, *_: object) -> None:
        exchange_capture_mode(self._mode)


@contextmanager
def _entered(context: int) -> Iterator[None]:
    with Relaxed():
        _call("cuCtxPushCurrent_v2", c_void_p(context))
        try:
            yield
        finally:
            _call("cuCtxPopCurrent_v2", byref(c_void_p()))


def refuse_capture(stream: int) -> None:
    """Raises before anything of a call can become part of a graph. The default stream has none."""
    if stream > PER_THREAD_STREAM and is_capturing(stream):
        raise ValueError(
            "the stream is capturing a CUDA graph, which cannot hold jetpeg's work: "
            "make the call before the capture, or on another stream"
        )


def create_stream(context: int) -> int:
    stream = c_void_p()
    with _entered(context):
        _call("cuStreamCreate", byref(stream), _NON_BLOCKING_STREAM)
    return stream.value or 0


def order_after(context: int, later: int, earlier: int) -> None:
    """Holds back new work on the stream `later` until what is now on `earlier` has finished."""
    event = c_void_p()
    with _entered(context):
        refuse_capture(later)
        refuse_capture(earlier)
        _call("cuEventCreate", byref(event), _UNTIMED_EVENT)
        try:
            _call("cuEventRecord", event, c_void_p(earlier))
            _call("cuStreamWaitEvent", c_void_p(later), event, 0)
        finally:
            _call("cuEventDestroy_v2", event)


def wait_for_stream(context: int, stream: int) -> None:
    """Unlike jp_stream_wait, this does not wait for the requests of other callers."""
    with _entered(context):
        _call("cuStreamSynchronize", c_void_p(stream))


def wait_for_all_streams(context: int) -> None:
    """Freeing memory waits for the whole device too, and cuCtxSynchronize would end any capture."""
    memory = c_void_p()
    with _entered(context):
        if _driver().cuMemAlloc_v2(byref(memory), c_size_t(1)):
            _call("cuCtxSynchronize")  # the device is full, and needs its memory back the more
        else:
            _call("cuMemFree_v2", memory)


def stream_handle(stream: object) -> int:
    """Takes a CUstream as a number, or a stream of PyTorch, CuPy or cuda-core."""
    if hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or handle < 0:
        raise TypeError(f"stream is {stream!r}, which is not a CUDA stream")
    return DEFAULT_STREAM if handle == LEGACY_STREAM else handle
