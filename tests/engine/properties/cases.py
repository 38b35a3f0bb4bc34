"""A seed's books and query, the oracle's rows for them, and the engine's."""

import os
import random
from dataclasses import dataclass
from itertools import count

from agent.errors import Refused
from connectors.core.pages import RECORD
from connectors.core.tables import View
from tests.engine.fixtures import source, table
from tests.engine.properties.books import TABLES, ZONE, random_books
from tests.engine.properties.generator import Generator, Query
from tests.engine.properties.oracle import Run, Undecided
from tests.memory import make_engine


def seeds(usual):
    """The first `usual`, or those that TIEOUT_TEST_SEEDS gives as `first:end`."""
    chosen = os.environ.get("TIEOUT_TEST_SEEDS")
    return range(*map(int, chosen.split(":"))) if chosen else range(usual)


@dataclass(frozen=True)
class Case:
    books: dict
    query: Query
    run: Run
    rows: list
    """The oracle's."""


def work_out(query, books):
    run = Run(books)
    for earlier in query.earlier:
        earlier.rows(run)
    return Case(books, query, run, query.relation.rows(run))


def draw(seed, *, fitting=False, width=3, depths=(0, 1, 1, 2), **leaning):
    """The seed's first query that has one right answer. With `fitting`, no number in it is too large."""
    pick = random.Random(seed)
    while True:
        books, query = random_books(pick), Generator(pick, **leaning).draw(width, depths)
        try:
            case = work_out(query, books)
        except Undecided:
            continue
        filled = any(row.cells[term.sql].sources for row in case.rows for term in query.relation.columns)
        if (filled and not case.run.too_large) or (not fitting and (filled or pick.random() < 0.1)):
            return case


def draw_until(wanted, seed, **leaning):
    return next(filter(wanted, (draw(f"{seed} {attempt}", **leaning) for attempt in count())))


def engine_for(folder, books, *, pushdown=True):
    """Amounts are in dollars: those of sales by a column of codes, the others by their declaration."""
    tables = []
    for name, columns in TABLES.items():
        heading = " ".join(f"{title}:{type}" for title, type in columns.items())
        declared, _ = table(name, heading + " currency:text" * (name == "sales"))
        rows = [{RECORD: record, "currency": "USD", **row} for record, row in books[name].items()]
        tables.append((declared, rows))
    return make_engine(folder, source(*tables, pushdown=pushdown), time_zone=ZONE.key)


def answer(engine, query):
    """The rows of the query's last result, or None if a number in it was too large."""
    engine.sources["s"].connector.views = {name: View(name, "", sql) for name, sql in query.views.items()}
    try:
        for name, sql in query.statements.items():
            result = engine.query(name, sql)
    except Refused as error:
        assert "too large" in str(error), f"{error}\n{query}"
        return None
    return engine.rows(result)
