"""Draws the picture of docs/training.md with the package itself.

Usage: draw_augmentations.py OUTPUT_PNG
"""

import sys

import numpy as np
import timm.data
from PIL import Image, ImageDraw, ImageFont
from torchvision.transforms import v2

import jetpeg

SIDE, GAP, LABEL, COLUMNS = 88, 4, 130, 7


def scene() -> bytes:
    """A house under a sun, with lettering that shows a mirror."""
    sky = np.linspace((70, 120, 200), (215, 225, 235), 240).astype(np.uint8)
    image = Image.fromarray(sky[:, None].repeat(320, axis=1))
    pen = ImageDraw.Draw(image)
    pen.ellipse((225, 20, 285, 80), (240, 205, 70))
    pen.ellipse((-120, 160, 440, 380), (70, 140, 70))
    pen.rectangle((70, 105, 180, 195), (225, 205, 170))
    pen.polygon([(58, 105), (125, 50), (192, 105)], (170, 60, 45))
    pen.rectangle((140, 140, 168, 195), (90, 60, 40))
    pen.rectangle((86, 125, 120, 158), (60, 90, 140), "white", 3)
    pen.text((190, 175), "jetpeg", "white", ImageFont.load_default(34))
    return jetpeg.encode([np.asarray(image)])[0]


def main() -> None:
    crop = v2.RandomResizedCrop(SIDE, (0.3, 1))
    centre = [v2.Resize(SIDE), v2.CenterCrop(SIDE)]
    strong = timm.data.create_transform(
        SIDE, True, scale=(0.5, 1), auto_augment="rand-m9-p1", normalize=False
    )
    rows = {
        "Crops and flips": v2.Compose([crop, v2.RandomHorizontalFlip()]),
        "ColorJitter": v2.Compose([*centre, v2.ColorJitter(0.4, 0.4, 0.4, 0.2)]),
        "RandomAffine": v2.Compose([*centre, v2.RandomAffine(25, shear=15, interpolation=2)]),
        "Blur and erasing": v2.Compose(
            [*centre, v2.GaussianBlur(9), v2.ToImage(), v2.RandomErasing(1)]
        ),
        "timm's RandAugment": strong,
    }
    views = jetpeg.load([scene()] * COLUMNS, transform=list(rows.values()), layout="hwc", seed=1)
    step = SIDE + GAP
    sheet = Image.new("RGB", (LABEL + COLUMNS * step, len(rows) * step), "white")
    for row, (name, batch) in enumerate(zip(rows, views, strict=True)):
        ImageDraw.Draw(sheet).text(
            (4, row * step + SIDE // 2), name, "black", ImageFont.load_default(12), "lm"
        )
        for column, pixels in enumerate(batch.numpy()):
            sheet.paste(Image.fromarray(pixels), (LABEL + column * step, row * step))
    sheet.quantize(256, Image.Quantize.FASTOCTREE).save(sys.argv[1], optimize=True)


if __name__ == "__main__":
    main()
