"""The lines of the table, their ratios, and the JSON file that holds them."""

import json
import platform
from dataclasses import asdict, dataclass
from pathlib import Path

from .rows import Figure


@dataclass
class Line:
    row: str
    set: str
    side: str
    device: str
    figure: Figure | None = None
    trouble: str = ""  # starts with "absent", "failed" or "wrong"
    ratio: float | None = None
    rival: str = ""
    seconds: float = 0  # that it took to measure

    @property
    def is_ours(self) -> bool:
        return self.side.startswith("jetpeg")

    @property
    def speed(self) -> float:
        if not self.figure or self.figure.unit in ("MB", "%"):
            return 0
        return self.figure.value if self.figure.unit == "/s" else 1 / self.figure.value

    def __str__(self) -> str:
        start = f"{self.row:30} {self.set!r:13} {self.side:22} {self.device:6}"
        if not self.figure:
            return f"{start} {self.trouble}"
        ratio = f"{self.ratio:.2f}x {self.rival}; " if self.ratio else ""
        details = (f"{name} {number(value)}" for name, value in self.figure.details.items())
        value = f"{number(self.figure.value):>9} {self.figure.unit:2}"
        return f"{start} {value}  {ratio}{', '.join(details)}"


def number(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


class Report:
    def __init__(self, path: Path | None, settings: dict[str, object]) -> None:
        self.path, self.settings = path, {"host": platform.platform(), **settings}
        self.lines: list[Line] = []

    def rivals(self, line: Line, rows: list[str]) -> list[Line]:
        """The peers on the same device. OpenCL has none, and stands beside jetpeg on CUDA."""
        same_set = [other for other in self.lines if other.set == line.set and other.speed]
        if line.device == "opencl":
            wanted = (line.row, line.side, "cuda")
            return [one for one in same_set if (one.row, one.side, one.device) == wanted]
        peers = [one for one in same_set if not one.is_ours and one.device == line.device]
        return [one for one in peers if one.row in rows]

    def add(self, line: Line, rival_rows: list[str]) -> None:
        """The file is whole after each line, so a run that is stopped keeps its results."""
        if line.is_ours and line.speed and (rivals := self.rivals(line, rival_rows)):
            best = max(rivals, key=lambda one: one.speed)
            line.ratio, line.rival = line.speed / best.speed, "CUDA" if best.is_ours else best.side
        self.lines.append(line)
        print(line, flush=True)
        if self.path:
            whole = {"settings": self.settings, "lines": list(map(asdict, self.lines))}
            self.path.write_text(json.dumps(whole, indent=1, default=str), encoding="utf-8")

    @property
    def passed(self) -> bool:
        return all(line.figure for line in self.lines if line.is_ours)
