"""Finds the memory of other libraries' arrays."""

from typing import Any

import numpy as np

from . import _cuda, _native
from ._devices import Stream
from ._fields import Memory, packed_strides
from ._names import SAMPLE_BYTES, choose_sample

DLPACK_CPU, DLPACK_CUDA, DLPACK_OPENCL = 1, 2, 4
_DLPACK_PINNED, _DLPACK_MANAGED = 3, 13
DLPACK_TYPES = (
    (1, 8),
    (1, 16),
    (2, 32),
    (2, 16),
    (4, 16),
)  # code and bits, in the order of SAMPLES
_DLPACK_CODES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}


def device_of(array: Any) -> str:  # noqa: ANN401
    if hasattr(array, "__dlpack_device__"):
        kind, number = array.__dlpack_device__()
        if kind in (DLPACK_CUDA, _DLPACK_MANAGED):
            return f"cuda:{number}"
        if kind not in (DLPACK_CPU, _DLPACK_PINNED):
            raise ValueError(
                f"the array is on a device of DLPack's type {kind}: move it to the CPU"
            )
        return "cpu"
    # That interface does not say which GPU, so `device=` or another array of the call must.
    return "cuda" if hasattr(array, "__cuda_array_interface__") else "cpu"


def _from_interface(keeper: object, interface: dict[str, Any]) -> Memory:
    sample = choose_sample(np.dtype(interface["typestr"]))
    shape = tuple(interface["shape"])
    strides = interface.get("strides") or packed_strides(shape, SAMPLE_BYTES[sample])
    address, read_only = interface["data"]
    return Memory(keeper, address, sample, shape, tuple(strides), read_only)


def _from_dlpack(array: Any, stream: int | None) -> Memory:  # noqa: ANN401
    try:
        capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # the protocol's way of saying that it predates versions
        capsule = array.__dlpack__(stream=stream)
    address, (code, bits), shape, strides, read_only = _native.unpack_dlpack(capsule)
    sample = choose_sample(f"{_DLPACK_CODES.get(code, 'other')}{bits}")
    size = SAMPLE_BYTES[sample]
    in_bytes = packed_strides(shape, size) if strides is None else tuple(s * size for s in strides)
    return Memory(capsule, address, sample, shape, in_bytes, read_only)


def memory_of(array: Any, stream: Stream | None) -> Memory:  # noqa: ANN401
    """For an array on a GPU, `stream` is made to wait for the work that is producing it."""
    if hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray):
        return _from_dlpack(array, (stream.native or _cuda.LEGACY_STREAM) if stream else None)
    if stream:
        interface = array.__cuda_array_interface__
        producer = interface.get("stream")
        if producer is not None and _cuda.stream_handle(producer) != stream.native:
            _cuda.order_after(stream.context.native, stream.native, producer)
        return _from_interface(array, interface)
    host = np.asarray(array)
    if not host.ndim:
        raise TypeError(f"expected an array of pixels, not a {type(array).__name__}")
    return _from_interface(host, host.__array_interface__)
