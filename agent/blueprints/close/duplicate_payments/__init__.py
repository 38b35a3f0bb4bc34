"""Bills that were entered twice, and payments that were made twice."""

from datetime import date, timedelta
from typing import Annotated, Literal

from pydantic import Field

from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.close.duplicate_payments.watched import WATCH
from agent.blueprints.close.duplicate_payments.wording import wording
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import Currency, Parameters, ReportIn, Sources, TypedPeriod, names_in
from agent.blueprints.statuses import is_issued
from agent.blueprints.templates import typed_rows
from agent.conventions.period import Period
from agent.engine.engine import Engine
from agent.errors import Refused
from connectors.core.connector import Kind
from connectors.core.tables import Type

Records = Literal["bills", "ledger", "bank"]
_TABLES: dict[Records, str] = {"bills": "bills", "ledger": "ledger_lines", "bank": "transactions"}
_ALWAYS = Period(date(1900, 1, 1), date(2999, 12, 31))
_LOOK_BACK = timedelta(days=366)
_NO_SETTLEMENTS = dict.fromkeys(("source", "bill_id", "currency", "kind"), "VARCHAR") | {
    "date": "DATE",
    "amount": "DECIMAL",
}


class DuplicatePayments(Parameters):
    source: Annotated[Sources, Field(title="Source", description="Bills, a ledger or a bank.")]
    period: Annotated[
        TypedPeriod | None, Field(title="Period", description="Of the later entry. By default, all.")
    ] = None
    records: Annotated[
        Records | None, Field(title="Search", description="By default the first that the source has.")
    ] = None
    days: Annotated[
        int,
        Field(title="Within days", description="For equal amounts with no number in common.", ge=0, le=90),
    ] = 7
    currency: Currency = None
    report_in: ReportIn = None


def method(engine: Engine, asked: DuplicatePayments) -> Outcome:
    desk = Desk(engine, __name__)
    period = desk.period(asked.period) if asked.period else _ALWAYS
    desk.parameters |= {
        "start": period.start,
        "end": period.end,
        "read_from": period.start - _LOOK_BACK,
        "days": asked.days,
    }
    records = _open(desk, asked)
    desk.keep(asked.currency)
    near = {0: "on the same day", 1: "within a day"}.get(asked.days, f"within {asked.days} days")
    desk.note(f"Equal amounts with no number in common are suspect {near}, unless they are regular.")

    desk.query(f"from_{records}", "duplicates_records")
    desk.query("duplicates_searched")
    [scope] = desk.values(searched := desk.query("duplicates_scope"))
    if not scope["searched"]:
        when = f" in {period}" * bool(asked.period) + f" in {asked.currency}" * bool(asked.currency)
        raise Refused(
            f"{asked.source}.{_TABLES[records]} has no charge that names its supplier{when}, so nothing "
            "could be searched."
        )
    desk.report(
        desk.column(desk.query("duplicates_pairs"), "currency"), "The suspected duplicates", asked.report_in
    )
    suspects, totals = desk.query("duplicates"), desk.query("duplicates_by_strength")
    check = desk.check("Every repeat of a supplier, number and amount is listed", "duplicates_check")
    first = {name: cell.value for row in engine.rows(suspects, 1) for name, cell in row.items()}
    text = wording(records, scope, desk.values(totals), first)
    return Outcome((suspects, totals, searched), (check,), text)


def _open(desk: Desk, asked: DuplicatePayments) -> Records:
    records = asked.records or next((kind for kind in _TABLES if desk.has(asked.source, _TABLES[kind])), None)
    if not records:
        raise Refused(
            f"duplicate_payments reads bills, ledger_lines or transactions, and {asked.source} has none of "
            "them. Files can stand in for one through a mapping."
        )
    columns = desk.open(asked.source, _TABLES[records], extra={"reference": Type.TEXT})
    # A file's only id for a document is its number. A vendor's is a counter of its own.
    files = all(desk.engine.sources[name].connector.kind is Kind.DRIVE for name in names_in(asked.source))
    desk.pieces |= {"from_bank": str(records == "bank").lower(), "from_files": str(files).lower()}
    if records == "bills":
        desk.pieces["is_issued"] = is_issued
        desk.pieces["number"] = "b.id" if files and "number" not in columns else "b.number::VARCHAR"
        if desk.has(asked.source, "bill_settlements"):
            desk.open(asked.source, "bill_settlements")
            desk.pieces["knows_payments"] = "true"
        else:
            desk.pieces |= {"bill_settlements": typed_rows(_NO_SETTLEMENTS, ()), "knows_payments": "false"}
    return records


BLUEPRINT = Blueprint(
    name="duplicate_payments",
    title="Duplicate bills and payments",
    about="Bills entered twice and payments made twice, ranked by the strength of the evidence, with whether "
    "each was paid.",
    keywords=(
        *("duplicate", "twice", "double", "paid twice", "entered twice", "same bill", "overpa"),
        *("double pa", "more than once"),
    ),
    parameters=DuplicatePayments,
    reads={"source": ("bills|ledger_lines|transactions",)},
    method=method,
    questions=("Did we pay any supplier twice?", "Was any bill entered twice?"),
    watch=WATCH,
)
