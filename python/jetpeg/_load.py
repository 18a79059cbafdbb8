"""From files or pictures to one batch for a model."""

from collections.abc import Iterable
from typing import Any, Literal, Unpack, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from ._array import Array
from ._call import device_for
from ._decode import pack_regions
from ._errors import ImageError, check_errors, report
from ._forms import described_by
from ._items import Pixels, Source, as_sources
from ._loop import carry_out
from ._names import (
    Errors,
)
from ._recipe import Recipe, Steps, recipe_for
from ._work import Work


class Loading(Work[Source, Array]):
    batch: Array

    def __init__(
        self,
        sources: tuple[Source, ...],
        recipe: Recipe,
        device: object,
        stream: object = None,
        out: object = None,
        errors: Errors = "raise",
    ) -> None:
        self.sources, self._recipe, self._given, self._errors = sources, recipe, out, errors
        self.reader, self.out = recipe.reader, None if out is None else (out,)
        self._regions, self._flips = b"", bytes(len(sources))
        super().__init__(device_for([out]) if self.out and device == "auto" else device, stream)

    def choose_pixels(self, region: ArrayLike | None, flip: ArrayLike) -> None:
        count = len(self.sources)
        self._regions = pack_regions(region, count)
        if flip is not False:
            flips = np.asarray(flip)
            is_chance = flips.dtype.kind == "f" and not np.isin(flips, (0, 1)).all()
            if is_chance or flips.shape not in ((), (count,)):
                raise ValueError(
                    "flip must be one truth value, or one for each image, and not a probability"
                )
            self._flips = np.broadcast_to(flips.astype(bool), count).tobytes()

    def plan(self) -> None:
        batch = self._recipe.output(self, len(self.sources), self._given)
        self.batch = self.result(batch) if self._given is None else cast(Array, self._given)
        self.request.select(1, self._regions)
        self.request.plan_load(self._flips, batch, self._recipe.native)

    def results(self) -> Any:  # noqa: ANN401
        failed = report(self.request.outcome()[1], self.sources, self._errors)
        return (self.batch, failed) if self._errors == "return" else self.batch


class Options(Steps, total=False):
    device: object
    region: ArrayLike | None
    flip: ArrayLike
    out: Pixels | None
    stream: object


class TransformOptions(Steps, total=False):
    device: object
    stream: object
    errors: Errors
    seed: object
    maps: bool


def prepare_load(
    sources: Source | Iterable[Source],
    /,
    *,
    device: object = "auto",
    region: ArrayLike | None = None,
    flip: ArrayLike = False,
    errors: Errors = "raise",
    out: Pixels | None = None,
    stream: object = None,
    transform: object = None,
    seed: object = None,
    maps: bool = False,
    **steps: Any,  # noqa: ANN401
) -> Work[Source, Array]:
    """Makes one batch from files or decoded pictures, as torchvision's transforms would.

    The steps, in order: `orient`; cut out `region`; `resize` the shorter side to a length (or both
    to a height and width, or `fit` the longer side) with a `filter`, by default "bilinear"; `crop`
    around the centre, padding with `fill`; `flip`; for a floating-point `dtype`, by default
    float32, divide by 255, subtract `mean` and divide by `std`. The `layout` is "chw" or "hwc".
    `antialias` and `pillow` are as for resize; `format`, `formats`, `background`, `color`,
    `strict` and `route` as for decode. With `shrink_on_load`, a JPEG is decoded at the smallest
    scale that leaves twice the size of its resize, which is quicker but not torchvision's pixels.

    With errors="return" the result is (batch, errors), and an image that failed is all zeros.

    A `transform` of torchvision's or timm's takes the place of the steps, and a list of them gives
    a list of batches. `orient` is then off by default. The random draws follow `seed`, or else
    PyTorch's generator. With `maps`, each image's 3x3 matrix from source to result comes second.
    """
    check_errors(errors)
    if transform is not None:
        if region is not None or flip is not False or out is not None:
            raise ValueError("region, flip and out cannot be given beside a transform")
        from ._transform import Transforming, Transforms, generator_of

        transforms, random = Transforms(transform, **steps), generator_of(seed)
        viewing = Transforming(as_sources(sources), transforms, random, device, stream)
        viewing.errors, viewing.gives_maps = errors, maps
        return viewing
    if maps or seed is not None:
        raise ValueError("seed and maps need a transform")
    work = Loading(as_sources(sources), recipe_for(**steps), device, stream, out, errors)
    work.choose_pixels(region, flip)
    return work


@overload
def load(
    sources: Source | Iterable[Source],
    /,
    *,
    errors: Literal["raise"] = "raise",
    **options: Unpack[Options],
) -> Array: ...
@overload
def load(
    sources: Source | Iterable[Source], /, *, errors: Literal["return"], **options: Unpack[Options]
) -> tuple[Array, list[ImageError]]: ...
@overload
def load(
    sources: Source | Iterable[Source], /, *, transform: object, **options: Unpack[TransformOptions]
) -> Any: ...  # noqa: ANN401
@described_by(prepare_load)
def load(sources: Any, /, **options: Any) -> Any:
    return prepare_load(sources, **options).run()


@overload
async def load_async(
    sources: Source | Iterable[Source],
    /,
    *,
    errors: Literal["raise"] = "raise",
    **options: Unpack[Options],
) -> Array: ...
@overload
async def load_async(
    sources: Source | Iterable[Source], /, *, errors: Literal["return"], **options: Unpack[Options]
) -> tuple[Array, list[ImageError]]: ...
@overload
async def load_async(
    sources: Source | Iterable[Source], /, *, transform: object, **options: Unpack[TransformOptions]
) -> Any: ...  # noqa: ANN401
@described_by(prepare_load)
async def load_async(sources: Any, /, **options: Any) -> Any:
    return await carry_out(prepare_load(sources, **options))
