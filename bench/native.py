"""Callers whose timed calls are made from C. jetpeg holds the memory for every side."""

import ctypes as c
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import abi
from .harness import Caller
from .rows import Job
from .sets import Pixels

Struct = Any
Shape = tuple[int, int, int, int]  # width, height, format, sample type
MOST_DURATIONS = 1 << 16


@functools.cache
def module(build: Path, name: str) -> c.CDLL:
    path = build.resolve() / f"libbench_{name}.so"
    if not path.exists():
        raise ImportError(f"the build has no {path.name}")
    return c.CDLL(str(path))


class Context:
    def __init__(self, build: Path, device: str, threads: int, budget: int) -> None:
        # jetpeg's own functions are found through the module that links it.
        self.library, self.handle, self.build = module(build, "jetpeg"), c.c_void_p(), build
        self.library.jp_last_error.restype = c.c_char_p
        self.library.jp_image_extent.restype = abi.Extent
        self.library.jp_context_stats.restype = abi.Stats
        self.library.repeat.restype = c.c_long
        self.device, size = device, c.sizeof(abi.ContextOptions)
        options = abi.ContextOptions(size, device.encode(), threads=threads, memory_budget=budget)
        self.call("jp_context_create", c.byref(options), c.byref(self.handle))

    def call(self, name: str, *arguments: object) -> None:
        if self.library[name](*arguments) < 0:
            raise RuntimeError(self.library.jp_last_error().decode())

    def stats(self) -> Struct:
        return self.library.jp_context_stats(self.handle)


shared_context = functools.cache(Context)


def context_for(job: Job, device: str = "", threads: int = 0) -> Context:
    options = job.options
    budget = options.memory_budget << 20
    return shared_context(
        options.build, device or job.device, threads or options.host_threads, budget
    )


@functools.cache
def open_library(build: Path, name: str, backend: int) -> c.c_void_p:
    shared, opener = c.c_void_p(), getattr(module(build, name), f"{name}_open", None)
    if opener and (status := opener(backend, c.byref(shared))):
        raise RuntimeError(f"{name} does not open: status {-status}")
    return shared


def rgb_shape(pixels: Pixels) -> Shape:
    return pixels.shape[1], pixels.shape[0], abi.RGB, abi.U8


