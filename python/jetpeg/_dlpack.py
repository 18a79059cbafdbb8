"""DLPack's numbers, and the way between its capsules and Memory."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any, cast

from . import _native
from ._fields import Memory, packed_strides
from ._names import SAMPLE_BYTES, SAMPLES, choose_sample

CPU, CUDA, OPENCL = 1, 2, 4
NO_ORDERING = -1  # as a stream

_CUDA_PINNED, _ROCM_PINNED, _CUDA_MANAGED = 3, 11, 13
_READ_ONLY, _COPIED = 1, 2
_MOST_AXES = 4
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_CODES = {kind: code for code, kind in _KINDS.items()}


def device_name(kind: int, number: int) -> str:
    if kind in (CPU, _CUDA_PINNED, _ROCM_PINNED):
        return "cpu"
    if kind == _CUDA_MANAGED and not number:
        return "cuda"  # any GPU can use it, and DLPack has it carry the number 0
    if kind in (CUDA, _CUDA_MANAGED):
        return f"cuda:{number}"
    raise BufferError(f"the array is on a device of DLPack's type {kind}: move it to the CPU")


def device_numbers(name: str) -> tuple[int, int]:
    kind, _, number = name.partition(":")
    return {"cpu": CPU, "cuda": CUDA, "opencl": OPENCL}[kind], int(number or 0)


def _on_its_device(array: object) -> AbstractContextManager[object]:
    """PyTorch lends only the tensors of its current device."""
    torch = sys.modules.get("torch")
    if torch and isinstance(array, getattr(torch, "Tensor", ())) and cast(Any, array).is_cuda:
        return cast(AbstractContextManager[object], torch.cuda.device(cast(Any, array).device))
    return nullcontext()


def borrow(array: Any, stream: int | None) -> Memory:  # noqa: ANN401
    with _on_its_device(array):
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # the protocol's way of saying that it predates versions
            capsule = array.__dlpack__(stream=stream)
    keeper, address, (code, bits, lanes), shape, strides, flags = _native.unpack_dlpack(capsule)
    sample = choose_sample(f"{_KINDS.get(code, 'other')}{bits}{'' if lanes == 1 else f'x{lanes}'}")
    size = SAMPLE_BYTES[sample]
    in_bytes = packed_strides(shape, size) if strides is None else tuple(s * size for s in strides)
    return Memory(keeper, address, sample, shape, in_bytes, bool(flags & _READ_ONLY))


def lend(memory: Memory, device: tuple[int, int], versioned: bool, copied: bool) -> object:
    size = SAMPLE_BYTES[memory.sample]
    if memory.read_only and not versioned:
        raise BufferError("the array is read-only, which DLPack can say only from version 1")
    if any(n > 1 and s % size for n, s in zip(memory.shape, memory.strides, strict=True)):
        raise BufferError(f"the strides {memory.strides} are not whole samples, as DLPack's are")
    unused = (0,) * (_MOST_AXES - len(memory.shape))
    return _native.pack_dlpack(
        memory.keeper,
        memory.address,
        device,
        (_CODES[SAMPLES[memory.sample].rstrip("0123456789")], 8 * size),
        len(memory.shape),
        memory.shape + unused,
        tuple(stride // size for stride in memory.strides) + unused,
        versioned,
        memory.read_only * _READ_ONLY | copied * _COPIED,
    )
