"""Where a view's steps take the points of its source. Pixel n covers n to n + 1."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ._collation import map_tensors
from ._steps import Kind
from ._translation import Translation


class Trail(NamedTuple):
    """A source's size, and the steps of one of its views."""

    width: int
    height: int
    steps: NDArray[Any]
    translation: Translation


def _moves(trail: Trail) -> Iterator[tuple[NDArray[np.float64], tuple[int, int]]]:
    """Gives each geometric step's matrix, and the height and width after it."""
    width, height = max(trail.width, 1), max(trail.height, 1)
    for step in trail.steps[trail.steps["kind"] <= Kind.AFFINE]:
        matrix, kind = np.eye(3), step["kind"]
        if kind == Kind.CROP:
            matrix[:2, 2] = -step["x"], -step["y"]
        elif kind == Kind.RESIZE:
            matrix[0, 0], matrix[1, 1] = step["width"] / width, step["height"] / height
        elif kind == Kind.MIRROR_LEFT_RIGHT:
            matrix[0] = -1, 0, width
        elif kind == Kind.MIRROR_TOP_BOTTOM:
            matrix[1] = 0, -1, height
        else:
            matrix[:2] = step["values"].reshape(2, 3)
            matrix[:] = np.linalg.inv(matrix)
        width, height = int(step["width"]) or width, int(step["height"]) or height
        yield matrix, (height, width)


def map_of(trail: Trail) -> NDArray[np.float64]:
    whole = np.eye(3)
    for matrix, _ in _moves(trail):
        whole = matrix @ whole
    return whole


def _moved_points(points: torch.Tensor, matrix: NDArray[np.float64]) -> torch.Tensor:
    return points @ torch.from_numpy(matrix[:2, :2].T) + torch.from_numpy(matrix[:2, 2])


def _moved_boxes(boxes: Any, trail: Trail) -> Any:  # noqa: ANN401
    """As in torchvision, each step gives upright boxes that are clamped to its picture."""
    from torchvision import tv_tensors
    from torchvision.transforms.v2.functional import convert_bounding_box_format as convert

    if boxes.shape[-1] != 4:
        raise ValueError(f"rotated boxes, such as {boxes.format.name}, cannot follow a transform")
    upright, size = tv_tensors.BoundingBoxFormat.XYXY, (trail.height, trail.width)
    moved = convert(boxes.as_subclass(torch.Tensor).double(), boxes.format, upright)
    for matrix, size in _moves(trail):
        corners = _moved_points(moved[:, [[0, 1], [2, 1], [2, 3], [0, 3]]], matrix)
        moved = torch.cat([corners.amin(1), corners.amax(1)], 1)
        if getattr(boxes, "clamping_mode", "soft"):
            moved = moved.clamp(min=0).minimum(torch.tensor(size[::-1] * 2))
    moved = convert(moved, upright, boxes.format).to(boxes.dtype)
    return tv_tensors.wrap(moved, like=boxes, canvas_size=size)


def _follows_steps(value: object) -> bool:
    return any(
        kind.__name__ in ("BoundingBoxes", "KeyPoints", "Mask") for kind in type(value).__mro__
    )


def _moved(trail: Trail, value: Any) -> Any:  # noqa: ANN401
    from torchvision import tv_tensors

    if not _follows_steps(value):
        return value
    if isinstance(value, tv_tensors.Mask):
        raise ValueError("a Mask cannot follow a transform: move it yourself, with maps=True")
    if tuple(value.canvas_size) != (trail.height, trail.width):
        raise ValueError(
            f"{type(value).__name__} have the canvas_size {tuple(value.canvas_size)}, but their "
            f"picture's is {(trail.height, trail.width)}"
        )
    if isinstance(value, tv_tensors.BoundingBoxes):
        return _moved_boxes(value, trail)
    size = [value.canvas_size, *(size for _, size in _moves(trail))][-1]
    points = _moved_points(value.as_subclass(torch.Tensor).double(), map_of(trail))
    return tv_tensors.wrap(points.to(value.dtype), like=value, canvas_size=size)


def with_boxes_moved(items: list[Any], trails: Iterable[list[Trail]]) -> list[Any]:
    """Moves the tv_tensors of items that are like the first, each by the trail of its one view."""
    tensors: list[torch.Tensor] = []
    map_tensors(tensors.append, items[0])
    if not any(map(_follows_steps, tensors)):
        return items
    results = []
    for item, (trail, *others) in zip(items, trails, strict=True):
        if others:
            raise ValueError(
                "boxes cannot follow several views: move them yourself, with maps=True"
            )
        result = map_tensors(functools.partial(_moved, trail), item)
        for transform in trail.translation.for_boxes:
            result = transform(result)
        results.append(result)
    return results
