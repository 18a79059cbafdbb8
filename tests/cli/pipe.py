"""Calls the library through tests/resize_pipe.c, with arrays of height x width x channels."""

import os
import struct
import subprocess
from dataclasses import dataclass

import numpy as np
import PIL
from harness import BINARY, TIMEOUT_SECONDS
from PIL import Image

FILTERS = ["nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"]
PASS_ORDER = int(PIL.__version__.startswith("12."))
SEED = int(os.environ.get("JETPEG_TEST_SEED", "0"))
ROUNDS = int(os.environ.get("JETPEG_TEST_ROUNDS", "1"))
UNTOUCHED = 0xA5

FORMATS = {(1, False): 6, (1, True): 6, (3, False): 0, (3, True): 4, (4, False): 2, (4, True): 9}
SAMPLES = {"uint8": 0, "uint16": 1, "float32": 2, "float16": 3, "bfloat16": 4}


def pillow_filter(name):
    return Image.Resampling[name.upper()]


def run_pipe(device, request):
    program = BINARY.with_name("resize_pipe")
    done = subprocess.run(
        [program, device], input=request, capture_output=True, timeout=TIMEOUT_SECONDS, check=False
    )
    assert done.returncode == 0, done.stderr
    return memoryview(done.stdout)


def take_array(reply, dtype, shape, planar):
    """Returns the array that `reply` starts with, and the rest."""
    *outer, height, width, channels = shape
    flat = np.frombuffer(reply, dtype, int(np.prod(shape)))
    planes = flat.reshape(*outer, channels, height, width)
    return np.moveaxis(planes, -3, -1) if planar else flat.reshape(shape), reply[flat.nbytes :]


@dataclass
class Resize:
    pixels: np.ndarray
    size: tuple
    planar: bool = False
    bit_depth: int = 0
    box: tuple = (0, 0, 0, 0)
    factors: tuple = (0, 0)
    shifts: tuple = (0, 0)
    region: tuple = (0, 0, 0, 0)

    def __str__(self):
        return str({**vars(self), "pixels": (self.pixels.shape, self.pixels.dtype)})

    def pack(self):
        height, width, channels = self.pixels.shape
        kind = FORMATS[channels, self.planar], SAMPLES[self.pixels.dtype.name], self.bit_depth
        return (
            struct.pack("5I", width, height, *kind)
            + (np.moveaxis(self.pixels, 2, 0) if self.planar else self.pixels).tobytes()
            + struct.pack("5I", *self.size, *kind)
            + struct.pack("4f4d4I32x", *self.box, *self.factors, *self.shifts, *self.region)
        )


def resize(device, batches, *, antialias=True, independent_alpha=False, order=PASS_ORDER):
    """`batches` maps filters to lists of Resize. Gives (filter, case, result) for each of those."""
    request = b"".join(
        b"r"
        + struct.pack("I", len(cases))
        + struct.pack(
            "N2I2?6x", 24, FILTERS.index(name) + 1, order, not antialias, independent_alpha
        )
        + b"".join(case.pack() for case in cases)
        for name, cases in batches.items()
    )
    reply, results = run_pipe(device, request), []
    for name, cases in batches.items():
        for case in cases:
            shape = (*case.size[::-1], case.pixels.shape[2])
            result, reply = take_array(reply, case.pixels.dtype, shape, case.planar)
            results.append((name, case, result))
    assert not reply
    return results
