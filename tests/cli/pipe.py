"""Calls the library through tests/resize_pipe.c, with arrays of height x width x channels."""

import struct
import subprocess
from dataclasses import dataclass

import numpy as np
import PIL
from harness import BINARY, TIMEOUT_SECONDS
from PIL import Image

FILTERS = ["nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"]
PASS_ORDER = int(PIL.__version__.startswith("12."))
UNTOUCHED = 0xA5

FORMATS = {(1, False): 6, (1, True): 6, (3, False): 0, (3, True): 4, (4, False): 2, (4, True): 9}
TENSOR_FORMATS = {"RGB": 0, "BGR": 1, "RGB_PLANAR": 4, "BGR_PLANAR": 5, "GRAY": 6}
ALL_FILTERS = [*FILTERS, "lagrange", "area"]  # Pillow lacks the last two
FITS = ["stretch", "shorter", "longer"]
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
            "N2I2?6x", 24, ALL_FILTERS.index(name) + 1, order, not antialias, independent_alpha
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


@dataclass
class Source:
    data: bytes
    crop: tuple = (0, 0, 0, 0)
    flip: bool = False
    scale: int = 1


@dataclass
class Load:
    sources: list
    size: tuple
    format: str = "RGB_PLANAR"
    sample: str = "uint8"
    fit: str = "stretch"
    side: int = 0
    filter: str = "bilinear"
    mean: tuple = (0, 0, 0)
    deviation: tuple = (0, 0, 0)
    padding: tuple = (0, 0, 0)
    ignore_orientation: bool = False
    strict: bool = False

    def __str__(self):
        return str({**vars(self), "sources": len(self.sources)})

    def pack(self):
        choices = FITS.index(self.fit), self.side, FILTERS.index(self.filter) + 1, PASS_ORDER, 0
        colors = *self.mean, *self.deviation, *self.padding
        switches = False, self.ignore_orientation, self.strict
        return b"".join(
            [
                b"l" + struct.pack("I", len(self.sources)),
                struct.pack("N5I6f3B3?6x", 64, *choices, *colors, *switches),
                struct.pack("5I", *self.size, TENSOR_FORMATS[self.format], SAMPLES[self.sample], 0),
                *(struct.pack("6I", s.scale, *s.crop, len(s.data)) + s.data for s in self.sources),
                bytes(source.flip for source in self.sources),
            ]
        )


def load(device, calls):
    """Gives (call, statuses, routes, tensor) for each Load. The tensor is NHWC, as raw bits."""
    reply, results = run_pipe(device, b"".join(call.pack() for call in calls)), []
    for call in calls:
        count = len(call.sources)
        fields, reply = take_array(reply, np.int32, (1, count, 2), planar=False)
        shape = (count, *call.size[::-1], 1 if call.format == "GRAY" else 3)
        bits = {"uint8": np.uint8, "float32": np.uint32}.get(call.sample, np.uint16)
        tensor, reply = take_array(reply, bits, shape, call.format.endswith("PLANAR"))
        results.append((call, *fields[0].T.tolist(), tensor))
    assert not reply
    return results
