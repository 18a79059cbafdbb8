"""Draws the README's chart of whole jobs from the benchmark's reports."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

JOBS = {
    ("python/latency", "imagenet"): "One file at a time, to a tensor",
    ("python/threads", "imagenet"): "Single files from 8 threads",
    ("python/asyncio", "imagenet"): "Single files from asyncio",
    ("python/batches", "imagenet"): "Batches of 256, to tensors",
    ("serving/qwen2vl", "1080p"): "Qwen2-VL's processor, one 1080p file",
    ("training/loader/randaugment", "imagenet"): "Training batches with RandAugment",
    ("thumbnails/folder", "4k"): "Thumbnails of 2,000 4k files",
    ("decode/latency", "progressive"): "One progressive 1080p file, from C",
    ("decode/best", "imagenet"): "Large batches, from C",
}
# The page shows through, so every colour has to stand out from both white and near-black.
GREY, BLUE = "#747c86", "#2f81f7"
STYLE: dict[Any, Any] = {
    **dict.fromkeys(["text.color", "ytick.labelcolor"], GREY),
    "svg.fonttype": "none",
    "svg.hashsalt": "jetpeg",  # so that the same report gives the same file
}


def draw(lines: list[dict[str, Any]], title: str, out: Path) -> None:
    ours = [line for line in lines if line["ratio"] and line["device"] != "opencl"]
    firsts = {(line["row"], line["set"]): line for line in reversed(ours)}
    shown = {name: firsts[job] for job, name in JOBS.items() if job in firsts}
    if not shown:
        sys.exit("the reports hold no checked ratio for any of the jobs")
    ratios = [line["ratio"] for line in shown.values()]
    labels = ["{ratio:.1f}x {rival}".format(**line) for line in shown.values()]
    figure = Figure((9, 0.8 + 0.36 * len(shown)), layout="constrained")
    axes = figure.add_subplot(xlim=(0, 1.4 * max(ratios)), xticks=[], frame_on=False)
    axes.bar_label(axes.barh(list(shown), ratios, color=BLUE), labels, padding=4)
    axes.axvline(1, color=GREY, linewidth=1)
    axes.tick_params(left=False)
    axes.invert_yaxis()
    figure.suptitle(
        f"jetpeg's speed beside the fastest peer (the line)\n{title}", fontsize="medium"
    )
    figure.savefig(out, format="svg", transparent=True, metadata={"Date": None})


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m bench.chart", description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, metavar="REPORT")
    parser.add_argument("--machine", required=True, help="for the title")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="SVG")
    given = parser.parse_args()
    with rc_context(STYLE):
        reports = [json.loads(path.read_bytes()) for path in given.reports]
        draw([line for report in reports for line in report["lines"]], given.machine, given.output)
