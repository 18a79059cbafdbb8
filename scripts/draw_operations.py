"""Draws the pictures of docs/operations.md and docs/resizing.md with the library itself.

Usage: draw_operations.py LIBJETPEG_SO OUTPUT_FOLDER
"""

import ctypes as c
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Pixels = NDArray[Any]
Panels = dict[str, Pixels]

WIDTH, HEIGHT = 112, 84
ONE = c.c_size_t(1)
RGB, BGR, GRAY, YUV = 0, 1, 6, 7
FILTERS = {"nearest": 1, "box": 2, "bilinear": 3, "Hamming": 4, "bicubic": 5, "Lanczos": 6}
WARP_FILTERS = {"nearest": 1, "bilinear": 3, "bicubic": 5, "Lagrange": 7, "Lanczos": 6}
BORDERS = ["constant", "untouched", "replicate", "reflect", "reflect 101", "blend"]
ORIENTATIONS = [
    "copy",
    "mirror left-right",
    "half turn",
    "mirror top-bottom",
    "transpose",
    "clockwise",
    "transverse",
    "counter-clockwise",
]

# jetpeg.h's structs, as far as the pictures need them.
PLANE = np.dtype([("data", "u8"), ("offset", "u8"), ("pitch", "u8"), ("subsample", "2u4")])
IMAGE = np.dtype(
    [("size", "2u4"), ("format", "u4"), ("sample", "3u4"), ("planes", PLANE, 4), ("rest", "5u8")]
)
CONTEXT_OPTIONS_WORDS = 12
WARP_OPTIONS = np.dtype("u8, u4, u4, 4f4, 10u8")
THRESHOLD_OPTIONS = np.dtype("u8, u4, (4,4)f4, u4")
RESIZE_OPTIONS = np.dtype("u8, u4, u4, u1, 7u1")


def record(kind: np.dtype[Any], *fields: object) -> Pixels:
    return np.array([(kind.itemsize, *fields)], kind)


def image_of(*planes: Pixels, layout: int | None = None) -> Pixels:
    image = np.zeros(1, IMAGE)
    height, width = planes[0].shape[:2]
    image["size"] = width, height
    image["format"] = layout or (RGB if planes[0].ndim == 3 else GRAY)
    image["sample"][0, 0] = 2 if planes[0].dtype == np.float32 else 0
    for i, plane in enumerate(planes):
        image["planes"][0, i] = plane.ctypes.data, 0, plane.strides[0], width // plane.shape[1]
    return image


