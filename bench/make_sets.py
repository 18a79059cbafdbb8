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
import random
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, ImageOps


class Credit(NamedTuple):
    photographer: str
    licence: str


PACKAGE = "lomiri-wallpapers-16.04"
PHOTOGRAPHS = {
    "Bridge_by_Sander_Klootwijk.jpg": Credit("Sander Klootwijk", "CC-BY-SA-4.0"),
    "Dragonfly_by_Bolly.jpg": Credit('"Bolly"', "CC-BY-SA-4.0"),
    "Picture_0B_by_freespace.jpg": Credit('Trevor "Freespace"', "CC-BY-4.0"),
    "aitzgorri_by_Aitzol_Berasategi.jpg": Credit("Aitzol Berasategi", "CC-BY-4.0"),
    "life_by_Aitzol_Berasategi.jpg": Credit("Aitzol Berasategi", "CC-BY-4.0"),
    "picosdeeuropa_by_Aitzol_Berasategi.jpg": Credit("Aitzol Berasategi", "CC-BY-4.0"),
    "seeding_by_Clements_Engelhardt.jpg": Credit("Clemens Engelhardt", "CC0-1.0"),
    "sunset_by_Aitzol_Berasategi.jpg": Credit("Aitzol Berasategi", "CC-BY-4.0"),
}

Size = tuple[int, int]
FULL_HD = (1920, 1080)
ULTRA_HD = (3840, 2160)
HUGE = (12000, 9000)
PRODUCT = (640, 360)
ICON = (128, 128)
TILE_COLUMNS, TILE_ROWS = 4, 3
FILES_PER_PROGRESSIVE = 10
WEB_FILES = 256
A4 = (2480, 3508)
PAGES, MARGIN, TYPE_SIZE, LINE_LETTERS = 8, 250, 40, 96


def load(path: Path) -> Image.Image:
    with Image.open(path) as picture:
        return picture.convert("RGB")


def fit(picture: Image.Image, size: Size) -> Image.Image:
    return ImageOps.fit(picture, size, Image.Resampling.LANCZOS)


def save(picture: Image.Image, path: Path, *, progressive: bool = False) -> None:
    path.parent.mkdir(exist_ok=True)
    picture.save(path, "JPEG", quality=90, subsampling="4:2:0", progressive=progressive)


def on_white_page(picture: Image.Image) -> Image.Image:
    page = Image.new("RGB", FULL_HD, "white")
    corner = ((page.width - PRODUCT[0]) // 2, (page.height - PRODUCT[1]) // 2)
    page.paste(fit(picture, PRODUCT), corner)
    return page


def tiles(picture: Image.Image) -> Iterator[Image.Image]:
    width, height = ICON
    sheet = fit(picture, (TILE_COLUMNS * width, TILE_ROWS * height))
    for top in range(0, sheet.height, height):
        for left in range(0, sheet.width, width):
            yield sheet.crop((left, top, left + width, top + height))


def write_photograph(source: Path, out: Path, *, with_icons: bool) -> None:
    original = load(source)
    full_hd = fit(original, FULL_HD)
    save(full_hd, out / "1080p" / source.name)
    save(fit(original, ULTRA_HD), out / "4k" / source.name)
    save(full_hd, out / "progressive" / source.name, progressive=True)
    save(on_white_page(full_hd), out / "flat" / source.name)
    if with_icons:
        for number, tile in enumerate(tiles(original)):
            save(tile, out / "icons" / f"{source.stem}_{number:02}.jpg")


def write_imagenet(sources: list[Path], out: Path) -> None:
    (out / "imagenet").mkdir()
    for source in sources:
        shutil.copyfile(source, out / "imagenet" / source.name)
        save(fit(load(source), ICON), out / "icons" / f"{source.stem}.jpg")


def write_mixed(sources: list[Path], out: Path) -> None:
    if not shutil.which("jpegtran"):
        print("leaving out the mixed set: jpegtran is not on the PATH", file=sys.stderr)
        return
    (out / "mixed").mkdir()
    for index, source in enumerate(sources):
        data = source.read_bytes()
        if index % FILES_PER_PROGRESSIVE == 0:
            data = subprocess.check_output(["jpegtran", "-progressive", "-copy", "all"], input=data)
        (out / "mixed" / source.name).write_bytes(data)


def write_web(large: list[Path], small: list[Path], out: Path) -> None:
    """One in five fills a page's width; the others are illustrations."""
    (out / "web").mkdir()
    chance = random.Random(1)
    for index in range(WEB_FILES):
        is_large = index % 5 == 0
        sources = large if is_large else small
        original = load(sources[index % len(sources)])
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


def credits_page(*, with_imagenet: bool) -> str:
    lines = [
        "# Sources of the photographs",
        "",
        f"Cropped, resized and compressed again from Debian's package `{PACKAGE}`.",
        "Each copy keeps the licence of its original.",
        "",
        "| File | Photographer | Licence |",
        "|---|---|---|",
        *(f"| {name} | {by.photographer} | {by.licence} |" for name, by in PHOTOGRAPHS.items()),
    ]
    if with_imagenet:
        lines += [
            "",
            "`imagenet/`, `mixed/`, `icons/` and most of `web/` come from ImageNet. Its pictures",
            "belong to their photographers: use them for measurement only.",
        ]
    return "\n".join(lines) + "\n"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m bench.make_sets",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("out", type=Path, help="a new or empty folder for the sets")
    parser.add_argument(
        "--wallpapers",
        type=Path,
        default=Path("/usr/share/backgrounds"),
        metavar="FOLDER",
        help="where the package's pictures are (default: %(default)s)",
    )
    parser.add_argument("--imagenet", type=Path, metavar="FOLDER", help="ImageNet JPEG files")
    return parser.parse_args()


def make_sets(out: Path, wallpapers: Path, imagenet: Path | None) -> None:
    photographs = [wallpapers / name for name in PHOTOGRAPHS]
    for path in photographs:
        if not path.is_file():
            sys.exit(f"{path} is missing: run `apt-get install {PACKAGE}`, or give --wallpapers")
    samples = sorted(imagenet.glob("*.[jJ][pP]*[gG]")) if imagenet else []
    if imagenet and not samples:
        sys.exit(f"{imagenet} holds no JPEG files")
    out.mkdir(parents=True, exist_ok=True)
    # Files left by an earlier run would silently join the sets.
    if any(out.iterdir()):
        sys.exit(f"{out} is not empty")

    for path in photographs:
        write_photograph(path, out, with_icons=not samples)
    save(fit(load(photographs[0]), HUGE), out / "huge" / photographs[0].name)
    if samples:
        write_imagenet(samples, out)
        write_mixed(samples, out)
    full_hd = sorted((out / "1080p").iterdir())
    write_web(full_hd, samples or full_hd, out)
    write_pages(out)
    (out / "SOURCES.md").write_text(credits_page(with_imagenet=bool(samples)), encoding="utf-8")


def main() -> None:
    arguments = parse_arguments()
    try:
        make_sets(arguments.out, arguments.wallpapers, arguments.imagenet)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
