"""Translates between the shapes and strides of other libraries, and jetpeg's planes and pitches."""

from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._names import CHANNELS, FORMAT_NAMES, HOST_MEMORY, SAMPLE_BYTES, SAMPLES, choose_format

HWC, CHW, HW = range(3)  # an image's axes
LAYOUTS = ("hwc", "chw")
NO_BATCH = -1
_DEFAULT_FORMATS = {1: "gray", 3: "rgb", 4: "rgba"}


class StrideError(ValueError):
    """The memory cannot be described by planes and pitches."""


class Memory(NamedTuple):
    """An array as its own library describes it. Strides are in bytes."""

    keeper: object
    address: int
    sample: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    read_only: bool

    def interface(self) -> dict[str, Any]:
        """The entries that the array interfaces of NumPy and CUDA share. bfloat16 is uint16."""
        return {
            "version": 3,
            "typestr": np.dtype(SAMPLES[self.sample].replace("bfloat", "uint")).str,
            "data": (self.address, self.read_only),
            "shape": self.shape,
            "strides": self.strides,
        }

    def in_numpy(self) -> NDArray[Any]:
        """A view of host memory, which keeps it alive."""
        return np.asarray(SimpleNamespace(keeper=self.keeper, __array_interface__=self.interface()))


def packed_strides(shape: tuple[int, ...], item_bytes: int) -> tuple[int, ...]:
    strides = []
    for length in reversed(shape):
        strides.append(item_bytes)
        item_bytes *= length
    return tuple(reversed(strides))


class Fields(NamedTuple):
    """A jp_image, or `batch` of them that lie `step` bytes apart."""

    width: int
    height: int
    format: int
    sample: int
    memory: int = HOST_MEMORY
    batch: int = NO_BATCH
    step: int = 0
    plane_step: int = 0
    pitch: int = 0
    data: int = 0
    offset: int = 0

    def packed(self) -> "Fields":
        name, planar = FORMAT_NAMES[self.format]
        planes, pixel = (CHANNELS[name], 1) if planar else (1, CHANNELS[name])
        pitch = self.width * pixel * SAMPLE_BYTES[self.sample]
        plane = pitch * self.height
        return self._replace(step=plane * planes, plane_step=plane, pitch=pitch, data=0, offset=0)

    def shape_and_strides(self, axes: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        name, planar = FORMAT_NAMES[self.format]
        channels, size = CHANNELS[name], SAMPLE_BYTES[self.sample]
        y, x = (self.height, self.pitch), (self.width, size if planar else size * channels)
        c = (channels, self.plane_step if planar or (channels == 1 and axes == CHW) else size)
        n = [] if self.batch == NO_BATCH else [(self.batch, self.step)]
        shape, strides = zip(*n, *([y, x, c], [c, y, x], [y, x])[axes], strict=True)
        return shape, strides


def _choose_axes(shape: tuple[int, ...], axes: int | None) -> int:
    if len(shape) == 2:
        return HW
    if len(shape) in (3, 4):
        if axes != CHW and shape[-1] in _DEFAULT_FORMATS:
            return HWC
        if axes != HWC and shape[-3] in _DEFAULT_FORMATS:
            return CHW
    raise ValueError(
        f"an array of shape {shape} is not an image here: that has the axes "
        f"{'HW, HWC or CHW' if axes in (None, HW) else LAYOUTS[axes].upper()}, "
        "with 1, 3 or 4 channels and perhaps a batch axis in front"
    )


def fields_of(memory: Memory, kind: int, name: str | None, axes: int | None) -> tuple[int, Fields]:
    """Gives the axes too. They and the format's `name` default to what fits the shape."""
    axes = _choose_axes(memory.shape, axes)
    size = SAMPLE_BYTES[memory.sample]
    sides = list(zip(memory.shape, memory.strides, strict=True))
    batch, step = sides.pop(0) if len(sides) == 4 else (NO_BATCH, 0)
    channels, across = (1, size) if axes == HW else sides.pop(0 if axes == CHW else 2)
    (height, pitch), (width, along) = sides
    name = name or _DEFAULT_FORMATS[channels]
    if CHANNELS.get(name, channels) != channels:
        raise ValueError(f"an array of shape {memory.shape} cannot hold the format {name!r}")
    if max(width, height) > 1 << 24 or not width * height:
        raise ValueError(f"an image's sides run from 1 to 2**24, but the shape is {memory.shape}")

    # The stride of an axis of length one means nothing, and libraries fill in anything.
    planar = channels > 1 and (across != size or (axes == CHW and width * height == 1))
    pixel = size if planar else size * channels
    pitch = pitch if height > 1 else width * pixel
    backwards = (planar and across < 0) or (batch > 1 and step < 0)
    if backwards or pitch < width * pixel or (width > 1 and along != pixel):
        raise StrideError(
            f"the strides {memory.strides} do not give whole rows: make it contiguous"
        )
    number = choose_format(name, planar)
    return axes, Fields(
        width, height, number, memory.sample, kind, batch, step, across, pitch, memory.address
    )
