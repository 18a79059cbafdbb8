"""One call of an image processor: its settings, its views, and its result."""

import functools
import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ._errors import ImageError, report
from ._items import Source
from ._names import FORMATS, SAMPLE_BYTES, SAMPLES, Errors
from ._processor_families import Family, Picture, Settings, View, family_of
from ._recipe import Recipe
from ._steps import STEP
from ._translation import filter_of
from ._views import VIEW, Viewing, address_of

# Options that change nothing here, and those that only have the value that is given.
_IGNORED = ("disable_grouping", "image_seq_length", "do_convert_annotations", "format")
_FIXED = {
    "annotations": None,
    "data_format": "channels_first",
    "device": None,
    "input_data_format": None,
    "masks_path": None,
    "return_segmentation_masks": False,
}
_FOLLOWED = {
    *("do_convert_rgb", "do_resize", "size", "default_to_square", "resample", "crop_pct"),
    *("do_center_crop", "crop_size", "do_pad", "pad_size", "return_tensors"),
    *("do_rescale", "rescale_factor", "do_normalize", "image_mean", "image_std"),
    *("min_pixels", "max_pixels", "patch_size", "temporal_patch_size", "merge_size"),
    *("image_grid_pinpoints", "crop_to_patches", "min_patches", "max_patches"),
}
_STAND_IN = View(224, 224)  # for a file that has no size
_PLANES = FORMATS["rgb", True]


def _levels_of(settings: Settings) -> NDArray[Any]:
    """With the original's roundings."""
    levels: NDArray[Any] = np.tile(np.arange(256, dtype=np.uint8), (3, 1))
    if settings.do_rescale:
        levels = (levels.astype(np.float64) * settings.rescale_factor).astype(np.float32)
    if settings.do_normalize:
        mean, std = (
            np.float32(each).reshape(-1, 1) for each in (settings.image_mean, settings.image_std)
        )
        levels = (levels.astype(np.float32) - mean) / std
    return levels.astype(np.float32) if hasattr(settings, "temporal_patch_size") else levels


def settings_of(processor: Any, options: dict[str, Any]) -> Settings:  # noqa: ANN401
    """The processor's own, under those of a call."""
    family = family_of(processor)
    name, valid = type(processor).__name__, processor.valid_kwargs.__annotations__
    if unknown := [key for key in options if key not in valid and key not in _FIXED]:
        raise TypeError(f"{name} has no option named {', '.join(map(repr, unknown))}")
    merged = {key: getattr(processor, key, None) for key in valid} | options
    for key, value in merged.items():
        is_usual = value is None or (key in _FIXED and value == _FIXED[key])
        if not (is_usual or key in _FOLLOWED or key in _IGNORED):
            raise ValueError(f"jetpeg cannot stand in for {name} with the option {key}")
    settings = SimpleNamespace(**processor._standardize_kwargs(**merged))
    processor._validate_preprocess_kwargs(**vars(settings))
    if settings.return_tensors not in (None, "np", "pt"):
        raise ValueError(f"return_tensors is {settings.return_tensors!r}, not 'pt', 'np' or None")
    mode = settings.resample
    settings.filter = filter_of(processor, "bilinear" if mode is None else mode)
    levels = _levels_of(settings)
    settings.sample = SAMPLES.index(levels.dtype.name)
    settings.levels = levels.view(np.uint32) if settings.sample else None
    settings.family = family
    # Lone images tend to repeat a few sizes, and a layout takes as long as a GPU's work on one.
    settings.lay_out = functools.lru_cache(256)(functools.partial(_Layout, family, settings))
    return settings


class _Layout:
    """The views for images of certain sizes, as if their memory began at zero."""

    def __init__(self, family: Family, settings: Settings, sizes: bytes) -> None:
        self.faults: dict[int, str] = {}
        self.pictures = self._choose(
            family, settings, np.frombuffer(sizes, np.uint32).reshape(-1, 2)
        )
        views = [(n, view) for n, picture in enumerate(self.pictures) for view in picture.views]
        self._steps = np.array(
            [
                (kind, settings.filter, 0, 0, False, *rectangle, 0, 0)
                for _, view in views
                for kind, *rectangle in view.steps
            ],
            STEP,
        )
        self._levels, self.count = settings.levels, 0  # of samples
        rows, at, levels = [], address_of(self._steps), address_of(self._levels)
        for source, view in views:
            offset = self.count * SAMPLE_BYTES[settings.sample]
            tensor = 0, offset, view.width, view.height, _PLANES, settings.sample, 0
            rows.append((source, at, len(view.steps), *tensor, view.patches, levels, 0))
            at += len(view.steps) * STEP.itemsize
            self.count += view.count_samples()
        self.views = np.array(rows, VIEW)

    def _attempt(self, index: int, make: Callable[..., Picture], *given: object) -> Picture | None:
        """What would fail the original's whole call fails one image."""
        try:
            return make(*given).checked()
        except ValueError as error:
            self.faults[index] = str(error)
            return None

    def _choose(self, family: Family, settings: Settings, sizes: NDArray[Any]) -> list[Picture]:
        """A bad file takes the shape of a good one."""
        pictures = [
            self._attempt(index, family.picture, settings, View(height, width)) if width else None
            for index, (width, height) in enumerate(sizes.tolist())
        ]
        if family.padding and settings.do_pad and any(pictures):
            pad = family.padding(settings, list(filter(None, pictures)))
            pictures = [each and self._attempt(n, pad, each) for n, each in enumerate(pictures)]
        model = next(filter(None, pictures), None) or family.picture(settings, _STAND_IN)
        return [picture or model for picture in pictures]


