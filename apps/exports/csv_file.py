"""A pack's figures as CSV, each with its citation."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from django.urls import reverse

from agent.engine import results
from agent.engine.records import Fetch, Result, to_json
from apps.exports.citations import Citation, cell_of, citations_of, own_query
from apps.exports.csv_lines import csv_lines
from apps.exports.pack import BY_A_MODEL, FICTIONAL, Annex, Pack, Part, absolute
from connectors.core.tables import Unit, Value

_CITATION = ("result", "row", "column", "sources", "evidence_sha256", "read_at", "warnings", "trace")
COLUMNS = ("kind", "number", "section", "label", "value", "unit", "currency", "display", "figure", *_CITATION)
_VERDICT = ("material", "favourable")

Fields = dict[str, Value]


def write_csv(pack: Pack, target: Path) -> None:
    query = own_query(pack.parts[0]) if len(pack.parts) == 1 else None
    with target.open("wb") as file:
        file.writelines(csv_lines(_query_rows(pack, query) if query else _rows(pack)))


def _rows(pack: Pack) -> Iterator[Sequence[Value]]:
    """One table. What is not a figure is a row of another kind, so that it travels with the figures."""
    columns = COLUMNS + _VERDICT * any(part.findings for part in pack.parts)
    yield columns
    yield from ([fields.get(column) for column in columns] for fields in _contents(pack))


def _contents(pack: Pack) -> Iterator[Fields]:
    yield from _said("notice", "", [*[FICTIONAL] * pack.fictional, *pack.notices])
    for part in pack.parts:
        yield from _said("notice", part.title, [*part.answer.notices, BY_A_MODEL * part.answer.by_model])
    for part, citations in citations_of(pack):
        verdicts = _verdicts(part)
        yield from (_figure(part, one) | verdicts.get(cell_of(one.figure), {}) for one in citations)
        yield from _checks(part)
        yield from _said("note", part.title, [part.answer.also_said(part.title), *part.answer.notes])
    for annex in pack.annexes:
        yield from _annex(annex)


def _said(kind: str, section: str, texts: Iterable[str]) -> Iterator[Fields]:
    return ({"kind": kind, "section": section, "label": text} for text in texts if text)


def _figure(part: Part, citation: Citation) -> Fields:
    figure = citation.figure
    return {
        "kind": "figure",
        "number": citation.number,
        "section": part.title,
        "label": citation.label,
        "value": figure.value,
        "unit": citation.unit.value,
        "currency": figure.currency,
        "display": figure.display,
        "figure": figure.id,
        "result": figure.result,
        "row": figure.row,
        "column": figure.column,
        **_evidence(citation.fetches),
        "warnings": " ".join(figure.warnings),
        "trace": citation.link,
    }


def _verdicts(part: Part) -> dict[tuple[str, int, str], Fields]:
    """By cell, so that a key figure has its verdict in a sentence as in the table."""
    return {
        cell_of(figure): {"material": one.material, "favourable": one.favourable}
        for one in (part.findings.figures if part.findings else ())
        for figure in (one.now, one.then, one.change, one.percent)
        if figure
    }


def _checks(part: Part) -> Iterator[Fields]:
    for check in part.answer.checks:
        result = part.engine.results.get(check.result_id)
        difference, column = part.engine.rows(result, 1)[0]["difference"], result.column("difference")
        assert column
        yield {
            "kind": "check",
            "section": part.title,
            "label": check.name,
            "value": difference.value,
            "unit": column.unit.value,
            "currency": difference.currency,
            "display": "Holds" if check.passed else "Does not hold",
            "result": result.name,
            "row": 1,
            "column": column.name,
            **_evidence(part.engine.fetches_beneath(result)),
            "warnings": f"A difference of up to {to_json(check.tolerance)} is allowed."
            * bool(check.tolerance),
            "trace": _cell_link(part, result, 1, result.columns.index(column) + 1),
        }


def _annex(annex: Annex) -> Iterator[Fields]:
    yield from _said("note", annex.title, [annex.about, annex.note])
    for number, row in enumerate(annex.rows, 1):
        cells = list(zip(annex.headings, row, annex.numeric, strict=True))
        label = " · ".join(entry.text for _, entry, numeric in cells if entry.text and not numeric)
        link = next((entry.link for entry in row if entry.link), "")
        fields: Fields = {"kind": "annex", "section": annex.title, "label": label, "row": number}
        amounts = [(heading, entry) for heading, entry, numeric in cells if numeric]
        for heading, entry in amounts:
            amount: Fields = {"value": entry.value, "display": entry.text, "column": heading}
            amount |= {"unit": entry.unit and entry.unit.value, "currency": entry.currency}
            yield fields | amount | {"trace": entry.link or link}
        if not amounts:
            yield fields | {"trace": link}


def _query_rows(pack: Pack, result: Result) -> Iterator[Sequence[Value]]:
    """Its own columns, then the citation's, whose names start with `cite_`."""
    [part] = pack.parts
    names = [column.name for column in result.columns]
    money = [column.name for column in result.columns if column.unit is Unit.MONEY]
    numbers = [n for n, c in enumerate(result.columns, 1) if c.type.numeric and c.unit is not Unit.LABEL]
    evidence = _evidence(part.engine.fetches_beneath(result))
    cited = [*(f"currency_of_{name}" for name in money), "row", *evidence, "warnings", "trace"]
    yield [*names, *(f"cite_{name}" for name in cited)]

    of_cells = {text for column in result.columns for text in column.warnings}
    notices = [*[FICTIONAL] * pack.fictional, *pack.notices, *part.answer.notices]
    of_all = [text for text in (*notices, *result.warnings) if text not in of_cells]
    for number, row in enumerate(results.read(result, part.engine.files.path(result.data)), 1):
        warnings = [*of_all, *(text for column in result.columns for text in column.warnings_at(number))]
        yield [
            *(row[name].value for name in names),
            *(row[name].currency for name in money),
            number,
            *evidence.values(),
            " ".join(dict.fromkeys(warnings)),
            _cell_link(part, result, number, numbers[0] if numbers else 1),
        ]


def _evidence(fetches: Sequence[Fetch]) -> Fields:
    """The tables and their hashes are in the same order. The time is that of the oldest read."""
    reads = dict.fromkeys((f"{fetch.source}.{fetch.table}", fetch.evidence) for fetch in fetches)
    return {
        "sources": " ".join(table for table, _ in reads),
        "evidence_sha256": " ".join(sha256 for _, sha256 in reads),
        "read_at": min((fetch.fetched_at.replace(microsecond=0) for fetch in fetches), default=None),
    }


def _cell_link(part: Part, result: Result, row: int, column: int) -> str:
    return absolute(reverse("cell", args=[part.run_id, result.id, row, column])) if part.address else ""
