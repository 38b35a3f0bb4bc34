"""Any two tables, item by item."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from agent.answer.compose import literal
from agent.blueprints.across.reconcile.side import Side
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.matching.matcher import Matcher
from agent.blueprints.matching.parameters import Since, Tolerance, Window
from agent.blueprints.matching.rules import Rules
from agent.blueprints.matching.watched import watch
from agent.blueprints.matching.wording import Report
from agent.blueprints.parameters import Currency, Parameters, TypedPeriod
from agent.engine.engine import Engine
from agent.errors import Refused

_TABLE = "As source.table, definitions.name, or an earlier result's name."
_SAME = "By default, as on the left."
Column = str | None


class Reconcile(Parameters):
    left: Annotated[str, Field(title="Left table", description=_TABLE, min_length=1)]
    right: Annotated[str, Field(title="Right table", description=_TABLE, min_length=1)]
    period: Annotated[TypedPeriod | None, Field(title="Period", description="By default, every row.")] = None
    left_key: Annotated[
        Column, Field(title="Left key", description="The columns that identify an item, with commas between.")
    ] = None
    right_key: Annotated[Column, Field(title="Right key", description=_SAME)] = None
    left_amount: Annotated[str, Field(title="Left amount", description="A column of numbers.")] = "amount"
    right_amount: Annotated[Column, Field(title="Right amount", description=_SAME)] = None
    left_date: Annotated[
        Column, Field(title="Left date", description="By default date, if there is one.")
    ] = None
    right_date: Annotated[Column, Field(title="Right date", description=_SAME)] = None
    left_party: Annotated[
        Column, Field(title="Left party", description="A name that must agree where no key does.")
    ] = None
    right_party: Annotated[Column, Field(title="Right party", description=_SAME)] = None
    left_batch: Annotated[
        Column, Field(title="Left batch", description="Rows that share this column are added into one item.")
    ] = None
    right_batch: Annotated[Column, Field(title="Right batch", description="Likewise, on the right.")] = None
    left_where: Annotated[
        str | None, Field(title="Left filter", description="A SQL condition, such as status <> 'void'.")
    ] = None
    right_where: Annotated[str | None, Field(title="Right filter", description="Likewise, on the right.")] = (
        None
    )
    flip: Annotated[bool, Field(title="Flip signs", description="Reverses the right side's signs.")] = False
    by_day: Annotated[
        bool, Field(title="By day", description="Compares each day's totals, as for summary journals.")
    ] = False
    window: Window = 3
    days: Annotated[
        Literal["business", "calendar"],
        Field(title="Kind of days", description="Business days skip weekends."),
    ] = "business"
    tolerance: Tolerance = Decimal(0)
    currency: Currency = None
    since: Since = None


def method(engine: Engine, asked: Reconcile) -> Outcome:
    desk = Desk(engine, __name__)
    left = Side.of(engine, "left", asked.model_dump())
    right = Side.of(engine, "right", asked.model_dump())
    _refuse_a_mismatch(left, right, asked)
    period = desk.period(asked.period) if asked.period else None
    desk.keep(asked.currency)

    alike = left.table == right.table
    systems = ("the left side", "the right side") if alike else (left.table, right.table)
    dated = bool(left.date and right.date)
    rules = Rules(*systems, asked.window, asked.days == "business", asked.tolerance, dated=dated)
    matcher = Matcher(desk, f"reconcile: {left} to {right}", rules, period, asked.since)
    for side in (left, right):
        desk.pieces[side.name] = side.rows(asked.currency, dated_from=bool(period))
        if side.where:
            desk.note(f"On the {side.name}, only rows where {side.where}.")
    desk.pieces |= {"sign": "-" * asked.flip, "by_day": str(asked.by_day)}
    matched = matcher.run(desk.query("reconcile_lines"))

    basis = [f"{_measure(left)} against {_measure(right)}{', with its signs reversed' * asked.flip}."]
    if asked.by_day:
        basis.append("Each day's total is compared, so errors that offset within a day do not show.")
    elif left.keys:
        basis.append("Rows that share a key are added together where the other side has one.")
    else:
        basis.append("No key was given, so unrelated rows of one amount can pass for a match.")
    basis += [
        f"The {side.name} side states no currency, and is taken to be in {asked.currency}."
        for side in (left, right)
        if asked.currency and not side.currency
    ]
    return Outcome(matched.results, (matched.check,), Report(desk, matched).whole(basis=" ".join(basis)))


def _measure(side: Side) -> str:
    return literal(f"{side.amount} in {side.table}{f', added up by {side.batch}' * bool(side.batch)}")


def _refuse_a_mismatch(left: Side, right: Side, asked: Reconcile) -> None:
    if str(left) == str(right) and left.amount == right.amount:
        raise Refused("Both sides are the same rows. Choose another table, filter or amount for one of them.")
    if len(left.keys) != len(right.keys):
        raise Refused("left_key and right_key must name the same number of columns.")
    if bool(left.party) != bool(right.party):
        raise Refused("A party is needed on both sides or on neither. Give left_party too.")
    if bool(left.date) != bool(right.date) and (asked.left_date or asked.right_date or not left.keys):
        lacking = right if left.date else left
        raise Refused(f"Only one side has dates. Name the date of {lacking.table} in {lacking.name}_date.")
    if (asked.period or asked.by_day) and not (left.date and right.date):
        raise Refused("A period and by_day need dates on both sides. Give left_date and right_date.")
    if bool(left.currency) != bool(right.currency) and not asked.currency:
        lacking = right if left.currency else left
        raise Refused(
            f"{lacking.table} does not say what currency it is in. Say so with the parameter currency."
        )


BLUEPRINT = Blueprint(
    name="reconcile",
    title="Reconcile two tables",
    about="Matches any two tables by key, then by amount and date, and lists what is timing, missing, "
    "repeated or different, with a bridge from one total to the other.",
    keywords=("reconcil", "match", "agree", "tie out", "compare two", "two files", "two tables", "unmatched"),
    parameters=Reconcile,
    reads={},
    method=method,
    questions=(
        "Do these two files agree, line by line?",
        "Reconcile the supplier's statement to our records.",
        "Which rows are in one export and not in the other?",
    ),
    watch=watch("reconcile", ("Total in the left table", "Total in the right table")),
)
