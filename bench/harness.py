"""The one way of timing: callers on a thread each, against the wall clock, checked afterwards."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .rows import Figure, Job, WrongOutputError
from .sets import Photos, Pixels, repeated

# Threads overlap each other's host and device work only from their second call on.
OVERLAPPING_CALLS = 3
TRIAL_SHARE = 0.4  # of a repeat's duration
LONGEST_CALL = 1  # second; a search stops growing there
MOST_OUTPUT_BYTES = 7e9


class Caller:
    """One thread's share of the work."""

    warm_ups = 3  # laps; allocators reach their full size only once results replace earlier ones
    durations: list[Any]  # of the calls since `forget`: seconds, or arrays of them

    def run(self, end: float) -> int:
        """Goes round its inputs once, and on until `end`. Returns how many images it finished."""
        raise NotImplementedError

    def forget(self) -> None:
        """Spoils the outputs, so that only timed calls can pass the check."""
        self.durations = []

    def check(self) -> int:
        """Returns the worst error in levels, or raises WrongOutputError."""
        raise NotImplementedError

    def close(self) -> None:
        pass


class Loop(Caller):
    """Calls a Python function on each input in turn. `check` gets each input's latest result."""

    def __init__(
        self,
        call: Callable[[Any], object],
        inputs: Sequence[object],
        check: Callable[[list[Any]], int | None],
        images: int = 1,
        finish: Callable[[], object] = lambda: None,
    ) -> None:
        self.call, self.inputs, self.images, self.finish = call, inputs, images, finish
        self.check_results = check
        self.forget()

    def slow(self, warm_ups: int) -> list[Caller]:
        """As the only caller, of calls that take long."""
        self.warm_ups = warm_ups
        return [self]

    def forget(self) -> None:
        super().forget()
        self.results: list[Any] = [None] * len(self.inputs)

    def run(self, end: float) -> int:
        calls, count = 0, len(self.inputs)
        while (began := time.monotonic()) < end or calls < count:
            self.results[calls % count] = self.call(self.inputs[calls % count])
            self.durations.append(time.monotonic() - began)
            calls += 1
        self.finish()
        return calls * self.images

    def check(self) -> int:
        return self.check_results(self.results) or 0


def worst_error(actual: Pixels, expected: Pixels, tolerance: float, name: object) -> int:
    """`tolerance` is for the mean error, so zero demands equality."""
    if actual.shape != expected.shape:
        raise WrongOutputError(f"{name} has the wrong size")
    if np.array_equal(actual, expected):
        return 0
    errors = np.maximum(actual, expected) - np.minimum(actual, expected)
    if errors.sum() > tolerance * errors.size:
        raise WrongOutputError(f"{name} is off by up to {errors.max()} levels")
    return int(errors.max())


class Team:
    """Warm callers, which run laps together."""

    def __init__(self, callers: Sequence[Caller], pool: ThreadPoolExecutor, seconds: float) -> None:
        self.callers, self.pool, self.seconds = callers, pool, seconds
        laps = [self.lap(0 if lap else seconds / 4) for lap in range(callers[0].warm_ups)]
        if len(callers) > 1:
            # Threads are to stop together, by the clock. A straggler would lower the rate.
            call = float(np.median(self.durations()))
            self.seconds = max(seconds, laps[-1][1], OVERLAPPING_CALLS * call)

    def lap(self, seconds: float) -> tuple[int, float]:
        began = time.monotonic()
        images = sum(self.pool.map(lambda caller: caller.run(began + seconds), self.callers))
        return images, time.monotonic() - began

    def durations(self) -> NDArray[np.float64]:
        return np.hstack([seconds for caller in self.callers for seconds in caller.durations])

    def forget(self) -> None:
        list(self.pool.map(lambda caller: caller.forget(), self.callers))

    def check(self) -> int:
        return int(max(self.pool.map(lambda caller: caller.check(), self.callers)))


@contextmanager
def team_of(callers: Iterable[Caller], seconds: float) -> Iterator[Team]:
    with ExitStack() as stack:
        ready = [stack.enter_context(closing(caller)) for caller in callers]
        yield Team(ready, stack.enter_context(ThreadPoolExecutor(len(ready))), seconds)


def measure(callers: Iterable[Caller], job: Job, unit: str = "/s") -> Figure:
    """The median of the repeats: images a second, or the time of an image in s, ms or us."""
    with team_of(callers, job.options.seconds) as team:
        team.forget()
        cpu_began = time.process_time()
        laps = [team.lap(team.seconds) for _ in range(job.options.repeats)]
        cpu_seconds = time.process_time() - cpu_began
        details: dict[str, float | str] = {
            "threads": len(team.callers),
            "CPU us an image": cpu_seconds / sum(images for images, _ in laps) * 1e6,
            "p99 ms a call": float(np.percentile(team.durations(), 99)) * 1e3,
            "worst error": team.check(),
        }
    rate = statistics.median(images / seconds for images, seconds in laps)
    value = rate if unit == "/s" else {"s": 1, "ms": 1e3, "us": 1e6}[unit] / rate
    return Figure(value, unit, details)


class Setup(NamedTuple):
    threads: int
    batch: int


def rings(photos: Photos, setup: Setup) -> Iterator[Photos]:
    """Each thread's files, in whole batches. They start apart, so as not to work in lockstep."""
    slots = -(-len(photos) // setup.batch) * setup.batch
    for thread in range(setup.threads):
        yield repeated(photos, slots, thread * len(photos) // setup.threads)


def fitted(job: Job, grid: Iterable[tuple[int, int, int]], least_batch: int = 1) -> list[Setup]:
    """A point of the grid has threads, the largest batch, and the megabytes of a batch's pixels."""
    size = statistics.mean(photo.rgb.size for photo in job.photos)
    setups = {}
    for threads, batch, megabytes in grid:
        while batch > max(megabytes * 1e6 / size, least_batch):
            batch //= 2
        threads = job.options.threads or min(threads, job.options.host_threads)
        setup = Setup(threads, job.options.batch if batch > 1 and job.options.batch else batch)
        setups[setup] = threads * max(setup.batch, len(job.photos)) * size <= MOST_OUTPUT_BYTES
    return [setup for setup, fits in setups.items() if fits] or list(setups)[:1]


def measure_best(
    callers_for: Callable[[Setup], Iterable[Caller]], setups: list[Setup], job: Job
) -> Figure:
    """Short trials pick a setup. It is then timed afresh, so a lucky trial never is a figure."""
    rates = dict.fromkeys(setups[:1], 0.0)
    for setup in setups if len(setups) > 1 else ():
        with team_of(callers_for(setup), job.options.seconds * TRIAL_SHARE) as team:
            images, seconds = team.lap(team.seconds)
        rates[setup] = images / seconds
        if setup.threads * setup.batch > LONGEST_CALL * max(rates.values()):
            break
    best = max(rates, key=rates.__getitem__)
    figure = measure(callers_for(best), job)
    figure.details["batch"] = best.batch
    if len(rates) > 1:
        figure.details["trials"] = " ".join(f"{t}x{b}:{r:.0f}" for (t, b), r in rates.items())
    return figure
