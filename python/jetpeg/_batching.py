"""Which items make up each of a Loader's batches, and which batches are this rank's."""

import itertools
from collections.abc import Collection, Hashable, Iterable, Iterator, Sized
from typing import Any, NamedTuple

import numpy as np
import torch

from ._datasets import is_iterable
from ._errors import warn_caller
from ._names import whole

# PyTorch's samplers that know nothing of ranks.
_UNSHARED = ("SequentialSampler", "RandomSampler")


class Portion(NamedTuple):
    """One batch, before its files are read."""

    number: int
    indices: list[int]
    size: Hashable = None  # a batch sampler's
    items: list[Any] | None = None  # of an iterable dataset


def _distributed() -> tuple[int, int]:
    group = torch.distributed
    is_running = group.is_available() and group.is_initialized()
    return (group.get_rank(), group.get_world_size()) if is_running else (0, 1)


def _indices_and_size(batch: Any) -> list[Any]:  # noqa: ANN401
    has_size = isinstance(batch, tuple) and len(batch) == 2 and np.ndim(batch[0]) == 1
    indices, size = batch if has_size else (batch, None)
    if not len(indices):
        raise ValueError("the batch_sampler gave an empty batch")
    return [np.asarray(indices).tolist(), np.asarray(size).tolist()]


def _hashable(size: Any) -> Any:  # noqa: ANN401
    return tuple(size) if isinstance(size, list) else size


class Batching:
    """Orders the whole dataset alike on every rank, takes this rank's share, and cuts it up.

    `sampling` is the part of a Loader's state that lets a resumed pass have the same order: the
    epochs of whatever has `set_epoch`, and the order itself if its sampler could not repeat it.
    """

    def __init__(
        self,
        dataset: Any,  # noqa: ANN401
        batch_size: int | None,
        *,
        shuffle: bool,
        sampler: Collection[int] | None,
        batch_sampler: Iterable[Any] | None,
        shard: bool | tuple[int, int] | None,
        repeats: bool,
        drop_last: bool,
    ) -> None:
        if shuffle and sampler is not None:
            raise ValueError("a sampler does its own shuffling: leave shuffle out")
        if batch_sampler is not None and (
            batch_size or shuffle or drop_last or sampler is not None
        ):
            raise ValueError("a batch_sampler replaces batch_size, shuffle, sampler and drop_last")
        self._sampler: Any = sampler if batch_sampler is None else batch_sampler
        if is_iterable(dataset) and (shuffle or self._sampler is not None):
            raise ValueError("a dataset without indices does its own shuffling and sampling")
        if not isinstance(self._sampler, Sized | None):
            raise TypeError("a sampler needs a length: for an endless run, make several passes")
        if not isinstance(shard, bool | None):
            whole("the shard's rank", shard[0], 0, whole("the number of shards", shard[1], 1) - 1)
        if shard and hasattr(getattr(self._sampler, "sampler", self._sampler), "num_replicas"):
            raise ValueError("the sampler shares the dataset out already: leave shard out")
        self.batch_size = None if batch_sampler is not None else whole("batch_size", batch_size, 1)  # type: ignore[arg-type]
        self._dataset, self._shuffle, self._shard = dataset, shuffle, shard
        self._repeats, self._drop_last, self._told_epoch = repeats, drop_last, 0

    def share(self) -> tuple[int, int]:
        """The rank and the number of ranks. Their group may start after the Loader is made."""
        return _distributed() if self._shard is True else self._shard or (0, 1)

    def __len__(self) -> int:
        count = len(self._dataset if self._sampler is None else self._sampler)
        rank, ranks = self.share()
        count = -(-count // ranks) if self._repeats else len(range(rank, count, ranks))
        size = self.batch_size or 1
        return count // size if self._drop_last else -(-count // size)

    def _with_epochs(self) -> list[Any]:
        holders = (self._sampler, getattr(self._sampler, "sampler", None), self._dataset)
        return [holder for holder in holders if hasattr(holder, "set_epoch")]

    def set_epoch(self, epoch: int) -> None:
        for holder in self._with_epochs():
            holder.set_epoch(epoch)
        self._told_epoch = epoch

    def _warn_if_unshared(self) -> None:
        ranks, sampler = _distributed()[1], getattr(self._sampler, "sampler", self._sampler)
        is_plain = sampler is None or type(sampler).__name__ in _UNSHARED
        if self._shard is None and ranks > 1 and is_plain:
            message = (
                f"each of the {ranks} ranks will get every sample: give the Loader shard=True, or "
                "shard=False if that is meant or the dataset shares itself out"
            )
            warn_caller(UserWarning(message))

    def begin(self, sampling: dict[str, Any]) -> int:
        """Restores `sampling`, or else notes in it what a resumed pass will need. Gives a number
        that no other rank has."""
        self._warn_if_unshared()
        if "epochs" in sampling:
            for holder, epoch in zip(self._with_epochs(), sampling["epochs"], strict=True):
                holder.set_epoch(epoch)
        else:
            epochs = (getattr(holder, "epoch", None) for holder in self._with_epochs())
            sampling["epochs"] = [n if isinstance(n, int) else self._told_epoch for n in epochs]
        return self.share()[0] or _distributed()[0]

    def _own_share(self, entries: list[Any]) -> list[Any]:
        """With `repeats`, the first entries come again until every rank has as many."""
        rank, ranks = self.share()
        if self._repeats and len(entries) % ranks:
            padding = itertools.islice(itertools.cycle(entries), -len(entries) % ranks)
            entries = [*entries, *padding]
        return entries[rank::ranks]

    def _sample(self, sampling: dict[str, Any]) -> list[Any]:
        """A sampler without epochs may never give this order again, so it is kept."""
        if "order" in sampling:
            return list(sampling["order"])
        given = itertools.islice(self._sampler, len(self._sampler))
        order = list(map(int if self.batch_size else _indices_and_size, given))
        if all(holder is self._dataset for holder in self._with_epochs()):
            sampling["order"] = order
        return order

    def portions(self, seeds: list[int], sampling: dict[str, Any]) -> list[Portion]:
        if self._sampler is not None:
            order = self._sample(sampling)
        elif self._shuffle:
            order = np.random.default_rng(seeds).permutation(len(self._dataset)).tolist()
        else:
            order = list(range(len(self._dataset)))
        order, size = self._own_share(order), self.batch_size
        if not size:
            return [Portion(n, indices, _hashable(own)) for n, (indices, own) in enumerate(order)]
        firsts = range(0, len(order) - (size - 1 if self._drop_last else 0), size)
        return [Portion(number, order[first : first + size]) for number, first in enumerate(firsts)]

    def read(self, skipped: int) -> Iterator[Portion]:
        """For an iterable dataset, whose indices are the places of its items in this pass."""
        size, ranks = self.batch_size or 1, self.share()[1]
        numbered = enumerate(self._dataset)
        for number in itertools.count():
            if not (everyones := list(itertools.islice(numbered, size * ranks))):
                return
            own = self._own_share(everyones)
            if number >= skipped and len(own) >= (size if self._drop_last else 1):
                yield Portion(number, [index for index, _ in own], items=[item for _, item in own])
