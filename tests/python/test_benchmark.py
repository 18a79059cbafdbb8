"""What the benchmark reports on tiny files, never how fast anything is."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pictures import jpeg_of, picture, run
from PIL import Image

import jetpeg

ROOT = Path(__file__).parents[2]
BUILD = Path(jetpeg.__file__).parents[2]
SET = 'a "quoted"\tsét'
QUICKLY = ["--seconds=0.0001", "--repeats=1", "--host-threads=2", "--batch=2", "--pace=200"]


@pytest.fixture(autouse=True)
def photos(working_folder, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    Path(SET).mkdir()
    for number in range(2):
        smooth = Image.fromarray(picture(8, 6, number)).resize((64 + 16 * number, 48))
        smooth.save(Path(SET, f"{number}.JPG"), quality=90, progressive=number)
    Path(SET, "notes.txt").write_text("not a picture")


def bench(*arguments, device="cpu", status=0, build=BUILD, **environment):
    """Gives the report's lines by row and side."""
    flags = [f"--build={build}", "--json=r.json", f"--devices={device.partition(':')[0]}"]
    search = f"{Path.cwd()}:{ROOT}:{os.environ.get('PYTHONPATH', '')}"
    done = subprocess.run(
        [sys.executable, "-m", "bench", *arguments, *QUICKLY, *flags, "--sets", SET],
        env=os.environ | {"PYTHONPATH": search} | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "\t" not in done.stdout
    lines = json.loads(Path("r.json").read_text())["lines"]
    return {(line["row"], line["side"]): line for line in lines}


def assert_all_measured(lines, *rows):
    assert set(rows) <= {row for row, _ in lines}
    for line in lines.values():
        assert line["figure"] or line["trouble"].startswith("absent"), line


def test_the_rows_from_c_are_checked_and_exact(device):
    decoding = "best one-thread two-threads pinned latency singles requests batches start-up"
    rows = [f"decode/{name}" for name in decoding.split()]
    rows += [f"encode/{name}/best" for name in ("standard", "optimised", "progressive")]
    rows += ["operations/lone/threshold-rgb", "operations/batch/convert-from-nv12"]
    lines = bench(*rows, "--sides", "jetpeg", device=device)
    assert_all_measured(lines, *rows)
    assert {line["figure"]["details"]["worst error"] for line in lines.values()} == {0}
    assert lines["decode/best", "jetpeg"]["set"] == SET


@pytest.mark.skipif(not (BUILD / "libbench_turbo.so").exists(), reason="needs TurboJPEG 3")
def test_ratios_are_to_the_peer_of_the_right_row():
    resize = "operations/lone/resize-960x540-antialiased-box"
    lines = bench("decode/best", "decode/requests", "encode/lossless/best", resize)
    assert_all_measured(lines, "encode/lossless/best")

    def value(row, side):
        return lines[row, side]["figure"]["value"]

    rate = value("decode/requests", "jetpeg") / value("decode/best", "libjpeg-turbo")
    assert lines["decode/requests", "jetpeg"]["ratio"] == pytest.approx(rate)
    time = value(resize, "Pillow") / value(resize, "jetpeg")
    assert lines[resize, "jetpeg"]["ratio"] == pytest.approx(time)


def test_a_decoder_that_stops_working_after_the_warm_up_has_no_speed():
    Path("idle.c").write_text("""
        #define _GNU_SOURCE
        #include <dlfcn.h>
        int jp_decode(void *a, void *b, void *c, void *d, long e, void *f) {
            static int calls;
            __typeof__(jp_decode) *real = dlsym(dlopen("libjetpeg.so.0", RTLD_NOW), "jp_decode");
            return calls++ ? 0 : real(a, b, c, d, e, f);
        }""")
    run("cc", "-shared", "-fPIC", "idle.c", "-o", "idle.so")
    line = bench("decode/batches", status=1, LD_PRELOAD="./idle.so")["decode/batches", "jetpeg"]
    assert line["figure"] is None
    assert line["trouble"].startswith("wrong")


def test_thumbnails():
    assert_all_measured(bench("thumbnails/memory"), "thumbnails/memory")


def test_growth_gives_both_sizes(monkeypatch):
    from bench.__main__ import parse_options
    from bench.rows import Job
    from bench.suites.growth import growth

    job = Job(parse_options([*QUICKLY, f"--build={BUILD}"]), "cpu", [])
    figure = growth([(100, 100, 2), (1000, 1000, 20)], True, job)
    small, large = map(float, figure.details["images MB"].split(" to "))
    assert small < 60 <= large


BLACK_THEN_STUCK = """
import time, torch
class decoders:
    def decode_jpeg(source, device):
        if isinstance(source, list):
            time.sleep(60)
        return torch.zeros(3, 48, 64, dtype=torch.uint8)
"""


def test_a_peer_that_is_wrong_hangs_or_dies_stops_no_other():
    pytest.importorskip("torchvision")
    Path("torchcodec.py").write_text(BLACK_THEN_STUCK)
    Path("nvidia.py").write_text(
        "import os, multiprocessing as m\nif m.parent_process(): os._exit(1)"
    )
    lines = bench("python", "--timeout=3")
    assert lines["python/latency", "TorchCodec"]["trouble"].startswith("wrong")
    assert lines["python/batches", "TorchCodec"]["trouble"] == "failed: no answer within 3 s"
    assert lines["python/batches", "nvImageCodec"]["trouble"] == "failed: its process died"
    assert lines["python/asyncio", "jetpeg"]["rival"] == "torchvision"
    assert lines["python/png", "jetpeg"]["ratio"]


def test_the_rows_of_models():
    pytest.importorskip("timm")
    pytest.importorskip("transformers")
    rows = ["decode/matrix", "serving/clip", "training/load/64", "training/mixed"]
    rows += ["training/loader/dino", "training/resnet/randaugment", "training/memory"]
    lines = bench(*rows)
    assert_all_measured(lines, *rows)
    assert lines["training/memory", "jetpeg"]["figure"]["details"]["released"] == 0


def test_the_chart_shows_each_jobs_ratio_and_peer():
    pytest.importorskip("matplotlib")
    from bench.chart import draw

    line = {"row": "python/latency", "set": "imagenet", "device": "cuda", "rival": "Abacus"}
    draw([line | {"ratio": None}, line | {"ratio": 2.34}], "A machine", Path("chart.svg"))
    assert re.search(r"2\.3x Abacus.*A machine", Path("chart.svg").read_text(), re.DOTALL)
    with pytest.raises(SystemExit, match="no checked ratio"):
        draw([line | {"ratio": None}], "", Path("none.svg"))


def test_every_fourth_web_file_is_progressive(monkeypatch):
    from bench import make_sets

    monkeypatch.setattr(make_sets, "WEB_FILES", 8)
    Path("a.jpg").write_bytes(jpeg_of(picture(40, 24)))
    make_sets.write_web([Path("a.jpg")], [Path("a.jpg")], Path())
    kinds = ["progressive" in Image.open(path).info for path in sorted(Path("web").iterdir())]
    assert kinds == 2 * [False, True, False, False]
