"""Finds the source in a dataset's item, and puts batches together in the shape of their items."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch

Key = str | int | None
Images = Any  # a batch, or a list of images; or a list of either, with one for each view

# Hugging Face's usual columns, and the extensions by which WebDataset names its fields.
_KEYS = ("image", "img", "jpg", "jpeg", "png", "webp", "bytes", "path")
_MAP = "map"


class Views(list[Any]):
    """The images of each view, as opposed to a list of images."""


def map_tensors(change: Callable[[torch.Tensor], Any], value: Any) -> Any:  # noqa: ANN401
    if isinstance(value, torch.Tensor):
        return change(value)
    if type(value) is dict:
        return {name: map_tensors(change, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return _like(value, [map_tensors(change, item) for item in value])
    return value


def _like(model: Sequence[Any], fields: list[Any]) -> Sequence[Any]:
    if len(getattr(model, "_fields", ())) == len(fields) > 0:
        return type(model)(*fields)
    return fields if isinstance(model, list) else tuple(fields)


def _place_in(item: object, key: Key) -> Any:  # noqa: ANN401
    """None if the item is itself the source."""
    if key is not None:
        return key
    if isinstance(item, tuple | list) or (type(item) is np.ndarray and item.dtype == object):
        return 0
    if not isinstance(item, Mapping):
        return None
    by_case = {str(name).lower(): name for name in item}
    if found := [by_case[name] for name in _KEYS if name in by_case]:
        return found[0]
    raise ValueError(f"an item has the fields {list(item)}: give the one with its image as key=")


def source_of(item: Any, key: Key) -> Any:  # noqa: ANN401
    place = _place_in(item, key)
    source = item if place is None else item[place]
    if type(source) is dict:  # an image of Hugging Face's that is not decoded
        return source.get("bytes") or source.get("path")
    return source


def _with_image(item: Any, place: Any, image: object, map: object) -> Any:  # noqa: ANN401
    if place is None:
        return image if map is None else (image, map)
    if isinstance(item, Mapping):
        return {**item, place: image} | ({} if map is None else {_MAP: map})
    fields = list(item)
    fields[place] = image
    return _like(item, fields if map is None else [*fields, map])


def _one_of(images: Images, index: int) -> Any:  # noqa: ANN401
    if images is None:
        return None
    return [view[index] for view in images] if isinstance(images, Views) else images[index]


def with_images(items: list[Any], key: Key, images: Images, maps: Images) -> list[Any]:
    """Gives the items as the dataset would have, with its transform."""
    return [
        _with_image(item, _place_in(item, key), _one_of(images, index), _one_of(maps, index))
        for index, item in enumerate(items)
    ]


def _collated(column: Sequence[Any], is_label: bool) -> Any:  # noqa: ANN401
    """A label that is a list of numbers becomes a row, where PyTorch would give a list."""
    if is_label and isinstance(column[0], int | list | tuple):
        with suppress(TypeError, ValueError):  # they are not all numbers, or differ in length
            return torch.from_numpy(np.array(column))
    return torch.utils.data.default_collate(column)


def collate(items: list[Any], key: Key, images: Images, maps: Images) -> Any:  # noqa: ANN401
    fields, place = items[0], _place_in(items[0], key)
    if isinstance(fields, Mapping):
        fields = {
            name: None if name == place else _collated([item[name] for item in items], False)
            for name in fields
        }
    elif place is not None:
        columns = enumerate(zip(*items, strict=True))
        own = place % len(fields)
        collated = [None if n == own else _collated(each, len(fields) == 2) for n, each in columns]
        fields = _like(tuple(fields) if isinstance(fields, list) else fields, collated)
    return _with_image(fields, place, images, maps)
