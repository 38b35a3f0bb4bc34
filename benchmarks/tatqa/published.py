"""A question as published: its derivation, and the printed cell that each operand stands for.

Nothing here uses the product, so that the reader's mistakes cannot hide themselves.
"""

import ast
import itertools
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

Grid = Sequence[Sequence[str]]

_DIGITS = r"\d[\d,]*(?:\.\d+)?"
_OPERAND = re.compile(rf"\$? *({_DIGITS}) *(%?)")
_PRINTED = re.compile(rf"(?:[A-Z]{{2,3}})?[$€£]?([-−–(]?)[$€£]?({_DIGITS})\)?(%?)\)?")
_OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}


@dataclass(frozen=True)
class Printed:
    """A cell that holds a number. Lines count from 1, and columns from 0."""

    line: int
    column: int
    size: Fraction
    negative: bool
    percent: bool

    @property
    def value(self) -> Fraction:
        return self.size * (-1 if self.negative else 1) / (100 if self.percent else 1)


@dataclass(frozen=True)
class Operand:
    text: str
    size: Fraction
    percent: bool

    @property
    def value(self) -> Fraction:
        return self.size / (100 if self.percent else 1)


class Derivation:
    """A formula such as `($166.3-$513.3)/$513.3`, as a tree whose names are its operands."""

    def __init__(self, text: str) -> None:
        self.operands: dict[str, Operand] = {}
        self.tree = ast.parse(
            _OPERAND.sub(self._name, text).translate({91: "(", 93: ")"}).strip(), mode="eval"
        )
        self.value = self._evaluate(self.tree.body)
        self.constants = {name for node in ast.walk(self.tree) for name in self._constants(node)}

    def _name(self, match: re.Match[str]) -> str:
        name = f"x{len(self.operands)}"
        self.operands[name] = Operand(match[1], Fraction(match[1].replace(",", "")), bool(match[2]))
        return f" {name} "

    def _evaluate(self, node: ast.expr) -> Fraction:
        match node:
            case ast.Name():
                return self.operands[node.id].value
            case ast.UnaryOp(op=ast.USub()):
                return -self._evaluate(node.operand)
            case ast.BinOp() if type(node.op) in _OPERATORS:
                return _OPERATORS[type(node.op)](self._evaluate(node.left), self._evaluate(node.right))
        raise SyntaxError("not arithmetic")

    def _constants(self, node: ast.AST) -> Iterator[str]:
        """The numbers that are part of the method: the count in an average, the 1 of `new / old - 1`."""
        if not isinstance(node, ast.BinOp):
            return
        for own, other in ((node.left, node.right), (node.right, node.left)):
            if not isinstance(own, ast.Name) or self.operands[own.id].percent:
                continue
            text = self.operands[own.id].text
            adds = isinstance(getattr(other, "operand", other), ast.BinOp)
            is_rate = adds or (isinstance(other, ast.Name) and self.operands[other.id].percent)
            match node.op:
                case ast.Div() if (own is node.right and adds and text in list("23456")) or text == "1":
                    yield own.id
                case ast.Add() | ast.Sub() if text == "1" and is_rate:
                    yield own.id
                case ast.Mult() if text == "100":
                    yield own.id

    def sql(self, cells: dict[str, str]) -> str:
        """The formula, with each operand as the SQL for its cell and only the constants typed."""
        typed = {name: self.operands[name].text for name in self.constants}
        return re.sub(r"x\d+", lambda name: (cells | typed)[name[0]], ast.unparse(self.tree))


def printed(grid: Grid) -> list[Printed]:
    found = []
    for line, row in enumerate(grid, 1):
        for column, text in enumerate(row):
            text = re.sub(r"\s", "", text)
            if re.fullmatch(r"\$?[-–—]+%?", text):
                found.append(Printed(line, column, Fraction(0), False, False))
            elif match := _PRINTED.fullmatch(text):
                size = Fraction(match[2].replace(",", ""))
                found.append(Printed(line, column, size, bool(match[1]), bool(match[3])))
    return found


def in_prose(paragraphs: Sequence[str]) -> set[Fraction]:
    return {Fraction(number.replace(",", "")) for text in paragraphs for number in re.findall(_DIGITS, text)}


def locate(operands: dict[str, Operand], cells: Sequence[Printed]) -> dict[str, Printed] | None:
    """Each operand's cell. Where a number is printed twice, the cells that share most rows and columns."""
    numbers = list(dict.fromkeys(operand.size for operand in operands.values()))
    options = [[cell for cell in cells if cell.size == size] for size in numbers]

    def scatter(chosen: Sequence[Printed]) -> int:
        return len({cell.line for cell in chosen}) + len({cell.column for cell in chosen})

    if not all(options):
        return None
    best = dict(zip(numbers, min(itertools.product(*options), key=scatter), strict=True))
    return {name: best[operand.size] for name, operand in operands.items()}


def rounded(value: Fraction) -> Fraction:
    """To the two places of the published answers, half away from zero."""
    return Fraction(int(abs(value) * 100 + Fraction(1, 2)), 100) * (1 if value > 0 else -1)
