"""How much decoding at a steady pace slows a matrix product that runs beside it.

The product's own speed drifts as the device heats up, by as much as is to be measured. So short
periods with and without decoding alternate, and each is compared with its two neighbours.
"""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from .harness import team_of
from .native import NativeCaller
from .rows import Figure, Job

ALTERNATIONS = 4  # for each repeat
SETTLING = 5  # periods
PRODUCTS_IN_A_STEP = 16  # enough to keep the device busy


def multiply(device: str, step_ends: list[float], stopping: threading.Event) -> None:
    import torch

    # About a large model's layer. Regular numbers draw less power, and so multiply faster.
    order, kind = (4096, torch.bfloat16) if device == "cuda" else (128, torch.float32)
    left, right, sums = torch.randn(3, order, order, device=device).to(kind)
    stream = torch.cuda.Stream() if device == "cuda" else None
    while not stopping.is_set():
        with torch.cuda.stream(stream):
            for _ in range(PRODUCTS_IN_A_STEP):
                torch.mm(left, right.T, out=sums)
        if stream:
            stream.synchronize()
        step_ends.append(time.monotonic())


def keep_pace(caller: NativeCaller, times: Sequence[float], end: float) -> int:
    """A caller that falls behind leaves out the calls that the period has no room for."""
    images = 0
    for due in times:
        time.sleep(max(due - time.monotonic(), 0))
        images += caller.call(1) if time.monotonic() < end else 0
    return images


def slowdown(callers: Sequence[NativeCaller], job: Job) -> Figure:
    interval = callers[0].arguments.batch / job.options.pace
    calls = max(round(job.options.seconds / interval), 1)
    period, images = calls * interval, 0
    step_ends: list[float] = []
    stopping = threading.Event()
    with team_of(callers, period) as team, ThreadPoolExecutor(1) as background:
        product = background.submit(multiply, job.device, step_ends, stopping)
        try:
            while not step_ends and not product.done():
                time.sleep(period)
            time.sleep(SETTLING * period)
            edges = [time.monotonic()]
            for _ in range(ALTERNATIONS * job.options.repeats):
                time.sleep(period)
                began = time.monotonic()
                times = [began + call * interval for call in range(calls)]
                shares = [times[first :: len(callers)] for first in range(len(callers))]
                ends = [began + period] * len(callers)
                images += sum(team.pool.map(keep_pace, callers, shares, ends))
                time.sleep(max(began + period - time.monotonic(), 0))
                edges += [began, time.monotonic()]
            time.sleep(period)
            edges.append(time.monotonic())
            while step_ends[-1:] < edges[-1:] and not product.done():
                time.sleep(period)
        finally:
            stopping.set()
        product.result()
        worst = team.check()
    speeds = np.diff(np.interp(edges, step_ends, range(len(step_ends)))) / np.diff(edges)
    losses = 100 - 200 * speeds[1::2] / (speeds[:-1:2] + speeds[2::2])
    low, middle, high = map(float, np.percentile(losses, (25, 50, 75)))
    reached = images / np.diff(edges)[1::2].sum()
    details = {"lower quartile": low, "upper quartile": high, "images a second": reached}
    return Figure(middle, "%", {**details, "worst error": worst})
