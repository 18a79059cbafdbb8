"""Which formats a call reads, and the sources that the library cannot read by itself.

The extension asks a Reader about each of those, and gets a Picture.
"""

import functools
import importlib.util
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, get_args

import numpy as np

from . import _native
from ._array import Array
from ._call import asarray
from ._errors import ARGUMENT, NOT_JPEG
from ._fields import NO_BATCH
from ._names import CODECS, Color, Colors, choose, color_of

NEVER_PILLOWS = ("jpeg", "png", "webp", "pnm")  # the first of CODECS, which the library reads

Formats = str | Iterable[str] | None

_ALL_CODECS = 0x7FFFFFFF
_NO_CODEC = 1 << 30  # since an empty set would stand for JPEG
_ALIASES = {"jpg": "jpeg", "ppm": "pnm", "pgm": "pnm", "pbm": "pnm", "tif": "tiff", "heif": "heic"}
_ARRAY_MARKS = ("__dlpack__", "__array_interface__", "__cuda_array_interface__")
_SIGNATURE_BYTES = 64


class Picture(NamedTuple):
    """A decoded source, or the reason that there is none. In the order of take_picture in C."""

    pixels: Array | None  # in host memory
    orientation: int = 0
    status: int = 0
    message: str = ""


def refusal(status: int, message: str) -> Picture:
    return Picture(None, 0, status, message)


def usual_name(name: str) -> str:
    return _ALIASES.get(name.lower(), name.lower())


@functools.cache
def pillow() -> ModuleType | None:
    """Gives `_pillow`, if Pillow is installed. It is imported only when a source needs it."""
    is_installed = importlib.util.find_spec("PIL")
    return importlib.import_module("._pillow", __package__) if is_installed else None


def _adopt_array(item: Any) -> bytes | Picture:  # noqa: ANN401
    """A row of bytes is a file if it has one axis or starts as a file does. The rest are pixels."""
    shape = tuple(getattr(item, "shape", ()))
    if sum(side > 1 for side in shape) <= 1 and str(getattr(item, "dtype", "")).endswith("uint8"):
        flat = np.asarray(item.cpu() if hasattr(item, "cpu") else item).tobytes()
        if len(shape) == 1 or _native.identify(flat[:_SIGNATURE_BYTES]) >= 0:
            return flat
    try:
        pixels = asarray(item).to("cpu")
    except ValueError as error:
        return refusal(ARGUMENT, str(error))
    if pixels._batch != NO_BATCH:
        return refusal(ARGUMENT, "a source is one picture, not a batch")
    return Picture(pixels)


class Reader(NamedTuple):
    """How one call reads its sources. The extension takes `codecs` by its place, the first."""

    codecs: int = _ALL_CODECS
    background: int = 0  # the bytes of a jp_background, from the lowest
    names: frozenset[str] | None = None  # of the formats; None for all
    orient: bool = True
    strict: bool = False
    color: int = 0  # a jp_colors

    def adopt(self, item: Any, index: int) -> bytes | Picture:  # noqa: ANN401
        """Takes what is neither a path nor a flat buffer, and gives a file or its picture."""
        if item is None:
            return refusal(ARGUMENT, "the source is None")
        images = sys.modules.get("PIL.Image")
        if images and isinstance(item, images.Image) and (module := pillow()):
            picture: Picture = module.picture_of(item, self)
            return picture
        if isinstance(item, memoryview):
            return _adopt_array(np.asarray(item))
        if any(hasattr(type(item), mark) for mark in _ARRAY_MARKS):
            return _adopt_array(item)
        raise TypeError(
            f"source {index} is a {type(item)!r}, not a path, bytes, a buffer or a picture"
        )

    def read(self, strangers: list[tuple[int, Any]]) -> list[tuple[int, Picture]]:
        """Takes files of no codec of the library's, and gives those of which it knows more."""
        if self.names and self.names.issubset(NEVER_PILLOWS):
            return []
        indices, files = zip(*strangers, strict=True)
        module = pillow()
        pictures = module.read_all(files, self) if module else map(self._without_pillow, files)
        return [(index, own) for index, own in zip(indices, pictures, strict=True) if own]

    def _without_pillow(self, file: Any) -> Picture | None:  # noqa: ANN401
        codec = _native.identify(start_of(file))
        if codec < CODECS.index("gif") or not self.codecs >> codec & 1:
            return None
        return refusal(NOT_JPEG, f"the file is a {CODECS[codec].upper()} image, which needs Pillow")


def start_of(file: Any) -> bytes:  # noqa: ANN401
    """Gives nothing for a path that is no regular file, which the library will explain."""
    with suppress(TypeError):
        return bytes(memoryview(file).cast("B")[:_SIGNATURE_BYTES])
    path = Path(os.fsdecode(file))
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as opened:
                return opened.read(_SIGNATURE_BYTES)
    return b""


def reader_for(
    formats: Formats, background: Color | None, orient: bool, strict: bool, color: Colors = "stored"
) -> Reader:
    colors = choose("color", color, get_args(Colors))
    levels = None if background is None else color_of("background", background)
    behind = 0 if levels is None else int.from_bytes([1, *levels], "little")
    if formats is None:
        return Reader(_ALL_CODECS, behind, None, orient, strict, colors)
    names = frozenset(map(usual_name, [formats] if isinstance(formats, str) else formats))
    unknown = names.difference(CODECS)
    if unknown and (module := pillow()):
        unknown -= module.safe_formats().keys()
    if unknown or not names:
        raise ValueError(
            f"formats is {formats!r}, but must name some of {', '.join(CODECS)} or Pillow's formats"
        )
    codecs = sum(1 << number for number, name in enumerate(CODECS) if name in names)
    return Reader(codecs or _NO_CODEC, behind, names, orient, strict, colors)
