"""Writing files from C, into pageable memory.

Encoding starts from RGB in the device's memory, at quality 90 and 4:2:0. A lossless job turns a
file by a quarter, trimmed, into a baseline file with optimised tables and no metadata.
"""

import itertools
from collections.abc import Iterator
from contextlib import closing

import numpy as np
from PIL import Image

from .. import abi
from ..harness import Setup, fitted, measure_best, rings, worst_error
from ..native import NativeCaller, context_for, rgb_shape
from ..rows import ALL_DEVICES, INEXACT, Figure, Job, Row, Side, WrongOutputError
from ..sets import Photo, Photos, rgb_of, saved

CODINGS = ("standard", "optimised", "progressive", "lossless")
# TurboJPEG leaves the axes of the density in JFIF's segment as they were.
AFTER_DENSITY = 18
# With eight threads or more, nvJPEG 13.0's encoder has deadlocked in the driver.
GRIDS = {
    "nvjpeg": [(2, 1, 0), (4, 1, 0)],
    "turbo": [(16, 1, 0)],
    "jetpeg": [(1, 1024, 800), (2, 1024, 800), (4, 1024, 800)],
}
EXPECTED: dict[object, bytes] = {}  # by path and coding


class Writer(NativeCaller):
    def __init__(self, job: Job, library: str, coding: str, photos: Photos, batch: int) -> None:
        context = context_for(job, "cpu" if library == "turbo" else "")
        call = f"{library}_{'lossless' if coding == 'lossless' else 'encode'}"
        super().__init__(context, call, len(photos), batch, CODINGS.index(coding))
        self.job, self.coding, self.photos = job, coding, photos
        if coding == "lossless":
            self.hold_sources([photo.data for photo in photos])
        else:
            self.arguments.from_ = images = self.allocate([rgb_shape(one.rgb) for one in photos])
            self.fill(images, [photo.rgb for photo in photos])
        self.rooms = [np.empty(one.rgb.size + len(one.data) + 8192, np.uint8) for one in photos]
        files = (
            abi.File(room.ctypes.data, 0, room.size, memory=(abi.HOST,)) for room in self.rooms
        )
        self.arguments.files = (abi.File * len(photos))(*files)
        self.start()

    def written(self, slot: int) -> bytes:
        return self.rooms[slot][: self.arguments.files[slot].size].tobytes()

    def forget(self) -> None:
        super().forget()
        for slot, room in enumerate(self.rooms):
            room[: self.arguments.files[slot].size] = 0

    def expected(self, photo: Photo) -> bytes:
        if self.coding != "lossless":
            how = {
                "optimize": self.coding != "standard",
                "progressive": self.coding == "progressive",
            }
            return saved(Image.fromarray(photo.rgb), "JPEG", quality=90, subsampling="4:2:0", **how)
        with closing(Writer(self.job, "turbo", "lossless", [photo], 1)) as turbo:
            turbo.call(1)
            return turbo.written(0)

    def check(self) -> int:
        self.check_routes()
        if self.library_name == "nvjpeg":
            pairs = ((rgb_of(self.written(slot)), one) for slot, one in enumerate(self.photos))
            return max(worst_error(rgb, one.rgb, INEXACT, one.path.name) for rgb, one in pairs)
        for slot, photo in enumerate(self.photos):
            if (key := (photo.path, self.coding)) not in EXPECTED:
                EXPECTED[key] = self.expected(photo)
            if self.written(slot)[AFTER_DENSITY:] != EXPECTED[key][AFTER_DENSITY:]:
                raise WrongOutputError(f"the file of {photo.path.name} is not libjpeg-turbo's")
        return 0


def rate(library: str, coding: str, lone: bool, job: Job) -> Figure:
    def writers(setup: Setup) -> Iterator[Writer]:
        for photos in rings(job.photos, setup):
            yield Writer(job, library, coding, photos, setup.batch)

    grid = [(1, 1, 0)] if lone else GRIDS[library][: 1 if job.device == "cpu" else None]
    return measure_best(writers, fitted(job, grid), job)


def rows() -> Iterator[Row]:
    for coding, lone in itertools.product(CODINGS, (False, True)):
        sides = [
            Side("nvJPEG", () if coding == "lossless" else ["cuda"], rate, "nvjpeg", coding, lone),
            Side("libjpeg-turbo", ["cuda", "cpu"], rate, "turbo", coding, lone),
            Side("jetpeg", ALL_DEVICES, rate, "jetpeg", coding, lone),
        ]
        yield Row(f"{coding}/{'latency' if lone else 'best'}", ("imagenet", "1080p"), sides)
