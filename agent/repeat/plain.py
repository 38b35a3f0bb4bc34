"""An answer's figures, tables and charts without the model's words, which may no longer be true of them."""

import re
from collections.abc import Iterator

from agent.answer import markup, references
from agent.answer.citations import Citations
from agent.answer.compose import compose, literal
from agent.answer.references import Address, Call, ChartCall, ListCall, Reference
from agent.engine.engine import Engine
from agent.errors import Refused
from agent.repeat.rewriting import QUOTED
from agent.repeat.rows import Rows, cell_label

_TITLE = re.compile(rf"(?::|\btitle\s*=)\s*(?:{QUOTED}|\w+)")
_NOTHING = "None of the earlier answer's figures can be shown."


def without_words(wording: str, engine: Engine, question: str) -> tuple[str, list[str]]:
    """The Markdown, and a notice for each reference that no longer leads to anything."""
    sources = list(dict.fromkeys(markup.read(wording).sources))
    citations = Citations(engine)
    items, blocks, notices = [], [], []
    for source in sources:
        call = references.parse(source)
        # A chart's title is a finding.
        slot = "{{" + (_TITLE.sub("", source) if isinstance(call, ChartCall) else source) + "}}"
        try:
            compose(slot, engine, question=question, by_model=False)
        except Refused as refusal:
            notices.append(f"This can no longer be shown: {' '.join(source.split())}. {_cause(refusal)}")
            continue
        if isinstance(call, Reference | ListCall):
            items += [f"- {literal(label)}: {slot}" for label in _labels(call, citations)]
        else:
            blocks.append(slot)
    return "\n\n".join(filter(None, ["\n".join(dict.fromkeys(items)), *blocks])) or _NOTHING, notices


def _labels(call: Call, citations: Citations) -> Iterator[str]:
    if isinstance(call, ListCall):
        yield f"{cell_label('', call.column)} in {call.result}"
    elif isinstance(call, Reference):
        label = _label(call.address, citations)
        yield f"{label}, against {_label(call.other, citations)}" if call.other else label


def _label(address: Address, citations: Citations) -> str:
    place = citations.find(address)
    rows = Rows(citations, place.result)
    row = (
        rows.label(place.row)
        if place.column not in rows.labels
        else f"Row {place.row}" * (len(rows.rows) > 1)
    )
    return f"{cell_label(row, place.column.name)} ({place.result.name})"


def _cause(refusal: Refused) -> str:
    """The first sentence says what is wrong. The rest tells a model how to mend it."""
    first = str(refusal).splitlines()[:2][-1].rpartition("}}: ")[2]
    return re.split(r"(?<=\.) (?=[A-Z])", first)[0]
