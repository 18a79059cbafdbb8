#!/usr/bin/env python3
"""Times jetpeg.torch.decode as a server calls it, beside torchvision, TorchCodec and nvImageCodec.

  latency   one file at a time
  threads   one file a call, from several threads with a CUDA stream each
  asyncio   jetpeg.torch.decode_async, with many files in work; the peers have no such call, so the
            ratio is to their best in the two rows above
  batches   one caller with batches

Each side has a process of its own. A peer that is absent, fails or hangs is named, and the run goes
on. The timed images are compared with Pillow's. If jetpeg fails or is wrong, the exit status is 1.
"""

import argparse
import asyncio
import itertools
import multiprocessing
import os
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import ImageOps
from python_sides import SIDES, Jetpeg, Side
from python_timing import Speed, finish, jpeg_paths, measure, pillow_image

ROWS = ("latency", "threads", "asyncio", "batches")
PEER_ROWS = {"asyncio": ("latency", "threads")}
# Allocators reach their full size only once a round's results replace those of the round before.
WARM_UP_ROUNDS = 3


class Line(NamedTuple):
    row: str
    speed: Speed | None
    notes: str


class Ring:
    """The calls of a row, which its callers take in turn, and the latest result of each."""

    def __init__(self, side: Side, paths: list[Path], least: int, batch: int | None) -> None:
        self.side, self.batch = side, batch
        self.paths = paths
        count = batch or -(-least // len(paths)) * len(paths)
        files = itertools.cycle([path.read_bytes() for path in paths])
        sources = [side.source(data) for data in itertools.islice(files, count)]
        self.calls: list[Any] = [sources] if batch else sources
        self.forget()

    def forget(self) -> None:
        self.results: list[Any] = [None] * len(self.calls)
        self.durations: list[float] = []

    def slots(self, turns: Iterator[int], end: float) -> Iterator[int]:
        """Callers that share `turns` go round at least once, and then until the time is up."""
        for turn in turns:
            if turn >= len(self.calls) and time.perf_counter() >= end:
                return
            yield turn % len(self.calls)

    def check(self) -> str:
        images, worst = self.results[0] if self.batch else self.results, 0
        if len(images) != (self.batch or len(self.calls)):
            raise ValueError("images are missing")
        for first, path in enumerate(self.paths):
            picture = pillow_image(path)
            if self.side.follows_orientation:
                ImageOps.exif_transpose(picture, in_place=True)
            expected = np.asarray(picture)
            for pixels in map(self.side.pixels, images[first :: len(self.paths)]):
                if pixels.shape != expected.shape:
                    raise ValueError(f"wrong size for {path.name}")
                errors = np.maximum(pixels, expected) - np.minimum(pixels, expected)
                if errors.sum() > self.side.tolerance * errors.size:
                    raise ValueError(f"wrong pixels for {path.name}")
                worst = max(worst, int(errors.max()))
        return f"off by up to {worst}" if worst else "exact"


def time_threads(ring: Ring, threads: int, options: argparse.Namespace) -> Speed:
    """Each call waits for its pixels, as in jetpeg-bench."""
    streams = [None if options.device == "cpu" else torch.cuda.Stream() for _ in range(threads)]
    decoders = [ring.side.decoder(stream, threads) for stream in streams]

    def call_until(thread: int, turns: Iterator[int], end: float) -> int:
        decode, stream, calls = decoders[thread], streams[thread], 0
        if stream:
            torch.cuda.set_stream(stream)
        for slot in ring.slots(turns, end):
            start = time.perf_counter()
            ring.results[slot] = decode(ring.calls[slot])
            if stream:
                stream.synchronize()
            ring.durations.append(time.perf_counter() - start)
            calls += 1
        return calls * (ring.batch or 1)

    with ThreadPoolExecutor(threads) as pool:

        def work(end: float) -> int:
            turns = itertools.count()
            return sum(pool.map(lambda thread: call_until(thread, turns, end), range(threads)))

        for _ in range(WARM_UP_ROUNDS):
            work(0)
        ring.forget()
        return measure(work, options.seconds)


def time_asyncio(ring: Ring, side: Jetpeg, options: argparse.Namespace) -> Speed:
    async def call_until(turns: Iterator[int], end: float) -> int:
        calls = 0
        for slot in ring.slots(turns, end):
            ring.results[slot] = await side.decode_async(ring.calls[slot])
            calls += 1
        return calls

    async def work(end: float) -> int:
        turns = itertools.count()
        counts = await asyncio.gather(*(call_until(turns, end) for _ in range(options.in_work)))
        # An awaited tensor is ordered on its stream, but its last kernel may still be queued.
        finish(options.device)
        return sum(counts)

    with asyncio.Runner() as loop:
        for _ in range(WARM_UP_ROUNDS):
            loop.run(work(0))
        ring.forget()
        return measure(lambda end: loop.run(work(end)), options.seconds)


def measure_row(side: Side, row: str, options: argparse.Namespace) -> Line:
    callers = {"threads": options.threads, "asyncio": options.in_work}.get(row, 1)
    batch = options.batch if row == "batches" else None
    ring = Ring(side, jpeg_paths(options.folder), callers, batch)
    if row == "asyncio" and isinstance(side, Jetpeg):
        speed = time_asyncio(ring, side, options)
    else:
        speed = time_threads(ring, callers, options)
    notes = [ring.check()]
    if ring.durations and not batch:
        middle, slow = np.percentile(ring.durations, (50, 99)) * 1e3
        notes.append(f"median {middle:.3f} ms, 99% within {slow:.3f} ms")
    return Line(row, speed, "; ".join(notes + side.remarks()))


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0]


