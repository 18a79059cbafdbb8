#!/usr/bin/env python3
"""Times a folder of JPEG photographs when some or all of them are PNG files instead.

With every tenth as PNG, jetpeg.torch.load stands beside a DataLoader, both from paths to normalised
224x224 batches on the device. With all as PNG, jetpeg.decode stands beside Pillow on as many
threads, from files in memory. A result that differs from Pillow's gives exit status 1.
"""

import argparse
import io
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sized
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import PIL
import torch
from PIL import Image
from torchvision import datasets, transforms

import jetpeg
import jetpeg.torch

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def rate(batches: Callable[[], Iterable[Sized]], runs: int) -> float:
    """The best of the passes after the first."""
    rates = []
    for _ in range(runs + 1):
        start, count = time.perf_counter(), sum(map(len, batches()))
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        rates.append(count / (time.perf_counter() - start))
    return max(rates[1:])


def show(row: str, ours: float, peer: str, theirs: float) -> None:
    print(
        f"{row}: jetpeg {ours:.0f} images/s; {peer} {theirs:.0f}; {ours / theirs:.2f}x", flush=True
    )


def as_png(path: Path) -> bytes:
    file = io.BytesIO()
    with Image.open(path) as image:
        image.convert("RGB").save(file, "PNG")
    return file.getvalue()


def compare_mixed(folder: str, given: argparse.Namespace) -> None:
    steps = [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor()]
    dataset = datasets.ImageFolder(
        folder, transforms.Compose([*steps, transforms.Normalize(MEAN, STD)])
    )
    picks = [index % len(dataset) for index in range(given.count)]
    loader = torch.utils.data.DataLoader(
        dataset,
        max(given.count // given.threads // 4, 1),
        sampler=picks,
        num_workers=given.threads,
        persistent_workers=True,
        pin_memory=given.device != "cpu",
    )
    theirs = rate(
        lambda: (images.to(given.device, non_blocking=True) for images, _ in loader), given.runs
    )
    expected = next(iter(loader))[0]
    paths = [dataset.samples[index][0] for index in picks]
    release = min(int(PIL.__version__.partition(".")[0]), 13)

    def load(first: int) -> torch.Tensor:
        some = paths[first : first + 256]
        return jetpeg.torch.load(
            some,
            device=given.device,
            resize=256,
            crop=224,
            mean=MEAN,
            std=STD,
            orient=False,
            pillow=release,
        )

    if not torch.allclose(load(0)[: len(expected)].cpu(), expected[:256], atol=1e-5):
        sys.exit("the mixed batch differs from torchvision's")
    starts = range(0, given.count, 256)
    show(
        "A tenth as PNG, one call at a time",
        rate(lambda: map(load, starts), given.runs),
        "DataLoader",
        theirs,
    )
    with ThreadPoolExecutor(3) as callers:
        show(
            "The same, three at a time",
            rate(lambda: callers.map(load, starts), given.runs),
            "DataLoader",
            theirs,
        )


def compare_png(files: list[bytes], given: argparse.Namespace) -> None:
    def by_pillow(file: bytes) -> Image.Image:
        image = Image.open(io.BytesIO(file))
        image.load()
        return image

    expected = np.asarray(by_pillow(files[0]))
    if not np.array_equal(jetpeg.decode(files[0], device=given.device), expected):
        sys.exit("a PNG file's pixels differ from Pillow's")
    batch = [files[index % len(files)] for index in range(given.count // 8 + 1)]
    with ThreadPoolExecutor(given.threads) as threads:
        theirs = rate(lambda: [list(threads.map(by_pillow, batch))], given.runs)
    ours = rate(lambda: [jetpeg.decode(batch, device=given.device)], given.runs)
    show("PNG alone", ours, "Pillow", theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument(
        "--threads", type=int, default=len(os.sched_getaffinity(0)), help="and workers"
    )
    parser.add_argument("--count", type=int, default=4096, help="of images in a pass")
    parser.add_argument("--runs", type=int, default=2)
    given = parser.parse_args()
    jetpeg.configure(threads=given.threads)
    paths = sorted(given.folder.iterdir())
    with ThreadPoolExecutor(given.threads) as threads:
        pngs = list(threads.map(as_png, paths))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "class").mkdir()
        for index, (path, png) in enumerate(zip(paths, pngs, strict=True)):
            name, file = (
                (f"{index}.jpg", path.read_bytes()) if index % 10 else (f"{index}.png", png)
            )
            Path(folder, "class", name).write_bytes(file)
        compare_mixed(folder, given)
    compare_png(pngs, given)


if __name__ == "__main__":
    main()
