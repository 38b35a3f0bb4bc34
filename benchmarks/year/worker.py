"""A scheduler and worker: Tieout's own tasks, on a false clock, with points at which to die."""

import random
import socket
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from unittest import mock

from django.db import connections
from django.utils import timezone

OFTEN = 0.02
"""The chance of a kill at a point that has had one."""


@dataclass(frozen=True)
class Turn:
    now: datetime
    seed: str
    killed: Counter[str]
    """How often each point has had a kill."""
    aim: str | None
    """What a point's name must hold for it to be killed at. With None, none is."""
    surely: bool = False


@dataclass
class Outcome:
    passed: set[str] = field(default_factory=set)
    killed_at: str = ""


class Worker:
    """Whatever is in its queue dies with it."""

    def __init__(self, die: Callable[[Outcome], None], pause: Callable[[], None] = lambda: None) -> None:
        """`die` does not return. `pause` is called wherever another process could get a word in."""
        self._die, self._pause = die, pause

    def take(self, turn: Turn) -> Outcome:
        """Runs each periodic task, and then all that they lead to."""
        from apps.site.celery import app

        app.loader.import_default_modules()
        self._turn, self._chance, self._outcome = turn, random.Random(turn.seed), Outcome()
        queue: deque[tuple[str, list[str]]] = deque((name, []) for name in reversed(app.conf.beat_schedule))
        with (
            mock.patch.object(timezone, "now", lambda: turn.now),
            mock.patch.object(app, "send_task", lambda name, given, **_: queue.append((name, given))),
            self._points(),
        ):
            while queue:
                self._task, given = queue.popleft()
                app.tasks[self._task].apply(given, throw=True)
        return self._outcome

    @contextmanager
    def _points(self) -> Iterator[None]:
        """Before and after each commit, each write that commits by itself, and each write to a socket."""
        database, thread = connections["default"], threading.current_thread()

        def around(name: str, act: Callable[..., Any], *given: Any, **named: Any) -> Any:
            self._point(f"before {name}")
            result = act(*given, **named)
            self._point(f"after {name}")
            return result

        def execute(act: Callable[..., Any], sql: str, *rest: Any) -> Any:
            if database.in_atomic_block or not sql.startswith(("INSERT", "UPDATE", "DELETE")):
                return act(sql, *rest)
            self._pause()
            return around("a write", act, sql, *rest)

        def set_autocommit(on: bool, **named: Any) -> None:
            if not on:
                self._pause()
            type(database).set_autocommit(database, on, **named)

        def sending(method: str) -> Callable[..., Any]:
            act = getattr(socket.SocketType, method)

            def send(line: socket.socket, data: bytes, *rest: Any) -> Any:
                if threading.current_thread() is not thread:  # one of the servers
                    return act(line, data, *rest)
                return around("the last bytes" if len(data) <= 3 else "bytes", act, line, data, *rest)

            return send

        with ExitStack() as stack:
            for owner, name, stand_in in [
                (database, "execute_wrappers", [execute]),
                (database, "commit", lambda: around("a commit", type(database).commit, database)),
                (database, "set_autocommit", set_autocommit),
                *((socket.socket, method, sending(method)) for method in ("send", "sendall")),
            ]:
                stack.enter_context(mock.patch.object(owner, name, stand_in))
            yield

    def _point(self, when: str) -> None:
        outcome, turn = self._outcome, self._turn
        if not outcome.killed_at:
            outcome.passed.add(name := f"{self._task}: {when} in {_caller()}")
            chance = OFTEN / turn.killed[name] if turn.killed[name] and not turn.surely else 1
            if turn.aim is not None and turn.aim in name and self._chance.random() < chance:
                outcome.killed_at = name
        if outcome.killed_at:
            self._die(outcome)


@contextmanager
def lightened() -> Iterator[None]:
    """Without the rechecks of earlier periods, and with a few bytes for a workbook."""
    with (
        mock.patch("apps.reports.editions.rechecks.unmade", lambda edition: iter(())),
        mock.patch(
            "apps.reports.delivery.messages.email.write_workbook", lambda pack, path: path.write_bytes(b"PK")
        ),
    ):
        yield


def _caller() -> str:
    frame = sys._getframe()
    while frame.f_back:
        module = frame.f_globals.get("__name__", "")
        if module.startswith("apps.") and module != "apps.runs.database":
            break
        frame = frame.f_back
    return f"{frame.f_globals['__name__'].removeprefix('apps.')}.{frame.f_code.co_name}"
