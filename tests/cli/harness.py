"""Runs the jetpeg binary, makes its inputs, and says what Pillow makes of them."""

import functools
import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import PIL
import pytest
from PIL import Image, ImageOps

BINARY = Path(os.environ.get("JETPEG", Path(__file__).parents[2] / "build" / "jetpeg")).resolve()
TIMEOUT_SECONDS = 300
ORIENTATION_TAG = 0x0112

needs_new_pillow = pytest.mark.skipif(
    tuple(map(int, PIL.__version__.split(".")[:2])) < (12, 2),
    reason=f"oracle too old: Pillow {PIL.__version__} is before 12.2",
)


def jetpeg(*arguments, status=0, **popen):
    """Runs the binary and checks its exit status, unless that is None."""
    popen = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **popen}
    done = subprocess.run([BINARY, *arguments], timeout=TIMEOUT_SECONDS, check=False, **popen)
    assert status in (None, done.returncode), done.stderr
    return done


@functools.cache
def devices():
    return [line.split()[0] for line in jetpeg("devices").stdout.decode().splitlines()[1:]]


def kernel_devices():
    return [device for device in devices() if device != "cpu"]


def picture(width=48, height=32, mode="RGB", seed=0):
    """Smooth random colours, so that every seed and every corner differs."""
    bands = Image.getmodebands(mode)
    coarse = np.random.default_rng(seed).bytes(5 * 4 * bands)
    return Image.frombytes(mode, (5, 4), coarse).resize((width, height), Image.Resampling.BICUBIC)


def noise(width, height):
    return Image.frombytes(
        "RGB", (width, height), np.random.default_rng(0).bytes(width * height * 3)
    )


def encode(image=None, kind="JPEG", orientation=None, **settings):
    if orientation:
        exif = Image.Exif()
        exif[ORIENTATION_TAG] = orientation
        settings["exif"] = exif.tobytes()
    stream = io.BytesIO()
    (picture() if image is None else image).save(stream, kind, **settings)
    return stream.getvalue()


def jpeg(seed=0):
    return encode(picture(seed=seed))


def truncated_jpeg():
    data = encode(noise(64, 64))
    return data[: len(data) * 3 // 4]


def write(path, data):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def read(path):
    return Path(path).read_bytes()


def decoded(data, orient=True):
    image = Image.open(io.BytesIO(data))
    if orient:
        image = ImageOps.exif_transpose(image)
    return image if image.mode == "L" else image.convert("RGB")


def pnm(data):
    return encode(decoded(data), "PPM")


def files_in(folder):
    """Every file's relative path, hidden ones included."""
    paths = Path(folder).rglob("*")
    return sorted(str(path.relative_to(folder)) for path in paths if not path.is_dir())


def report(path="report.jsonl"):
    return [json.loads(line) for line in read(path).decode().split("\n")[:-1]]


def lines(output):
    return output.decode().split("\n")[:-1]
