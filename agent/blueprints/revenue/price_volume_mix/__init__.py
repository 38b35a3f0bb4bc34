"""The change in revenue by price, volume and mix, with exchange rates apart."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from agent.blueprints.any_table import AnyTable, DateColumn, TableName, Where, condition, own_columns
from agent.blueprints.blueprint import Blueprint, Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import (
    Against,
    Currency,
    Parameters,
    ReportIn,
    Sources,
    TypedPeriod,
    names_in,
)
from agent.blueprints.revenue.price_volume_mix.watched import WATCH
from agent.blueprints.revenue.price_volume_mix.wording import wording
from agent.blueprints.statuses import is_issued
from agent.blueprints.two_periods import Covered, Periods, cautions, compared, gaps
from agent.conventions.period import DAY, spoken
from agent.engine.engine import Engine
from agent.engine.sql.expressions import identifier
from agent.errors import Refused
from connectors.core.standard.billing import INVOICE_LINES

_CREDIT_NEEDS = {"credit_note_status", "prorated", "net_amount", "quantity"}
_A_YEAR = 365 * DAY
_USUAL = {
    "by": ("product", "product_name", "plan", "item", "sku", "product_id"),
    "quantity": ("quantity", "qty", "units", "seats"),
    "amount": ("amount", "net_amount", "revenue", "sales"),
}


class PriceVolumeMix(Parameters):
    source: Annotated[
        Sources | None, Field(title="Source", description="With invoice_lines, unless you give a table.")
    ] = None
    period: Annotated[TypedPeriod, Field(title="Period")] = "last month"
    against: Against = None
    by: Annotated[str | None, Field(title="Product column", description="By default, the plan.")] = None
    basis: Annotated[
        Literal["earned", "billed"],
        Field(
            title="Count an invoice line", description="Over the days of its service, or when it is issued."
        ),
    ] = "earned"
    where: Where = None
    table: TableName = None
    quantity: Annotated[str | None, Field(title="Quantity column", description="With table.")] = None
    amount: Annotated[
        str | None, Field(title="Amount column", description="With table: a column, or quantity * price.")
    ] = None
    date: DateColumn = None
    currency: Currency = None
    report_in: ReportIn = None

    @model_validator(mode="after")
    def _names_its_records(self) -> Self:
        if not self.table and (self.quantity or self.amount or self.date):
            raise ValueError("quantity, amount and date name columns, so give their table")
        if not self.table and not self.source:
            raise ValueError("give a source")
        return self


def method(engine: Engine, asked: PriceVolumeMix) -> Outcome:
    desk = Desk(engine, __name__)
    periods = compared(desk, asked.period, asked.against)
    desk.keep(asked.currency)
    if asked.where:
        desk.note(f"Only where {asked.where}.")
    desk.pieces["periods"] = periods.sql
    table = _read_table(desk, asked, asked.table, periods) if asked.table else _read_lines(desk, asked)
    covered = {row["place"]: row for row in desk.values(desk.query("pvm_coverage"))}
    for place in ("after", "before"):
        if place not in covered or not covered[place]["counted"]:
            raise Refused(
                f"{table} has no amounts that count for {periods.all[place]}, and no data is not the same as "
                "zero. Choose periods that it covers, and check any currency or condition that you gave."
            )
    earlier, later = ({*(covered[place]["currencies"] or "").split(",")} for place in ("before", "after"))
    codes = earlier | later
    converts = desk.report(codes, "The amounts", asked.report_in)
    timed = bool(covered["after"]["timed"])
    spreads = timed and asked.basis == "earned"
    desk.pieces |= {
        "part": lambda whole: f"{whole} * days_in / days" if spreads else whole,
        # Among subscriptions, a one-off has no unit in common with them.
        "units": "CASE WHEN timed THEN units END" if timed else "units",
        "restated": lambda restated, plain: restated if converts else plain,
        "unmatched": lambda last_rate, own_rate: last_rate if later - earlier else own_rate,
        "in_its_currency": " || ' (' || currency || ')'" * (len(codes) > 1),
    }
    before, after = periods.before, periods.after
    desk.parameters |= {"before_end": before.end, "days_before": before.days, "days_after": after.days}
    lines, products, bridge = map(desk.query, ("pvm_lines", "pvm_products", "pvm_bridge"))
    check = desk.check("The effects add up to the change in the records", "pvm_growth")
    growth = engine.results.get(check.result_id)
    text = wording(
        subject="Revenue" if spreads or asked.table else "Billings",
        periods=periods,
        growth=desk.values(growth)[0],
        bridge={row["effect"]: row["amount"] for row in desk.values(bridge)},
        products=desk.values(products),
        cautions=[
            *cautions(covered, periods),
            *gaps("pvm_coverage", covered, periods),
            *_late_start(covered, periods) * spreads,
        ],
        table=asked.table and table,
        timed=timed,
        spreads=spreads,
        converts=converts,
    )
    return Outcome((bridge, growth, products, lines), (check,), text)


def _late_start(covered: Covered, periods: Periods) -> list[str]:
    """Revenue is earned from earlier invoices too, which a short export lacks."""
    first = covered["before"]["earliest"]
    caution = (
        f"**The first invoice is dated {spoken(first)}.** If there were earlier ones, what they earned is "
        "missing, and growth is overstated."
    )
    return [caution] * (first > min(periods.before.start, periods.after.start) - _A_YEAR)


def _read_lines(desk: Desk, asked: PriceVolumeMix) -> str:
    """Reads invoice lines as `pvm_source`. Returns the table's name."""
    sources = asked.source or ""
    own = own_columns(desk.engine, sources, "invoice_lines")
    has = desk.open(sources, "invoice_lines", extra=own)
    # An accounting system's lines have names of their own.
    amount = "amount" if "net_amount" not in has and "amount" in has else "net_amount"
    by = (asked.by or ("item" if "plan" not in has and "item" in has else "plan")).lower()
    if missing := [name for name in (amount, "quantity", by) if name not in has]:
        raise Refused(
            f"{sources}.invoice_lines has no {' or '.join(missing)}. Give by as the column that names the "
            "product, or give a table with its quantity and amount columns."
        )
    desk.pieces |= {
        "product": identifier(by),
        "amount": amount,
        "is_issued": is_issued("invoice_status"),
        "earned": str(asked.basis == "earned"),
        "counted": _counted(asked, "currency"),
    }
    credits = {name: own_columns(desk.engine, name, "credit_note_lines") for name in names_in(sources)}
    crediting = [name for name, columns in credits.items() if columns.keys() >= _CREDIT_NEEDS]
    desk.query("pvm_billed", "pvm_invoiced" if crediting else "pvm_source")
    if crediting:
        # Some systems give unused time back by credit note, where others put a negative line on an invoice.
        columns = {column.name: column.type for column in INVOICE_LINES.columns} | own | credits[crediting[0]]
        desk.open(",".join(crediting), "credit_note_lines", "invoice_lines", columns)
        desk.pieces |= {"amount": "-net_amount", "is_issued": "credit_note_status = 'issued' AND prorated"}
        desk.query("pvm_billed", "pvm_credited")
        desk.query("pvm_with_credits", "pvm_source")
    return f"{sources}.invoice_lines"


