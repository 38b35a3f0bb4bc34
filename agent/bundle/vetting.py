"""Holds `bundle.json` to all that the engine takes for granted of its own records."""

import re
from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

from agent.bundle import limits, reading
from agent.bundle.contents import CHECK_COLUMNS, CONTENTS, Contents, StatedResult
from agent.engine.records import Fetch
from agent.engine.sql.stages import ROW
from agent.errors import Refused
from agent.threads.names import prefix_of
from connectors.core.pages import LINK, RECORD
from connectors.core.tables import Table, Type

_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
_NAME = re.compile("[a-z_][a-z0-9_]{0,62}")
_HASH = re.compile("[0-9a-f]{64}")
_NUMBER = re.compile(r"-?[0-9]{1,80}(\.[0-9]{1,80})?")
_ZONE = re.compile(r"[\w+-]{1,40}(/[\w+-]{1,40}){0,3}", re.ASCII)
_RESERVED = (RECORD, LINK, ROW, "file_row_number")


def read_contents(data: bytes) -> Contents:
    contents = reading.record(CONTENTS, Contents, reading.parse(CONTENTS, data))
    if problem := next(_problems(contents), None):
        raise Refused(f"{CONTENTS}: {problem[:400]}.")
    return contents


def _problems(contents: Contents) -> Iterator[str]:
    """Only the first is read, so each test may rely on those before it."""
    if len(contents.results) > limits.RESULTS:
        yield f"a bundle holds at most {limits.RESULTS:,} results"
    yield from _clock(contents.asked_at, contents.time_zone)
    held: dict[str, StatedResult] = {}
    for result in contents.results:
        if not _ID.fullmatch(result.id) or not _NAME.fullmatch(result.name) or result.id in held:
            yield f"the result {result.name!r} has a name or an id that no result can have, or is there twice"
        yield from (f"in the result {result.name}, {problem}" for problem in _of_result(result, held))
        held[result.id] = result
    yield from _of_fetches(contents)
    yield from _of_definitions(contents)
    yield from _of_answer(contents, held)


def _clock(moment: datetime, zone: str) -> Iterator[str]:
    yield from _instant(moment)
    try:
        ZoneInfo(zone if _ZONE.fullmatch(zone) else "")
    except (LookupError, ValueError, OSError):
        yield f"{zone!r} is not a time zone"


def _instant(moment: datetime) -> Iterator[str]:
    if moment.tzinfo is None or not 1980 <= moment.year <= 2100:
        yield f"{moment.isoformat()} is not a time, with its zone, in the years 1980 to 2100"


def _of_result(result: StatedResult, earlier: dict[str, StatedResult]) -> Iterator[str]:
    recipe = result.recipe
    yield from _clock(recipe.now, recipe.time_zone)
    for name, id in recipe.results.items():
        if id not in earlier or not _may_name(result.name, name, earlier[id].name):
            yield f"{name!r} is not a result that comes before it"
    for name, parameter in recipe.parameters.items():
        try:
            parameter.value  # noqa: B018 (reading it checks it)
        except (ValueError, ArithmeticError):
            yield f"the parameter {name!r} is not a {parameter.type}"
    if recipe.fetches.keys() - recipe.tables.keys() or not all(recipe.fetches.values()):
        yield "the fetches are not those of its tables"
    for key, table in recipe.tables.items():
        if key.partition(".")[2] != table.name:
            yield f"the table {key!r} is declared under another name"
        if any(f"{fetch.source}.{fetch.table}" != key for fetch in recipe.fetches.get(key, ())):
            yield f"a fetch of another table stands for {key!r}"
        yield from (f"the table {key!r} {problem}" for problem in _of_table(table))
    if any(name != one.name or not one.sql for name, one in recipe.definitions.items()):
        yield "a definition is declared under another name, or has no SQL"
    for key, view in recipe.views.items():
        if key.partition(".")[2] != view.name or not all(0 <= c.scale <= 38 for c in view.columns):
            yield f"the view {key!r} is declared under another name, or with a scale outside 0 to 38"


def _may_name(reader: str, typed: str, name: str) -> bool:
    """A result reads another by its whole name, or without the prefixes that they share."""
    prefix = prefix_of(name)
    shared = bool(prefix) and reader.startswith(prefix)
    return name == typed or (
        shared and _may_name(reader.removeprefix(prefix), typed, name.removeprefix(prefix))
    )


def _of_table(table: Table) -> Iterator[str]:
    names = [*(column.name.lower() for column in table.columns), *_RESERVED]
    if len(set(names)) < len(names) or not all(name and "\0" not in name for name in names):
        yield "has a column twice, or one with a name that no column can have"
    texts = {None, *(column.name for column in table.columns if column.type is Type.TEXT)}
    for column in table.columns:
        if not 0 <= column.scale <= 38:
            yield f"gives {column.name!r} a scale outside 0 to 38"
        if column.currency_column not in texts:
            yield f"takes the currency of {column.name!r} from what is not one of its text columns"


def _of_fetches(contents: Contents) -> Iterator[str]:
    seen: dict[str, tuple[Fetch, Table]] = {}
    for fetch, table in contents.reads():
        if not _ID.fullmatch(fetch.id) or not _HASH.fullmatch(fetch.evidence):
            yield f"a fetch of {table.name!r} has an id or a hash that no fetch can have"
        if seen.setdefault(fetch.id, (fetch, table)) != (fetch, table):
            yield f"the fetch {fetch.id} of {table.name!r} is described in two ways"
        yield from (f"a fetch of {table.name!r} {problem}" for problem in _of_table(table))
        yield from _instant(fetch.fetched_at)
    if contents.control_totals.keys() != seen.keys():
        yield "the control totals are not those of the fetches"
    if not all(_NUMBER.fullmatch(one.total) for totals in contents.control_totals.values() for one in totals):
        yield "a control total is not a number"


def _of_definitions(contents: Contents) -> Iterator[str]:
    seen = set()
    for one in contents.definitions():
        if not _NAME.fullmatch(one.name) or not 0 < one.version < 10**9:
            yield f"the definition {one.name!r} has a name or a version that no definition can have"
        if (one.name, one.version) in seen:
            yield f"the definition {one} is described in two ways"
        seen.add((one.name, one.version))


def _of_answer(contents: Contents, held: dict[str, StatedResult]) -> Iterator[str]:
    answer = contents.answer
    for name, id in answer.results.items():
        if id not in held or held[id].name != name:
            yield f"the answer cites {name!r}, which is not one of the results"
    for figure in answer.figures:
        if answer.results.get(figure.result) != figure.result_id:
            yield f"the figure {figure.id[:20]} is not of a result that the answer cites"
        if figure.value is not None and not _NUMBER.fullmatch(figure.value):
            yield f"the value of the figure {figure.id[:20]} is not a number"
    for stated in contents.checks:
        check = stated.check
        if check.result_id not in held or stated.amounts.keys() != set(CHECK_COLUMNS):
            yield f"the check {check.name!r} lacks its result or its amounts"
        _, digits, exponent = check.tolerance.as_tuple()
        if not isinstance(exponent, int) or len(digits) + abs(exponent) > 160:
            yield f"the tolerance of the check {check.name!r} is not a number"
    beneath = {*answer.results.values(), *(stated.check.result_id for stated in contents.checks)}
    for result in reversed(contents.results):
        if result.id not in beneath:
            yield f"the result {result.name} lies beneath neither the answer nor a check"
        beneath.update(result.recipe.results.values())
