"""Decoding from C: JPEG bytes in pageable memory to RGB in the device's memory."""

import ctypes as c
import functools
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from .. import beside
from ..harness import Setup, fitted, measure_best, rings, worst_error
from ..native import Context, NativeCaller, context_for, open_library, rgb_shape
from ..rows import ALL_DEVICES, INEXACT, Figure, Job, Row, Side
from ..sets import Photos, repeated

SETS = ("imagenet", "1080p", "4k", "icons", "flat", "pages", "progressive", "web", "mixed")
REQUEST_SETS = ("imagenet", "icons", "progressive", "web")
IN_WORK = 256  # images, in the rows that fix their number
POISON = 0xA5
Grid = list[tuple[int, int, int]]


class Library(NamedTuple):
    name: str
    call: str
    variant: int
    devices: tuple[str, ...]
    grid: Grid  # see harness.fitted
    least_batch: int = 1


SINGLES = [(4, 1, 0), (8, 1, 0), (16, 1, 0)]
OWN_GRID = [(1, 1024, 1000), (2, 256, 256), (4, 256, 256), (4, 1024, 1000), (8, 256, 256)]
JETPEG = Library("jetpeg", "jetpeg_decode", 0, ALL_DEVICES, [*OWN_GRID, (8, 1024, 512)])
HARDWARE_ROUTE = JETPEG._replace(name="jetpeg hardware route", variant=4, devices=("cuda",))
TURBO = Library("libjpeg-turbo", "turbo_decode", 0, ("cuda", "cpu"), SINGLES[-1:])
# GPU_HYBRID leaves Huffman decoding to the CPU in batches of up to 100. More batching threads than
# these were slower on an H100, and take seconds to set up.
HYBRID_GRID = [(1, 256, 1000), (4, 256, 1000), (4, 1024, 1000), (8, 1024, 100)]
ENGINES_GRID = [(1, 256, 500), (4, 64, 250), (2, 256, 1000)]
NVJPEG = [
    Library("nvJPEG engines", "nvjpeg_decode", 3, ("cuda",), ENGINES_GRID),
    Library("nvJPEG single", "nvjpeg_decode", 0, ("cuda",), SINGLES[1:]),
    Library("nvJPEG batched", "nvjpeg_decode", 2, ("cuda",), HYBRID_GRID, 128),
]


class Decoder(NativeCaller):
    def __init__(
        self, context: Context, library: Library, photos: Photos, batch: int, pinned: bool = False
    ) -> None:
        super().__init__(context, library.call, len(photos), batch, library.variant)
        self.photos, self.exact = photos, library.variant == 0 and library not in NVJPEG
        self.hold_sources([photo.data for photo in photos], pinned)
        self.arguments.to = self.outputs = self.allocate([rgb_shape(one.rgb) for one in photos])

    def forget(self) -> None:
        super().forget()
        poison = np.full(max(photo.rgb.size for photo in self.photos), POISON, np.uint8)
        self.fill(self.outputs, [poison] * len(self.photos))

    def check(self) -> int:
        self.check_routes()
        # A peer's last copy of each file stands for the others.
        slots = {slot if self.exact else one.path: slot for slot, one in enumerate(self.photos)}
        return max(map(self.check_slot, slots.values()))

    def check_slot(self, slot: int) -> int:
        path, _, rgb = self.photos[slot]
        tolerance = 0 if self.exact else INEXACT
        return worst_error(self.fetch(self.outputs[slot]), rgb.ravel(), tolerance, path.name)


def decoders(
    job: Job, library: Library, setup: Setup, pinned: bool = False, all_threads: int = 0
) -> Iterator[Decoder]:
    """`all_threads` limits the callers and the library's threads together."""
    own_threads = all_threads and max(all_threads - setup.threads + 1, 1)
    context = context_for(job, "cpu" if library is TURBO else "", own_threads)
    for photos in rings(job.photos, setup):
        decoder = Decoder(context, library, photos, setup.batch, pinned)
        decoder.arguments.host_threads = max(
            (all_threads or job.options.host_threads) // setup.threads, 1
        )
        decoder.start(library.variant)
        yield decoder


def best(
    library: Library, job: Job, grid: Grid | None = None, pinned: bool = False, threads: int = 0
) -> Figure:
    if not grid and job.device == "cpu" and library is JETPEG:
        grid = [(1, 1024, 1000)]
    setups = fitted(job, grid or library.grid, library.least_batch)
    return measure_best(lambda setup: decoders(job, library, setup, pinned, threads), setups, job)


