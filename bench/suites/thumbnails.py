"""Thumbnails of 512 pixels, at quality 90 and 4:2:0.

memory    files in memory to files in memory, with Lanczos
command   `jetpeg thumbnail` and `vipsthumbnail` on a set's files, start-up included
folder    whole commands on 2,000 files, each side in its fastest ways
"""

import functools
import io
import multiprocessing
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from ..harness import Loop, measure, worst_error
from ..rows import TORCH_DEVICES, Figure, Job, Row, Side, WrongOutputError
from ..sets import Photo, repeated, rgb_of, saved

SIDE, FILES_IN_MEMORY, FILES_IN_FOLDER = 512, 256, 2000
TOLERANCE = 8  # levels from a Lanczos resize of the whole picture, on average
VIPS_OUTPUT = "%s.jpg[Q=90,subsample-mode=on]"
Commands = Callable[[Job, Path, list[str]], list[list[object]]]

# `draft` alone decodes at the least size; `thumbnail` would ask for twice that.
PILLOW_SCRIPT = """
import os, sys
from multiprocessing import get_context, pool
from PIL import Image
def shrink(name):
    picture = Image.open("in/" + name)
    picture.draft(None, tuple(side * 512 // max(picture.size) for side in picture.size))
    picture.thumbnail((512, 512), reducing_gap=None)
    picture.save("out/" + name, quality=90)
start = {"threads": pool.ThreadPool, "processes": get_context("fork").Pool}
start[sys.argv[1]](int(sys.argv[2])).map(shrink, os.listdir("in"), 4)
"""


def mean_error(small: Image.Image, photo: Photo) -> float:
    if max(small.size) != min(SIDE, max(photo.rgb.shape[:2])):
        raise WrongOutputError(f"the thumbnail of {photo.path.name} is {small.size}")
    actual = np.asarray(small.convert("RGB"))
    expected = np.asarray(Image.fromarray(photo.rgb).resize(small.size, Image.Resampling.LANCZOS))
    worst_error(actual, expected, TOLERANCE, photo.path.name)
    return float(np.abs(actual.astype(int) - expected).mean())


def by_pillow(file: bytes) -> bytes:
    picture = Image.open(io.BytesIO(file))
    picture.thumbnail((SIDE, SIDE), Image.Resampling.LANCZOS)
    return saved(picture, quality=90)


def in_memory(job: Job, shrink: Callable[[list[bytes]], object]) -> Figure:
    def check(results: list[list[bytes]]) -> None:
        for file, photo in zip(results[0], job.photos, strict=False):
            mean_error(Image.fromarray(rgb_of(bytes(file))), photo)

    files = repeated([photo.data for photo in job.photos], job.options.batch or FILES_IN_MEMORY)
    return measure(Loop(shrink, [files], check, len(files)).slow(1), job)


def pillow_in_memory(job: Job) -> Figure:
    with multiprocessing.get_context("fork").Pool(job.options.host_threads) as pool:
        return in_memory(job, functools.partial(pool.map, by_pillow))


def jetpeg_in_memory(job: Job) -> Figure:
    import jetpeg

    jetpeg.configure(memory_budget=job.options.memory_budget << 20)
    return in_memory(job, lambda files: jetpeg.thumbnail(files, SIDE, device=job.device))


def run_commands(commands: list[list[object]], folder: Path) -> None:
    if not shutil.which(str(commands[0][0])):
        raise ImportError(f"there is no {commands[0][0]}")
    started = [subprocess.Popen(list(map(str, command)), cwd=folder) for command in commands]
    if any([process.wait() for process in started]):  # noqa: C419
        raise RuntimeError(f"{commands[0][0]} failed")


