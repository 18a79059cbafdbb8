"""What the benchmarks of the Python package share: a set's files, the reference, and the clocks."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from PIL import Image

REPEATS = 3


class Speed(NamedTuple):
    rate: float  # images a second, the median of the repeats
    cpu_seconds: float  # of the whole process for each image, over all repeats


def jpeg_paths(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in (".jpg", ".jpeg"))
    if not paths:
        raise SystemExit(f"{folder} holds no JPEG file")
    return paths


def pillow_image(path: Path) -> Image.Image:
    with Image.open(path) as image:
        return image.convert("RGB")


def finish(device: str) -> None:
    if device != "cpu":
        torch.cuda.synchronize(device)


def measure(work: Callable[[float], int], seconds: float) -> Speed:
    """`work` goes on until the time that it is given, and returns how many images it finished."""
    rates, images, cpu_start = [], 0, time.process_time()
    for _ in range(REPEATS):
        start = time.perf_counter()
        finished = work(start + seconds)
        rates.append(finished / (time.perf_counter() - start))
        images += finished
    return Speed(statistics.median(rates), (time.process_time() - cpu_start) / images)