class Processing(Viewing):
    errors: Errors = "raise"

    def __init__(
        self, sources: tuple[Source, ...], settings: Settings, reading: Recipe, device: object
    ) -> None:
        self._settings = settings
        super().__init__(sources, reading, device)

    def plan(self) -> None:
        settings = self._settings
        lay_out = settings.lay_out if len(self.sources) == 1 else settings.lay_out.__wrapped__
        layout = lay_out(self.request.sizes())
        self.pictures: list[Picture] = layout.pictures
        self.faults, self._count, views = layout.faults, layout.count, layout.views.copy()
        self._memory, views["data"], offset = self.make_samples(layout.count, settings.sample)
        if offset:
            views["offset"] += offset
        self.plan_views(views, layout, self._memory)

    def samples(self) -> tuple[torch.Tensor, list[ImageError]]:
        """Those of all pictures in a row, and the errors that were not raised."""
        failed = report(self.problems(), self.sources, self.errors)
        if self.framework:
            return self._memory, failed
        return torch.from_numpy(self._memory.numpy()).view(-1)[: self._count], failed

    def split(self, samples: Any) -> list[Any]:  # noqa: ANN401
        ends = np.cumsum([math.prod(picture.shape) for picture in self.pictures]).tolist()
        parts = zip([0, *ends], ends, self.pictures, strict=False)
        return [samples[first:end].reshape(picture.shape) for first, end, picture in parts]

    def masks(self, device: torch.device | None) -> list[torch.Tensor]:
        masks = []
        for picture in self.pictures:
            height, width = picture.facts["pixel_mask"]
            masks.append(torch.zeros(picture.shape[1:], dtype=torch.int64, device=device))
            masks[-1][:height, :width] = 1
        return masks

    def _pixel_values(self, samples: Any) -> Any:  # noqa: ANN401
        """The original gives lists where no tensors are asked for, but patches always joined."""
        is_joined, shape = self._settings.family.is_joined, self.pictures[0].shape
        if self._settings.return_tensors is None and len(shape) > 2:
            parts = self.split(samples)
            return [tile for part in parts for tile in part] if is_joined else parts
        if len({picture.shape[is_joined:] for picture in self.pictures}) > 1:
            raise ValueError(
                "the images differ in size, so they need padding or return_tensors=None"
            )
        return samples.reshape(-1, *shape[is_joined:])

    def features(self, target: torch.device) -> dict[str, Any]:
        """Of tensors, pixels and masks are on the target, and the small ones on the CPU."""
        kind, samples = self._settings.return_tensors, self.samples()[0]
        data = {
            "pixel_values": self._pixel_values(
                samples.to(target) if kind == "pt" else samples.cpu().numpy()
            )
        }
        for key in self.pictures[0].facts:
            values: Any = [picture.facts[key] for picture in self.pictures]
            if key == "pixel_mask":
                values = (
                    self.masks(target) if kind == "pt" else [m.numpy() for m in self.masks(None)]
                )
                data[key] = (
                    torch.stack(values) if kind == "pt" else np.stack(values) if kind else values
                )
            elif kind or key == "image_grid_thw":
                data[key] = torch.tensor(values) if kind == "pt" else np.array(values)
            else:
                data[key] = values
        return data

    def rows(self) -> tuple[dict[str, list[Any]], list[ImageError]]:
        """Each key's array for each image, on the CPU."""
        samples, failed = self.samples()
        columns = {"pixel_values": self.split(samples.cpu().numpy())}
        for error in failed:
            columns["pixel_values"][error.index].fill(0)
        for key in self.pictures[0].facts:
            own = self.masks(None) if key == "pixel_mask" else [p.facts[key] for p in self.pictures]
            columns[key] = list(map(np.asarray, own))
        return columns, failed

    def results(self) -> "Processing":
        return self
