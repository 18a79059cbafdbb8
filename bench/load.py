#!/usr/bin/env python3
"""Times jp_load beside torchvision's GPU pipeline: from JPEG bytes in pageable memory to a
normalised 224x224 half-precision NCHW batch on the first CUDA device.

Both sides are called from one thread, at each batch size, and each side's best counts. jetpeg's
tensor is compared with the same steps in Pillow; a difference gives exit status 1.

PyTorch's libraries may load the system's libjpeg.so.8 first. If jetpeg was built with a newer one,
name that in LD_PRELOAD.
"""

import argparse
import ctypes as c
import io
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import PIL
import torch
from PIL import Image
from torchvision.io import ImageReadMode, decode_jpeg
from torchvision.transforms.v2 import functional

SIDE, CROP = 256, 224
MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
BATCHES, REPEATS = (64, 256, 1024), 3
RGB_PLANAR, F16, FIT_SHORTER_SIDE, RESULT_BYTES = 4, 3, 1, 256


class Source(c.Structure):
    _fields_ = (("data", c.c_char_p), ("size", c.c_size_t), ("rest", c.c_uint32 * 12))


class Tensor(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("offset", c.c_size_t),
        *((name, c.c_uint32) for name in ("width", "height", "format", "sample")),
        ("reserved", c.c_uint64 * 4),
    )


class Options(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        *((name, c.c_uint32) for name in ("fit", "side", "filter", "pass_order", "route")),
        ("mean", c.c_float * 3),
        ("deviation", c.c_float * 3),
        ("padding", c.c_uint8 * 3),
        ("no_antialias", c.c_bool),
        ("ignore_orientation", c.c_bool),
        ("rest", c.c_uint8 * 7),
    )


class ContextOptions(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("earlier", c.c_uint64 * 11),
        ("memory_budget", c.c_uint64),
    )


class Jetpeg:
    def __init__(self, path: Path, memory_budget: int) -> None:
        self.library = c.CDLL(str(path.resolve()))
        self.library.jp_last_error.restype = c.c_char_p
        context, self.stream = c.c_void_p(), c.c_void_p()
        options = ContextOptions(c.sizeof(ContextOptions), memory_budget=memory_budget)
        self.call("jp_context_create", c.byref(options), c.byref(context))
        self.call("jp_stream_wrap", context, None, c.byref(self.stream))

    def call(self, name: str, *arguments: object) -> None:
        if self.library[name](*arguments) < 0:
            sys.exit(f"{name}: {self.library.jp_last_error().decode()}")

    def pipeline(self, files: list[bytes]) -> Callable[[], torch.Tensor]:
        count = len(files)
        sources = (Source * count)(*(Source(data, len(data)) for data in files))
        results = (c.c_uint8 * RESULT_BYTES * count)()
        options = Options(c.sizeof(Options), FIT_SHORTER_SIDE, SIDE, ignore_orientation=True)
        options.mean[:], options.deviation[:] = MEAN, DEVIATION
        options.pass_order = PIL.__version__.startswith("12.")

        def step() -> torch.Tensor:
            batch = torch.empty((count, 3, CROP, CROP), dtype=torch.half, device="cuda")
            tensor = Tensor(batch.data_ptr(), 0, CROP, CROP, RGB_PLANAR, F16)
            arguments = sources, None, c.byref(tensor), results, c.c_size_t(count)
            self.call("jp_load", self.stream, *arguments, c.byref(options))
            return batch

        return step


def torchvision_pipeline(files: list[bytes]) -> Callable[[], torch.Tensor]:
    sources = [torch.frombuffer(bytearray(data), dtype=torch.uint8) for data in files]

    def step() -> torch.Tensor:
        images = decode_jpeg(sources, mode=ImageReadMode.RGB, device="cuda")
        crops = [functional.center_crop(functional.resize(one, [SIDE]), [CROP]) for one in images]
        return functional.normalize(torch.stack(crops).half() / 255, MEAN, DEVIATION)

    return step


def by_pillow(data: bytes) -> torch.Tensor:
    image = Image.open(io.BytesIO(data)).convert("RGB")
    levels = functional.pil_to_tensor(
        functional.center_crop(functional.resize(image, [SIDE]), [CROP])
    )
    return functional.normalize(levels.float() / 255, MEAN, DEVIATION).half()


def images_per_second(step: Callable[[], torch.Tensor], seconds: float) -> float:
    rates = []
    for _ in range(1 + REPEATS):
        began, images = time.perf_counter(), 0
        while time.perf_counter() - began < seconds:
            images += len(step())
        torch.cuda.synchronize()
        rates.append(images / (time.perf_counter() - began))
    return statistics.median(rates[1:])


def compare(jetpeg: Jetpeg, folder: Path, seconds: float) -> None:
    files = [path.read_bytes() for path in sorted(folder.iterdir())]
    expected = torch.stack([by_pillow(data) for data in files])
    own, peer = [], []
    for size in BATCHES:
        picks = [i % len(files) for i in range(size)]
        batch = [files[i] for i in picks]
        step = jetpeg.pipeline(batch)
        own.append(images_per_second(step, seconds))
        if not torch.equal(step().cpu(), expected[picks]):
            sys.exit(f"{folder}: jp_load's tensor differs from Pillow's")
        peer.append(images_per_second(torchvision_pipeline(batch), seconds))
        print(f"{folder.name:12} {size:6} {own[-1]:10.0f} {peer[-1]:12.0f}", flush=True)
    ratio = max(own) / max(peer)
    print(f"{folder.name:12} {'best':>6} {max(own):10.0f} {max(peer):12.0f} {ratio:7.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--library", type=Path, default=Path("build/libjetpeg.so"))
    parser.add_argument("--seconds", type=float, default=0.3, help="least duration of a repeat")
    parser.add_argument("--memory-budget", type=int, default=0, metavar="MiB", help="of jetpeg")
    arguments = parser.parse_args()
    jetpeg = Jetpeg(arguments.library, arguments.memory_budget << 20)
    print(f"{'images/s':12} {'batch':>6} {'jetpeg':>10} {'torchvision':>12}")
    for folder in arguments.folders:
        compare(jetpeg, folder, arguments.seconds)


if __name__ == "__main__":
    main()
