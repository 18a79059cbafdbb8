#!/usr/bin/env python3
"""Times the CPU back end's resize on one thread beside Pillow's, on 1080p RGB noise."""

import argparse
import functools
import re
import statistics
import subprocess
import timeit
from pathlib import Path

import numpy as np
import PIL
from PIL import Image

# Without antialiasing, only an enlargement is the same work as Pillow's.
ROWS = ("resize to *antialiased*", "resize to 3840x2160*")
ROW = re.compile(r"^(resize to (\d+)x(\d+), (?:antialiased )?(\w+)) +([\d.]+)$", re.MULTILINE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/jetpeg-bench-operations"))
    program = parser.parse_args().program.resolve()
    image = Image.frombytes("RGB", (1920, 1080), np.random.default_rng(0).bytes(1920 * 1080 * 3))
    print(f"{'microseconds an image':44} {'jetpeg':>9} {'Pillow ' + PIL.__version__:>14}")
    for rows in ROWS:
        command = [str(program), "--rows", rows, "--batch", "1", "--threads", "1", "cpu"]
        for name, width, height, shape, own in ROW.findall(
            subprocess.check_output(command, text=True)
        ):
            size, resample = (int(width), int(height)), Image.Resampling[shape.upper()]
            times = timeit.repeat(
                functools.partial(image.resize, size, resample), number=1, repeat=5
            )
            peer = statistics.median(times) * 1e6
            print(f"{name:44} {float(own):9.0f} {peer:14.0f} {peer / float(own):7.2f}x")


if __name__ == "__main__":
    main()
