"""Finds the files that stop before a section's period does, as an export that was not refreshed would."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from statistics import median_high

from agent.blueprints.desk import Desk
from agent.conventions.period import DAY, Period
from agent.engine.records import DEFINITIONS, Recipe, Result
from agent.engine.sql.expressions import identifier
from connectors.core.standard import STANDARD_TABLES
from connectors.core.tables import Type

_DATED_BY = {
    **dict.fromkeys(["ledger_lines", "transactions", "balances", "settlements", "bill_settlements"], "date"),
    **dict.fromkeys(["invoices", "invoice_lines", "bills"], "issue_date"),
    **dict.fromkeys(["subscription_periods", "deal_history"], "start_date"),
}
"""The standard tables that grow as business is done. A budget, or a list of customers, does not."""
_LONG_WEEKEND, _WEEK, _MONTH = 4, 7, 31


def short_files(desk: Desk, results: Sequence[Result], end: date) -> Iterator[str]:
    """A sentence for each. A vendor is asked afresh, so its silence is real."""
    read: dict[str, dict[str, None]] = {}
    for result in desk.engine.with_inputs(results):
        for key, columns in _dated(result.recipe):
            read.setdefault(key, {}).update(dict.fromkeys(columns))
    for key, named in sorted(read.items()):
        days = _days(Desk(desk.engine, desk.folder), key, list(named))
        if stops_short(days, end):
            dated = "dated" if list(named) == ["date"] else f"whose {' or '.join(named)} is"
            yield (
                f"{key} has no record {dated} from {Period(days[-1] + DAY, end).dates}, which is unusual for "
                "it. Its file may not have been refreshed."
            )


def stops_short(days: Sequence[date], end: date) -> bool:
    """Whether a record is overdue at `end`, by the gaps between these days, which are in order."""
    if not days or (silence := (end - days[-1]).days) <= _LONG_WEEKEND:
        return False
    gaps = [(later - day).days for day, later in pairwise(days)] if len(days) > 2 else [_MONTH]
    # One stray date, or a shutdown at Christmas, excuses nothing. The wait between billing runs recurs.
    usual = min(max(gaps), max(_WEEK, 6 * median_high(gaps), *sorted(gaps)[-2:-1]))
    last_whole_month = ((end + DAY).replace(day=1) - DAY).replace(day=1)
    return silence >= usual or (usual <= _MONTH and days[-1] < last_whole_month)


def _dated(recipe: Recipe) -> Iterator[tuple[str, Sequence[str]]]:
    """Each table of files that the SQL itself names, with the columns that date its records."""
    live = {key.partition(".")[0] for key, table in recipe.tables.items() if not table.version}
    words = _words(recipe.sql)
    if DEFINITIONS in words:
        words = words.union(*(_words(one.sql) for one in recipe.definitions.values()))
    for key in recipe.tables.keys() | recipe.views.keys():
        source, _, name = key.partition(".")
        if source in live or key.lower() not in words:
            continue
        if name in _DATED_BY:
            yield key, [_DATED_BY[name]]
        elif name not in STANDARD_TABLES and (table := recipe.tables.get(key)):
            dates = (one.name for one in table.columns if one.type in (Type.DATE, Type.TIMESTAMP))
            if columns := [one for one in dates if one.lower() in words]:
                yield key, columns


def _words(sql: str) -> set[str]:
    """Its names, and each pair of them such as `source.table`."""
    names = re.sub(r"'[^']*'|--[^\n]*", " ", sql).replace('"', "").lower()
    return {*re.findall(r"\w+", names), *re.findall(r"\w+\.\w+", names)}


def _days(desk: Desk, key: str, columns: Sequence[str]) -> list[date]:
    source, _, name = key.partition(".")
    if name in _DATED_BY:
        desk.open(source, name)
    table = f"{identifier(source)}.{identifier(name)}"
    selects = (f"SELECT CAST({identifier(one)} AS DATE) AS day FROM {table}" for one in columns)
    desk.pieces["days"] = " UNION ALL ".join(selects)
    return sorted(desk.column(desk.query("record_days"), "day"))
