#!/usr/bin/env python3
"""Measures thumbnails of a folder of JPEG files beside libvips and Pillow.

`commands` runs `jetpeg thumbnail` and `vipsthumbnail` on the CPU, and gives their time, memory
and their distance from a Lanczos resize of the whole picture. `rates` times the Python call on
files in memory, beside Pillow's `draft` in a process for each core.
"""

import argparse
import io
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

SIDE, QUALITY = 512, 90


def run(command: list[str]) -> tuple[float, float, float]:
    """Gives seconds, seconds of the processors, and the peak of resident megabytes."""
    start = time.perf_counter()
    # A child of this process would count its memory too.
    timed = ["/usr/bin/time", "--format=%U %S %M", *command]
    report = subprocess.run(timed, check=True, capture_output=True, text=True).stderr
    user, system, kilobytes = map(float, report.split()[-3:])
    return time.perf_counter() - start, user + system, kilobytes / 1000


def mean_error(files: list[Path], folder: str) -> float:
    errors = []
    for file in files:
        with Image.open(Path(folder, f"{file.stem}.png")) as small, Image.open(file) as whole:
            reference = whole.convert("RGB").resize(small.size, Image.Resampling.LANCZOS)
            errors.append(
                np.abs(np.asarray(small.convert("RGB"), int) - np.asarray(reference)).mean()
            )
    return float(np.mean(errors))


def compare_commands(files: list[Path], jetpeg: str, vips: str, runs: int) -> None:
    names = list(map(str, files))
    with tempfile.TemporaryDirectory() as folder:
        ours = [
            jetpeg,
            "thumbnail",
            *names,
            "-o",
            folder,
            f"--size={SIDE}",
            "--device=cpu",
            "--overwrite",
        ]
        theirs = [vips, *names, f"--size={SIDE}", "-o"]
        sides = {
            "jetpeg": (ours, [*ours, "--format=png"]),
            "libvips": (
                [*theirs, f"{folder}/%s.jpg[Q={QUALITY},subsample-mode=on]"],
                [*theirs, f"{folder}/%s.png"],
            ),
        }
        measured = [[run(timed) for timed, _ in sides.values()] for _ in range(runs)]
        for (name, (_, exact)), best in zip(sides.items(), np.min(measured, axis=0), strict=True):
            run(exact)
            error = mean_error(files[:4], folder)
            print(
                "{}: {:.3f} s, {:.3f} s of processors, {:.0f} MB".format(name, *best),
                f"{error:.2f} levels off",
                sep=", ",
            )


def by_pillow(file: bytes) -> bytes:
    small = io.BytesIO()
    with Image.open(io.BytesIO(file)) as image:
        image.thumbnail((SIDE, SIDE), Image.Resampling.LANCZOS)  # which drafts to twice the size
        image.save(small, "JPEG", quality=QUALITY)
    return small.getvalue()


def best_rate(work: Callable[[], object], count: int, runs: int) -> float:
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return count / min(times[1:])


def compare_rates(paths: list[Path], device: str, count: int, runs: int) -> None:
    contents = [path.read_bytes() for path in paths]
    files = [contents[index % len(contents)] for index in range(count)]
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        theirs = best_rate(lambda: list(pool.map(by_pillow, files)), count, runs)
    import jetpeg  # only now, since a driver does not survive a fork

    ours = best_rate(lambda: jetpeg.thumbnail(files, SIDE, device=device), count, runs)
    print(f"jetpeg on {device}: {ours:.0f} images/s; Pillow: {theirs:.0f}; {ours / theirs:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["commands", "rates"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jetpeg", default="build/jetpeg")
    parser.add_argument("--vips", default="vipsthumbnail")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--count", type=int, default=256, help="of images in a call")
    parser.add_argument("--runs", type=int, default=5, help="of which the best counts")
    given = parser.parse_args()
    files = sorted(given.folder.glob("*.jpg"))
    if given.what == "commands":
        compare_commands(files, given.jetpeg, given.vips, given.runs)
    else:
        compare_rates(files, given.device, given.count, given.runs)


if __name__ == "__main__":
    main()
