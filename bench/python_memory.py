#!/usr/bin/env python3
"""Measures the device memory that jetpeg holds beside its outputs, in MB, for a folder of files.

The driver's figure is the memory in use, less what PyTorch has reserved for tensors and less what
was in use before jetpeg started. So it includes jetpeg's kernels and streams, and other programs on
the GPU disturb it. The other figures are from jetpeg.stats. Outputs are checked.
"""

import argparse
import gc
import itertools
from pathlib import Path

import torch
from python_rates import MEAN, PILLOW, STD, PillowFiles, check_loader
from python_timing import finish, jpeg_paths
from torchvision import transforms

import jetpeg
import jetpeg.torch

MEGABYTE = 1e6
COLUMNS = ("driver", "workspace", "its peak", "pool", "pinned")
# Several turns of a loader's queue, so that all its threads have worked at once.
LOADER_BATCHES = 12


def bytes_beside_tensors(device: str) -> int:
    if device == "cpu":
        return 0
    free, total = torch.cuda.mem_get_info()
    return int(total - free - torch.cuda.memory_reserved())


class Table:
    def __init__(self, device: str) -> None:
        self.device = device
        if device != "cpu":
            # The context and the pool of streams that this makes are PyTorch's, not jetpeg's.
            with torch.cuda.stream(torch.cuda.Stream()):
                torch.zeros(1).to(device)
        self.before = bytes_beside_tensors(device)
        print(f"{'MB':32}", *(f"{name:>10}" for name in COLUMNS))

    def row(self, name: str) -> None:
        finish(self.device)
        taken = (bytes_beside_tensors(self.device) - self.before) / MEGABYTE
        stats = jetpeg.stats(self.device)
        own = (
            stats.workspace_bytes,
            stats.peak_workspace_bytes,
            stats.pool_bytes,
            stats.staging_bytes,
        )
        driver = f"{'-':>10}" if self.device == "cpu" else f"{taken:10.1f}"
        print(f"{name:32}", driver, *(f"{size / MEGABYTE:10.1f}" for size in own), flush=True)


def measure_load(table: Table, paths: list[Path], batch: int) -> None:
    picks = [index % len(paths) for index in range(batch)]
    images = jetpeg.torch.load(
        [paths[index].read_bytes() for index in picks],
        resize=256,
        crop=224,
        mean=MEAN,
        std=STD,
        orient=False,
        pillow=PILLOW,
        device=table.device,
    )
    table.row(f"One load of {batch} files")
    theirs = PillowFiles(
        [(path, 0) for path in paths], transforms.Resize(256), transforms.CenterCrop(224)
    )
    expected = torch.stack([theirs[index][0] for index in range(min(len(paths), batch))])
    torch.testing.assert_close(images.cpu(), expected[picks], rtol=0, atol=1e-6)


def measure_loaders(table: Table, paths: list[Path], batch: int) -> None:
    """Both loaders stay in the middle of a pass, with their queues full."""
    files = itertools.islice(itertools.cycle(paths), 4 * LOADER_BATCHES * batch)
    samples = [(str(path), 0) for path in files]
    passes = []
    for name in ("One Loader", "Two Loaders"):
        loader = jetpeg.torch.Loader(
            samples, batch, size=224, mean=MEAN, std=STD, shuffle=True, device=table.device
        )
        passes.append(iter(loader))
        for _ in range(LOADER_BATCHES):
            for batches in passes:
                next(batches)
        table.row(name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cuda", choices=["cuda", "cpu"])
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--memory-budget", type=int, default=0, metavar="MiB")
    options = parser.parse_args()

    paths, table = jpeg_paths(options.folder), Table(options.device)
    jetpeg.configure(memory_budget=options.memory_budget << 20)
    measure_load(table, paths, options.batch)
    jetpeg.release_memory()
    measure_loaders(table, paths, options.batch)
    gc.collect()
    table.row("After they are dropped")
    jetpeg.release_memory()
    table.row("After memory is released")
    check_loader(paths, options.device)


if __name__ == "__main__":
    main()
