"""Keeps on the stages what a trace has to say of them: how the SQL was worded, and whose it is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from agent.engine.sql import types
from agent.engine.sql.dialect import written
from agent.engine.sql.expressions import Expr, Field
from agent.engine.sql.rows import Relation
from agent.engine.sql.scalars import Scalars
from agent.engine.sql.stages import Compute, Origin, Scan, Stage

_WHO = (
    r"(customer|account|supplier|vendor|client|company)_?name",
    r"customer|supplier|vendor|client|company|counterparty|payee|name",
    r"account|description|memo|number",
    r".*name|.*description",
    r"(customer|account|supplier|vendor|client|company)_?id",
)
_WHEN = r"day|month|((issue|invoice|bill|posting|transaction|payment|order|start)_?)?date"


@dataclass
class Worded(Scalars):
    """Labels every expression, and not only a column, with the SQL that it came from."""

    given: Mapping[str, Expr] = field(default_factory=dict)
    """Calls that an earlier stage has computed, by their text."""

    def value(self, node: exp.Expr) -> Expr:
        if self.given and (given := self.given.get(written(node))):
            return given
        value = super().value(node)
        return value if value.label else replace(value, label=spelt(node))

    def _key(self, node: exp.Expr) -> Expr | None:
        # What holds grouping() cannot be computed from the rows that went into the groups.
        if self.given and any(written(call) in self.given for call in node.find_all(exp.Anonymous)):
            return None
        return super()._key(node)


class Borrowed(Compute):
    """The rows of a view or a mapping. The stages beneath it were written by that one's author."""

    def __init__(self, input: Stage, source: str, table: str) -> None:
        super().__init__(input)
        self.source, self.table = source, table


def spelt(node: exp.Expr) -> str:
    """As `written`, but with NOT where people put it: the tree prints `a NOT IN b` as `NOT a IN b`."""

    def infix(part: exp.Expr) -> exp.Expr:
        if not (isinstance(part, exp.Not) and isinstance(test := part.this, exp.In | exp.Between | exp.Is)):
            return part
        subject = spelt(test.this)
        keyword, _, rest = spelt(test).removeprefix(f"{subject} ").partition(" ")
        if keyword not in ("IN", "BETWEEN", "IS") or test.args.get("negate"):
            return part
        return exp.var(f"{subject} {'IS NOT' if keyword == 'IS' else f'NOT {keyword}'} {rest}")

    return written(node.transform(infix) if node.find(exp.Not) else node).strip()


def labelled(relation: Relation, source: str, table: str) -> Relation:
    """A table or a view, with its rows labelled by whom and when they concern, beside the record's id."""
    stage = relation.stage
    if not isinstance(stage, Scan):
        stage = Borrowed(stage, source, table)
    elif not isinstance(stage.origin, Origin):
        return relation
    stage.labels = (*stage.labels[:1], *_telling(relation.columns))
    return replace(relation, stage=stage)


def _telling(columns: Sequence[tuple[str, Field]]) -> list[Field]:
    texts = [(name, field) for name, field in columns if field.traits.type == types.TEXT]
    who = [field for pattern in _WHO for name, field in texts if re.fullmatch(pattern, name)]
    dates = [(name, field) for name, field in columns if field.traits.type == types.DATE]
    # Of several dates, one that is not the record's own would be read as if it were.
    when = [field for name, field in dates if len(dates) == 1 or re.fullmatch(_WHEN, name)]
    return [*(who or [field for name, field in texts if name != "currency"])[:1], *when[:1]]
