"""Resizing, with the ways of naming a size."""

import math
from collections.abc import Sequence
from typing import cast

from . import _native
from ._array import Array
from ._items import Pixels, one_or_many
from ._names import FILTERS, PILLOWS, Filter, Sides, choose, height_and_width, is_pair, whole
from ._operation import Operation, Outputs, Size


def _with_shorter_side(size: Size, side: int) -> Size:
    """Rounds down, as torchvision does."""
    height, width = size
    return (side, side * width // height) if height < width else (side * height // width, side)


def _fitted(size: Size, room: Size) -> Size:
    """Of the two nearest sizes, the one whose shape is nearer the image's: Pillow's `thumbnail`."""
    if size[0] <= room[0] and size[1] <= room[1]:
        return size
    aspect, (height, width) = size[1] / size[0], room
    if width / height >= aspect:
        sizes = [(height, nearest(height * aspect)) for nearest in (math.floor, math.ceil)]
    else:
        sizes = [(max(1, nearest(width / aspect)), width) for nearest in (math.floor, math.ceil)]
    height, width = min(sizes, key=lambda each: abs(aspect - each[1] / each[0]))
    return height, max(1, width)


def _size_of_box(box: Sequence[float]) -> Size:
    if len(box) != 4 or not (0 <= box[0] < box[2] < math.inf and 0 <= box[1] < box[3] < math.inf):
        raise ValueError(f"box is {box!r}, but must be (left, top, right, bottom)")
    return max(1, round(box[3] - box[1])), max(1, round(box[2] - box[0]))


@one_or_many
def resize(
    images: tuple[Pixels, ...],
    /,
    size: Sides | None = None,
    *,
    fit: Sides | None = None,
    filter: Filter = "bicubic",
    antialias: bool = True,
    pillow: int = 13,
    box: Sequence[float] | None = None,
    out: Outputs = None,
    stream: object = None,
) -> list[Array]:
    """Resizes as Pillow does, to (height, width) or to a length of the shorter side.

    `fit` instead shrinks each image into that room, keeping its proportions. With neither, the size
    is that of `out`. `box` is the left, top, right and bottom of the part to use, and gives the
    proportions. `pillow` is the release to equal, 12 or 13, which differ in the last bit for some
    shapes.
    """
    if (size is not None and fit is not None) or (size is None and fit is None and out is None):
        raise ValueError("resize needs either size or fit, or else out")
    part = None if box is None else _size_of_box(box)

    def size_of(old: Size) -> Size | None:
        if fit is not None:
            return _fitted(part or old, height_and_width("fit", fit))
        if is_pair(size):
            return height_and_width("size", size)
        if size is None:
            return None
        return _with_shorter_side(part or old, whole("size", cast(int, size), 1))

    settings = (
        choose("filter", filter, FILTERS),
        choose("pillow", pillow, PILLOWS),
        antialias,
        (0,) * 4 if box is None else tuple(box),
    )
    with Operation(images, out, stream) as operation:
        operation.prepare(size_of)
        return operation.run(_native.resize, *settings)
