"""What a reviewer turns to: each figure's citation, the checks, the sources, the definitions and the SQL."""

import re
from collections.abc import Iterator, Sequence
from textwrap import dedent

from django.utils.text import Truncator

from agent.answer.document import Check
from agent.answer.formats import display, symbol
from agent.engine.engine import Engine
from agent.engine.records import BY_MODEL, BY_PERSON, Cell, Definition, Fetch, Precision, Result, to_json
from apps.answers.cells import check_row, unrounded
from apps.exports.citations import Citation
from apps.exports.pack import Part
from apps.exports.pdf.body import words
from apps.exports.pdf.formulas import formulas_of
from apps.exports.pdf.tables import Column, runs, tables_of
from apps.exports.pdf.typesetting import Data

MOST_TRACED = 60

_MAKERS = {BY_MODEL: "Written by a model.", BY_PERSON: "Written by a person."}


class Appendix:
    """What several parts share, such as a read or a warning, is given once."""

    def __init__(self, part_count: int) -> None:
        self.parts: list[Data] = []
        self.sources: dict[str, Data] = {}
        self.warnings: dict[str, int] = {}
        self.definitions: dict[Definition, None] = {}
        self._printed: dict[str, tuple[str, str]] = {}
        """For each query, its result and its part: several parts may have a result of one name."""
        self._mappings: set[tuple[str, str]] = set()
        self._traced = MOST_TRACED // max(part_count, 1)

    def add(self, part: Part, citations: Sequence[Citation]) -> None:
        answer, engine = part.answer, part.engine
        formulas = formulas_of(part, citations, self._traced)
        entries = [self._entry(*pair, engine) for pair in zip(citations, formulas, strict=True)]
        for result in part.results:
            self._sources(engine.fetches_beneath(result), engine)
            self.definitions |= dict.fromkeys(result.recipe.definitions.values())
        self.definitions |= dict.fromkeys(answer.definitions)
        self.parts.append(
            {
                "title": part.title,
                "run": part.run_id,
                "entries": entries,
                "checks": _checks(answer.checks, engine),
                "agreed": any(check.passed and check.independent for check in answer.checks),
                "sql": [one for result in part.results for one in self._sql(result, part)],
            }
        )

    def data(self) -> Data:
        return {
            "parts": self.parts,
            "warnings": list(self.warnings),
            "sources": list(self.sources.values()),
            "definitions": [{"name": str(d), "text": d.text, "sql": _code(d.sql)} for d in self.definitions],
        }

    def _entry(self, citation: Citation, formula: str, engine: Engine) -> Data:
        figure, sources = citation.figure, self._sources(citation.fetches, engine)
        return {
            "number": citation.number,
            "id": figure.id,
            "label": _short(citation.label, 200),
            "display": figure.display,
            "value": _exact(citation),
            "approximate": citation.column.precision is Precision.APPROXIMATE,
            "cell": f"{figure.result}[{figure.row}].{figure.column}",
            "formula": _short(formula, 1000),
            "sources": re.sub(r"(?<![\d–])(?=\d)", "S", runs(sources)),
            "source": min(sources, default=None),
            "warnings": [self.warnings.setdefault(text, len(self.warnings) + 1) for text in figure.warnings],
            "link": citation.link,
        }

    def _sources(self, fetches: Sequence[Fetch], engine: Engine) -> list[int]:
        """Their numbers."""
        for fetch in fetches:
            if fetch.id not in self.sources:
                self.sources[fetch.id] = {
                    "number": len(self.sources) + 1,
                    "table": f"{fetch.source}.{fetch.table}",
                    "filters": _short(" and ".join(map(str, fetch.filters)), 4000),
                    "read_at": f"{fetch.fetched_at.astimezone(engine.time_zone):%Y-%m-%d %H:%M %Z}",
                    "rows": f"{fetch.row_count:,}",
                    "pages": f"{fetch.pages:,}",
                    "completeness": fetch.completeness[:1].upper() + fetch.completeness[1:],
                    "sha256": fetch.evidence,
                }
        return sorted(self.sources[fetch.id]["number"] for fetch in fetches)

    def _sql(self, result: Result, part: Part) -> Iterator[Data]:
        """Its own, then that of each mapping that it reads."""
        recipe, used = result.recipe, set(re.findall(r"\$(\w+)", " ".join(result.recipe.all_sql)))
        about = [_MAKERS.get(result.made_by, f"From the blueprint {result.made_by}.")]
        for name, id in recipe.results.items():
            if (earlier := part.engine.results.get(id).name) != name:
                about.append(f"{name} is {earlier}.")
        if views := [name for name, view in recipe.views.items() if not view.mapped]:
            about.append(f"Reads {', '.join(views)}, whose SQL is the connector’s and is in the trace.")
        given = [
            f"${name} = {'NULL' if value is None else to_json(value)}"
            for name, value in recipe.given.items()
            if name in used
        ]
        if same := self._printed.get(recipe.sql):
            where = "above" if same[1] == part.title else f"under “{_short(same[1], 200)}”"
            about.append(f"Its SQL is that of {same[0]}, {where}.")
        self._printed.setdefault(recipe.sql, (result.name, part.title))
        sql = "" if same else _code(recipe.sql)
        yield {"name": result.name, "about": " ".join(about), "given": given, "sql": sql}
        for name, view in recipe.views.items():
            if view.mapped and (name, view.sql) not in self._mappings:
                self._mappings.add((name, view.sql))
                yield {"name": name, "about": "A mapping.", "given": [], "sql": _code(view.sql)}


def _checks(checks: Sequence[Check], engine: Engine) -> list[Data]:
    amounts: dict[str, list[list[Data]]] = {"expected": [], "found": [], "difference": []}
    for check in checks:
        result = engine.results.get(check.result_id)
        row = check_row(engine, check, result)
        for column in result.columns:
            if column.name in amounts:
                amounts[column.name].append(words(display(row[column.name], column.unit, accounting=True)))
    names = [words(c.name) + words(" (independent total)" * c.independent, "muted") for c in checks]
    columns = [
        Column(words("Check"), False, names),
        Column(words("Outcome"), False, [_outcome(check) for check in checks]),
        *(Column(words(name.capitalize()), True, cells) for name, cells in amounts.items()),
    ]
    return tables_of(columns, ["body"] * len(checks)) if checks else []


def _outcome(check: Check) -> list[Data]:
    if not check.passed:
        return words("Does not hold", "failed")
    return words("Holds", "held") + words(f" within {to_json(check.tolerance)}" * bool(check.tolerance))


def _exact(citation: Citation) -> str:
    """Signed, with every digit, and with its currency's code."""
    figure = citation.figure
    text = unrounded(Cell(figure.value, figure.currency), citation.unit)
    if figure.value is None or not figure.currency:
        return text
    return f"{text.replace(symbol(figure.currency), '', 1)} {figure.currency}"


def _short(text: str, most: int) -> str:
    """An entry stays on one page. Its trace has the rest."""
    return Truncator(" ".join(text.split())).chars(most)


def _code(sql: str) -> str:
    return dedent(sql.expandtabs(4)).strip()