class NativeCaller(Caller):
    """`name` is a TIMED_CALL. A subclass fills in `arguments`, and then calls `start`."""

    def __init__(self, context: Context, name: str, slots: int, batch: int, variant: int) -> None:
        self.context, self.stream, self.name = context, c.c_void_p(), name
        self.library_name = name.partition("_")[0]
        self.library = module(context.build, self.library_name)
        context.call("jp_stream_create", context.handle, c.byref(self.stream))
        self.arguments = abi.Arguments(self.stream, slots, batch, variant)
        self.arguments.results = (abi.Result * slots)()
        self.durations, self.warm_ups = [], 1 if context.device == "cpu" else 3
        self.times = np.empty(MOST_DURATIONS)
        self.scratch: Struct = None

    def hook(self, kind: str) -> int:
        function = getattr(self.library, f"{self.library_name}_{kind}", None)
        return function(c.byref(self.arguments)) if function else 0

    def start(self, backend: int = 0) -> None:
        self.arguments.shared = open_library(self.context.build, self.library_name, backend)
        self.require(self.hook("start"))

    def require(self, status: int) -> int:
        if status < 0 and self.library_name == "jetpeg":
            raise RuntimeError(self.context.library.jp_last_error().decode())
        if status < 0:
            raise RuntimeError(f"{self.name} gave status {-status}")
        return status

    def call(self, least: int, end: float = 0) -> int:
        repeat = c.byref(self.arguments), self.library[self.name], c.c_long(least), c.c_double(end)
        room = self.times.ctypes.data_as(c.c_void_p), c.c_long(MOST_DURATIONS)
        calls = self.require(self.context.library.repeat(*repeat, *room))
        self.durations.append(self.times[:calls].copy())
        return calls * int(self.arguments.batch)

    def run(self, end: float) -> int:
        return self.call(self.arguments.slots // self.arguments.batch, end)

    def close(self) -> None:
        if self.arguments.own:
            self.hook("stop")
        self.context.library.jp_stream_destroy(self.stream)

    def describe(self, shape: Shape, memory: int, data: int = 0) -> tuple[Struct, int]:
        """An image without padding, whose planes follow each other from `data`; and its size."""
        image, size = abi.Image(*shape, memory=memory), 0
        for index, plane in enumerate(image.planes):
            extent = self.context.library.jp_image_extent(c.byref(image), index)
            if not extent.rows:
                break
            plane.data, plane.pitch = data and data + size, extent.row_bytes
            size += extent.row_bytes * extent.rows
        return image, size

    def allocate(self, shapes: Sequence[Shape], memory: int = abi.DEVICE) -> Struct:
        blank = {shape: self.describe(shape, memory)[0] for shape in set(shapes)}
        images = (abi.Image * len(shapes))(*(blank[shape] for shape in shapes))
        for image in images:
            self.context.call("jp_image_alloc", self.stream, c.byref(image))
        return images

    def pinned(self, size: int) -> Pixels:
        """Memory that lives as long as the stream."""
        shape = 1 << 16, size // 65536 + 1, abi.GRAY, abi.U8
        plane = self.allocate([shape], abi.PINNED)[0].planes[0]
        return np.ctypeslib.as_array((c.c_uint8 * size).from_address(plane.data + plane.offset))

    def fill(self, images: Sequence[Struct], contents: Sequence[Any]) -> None:
        """Equal contents cross the bus once and spread on the device, which is much the faster."""
        filled: dict[object, Struct] = {}
        for image, content in zip(images, contents, strict=True):
            shape = image.width, image.height, image.format, image.sample
            first: Struct = filled.setdefault((id(content), shape), image)
            if first is image:
                first = self.describe(shape, abi.HOST, content.ctypes.data)[0]
            self.context.call("jp_image_copy", self.stream, c.byref(first), c.byref(image))
        self.context.call("jp_stream_wait", self.stream)

    def fetch(self, image: Struct) -> Pixels:
        """An image's bytes, which last until the next fetch."""
        shape = image.width, image.height, image.format, image.sample
        size = self.describe(shape, abi.PINNED)[1]
        if self.scratch is None or self.scratch.size < size:
            self.scratch = self.pinned(size * 5 // 4)
        copy = self.describe(shape, abi.PINNED, self.scratch.ctypes.data)[0]
        self.context.call("jp_image_copy", self.stream, c.byref(image), c.byref(copy))
        self.context.call("jp_stream_wait", self.stream)
        return np.asarray(self.scratch[:size])

    def hold_sources(self, files: Sequence[bytes], pinned: bool = False) -> None:
        """Each slot has a copy of its own, so that no cache helps more than in real work."""
        starts = np.cumsum([0, *(-(-len(file) // 16) * 16 for file in files)]).tolist()
        self.input = self.pinned(starts[-1]) if pinned else np.empty(starts[-1], np.uint8)
        self.arguments.sources = (abi.Source * len(files))()
        for slot, file in enumerate(files):
            source = abi.Source(self.input.ctypes.data + starts[slot], len(file))
            self.arguments.sources[slot] = source
            c.memmove(source.data, file, len(file))

    def check_routes(self) -> None:
        """So that no fallback is timed."""
        wanted = "cpu" if self.context.device == "cpu" else "gpu"
        routes = {abi.ROUTES[self.arguments.results[i].route] for i in range(self.arguments.slots)}
        if self.library_name == "jetpeg" and not routes <= {wanted, "hardware"}:
            raise RuntimeError(f"files took the routes {sorted(routes)}")
