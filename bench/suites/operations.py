"""Image operations on 1080p noise, one image a call and in batches.

jetpeg's pixels are compared with its CPU back end's, and Pillow's with those. NPP's arithmetic and
conventions are its own, so its pixels are not compared.
"""

import functools
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
from PIL import Image

from .. import abi
from ..harness import Loop, measure, worst_error
from ..native import NativeCaller, Shape, context_for
from ..rows import ALL_DEVICES, Figure, Job, Row, Side
from ..sets import Pixels

WIDTH, HEIGHT, BATCH = 1920, 1080, 64
QUEUED_IMAGES = 512  # between waits, which then cost about a percent
FILTERS = {"nearest": 1, "box": 2, "bilinear": 3, "bicubic": 5, "lanczos": 6}
ANTIALIASED, MIRROR, TRANSPOSE = 0x100, 2, 5


def full_hd(layout: int = abi.RGB, sample: int = abi.U8) -> Shape:
    return WIDTH, HEIGHT, layout, sample


class Operation(NamedTuple):
    call: str
    variant: int = 0
    to: Shape = full_hd()
    source: Shape = full_hd()
    in_npp: bool = True


def operations() -> Iterator[tuple[str, Operation]]:
    for width, height in ((960, 540), (1280, 720), (3840, 2160)):
        to, name = (width, height, abi.RGB, abi.U8), f"resize-{width}x{height}"
        for kind in ("bilinear", "bicubic", "lanczos"):
            yield f"{name}-{kind}", Operation("resize", FILTERS[kind], to)
        for kind in ("box", "bicubic", "lanczos") if width < WIDTH else ():
            yield f"{name}-antialiased-{kind}", Operation("resize", FILTERS[kind] | ANTIALIASED, to)
    for kind in ("nearest", "bilinear", "bicubic"):
        yield f"rotate-{kind}", Operation("rotate", FILTERS[kind])
    yield "perspective-bilinear", Operation("tilt", FILTERS["bilinear"])
    for kind in ("bilinear", "bicubic", "lanczos"):
        yield f"remap-{kind}", Operation("remap", FILTERS[kind])
    floats, halves = full_hd(abi.GRAY, abi.F32), full_hd(abi.RGB_PLANAR, abi.F16)
    yield "copy", Operation("copy", in_npp=False)
    yield "mirror", Operation("orient", MIRROR)
    yield "transpose", Operation("orient", TRANSPOSE, (HEIGHT, WIDTH, abi.RGB, abi.U8))
    yield "threshold-float", Operation("threshold", to=floats, source=floats)
    yield "threshold-rgb", Operation("threshold")
    for name, layout in {"bgr": abi.BGR, "grey": abi.GRAY, "planar": abi.RGB_PLANAR}.items():
        yield f"convert-to-{name}", Operation("convert", to=full_hd(layout))
    yield "convert-from-nv12", Operation("convert", source=full_hd(abi.NV12))
    yield "convert-to-nv12", Operation("convert", to=full_hd(abi.NV12), in_npp=False)
    yield "convert-to-halves", Operation("convert", to=halves, in_npp=False)


@functools.cache
def noise(sample: int) -> Pixels:
    """Enough for any of the images. Floats run from 0 to 255, like bytes."""
    levels = np.random.default_rng(0).integers(256, size=3840 * 2160 * 3, dtype=np.uint8)
    return (
        levels[: WIDTH * HEIGHT].astype(np.float32).view(np.uint8) if sample == abi.F32 else levels
    )


class Operator(NativeCaller):
    def __init__(self, job: Job, call: str, work: Operation, batch: int, device: str = "") -> None:
        super().__init__(context_for(job, device), call, batch, batch, work.variant)
        self.job, self.work, arguments = job, work, self.arguments
        arguments.in_work = max(min(int(job.options.seconds * 1e5), QUEUED_IMAGES) // batch, 1)
        arguments.from_ = sources = self.allocate([work.source] * batch)
        arguments.to = self.outputs = self.allocate([work.to] * batch)
        self.fill(sources, [noise(work.source[3])] * batch)
        if work.call == "remap":  # all share maps that enlarge a little and mirror
            maps = self.allocate([full_hd(abi.GRAY, abi.F32)] * 2)
            down, across = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32) * np.float32(0.97)
            self.fill(maps, [across + np.float32(3.3), HEIGHT - 1 - down])
            arguments.maps = (abi.Image * (2 * batch))(*[*maps] * batch)
        self.start()

    def forget(self) -> None:
        super().forget()
        self.fill(self.outputs, [noise(self.work.to[3])] * len(self.outputs))

    def check(self) -> int:
        if self.library_name != "jetpeg":
            return 0
        expected, ends = on_cpu(self.job, self.work), (self.outputs[0], self.outputs[-1])
        return max(worst_error(self.fetch(image), expected, 0, "an image") for image in ends)


def on_cpu(job: Job, work: Operation) -> Pixels:
    with closing(Operator(job, f"jetpeg_{work.call}", work, 1, "cpu")) as reference:
        reference.forget()
        reference.call(1)
        return reference.fetch(reference.outputs[0]).copy()


def by_call(call: str, work: Operation, batch: int, job: Job) -> Figure:
    batch = (batch > 1 and job.options.batch) or batch
    return measure([Operator(job, call, work, batch)], job, "us")


def by_pillow(work: Operation, job: Job) -> Figure:
    picture = Image.frombytes("RGB", (WIDTH, HEIGHT), noise(abi.U8).tobytes())
    kind = next(name for name, number in FILTERS.items() if number == work.variant & ~ANTIALIASED)
    resize = functools.partial(picture.resize, resample=Image.Resampling[kind.upper()])

    def check(results: list[Image.Image]) -> int:
        expected = on_cpu(job, work._replace(variant=work.variant | ANTIALIASED))
        return worst_error(np.asarray(results[0]).ravel(), expected, 0, "Pillow's image")

    return measure([Loop(resize, [work.to[:2]], check)], job, "us")


def sides(work: Operation, batch: int) -> Iterator[Side]:
    resizes = work.call == "resize"
    if work.in_npp:
        yield Side("NPP", ["cuda"], by_call, f"npp_{work.call}", work, batch)
    if resizes and batch > 1 and work.variant & ~ANTIALIASED != FILTERS["lanczos"]:
        yield Side("NPP batched", ["cuda"], by_call, "npp_resize_batch", work, batch)
    # Without antialiasing, only an enlargement is the same work as Pillow's.
    if resizes and batch == 1 and (work.variant & ANTIALIASED or work.to[0] > WIDTH):
        yield Side("Pillow", ["cpu"], by_pillow, work)
    yield Side("jetpeg", ALL_DEVICES, by_call, f"jetpeg_{work.call}", work, batch)


def rows() -> Iterator[Row]:
    for kind, batch in (("lone", 1), ("batch", BATCH)):
        for name, work in operations():
            yield Row(f"{kind}/{name}", (), list(sides(work, batch)))
