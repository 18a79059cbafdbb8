"""Pillow's side of whole_command.py: thumbnails of in/ into out/, as fast as Pillow can.

Usage: pillow_thumbnails.py processes|threads WORKERS SIDE
"""

import multiprocessing
import sys
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

from PIL import Image


def make_thumbnail(side: int, path: Path) -> None:
    with Image.open(path) as picture:
        # thumbnail() alone would decode at no less than twice the size that is needed.
        longest = max(picture.size)
        picture.draft(None, (picture.width * side // longest, picture.height * side // longest))
        picture.thumbnail((side, side), reducing_gap=None)
        picture.save(Path("out", path.name), quality=90)


def main() -> None:
    kind, workers, side = sys.argv[1:]
    start_pool = ThreadPool if kind == "threads" else multiprocessing.get_context("fork").Pool
    with start_pool(int(workers)) as pool:
        pool.map(partial(make_thumbnail, int(side)), list(Path("in").iterdir()), chunksize=4)


if __name__ == "__main__":
    main()
