"""The steps of every call that makes a request, whether the caller blocks or awaits."""

from collections.abc import Sequence
from typing import Any, Generic

from . import _native
from ._call import Call
from ._items import Item, Result, Source
from ._log import deliver_log
from ._sources import Reader


class Work(Call, Generic[Item, Result]):
    """A call with checked options, which has touched no device or file yet.

    Its steps are `open`, `look_at_sources`, `plan`, the request, `settle` and `results`. The first
    two and `settle` can wait, and may be taken on another thread.
    """

    request: _native.Request
    sources: tuple[Source, ...] = ()
    reader: Reader | None = Reader()  # None if the sources only lend their metadata
    out: Sequence[Any] | None = None
    looks_at_sources = False
    blocks = False

    def open(self) -> None:
        Call.open(self)
        stream, sources, reader = self.stream, self.sources, self.reader
        self.request = (
            _native.Request(stream, sources, reader) if reader else _native.Request(stream, sources)
        )

    def look_at_sources(self) -> None:
        """Reads what `plan` must know of the files."""

    def plan(self) -> None:
        """Takes the caller's arrays, allocates, and makes the request ready to start."""
        raise NotImplementedError

    def results(self) -> Any:  # noqa: ANN401
        raise NotImplementedError

    def finish(self) -> None:
        """After a submitted request: repeats it for a misnamed file, and settles. It may wait."""
        try:
            self.request.repeat()
        finally:
            if not self.is_settled():
                self.settle()

    def run_planned(self) -> None:
        try:
            self.request.run()
        finally:
            if not self.is_settled():
                self.settle()
        deliver_log()

    def run(self) -> Any:  # noqa: ANN401
        self.blocks = True
        self.open()
        if self.looks_at_sources:
            self.look_at_sources()
        self.plan()
        self.run_planned()
        return self.results()
