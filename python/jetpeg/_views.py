"""Calls of jp_load_views: the files' sizes are read first, and the views are made to suit them."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._array import Array
from ._errors import ARGUMENT, Problem
from ._fields import HW, Fields
from ._items import Source
from ._names import FORMATS, PILLOWS
from ._recipe import Recipe
from ._torch_calls import DTYPES, allocate
from ._work import Work

VIEW = np.dtype(
    [
        *[(name, "u8") for name in ("source", "steps", "step_count", "data", "offset")],
        *[(name, "u4") for name in ("width", "height", "format", "sample")],
        ("tensor_reserved", "u8", 4),
        ("patches", "u4", 4),
        ("levels", "u8"),
        ("reserved", "u8", 4),
    ]
)

_ROW = 4096  # samples, of memory that has no shape of its own


def address_of(array: NDArray[Any] | None) -> int:
    return 0 if array is None else int(array.ctypes.data)


def reading_of(**options: Any) -> Recipe:  # noqa: ANN401
    """Checks the options that say how files are read. Resizing follows the installed Pillow."""
    import PIL

    if options.get("shrink_on_load"):
        raise ValueError("shrink_on_load needs resize, fit or size, and cannot follow a transform")
    pillow = int(PIL.__version__.partition(".")[0])
    return Recipe(resize=(1, 1), pillow=min(max(pillow, min(PILLOWS)), max(PILLOWS)), **options)


class Viewing(Work[Source, Array]):
    looks_at_sources = True

    def __init__(
        self, sources: tuple[Source, ...], reading: Recipe, device: object, stream: object = None
    ) -> None:
        self.sources, self.reading, self.reader = sources, reading, reading.reader
        self.faults: dict[int, str] = {}  # of sources that the library will not find out
        super().__init__(device, stream)

    def look_at_sources(self) -> None:
        self.request.probe(bool(self.reading.orient))

    def make_samples(self, count: int, sample: int) -> tuple[Any, int, int]:
        """Gives a flat tensor, or else an Array of at least so many; and its data and offset."""
        if self.framework:
            tensor = allocate(self.stream, operator.call, (count,), (1,), DTYPES[sample])
            return tensor, tensor.data_ptr(), 0
        array = self.make(Fields(_ROW, -(-count // _ROW), FORMATS["gray", False], sample), HW)
        return array, array._fields.data, array._fields.offset

    def plan_views(self, views: NDArray[Any], *kept: object) -> None:
        self.request.plan_views(views.tobytes(), kept, self.reading.native)

    def problems(self) -> list[Problem]:
        """One for each source: the library's error, else a fault, else the library's warning."""
        found = self.request.outcome()[1]
        if not self.faults:
            return found
        own = {index: (index, ARGUMENT, reason) for index, reason in self.faults.items()}
        failed = {problem[0]: problem for problem in found if problem[1] < 0}
        return sorted(({problem[0]: problem for problem in found} | own | failed).values())
