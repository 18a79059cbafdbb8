"""The image processors of transformers, as views. Sizes come from that library's own functions."""

import functools
import importlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import transformers
from transformers import image_processing_utils, image_transforms, image_utils

from ._steps import LARGEST_SIDE, Kind

Settings = Any  # a processor's options as attributes, and its jp_filter as `filter`
Size = tuple[int, int]  # height and width

_ONE_PIECE = (0, 0, 0, 0)  # a jp_patches, in the order of its fields


class View(NamedTuple):
    height: int
    width: int
    steps: tuple[tuple[int, int, int, int, int], ...] = ()  # kind, x, y, width and height
    patches: tuple[int, int, int, int] = _ONE_PIECE

    def resized(self, height: int, width: int) -> Self:
        if not 0 < min(height, width) <= max(height, width) <= 1 << 24:
            raise ValueError(f"the processor would resize it to {width}x{height}")
        return type(self)(height, width, (*self.steps, (Kind.RESIZE, 0, 0, width, height)))

    def cropped(self, x: int, y: int, height: int, width: int) -> Self:
        """What lies beyond the picture is black."""
        return type(self)(height, width, (*self.steps, (Kind.CROP, x, y, width, height)))

    def centre(self, height: int, width: int) -> Self:
        return self.cropped((self.width - width) // 2, (self.height - height) // 2, height, width)

    def padded(self, height: int, width: int) -> Self:
        """With zeros after the normalisation, to the right and below."""
        if height < self.height or width < self.width:
            raise ValueError(f"at {self.width}x{self.height} it is larger than pad_size")
        margins = (self.width, 0), (0, self.height)
        erasings = [
            (Kind.ERASE, x, y, width, height) for x, y in margins if x < width and y < height
        ]
        grown = self.cropped(0, 0, height, width)
        return grown._replace(steps=(*grown.steps, *erasings))

    def in_tiles(self, height: int, width: int) -> Self:
        return self._replace(patches=(width, height, 1, 1))

    def count_samples(self) -> int:
        return 3 * self.height * self.width * (self.patches[3] or 1)


class Picture(NamedTuple):
    """What one image becomes: views that follow each other in memory, and make up `shape`."""

    views: list[View]
    shape: tuple[int, ...]
    facts: dict[str, Any]  # its entries under the result's other keys

    def checked(self) -> Self:
        if any(max(view.height, view.width) > LARGEST_SIDE for view in self.views):
            raise ValueError(f"the processor would give it a side over {LARGEST_SIDE}")
        return self


def _whole(view: View) -> Picture:
    return Picture([view], (3, view.height, view.width), {})


class Family(NamedTuple):
    picture: Callable[[Settings, View], Picture]
    # Takes the batch's pictures, and gives the function that pads one of them.
    padding: Callable[[Settings, list[Picture]], Callable[[Picture], Picture]] | None = None
    is_joined: bool = False  # the pictures' first axes make up one


# ---- Resizing and cropping


def _resized(settings: Settings, view: View) -> View:
    size, old = settings.size, (view.height, view.width)
    if size.shortest_edge and size.longest_edge:
        limits = size.shortest_edge, size.longest_edge
        return view.resized(*image_transforms.get_size_with_aspect_ratio(old, *limits))
    if size.shortest_edge:
        return _with_shorter_side(view, size.shortest_edge)
    if size.max_height and size.max_width:
        limits = size.max_height, size.max_width
        return view.resized(*image_utils.get_image_size_for_max_height_width(old, *limits))
    return view.resized(size.height, size.width)


def _with_shorter_side(view: View, side: int) -> View:
    shorter = min(view.height, view.width)
    return view.resized(side * view.height // shorter, side * view.width // shorter)


def _cropped(settings: Settings, view: View) -> View:
    crop = settings.crop_size
    return view.centre(crop.height, crop.width) if settings.do_center_crop else view


def _plain_view(settings: Settings, view: View) -> View:
    return _cropped(settings, _resized(settings, view) if settings.do_resize else view)


def _convnext(settings: Settings, view: View) -> Picture:
    side = settings.size.shortest_edge
    if settings.do_resize and side < 384:
        view = _with_shorter_side(view, int(side / settings.crop_pct)).centre(side, side)
    elif settings.do_resize:
        view = view.resized(side, side)
    return _whole(_cropped(settings, view))


def _detr(settings: Settings, view: View) -> Picture:
    view = _resized(settings, view) if settings.do_resize else view
    return _whole(view)._replace(facts={"pixel_mask": view[:2]} if settings.do_pad else {})


def _to_one_size(settings: Settings, pictures: list[Picture]) -> Callable[[Picture], Picture]:
    height, width = (max(picture.shape[axis] for picture in pictures) for axis in (1, 2))
    if settings.pad_size:
        height, width = settings.pad_size.height, settings.pad_size.width
    return lambda picture: Picture(
        [picture.views[0].padded(height, width)], (3, height, width), picture.facts
    )


# ---- Patches and tiles


@functools.cache
def _function_of(model: str, name: str) -> Any:  # noqa: ANN401
    module = importlib.import_module(f"transformers.models.{model}.image_processing_pil_{model}")
    return getattr(module, name)


def _qwen2_vl(settings: Settings, view: View) -> Picture:
    side, merge, repeats = settings.patch_size, settings.merge_size, settings.temporal_patch_size
    if settings.do_resize:
        limits = side * merge, settings.size.shortest_edge, settings.size.longest_edge
        view = view.resized(*_function_of("qwen2_vl", "smart_resize")(*view[:2], *limits))
    if view.height % (side * merge) or view.width % (side * merge):
        raise ValueError(f"its sides are not multiples of {side * merge}")
    rows, columns = view.height // side, view.width // side
    return Picture(
        [view._replace(patches=(side, side, merge, repeats))],
        (rows * columns, 3 * repeats * side * side),
        {"image_grid_thw": [1, rows, columns]},
    )


def _tiled(views: list[View], tile: Size, facts: dict[str, Any]) -> Picture:
    count = sum(view.height * view.width for view in views) // (tile[0] * tile[1])
    return Picture(views, (count, 3, *tile), facts)


def _llava_tiles(settings: Settings, canvas: View, side: int) -> list[View]:
    """The original takes each tile through its resize and crop, which mostly change nothing."""
    is_even = not (canvas.height % side or canvas.width % side)
    if is_even and all(
        step[3:] == (side, side) for step in _plain_view(settings, View(side, side)).steps
    ):
        return [canvas.in_tiles(side, side)]
    tiles = (
        canvas.cropped(x, y, min(side, canvas.height - y), min(side, canvas.width - x))
        for y in range(0, canvas.height, side)
        for x in range(0, canvas.width, side)
    )
    return [_plain_view(settings, tile) for tile in tiles]


def _llava_next(settings: Settings, view: View) -> Picture:
    size, old = settings.size, view[:2]
    side = (settings.crop_size and settings.crop_size.height) or size.height or size.shortest_edge
    best = image_processing_utils.select_best_resolution(old, settings.image_grid_pinpoints)
    shaped = SimpleNamespace(shape=(3, *old))
    inner = view.resized(
        *image_processing_utils.get_patch_output_size(
            shaped, best, image_utils.ChannelDimension.FIRST
        )
    )
    canvas = inner.cropped(-((best[1] - inner.width) // 2), -((best[0] - inner.height) // 2), *best)
    small = view.resized(size.height or size.shortest_edge, size.width or size.shortest_edge)
    views = [_plain_view(settings, small), *_llava_tiles(settings, canvas, side)]
    if any(
        (tile.patches[1::-1] if tile.patches[0] else tile[:2]) != views[0][:2] for tile in views
    ):
        raise ValueError("the processor's tiles differ in size")
    return _tiled(views, views[0][:2], {"image_sizes": old})


def _to_one_count(settings: Settings, pictures: list[Picture]) -> Callable[[Picture], Picture]:
    most = max(picture.shape[0] for picture in pictures)

    def pad(picture: Picture) -> Picture:
        count, _, height, width = picture.shape
        blank = View(1, 1).cropped(0, 0, 1, 1).cropped(0, 0, height, width)
        blank = blank._replace(steps=(*blank.steps, (Kind.ERASE, 0, 0, width, height)))
        return _tiled(picture.views + [blank] * (most - count), (height, width), picture.facts)

    return pad


def _got_ocr2(settings: Settings, view: View) -> Picture:
    """InternVL's too."""
    if not (settings.crop_to_patches and settings.max_patches > 1):
        view = _resized(settings, view) if settings.do_resize else view
        return _tiled([view], view[:2], {"num_patches": 1})
    tile, limits = (
        (settings.size.height, settings.size.width),
        (settings.min_patches, settings.max_patches),
    )
    columns, rows = _function_of("got_ocr2", "get_optimal_tiled_canvas")(view[:2], tile, *limits)
    views = [view.resized(rows * tile[0], columns * tile[1]).in_tiles(*tile)]
    if rows * columns > 1:
        views.append(view.resized(*tile))
    return _tiled(views, tile, {"num_patches": rows * columns + len(views) - 1})


# ---- Telling which it is

_PLAIN = Family(lambda settings, view: _whole(_plain_view(settings, view)), _to_one_size)
_FAMILIES = {
    "ConvNextImageProcessor": Family(_convnext),
    "DetrImageProcessor": Family(_detr, _to_one_size),
    "GotOcr2ImageProcessor": Family(_got_ocr2, is_joined=True),
    "LlavaNextImageProcessor": Family(_llava_next, _to_one_count),
    "Qwen2VLImageProcessor": Family(_qwen2_vl, is_joined=True),
}


def _only_has_defaults(kind: type) -> bool:
    """As ViT's, CLIP's, SigLIP's and DINOv2's do, which leave all the work to their base."""
    methods = (
        name for name, value in vars(kind).items() if callable(value) and name != "valid_kwargs"
    )
    is_bare = all(name.startswith(("__init__", "post_process")) for name in methods)
    return is_bare and [base.__name__ for base in kind.__bases__] == ["PilBackend"]


def family_of(processor: object) -> Family:
    kind = type(processor)
    name = kind.__name__.removesuffix("Pil").removesuffix("Fast")
    if kind.__module__.startswith("transformers.models."):
        if name in _FAMILIES:
            return _FAMILIES[name]
        if (twin := getattr(transformers, f"{name}Pil", None)) and _only_has_defaults(twin):
            return _PLAIN
    raise ValueError(f"{kind.__name__} is not an image processor that jetpeg can stand in for")
