"""Writes one row's formula as an accountant would: only the branches taken, with a place for each value."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from agent.engine.sql.expressions import Expr, is_present
from agent.engine.written import text_of, unwidened

_SIGNS = {"+": "+", "-": "−", "*": "×", "/": "÷", "//": "div", "%": "mod", "date +": "+", "date -": "−"}
_TIGHT = ("*", "/", "//", "%")

Piece = str | Expr
"""Text, or the reference to a field whose name or value stands there."""


@dataclass(frozen=True)
class Step:
    """A test that was put to the row on the way to a branch."""

    test: str
    outcome: bool | None
    reads: tuple[Expr, ...]


class Equation:
    def __init__(self, value: Expr, ask: Callable[[Expr], bool | None]) -> None:
        """`ask` gives the outcome of a test in the row."""
        self._ask = ask
        self.steps: list[Step] = []
        self.pieces = self._write(self._taken(value))

    def _taken(self, value: Expr) -> Expr:
        """The expression without the choices at its top."""
        if value.op == "widen" and (value.args[0].label or not value.label):
            return self._taken(value.args[0])
        if value.op == "case":
            for test, branch in zip(value.args[:-1:2], value.args[1::2], strict=True):
                outcome = self._ask(test)
                # Guarding a divisor against zero is no news unless it was zero.
                if text_of(test) and (outcome or not value.label.startswith("nullif(")):
                    self.steps.append(Step(text_of(test), outcome, _references(test)))
                if outcome:
                    return self._taken(branch)
            return self._taken(value.args[-1])
        if value.op == "coalesce":
            for option in value.args[:-1]:
                if self._ask(is_present(option)):
                    return self._taken(option)
                if text := text_of(option):
                    self.steps.append(Step(f"{text} IS NULL", True, _references(option)))
            return self._taken(value.args[-1])
        return value

    def _write(self, value: Expr) -> list[Piece]:
        if value.field:
            return [value]
        if (value.constant or value.stage) and text_of(value):
            return [text_of(value)]
        if value.op in _SIGNS and len(value.args) == 2:
            left, right = map(self._taken, value.args)
            tight = value.op in _TIGHT
            return [
                *self._bracketed(left, tight and left.op not in _TIGHT),
                f" {_SIGNS[value.op]} ",
                *self._bracketed(right, tight or (value.op != "+" and right.op not in _TIGHT)),
            ]
        if value.op == "neg":
            return ["−", *self._bracketed(self._taken(value.args[0]), True)]
        return self._as_written(value) or self._as_call(value)

    def _bracketed(self, value: Expr, needed: bool) -> list[Piece]:
        pieces = self._write(value)
        return ["(", *pieces, ")"] if needed and value.op in _SIGNS else pieces

    def _as_written(self, value: Expr) -> list[Piece]:
        """Any other function keeps its own text, cut where its arguments stand in it."""
        text, cuts = value.label, []
        for arg in reversed(list(_worded(value))):
            # From the right, since in EXTRACT(day FROM day) a keyword comes first.
            found = list(re.finditer(rf"(?<![\w'.]){re.escape(arg.label)}(?![\w'(.])", text))
            if not found:
                return []
            cuts.append((arg, text[found[-1].end() :]))
            text = text[: found[-1].start()]
        pieces: list[Piece] = [text] if cuts else []
        for arg, after in reversed(cuts):
            pieces += [*self._write(self._taken(arg)), after]
        return pieces

    def _as_call(self, value: Expr) -> list[Piece]:
        if value.op == "widen":
            return self._write(self._taken(unwidened(value)))
        pieces: list[Piece] = [f"{value.op}("]
        for place, arg in enumerate(value.args):
            pieces += [", " * bool(place), *self._write(self._taken(arg))]
        if value.op in ("round", "trunc"):
            pieces.append(f", {value.traits.scale}")
        return [*pieces, ")"]


def _worded(value: Expr) -> Iterator[Expr]:
    """The arguments that the SQL wrote and that depend on the row."""
    for arg in value.args:
        if not arg.constant:
            yield from [arg] if arg.label else _worded(arg)


def _references(value: Expr) -> tuple[Expr, ...]:
    if value.stage:
        return _references(value.args[0]) if value.args else ()
    return (value,) if value.field else tuple(one for arg in value.args for one in _references(arg))
