"""The chart and the sets. JETPEG names the command line, beside which the benchmark is built."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
from PIL import Image

BENCH = Path(__file__).parents[1]
BUILD = Path(os.environ.get("JETPEG", BENCH.parent / "build" / "jetpeg")).resolve().parent


def write_pictures(folder: Path, count: int) -> None:
    folder.mkdir()
    for index in range(count):
        Image.effect_noise((40, 24), 30).convert("RGB").save(folder / f"{index:02}.jpg")


@pytest.fixture
def report(tmp_path: Path) -> Any:  # noqa: ANN401
    write_pictures(tmp_path / "noise", 1)
    flags = ["--only=cpu,turbo", "--rows=best", "--seconds=0.001", "--json=-"]
    return json.loads(subprocess.check_output([BUILD / "jetpeg-bench", *flags, tmp_path / "noise"]))


def draw(folder: Path, *reports: object) -> subprocess.CompletedProcess[str]:
    paths = [folder / f"{index}.json" for index in range(len(reports))]
    for path, report in zip(paths, reports, strict=True):
        path.write_text(json.dumps(report))
    command = [sys.executable, str(BENCH / "chart.py"), *map(str, paths), "-o", "chart.svg"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_the_chart_names_the_machine_and_compares_with_the_best_peer(
    report: dict[str, Any], tmp_path: Path
) -> None:
    sides = report["sets"][0]["sides"]
    sides["cpu"]["best"]["images_per_second"] = 9000
    sides["turbo"]["best"]["images_per_second"] = 1000
    for name, rate in (("decode", 2000), ("hardware", 3000), ("gpu-hybrid", None)):
        sides[f"nvjpeg-{name}"] = {"best": {"images_per_second": rate}}
    assert draw(tmp_path, report).returncode == 0
    # Matplotlib draws text as outlines, and keeps the words in comments.
    words = " ".join(re.findall("<!-- (.*) -->", (tmp_path / "chart.svg").read_text()))
    for text in ("noise", "9,000  (3.0x the best peer)", "3,000", "1,000"):
        assert text in words
    assert report["machine"]["processor"] in words
    assert "2,000" not in words


def test_the_chart_refuses_wrong_pixels_and_two_machines(
    report: dict[str, Any], tmp_path: Path
) -> None:
    elsewhere = {**report, "machine": {**report["machine"], "processor": "abacus"}}
    assert "different machines" in draw(tmp_path, report, elsewhere).stderr
    report["sets"][0]["sides"]["cpu"]["best"]["images_per_second"] = None
    assert "lacks a checked rate" in draw(tmp_path, report).stderr
    assert not (tmp_path / "chart.svg").exists()


@pytest.mark.skipif(not shutil.which("jpegtran"), reason="needs jpegtran")
def test_every_tenth_mixed_file_is_progressive_with_the_same_pixels(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.syspath_prepend(BENCH)
    from make_sets import write_mixed

    write_pictures(tmp_path / "in", 20)
    sources = sorted((tmp_path / "in").iterdir())
    write_mixed(sources, tmp_path)
    for index, source in enumerate(sources):
        with Image.open(source) as before, Image.open(tmp_path / "mixed" / source.name) as after:
            assert ("progressive" in after.info) == (index in (0, 10))
            assert after.tobytes() == before.tobytes()


def test_every_fourth_web_file_is_progressive(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.syspath_prepend(BENCH)
    import make_sets

    monkeypatch.setattr(make_sets, "WEB_FILES", 8)
    write_pictures(tmp_path / "in", 2)
    sources = sorted((tmp_path / "in").iterdir())
    make_sets.write_web(sources, sources, tmp_path)
    kinds = []
    for path in sorted((tmp_path / "web").iterdir()):
        with Image.open(path) as picture:
            kinds.append("progressive" in picture.info)
    assert kinds == 2 * [False, True, False, False]