def measure_side(name: str, rows: list[str], options: argparse.Namespace, out: Connection) -> None:
    try:
        side = SIDES[name](options)
    except Exception as error:
        for row in rows:
            out.send(Line(row, None, f"absent: {describe(error)}"))
        return
    for row in rows:
        try:
            out.send(measure_row(side, row, options))
        except Exception as error:
            out.send(Line(row, None, f"failed: {describe(error)}"))


def lines_of(name: str, options: argparse.Namespace) -> Iterator[Line]:
    """Forking spares each side the import of PyTorch, and is safe while CUDA is unused here."""
    rows = [row for row in SIDES[name].rows if row in options.rows]
    if not rows or options.device not in SIDES[name].devices:
        return
    forking = multiprocessing.get_context("fork")
    lines, out = forking.Pipe(duplex=False)
    child = forking.Process(target=measure_side, args=(name, rows, options, out))
    child.start()
    out.close()
    try:
        while rows and lines.poll(options.timeout):
            yield lines.recv()
            del rows[0]
        reason = f"no answer within {options.timeout:g} s"
    except EOFError:
        reason = "its process died"
    finally:
        child.kill()
        child.join()
    yield from (Line(row, None, f"failed: {reason}") for row in rows)


def print_line(name: str, line: Line, peer_rate: float) -> None:
    figures = ""
    if line.speed:
        ratio = f"{line.speed.rate / peer_rate:.2f}x" if peer_rate else "-"
        figures = f"{line.speed.rate:9.0f} {ratio:>8} {line.speed.cpu_seconds * 1e6:13.1f}  "
    print(f"  {line.row:8} {name:18} {figures}{line.notes}", flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cuda", choices=["cuda", "cpu"])
    parser.add_argument("--only", nargs="+", default=SIDES, choices=SIDES)
    parser.add_argument("--rows", nargs="+", default=ROWS, choices=ROWS)
    parser.add_argument("--threads", type=int, default=8)
    parser.add_argument("--in-work", type=int, default=64, help="files, in the asyncio row")
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--memory-budget", type=int, default=0, metavar="MiB", help="of jetpeg")
    parser.add_argument("--seconds", type=float, default=0.2, help="least duration of a repeat")
    parser.add_argument("--timeout", type=float, default=60, help="seconds that a row may take")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    files, cores = len(jpeg_paths(options.folder)), len(os.sched_getaffinity(0))
    print(
        f"{options.folder.name}: {files} files, on {options.device} with {cores} cores; "
        f"{options.threads} threads, {options.in_work} in work, batches of {options.batch}\n"
        f"  {'row':8} {'side':18} {'images/s':>9} {'vs peer':>8} {'CPU us/image':>13}  pixels",
        flush=True,
    )
    best_peer, passed = dict.fromkeys(ROWS, 0.0), True
    for name in (name for name in SIDES if name in options.only):
        for line in lines_of(name, options):
            if issubclass(SIDES[name], Jetpeg):
                rival = max(best_peer[row] for row in PEER_ROWS.get(line.row, (line.row,)))
                passed &= line.speed is not None
            else:
                rival = 0
                best_peer[line.row] = max(best_peer[line.row], line.speed.rate if line.speed else 0)
            print_line(name, line, rival)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
