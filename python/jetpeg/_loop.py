"""Carries out Work for asyncio. The library's threads do it, and the loop hears of each end.

What could wait for a driver or a disk is handed to the loop's default executor.
"""

import asyncio
import os
import weakref
from collections import defaultdict
from contextlib import suppress
from typing import Any

from . import _native
from ._log import deliver_log
from ._work import Work

# A loop does not hear when the requests of other loops end, so it asks for room this often.
_RETRY_SECONDS = 0.002


def _end_all(in_work: dict[int, Work[Any, Any]], process: int) -> None:
    if process != os.getpid():
        return
    left = list(in_work.values())
    for work in left:
        work.request.cancel()
    for work in left:
        work.request.end()
        if not work.is_settled():
            work.settle()


def _resolve(ended: asyncio.Future[None]) -> None:
    if not ended.done():
        ended.set_result(None)


class _Desk:
    """One loop's requests. Each stays here until it has ended, whatever became of its caller.

    The loop's reader keeps the desk. When that is gone, or Python exits, the rest are cancelled.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop, self._mailbox = loop, _native.Mailbox()
        # Apart from the futures, which lead back to the desk and would keep it for ever.
        self._in_work: dict[int, Work[Any, Any]] = {}
        self._futures: dict[int, asyncio.Future[None]] = {}
        self._lines: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # by device
        self._try_again = asyncio.Event()
        loop.add_reader(self._mailbox.fileno(), self._collect)
        weakref.finalize(self, _end_all, self._in_work, os.getpid())

    def _submit(self, work: Work[Any, Any]) -> asyncio.Future[None] | None:
        key = id(work.request)
        if not work.request.submit(self._mailbox):
            return None
        self._in_work[key] = work
        self._futures[key] = ended = self._loop.create_future()
        return ended

    async def start(self, work: Work[Any, Any]) -> asyncio.Future[None]:
        """Callers wait for room in line, and allocate nothing until they are at its head."""
        line = self._lines[work.context.device]
        if planned := not line.locked():
            work.plan()
            if ended := self._submit(work):
                return ended
        async with line:
            if not planned:
                work.plan()
            while not (ended := self._submit(work)):
                self._try_again.clear()
                timer = self._loop.call_later(_RETRY_SECONDS, self._try_again.set)
                try:
                    await self._try_again.wait()
                finally:
                    timer.cancel()
            return ended

    def _collect(self) -> None:
        for key in self._mailbox.take():
            work, ended = self._in_work.pop(key), self._futures.pop(key)
            request = work.request
            if work.is_settled() and not (request.path_count and request.needs_repeating()):
                _resolve(ended)
            else:
                self._settle(work, ended)
        self._try_again.set()
        deliver_log()

    def _settle(self, work: Work[Any, Any], ended: asyncio.Future[None]) -> None:
        def pass_on(settled: asyncio.Future[None]) -> None:
            if not settled.cancelled() and (error := settled.exception()) and not ended.done():
                ended.set_exception(error)
            _resolve(ended)

        try:
            self._loop.run_in_executor(None, work.finish).add_done_callback(pass_on)
        except RuntimeError:  # the loop is shutting down, and has no more threads
            work.finish()
            _resolve(ended)


_desks: weakref.WeakValueDictionary[int, _Desk] = weakref.WeakValueDictionary()


async def carry_out(work: Work[Any, Any]) -> Any:  # noqa: ANN401
    loop = asyncio.get_running_loop()
    if work.opens_at_once():
        work.open()
    else:
        await loop.run_in_executor(None, work.open)
    if work.request.has_strangers:
        await loop.run_in_executor(None, work.request.read_strangers)
    if work.looks_at_sources:
        if work.request.path_count:
            await loop.run_in_executor(None, work.look_at_sources)
        else:
            work.look_at_sources()
    desk = _desks.get(id(loop)) or _desks.setdefault(id(loop), _Desk(loop))
    ended = await desk.start(work)
    try:
        await (ended if work.out is None else asyncio.shield(ended))
    except asyncio.CancelledError:
        work.request.cancel()
        if work.out is not None:  # the caller must not get its array back while it is written
            with suppress(Exception):
                await ended
        raise
    return work.results()
