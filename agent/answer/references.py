"""The syntax of what stands between {{ and }}."""

import re
from dataclasses import dataclass
from typing import Literal, NoReturn, cast

from agent.errors import Refused

MAX_PLACES = 18

_QUOTED = r'"(?:\\.|[^"\\])*"' + r"|'(?:\\.|[^'\\])*'|“[^”]*”"
_FILTERS = "abs, compact, places N, percent, change, from OTHER and variance"


@dataclass(frozen=True)
class Address:
    """A cell: of the only row, of the row at a position, or of the row with some keys."""

    result: str
    column: str
    position: int | None = None
    keys: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Format:
    abs: bool = False
    compact: bool = False
    percent: bool = False
    places: int | None = None


@dataclass(frozen=True)
class Reference:
    address: Address
    format: Format
    phrase: Literal["change", "from", "variance"] | None = None
    other: Address | None = None


@dataclass(frozen=True)
class Shown:
    """A column of a table or a chart."""

    column: str
    title: str | None = None
    format: Format = Format()


@dataclass(frozen=True)
class TableCall:
    result: str
    columns: tuple[Shown, ...] = ()
    totals: tuple[str, ...] = ()
    group: str | None = None
    limit: int | None = None


@dataclass(frozen=True)
class ChartCall:
    form: Literal["waterfall", "bar", "line"]
    result: str
    x: str
    y: Shown
    title: str = ""


@dataclass(frozen=True)
class ListCall:
    result: str
    column: str
    format: Format
    limit: int | None = None


Call = Reference | TableCall | ChartCall | ListCall


def parse(source: str) -> Call:
    reader = _Reader(source)
    # A result may itself be named `table`, so a keyword counts only when a name follows it.
    match reader.take(r"(?:table|chart|list)(?=\s+[\w\"])"):
        case "table":
            call: Call = _table(reader)
        case "chart":
            call = _chart(reader)
        case "list":
            call = _list(reader)
        case _:
            call = _reference(reader)
    if not reader.done():
        reader.fail("the closing }}. A reference holds no arithmetic: compute that in SQL")
    return call


class _Reader:
    def __init__(self, source: str) -> None:
        self.rest = source.strip()

    def done(self) -> bool:
        return not self.rest

    def take(self, pattern: str) -> str | None:
        if not (found := re.match(pattern, self.rest, re.DOTALL)):
            return None
        self.rest = self.rest[found.end() :].lstrip()
        return found[0]

    def need(self, pattern: str, what: str) -> str:
        return self.take(pattern) or self.fail(what)

    def text(self, bare: str, what: str) -> str:
        if quoted := self.take(_QUOTED):
            return re.sub(r"\\(.)", r"\1", quoted[1:-1], flags=re.DOTALL)
        return self.need(bare, what).strip()

    def name(self, what: str) -> str:
        return self.text(r"\w+", what)

    def whole(self, what: str) -> int:
        return int(self.need(r"[0-9]{1,9}\b", what))

    def option(self, *names: str) -> str:
        name = self.need(rf"(?:{'|'.join(names)})(?=\s*=)", "one of " + ", ".join(f"{n}=" for n in names))
        self.take("=")
        return name

    def fail(self, what: str) -> NoReturn:
        place = f"at {self.rest[:30]!r}" if self.rest else "at its end"
        raise Refused(f"It cannot be read {place}: expected {what}.")


def _address(reader: _Reader) -> Address:
    result = reader.name("a result's name, as in {{name.column}}")
    position, keys = None, []
    if reader.take(r"\["):
        if digits := reader.take(r"[0-9]{1,9}(?=\s*\])"):
            position = int(digits)
        while position is None:
            key = reader.text(r"\w+", 'a row number from 1, or keys as in [dept="Finance", year=2020]')
            reader.need("=", 'a key and its value, as in [dept="Finance"]')
            keys.append((key, reader.text(r"[^,\]]+", f"a value for {key}")))
            if not reader.take(","):
                break
        reader.need(r"\]", "]. Quote a value that holds a comma or a bracket")
    reader.need(r"\.", "a dot and a column, as in {{name.column}} or {{name[1].column}}")
    return Address(result, reader.name("a column's name"), position, tuple(keys))


def _reference(reader: _Reader) -> Reference:
    address = _address(reader)
    return Reference(address, *_filters(reader, Format()))


def _filters(
    reader: _Reader, given: Format
) -> tuple[Format, Literal["change", "from", "variance"] | None, Address | None]:
    flags = {"abs": given.abs, "compact": given.compact, "percent": given.percent}
    places, phrase, other = given.places, None, None
    # Inside a Markdown table, a careful writer escapes the bar.
    while reader.take(r"\\?\|"):
        name = reader.need(
            r"(?:abs|compact|places|percent|change|from|variance)\b", f"a filter. They are {_FILTERS}"
        )
        if name in flags:
            flags[name] = True
        elif name == "places":
            if (places := reader.whole("a number of decimals, as in places 1")) > MAX_PLACES:
                raise Refused(f"At most {MAX_PLACES} decimals can be shown.")
        elif phrase:
            raise Refused(f"{phrase} and {name} both word the figure. Keep one.")
        else:
            phrase = cast(Literal["change", "from", "variance"], name)
            other = _address(reader) if name == "from" else None
    return Format(places=places, **flags), phrase, other


def _format(reader: _Reader, given: Format) -> Format:
    format, phrase, _ = _filters(reader, given)
    if phrase:
        raise Refused(f"{phrase} words one figure in a sentence. Here use abs, compact, places N or percent.")
    return format


def _shown(reader: _Reader) -> Shown:
    column = reader.name("a column's name")
    format = _format(reader, Format())
    title = reader.text(r"\w+", "a title in quotes") if reader.take(":") else None
    return Shown(column, title, _format(reader, format))


def _limit(reader: _Reader) -> int:
    return reader.whole("a number of rows") or reader.fail("a limit of at least 1")


def _table(reader: _Reader) -> TableCall:
    result = reader.name("a result's name")
    columns: list[Shown] = []
    totals: list[str] = []
    group = limit = None
    while not reader.done():
        match reader.option("columns", "total", "group", "limit"):
            case "columns":
                columns.append(_shown(reader))
                while reader.take(","):
                    columns.append(_shown(reader))
            case "total":
                totals.append(reader.name("a column to add up"))
                while reader.take(","):
                    totals.append(reader.name("a column to add up"))
            case "group":
                group = reader.name("a column to group by")
            case "limit":
                limit = _limit(reader)
    return TableCall(result, tuple(columns), tuple(totals), group, limit)


def _chart(reader: _Reader) -> ChartCall:
    form = reader.need(r"(?:waterfall|bar|line)\b", "waterfall, bar or line")
    result = reader.name("a result's name")
    x, y, title = None, None, ""
    while not reader.done():
        match reader.option("x", "y", "title"):
            case "x":
                x = reader.name("the column of labels")
            case "y":
                y = _shown(reader)
            case "title":
                title = reader.text(r"\w+", "a title in quotes")
    if x is None or y is None:
        reader.fail("both x= and y=, as in {{chart bar name x=month y=amount}}")
    return ChartCall(cast(Literal["waterfall", "bar", "line"], form), result, x, y, title or y.title or "")


def _list(reader: _Reader) -> ListCall:
    result = reader.name("a result's name")
    reader.need(r"\.", "a dot and a column, as in {{list name.column}}")
    column = reader.name("a column's name")
    format = _format(reader, Format())
    limit = None
    if not reader.done():
        reader.option("limit")
        limit = _limit(reader)
    return ListCall(result, column, format, limit)
