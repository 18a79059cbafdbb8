#!/usr/bin/env python3
"""Draws docs/pictures/thumbnails.png: a careless thumbnail beside jetpeg's."""

import io
import runpy
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageDraw

import jetpeg

ROOT, SIDE = Path(__file__).parents[1], 240
ADOBE_RGB = runpy.run_path(str(ROOT / "tests/python/profiles.py"))["ADOBE_RGB"]


def scene() -> Image.Image:
    sky = np.linspace((20, 90, 230), (255, 150, 40), 960).astype(np.uint8)
    image = Image.fromarray(sky[:, None].repeat(960, axis=1))
    draw = ImageDraw.Draw(image)
    draw.ellipse((640, 120, 840, 320), (255, 220, 0))
    draw.ellipse((-400, 700, 1400, 1500), (0, 170, 50))
    draw.rectangle((200, 540, 480, 780), (235, 20, 30))
    draw.polygon((160, 540, 340, 380, 520, 540), (110, 30, 140))
    return image


def as_from_a_camera(image: Image.Image) -> bytes:
    adobe, exif, file = io.BytesIO(ADOBE_RGB), Image.Exif(), io.BytesIO()
    stored = ImageCms.profileToProfile(image.rotate(90), ImageCms.createProfile("sRGB"), adobe)
    assert stored
    exif[0x0112] = 6
    stored.save(file, "JPEG", quality=95, exif=exif, icc_profile=ADOBE_RGB)
    return file.getvalue()


def main() -> None:
    file, both = as_from_a_camera(scene()), Image.new("RGB", (2 * SIDE + 16, SIDE), "white")
    both.paste(Image.open(io.BytesIO(file)).resize((SIDE, SIDE)))
    right = jetpeg.thumbnail(file, SIDE, format="png", device="cpu")
    both.paste(Image.open(io.BytesIO(right)), (SIDE + 16, 0))
    both.save(ROOT / "docs/pictures/thumbnails.png", optimize=True)


if __name__ == "__main__":
    main()
