"""The operations from images to images. Each runs on the device that its images are on."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._array import HW, NO_BATCH, Array, Fields
from ._call import Call, Pixels, device_for, one_each, one_or_many
from ._names import (
    CHANNELS,
    FILTERS,
    PILLOWS,
    Filter,
    PerChannel,
    choose,
    height_and_width,
    per_channel,
    whole,
)

Border = Literal["constant", "untouched", "replicate", "reflect", "reflect101", "blend"]
WarpFilter = Literal["nearest", "bilinear", "bicubic", "lanczos"]
Mirror = Literal["left-right", "both", "top-bottom"]  # EXIF's orientations 2, 3 and 4
Outputs = Pixels | Sequence[Pixels] | None
Size = tuple[int, int]  # height and width

_FIRST_MIRROR = 2
_BINARY, _LESS, _GREATER = range(3)
_WHITE = {"uint8": 255.0, "uint16": 65535.0}


class _Operation(Call):
    """A call whose images are all in its device's memory, and each give one output."""

    def __init__(self, images: tuple[Pixels, ...], out: Outputs, stream: object) -> None:
        self._images = images
        self._out = None if out is None else one_each("out", out, len(images))
        super().__init__(device_for((*images, *(self._out or ()))), stream)

    def take_here(self, given: object) -> Array:
        array = self.take(given)
        return (
            array
            if array.device == self.context.device
            else self.take(array.to(self.context.device))
        )

    def prepare(self, size_of: Callable[[Size], Size | None]) -> None:
        """`size_of` gives an output's size from its image's, or None to accept that of `out`."""
        self.sources = [self.take_here(image) for image in self._images]
        self._targets: list[Array] = []
        for index, source in enumerate(self.sources):
            fields = source._layout
            size = size_of((fields.height, fields.width))
            self._targets.append(self._output(index, fields, source._axes, size))

    def _output(self, index: int, like: Fields, axes: int, size: Size | None) -> Array:
        if self._out is None:
            height, width = size or (like.height, like.width)
            return self.make(like._replace(height=height, width=width), axes)
        if size:
            like = like._replace(height=size[0], width=size[1])
        return self.take_output(self._out[index], like, axes, any_size=not size)

    def run(self, function: Callable[..., None], *settings: object) -> list[Array]:
        function(self.stream, self.sources, self._targets, settings)
        return list(self._out) if self._out else [self.result(made) for made in self._targets]

    def for_each_image(self, values: Sequence[Any]) -> list[Any]:
        """Repeats each array's value for the images that it holds."""
        counts = [1 if (batch := s._layout.batch) == NO_BATCH else batch for s in self.sources]
        return [value for value, count in zip(values, counts, strict=True) for _ in range(count)]

    def per_channel(self, what: str, value: PerChannel) -> tuple[float, ...]:
        counts = {CHANNELS[source.format] for source in self.sources} or {np.size(value)}
        return [per_channel(what, value, count, 4) for count in counts][-1]

    def warp_options(self, filter: WarpFilter, border: Border, fill: PerChannel) -> object:
        choose("filter", filter, get_args(WarpFilter))
        if border == "untouched" and self._out is None:
            raise ValueError("border='untouched' needs out=, whose pixels it keeps")
        kind = choose("border", border, get_args(Border))
        return FILTERS.index(filter), kind, self.per_channel("fill", fill)


