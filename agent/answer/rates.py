"""What an answer says of the exchange rates behind it."""

from collections.abc import Iterator
from itertools import groupby

from agent.answer.citations import Citations
from agent.answer.markup import printable
from agent.engine.rates_used import RatesUsed, rates_used

_MOST_LISTED = 6


def rate_notes(citations: Citations) -> Iterator[str]:
    engine = citations.engine
    columns = [(result, column.name) for result, column in citations.columns.values()]
    yield from (printable(_note(used)) for used in rates_used(engine, columns, _MOST_LISTED))
    recipes = [result.recipe for result in engine.with_inputs(citations.results.values())]
    credits = {name: table.credit for recipe in recipes for name, table in recipe.tables.items()}
    yield from (f"Source of {name}: {credit}." for name, credit in credits.items() if credit)


def _note(used: RatesUsed) -> str:
    origin = f"given by {used.rates[:120]}" if used.own else f"from {used.rates}"
    if not used.count:
        return f"No figure needed a rate, but any amount compared in {used.target} took one {origin}."
    if used.count <= _MOST_LISTED:
        days = groupby(used.listed, key=lambda rate: rate[0])
        each = (", ".join(words for _, words in rates) + (f" ({day})" if day else "") for day, rates in days)
        return f"Converted to {used.target} at the rate{'s' * (used.count > 1)} {origin}: {'; '.join(each)}."
    dated = f", dated {used.first}" if used.first else ""
    dated += f" to {used.last}" if used.last != used.first else ""
    return (
        f"Converted to {used.target} at {used.count:,} rates {origin}{dated}. Open a figure to see its own."
    )
