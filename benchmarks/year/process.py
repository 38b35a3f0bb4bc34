"""A worker in a process of its own, which dies by SIGKILL and is then replaced."""

import multiprocessing
import os
import signal
from contextlib import nullcontext
from multiprocessing.connection import Connection

from benchmarks.year.worker import Outcome, Turn, Worker, lightened


class Process:
    def __init__(self, *, light: bool) -> None:
        self._light = light
        # Forked from one that has imported Tieout, which takes seconds.
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["benchmarks.year.preloaded"])
        self._start()

    def give(self, turn: Turn) -> None:
        self._pipe.send(turn)

    def outcome(self) -> Outcome:
        outcome: Outcome = self._pipe.recv()
        if outcome.killed_at:
            self._process.join()
            assert self._process.exitcode == -signal.SIGKILL
            self._start()
        return outcome

    def close(self) -> None:
        self._process.kill()
        self._process.join()

    def _start(self) -> None:
        self._pipe, theirs = self._context.Pipe()
        self._process = self._context.Process(target=_work, args=[theirs, self._light])
        self._process.start()
        theirs.close()


def _work(pipe: Connection, light: bool) -> None:
    def die(outcome: Outcome) -> None:
        pipe.send(outcome)
        os.kill(os.getpid(), signal.SIGKILL)

    worker = Worker(die)
    with lightened() if light else nullcontext():
        while True:
            pipe.send(worker.take(pipe.recv()))
