"""Writes the steps of many views at once, as jp_step arrays.

A transform becomes a `Draw`, which is called once for a batch with the rows that it applies to. So
its cost in Python does not grow with the batch.
"""

import enum
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Rows = NDArray[np.int64]
Numbers = NDArray[Any] | float
Fill = tuple[int, ...]

STEP = np.dtype(
    [
        *[(name, "i4") for name in ("kind", "filter", "border")],
        ("fill", "u1", 3),
        ("no_antialias", "?"),
        *[(name, "i4") for name in ("x", "y", "width", "height")],
        ("values", "f8", 6),
        ("reserved", "u8", 2),
    ]
)
LARGEST_SIDE = 16384  # of a view
_FURTHEST = 1 << 24
CONSTANT, REPLICATE, REFLECT, REFLECT_101 = 0, 2, 3, 4  # jp_border


class Kind(enum.IntEnum):
    """jp_step_kind."""

    CROP = 0
    RESIZE = 1
    MIRROR_LEFT_RIGHT = 2
    MIRROR_TOP_BOTTOM = 3
    AFFINE = 4
    BRIGHTNESS = 5
    CONTRAST = 6
    SATURATION = 7
    SHARPNESS = 8
    HUE = 9
    SOLARIZE = 10
    LIFT = 11
    POSTERIZE = 12
    AUTOCONTRAST = 13
    EQUALIZE = 14
    GAUSSIAN_BLUR = 15
    BOX_BLURS = 16
    ERASE = 17
    NOISE = 18


class Sketch:
    """The steps so far of a number of views, its rows, and the size that each has come to."""

    def __init__(self, sizes: NDArray[Any], random: np.random.Generator) -> None:
        self.random = random
        self.width, self.height = sizes.T.astype(np.int64)
        self.faults: dict[int, str] = {}  # by row
        self._steps, self._rows = np.zeros(6 * len(sizes), STEP), np.zeros(6 * len(sizes), np.int64)
        self._used = 0

    def sizes(self, rows: Rows) -> tuple[Rows, Rows]:
        return self.width[rows], self.height[rows]

    def chosen(self, rows: Rows, probability: float) -> Rows:
        return rows if probability >= 1 else rows[self.random.random(len(rows)) < probability]

    def between(self, rows: Rows, bounds: Sequence[float]) -> NDArray[np.float64]:
        return bounds[0] + (bounds[1] - bounds[0]) * self.random.random(len(rows))

    def signs(self, rows: Rows) -> NDArray[np.float64]:
        return np.copysign(1, self.random.random(len(rows)) - 0.5)

    def up_to(self, highest: Rows) -> Rows:
        """Whole numbers from zero to each of these."""
        return (self.random.random(len(highest)) * (highest + 1)).astype(np.int64)

    def refuse(self, rows: Rows, unfit: NDArray[np.bool_], reason: str) -> None:
        """Has these images fail, where the original would raise."""
        for row in rows[unfit].tolist():
            self.faults.setdefault(row, f"{reason} at {self.width[row]}x{self.height[row]}")

    def add(
        self, rows: Rows, kind: ArrayLike, value: ArrayLike | None = None, **fields: ArrayLike
    ) -> NDArray[Any]:
        """`value` is the first of a step's values. Gives the new steps."""
        first, end = self._used, self._used + len(rows)
        if end > len(self._rows):
            steps, self._steps = self._steps, np.zeros(2 * end, STEP)
            self._steps[:first] = steps[:first]
            self._rows = np.resize(self._rows, 2 * end)
        self._used, self._rows[first:end] = end, rows
        added = self._steps[first:end]
        added["kind"] = kind
        if value is not None:
            added["values"][:, 0] = value
        for name, field in fields.items():
            added[name] = field
        return added

    def reshape(
        self, rows: Rows, kind: Kind, width: Numbers, height: Numbers, **fields: ArrayLike
    ) -> NDArray[Any]:
        """Adds a step that gives a new size."""
        unfit = (np.minimum(width, height) < 1) | (np.maximum(width, height) > _FURTHEST)
        if unfit.any():
            self.refuse(rows, unfit | np.zeros(len(rows), bool), "a step's size is out of range")
            width, height = np.where(unfit, 1, width), np.where(unfit, 1, height)
        self.width[rows], self.height[rows] = width, height
        return self.add(rows, kind, None, width=width, height=height, **fields)

    def crop(
        self,
        rows: Rows,
        corner: tuple[Numbers, Numbers],
        size: tuple[Numbers, Numbers],
        **border: ArrayLike,
    ) -> None:
        self.reshape(rows, Kind.CROP, size[0], size[1], x=corner[0], y=corner[1], **border)

    def move(self, rows: Rows, matrix: tuple[Numbers, ...], look: dict[str, Any]) -> None:
        """The matrix sends the result to the picture. `look` has the filter, the fill, and perhaps
        a new size."""
        fields: dict[str, Any] = {"width": self.width[rows], "height": self.height[rows], **look}
        added = self.reshape(rows, Kind.AFFINE, **fields)
        for place, number in enumerate(matrix):
            added["values"][:, place] = number

    def blank(self, rows: Rows, width: int, height: int) -> None:
        """Replaces the steps of these rows by ones that give zeros."""
        # The old steps go to a row past the last, which `finish` sorts to the end and leaves out.
        self._rows[np.isin(self._rows, rows)] = len(self.width)
        self.crop(rows, (0, 0), (width, height))
        self.add(rows, Kind.ERASE, width=width, height=height)

    def finish(self) -> tuple[NDArray[Any], Rows]:
        """Gives the steps by row, and how many each row has."""
        rows = self._rows[: self._used]
        counts = np.bincount(rows, minlength=len(self.width))[: len(self.width)]
        return self._steps.take(rows.argsort(kind="stable")), counts


Draw = Callable[[Sketch, Rows], object]


def in_order(draws: list[Draw]) -> Draw:
    def draw(sketch: Sketch, rows: Rows) -> None:
        for each in draws:
            each(sketch, rows)

    return draw


def sometimes(probability: float, inner: Draw) -> Draw:
    def draw(sketch: Sketch, rows: Rows) -> None:
        if len(chosen := sketch.chosen(rows, probability)):
            inner(sketch, chosen)

    return draw


def deal_out(sketch: Sketch, rows: Rows, draws: list[Draw], choices: Rows) -> None:
    """Gives each row the draw of its choice."""
    for choice in np.flatnonzero(np.bincount(choices)).tolist():
        draws[choice](sketch, rows[choices == choice])


def one_of(draws: list[Draw], weights: ArrayLike | None = None) -> Draw:
    bounds = np.cumsum(np.ones(len(draws)) if weights is None else weights)

    def draw(sketch: Sketch, rows: Rows) -> None:
        places = sketch.random.random(len(rows)) * bounds[-1]
        deal_out(sketch, rows, draws, bounds[:-1].searchsorted(places, "right"))

    return draw


def shuffled(draws: list[Draw], count: int, weights: ArrayLike = 1) -> Draw:
    """Takes `count` different ones. The order of waiting times is that of drawing by weight."""

    def draw(sketch: Sketch, rows: Rows) -> None:
        waits = sketch.random.standard_exponential((len(rows), len(draws)))
        with np.errstate(divide="ignore"):
            order = (waits / np.asarray(weights)).argsort(axis=1)
        for place in range(count):
            deal_out(sketch, rows, draws, order[:, place])

    return draw


def plain(kind: Kind, value: float | None = None, **fields: ArrayLike) -> Draw:
    return lambda sketch, rows: sketch.add(rows, kind, value, **fields)
