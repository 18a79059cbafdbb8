"""Resizing, with the ways of naming a size."""

from collections.abc import Sequence

from . import _native
from ._array import Array
from ._items import Pixels, one_or_many
from ._names import FILTERS, PILLOWS, Filter, Sides, choose, height_and_width, whole
from ._operation import Operation, Outputs, Size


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
    with Operation(images, out, stream) as operation:
        operation.prepare(size_of)
        return operation.run(_native.resize, *settings)
