"""A pack as the data that document.typ sets."""

from agent.errors import Refused
from apps.exports.citations import citations_of, own_query
from apps.exports.pack import BY_A_MODEL, FICTIONAL, Pack
from apps.exports.pdf.appendix import Appendix
from apps.exports.pdf.body import Body, annex_of
from apps.exports.pdf.typesetting import Data

MOST_FIGURES = 2_500
MOST_CELLS = 10_000
"""Of annexes, or of the result of a run from the SQL box."""
MOST_LETTERS = 1_000_000


def document_of(pack: Pack) -> Data:
    _refuse_if_large(pack)
    appendix, parts = Appendix(len(pack.parts)), []
    for part, citations in citations_of(pack):
        body, findings = Body(part, citations), part.findings
        appendix.add(part, citations)
        parts.append(
            {
                "title": part.title,
                "period": " against ".join(filter(None, [findings.period, findings.against]))
                if findings
                else "",
                "said": "" if findings else part.answer.also_said(part.title),
                "by_model": BY_A_MODEL * part.answer.by_model,
                "notices": part.answer.notices,
                "key_figures": body.key_figures(findings) if findings else [],
                "blocks": list(body.blocks()),
                "notes": part.answer.notes,
            }
        )
    alone, made_at = len(parts) == 1 and not pack.parts[0].findings, pack.made_at
    # A blueprint's run is titled with its name and then its parameters.
    named = alone and not pack.parts[0].answer.by_model and not own_query(pack.parts[0])
    heading, _, subheading = pack.title.partition(": ") if named else (pack.title, "", "")
    facts = [
        ("Entity", pack.entity),
        ("Prepared by", pack.preparer),
        ("Date", f"{made_at.day} {made_at:%B %Y, %H:%M %Z}" if made_at else ""),
    ]
    return {
        "title": pack.title,
        "heading": heading,
        "subheading": subheading[:1].upper() + subheading[1:],
        "entity": pack.entity,
        "facts": [fact for fact in facts if fact[1]],
        "address": pack.address,
        "header": " ".join(["Draft."] * pack.draft + [FICTIONAL] * pack.fictional),
        "notices": pack.notices,
        "alone": alone,
        "parts": parts,
        "annexes": [annex_of(annex) for annex in pack.annexes],
        "appendix": appendix.data(),
    }


def _refuse_if_large(pack: Pack) -> None:
    figures = sum(len(part.answer.figures) for part in pack.parts)
    cells = sum(len(annex.rows) * len(annex.headings) for annex in pack.annexes)
    cells += sum(query.row_count * len(query.columns) for query in map(own_query, pack.parts) if query)
    letters = sum(len(part.answer.text) for part in pack.parts)
    letters += sum(len(entry.text) for annex in pack.annexes for row in annex.rows for entry in row)
    _limit(figures, MOST_FIGURES, "figures")
    _limit(cells, MOST_CELLS, "cells of rows")
    queries = ((part.engine, query) for part in pack.parts if (query := own_query(part)))
    values = (cell.value for engine, query in queries for row in engine.rows(query) for cell in row.values())
    _limit(letters + sum(len(str(value)) for value in values), MOST_LETTERS, "characters")


def _limit(count: int, most: int, noun: str) -> None:
    if count > most:
        raise Refused(f"A PDF holds up to {most:,} {noun}, and this has {count:,}. Use a workbook or CSV.")
