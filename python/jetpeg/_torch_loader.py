"""Batches for training, made ahead of their use on a few threads."""

import functools
import itertools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np
import torch

from . import _cuda, _native
from ._batching import Batching, Portion
from ._collation import Key, collate, map_tensors, source_of, with_images
from ._datasets import is_iterable, items_at, open_folder, take_apart
from ._devices import context_for, release_with_memory
from ._errors import ImageError, ImageWarning, Problem, raise_device_failure, report, warn_caller
from ._loader_steps import RATIO, SCALE, Made, Maker, choose_maker
from ._names import Sides, choose, whole
from ._recipe import Steps
from ._torch_other_gpus import places

_STATE_VERSION = 1

_lending = threading.Lock()  # a loader's own would keep it from being pickled


def _empty_pytorchs_cache() -> None:
    with _cuda.Relaxed():
        torch.cuda.empty_cache()


@functools.cache
def _stream_of_loaders(device: torch.device) -> torch.cuda.Stream:
    """One for all, since PyTorch caches memory by stream. It is never destroyed, for that reason.

    PyTorch's own streams come from a small pool, so one of those could also be capturing a graph.
    """
    release_with_memory(str(device), _empty_pytorchs_cache)
    return torch.cuda.ExternalStream(_native.create_stream(context_for(device).native), device)


@contextmanager
def _working_on(stream: torch.cuda.Stream) -> Iterator[None]:
    with _cuda.Relaxed(), torch.cuda.device(stream.device), torch.cuda.stream(stream):
        yield


class _Batch(NamedTuple):
    result: Any  # collated, or the items for a collate_fn; None if every file was bad
    problems: list[tuple[Problem, object]]  # by index in the dataset, and with the source
    is_borrowed: bool = False
    ready: torch.cuda.Event | None = None


class _Pass:
    """One epoch's way through the dataset."""

    def __init__(self, epoch: int, first: int, sampling: dict[str, Any]) -> None:
        self.epoch, self.handed, self.sampling = epoch, first, sampling
        self.portions: list[Portion] | None = None  # unless the dataset is iterable
        self.rank = 0
        # For each portion known to be all bad: a later one that may not be, or None if all are.
        self.lenders: dict[int, int | None] = {}


