"""CUDA streams as other libraries name them, and the rules of a graph's capture."""

from ._native import exchange_capture_mode, is_capturing, order_streams

# DLPack and __cuda_array_interface__ say 1 for the default stream, which CUDA also calls 0.
DEFAULT_STREAM, LEGACY_STREAM, PER_THREAD_STREAM = 0, 1, 2
RELAXED_CAPTURE = 2


class Relaxed:
    """In this block the thread may allocate and wait, which would otherwise end any capture."""

    __slots__ = ("_mode",)

    def __enter__(self) -> None:
        self._mode = exchange_capture_mode(RELAXED_CAPTURE)

    def __exit__(self, *_: object) -> None:
        exchange_capture_mode(self._mode)


def refuse_capture(stream: int) -> None:
    """Raises before anything of a call can become part of a graph. The default stream has none."""
    if stream > PER_THREAD_STREAM and is_capturing(stream):
        raise ValueError(
            "the stream is capturing a CUDA graph, which cannot hold jetpeg's work: "
            "make the call before the capture, or on another stream"
        )


def order_after(context: int, later: int, earlier: int) -> None:
    """Holds back new work on the stream `later` until what is now on `earlier` has finished."""
    refuse_capture(later)
    refuse_capture(earlier)
    order_streams(context, later, earlier)


def stream_handle(stream: object) -> int:
    """Takes a CUstream as a number, or a stream of PyTorch, CuPy or cuda-core."""
    if hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or handle < 0:
        raise TypeError(f"stream is {stream!r}, which is not a CUDA stream")
    return DEFAULT_STREAM if handle == LEGACY_STREAM else handle
