"""dist/windows under Wine, against the Linux build that JETPEG names."""

import io
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "dist" / "windows"
LINUX = Path(os.environ.get("JETPEG", ROOT / "build" / "jetpeg")).resolve()
COMPILER = "x86_64-w64-mingw32-gcc-posix"
# Without the overrides, a new prefix offers to download Mono and Gecko.
WINE = {
    "WINEPREFIX": str(ROOT.joinpath(".deps", "wine").resolve()),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree=;mshtml=",
    "LC_ALL": "C.UTF-8",
}


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in WINE.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="module", autouse=True)
def server():
    """Started apart, or its helpers would keep the first program's pipes open."""
    environment = os.environ | WINE
    Path(WINE["WINEPREFIX"]).mkdir(exist_ok=True)
    quiet = {"env": environment, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(["wineserver", "--persistent"], check=False, **quiet)
    subprocess.run(["wine", "wineboot"], check=True, **quiet)
    yield
    subprocess.run(["wineserver", "--kill"], check=False, **quiet)


def windows(*arguments, program=PACKAGE / "bin" / "jetpeg.exe", status=0, data=b""):
    done = subprocess.run(["wine", program, *arguments], input=data, capture_output=True)
    assert done.returncode == status, done.stderr
    return done


def linux(*arguments, data=b""):
    return subprocess.run([LINUX, *arguments], input=data, capture_output=True, check=True)


def photo(format="JPEG", width=131, **options):
    noise = np.random.default_rng(width).integers(0, 256, (25, 33, 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(noise).resize((width, 97)).save(file, format, **options)
    return file.getvalue()


def write(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def tree(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.mark.parametrize(("device", "route"), [("cpu", "cpu"), ("opencl", "gpu")])
@pytest.mark.parametrize(
    "steps",
    [
        "--format pnm",
        "--fit 50x50 --filter lanczos --optimize",
        "--rotate 20 --mirror both --threshold lt:40:0 --progressive",
    ],
)
def test_results_are_those_of_linux(device, route, steps):
    write(
        {f"in/{n}.jpg": photo(width=90 + n, subsampling=n % 3, progressive=n > 2) for n in range(6)}
    )
    linux("convert", "in", "-o", "theirs", "--device=cpu", *steps.split())
    where = f"--device={device}", f"--route={route}", "--report=-"
    report = windows("convert", "in", "-o", "ours", *where, *steps.split()).stdout.splitlines()
    assert [json.loads(line)["route"] for line in report] == [route] * 6
    assert tree("ours") == tree("theirs")


@pytest.mark.parametrize("format", ["png", "webp"])
def test_the_other_codecs_read_write_and_fail_alone(format):
    good = photo(format)
    write({f"in/good.{format}": good, f"in/cut.{format}": good[:70], "in/cut2.jpg": photo()[:200]})
    lossless = ["--lossless"] * (format == "webp")
    windows("convert", "in", "-o", "out", "--format", format, *lossless, status=1)
    assert list(tree("out")) == [f"good.{format}"]
    assert Image.open(f"out/good.{format}").tobytes() == Image.open(io.BytesIO(good)).tobytes()


def test_names_are_unicode_with_either_separator_and_with_wildcards():
    names = "été/写真 🙂.jpg", "été/глубже/ß.JPG"
    write(dict.fromkeys(names, photo()))
    windows("convert", "été\\", "-o", "新\\しい", "--format=pnm")
    assert sorted(tree("新/しい")) == ["глубже/ß.pnm", "写真 🙂.pnm"]
    listed = windows("info", "--json", "été\\*.jpg").stdout.decode()
    assert "写真 🙂.jpg" in listed
    assert "глубже" not in listed
    windows("convert", names[0], "-o", f"Z:{Path.cwd()}\\a\\b.png".replace("/", "\\"))
    assert Path("a/b.png").exists()
    assert "写.jpg" in windows("check", "写.jpg", status=1).stdout.decode()


def test_pipes_are_binary():
    frames = bytes(range(256)) * 3 * 600
    for data, options in [
        (photo(), "--format=pnm"),
        (photo() * 3, "--frames --format=raw"),
        (frames, "--raw-size=256x100 --mirror=both --format=raw"),
    ]:
        command = "convert", "-", "-o", "-", "--device=cpu", *options.split()
        assert windows(*command, data=data).stdout == linux(*command, data=data).stdout


def test_an_output_is_replaced_whole_and_only_when_asked_and_never_an_input():
    write({"a.jpg": photo(), "bad.jpg": photo()[:200], "out.jpg": b"old"})
    assert b"--overwrite" in windows("convert", "a.jpg", "-o", "out.jpg", status=1).stderr
    windows("convert", "bad.jpg", "-o", "out.jpg", "--overwrite", status=1)
    with Path("out.jpg").open("rb") as reader:
        windows("convert", "a.jpg", "-o", "out.jpg", "--overwrite")
        assert reader.read() == b"old"
    assert Image.open("out.jpg").size == (131, 97)
    assert b"an input" in windows("convert", "a.jpg", "-o", "A.JPG", "--overwrite", status=1).stderr
    assert sorted(tree(".")) == ["a.jpg", "bad.jpg", "out.jpg"]


def test_ctrl_c_leaves_no_part_of_a_file():
    command = "convert", "-", "--raw-size=64x64", "-o", "out.rgb", "--device=cpu"
    program = "wine", PACKAGE / "bin" / "jetpeg.exe"
    with subprocess.Popen([*program, *command], stdin=subprocess.PIPE) as running:
        deadline = time.monotonic() + 60
        while not tree(".") and time.monotonic() < deadline:
            running.stdin.write(bytes(64 * 64 * 3))
            running.stdin.flush()
            time.sleep(0.01)
        assert [name[:8] for name in tree(".")] == [".jetpeg-"]
        running.send_signal(signal.SIGINT)
        running.wait(60)
    assert not tree(".")


def test_a_program_uses_the_dll_with_utf8_paths():
    write({"写真 é.jpg": photo()})
    folder = Path(shutil.copytree(PACKAGE / "bin", "bin"))
    flags = f"-I{PACKAGE}/include", f"-L{PACKAGE}/lib", "-ljetpeg", "-o", folder / "paths.exe"
    subprocess.run([COMPILER, Path(__file__).with_name("paths.c"), *flags], check=True)
    total, reason = windows(program=folder / "paths.exe").stdout.decode().split(" ", 1)
    assert int(total) == 31 * 131
    assert "No such file" in reason


@pytest.mark.parametrize(("version", "status"), [(13000, 0), (11040, 1)])
def test_cudas_driver_is_opened_and_given_the_kernels(version, status, monkeypatch):
    write({"a.jpg": photo()})
    folder = Path(shutil.copytree(PACKAGE / "bin", "bin"))
    sources = ROOT / "tests/system/mock_cuda.c", ROOT / "windows/c_library.c"
    flags = f"-DVERSION={version}", f"-I{ROOT}/windows/include", "-includec_library.h", "-static"
    subprocess.run([COMPILER, "-shared", *flags, *sources, "-o", folder / "nvcuda.dll"], check=True)
    monkeypatch.setenv("MOCK_CAPABILITY", "90")
    command = "check", "--device=cuda", "--route=cpu", "a.jpg"
    said = windows(*command, program=folder / "jetpeg.exe", status=status).stderr
    assert (b"driver is for CUDA 11.4" if status else b"on cuda:0") in said
