"""jetpeg.Array, and the protocols by which other libraries take it."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _cuda, _dlpack, _native
from ._devices import context_for
from ._fields import NO_BATCH, Fields, Memory
from ._names import (
    FORMAT_NAMES,
    SAMPLES,
)


class Array(_native.Array):
    """An image, or a batch of images of one size, on some device.

    `torch.from_dlpack`, `cupy.from_dlpack`, `jax.dlpack.from_dlpack` and, on the CPU,
    `numpy.asarray` share its memory. `numpy()` works on any device.
    """

    __slots__ = ()
    __module__ = "jetpeg"

    @property
    def _fields(self) -> Fields:
        return Fields(*self._raw_fields)

    @property
    def _root(self) -> "Array":
        """The array that this one is a part of."""
        return self._base if isinstance(self._base, Array) else self

    @property
    def shape(self) -> tuple[int, ...]:
        return self._fields.shape_and_strides(self._axes)[0]

    @property
    def dtype(self) -> np.dtype[Any] | str:
        """NumPy's type, or the name "bfloat16", for which NumPy has none."""
        name = SAMPLES[self._fields.sample]
        return name if name == "bfloat16" else np.dtype(name)

    @property
    def format(self) -> str:
        """The channels: "rgb", "bgr", "rgba", "bgra" or "gray"."""
        return FORMAT_NAMES[self._fields.format][0]

    @property
    def device(self) -> str:
        return self._stream.context.device if self._stream else "cpu"

    def __repr__(self) -> str:
        return f"jetpeg.Array(shape={self.shape}, {self.dtype}, {self.format}, on {self.device})"

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: int) -> "Array":
        """Gives one image of a batch, in the same memory."""
        fields = self._fields
        if fields.batch == NO_BATCH:
            raise TypeError("only a batch can be indexed: for pixels, use numpy() or DLPack")
        offset = fields.offset + range(fields.batch)[operator.index(index)] * fields.step
        part = fields._replace(batch=NO_BATCH, offset=offset)
        return Array(self._stream, self._root, self._axes, part)

    def __iter__(self) -> Iterator["Array"]:
        return (self[index] for index in range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a jetpeg.Array cannot be pickled or copied: use its numpy()")

    def _lend(self, consumer: int | None) -> None:
        """Makes the pixels safe to use on another CUDA stream; None is one that orders itself.

        Nothing says when that stream has finished with them. So the memory of a lent array is set
        aside when it is dropped, until Context.take_back_lent_memory has waited for the device.
        """
        stream = self._stream
        if stream and consumer != stream.native:
            self._root._lent = True
            if consumer is not None:
                _cuda.order_after(stream.context.native, consumer, stream.native)

    def to(self, device: object) -> "Array":
        """Gives the array on a device: itself if it is there, else a copy."""
        target = context_for(device)
        return self if target.device == self.device else self._copy_to(target.device)

    def _copy_to(self, device: str) -> "Array":
        if "cpu" not in (self.device, device) and self.device != device:
            return self._copy_to("cpu")._copy_to(device)
        target = context_for(device)
        mover = self._stream if self._stream and self.device != "cpu" else target.stream()
        mover.context.refuse_if_forked()
        pool = mover if mover.context.device == device else target.stream()
        copy = Array(pool, None, self._axes, self._fields.packed()._replace(memory=target.memory))
        _native.copy(mover, [self], [copy], ())
        return copy

    def _memory(self) -> Memory:
        fields = self._fields
        shape, strides = fields.shape_and_strides(self._axes)
        address = fields.data + fields.offset
        return Memory(self, address, fields.sample, shape, strides, self._read_only)

    def _shared_memory(self) -> Memory:
        """DLPack and CUDA's interface both give an array without pixels a null pointer."""
        memory = self._memory()
        return memory if all(memory.shape) else memory._replace(address=0)

    @property
    def _read_only(self) -> bool:
        base = self._root._base
        return isinstance(base, Memory) and base.read_only

    def numpy(self) -> NDArray[Any]:
        """Gives the pixels to NumPy, without a copy on the CPU. bfloat16 becomes float32."""
        samples = self.to("cpu")._memory().in_numpy()
        if isinstance(self.dtype, np.dtype):
            return samples
        return np.asarray(samples.astype(np.uint32) << 16).view(np.float32)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and (self.device != "cpu" or isinstance(self.dtype, str)):
            raise ValueError(f"NumPy can have {self!r} only as a copy")
        return np.array(self.numpy(), dtype, copy=True) if copy else np.asarray(self.numpy(), dtype)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        stream = self._stream
        if not stream or not self.device.startswith("cuda") or isinstance(self.dtype, str):
            raise AttributeError(f"{self!r} has no __cuda_array_interface__")
        self._lend(None)
        return self._shared_memory().interface() | {"stream": stream.native or _cuda.LEGACY_STREAM}

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.device_numbers(self.device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        here = self.__dlpack_device__()
        device = here if dl_device is None else (dl_device[0], dl_device[1])
        moves = device != here
        if moves and (copy is False or device != (_dlpack.CPU, 0)):
            raise BufferError(f"{self!r} can go only to the CPU, as a copy")
        if device[0] == _dlpack.OPENCL:
            raise BufferError("an OpenCL buffer cannot be shared: use to('cpu') or numpy()")
        if device[0] == _dlpack.CPU and stream is not None:
            raise ValueError(f"stream is {stream!r}, but must be None on the CPU")
        lent = self._copy_to("cpu" if moves else self.device) if moves or copy else self
        if device[0] == _dlpack.CUDA:
            lent._lend(None if stream == _dlpack.NO_ORDERING else _cuda.stream_handle(stream or 0))
        versioned = max_version is not None and max_version[0] >= 1
        return _dlpack.lend(lent._shared_memory(), device, versioned, copied=lent is not self)
