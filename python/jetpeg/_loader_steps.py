"""What a Loader does to its images: its own steps, or a transform."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch

from ._collation import Images, Views
from ._decode import sizes_of
from ._errors import Problem, warn_caller
from ._items import Source
from ._load import Loading
from ._maps import with_boxes_moved
from ._names import Sides, height_and_width, is_pair
from ._random_crop import random_regions
from ._recipe import Recipe
from ._torch_calls import for_tensors
from ._transform import SHAPING, Transforming, Transforms

Range = tuple[float, float]

SCALE, RATIO = (0.08, 1.0), (3 / 4, 4 / 3)


def _each_view(change: Callable[[Any], Any], images: Images) -> Images:
    return Views(map(change, images)) if isinstance(images, Views) else change(images)


class Made(NamedTuple):
    images: Images
    problems: list[Problem]
    work: Transforming | None = None
    kept: list[int] | None = None  # the sources that `images` has, if not all

    def only(self, kept: list[int]) -> "Made":
        def chosen(view: Any) -> Any:  # noqa: ANN401
            return [view[place] for place in kept] if isinstance(view, list) else view[kept]

        return self._replace(images=_each_view(chosen, self.images), kept=kept)

    def maps(self) -> Images:
        assert self.work
        views = [torch.from_numpy(view[self.kept or slice(None)]) for view in self.work.maps()]
        return Views(views) if isinstance(self.images, Views) else views[0]

    def with_boxes_moved(self, items: list[Any]) -> list[Any]:
        if not self.work:
            return items
        return with_boxes_moved(items, map(self.work.trails, self.kept or range(len(items))))


class Maker(Protocol):
    has_trails: bool

    def make(
        self,
        sources: tuple[Source, ...],
        size: Hashable,
        random: np.random.Generator,
        device: torch.device,
        is_ragged: bool,
    ) -> Made:
        """`size` is a batch sampler's, or None. If `is_ragged`, images may differ in size."""


class _OwnSteps:
    has_trails = False

    def __init__(
        self, crop: tuple[Range, Range] | None, flip: float, steps: dict[str, Any]
    ) -> None:
        self._crop, self._flip = crop, flip
        self._steps: dict[str, Any] = {"orient": False} | steps
        self._recipes: dict[Hashable, Recipe] = {None: Recipe(**self._steps)}  # by size

    def _recipe_for(self, size: Any) -> Recipe:  # noqa: ANN401
        if size in self._recipes:
            return self._recipes[size]
        if not is_pair(self._steps.get("resize")):
            raise ValueError("a batch's own size needs size, a resize of two sides, or transforms")
        sized: dict[str, Any] = {"resize": height_and_width("size", size), "crop": None}
        return self._recipes.setdefault(size, Recipe(**self._steps | sized))

    def make(
        self,
        sources: tuple[Source, ...],
        size: Hashable,
        random: np.random.Generator,
        device: torch.device,
        is_ragged: bool,
    ) -> Made:
        recipe = self._recipe_for(size)
        work: Loading = _with_tensors(Loading, sources, recipe, device)
        work.open()
        regions = None
        if self._crop:
            work.request.probe(bool(recipe.orient))
            regions = random_regions(random, sizes_of(work.request).clip(min=1), *self._crop)
        work.choose_pixels(regions, random.random(len(sources)) < self._flip)
        work.plan()
        work.run_planned()
        return Made(work.batch, work.request.outcome()[1])


class _Translated:
    has_trails = True

    def __init__(self, transform: object, options: dict[str, Any]) -> None:
        by_size = transform if isinstance(transform, Mapping) else {None: transform}
        self._transforms = {size: Transforms(each, **options) for size, each in by_size.items()}
        self._given = transform, options

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._given

    def make(
        self,
        sources: tuple[Source, ...],
        size: Hashable,
        random: np.random.Generator,
        device: torch.device,
        is_ragged: bool,
    ) -> Made:
        if size not in self._transforms:
            raise ValueError(f"a batch has the size {size!r}, but transform= has no such key")
        transforms = self._transforms[size]
        work: Transforming = _with_tensors(Transforming, sources, transforms, random, device)
        work.is_ragged = is_ragged
        work.open()
        work.look_at_sources()
        work.plan()
        work.run_planned()
        images = Views(work.batches) if transforms.is_list else work.batches[0]
        return Made(images, work.problems(), work)


@for_tensors
def _with_tensors(kind: Callable[..., object], *arguments: object) -> object:
    return kind(*arguments)


def choose_maker(
    transform: object,
    datasets_transform: object,
    size: Sides | None,
    scale: Range,
    ratio: Range,
    flip: float | None,
    steps: Mapping[str, Any],
) -> Maker:
    if not (0 < scale[0] <= scale[1] and 0 < ratio[0] <= ratio[1]):
        raise ValueError("scale and ratio must each be (lowest, highest), above zero")
    if flip is not None and not 0 <= flip <= 1:
        raise ValueError(f"flip is {flip!r}, but must be a probability")
    if size is None and (tuple(scale), tuple(ratio)) != (SCALE, RATIO):
        warn_caller(UserWarning("scale and ratio are ignored, since they belong to size="))
    has_steps = size is not None or flip is not None or bool(steps.keys() & SHAPING)
    if datasets_transform is not None and (has_steps or transform is not None):
        warn_caller(UserWarning("the dataset's transform is ignored, since the Loader has its own"))
    if transform is not None and (size is not None or flip is not None):
        raise ValueError("size and flip cannot be given beside a transform")
    if transform is not None or (datasets_transform is not None and not has_steps):
        return _Translated(datasets_transform if transform is None else transform, dict(steps))
    if (size is None) != bool(steps.keys() & {"resize", "fit", "crop"}):
        raise ValueError(
            "give either a transform; or size, for random crops; or resize or fit, and perhaps crop"
        )
    if size is None:
        return _OwnSteps(None, flip or 0, dict(steps))
    sized = {**steps, "resize": height_and_width("size", size)}
    return _OwnSteps((scale, ratio), 0.5 if flip is None else flip, sized)