def _read_table(desk: Desk, asked: PriceVolumeMix, name: str, periods: Periods) -> str:
    """Reads any table as `pvm_source`. Returns its name."""
    table, given = AnyTable.named(desk.engine, asked.source, name), {}
    for parameter, usual in _USUAL.items():
        found = [getattr(asked, parameter)] if getattr(asked, parameter) else table.columns.keys() & usual
        if len(found) != 1:
            raise Refused(f"Give {parameter} as a column of {table.name}: {', '.join(table.columns)}.")
        [given[parameter]] = found
    day, currency = table.day(asked.date), table.currency(given["amount"])
    desk.pieces |= {
        "table": table.sql,
        "product": identifier(table.column(given["by"]).name),
        "date": day,
        "quantity": table.number(given["quantity"], "quantity"),
        "amount": table.number(given["amount"], "amount"),
        "currency": currency,
        "counted": _counted(asked, currency),
        "window": periods.window(day),
    }
    desk.note(
        f"The amount is {given['amount']}, the quantity {given['quantity']} and the product {given['by']}."
    )
    desk.query("pvm_table", "pvm_source")
    return table.name


def _counted(asked: PriceVolumeMix, currency: str) -> str:
    return condition(asked.where) + f" AND {currency} = $currency" * bool(asked.currency)


BLUEPRINT = Blueprint(
    name="price_volume_mix",
    title="Price, volume and mix",
    about="The change in revenue between two periods by price, volume and mix, by plan or product, with "
    "new and dropped products and exchange rates apart, and growth at constant currency.",
    keywords=(
        *("price", "pricing", "volume", "mix", "pvm", "constant currency", "fx", "exchange rate"),
        *("by product", "currency effect", "currency impact"),
    ),
    parameters=PriceVolumeMix,
    reads={"source": ()},
    method=method,
    usual_table=lambda given: "invoice_lines",
    questions=(
        "Split the revenue change into price, volume and mix by plan.",
        "What was growth at constant currency, and what did FX cost us?",
    ),
    watch=WATCH,
)
