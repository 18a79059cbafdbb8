"""The words that callers use for the enums of jetpeg.h, and the checks of plain arguments.

A table without numbers is in its enum's order.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Literal, TypeGuard, TypeVar, cast, get_args

import numpy as np

Format = Literal["rgb", "bgr", "rgba", "bgra", "gray"]
Layout = Literal["hwc", "chw"]
Filter = Literal["nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"]
Route = Literal["auto", "gpu", "cpu", "hybrid", "hardware"]
Subsampling = Literal["444", "422", "420", "440", "411", "410", "gray"]
Colors = Literal["stored", "srgb"]
FileFormat = Literal["jpeg", "png", "webp", "pnm"]
Color = int | Sequence[int] | Literal["white", "black", "gray"]
Errors = Literal["raise", "return"]
PerChannel = float | Sequence[float]
Sides = int | Sequence[int]

FILTERS = (None, *get_args(Filter))
PILLOWS = (13, 12)
ROUTES = get_args(Route)
SUBSAMPLINGS = (None, *get_args(Subsampling))
SAMPLES = ("uint8", "uint16", "float32", "float16", "bfloat16")
PROCESSES = ("baseline", "extended", "progressive", "lossless", "other")
COLOR_SPACES = ("unknown", "gray", "ycbcr", "rgb", "cmyk", "ycck")
METADATA = ("exif", "icc", "xmp", "iptc", "comment", "density", "location")  # a bit each
CODECS = ("jpeg", "png", "webp", "pnm", "heic", "avif", "gif", "bmp", "tiff", "jpeg2000", "jxl")
_COLORS = {"white": 255, "black": 0, "gray": 128}

SAMPLE_BYTES = (1, 2, 4, 2, 2)
CHANNELS = {"rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4, "gray": 1}
# By name, and by whether each channel has a plane of its own.
FORMATS = {
    ("rgb", False): 0,
    ("bgr", False): 1,
    ("rgba", False): 2,
    ("bgra", False): 3,
    ("rgb", True): 4,
    ("bgr", True): 5,
    ("gray", True): 6,
    ("gray", False): 6,
    ("rgba", True): 9,
    ("bgra", True): 10,
}
_FORMAT_WORDS = get_args(Format)
FORMAT_NAMES = {number: key for key, number in FORMATS.items()}
DEVICE_MEMORY, HOST_MEMORY = 0, 1

Checked = TypeVar("Checked")


def checked_once(check: Callable[..., Checked]) -> Callable[..., Checked]:
    """Remembers what `check` makes of its options, which must be immutable if they have a hash."""
    remembered = functools.lru_cache(typed=True)(check)

    def look_up(*options: object) -> Checked:
        try:
            return remembered(*options)
        except TypeError:  # an option without a hash, or one that `check` is about to name
            pass
        return check(*options)

    return look_up


def choose(what: str, value: object, names: Sequence[object]) -> int:
    """Returns the place of `value` among `names`."""
    if value not in names:
        listed = ", ".join(repr(name) for name in names if name is not None)
        raise ValueError(f"{what} is {value!r}, but must be one of {listed}")
    return names.index(value)


def choose_format(name: str, planar: bool) -> int:
    choose("format", name, _FORMAT_WORDS)
    return FORMATS[name, planar]


@checked_once
def choose_sample(dtype: object) -> int:
    """Takes a name, or a type of NumPy, PyTorch or JAX."""
    name = np.dtype(dtype).name if isinstance(dtype, type) else str(dtype)
    return choose("dtype", name.removeprefix("torch."), SAMPLES)


def whole(what: str, value: int, lowest: int, highest: int = 1 << 24) -> int:
    """Checks a number that C would otherwise wrap around."""
    if not isinstance(value, int | np.integer) or not lowest <= value <= highest:
        raise ValueError(f"{what} is {value!r}, but must be an integer from {lowest} to {highest}")
    return int(value)


def is_pair(size: object) -> TypeGuard[Sequence[int]]:
    """Tells (height, width), right or wrong, from one number."""
    return isinstance(size, Sequence) or (isinstance(size, np.ndarray) and size.ndim > 0)


def height_and_width(what: str, size: Sides) -> tuple[int, int]:
    sides = tuple(size) if is_pair(size) else (cast(int, size),) * 2
    if len(sides) != 2:
        raise ValueError(f"{what} is {size!r}, but must be a number or (height, width)")
    return whole(what, sides[0], 1), whole(what, sides[1], 1)


def per_channel(what: str, value: PerChannel, channels: int, length: int) -> tuple[float, ...]:
    """Takes one number or one for each channel, and fills an array of `length` in C."""
    values = np.asarray(value, float)
    if values.shape not in ((), (1,), (channels,)):
        raise ValueError(f"{what} is {value!r}, but must be one number or {channels}")
    return tuple(np.resize(values, length).tolist())


def color_of(what: str, color: Color) -> list[int]:
    if isinstance(color, str):
        choose(what, color, list(_COLORS))
        color = _COLORS[color]
    return [whole(what, round(level), 0, 255) for level in per_channel(what, color, 3, 3)]
