"""Each side measures in a process of its own, so that one that dies or hangs stops no other."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection

from .rows import Figure, WrongOutputError

Task = Callable[[], Figure]
TROUBLES = {ImportError: "absent", WrongOutputError: "wrong", Exception: "failed"}


def serve(tasks: Sequence[Task], parent: Connection) -> None:
    os.setpgid(0, 0)  # so that its own children end with it
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    while True:
        task = tasks[parent.recv()]
        try:
            parent.send(task())
        except Exception as error:
            word = next(word for kind, word in TROUBLES.items() if isinstance(error, kind))
            parent.send(f"{word}: {' '.join(str(error).split())[:200] or type(error).__name__}")


class Worker:
    """Forking spares each side the imports and the sets, and is safe while no driver is open."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        forking = multiprocessing.get_context("fork")
        self.child, parent = forking.Pipe()
        self.process = forking.Process(target=serve, args=(tasks, parent))
        self.process.start()
        parent.close()

    def run(self, index: int, timeout: float) -> Figure | str:
        self.child.send(index)
        try:
            if not self.child.poll(timeout):
                return f"failed: no answer within {timeout:g} s"
            answer: Figure | str = self.child.recv()
        except EOFError:
            return "failed: its process died"
        return answer

    def stop(self) -> None:
        assert self.process.pid
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.join()