def _with_shorter_side(size: Size, side: int) -> Size:
    """Rounds down, as torchvision does."""
    height, width = size
    return (side, side * width // height) if height < width else (side * height // width, side)


def _fitted(size: Size, room: Size) -> Size:
    factor = min(1, room[0] / size[0], room[1] / size[1])
    return max(1, int(size[0] * factor + 0.5)), max(1, int(size[1] * factor + 0.5))


@one_or_many
def resize(
    images: tuple[Pixels, ...],
    /,
    size: int | Sequence[int] | None = None,
    *,
    fit: int | Sequence[int] | None = None,
    filter: Filter = "bicubic",
    antialias: bool = True,
    pillow: int = 13,
    box: Sequence[float] | None = None,
    out: Outputs = None,
    stream: object = None,
) -> list[Array]:
    """Resizes as Pillow does, to (height, width) or to a length of the shorter side.

    `fit` instead shrinks each image into that room, keeping its proportions. With neither, the size
    is that of `out`. `box` is the left, top, right and bottom of the part to use. `pillow` is the
    release to equal, 12 or 13, which differ in the last bit for some shapes.
    """
    if (size is not None and fit is not None) or (size is None and fit is None and out is None):
        raise ValueError("resize needs either size or fit, or else out")
    if box is not None and (len(box) != 4 or not any(box)):
        raise ValueError(f"box is {box!r}, but must be (left, top, right, bottom)")

    def size_of(old: Size) -> Size | None:
        if fit is not None:
            return _fitted(old, height_and_width("fit", fit))
        if isinstance(size, Sequence):
            return height_and_width("size", size)
        return None if size is None else _with_shorter_side(old, whole("size", size, 1))

    settings = (
        choose("filter", filter, FILTERS),
        choose("pillow", pillow, PILLOWS),
        antialias,
        (0,) * 4 if box is None else tuple(box),
    )
    with _Operation(images, out, stream) as operation:
        operation.prepare(size_of)
        return operation.run(_native.resize, *settings)


def _rotation(degrees: float, size: Size, target: Size) -> NDArray[np.float64]:
    height, width, fitted = _native.rotation_to_fit(degrees, *size)
    matrix = np.frombuffer(fitted).reshape(3, 3).copy()
    matrix[:2, 2] += ((target[1] - width) / 2, (target[0] - height) / 2)
    return matrix


@one_or_many
def rotate(
    images: tuple[Pixels, ...],
    /,
    degrees: float,
    *,
    expand: bool = False,
    filter: WarpFilter = "bilinear",
    border: Border = "constant",
    fill: PerChannel = 0,
    out: Outputs = None,
    stream: object = None,
) -> list[Array]:
    """Turns counter-clockwise about the centre. With `expand`, the result holds the whole image."""

    def size_of(old: Size) -> Size:
        return _native.rotation_to_fit(degrees, *old)[:2] if expand else old

    with _Operation(images, out, stream) as operation:
        operation.prepare(size_of)
        sizes = [(source._layout.height, source._layout.width) for source in operation.sources]
        matrices = operation.for_each_image([_rotation(degrees, s, size_of(s)) for s in sizes])
        options = operation.warp_options(filter, border, fill)
        return operation.run(_native.warp, options, np.array(matrices).tobytes(), False)


def _full_matrices(matrix: ArrayLike, count: int) -> bytes:
    given = np.asarray(matrix, float)
    if given.shape[-2:] not in ((2, 3), (3, 3)) or given.shape[:-2] not in ((), (count,)):
        raise ValueError(f"matrix must be 2x3 or 3x3, once or for each image, not {given.shape}")
    matrices = np.tile(np.eye(3), (count, 1, 1))
    matrices[:, : given.shape[-2]] = given
    return matrices.tobytes()


@one_or_many
def warp(
    images: tuple[Pixels, ...],
    /,
    matrix: ArrayLike,
    size: int | Sequence[int] | None = None,
    *,
    inverse: bool = False,
    filter: WarpFilter = "bilinear",
    border: Border = "constant",
    fill: PerChannel = 0,
    out: Outputs = None,
    stream: object = None,
) -> list[Array]:
    """Moves pixels by an affine (2x3) or perspective (3x3) matrix, or by one for each image.

    As in OpenCV, the first pixel's centre is (0, 0), and the matrix sends the source's (x, y) to
    the result's unless `inverse`. The size is (height, width), else `out`'s, else the image's.
    """
    with _Operation(images, out, stream) as operation:
        operation.prepare(lambda _: None if size is None else height_and_width("size", size))
        matrices = _full_matrices(matrix, len(operation.for_each_image(images)))
        options = operation.warp_options(filter, border, fill)
        return operation.run(_native.warp, options, matrices, inverse)


@one_or_many
def remap(
    images: tuple[Pixels, ...],
    /,
    x: Pixels,
    y: Pixels,
    *,
    filter: WarpFilter = "bilinear",
    border: Border = "constant",
    fill: PerChannel = 0,
    out: Outputs = None,
    stream: object = None,
) -> list[Array]:
    """Takes each pixel of the result from the position that two float32 maps of its size give."""
    with _Operation(images, out, stream) as operation:
        maps = [operation.take_here(x), operation.take_here(y)]
        if any(each._axes != HW or each.dtype != "float32" for each in maps):
            raise ValueError("x and y must be float32 arrays with two axes")
        operation.prepare(lambda _: (maps[0].shape[0], maps[0].shape[1]))
        options = operation.warp_options(filter, border, fill)
        return operation.run(_native.remap, options, maps)


@one_or_many
def mirror(
    images: tuple[Pixels, ...],
    /,
    direction: Mirror = "left-right",
    *,
    out: Outputs = None,
    stream: object = None,
) -> list[Array]:
    """Swaps left and right, top and bottom, or both. `out` may be the images themselves."""
    orientation = _FIRST_MIRROR + choose("direction", direction, get_args(Mirror))
    with _Operation(images, out, stream) as operation:
        operation.prepare(lambda size: size)
        return operation.run(_native.orient, orientation)


@one_or_many
def threshold(
    images: tuple[Pixels, ...],
    /,
    *,
    low: PerChannel | None = None,
    high: PerChannel | None = None,
    binary: PerChannel | None = None,
    below: PerChannel | None = None,
    above: PerChannel | None = None,
    out: Outputs = None,
    stream: object = None,
) -> list[Array]:
    """Replaces samples under `low` by `below` and those over `high` by `above`, or by the bounds.

    `binary` instead makes those over it `above` (white) and all others `below` (black). Each is a
    number or has one for each channel. `out` may be the images themselves.
    """
    if (binary is None) == (low is None and high is None):
        raise ValueError("threshold needs low, high or both, or else binary")
    with _Operation(images, out, stream) as operation:
        operation.prepare(lambda size: size)
        if binary is None:
            kind, defaults = (low is not None) * _LESS + (high is not None) * _GREATER, (low, high)
        else:
            whites = {_WHITE.get(str(source.dtype), 1.0) for source in operation.sources}
            if len(whites) > 1 and above is None:
                raise ValueError("images of several types have no common white: give above")
            kind, high, defaults = _BINARY, binary, (0, max(whites, default=0))
        below, above = (
            defaults[0] if below is None else below,
            defaults[1] if above is None else above,
        )
        named = {"low": low, "high": high, "below": below, "above": above}
        values = (operation.per_channel(name, 0 if v is None else v) for name, v in named.items())
        return operation.run(_native.threshold, kind, *values)
