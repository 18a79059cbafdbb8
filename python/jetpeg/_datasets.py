"""Reads the items of any dataset, with their sources undecoded and its transform set aside."""

import copy
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

# torchvision's, so that indices agree with its, and a file of another kind is reported, not unseen.
_EXTENSIONS = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")


def _images_under(folder: str | os.PathLike[str]) -> list[str]:
    return [
        f"{parent}/{name}"
        for parent, _, names in sorted(os.walk(folder, followlinks=True))
        for name in sorted(names)
        if name.lower().endswith(_EXTENSIONS)
    ]


class ImageFolder:
    """Lists root/CLASS/**/FILE, in the order and with the labels of torchvision's ImageFolder."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.classes = sorted(entry.name for entry in Path(root).iterdir() if entry.is_dir())
        self.class_to_idx = {name: label for label, name in enumerate(self.classes)}
        self.samples = [
            (path, label)
            for name, label in self.class_to_idx.items()
            for path in _images_under(Path(root, name))
        ]
        if not self.samples:
            raise FileNotFoundError(f"{os.fspath(root)!r} has no folders with images in them")

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[str, int]:
        return self.samples[index]


def open_folder(root: str | os.PathLike[str]) -> ImageFolder | list[str]:
    """A folder without classes gives its files alone."""
    try:
        return ImageFolder(root)
    except FileNotFoundError:
        if paths := _images_under(root):
            return paths
        raise


def is_iterable(dataset: object) -> bool:
    """As opposed to having indices. Hugging Face's iterables have columns under `[]`."""
    kinds = {kind.__name__ for kind in type(dataset).__mro__}
    return "IterableDataset" in kinds or not hasattr(dataset, "__getitem__")


def items_at(dataset: Any, indices: list[int]) -> list[Any]:  # noqa: ANN401
    if read_all := getattr(dataset, "__getitems__", None):
        return list(read_all(indices))
    return [dataset[index] for index in indices]


class _Mapped:
    def __init__(self, length: int, item_at: Callable[[int], object]) -> None:
        self._length, self._item_at = length, item_at

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> object:
        return self._item_at(index)


def _unchanged(image: object) -> object:
    return image


def _samples_of(dataset: Any, samples: Sequence[Any]) -> object:  # noqa: ANN401
    change = getattr(dataset, "target_transform", None)
    if change is None:
        return samples
    return _Mapped(len(samples), lambda index: (samples[index][0], change(samples[index][1])))


def _without_transform(dataset: Any) -> object:  # noqa: ANN401
    """A copy that shares the data. With a `loader` as torchvision's have, it gives paths."""
    bare = copy.copy(dataset)
    bare.transform = _unchanged
    if callable(getattr(bare, "loader", None)):
        bare.loader = _unchanged
    if hasattr(getattr(bare, "transforms", None), "transform"):  # of image and target together
        bare.transforms = copy.copy(bare.transforms)
        bare.transforms.transform = None
    return bare


def _joined(dataset: Any, has_key: bool) -> tuple[object, object]:  # noqa: ANN401
    parts, transforms = zip(*(take_apart(part, has_key) for part in dataset.datasets), strict=True)
    if len(set(map(repr, transforms))) > 1:
        raise ValueError("the parts of a ConcatDataset must have one transform")
    return torch.utils.data.ConcatDataset(parts), transforms[0]


def take_apart(dataset: Any, has_key: bool) -> tuple[Any, object]:  # noqa: ANN401
    """Gives a dataset of the items as they are before the transform, and that transform or None."""
    package, kind = type(dataset).__module__.partition(".")[0], type(dataset).__name__
    if (package, kind) == ("torch", "Subset"):
        whole, transform = take_apart(dataset.dataset, has_key)
        return torch.utils.data.Subset(whole, dataset.indices), transform
    if (package, kind) == ("torch", "ConcatDataset"):
        return _joined(dataset, has_key)
    if package == "pyarrow":
        return _Mapped(len(dataset), lambda index: dataset.slice(index, 1).to_pylist()[0]), None
    transform = getattr(dataset, "transform", None)
    if getattr(transform, "__self__", None) is dataset:  # a method, such as a data frame's
        transform = None
    reader = getattr(dataset, "reader", None)  # of timm's ImageDataset
    holder: Any = reader if type(reader).__name__ == "ReaderImageFolder" else dataset
    if hasattr(holder, "samples") and not has_key and not isinstance(holder.samples, int):
        return _samples_of(dataset, holder.samples), transform
    return (dataset, None) if transform is None else (_without_transform(dataset), transform)