def within(library: Library, job: Job, threads: int) -> Figure:
    """One caller may have all the library's threads, but two must share the two."""
    grid = [(min(callers, threads), batch, size) for callers, batch, size in library.grid]
    return best(library, job, grid, threads=threads if threads > 1 else 0)


def requests(library: Library, job: Job) -> Figure:
    in_work = job.options.batch or IN_WORK

    def submitter(_: Setup) -> Iterator[Decoder]:
        for decoder in decoders(job, library, Setup(1, in_work)):
            decoder.name, arguments = "jetpeg_submit_decode", decoder.arguments
            arguments.batch, arguments.in_work = 1, in_work
            arguments.requests = (c.c_void_p * arguments.slots)()
            yield decoder

    return measure_best(submitter, [Setup(1, 1)], job)


def memory(library: Library, job: Job) -> Figure:
    """Asks the driver, since hooks would miss what a library takes in other ways. So the figure is
    as coarse as its pages, and other programs on the GPU disturb it."""
    batch, context = job.options.batch or IN_WORK, context_for(job)
    driver, free, total = c.CDLL("libcuda.so.1"), c.c_size_t(), c.c_size_t()
    context.library.jp_context_native.restype = c.c_void_p
    driver.cuCtxSetCurrent(c.c_void_p(context.library.jp_context_native(context.handle)))
    with closing(Decoder(context, library, repeated(job.photos, batch), batch)) as decoder:
        decoder.arguments.host_threads = job.options.host_threads
        driver.cuMemGetInfo_v2(c.byref(free), c.byref(total))
        before = free.value
        decoder.start(library.variant)
        decoder.call(4)
        driver.cuMemGetInfo_v2(c.byref(free), c.byref(total))
        return Figure((before - free.value) / 1e6, "MB", {"worst error": decoder.check()})


def start_up(library: Library, job: Job) -> Figure:
    """From loading the library to its first image, less the time for the image's memory."""
    typical = sorted(job.photos, key=lambda photo: len(photo.data))[len(job.photos) // 2]
    began = time.monotonic()
    if library in NVJPEG:
        open_library(job.options.build, "nvjpeg", library.variant)
    else:
        context_for(job)
    opening = time.monotonic() - began
    with closing(Decoder(context_for(job), library, [typical], 1)) as decoder:
        decoder.arguments.host_threads = 1
        began = time.monotonic()
        decoder.start(library.variant)
        decoder.call(1)
        seconds = opening + time.monotonic() - began
        return Figure(seconds * 1e3, "ms", {"worst error": decoder.check()})


def matrix(library: Library, job: Job) -> Figure:
    batches = library.grid[-1][1] > 1
    setup = fitted(job, [(4, IN_WORK, 1000) if batches else SINGLES[-1]])[0]
    return beside.slowdown(list(decoders(job, library, setup)), job)


def rows() -> Iterator[Row]:
    def sides(measure: Callable[..., Figure], *libraries: Library, **how: object) -> list[Side]:
        measure = functools.partial(measure, **how)
        return [Side(one.name, one.devices, measure, one) for one in libraries]

    everyone, one = (*NVJPEG, TURBO, JETPEG), SETS[:1]
    yield Row("best", SETS, sides(best, *everyone))
    yield Row("one-thread", SETS, sides(within, JETPEG, threads=1), ["best"])
    yield Row("two-threads", one, sides(within, *everyone, threads=2))
    yield Row("pinned", one, sides(best, *NVJPEG, JETPEG, pinned=True))
    yield Row("latency", SETS, sides(best, *NVJPEG[:2], JETPEG, grid=[(1, 1, 0)]))
    yield Row("singles", REQUEST_SETS, sides(best, *NVJPEG[:2], TURBO, JETPEG, grid=SINGLES))
    yield Row("requests", REQUEST_SETS, sides(requests, JETPEG), ["best"])
    yield Row("batches", REQUEST_SETS, sides(best, JETPEG, grid=[(1, IN_WORK, 2000)]), ["best"])
    on_cuda = JETPEG._replace(devices=("cuda",))
    yield Row("memory", one, sides(memory, *NVJPEG[::2], on_cuda), cold=True)
    yield Row("start-up", one, sides(start_up, *NVJPEG, JETPEG), cold=True)
    on_torch = JETPEG._replace(devices=("cuda", "cpu"))
    yield Row("matrix", one, sides(matrix, *NVJPEG, on_torch, HARDWARE_ROUTE))
