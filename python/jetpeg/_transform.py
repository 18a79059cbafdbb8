"""From files to batches, by a transform of torchvision's or timm's or a list of them."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from . import _timm_steps, _torchvision_steps  # noqa: F401 (they register their translators)
from ._decode import sizes_of
from ._errors import report
from ._fields import CHW, LAYOUTS, Fields
from ._items import Source
from ._maps import Trail, map_of
from ._names import SAMPLE_BYTES, Errors, Layout, choose, choose_format
from ._steps import LARGEST_SIDE, STEP, Rows, Sketch
from ._translation import Translation
from ._views import VIEW, Viewing, address_of, reading_of

SHAPING = (
    "resize",
    "fit",
    "crop",
    "filter",
    "antialias",
    "pillow",
    "fill",
    "mean",
    "std",
    "format",
)


class Transforms:
    """Translated transforms, which can fill any number of batches."""

    def __init__(
        self,
        transform: object,
        *,
        dtype: object = None,
        layout: Layout = "chw",
        orient: bool = False,
        **reading: Any,  # noqa: ANN401
    ) -> None:
        if clashing := [name for name in SHAPING if name in reading]:
            raise ValueError(f"{', '.join(clashing)} cannot be given beside a transform")
        self.is_list = isinstance(transform, list | tuple)
        given = list(transform) if isinstance(transform, list | tuple) else [transform]
        if not given:
            raise ValueError("the list of transforms is empty")
        self.view_count, self.axes = len(given), choose("layout", layout, LAYOUTS)
        self.reading = reading_of(orient=orient, **reading)
        # The views of one object are drawn together.
        places: dict[int, list[int]] = {}
        for place, each in enumerate(given):
            places.setdefault(id(each), []).append(place)
        self.groups = [(Translation(given[own[0]], dtype), own) for own in places.values()]


class _Drawn(NamedTuple):
    """One transform's steps for each source."""

    translation: Translation
    steps: NDArray[Any]
    firsts: Rows
    counts: Rows
    width: Rows
    height: Rows


def generator_of(seed: object) -> np.random.Generator:
    """Without a seed it follows PyTorch's, as the original transforms do."""
    return np.random.default_rng(int(torch.randint(2**62, ())) if seed is None else seed)  # type: ignore[arg-type]


