#!/usr/bin/env python3
"""Time whole commands that turn a folder of photographs into thumbnails.

Start-up, reading and writing are included. The folder holds separate copies of the set's files,
in the page cache. Every side uses all cores and writes quality 90, 4:2:0, and each peer runs in
several ways, so that it is compared at its best. jetpeg's files must equal Pillow's for the same
steps, byte for byte.
"""

import argparse
import io
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import PIL
from PIL import Image

SIDE = 512
SCALE = 4  # the most that leaves a 4k picture larger than its thumbnail
CORES = len(os.sched_getaffinity(0))
PILLOW_SCRIPT = Path(__file__).resolve().with_name("pillow_thumbnails.py")

Command = list[str]


class Side(NamedTuple):
    name: str
    commands: list[Command]  # run at once, from the folder that holds in/ and out/
    scale: int | None = None  # that jetpeg decodes at; None for a peer


def sides(jetpeg: Path, device: str, folder: Path, names: list[str]) -> Iterator[Side]:
    fit = [str(jetpeg), "convert", "in", "-o", "out", "--fit", f"{SIDE}x{SIDE}", "--quiet"]
    scaled = [*fit, "--scale", f"1/{SCALE}"]
    yield Side("jetpeg", [[*fit, "--device", device]], 1)
    yield Side(f"jetpeg --scale 1/{SCALE}", [[*scaled, "--device", device]], SCALE)
    yield Side(f"jetpeg --scale 1/{SCALE}, on the CPU", [[*scaled, "--device", "cpu"]], SCALE)
    for pool in ("processes", "threads"):
        call = [sys.executable, str(PILLOW_SCRIPT), pool, str(CORES), str(SIDE)]
        yield Side(f"Pillow {PIL.__version__}, draft, {pool}", [call])
    if shutil.which("vipsthumbnail"):
        call = ["vipsthumbnail", "--vips-concurrency=1", f"--size={SIDE}x{SIDE}"]
        call += ["-o", f"{folder}/out/%s.jpg[Q=90,subsample-mode=on]"]
        shares = [[f"in/{name}" for name in names[core::CORES]] for core in range(CORES)]
        yield Side("vipsthumbnail, processes", [call + share for share in shares if share])


def pillows_bytes(source: Path, scale: int) -> bytes:
    stream = io.BytesIO()
    with Image.open(source) as picture:
        picture.draft(None, (picture.width // scale, picture.height // scale))
        picture.thumbnail((SIDE, SIDE), reducing_gap=None)
        picture.save(stream, "JPEG", quality=90)
    return stream.getvalue()


def check(side: Side, out: Path, names: list[str], sources: list[Path]) -> None:
    if sorted(path.name for path in out.iterdir()) != names:
        sys.exit(f"{side.name} did not write one file for each input")
    for index, source in enumerate(sources):
        outputs = [out / name for name in names[index :: len(sources)]]
        with Image.open(outputs[0]) as thumbnail:
            if max(thumbnail.size) != SIDE:
                sys.exit(f"{side.name} made a {thumbnail.size} thumbnail of {source}")
        if side.scale and {path.read_bytes() for path in outputs} != {
            pillows_bytes(source, side.scale)
        }:
            sys.exit(f"{side.name} does not give Pillow's bytes for {source}")


def run_once(side: Side, folder: Path) -> float:
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    started = time.perf_counter()
    processes = [subprocess.Popen(command, cwd=folder) for command in side.commands]
    statuses = [process.wait() for process in processes]
    seconds = time.perf_counter() - started
    if any(statuses):
        sys.exit(f"{side.name} failed")
    return seconds


def measure(arguments: argparse.Namespace, folder: Path) -> dict[str, list[float]]:
    sources = sorted(arguments.photographs.glob("*.jpg"))[: arguments.count]
    if not sources:
        sys.exit(f"{arguments.photographs} holds no .jpg files")
    names = [f"{index:07}.jpg" for index in range(arguments.count)]
    (folder / "in").mkdir()
    for index, name in enumerate(names):
        shutil.copyfile(sources[index % len(sources)], folder / "in" / name)
    os.sync()  # or the first sides would share the machine with the copies' write-back

    seconds: dict[str, list[float]] = {}
    for turn in range(arguments.runs):
        for side in sides(arguments.jetpeg.resolve(), arguments.device, folder, names):
            seconds.setdefault(side.name, []).append(run_once(side, folder))
            if turn == 0:
                check(side, folder / "out", names, sources)
    return seconds


def print_results(arguments: argparse.Namespace, seconds: dict[str, list[float]]) -> None:
    medians = {name: statistics.median(runs) for name, runs in seconds.items()}
    best_peer = min(median for name, median in medians.items() if not name.startswith("jetpeg"))
    print(f"{arguments.count} files to {SIDE}x{SIDE} on {CORES} cores, {arguments.runs} runs\n")
    print(
        "| Command | Median, s | Range, s | Images/s | Against the best peer |\n" + "|---" * 5 + "|"
    )
    for name, median in medians.items():
        spread = f"{min(seconds[name]):.2f} to {max(seconds[name]):.2f}"
        rates = f"{arguments.count / median:.0f} | {best_peer / median:.2f}x"
        print(f"| {name} | {median:.2f} | {spread} | {rates} |")
    if not shutil.which("vipsthumbnail"):
        print("\nvipsthumbnail is not installed.")
    if arguments.json:
        results = {"files": arguments.count, "cores": CORES, "seconds": seconds}
        arguments.json.write_text(json.dumps(results) + "\n", encoding="utf-8")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="the 4k folder that make_sets.py writes")
    parser.add_argument("--jetpeg", type=Path, default=Path("build/jetpeg"), metavar="PROGRAM")
    parser.add_argument("--device", default="auto", help="for jetpeg (default: %(default)s)")
    parser.add_argument("--count", type=positive, default=2000, help="files (default: %(default)s)")
    parser.add_argument("--runs", type=positive, default=3, help="of each (default: %(default)s)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every run's time")
    arguments = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as folder:
            print_results(arguments, measure(arguments, Path(folder)))
    except OSError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
