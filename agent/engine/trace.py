"""Opens a cell down to its records."""

from collections.abc import Iterator
from typing import Self

from agent.engine.working import Input, Record, Working


class Trace:
    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        raise NotImplementedError

    def working(self, offset: int = 0, limit: int = 50) -> Working:
        raise NotImplementedError

    def open(self, index: int) -> "Trace":
        """The trace of one part. It lives as long as this one."""
        raise NotImplementedError

    def inputs(self) -> list[Input]:
        raise NotImplementedError

    def record_count(self) -> int:
        raise NotImplementedError

    def records(self, offset: int = 0, limit: int | None = None) -> Iterator[Record]:
        """The source records that went into the cell, each once, by table and in the source's order."""
        raise NotImplementedError
