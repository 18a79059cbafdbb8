#!/usr/bin/env python3
"""Times the Python package on a folder of JPEG files, in images per second.

`decode` is timed beside jetpeg-bench with the same threads and batch, and the loader beside
torchvision's DataLoader. Both read files that the system has cached. Outputs are checked.
"""

import argparse
import copy
import itertools
import json
import subprocess
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import PIL
import torch
from python_timing import finish, jpeg_paths, measure, pillow_image
from torchvision import transforms

import jetpeg
from jetpeg.torch import Loader

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
PILLOW = min(int(PIL.__version__.partition(".")[0]), 13)
WARM_UP_CALLS = 4


def decode_rate(
    sources: Sequence[Any], expected: Sequence[Any], threads: int, options: argparse.Namespace
) -> float:
    """Each thread has a stream, and waits for each batch, as in jetpeg-bench."""
    repeated = list(itertools.islice(itertools.cycle(sources), options.batch))
    # Every file is a copy of its own, so that the CPU's cache helps no more than it does in C.
    batches = [[copy.copy(source) for source in repeated] for _ in range(threads)]
    streams = [
        None if options.device == "cpu" else torch.cuda.Stream(options.device)
        for _ in range(threads)
    ]
    latest: list[list[jetpeg.Array]] = [[] for _ in streams]

    def decode_until(thread: int, end: float, least: int = 1) -> int:
        calls, stream, batch = 0, streams[thread], batches[thread]
        while calls < least or time.perf_counter() < end:
            latest[thread] = jetpeg.decode(
                batch, device=options.device, orient=False, stream=stream
            )
            if stream:
                stream.synchronize()
            calls += 1
        return calls * len(batch)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda thread: decode_until(thread, 0, WARM_UP_CALLS), range(threads)))
        rate = measure(
            lambda end: sum(pool.map(decode_until, range(threads), [end] * threads)),
            options.seconds,
        ).rate
    for images in latest:
        if not all(map(np.array_equal, images, expected)):
            raise SystemExit("decode gave wrong pixels")
    jetpeg.configure()
    return rate


def c_rate(threads: int, options: argparse.Namespace) -> float:
    side = options.device.partition(":")[0]
    settings = {
        "only": side,
        "threads": threads,
        "batch": options.batch,
        "seconds": options.seconds,
    }
    flags = [f"--{name}={value}" for name, value in settings.items()]
    command = [options.c_benchmark, *flags, "--json=-", options.folder]
    report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return float(report["sets"][0]["sides"][side]["best"]["images_per_second"])


class PillowFiles:
    """What torchvision's ImageFolder does for each sample."""

    def __init__(self, samples: list[tuple[Path, int]], *steps: object) -> None:
        self.samples = samples
        self.steps = transforms.Compose(
            [*steps, transforms.ToTensor(), transforms.Normalize(MEAN, STD)]
        )

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        path, label = self.samples[index]
        return self.steps(pillow_image(path)), label


def loader_rate(loader: Iterable[Any], queue_length: int, turns: int, device: str) -> float:
    """Times whole turns of the loader's queue, once what it made during start-up is used up."""
    batches = iter(loader)

    def consume(count: int) -> int:
        taken = itertools.islice(batches, count)
        total = sum(len(images.to(device, non_blocking=True)) for images, _ in taken)
        finish(device)
        return total

    consume(2 * queue_length)
    return measure(lambda _: consume(turns * queue_length), 0).rate


def check_loader(paths: list[Path], device: str) -> None:
    """Random crops cannot be compared, so this takes the steps of validation."""
    theirs = PillowFiles(
        [(path, 0) for path in paths], transforms.Resize(256), transforms.CenterCrop(224)
    )
    ours = Loader(
        theirs, len(paths), resize=256, crop=224, mean=MEAN, std=STD, pillow=PILLOW, device=device
    )
    expected = torch.stack([theirs[index][0] for index in range(len(paths))])
    torch.testing.assert_close(next(iter(ours))[0].cpu(), expected, rtol=0, atol=1e-6)


def time_loaders(paths: list[Path], options: argparse.Namespace) -> None:
    samples: list[Any] = [(str(path), 0) for path in paths] * (1_000_000 // len(paths))
    dataset = PillowFiles(
        samples, transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip()
    )
    batch, device, workers = options.loader_batch, options.device, options.workers
    peer = torch.utils.data.DataLoader(
        dataset, batch, shuffle=True, num_workers=workers, pin_memory=device != "cpu"
    )
    theirs = loader_rate(peer, workers, 1, device)
    print(f"DataLoader, {workers} workers, batch {batch}: {theirs:,.0f}")
    for prefetch in options.prefetch:
        loader = Loader(
            dataset,
            batch,
            size=224,
            mean=MEAN,
            std=STD,
            shuffle=True,
            prefetch=prefetch,
            device=device,
        )
        ours = loader_rate(loader, prefetch, 1 if device == "cpu" else 100 // prefetch, device)
        print(f"Loader, prefetch {prefetch}, batch {batch}: {ours:,.0f} = {ours / theirs:.1f}x")
    check_loader(paths, device)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cuda", choices=["cuda", "cpu"])
    parser.add_argument("--c-benchmark", default="build/jetpeg-bench")
    parser.add_argument("--threads", type=int, nargs="*", default=[1, 4], help="that call decode")
    parser.add_argument("--batch", type=int, default=1024, help="of decode")
    parser.add_argument("--seconds", type=float, default=0.3, help="of each repeat of decode")
    parser.add_argument("--loader-batch", type=int, default=256)
    parser.add_argument("--workers", type=int, default=16, help="of the DataLoader")
    parser.add_argument("--prefetch", type=int, nargs="+", default=[3], help="of jetpeg's loader")
    options = parser.parse_args()

    paths = jpeg_paths(options.folder)
    expected = [np.asarray(pillow_image(path)) for path in paths]
    files = [bytearray(path.read_bytes()) for path in paths]
    for threads in options.threads:
        in_c = c_rate(threads, options)
        rates = [
            decode_rate(each, expected, threads, options) for each in (files, [*map(str, paths)])
        ]
        print(
            f"decode, {threads} threads, batch {options.batch}: C {in_c:,.0f}, "
            f"Python {rates[0]:,.0f} = {rates[0] / in_c:.2f}x, from paths {rates[1]:,.0f}"
        )
    time_loaders(paths, options)


if __name__ == "__main__":
    main()
