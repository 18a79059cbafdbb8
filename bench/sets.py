"""A set: the JPEG files of one folder, with Pillow's pixels, which are libjpeg-turbo's."""

import functools
import io
import math
import sys
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]
Item = TypeVar("Item")

# Every caller holds outputs for the whole set, so these bound the benchmark's memory.
MOST_FILES, ENOUGH_RGB_BYTES = 1024, 256e6
Image.MAX_IMAGE_PIXELS = 1 << 28  # jetpeg's default limit


class Photo(NamedTuple):
    path: Path
    data: bytes
    rgb: Pixels


Photos = list[Photo]


def spread(items: list[Item]) -> list[Item]:
    """Steps of about the golden section visit every item once, and any run is a fair sample."""
    count = len(items)
    step = next(n for n in range(int(count * 0.618), count + 2) if math.gcd(n, count) == 1)
    return [items[i * step % count] for i in range(count)]


def repeated(items: list[Item], count: int, first: int = 0) -> list[Item]:
    return [items[i % len(items)] for i in range(first, first + count)]


def rgb_of(data: bytes) -> Pixels:
    return np.asarray(Image.open(io.BytesIO(data), formats=["JPEG"]).convert("RGB"))


def saved(picture: Image.Image, codec: str = "JPEG", **options: object) -> bytes:
    file = io.BytesIO()
    picture.save(file, codec, **options)
    return file.getvalue()


@functools.cache
def load(folder: Path) -> Photos:
    """Takes an even sample of a large folder, and names each file that it leaves out."""
    photos: Photos = []
    for path in spread(sorted(filter(Path.is_file, folder.rglob("*"))))[:MOST_FILES]:
        if sum(photo.rgb.size for photo in photos) >= ENOUGH_RGB_BYTES:
            break
        try:
            data = path.read_bytes()
            photos.append(Photo(path.resolve(), data, rgb_of(data)))
        except (OSError, Image.DecompressionBombError):
            print(f"leaving out {str(path)!r}: Pillow does not read it as JPEG", file=sys.stderr)
    # A batch is rarely a multiple of the set, and its remainder must favour no side.
    return spread(sorted(photos, key=lambda photo: len(photo.data)))
