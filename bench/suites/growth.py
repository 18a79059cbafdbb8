"""How time and memory grow with the size of an image and of a batch. Tenfold is linear."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from ..harness import measure
from ..native import Context
from ..rows import ALL_DEVICES, Figure, Job, Row, Side
from ..sets import Photo, repeated, rgb_of, saved
from .decode import JETPEG, Decoder

# Width, height and files in the call. The largest has 5.6 GB of output.
JOBS = {
    "image": [(5000, 4000, 1), (16000, 12500, 1)],
    "files": [(500, 375, 1000), (500, 375, 10000)],
}
KINDS_OF_FILE = 16


def made_up(width: int, height: int, seed: int, progressive: bool) -> Photo:
    """Ramps under a light grain, which take about as many bits as a photograph."""
    across, down = np.arange(width * 3) // 16 + 11 * seed, np.arange(height)[:, None] // 8
    levels = (across.astype(np.uint8) + down.astype(np.uint8)) % 128
    levels += np.random.default_rng(seed).integers(32, size=levels.shape, dtype=np.uint8)
    picture = Image.fromarray(levels.reshape(height, width, 3))
    data = saved(picture, quality=75, progressive=progressive)
    return Photo(Path(f"picture {seed}"), data, rgb_of(data))


def resident_peak() -> float:
    return float(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024


def costs(job: Job, size: tuple[int, int, int], progressive: bool) -> dict[str, float]:
    (width, height, count), options = size, job.options
    kinds = [made_up(width, height, n, progressive) for n in range(min(count, KINDS_OF_FILE))]
    # A context's peak never falls, so this takes one of its own.
    context = Context(options.build, job.device, options.host_threads, options.memory_budget << 20)
    library = JETPEG._replace(call="jetpeg_decode_anew")
    decoder = Decoder(context, library, repeated(kinds, count), count)
    Path("/proc/self/clear_refs").write_text("5")  # brings the peak down to what is resident now
    before = resident_peak()
    decoder.call(1)
    resident, stats, decoder.warm_ups = resident_peak() - before, context.stats(), 0
    figure = measure([decoder], job, "ms")
    context.library.jp_context_destroy(context.handle)
    return {
        "ms": figure.value * count,
        "CPU ms": float(figure.details["CPU us an image"]) * count / 1e3,
        "workspace MB": stats.peak_workspace / 1e6,
        "staging MB": stats.staging / 1e6,
        "images MB": stats.pool / 1e6,
        "resident MB": resident / 1e6,
    }


def growth(sizes: list[tuple[int, int, int]], progressive: bool, job: Job) -> Figure:
    small, large = (costs(job, size, progressive) for size in sizes)
    return Figure(
        large["ms"], "ms", {name: f"{small[name]:.1f} to {large[name]:.1f}" for name in small}
    )


def rows() -> Iterator[Row]:
    for process in ("baseline", "progressive"):
        for name, sizes in JOBS.items():
            side = Side("jetpeg", ALL_DEVICES, growth, sizes, process == "progressive")
            yield Row(f"{process}/{name}", (), [side])
