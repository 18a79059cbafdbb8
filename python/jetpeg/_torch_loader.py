"""Batches for training, made ahead of their use on a few threads."""

import functools
import itertools
import os
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, Unpack, cast

import numpy as np
import torch

from . import _cuda
from ._decode import sizes_of
from ._devices import context_for, release_with_memory
from ._errors import ImageError, ImageWarning, Problem, raise_device_failure, report, warn_caller
from ._items import Source
from ._load import Loading, Recipe, Steps
from ._names import Sides, choose, height_and_width, whole
from ._random_crop import random_regions
from ._torch_calls import for_tensors
from ._torch_other_gpus import places

# torchvision's, so that indices agree with its, and a file of another kind is reported, not unseen.
_EXTENSIONS = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")


class HasSamples(Protocol):
    @property
    def samples(self) -> Sequence[tuple[Source, Any]]: ...


class ImageFolder:
    """Lists root/CLASS/**/FILE, in the order and with the labels of torchvision's ImageFolder."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.classes = sorted(entry.name for entry in Path(root).iterdir() if entry.is_dir())
        self.class_to_idx = {name: label for label, name in enumerate(self.classes)}
        self.samples = [
            (f"{folder}/{name}", label)
            for class_name, label in self.class_to_idx.items()
            for folder, _, names in sorted(os.walk(Path(root, class_name), followlinks=True))
            for name in sorted(names)
            if name.lower().endswith(_EXTENSIONS)
        ]
        if not self.samples:
            raise FileNotFoundError(f"{os.fspath(root)!r} has no folders with images in them")

    def __len__(self) -> int:
        return len(self.samples)


def _empty_pytorchs_cache() -> None:
    with _cuda.Relaxed():
        torch.cuda.empty_cache()


@functools.cache
def _stream_of_loaders(device: torch.device) -> torch.cuda.Stream:
    """One for all, since PyTorch caches memory by stream. It is never destroyed, for that reason.

    PyTorch's own streams come from a small pool, so one of those could also be capturing a graph.
    """
    release_with_memory(str(device), _empty_pytorchs_cache)
    return torch.cuda.ExternalStream(_cuda.create_stream(context_for(device).native), device)


@contextmanager
def _working_on(stream: torch.cuda.Stream) -> Iterator[None]:
    with _cuda.Relaxed(), torch.cuda.device(stream.device), torch.cuda.stream(stream):
        yield


@for_tensors
def _prepare(sources: tuple[Source, ...], recipe: Recipe, device: torch.device) -> Loading:
    return Loading(sources, recipe, device)


class _Batch(NamedTuple):
    images: torch.Tensor
    labels: torch.Tensor
    ready: torch.cuda.Event | None
    problems: list[Problem]  # by index in the dataset


class Loader:
    """Yields (images, labels) on the device, in place of ImageFolder, DataLoader and transforms.

    `dataset` is a folder of class folders, a list of (source, label), or has such a list as
    `samples`. With `size`, each image gets RandomResizedCrop(size, scale, ratio) and a flip with
    probability `flip`. Otherwise `steps` say what to do, as in jetpeg.load; they also hold `mean`,
    `std` and `dtype`. As in torchvision, EXIF's orientation is ignored unless `orient` is true.

    Order, crops and flips depend only on `seed`, the epoch and the batch size. A bad file is left
    out of its batch, with one warning, and is kept in `skipped` under its index in the dataset.
    A pass always has len(loader) batches, so distributed ranks stay in step: a batch of nothing but
    bad files gives its place to another batch of the pass, with new crops and flips.
    """

    def __init__(
        self,
        dataset: str | os.PathLike[str] | HasSamples | Sequence[tuple[Source, Any]],
        batch_size: int,
        *,
        size: Sides | None = None,
        scale: tuple[float, float] = (0.08, 1.0),
        ratio: tuple[float, float] = (3 / 4, 4 / 3),
        flip: float | None = None,
        shuffle: bool = False,
        seed: int = 0,
        sampler: Collection[int] | None = None,
        drop_last: bool = False,
        errors: Literal["skip", "raise"] = "skip",
        prefetch: int = 3,
        device: object = "auto",
        **steps: Unpack[Steps],
    ) -> None:
        if shuffle and sampler is not None:
            raise ValueError("a sampler does its own shuffling: leave shuffle out")
        if not (0 < scale[0] <= scale[1] and 0 < ratio[0] <= ratio[1]):
            raise ValueError("scale and ratio must each be (lowest, highest), above zero")
        if flip is not None and not 0 <= flip <= 1:
            raise ValueError(f"flip is {flip!r}, but must be a probability")
        if (size is None) != bool(steps.keys() & {"resize", "fit", "crop"}):
            raise ValueError(
                "give either size, for random crops, or resize or fit, and perhaps crop"
            )
        if size is not None:
            steps["resize"] = height_and_width("size", size)
        steps.setdefault("orient", False)
        self._recipe = Recipe(**steps)
        self._random_crop = None if size is None else (scale, ratio)
        self._flip = flip if flip is not None else 0 if size is None else 0.5
        self._skips = choose("errors", errors, ("raise", "skip"))
        self._prefetch = whole("prefetch", prefetch, 1, 64)
        self._shuffle, self._drop_last = shuffle, drop_last
        self._seed = whole("seed", seed, 0, 2**64 - 1)
        self.dataset = ImageFolder(dataset) if isinstance(dataset, str | os.PathLike) else dataset
        self._samples = cast(
            Sequence[tuple[Source, Any]], getattr(self.dataset, "samples", self.dataset)
        )
        self.batch_size, self.sampler = whole("batch_size", batch_size, 1), sampler
        self.device, self._works_on = places(device)
        self.epoch = 0
        self.skipped: dict[int, ImageError] = {}

    def __len__(self) -> int:
        count = len(self._samples if self.sampler is None else self.sampler)
        return count // self.batch_size if self._drop_last else -(-count // self.batch_size)

    def set_epoch(self, epoch: int) -> None:
        """Numbers the next pass, for the sampler too. Passes otherwise count up from zero."""
        self.epoch = whole("epoch", epoch, 0)
        if self.sampler is not None and hasattr(self.sampler, "set_epoch"):
            self.sampler.set_epoch(epoch)

    def _order(self, epoch: int) -> list[list[int]]:
        """Gives the dataset's indices for each batch of a pass."""
        indices: Collection[int] = (
            range(len(self._samples)) if self.sampler is None else self.sampler
        )
        if self._shuffle:
            indices = np.random.default_rng([self._seed, epoch]).permutation(len(indices)).tolist()
        remaining = iter(indices)
        return [list(itertools.islice(remaining, self.batch_size)) for _ in range(len(self))]

    def _load(
        self, sources: tuple[Source, ...], random: np.random.Generator
    ) -> tuple[Any, list[Problem]]:
        work: Loading = _prepare(sources, self._recipe, self._works_on)
        work.open()
        regions = None
        if self._random_crop:
            work.request.probe(bool(self._recipe.orient))
            regions = random_regions(random, sizes_of(work.request).clip(min=1), *self._random_crop)
        work.choose_pixels(regions, random.random(len(sources)) < self._flip)
        work.plan()
        work.run_planned()
        return work.batch, work.request.outcome()[1]

    def _load_good_files(self, indices: list[int], random: np.random.Generator) -> _Batch:
        sources, labels = zip(*map(self._samples.__getitem__, indices), strict=True)
        images, problems = self._load(sources, random)
        raise_device_failure(problems)
        targets = torch.from_numpy(np.array(labels))
        if failed := [place for place, status, _ in problems if status < 0]:
            kept = torch.from_numpy(np.delete(np.arange(len(indices)), failed))
            images, targets = images[kept], targets[kept]
        problems = [(int(indices[place]), status, reason) for place, status, reason in problems]
        images, targets = images.to(self.device), targets.to(self.device, non_blocking=True)
        return _Batch(images, targets, None, problems)

    def _fill(self, empty: _Batch, order: list[list[int]], random: np.random.Generator) -> _Batch:
        """Borrows from this pass alone: a sampler may be keeping other files for validation."""
        for number in random.permutation(len(order)):
            other = self._load_good_files(order[number], random)
            if len(other.labels):
                return other._replace(problems=empty.problems)
        return empty

    def _make_batch(
        self, epoch: int, number: int, order: list[list[int]], stream: torch.cuda.Stream | None
    ) -> _Batch:
        # The index keeps apart the ranks of a distributed run, which share seed and numbers.
        random = np.random.default_rng([self._seed, epoch, number + 1, int(order[number][0])])
        with _working_on(stream) if stream else nullcontext():
            batch = self._load_good_files(order[number], random)
            if self._skips and not len(batch.labels):
                batch = self._fill(batch, order, random)
            return batch._replace(ready=stream and stream.record_event())

    def _hand_over(self, batch: _Batch) -> None:
        """Reports bad files in the caller's thread, and orders the caller's stream after ours."""
        for index, status, reason in batch.problems:
            problem, source = [(0, status, reason)], [self._samples[index][0]]
            for error in report(problem, source, "return" if self._skips else "raise", index):
                if index not in self.skipped:
                    message = f"skipped: {error.reason}"
                    warn_caller(ImageWarning(index, error.name, message, error.kind))
                self.skipped[index] = error
        if not len(batch.labels):
            raise ValueError("every file of this pass is bad") from self.skipped[
                batch.problems[0][0]
            ]
        if batch.ready:
            current = torch.cuda.current_stream(self.device)
            _cuda.refuse_capture(current.cuda_stream)
            current.wait_event(batch.ready)
            batch.images.record_stream(current)
            batch.labels.record_stream(current)

    def __iter__(self) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        epoch, self.epoch = self.epoch, self.epoch + 1
        stream = _stream_of_loaders(self.device) if self._works_on.type == "cuda" else None
        workers = ThreadPoolExecutor(self._prefetch, "jetpeg")
        try:
            order = self._order(epoch)
            started = (
                workers.submit(self._make_batch, epoch, number, order, stream)
                for number in range(len(order))
            )
            waiting: deque[Future[_Batch]] = deque(itertools.islice(started, self._prefetch))
            while waiting:
                batch = waiting.popleft().result()
                waiting.extend(itertools.islice(started, 1))
                self._hand_over(batch)
                yield batch.images, batch.labels
        finally:
            workers.shutdown(cancel_futures=True)