class Transforming(Viewing):
    """Each of its `batches` is an array, or if `is_ragged` perhaps a list of tensors."""

    is_ragged = False
    errors: Errors = "raise"
    gives_maps = False

    def __init__(
        self,
        sources: tuple[Source, ...],
        transforms: Transforms,
        random: np.random.Generator,
        device: object,
        stream: object = None,
    ) -> None:
        self.transforms, self._random = transforms, random
        self.batches: list[Any] = []
        super().__init__(sources, transforms.reading, device, stream)

    def _sketch(self, translation: Translation, copies: int) -> Sketch:
        count = len(self.sources)
        sketch = Sketch(np.tile(np.maximum(self._sizes, 1), (copies, 1)), self._random)
        rows = np.arange(copies * count)
        if count:
            translation.draw(sketch, rows)
        too_large = np.maximum(sketch.width, sketch.height) > LARGEST_SIDE
        sketch.refuse(rows, too_large, f"the result has a side over {LARGEST_SIDE}")
        self.faults |= {row % count: reason for row, reason in sketch.faults.items()}
        return sketch

    def _draw(self) -> list[_Drawn]:
        """Each transform is sketched once, with a run of rows for every view that has it. A bad
        source gets a blank view of the first good one's size, so the batch keeps one shape."""
        count, groups = len(self.sources), self.transforms.groups
        sketches = [self._sketch(translation, len(places)) for translation, places in groups]
        is_bad = self._sizes[:, 0] == 0
        is_bad[list(self.faults)] = True
        bad, drawn = np.flatnonzero(is_bad), {}
        for sketch, (translation, places) in zip(sketches, groups, strict=True):
            for first in range(0, len(sketch.width), count) if len(bad) else ():
                model = first + is_bad.argmin()
                size = np.minimum((sketch.width[model], sketch.height[model]), LARGEST_SIDE)
                sketch.blank(first + bad, *size)
            steps, counts = sketch.finish()
            columns = counts.cumsum() - counts, counts, sketch.width, sketch.height
            for copy, place in enumerate(places):
                own = (column[copy * count : (copy + 1) * count] for column in columns)
                drawn[place] = _Drawn(translation, steps, *own)
        return [drawn[place] for place in sorted(drawn)]

    def _allocate(self, drawn: _Drawn, views: NDArray[Any]) -> None:
        translation, axes = drawn.translation, self.transforms.axes
        format = choose_format("gray" if translation.channels == 1 else "rgb", axes == CHW)
        views["format"], views["width"], views["height"] = format, drawn.width, drawn.height
        lengths = drawn.width * drawn.height * translation.channels
        width, height = drawn.width[:1].sum() or 1, drawn.height[:1].sum() or 1
        if (drawn.width == width).all() and (drawn.height == height).all():
            like = Fields(int(width), int(height), format, translation.sample, batch=len(views))
            array = self.make(like, axes)
            self.batches.append(self.result(array))
            data, offset = array._fields.data, array._fields.offset
        elif self.is_ragged:
            whole, data, offset = self.make_samples(int(lengths.sum()), translation.sample)
            parts = whole.split(lengths.tolist())
            sizes = zip(parts, drawn.height.tolist(), drawn.width.tolist(), strict=True)
            self.batches.append(
                [p.view(-1, h, w) if axes == CHW else p.view(h, w, -1) for p, h, w in sizes]
            )
        else:
            raise ValueError(
                "the transform gives images of several sizes, which make no batch: end it with a "
                "crop or a resize, or give a Loader a collate_fn"
            )
        views["data"], views["sample"] = data, translation.sample
        views["offset"] = offset + (lengths.cumsum() - lengths) * SAMPLE_BYTES[translation.sample]

    def plan(self) -> None:
        self._sizes = sizes_of(self.request)
        self._drawn = self._draw()
        views = np.zeros((len(self.sources), self.transforms.view_count), VIEW)
        views["source"] = np.arange(len(self.sources))[:, None]
        for own, drawn in zip(views.T, self._drawn, strict=True):
            own["steps"] = address_of(drawn.steps) + drawn.firsts * STEP.itemsize
            own["step_count"], own["levels"] = drawn.counts, address_of(drawn.translation.levels)
            self._allocate(drawn, own)
        self.plan_views(views, self._drawn, tuple(self.batches))

    def trails(self, index: int) -> list[Trail]:
        """What was done to one source, for each of its views."""
        width, height = self._sizes[index].tolist()
        return [
            Trail(
                width, height, own.steps[own.firsts[index] :][: own.counts[index]], own.translation
            )
            for own in self._drawn
        ]

    def maps(self) -> list[NDArray[np.float64]]:
        trails = map(self.trails, range(len(self.sources)))
        maps = np.array([[map_of(trail) for trail in own] for own in trails])
        return list(maps.reshape(-1, self.transforms.view_count, 3, 3).swapaxes(0, 1).copy())

    def one_or_list(self, each_view: list[Any]) -> Any:  # noqa: ANN401
        return each_view if self.transforms.is_list else each_view[0]

    def results(self) -> Any:  # noqa: ANN401
        failed = report(self.problems(), self.sources, self.errors)
        results = [self.one_or_list(self.batches)]
        if self.gives_maps:
            maps = self.maps()
            results.append(
                self.one_or_list([*map(torch.from_numpy, maps)] if self.framework else maps)
            )
        if self.errors == "return":
            results.append(failed)
        return tuple(results) if len(results) > 1 else results[0]
