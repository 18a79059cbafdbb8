"""Make the benchmark's sets, one folder each, from Debian's lomiri-wallpapers-16.04.

1080p, 4k     photographs at quality 90, 4:2:0
huge          the first of them, enlarged to 12000x9000
progressive   the 1080p pictures as progressive files
flat          a small photograph on a white 1080p page, like a product shot
icons         128x128 pictures: of the ImageNet files if given, else tiles of the photographs
imagenet      the files of --imagenet, unchanged
mixed         the same with every tenth made progressive, without loss; needs jpegtran
web           256 files of many sizes and qualities, of which every fourth is progressive
pages         lines of text on A4 at 300 dpi
"""

import argparse
import itertools
import random
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

PACKAGE = "lomiri-wallpapers-16.04"
PHOTOGRAPHS = {
    "Bridge_by_Sander_Klootwijk.jpg": "Sander Klootwijk, CC-BY-SA-4.0",
    "Dragonfly_by_Bolly.jpg": '"Bolly", CC-BY-SA-4.0',
    "Picture_0B_by_freespace.jpg": 'Trevor "Freespace", CC-BY-4.0',
    "aitzgorri_by_Aitzol_Berasategi.jpg": "Aitzol Berasategi, CC-BY-4.0",
    "life_by_Aitzol_Berasategi.jpg": "Aitzol Berasategi, CC-BY-4.0",
    "picosdeeuropa_by_Aitzol_Berasategi.jpg": "Aitzol Berasategi, CC-BY-4.0",
    "seeding_by_Clements_Engelhardt.jpg": "Clemens Engelhardt, CC0-1.0",
    "sunset_by_Aitzol_Berasategi.jpg": "Aitzol Berasategi, CC-BY-4.0",
}
CREDITS = f"""# Sources of the photographs

Pictures from ImageNet, if any, belong to their photographers: use them for measurement only.
The others are cropped, resized and compressed again from Debian's package `{PACKAGE}`.
Each copy keeps the licence of its original.

""" + "".join(f"- {name}: {credit}\n" for name, credit in PHOTOGRAPHS.items())

ICON, WEB_FILES = 128, 256
A4, PAGES, MARGIN, TYPE_SIZE, LINE_LETTERS = (2480, 3508), 8, 250, 40, 96


def fit(picture: Image.Image, width: int, height: int) -> Image.Image:
    return ImageOps.fit(picture.convert("RGB"), (width, height), Image.Resampling.LANCZOS)


def save(picture: Image.Image, path: Path, *, progressive: bool = False) -> None:
    path.parent.mkdir(exist_ok=True)
    picture.save(path, "JPEG", quality=90, subsampling="4:2:0", progressive=progressive)


def write_photograph(source: Path, out: Path, *, with_icons: bool) -> None:
    original, page = Image.open(source), Image.new("RGB", (1920, 1080), "white")
    full_hd, sheet = fit(original, 1920, 1080), fit(original, 4 * ICON, 3 * ICON)
    page.paste(fit(full_hd, 640, 360), (640, 360))
    save(full_hd, out / "1080p" / source.name)
    save(fit(original, 3840, 2160), out / "4k" / source.name)
    save(full_hd, out / "progressive" / source.name, progressive=True)
    save(page, out / "flat" / source.name)
    for x, y in itertools.product(range(4), range(3)) if with_icons else ():
        tile = sheet.crop((x * ICON, y * ICON, (x + 1) * ICON, (y + 1) * ICON))
        save(tile, out / "icons" / f"{source.stem}_{y}{x}.jpg")


def write_imagenet(sources: list[Path], out: Path) -> None:
    (out / "imagenet").mkdir()
    for source in sources:
        shutil.copyfile(source, out / "imagenet" / source.name)
        save(fit(Image.open(source), ICON, ICON), out / "icons" / f"{source.stem}.jpg")
    shutil.copytree(out / "imagenet", out / "mixed")
    for source in sources[::10]:
        command = ["jpegtran", "-progressive", "-copy", "all", str(source.resolve())]
        (out / "mixed" / source.name).write_bytes(subprocess.check_output(command))


def write_web(large: list[Path], small: list[Path], out: Path) -> None:
    """One in five fills a page's width; the others are illustrations."""
    (out / "web").mkdir()
    chance = random.Random(1)
    for index in range(WEB_FILES):
        is_large = index % 5 == 0
        sources = large if is_large else small
        original = Image.open(sources[index % len(sources)]).convert("RGB")
        width = chance.randint(800, 1920) if is_large else chance.randint(200, 640)
        original.resize((width, width * original.height // original.width)).save(
            out / "web" / f"{index:03}.jpg",
            quality=chance.choice((70, 75, 82, 85, 90, 95)),
            subsampling=chance.choice(3 * ["4:2:0"] + ["4:4:4"]),
            progressive=index % 4 == 1,
            optimize=index % 2 == 0,
        )


def write_pages(out: Path) -> None:
    """Grey and colour files by turns, each with less text than the last."""
    (out / "pages").mkdir()
    chance = random.Random(2)
    font = ImageFont.load_default(TYPE_SIZE)
    for index in range(PAGES):
        page = Image.new("RGB" if index % 2 else "L", A4, "white")
        pen = ImageDraw.Draw(page)
        for top in range(MARGIN, page.height - (index + 1) * MARGIN, TYPE_SIZE * 3 // 2):
            letters = chance.choices("etaoinshrdlucmfw   ", k=LINE_LETTERS)
            pen.text((MARGIN, top), "".join(letters), "black", font)
        page.save(out / "pages" / f"{index}.jpg", quality=75)


def make_sets(out: Path, wallpapers: Path, imagenet: Path | None) -> None:
    photographs = [wallpapers / name for name in PHOTOGRAPHS]
    if not all(map(Path.is_file, photographs)):
        sys.exit(f"{wallpapers} lacks pictures: `apt-get install {PACKAGE}`, or give --wallpapers")
    samples = sorted(imagenet.glob("*.[jJ][pP]*[gG]")) if imagenet else []
    if imagenet and not samples:
        sys.exit(f"{imagenet} holds no JPEG files")
    out.mkdir(parents=True)  # files left by an earlier run would silently join the sets
    for path in photographs:
        write_photograph(path, out, with_icons=not samples)
    save(fit(Image.open(photographs[0]), 12000, 9000), out / "huge" / photographs[0].name)
    full_hd = sorted((out / "1080p").iterdir())
    write_web(full_hd, samples or full_hd, out)
    write_pages(out)
    (out / "SOURCES.md").write_text(CREDITS, encoding="utf-8")
    if samples:
        write_imagenet(samples, out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m bench.make_sets", description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("out", type=Path, help="a new folder for the sets")
    parser.add_argument("--wallpapers", type=Path, default="/usr/share/backgrounds")
    parser.add_argument("--imagenet", type=Path, metavar="FOLDER", help="ImageNet JPEG files")
    try:
        make_sets(**vars(parser.parse_args()))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
