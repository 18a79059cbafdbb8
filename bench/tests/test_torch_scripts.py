"""What the benchmarks of jetpeg.torch report on the CPU, never how fast anything is."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from PIL import Image

BENCH = Path(__file__).parents[1]
FEW = ("--threads=2", "--in-work=4", "--batch=4", "--seconds=0.001")

pytestmark = pytest.mark.skipif(not find_spec("torchvision"), reason="needs torchvision")


def run(script: str, folder: Path, *flags: str, **modules: str) -> subprocess.CompletedProcess[str]:
    """`modules` gives the source of each module that is to stand in for an installed one."""
    for index in range(3):
        Image.effect_noise((40 + index, 24), 30).convert("RGB").save(folder / f"{index}.jpg")
    for name, source in modules.items():
        (folder / f"{name}.py").write_text(source)
    search = f"{folder}:{os.environ.get('PYTHONPATH', '')}"
    return subprocess.run(
        [sys.executable, str(BENCH / script), str(folder), "--device=cpu", *flags],
        env={**os.environ, "PYTHONPATH": search},
        capture_output=True,
        text=True,
        check=False,
    )


def test_every_row_is_checked_and_compared_though_peers_are_absent_or_die(tmp_path: Path) -> None:
    done = run("python_requests.py", tmp_path, *FEW, torchcodec="import os; os._exit(1)", nvidia="")
    assert done.returncode == 0, done.stdout + done.stderr
    for row in ("latency", "threads", "asyncio", "batches"):
        assert re.search(rf"{row} +jetpeg +\d+ +[\d.]+x +[\d.]+  exact", done.stdout)
    assert re.search(r"batches +jetpeg-sharing +\d+ +[\d.]+x", done.stdout)
    assert re.search(r"latency +jetpeg .*99% within [\d.]+ ms", done.stdout)
    assert re.search("batches +torchcodec +failed: its process died", done.stdout)
    assert re.search("batches +nvimgcodec +absent: ", done.stdout)


BLACK_THEN_STUCK = """
import time, torch
__version__ = "0"
class decoders:
    def decode_jpeg(source, device):
        if isinstance(source, list):
            time.sleep(60)
        return torch.zeros(3, 24, 40, dtype=torch.uint8)
"""


def test_a_peer_that_is_wrong_or_hangs_has_no_speed(tmp_path: Path) -> None:
    flags = ("--only=torchcodec", "--timeout=2")
    done = run("python_requests.py", tmp_path, *FEW, *flags, torchcodec=BLACK_THEN_STUCK)
    assert done.returncode == 0
    assert re.search("latency +torchcodec +failed: .*wrong pixels", done.stdout)
    assert re.search("batches +torchcodec +failed: no answer within 2 s", done.stdout)


def test_a_run_without_a_rate_for_jetpeg_fails(tmp_path: Path) -> None:
    done = run("python_requests.py", tmp_path, *FEW, "--only=jetpeg", jetpeg="")
    assert done.returncode == 1
    assert re.search("latency +jetpeg +absent: ", done.stdout)


def test_the_memory_table_ends_with_no_workspace(tmp_path: Path) -> None:
    done = run("python_memory.py", tmp_path, "--batch=4", "--memory-budget=8")
    assert done.returncode == 0, done.stderr
    for row in ("One load of 4 files", "One Loader", "Two Loaders", "After they are dropped"):
        assert re.search(rf"{row} +- +[\d.]+", done.stdout)
    assert re.search(r"After memory is released +- +0\.0 ", done.stdout)


def test_mixed_formats_are_checked_and_compared(tmp_path: Path) -> None:
    done = run("mixed_formats.py", tmp_path, "--threads=1", "--count=8", "--runs=1")
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(re.findall(r"jetpeg \d+ images/s; (DataLoader|Pillow) \d+", done.stdout)) == 3