def canvas(width: int = WIDTH, height: int = HEIGHT) -> Pixels:
    """A chequered destination, which shows the pixels that a call leaves alone."""
    y, x = np.indices((height, width, 3))[:2]
    return np.asarray(200 + (x // 7 + y // 7) % 2 * 40, np.uint8)


def source_picture() -> Pixels:
    y, x = np.indices((HEIGHT, WIDTH)) // 7
    picture = Image.fromarray(np.dstack([x * 17, y * 20 + 20, 240 - x * 12]).astype(np.uint8))
    pen = ImageDraw.Draw(picture)
    for bar in (20, 12, 32, 70), (20, 12, 62, 22), (20, 36, 50, 45):
        pen.rectangle(bar, fill="white")
    pen.ellipse((68, 42, 98, 72), fill="gold", outline="black", width=2)
    return np.array(picture)


class Painter:
    """Has a method for each picture."""

    def __init__(self, library: str) -> None:
        self.library = c.CDLL(library)
        self.library.jp_last_error.restype = c.c_char_p
        self.source = source_picture()
        context, self.stream = c.c_void_p(), c.c_void_p()
        cpu = c.create_string_buffer(b"cpu")
        options = np.zeros(CONTEXT_OPTIONS_WORDS, np.uint64)
        options[1] = c.addressof(cpu)
        self.call("context_create", options, c.byref(context))
        self.call("stream_create", context, c.byref(self.stream))

    def call(self, name: str, *arguments: object) -> None:
        passed = [a.ctypes if isinstance(a, np.ndarray) else a for a in arguments]
        if getattr(self.library, f"jp_{name}")(*passed) < 0:
            sys.exit(f"jp_{name}: {self.library.jp_last_error().decode()}")

    def apply(self, name: str, to: Pixels, *arguments: object) -> Pixels:
        self.call(name, self.stream, image_of(self.source), image_of(to), *arguments)
        return to

    def warped(self, matrix: object, to: Pixels, kind: int = 5, border: int = 1) -> Pixels:
        options = record(WARP_OPTIONS, kind, border, 40, 0)
        return self.apply("warp", to, np.array(matrix, float), ONE, options)

    def warp(self) -> Panels:
        fitted, turn = image_of(self.source), np.zeros((3, 3))
        self.call("rotation_to_fit", c.c_double(30), image_of(self.source), fitted, turn)
        return {
            "source": self.source,
            "30 degrees, to fit": self.warped(turn, canvas(*fitted["size"][0])),
            "affine": self.warped([[0.7, 0.3, 4], [0, 0.8, 8], [0, 0, 1]], canvas()),
            "perspective": self.warped([[1.5, 0, 4], [0.3, 1, 0], [0.007, 0, 1]], canvas()),
        }

    def remap(self) -> Panels:
        y, x = np.indices((HEIGHT, WIDTH), np.float32)
        maps = x + 5 * np.sin(y / 7), y + 5 * np.sin(x / 11)
        described = np.concatenate([image_of(each) for each in maps])
        x_map, y_map = (np.asarray(2 * each + 12, np.uint8) for each in maps)
        result = self.apply("remap", canvas(), described, ONE, None)
        return {"source": self.source, "x map": x_map, "y map": y_map, "result": result}

    def filters(self) -> Panels:
        zoom = [[7, 2, -560], [-2, 7, -160], [0, 0, 1]]
        return {name: self.warped(zoom, canvas(), kind) for name, kind in WARP_FILTERS.items()}

    def borders(self) -> Panels:
        turn = [[0.45, 0.16, 24], [-0.16, 0.45, 32], [0, 0, 1]]
        return {name: self.warped(turn, canvas(), 3, i) for i, name in enumerate(BORDERS)}

    def orient(self) -> Panels:
        panels = {}
        for number, name in enumerate(ORIENTATIONS, 1):
            to = canvas(HEIGHT, WIDTH) if number > 4 else canvas()
            panels[name] = self.apply("orient", to, np.array([number], np.uint32), ONE)
        return panels

    def threshold(self) -> Panels:
        panels = {"source": self.source}
        for kind, name in enumerate(["binary, 160", "less than 96", "greater than 160", "both"]):
            options = record(THRESHOLD_OPTIONS, kind, [[96], [160], [0], [255]], 0)
            panels[name] = self.apply("threshold", canvas(), ONE, options)
        return panels

    def convert(self) -> Panels:
        swapped, grey = canvas(), np.zeros((HEIGHT, WIDTH), np.uint8)
        y, cb, cr = grey.copy(), grey[::2, ::2].copy(), grey[::2, ::2].copy()
        for to in image_of(swapped, layout=BGR), image_of(grey), image_of(y, cb, cr, layout=YUV):
            self.call("convert", self.stream, image_of(self.source), to, ONE, None)
        return {
            "source": self.source,
            "BGR, shown as RGB": swapped,
            "grey": grey,
            "Y": y,
            "Cb": cb,
            "Cr": cr,
        }

    def resize(self) -> Panels:
        """Shrinks to a quarter, and shows each pixel as a square."""
        choices = {name: (kind, False) for name, kind in FILTERS.items()}
        panels = {"source": self.source}
        for name, (kind, plain) in (choices | {"bicubic, no antialias": (5, True)}).items():
            options = record(RESIZE_OPTIONS, kind, 0, plain, 0)
            small = self.apply("resize", canvas(WIDTH // 4, HEIGHT // 4), None, ONE, options)
            panels[name] = small.repeat(4, 0).repeat(4, 1)
        return panels


def save_row(panels: Panels, path: Path) -> None:
    widths = [max(pixels.shape[1], WIDTH) + 8 for pixels in panels.values()]
    height = max(len(pixels) for pixels in panels.values())
    sheet = Image.new("RGB", (sum(widths), height + 24), "white")
    for i, (name, pixels) in enumerate(panels.items()):
        centre = sum(widths[:i]) + widths[i] // 2
        sheet.paste(
            Image.fromarray(pixels),
            (centre - pixels.shape[1] // 2, 4 + (height - len(pixels)) // 2),
        )
        ImageDraw.Draw(sheet).text((centre, height + 14), name, fill="black", anchor="mm")
    sheet.save(path, optimize=True)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    painter, folder = Painter(sys.argv[1]), Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for name in ["warp", "remap", "filters", "borders", "orient", "threshold", "convert", "resize"]:
        save_row(getattr(painter, name)(), folder / f"{name}.png")


if __name__ == "__main__":
    main()
