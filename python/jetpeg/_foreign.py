"""Finds the memory of other libraries' arrays."""

from typing import Any

import numpy as np

from . import _cuda, _dlpack
from ._devices import Stream
from ._fields import Memory, packed_strides
from ._names import SAMPLE_BYTES, choose_sample

# Their arrays do not hold grey or RGB, and most would pass for it.
_OTHER_PILLOW_MODES = ("1", "P", "PA", "LA", "La", "RGBa", "CMYK", "YCbCr", "LAB", "HSV")


def device_of(array: Any) -> str:  # noqa: ANN401
    """Gives "cuda", without a number, if `device=` or another array of the call must say which."""
    if hasattr(array, "__dlpack_device__"):
        return _dlpack.device_name(*array.__dlpack_device__())
    return "cuda" if hasattr(array, "__cuda_array_interface__") else "cpu"


def _from_interface(keeper: object, interface: dict[str, Any]) -> Memory:
    if interface.get("mask") is not None:
        raise ValueError("the array has a mask, but every pixel must be valid")
    sample = choose_sample(np.dtype(interface["typestr"]))
    shape = tuple(interface["shape"])
    strides = interface.get("strides") or packed_strides(shape, SAMPLE_BYTES[sample])
    address, read_only = interface["data"]
    return Memory(keeper, address, sample, shape, tuple(strides), read_only)


def memory_of(array: Any, stream: Stream | None) -> Memory:  # noqa: ANN401
    """For an array on a GPU, `stream` is made to wait for the work that is producing it."""
    if hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray):
        return _dlpack.borrow(array, (stream.native or _cuda.LEGACY_STREAM) if stream else None)
    if stream:
        interface = array.__cuda_array_interface__
        producer = interface.get("stream")
        if producer is not None and _cuda.stream_handle(producer) != stream.native:
            _cuda.order_after(stream.context.native, stream.native, producer)
        return _from_interface(array, interface)
    if isinstance(mode := getattr(array, "mode", None), str) and mode in _OTHER_PILLOW_MODES:
        raise ValueError(f"the image's mode is {mode!r}: give its convert('RGB')")
    host = np.asarray(array)
    if not host.ndim:
        raise TypeError(f"expected an array of pixels, not a {type(array).__name__}")
    return _from_interface(host, host.__array_interface__)


def packed_copy(memory: Memory) -> Memory:
    """Copies host memory. Its own library may not know NumPy, nor NumPy its type."""
    copy = np.ascontiguousarray(memory.in_numpy())
    return memory._replace(keeper=copy, address=copy.ctypes.data, strides=copy.strides)
