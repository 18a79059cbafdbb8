"""The operations that sample an image at computed positions: rotate, warp and remap."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._array import Array
from ._fields import HW, NO_BATCH
from ._items import Pixels, one_or_many
from ._names import FILTERS, PerChannel, Sides, choose, height_and_width
from ._operation import Operation, Outputs, Size

Border = Literal["constant", "untouched", "replicate", "reflect", "reflect101", "blend"]
WarpFilter = Literal["nearest", "bilinear", "bicubic", "lanczos"]


class WarpOptions(TypedDict, total=False):
    """What all three take. `_Warping` has the defaults."""

    filter: WarpFilter
    border: Border
    fill: PerChannel
    out: Outputs
    stream: object


class _Warping(Operation):
    def __init__(
        self,
        images: tuple[Pixels, ...],
        *,
        filter: WarpFilter = "bilinear",
        border: Border = "constant",
        fill: PerChannel = 0,
        out: Outputs = None,
        stream: object = None,
    ) -> None:
        choose("filter", filter, get_args(WarpFilter))
        if border == "untouched" and out is None:
            raise ValueError("border='untouched' needs out=, whose pixels it keeps")
        self._choices = FILTERS.index(filter), choose("border", border, get_args(Border))
        self._fill = fill
        super().__init__(images, out, stream)

    def sampling(self) -> tuple[object, ...]:
        """The settings for jp_warp_options."""
        return *self._choices, self.per_channel("fill", self._fill)

    def for_each_image(self, values: Sequence[Any]) -> list[Any]:
        """Repeats each array's value for the images that it holds."""
        counts = [1 if (batch := s._fields.batch) == NO_BATCH else batch for s in self.sources]
        return [value for value, count in zip(values, counts, strict=True) for _ in range(count)]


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
    **options: Unpack[WarpOptions],
) -> list[Array]:
    """Turns counter-clockwise about the centre. With `expand`, the result holds the whole image.

    `filter`, `border`, `fill`, `out` and `stream` are as for warp.
    """

    def size_of(old: Size) -> Size:
        return _native.rotation_to_fit(degrees, *old)[:2] if expand else old

    with _Warping(images, **options) as operation:
        operation.prepare(size_of)
        sizes = [(source._fields.height, source._fields.width) for source in operation.sources]
        matrices = operation.for_each_image([_rotation(degrees, s, size_of(s)) for s in sizes])
        return operation.run(
            _native.warp, operation.sampling(), np.array(matrices).tobytes(), False
        )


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
    size: Sides | None = None,
    *,
    inverse: bool = False,
    **options: Unpack[WarpOptions],
) -> list[Array]:
    """Moves pixels by an affine (2x3) or perspective (3x3) matrix, or by one for each image.

    As in OpenCV, the first pixel's centre is (0, 0), and the matrix sends the source's (x, y) to
    the result's unless `inverse`. The size is (height, width), else `out`'s, else the image's.

    `filter` is "bilinear" (the default), "nearest", "bicubic" or "lanczos". Beyond the image lies
    the `border`: "constant" (the default) or "blend", with the value `fill`; "replicate", "reflect"
    or "reflect101"; or "untouched", which keeps the pixels of `out`. It also takes `stream`.
    """
    with _Warping(images, **options) as operation:
        operation.prepare(lambda _: None if size is None else height_and_width("size", size))
        matrices = _full_matrices(matrix, len(operation.for_each_image(images)))
        return operation.run(_native.warp, operation.sampling(), matrices, inverse)


@one_or_many
def remap(
    images: tuple[Pixels, ...],
    /,
    x: Pixels,
    y: Pixels,
    **options: Unpack[WarpOptions],
) -> list[Array]:
    """Takes each pixel of the result from the position that two float32 maps of its size give.

    `filter`, `border`, `fill`, `out` and `stream` are as for warp.
    """
    with _Warping(images, **options) as operation:
        maps = [operation.take_here(x), operation.take_here(y)]
        if any(each._axes != HW or each.dtype != "float32" for each in maps):
            raise ValueError("x and y must be float32 arrays with two axes")
        operation.prepare(lambda _: (maps[0].shape[0], maps[0].shape[1]))
        return operation.run(_native.remap, operation.sampling(), maps)
