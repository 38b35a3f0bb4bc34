"""Searches the sources' table listings. No table is read."""

import math
import re
from collections import Counter

from pydantic import Field

from agent.context.quoting import counted, data, one_line
from agent.context.sources import Catalogue
from agent.errors import Refused
from agent.tools.tool import Arguments, Report, Run, Tool

MOST = 15
_MOST_FAILURES = 5
_NAME_WEIGHT = 3


class FindTables(Arguments):
    query: str = Field("", max_length=500, description="Keywords. Leave out to list tables.")
    source: str = Field("", description="Search only this source.")


def find_tables(arguments: FindTables, run: Run) -> Report:
    sources = run.engine.sources
    if arguments.source and arguments.source not in sources:
        raise Refused(f"There is no source named {arguments.source!r}. Leave `source` out to search all.")
    catalogue = Catalogue.of(run.engine, [arguments.source] if arguments.source else sources)
    tables = {f"{source}.{t.name}": t.about for source, listed in catalogue.tables.items() for t in listed}
    found = _ranked(tables, arguments.query)
    shown = (found or list(tables))[:MOST]
    if found:
        head = f"{len(found):,} of {counted(len(tables), 'table')} match. The best {len(shown)}:"
    else:
        missed = "No name or description matches. " if arguments.query.strip() else ""
        more = " (name a `source` to list its own)" * (len(shown) < len(tables) and not arguments.source)
        head = f"{missed}The first {len(shown)} of {counted(len(tables), 'table')}{more}:"
    lines = [f"{name}: {one_line(tables[name], 140)}" for name in shown]
    failures = list(catalogue.failures.items())[:_MOST_FAILURES]
    lines += [f"{source} cannot be read: {one_line(cause, 200)}" for source, cause in failures]
    summary = f"Searched {counted(len(tables), 'table')}"
    return Report(f"{head}\n{data(*lines)}", summary, unread=catalogue.unread)


def _ranked(tables: dict[str, str], query: str) -> list[str]:
    """A rare word counts for more than a common one, and a name for more than a description."""
    words = {name: (_words(name), _words(about)) for name, about in tables.items()}
    scores: Counter[str] = Counter()
    for word in sorted(_words(query)):
        hits = {
            name: weight
            for name, (named, described) in words.items()
            if (weight := _NAME_WEIGHT * _among(word, named) + _among(word, described))
        }
        for name, weight in hits.items():
            scores[name] += round(100 * weight * math.log(1 + len(tables) / len(hits)))
    return sorted(scores, key=lambda name: (-scores[name], len(name), name))


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") or word for word in re.findall(r"[^\W\d_]+|\d+", text.lower())}


def _among(word: str, words: set[str]) -> bool:
    """A word also matches its longer and shorter forms: `budget` and `budgeted`."""
    return word in words or any(
        min(len(word), len(other)) >= 4 and (other.startswith(word) or word.startswith(other))
        for other in words
    )


TOOL = Tool(
    "find_tables",
    "Search the names and descriptions of the sources' tables. Columns and rows are not searched.",
    FindTables,
    find_tables,
)