def pillows_bytes(photo: Photo, scale: int) -> bytes:
    picture = Image.open(photo.path)
    picture.draft(None, (picture.width // scale, picture.height // scale))
    picture.thumbnail((SIDE, SIDE), reducing_gap=None)
    return saved(picture, quality=90)


def time_folder(
    commands_for: Commands, photos: list[Photo], scale: int, job: Job, folder: Path
) -> Figure:
    """With a `scale`, the files must be Pillow's for the same steps, byte for byte."""
    names = [f"{index:07}.jpg" for index in range(len(photos))]
    (folder / "in").mkdir()
    for name, photo in zip(names, photos, strict=True):
        (folder / "in" / name).write_bytes(photo.data)

    def run(commands: list[list[object]]) -> None:
        (folder / "out").mkdir(exist_ok=True)
        run_commands(commands, folder)
        (folder / "out").rename(folder / f"out{len(loop.durations)}")

    def check(_: object) -> None:
        for first, photo in enumerate(photos[: len(job.photos)]):
            files = {
                (folder / "out0" / name).read_bytes() for name in names[first :: len(job.photos)]
            }
            if scale and files != {pillows_bytes(photo, scale)}:
                raise WrongOutputError(f"it does not give Pillow's bytes for {photo.path.name}")
            mean_error(Image.fromarray(rgb_of(files.pop())), photo)

    loop = Loop(run, [commands_for(job, folder, names)], check)
    return Figure(measure(loop.slow(0), job, "s").value, "s", {"files": len(photos)})


def on_folder(commands_for: Commands, scale: int, job: Job) -> Figure:
    photos = repeated(job.photos, job.options.batch or FILES_IN_FOLDER)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        return time_folder(commands_for, photos, scale, job, Path(folder))


def on_set(commands_for: Commands, to_png: tuple[str, str], job: Job) -> Figure:
    """Also gives the cost, and the distance from the reference before the files are compressed."""
    with tempfile.TemporaryDirectory() as name:
        folder, names = Path(name), [f"{index:07}.jpg" for index in range(len(job.photos))]
        figure = time_folder(commands_for, job.photos, 0, job, folder)
        command = commands_for(job, folder, names)[0]
        (folder / "out").mkdir()
        # A child of this process would count its memory too.
        run_commands([["time", "--output=cost", "--format=%U %S %M", *command]], folder)
        user, system, kilobytes = map(float, (folder / "cost").read_text().split())
        run_commands([[str(word).replace(*to_png) for word in command]], folder)
        pairs = zip(sorted(folder.glob("out/*.png")), job.photos, strict=True)
        error = np.mean([mean_error(Image.open(path), photo) for path, photo in pairs])
    figure.details |= {"CPU s": user + system, "MB": kilobytes / 1e3, "mean error": float(error)}
    return figure


def jetpeg_command(*words: object) -> Commands:
    def commands(job: Job, *_: object) -> list[list[object]]:
        program = (job.options.jetpeg or job.options.build / "jetpeg").resolve()
        return [[program, *words, "in", "-o", "out", "--quiet", f"--device={job.device}"]]

    return commands


def pillow_command(pool: str) -> Commands:
    return lambda job, *_: [[sys.executable, "-c", PILLOW_SCRIPT, pool, job.options.host_threads]]


def vips_commands(
    job: Job, folder: Path, names: list[str], shared: bool = True
) -> list[list[object]]:
    """A process for each core, or else one that uses them all."""
    count = min(job.options.host_threads, len(names)) if shared else 1
    call = ["vipsthumbnail", f"--size={SIDE}", "-o", f"{folder}/out/{VIPS_OUTPUT}"]
    call += ["--vips-concurrency=1"] * shared
    return [[*call, *(f"in/{name}" for name in names[first::count])] for first in range(count)]


def rows() -> Iterator[Row]:
    both, fit = TORCH_DEVICES, ("convert", f"--fit={SIDE}x{SIDE}")
    thumbnail = jetpeg_command("thumbnail", f"--size={SIDE}", "--format=jpeg")
    one_vips = functools.partial(vips_commands, shared=False)
    sides = [Side("Pillow", both, pillow_in_memory), Side("jetpeg", both, jetpeg_in_memory)]
    yield Row("memory", ["4k"], sides)
    peer = Side("libvips", ["cpu"], on_set, one_vips, (VIPS_OUTPUT, "%s.png"))
    own = Side("jetpeg", ["cpu"], on_set, thumbnail, ("=jpeg", "=png"))
    yield Row("command", ["4k", "huge"], [peer, own])
    sides = [
        Side("Pillow processes", both, on_folder, pillow_command("processes"), 0),
        Side("Pillow threads", both, on_folder, pillow_command("threads"), 0),
        Side("libvips", both, on_folder, vips_commands, 0),
        Side("jetpeg thumbnail", both, on_folder, thumbnail, 0),
        Side("jetpeg convert", both, on_folder, jetpeg_command(*fit), 1),
        Side("jetpeg convert 1/4", both, on_folder, jetpeg_command(*fit, "--scale=1/4"), 4),
    ]
    yield Row("folder", ["4k"], sides)
