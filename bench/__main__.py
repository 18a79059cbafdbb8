"""Times jetpeg beside its peers, and checks the timed outputs. See docs/benchmark.md.

The exit status is 1 if jetpeg failed or gave a wrong output.

  python -m bench.make_sets sets --imagenet FOLDER
  python -m bench decode/best 'encode/*/latency' --sets imagenet --devices cuda opencl
"""

import argparse
import functools
import importlib
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from . import sets
from .report import Line, Report
from .rows import ALL_DEVICES, Figure, Job, Row
from .worker import Task, Worker

SUITES = ("decode", "encode", "operations", "growth", "thumbnails", "python", "serving", "training")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m bench", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add, cores = parser.add_argument, min(len(os.sched_getaffinity(0)), 16)
    add("rows", nargs="*", default=SUITES, metavar="ROW", help="patterns, or starts of names")
    add("--list", action="store_true", help="name the rows, with their sets and sides")
    add("--data", type=Path, default=Path("sets"), metavar="FOLDER", help="of the sets")
    add("--sets", nargs="+", metavar="SET", help="folders there or anywhere (default: by row)")
    add("--sides", nargs="+", default=["*"], metavar="PATTERN")
    add("--devices", nargs="+", default=["cuda"], choices=ALL_DEVICES, help="(default: cuda)")
    add("--threads", type=positive, help="callers, instead of a row's own")
    add("--batch", type=positive, help="images a call or in work, instead of a row's own")
    add("--host-threads", type=positive, default=cores, help="for each side (default: up to 16)")
    add("--memory-budget", type=positive, default=0, metavar="MiB", help="of jetpeg")
    add("--pace", type=positive, default=10000, help="images a second beside a matrix product")
    add("--seconds", type=float, default=0.1, help="least duration of a repeat (default: 0.1)")
    add("--repeats", type=positive, default=3, help="to take the median of (default: 3)")
    add("--timeout", type=float, default=120, help="seconds that a line may take (default: 120)")
    add("--build", type=Path, default=Path("build"), metavar="FOLDER")
    add("--jetpeg", type=Path, metavar="PROGRAM", help="the command line (default: the build's)")
    add("--json", type=Path, metavar="FILE", help="also write the lines there")
    return parser.parse_args(arguments)


def chosen_rows(suite: str, patterns: Sequence[str]) -> Iterator[Row]:
    """A suite is imported only if it may be wanted, since some need PyTorch."""
    if any(fnmatch(suite, pattern.partition("/")[0]) for pattern in patterns):
        for row in importlib.import_module(f".suites.{suite}", __package__).rows():
            row.rivals = [f"{suite}/{name}" for name in row.rivals or [row.name]]
            row.name = f"{suite}/{row.name}"
            if any(fnmatch(row.name, one) or fnmatch(row.name, f"{one}/*") for one in patterns):
                yield row


def chosen_sets(row: Row, options: argparse.Namespace) -> Iterator[tuple[str, sets.Photos]]:
    if not row.sets:
        yield "", []
    for name in row.sets and (options.sets or row.sets):
        folder = options.data / name if (options.data / name).is_dir() else Path(name)
        if photos := sets.load(folder):
            yield folder.resolve().name, photos
        elif options.sets:
            sys.exit(f"{str(folder)!r} holds no JPEG file")
        else:
            print(f"{row.name} skips {name}, which is not in {options.data}", file=sys.stderr)


def plan(rows: list[Row], options: argparse.Namespace) -> Iterator[tuple[Row, Line, Task]]:
    for row in rows:
        for name, photos in chosen_sets(row, options):
            for device in sorted(set(options.devices), key=ALL_DEVICES.index):
                for side in (one for one in row.sides if device in one.devices):
                    if any(fnmatch(side.name, pattern) for pattern in options.sides):
                        task = functools.partial(side.measure, Job(options, device, photos))
                        yield row, Line(row.name, name, side.name, device), task


def run_suite(rows: list[Row], options: argparse.Namespace, report: Report) -> None:
    planned = list(plan(rows, options))
    workers: dict[object, Worker] = {}
    try:
        for index, (row, line, _) in enumerate(planned):
            key = (line.side, line.device, row.cold)
            if key not in workers:
                workers[key] = Worker([task for *_, task in planned])
            began = time.monotonic()
            answer = workers[key].run(index, options.timeout)
            line.seconds = time.monotonic() - began
            if isinstance(answer, Figure):
                line.figure = answer
            else:
                line.trouble = answer
            if row.cold or line.trouble:
                workers.pop(key).stop()
            report.add(line, list(row.rivals))
    finally:
        for worker in workers.values():
            worker.stop()


def run(options: argparse.Namespace) -> Report:
    sys.path.append(str(options.build.resolve() / "python"))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the workers are stopped
    report = Report(options.json, vars(options))
    for suite in SUITES:
        rows = list(chosen_rows(suite, options.rows))
        for row in rows if options.list else ():
            print(f"{row.name}: {', '.join(one.name for one in row.sides)}", *row.sets, sep="; ")
        if not options.list:
            run_suite(rows, options, report)
    if not report.lines and not options.list:
        sys.exit("nothing to measure: see --list, --data, --sides and --devices")
    return report


if __name__ == "__main__":
    sys.exit(not run(parse_options(None)).passed)
