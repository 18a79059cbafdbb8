"""The crops, turns and erasures that torchvision and timm share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._random_crop import random_regions
from ._steps import Kind, Numbers, Rows, Sketch

Range = tuple[float, float]

_ERASING_TRIES = 10


def crop_at_random(sketch: Sketch, rows: Rows, scale: Range, ratio: Range) -> None:
    sizes = np.stack(sketch.sizes(rows), axis=1)
    x, y, width, height = random_regions(sketch.random, sizes, scale, ratio).T
    sketch.crop(rows, (x, y), (width, height))


def _centred(size: Rows, wanted: int) -> NDArray[Any]:
    """A crop starts on the even pixel, and padding has more at the end."""
    return np.where(size >= wanted, np.rint((size - wanted) / 2), -((wanted - size) // 2))


def crop_centre(sketch: Sketch, rows: Rows, size: tuple[int, int], **border: ArrayLike) -> None:
    (height, width), (old_width, old_height) = size, sketch.sizes(rows)
    corner = _centred(old_width, width), _centred(old_height, height)
    sketch.crop(rows, corner, (width, height), **border)


def pad(sketch: Sketch, rows: Rows, sides: tuple[Numbers, ...], **border: ArrayLike) -> None:
    (left, top, right, bottom), (width, height) = sides, sketch.sizes(rows)
    sketch.crop(rows, (-left, -top), (width + left + right, height + top + bottom), **border)


def about(
    linear: tuple[Numbers, ...], centre: tuple[Numbers, Numbers], shift: tuple[Numbers, Numbers]
) -> tuple[Numbers, ...]:
    """The matrix that undoes a shift, and then applies the four numbers about the centre."""
    (a, b, d, e), x, y = linear, -centre[0] - shift[0], -centre[1] - shift[1]
    return a, b, a * x + b * y + centre[0], d, e, d * x + e * y + centre[1]


def middle_of(sketch: Sketch, rows: Rows) -> tuple[Numbers, Numbers]:
    return sketch.width[rows] / 2, sketch.height[rows] / 2


def rotate(
    sketch: Sketch,
    rows: Rows,
    degrees: Numbers,
    look: dict[str, Any],
    centre: Range | None = None,
    expand: bool = False,
) -> None:
    """As Image.rotate, whose rounding makes quarter turns exact."""
    angle = -np.radians(np.mod(degrees, 360))
    cos, sin = np.cos(angle).round(15), np.sin(angle).round(15)
    a, b, c, d, e, f = about((cos, sin, -sin, cos), centre or middle_of(sketch, rows), (0, 0))
    if expand:
        width, height = sketch.sizes(rows)
        x, y = np.outer((0, 1, 1, 0), width), np.outer((0, 0, 1, 1), height)
        corners = np.stack([a * x + b * y + c, d * x + e * y + f])
        wide, high = np.ceil(corners.max(axis=1)) - np.floor(corners.min(axis=1))
        if not centre:  # Pillow transposes, and so gains no line where the middle is a half
            is_quarter = cos == 0
            wide, high = np.where(is_quarter, height, wide), np.where(is_quarter, width, high)
        x, y = (width - wide) / 2, (height - high) / 2
        c, f = a * x + b * y + c, d * x + e * y + f
        look = look | {"width": wide, "height": high}
    sketch.move(rows, (a, b, c, d, e, f), look)


class Erasing(NamedTuple):
    scale: Range
    log_ratio: Range

    def add(self, sketch: Sketch, rows: Rows, kind: Kind, parts: Numbers = 1) -> NDArray[Any]:
        """Gives the new steps, which lack their values. Each has its part of the area."""
        width, height = sketch.sizes(rows)
        tries = (_ERASING_TRIES, len(rows))
        area = sketch.random.uniform(*self.scale, tries) * (width * height / parts)
        aspect = np.exp(sketch.random.uniform(*self.log_ratio, tries))
        widths, heights = np.sqrt(area / aspect).round(), np.sqrt(area * aspect).round()
        fits = (widths < width) & (heights < height)
        first = fits.argmax(axis=0), np.arange(len(rows))
        kept = fits[first] & (widths[first] > 0) & (heights[first] > 0)
        wide, high = widths[first][kept], heights[first][kept]
        x, y = sketch.up_to(width[kept] - wide), sketch.up_to(height[kept] - high)
        seeds = sketch.random.integers(2**32, size=len(x))
        return sketch.add(rows[kept], kind, seeds, x=x, y=y, width=wide, height=high)
