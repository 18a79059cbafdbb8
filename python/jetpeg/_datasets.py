"""Reads the items of any dataset, with their sources undecoded and its transform set aside."""

import copy
import functools
import os
from collections.abc import Callable, Sequence, Sized
from pathlib import Path
from typing import Any

import torch

from ._errors import warn_caller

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
    def __init__(self, rows: Sized, item_at: Callable[[Any, int], object]) -> None:
        self._rows, self._item_at = rows, item_at

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> object:
        return self._item_at(self._rows, index)


def _arrow_row(rows: Any, index: int) -> object:  # noqa: ANN401
    return rows.slice(index, 1).to_pylist()[0]


def _relabelled(change: Callable[[Any], object], samples: Sequence[Any], index: int) -> object:
    source, label = samples[index]
    return source, change(label)


def _unchanged(*inputs: object) -> object:
    return inputs if len(inputs) > 1 else inputs[0]


def _samples_of(dataset: Any, samples: Sequence[Any]) -> object:  # noqa: ANN401
    change = getattr(dataset, "target_transform", None)
    return samples if change is None else _Mapped(samples, functools.partial(_relabelled, change))


def _transform_name(dataset: object) -> str | None:
    """`transforms` is for image and target together. A method, such as a data frame's, is none."""
    for name in ("transform", "transforms"):
        found = getattr(dataset, name, None)
        is_own = getattr(found, "__self__", None) is dataset
        if callable(found) and not is_own and type(found).__name__ != "StandardTransform":
            return name
    return None


def _without_transform(dataset: Any, name: str) -> object:  # noqa: ANN401
    """A copy that shares the data. With a `loader` as torchvision's have, it gives paths."""
    bare = copy.copy(dataset)
    setattr(bare, name, _unchanged)
    if callable(getattr(bare, "loader", None)):
        bare.loader = _unchanged
    if type(getattr(bare, "transforms", None)).__name__ == "StandardTransform":
        bare.transforms = type(bare.transforms)(None, bare.transforms.target_transform)
    return bare


def _joined(dataset: Any, has_key: bool) -> tuple[object, object]:  # noqa: ANN401
    parts, transforms = zip(*(take_apart(part, has_key) for part in dataset.datasets), strict=True)
    if len(set(map(repr, transforms))) > 1:
        raise ValueError("the parts of a ConcatDataset must have one transform")
    return torch.utils.data.ConcatDataset(parts), transforms[0]


def _warn_of_own_items(kind: type) -> None:
    folder = next((base for base in kind.__mro__ if base.__name__ == "DatasetFolder"), None)
    if folder and getattr(kind, "__getitem__", None) is not vars(folder).get("__getitem__"):
        words = f"{kind.__name__}.__getitem__ is not called, since its `samples` are read"
        warn_caller(UserWarning(f"{words}: give key=0 to have it called, with paths for images"))


def take_apart(dataset: Any, has_key: bool) -> tuple[Any, object]:  # noqa: ANN401
    """Gives a dataset of the items as they are before the transform, and that transform or None."""
    package, kind = type(dataset).__module__.partition(".")[0], type(dataset).__name__
    if (package, kind) == ("torch", "Subset"):
        whole, transform = take_apart(dataset.dataset, has_key)
        return torch.utils.data.Subset(whole, dataset.indices), transform
    if (package, kind) == ("torch", "ConcatDataset"):
        return _joined(dataset, has_key)
    if package == "pyarrow":
        return _Mapped(dataset, _arrow_row), None
    name = _transform_name(dataset)
    transform = getattr(dataset, name) if name else None
    reader = getattr(dataset, "reader", None)  # of timm's ImageDataset
    holder: Any = reader if type(reader).__name__ == "ReaderImageFolder" else dataset
    if hasattr(holder, "samples") and not has_key and not isinstance(holder.samples, int):
        _warn_of_own_items(type(dataset))
        return _samples_of(dataset, holder.samples), transform
    return _without_transform(dataset, name) if name else dataset, transform
