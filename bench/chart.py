#!/usr/bin/env python3
"""Draw the README's chart from reports of `jetpeg-bench --json`: each set's best decoding rates."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Json = dict[str, Any]

# The page shows through, so every colour has to stand out from both white and near-black.
TEXT, JETPEG, NVJPEG, TURBO = "#747c86", "#2f81f7", "#57963a", "#9198a1"
STYLE: dict[Any, Any] = {
    "text.color": TEXT,
    "text.parse_math": False,
    "axes.labelcolor": TEXT,
    "ytick.labelcolor": TEXT,
    "svg.hashsalt": "jetpeg",  # so that the same report gives the same file
}
DEVICES = {"cuda": "CUDA", "opencl": "OpenCL", "cpu": "CPU"}  # the first that ran is shown
WIDTH_INCHES, SET_INCHES, TITLE_INCHES = 8.0, 0.9, 0.9
ROOM_FOR_LABELS = 1.45  # times the longest bar


class Bar(NamedTuple):
    name: str
    rate: float
    colour: str


def best_rate(sides: Json, prefix: str) -> float:
    rows = (side.get("best", {}) for name, side in sides.items() if name.startswith(prefix))
    return max((row.get("images_per_second") or 0 for row in rows), default=0)


def bars_of(photos: Json, device: str) -> list[Bar]:
    """jetpeg's comes first. A peer that has no checked rate gets none."""
    own = Bar(f"jetpeg, {DEVICES[device]}", best_rate(photos["sides"], device), JETPEG)
    peers = [
        Bar("nvJPEG's best", best_rate(photos["sides"], "nvjpeg"), NVJPEG),
        Bar("libjpeg-turbo", best_rate(photos["sides"], "turbo"), TURBO),
    ]
    if not own.rate or not any(peer.rate for peer in peers):
        sys.exit(f"{photos['name']} lacks a checked rate for {device} or for a peer")
    return [own, *(peer for peer in peers if peer.rate)]


def draw_set(axes: Axes, name: str, bars: list[Bar]) -> None:
    names, rates, colours = zip(*bars, strict=True)
    labels = [f"{rate:,.{0 if rate >= 100 else 1}f}" for rate in rates]
    labels[0] += f"  ({rates[0] / max(rates[1:]):.1f}x the best peer)"
    axes.bar_label(axes.barh(names, rates, color=colours), labels, padding=4)
    axes.set_title(name, loc="left", fontsize="medium", fontweight="bold", pad=2)
    axes.set(xlim=(0, max(rates) * ROOM_FOR_LABELS), xticks=[], frame_on=False)
    axes.tick_params(left=False)
    axes.invert_yaxis()


def machine_of(report: Json, device: str) -> str:
    host = f"{report['settings']['host_threads']} threads of {report['machine']['processor']}"
    if device == "cpu":
        return host
    names = (one["name"] for one in report["machine"]["devices"] if one["id"].startswith(device))
    return f"{next(names, 'No such device')}\n{host}"


def draw(reports: list[Json], out: Path) -> None:
    sets = [photos for report in reports for photos in report["sets"]]
    device = next((name for name in DEVICES if any(name in one["sides"] for one in sets)), None)
    if not device:
        sys.exit("the reports hold no rate of jetpeg")
    machine, *others = {machine_of(report, device) for report in reports}
    if others:
        sys.exit("the reports are from different machines")
    figure = Figure((WIDTH_INCHES, TITLE_INCHES + SET_INCHES * len(sets)), layout="constrained")
    title = f"JPEG bytes to RGB, images a second, each set on its own scale\n{machine}"
    figure.suptitle(title, fontsize="medium")
    for row, photos in enumerate(sets, 1):
        draw_set(figure.add_subplot(len(sets), 1, row), photos["name"], bars_of(photos, device))
    figure.savefig(out, format="svg", transparent=True, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, metavar="REPORT")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="SVG")
    arguments = parser.parse_args()
    try:
        with rc_context(STYLE):
            draw([json.loads(path.read_bytes()) for path in arguments.reports], arguments.output)
    except OSError as error:
        sys.exit(str(error))
    except (json.JSONDecodeError, KeyError) as error:
        sys.exit(f"not a report of jetpeg-bench: {error}")


if __name__ == "__main__":
    main()
