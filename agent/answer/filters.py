"""The filters behind an answer's figures, where a model or a person wrote the SQL.

A blueprint states its own basis, and a mapping's SQL is in the trace.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from agent.answer.citations import Citations
from agent.engine.conditions import behind_column
from agent.engine.places import Places
from agent.engine.plan import plan_of
from agent.engine.records import Result
from agent.engine.working import Condition

_MOST_CLAUSES = 8
_LONGEST_CLAUSE = 300
_OF_ONE_COLUMN = ("FILTER", "CASE WHEN")


def filter_notes(citations: Citations) -> Iterator[str]:
    """A line for each table. The SQL ends the line, so that nothing in it can pass for our own words."""
    found = _conditions(citations)
    holders: dict[tuple[object, ...], dict[str, None]] = defaultdict(dict)
    for condition in found:
        for term in condition.terms:
            holders[_key(condition, term)][condition.result] = None
    several = len({condition.result for condition in found}) > 1

    lines: dict[str, list[str]] = defaultdict(list)
    for condition, columns in found.items():
        terms: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for term in condition.terms:
            if results := holders.pop(_key(condition, term), None):
                terms[tuple(results)].append(term)
        for names, own in terms.items():
            clause = str(replace(condition, terms=tuple(own)))
            clause = clause if len(clause) <= _LONGEST_CLAUSE else f"{clause[:_LONGEST_CLAUSE]}…"
            if condition.keyword in _OF_ONE_COLUMN and 0 < len(columns) <= 2:
                clause += f" for {' and '.join(columns)}"
            on = f" on {', '.join(condition.tables)}" if condition.tables else ""
            lines[on + f" in {', '.join(names)}" * several].append(clause)
    for place, clauses in lines.items():
        more = len(clauses) - _MOST_CLAUSES
        rest = f" ({more} more in the figures' traces)" if more > 0 else ""
        yield f"Filters{place}{rest}, as SQL: {'; '.join(clauses[:_MOST_CLAUSES])}"


def _key(condition: Condition, term: str) -> tuple[object, ...]:
    """A term is listed once, but one column's condition is given whole, or it would seem to differ."""
    whole = condition.terms if condition.keyword in _OF_ONE_COLUMN else ()
    return condition.tables, condition.keyword, term, whole


def _conditions(citations: Citations) -> dict[Condition, dict[str, None]]:
    """Each condition, with the cited columns of its own result that it bears on."""
    engine = citations.engine
    places = Places(lambda result: plan_of(result.recipe, engine.results))
    found: dict[Condition, dict[str, None]] = {}
    for result, column, rows in _cited(citations):
        beneath = engine.with_inputs([result])
        if not all(one.by_blueprint for one in beneath):
            added = {one.name for one in beneath if _is_added(one)}
            for one in behind_column(places, result, column, _texts(citations, result, rows)).conditions:
                if one.maker.kind in ("model", "person") and not one.pairs_keys and one.result not in added:
                    columns = found.setdefault(_explained(one), {})
                    columns |= {column: None} if one.result == result.name else {}
    return found


def _cited(citations: Citations) -> Iterator[tuple[Result, str, set[int]]]:
    """The columns and rows of the figures; and the names of a result that gave none, as in a list."""
    rows: dict[tuple[str, str], set[int]] = defaultdict(set)
    for figure in citations.figures:
        rows[figure.result_id, figure.column].add(figure.row)
    with_figures = {id for id, _ in rows}
    for key, (result, column) in citations.columns.items():
        if key in rows or result.id not in with_figures:
            yield result, column.name, rows.get(key, set())


def _texts(citations: Citations, result: Result, rows: set[int]) -> dict[str, set[str]]:
    """The labels of the cited rows, which may tell the branches of a UNION that they came from."""
    cited = [citations.rows(result)[row - 1] for row in rows]
    return {
        column.name: {text for row in cited if isinstance(text := row[column.name].value, str)}
        for column in result.columns
        if cited and not column.type.numeric
    }


def _explained(condition: Condition) -> Condition:
    """`WHERE place <= 5` says nothing until it is known what `place` is."""
    opaque = {name: sql for name, sql in condition.meanings if " OVER " in sql or name in condition.terms}
    terms = []
    for term in condition.terms:
        name, space, rest = term.partition(" ")
        terms.append(f"({opaque[name]}){space}{rest}" if name in opaque else term)
    return replace(condition, terms=tuple(terms), meanings=(), searched=(), indirect=False)


def _is_added(result: Result) -> bool:
    """Whether code made it for the answer: a table's total, or the change between two cells."""
    parents = result.recipe.results
    named = any(result.name.startswith(f"{name[:40]}_") and name in result.purpose for name in parents)
    return named and not result.recipe.fetches and result.purpose.startswith(("The sum", "The change from"))
