"""Translates a transform of torchvision's or timm's, one object after another.

An object is known by its own class, not by a base, since a subclass may do anything. Conversions
and normalisations are not imitated: they are run on the 256 levels, which gives a table.
"""

import enum
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

import numpy as np
import torch
from numpy.typing import NDArray

from ._names import FILTERS, SAMPLES, choose_sample
from ._steps import Draw, Fill, in_order

Translator = Callable[[Any, "Translation"], Draw | None]

_TRANSLATORS: dict[tuple[str, str], Translator] = {}
_PILLOWS_FILTERS = ("nearest", "lanczos", "bilinear", "bicubic", "box", "hamming")  # by number
_LEVELS = 256


class Phase(enum.IntEnum):
    """What the original would be holding."""

    PICTURE = 0
    BYTES = 1
    CONVERTED = 2


def translates(package: str, *names: str) -> Callable[[Translator], Translator]:
    def register(translator: Translator) -> Translator:
        _TRANSLATORS.update({(package, name): translator for name in names})
        return translator

    return register


def refuse(transform: object, reason: str) -> NoReturn:
    name = getattr(transform, "__qualname__", type(transform).__qualname__)
    raise ValueError(f"the transform {name} cannot be translated: {reason}")


def filter_of(transform: object, mode: Any, allowed: Sequence[object] = FILTERS) -> int:  # noqa: ANN401
    """Takes Pillow's number, torchvision's enum or its word, and gives the jp_filter."""
    name = _PILLOWS_FILTERS[mode] if isinstance(mode, int) else getattr(mode, "value", mode)
    if (name := str(name).removesuffix("-exact")) not in allowed:
        refuse(transform, f"it has no {name} interpolation on Pillow's images")
    return FILTERS.index(name)


def fill_of(transform: object, fill: Any) -> Fill:  # noqa: ANN401
    if isinstance(fill, dict):
        kinds = {getattr(kind, "__name__", kind): value for kind, value in fill.items()}
        fill = kinds.get("Image", kinds.get("others"))
    levels = np.atleast_1d(0 if fill is None else fill)
    if levels.shape not in ((1,), (3,)) or not ((levels >= 0) & (levels <= 255)).all():
        refuse(transform, f"its fill {fill!r} is not one level from 0 to 255, or three")
    return tuple(np.resize(levels, 3).astype(int).tolist())


def look_of(transform: object, mode: object, fill: object) -> dict[str, Any]:
    """For an affine step."""
    filter = filter_of(transform, mode, ("nearest", "bilinear", "bicubic"))
    return {"filter": filter, "fill": fill_of(transform, fill)}


class Translation:
    """One transform as steps to draw, and the sample that each level then becomes."""

    def __init__(self, transform: object, dtype: object = None) -> None:
        self.phase, self.has_erased, self.has_noise, self._depth = Phase.PICTURE, False, False, 0
        # A picture one pixel wide: the levels, and then what each erasing writes.
        self.ramp = torch.arange(_LEVELS, dtype=torch.uint8).repeat(3, 1)[:, :, None]
        self.for_boxes: list[Callable[[Any], Any]] = []  # to run on an item whose boxes have moved
        self.draw = self.of_all([transform])
        if str(self.ramp.dtype).removeprefix("torch.") not in ("uint8", *SAMPLES[2:]):
            refuse(transform, f"it gives {self.ramp.dtype}")
        self.sample = choose_sample(self.ramp.dtype if dtype is None else dtype)
        if SAMPLES[self.sample] == "uint16" or (not self.sample and self.ramp.is_floating_point()):
            raise ValueError(f"dtype is {dtype!r}, but the transform gives {self.ramp.dtype}")
        samples = self.ramp[:, :, 0].to(getattr(torch, SAMPLES[self.sample]))
        self.channels = len(samples)
        self.erased: NDArray[np.float32] = samples[:, _LEVELS:].T.float().numpy()
        self.levels = bits_of(samples[:, :_LEVELS]) if self.sample else None

    def of(self, transform: object) -> Draw | None:
        kind = type(transform)
        translator = _TRANSLATORS.get((kind.__module__.partition(".")[0], kind.__name__))
        if not translator:
            refuse(transform, "it is none of the steps that jetpeg has (see docs/transforms.md)")
        return translator(transform, self)

    def of_all(self, transforms: Iterable[object]) -> Draw:
        return in_order([draw for transform in transforms if (draw := self.of(transform))])

    def of_some(self, transforms: Iterable[object]) -> Draw:
        """For transforms that not every image gets, or not at this place."""
        self._depth += 1
        draw = self.of_all(transforms)
        self._depth -= 1
        return draw

    def begin_step(self, transform: object, suits_floats: bool = False) -> None:
        if self.has_erased:
            refuse(transform, "it follows an erasing, which must come after all other steps")
        if self.phase is Phase.CONVERTED and not suits_floats:
            refuse(
                transform, "steps work on 8-bit levels, so put it before the conversion to float"
            )

    def begin_common(self, transform: object) -> None:
        if self._depth:
            refuse(transform, "it changes the kind of result, so every image must get it")

    def convert(self, transform: object, conversion: Callable[[Any], Any]) -> None:
        self.begin_common(transform)
        if self.phase is Phase.PICTURE:
            refuse(transform, "it needs a tensor, so ToTensor or ToImage must come before it")
        converted = conversion(self.ramp.clone())
        if converted.dtype != self.ramp.dtype or not torch.equal(converted, self.ramp):
            if self.has_noise:
                refuse(transform, "it follows an erasing with noise")
            self.ramp, self.phase = converted, Phase.CONVERTED

    def begin_erasing(self, transform: object, values: Sequence[float] | None) -> int:
        """Takes None for noise. Gives the row of `erased` that will have the values."""
        if self.phase is Phase.PICTURE or (values is None and not self.ramp.is_floating_point()):
            refuse(transform, "it must follow the conversion to a tensor of floats")
        self.has_erased = True
        if values is None:
            self.has_noise = True
            return 0
        if len(values) not in (1, len(self.ramp)):
            refuse(transform, f"it has {len(values)} values for {len(self.ramp)} channels")
        column = torch.tensor(values).to(self.ramp.dtype).expand(len(self.ramp))
        self.ramp = torch.cat([self.ramp, column[:, None, None]], dim=1)
        return int(self.ramp.shape[1]) - _LEVELS - 1


def bits_of(samples: torch.Tensor) -> NDArray[np.uint32]:
    """As jp_view's `levels`."""
    size = samples.element_size()
    raw = samples.contiguous().view(torch.uint8).numpy()
    return np.ascontiguousarray(raw.view(f"u{size}"), np.uint32)