class Loader:
    """Yields batches on the device, in place of a DataLoader and its transforms.

    `dataset` is a folder, or any dataset with indices or without whose items are sources or hold
    one under `key`. A batch is shaped like an item, with the images in the source's place and the
    other fields collated, unless `collate_fn` is to make it from the items.

    Images go through `transform`, which is torchvision's or timm's, or a list of them for a list of
    views; else through the dataset's own. Or with `size`, each gets RandomResizedCrop(size, scale,
    ratio) and a flip with probability `flip`. Or `steps` say what to do, as in jetpeg.load. As in
    torchvision, EXIF's orientation is ignored unless `orient` is true.

    Order and random draws depend only on `seed`, the epoch, the batch size and the `shard`: True
    for this process's share under torch.distributed, or (rank, ranks). A bad file is left out of
    its batch, with one warning, and is kept in `skipped` under its index in the dataset. So that
    ranks stay in step, short shards are padded, and a batch of nothing but bad files gives its
    place to another of the pass. Without `repeats` no file counts twice.
    """

    def __init__(
        self,
        dataset: Any,  # noqa: ANN401
        batch_size: int | None = None,
        *,
        transform: object = None,
        key: Key = None,
        collate_fn: Callable[[list[Any]], Any] | None = None,
        maps: bool = False,
        size: Sides | None = None,
        scale: tuple[float, float] = SCALE,
        ratio: tuple[float, float] = RATIO,
        flip: float | None = None,
        shuffle: bool = False,
        seed: int = 0,
        sampler: Collection[int] | None = None,
        batch_sampler: Iterable[Any] | None = None,
        shard: bool | tuple[int, int] | None = None,
        repeats: bool = True,
        drop_last: bool = False,
        errors: Literal["skip", "raise"] = "skip",
        prefetch: int = 3,
        device: object = "auto",
        **steps: Unpack[Steps],
    ) -> None:
        self.dataset = open_folder(dataset) if isinstance(dataset, str | os.PathLike) else dataset
        self._items, own = take_apart(self.dataset, has_key=key is not None)
        self._maker: Maker = choose_maker(transform, own, size, scale, ratio, flip, steps)
        if maps and not self._maker.has_trails:
            raise ValueError("maps need a transform")
        self._seed = whole("seed", seed, 0, 2**64 - 1)
        self._batching = Batching(
            self._items,
            batch_size,
            shuffle=shuffle,
            sampler=sampler,
            batch_sampler=batch_sampler,
            shard=shard,
            repeats=repeats,
            drop_last=drop_last,
        )
        self._key, self._collate_fn, self._maps, self._repeats = key, collate_fn, maps, repeats
        self._skips = choose("errors", errors, ("raise", "skip"))
        self._prefetch = whole("prefetch", prefetch, 1, 64)
        self.batch_size, self.sampler = self._batching.batch_size, sampler
        self.batch_sampler = batch_sampler
        self.device, self._works_on = places(device)
        self.epoch = 0
        self.skipped: dict[int, ImageError] = {}
        self._pass: _Pass | None = None  # under way, or to be resumed
        self._resumes = False

    def __len__(self) -> int:
        return len(self._batching)

    def set_epoch(self, epoch: int) -> None:
        """Numbers the next pass, for samplers and dataset too. Passes otherwise count from zero."""
        self.epoch = whole("epoch", epoch, 0)
        self._batching.set_epoch(epoch)
        if not (self._resumes and self._pass and self._pass.epoch == epoch):
            self._pass, self._resumes = None, False

    # ---- Saving and resuming

    def state_dict(self) -> dict[str, Any]:
        """Says, in plain values, which batch comes next. Those made ahead do not count."""
        current = self._pass or _Pass(self.epoch, 0, {})
        is_over = not is_iterable(self._items) and 0 < len(self) <= current.handed
        return {
            "version": _STATE_VERSION,
            "seed": self._seed,
            "epoch": current.epoch,
            "batches": current.handed,
            "is_over": is_over,
            "batch_size": self.batch_size,
            "ranks": self._batching.share()[1],
            "sampling": current.sampling,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next pass give the rest of the saved one. One rank's state serves all."""
        if state.get("version") != _STATE_VERSION:
            raise ValueError(f"the state has version {state.get('version')}, not {_STATE_VERSION}")
        own = {"batch_size": self.batch_size, "ranks": self._batching.share()[1]}
        for name, value in own.items():
            if state["batches"] and not state["is_over"] and state[name] != value:
                raise ValueError(f"the state has {name} {state[name]}, but the Loader has {value}")
        self._seed, self.epoch = state["seed"], state["epoch"] + state["is_over"]
        self._pass = _Pass(state["epoch"], state["batches"], dict(state["sampling"]))
        self._resumes = True

    # ---- Making a batch

    def _arrange(self, items: list[Any], made: Made) -> object:
        items = made.with_boxes_moved(items)
        maps = made.maps() if self._maps else None
        if self._collate_fn:
            return with_images(items, self._key, made.images, maps)
        batch = collate(items, self._key, made.images, maps)
        return map_tensors(self._deliver, batch)

    def _deliver(self, tensor: torch.Tensor) -> torch.Tensor:
        return tensor.to(self.device, non_blocking=True)

    def _load(self, portion: Portion, random: np.random.Generator) -> _Batch:
        items = portion.items or items_at(self._items, portion.indices)
        sources = tuple(source_of(item, self._key) for item in items)
        is_ragged = self._collate_fn is not None
        made = self._maker.make(sources, portion.size, random, self._works_on, is_ragged)
        raise_device_failure(made.problems)
        problems = [
            ((int(portion.indices[place]), status, reason), sources[place])
            for place, status, reason in made.problems
        ]
        if failed := {place for place, status, _ in made.problems if status < 0}:
            kept = [place for place in range(len(items)) if place not in failed]
            items, made = [items[place] for place in kept], made.only(kept)
        return _Batch(self._arrange(items, made) if items else None, problems)

    def _borrow(self, current: _Pass, portions: list[Portion], seeds: list[int]) -> object:
        """Gives the first batch with a good file, from a random place on. It is of this pass: a
        sampler may be keeping other files for validation.

        Each search leaves in `lenders` where it ended, so later ones leap over the bad portions
        that it passed, and do not read them again.
        """
        number: int | None = int(np.random.default_rng(seeds).integers(len(portions)))
        passed: dict[int, None] = {}
        result = None
        with _lending:
            while number is not None and number not in passed:
                if number not in current.lenders:
                    result = self._load(portions[number], np.random.default_rng([*seeds, 1])).result
                    if result is not None:
                        break
                passed[number] = None
                number = current.lenders.get(number, (number + 1) % len(portions))
            current.lenders |= dict.fromkeys(passed, None if result is None else number)
        return result

    def _make_batch(
        self, current: _Pass, reading: Future[Portion | None], stream: torch.cuda.Stream | None
    ) -> _Batch | None:
        if (portion := reading.result()) is None:
            return None
        # The index keeps apart the ranks of a distributed run, which share seed and numbers.
        apart = current.rank if current.portions is None else int(portion.indices[0])
        seeds = [self._seed, current.epoch, portion.number + 1, apart]
        with _working_on(stream) if stream else nullcontext():
            batch = self._load(portion, np.random.default_rng(seeds))
            if batch.result is None and self._skips and self._repeats and current.portions:
                batch = _Batch(self._borrow(current, current.portions, seeds), batch.problems, True)
            return batch._replace(ready=stream and stream.record_event())

    # ---- Handing it over, in the caller's thread

    def _report(self, batch: _Batch) -> None:
        for (index, status, reason), source in batch.problems:
            errors: Any = "return" if self._skips else "raise"
            for error in report([(0, status, reason)], [source], errors, index):
                if index not in self.skipped:
                    message = f"skipped: {error.reason}"
                    warn_caller(ImageWarning(index, error.name, message, error.kind))
                self.skipped[index] = error
        if batch.is_borrowed and batch.result is None:
            self._refuse_pass()
        if batch.is_borrowed:
            words = "a batch of bad files gave its place to another, whose files count twice"
            warn_caller(UserWarning(f"{words}: for validation, use repeats=False"))

    def _refuse_pass(self) -> None:
        raise ValueError("every file of this pass is bad") from next(
            reversed(self.skipped.values())
        )

    def _hand_over(self, batch: _Batch) -> object:
        """Orders the caller's stream after ours."""
        if batch.ready:
            stream = torch.cuda.current_stream(self.device)
            _cuda.refuse_capture(stream.cuda_stream)
            stream.wait_event(batch.ready)
            map_tensors(
                lambda tensor: tensor.is_cuda and tensor.record_stream(stream), batch.result
            )
        if not self._collate_fn:
            return batch.result
        return map_tensors(self._deliver, self._collate_fn(batch.result))

    def _begin_pass(self) -> tuple[_Pass, Iterator[Portion]]:
        current = self._pass
        if not (self._resumes and current and current.epoch == self.epoch):
            current = _Pass(self.epoch, 0, {})
        self._pass, self._resumes, self.epoch = current, False, self.epoch + 1
        current.rank = self._batching.begin(current.sampling)
        if is_iterable(self._items):
            return current, self._batching.read(current.handed)
        current.portions = self._batching.portions([self._seed, current.epoch], current.sampling)
        return current, iter(current.portions[current.handed :])

    def __iter__(self) -> Iterator[Any]:
        # One thread draws the portions, which keeps an iterable dataset in order, and `prefetch`
        # threads make their batches. Both generators are endless: a batch of None ends the pass.
        current, portions = self._begin_pass()
        stream = _stream_of_loaders(self.device) if self._works_on.type == "cuda" else None
        reader, workers = (
            ThreadPoolExecutor(1, "jetpeg"),
            ThreadPoolExecutor(self._prefetch, "jetpeg"),
        )
        is_finalizing = sys.is_finalizing  # by then the modules' names are gone
        try:
            readings = (reader.submit(next, portions, None) for _ in itertools.count())
            started = (workers.submit(self._make_batch, current, each, stream) for each in readings)
            waiting = deque(itertools.islice(started, self._prefetch))
            lacks_files = not current.handed
            while batch := waiting.popleft().result():
                waiting.append(next(started))
                self._report(batch)
                result = None if batch.result is None else self._hand_over(batch)
                current.handed += 1
                if batch.result is not None:
                    lacks_files = False
                    yield result
            if lacks_files and current.handed:
                self._refuse_pass()
            if self._pass is current:
                self._pass = None
        finally:
            if not is_finalizing():
                reader.shutdown(cancel_futures=True)
                workers.shutdown(cancel_futures=True)
