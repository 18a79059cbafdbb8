"""Makes pictures and files, and asks Pillow what they should give."""

import io
import subprocess
import sys
import textwrap

import numpy as np
import PIL
from PIL import Image

PILLOW = min(int(PIL.__version__.partition(".")[0]), 13)
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def picture(width, height, seed=0):
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    waves = 127 + 90 * np.sin(x[..., None] * random.random(3) + y[..., None] * random.random(3) / 3)
    return (waves + random.integers(-30, 30, waves.shape)).astype(np.uint8)


def jpeg_of(pixels, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", **{"quality": 90, **options})
    return file.getvalue()


def file_of(image, kind, orientation=None, **options):
    if orientation:
        options["exif"] = Image.Exif()
        options["exif"][0x0112] = orientation
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def turned_jpeg(orientation):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = orientation, "A maker"
    return jpeg_of(picture(48, 32), exif=exif)


def opened(source):
    with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
        return image.convert("RGB")


def pixels_of(source):
    return np.array(opened(source))


def own_route(device):
    """The route that cannot fall back."""
    return "cpu" if device == "cpu" else "gpu"


def assert_same(actual, expected):
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_python(code, *arguments, python=sys.executable, **options):
    return run(python, "-c", textwrap.dedent(code), *arguments, **options)
