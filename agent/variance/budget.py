"""Sets a section against a named version of the budget, which `budget_vs_actual` reads and vets."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from agent.answer.compose import literal
from agent.blueprints import registry
from agent.blueprints.blueprint import Outcome
from agent.blueprints.desk import Desk
from agent.blueprints.parameters import names_in
from agent.blueprints.statements.books import OF_PROFIT, SHARED
from agent.blueprints.statements.groups import group_accounts, is_vendor
from agent.blueprints.words import joined
from agent.engine.engine import Engine
from agent.errors import Refused
from agent.variance.section import Section
from agent.variance.sides import Side, apart, side_of

BUDGET_VS_ACTUAL = "budget_vs_actual"
_SHARED = ("source", "period", "subsidiary", "currency", "report_in")
_MOST_NAMED = 20


def chosen(desk: Desk, section: Section, source: str) -> dict[str, str]:
    """The parameters that name the budget. A version that it does not have is refused."""
    source, version = section.budget_source or source, section.budget_version
    if version:
        desk = Desk(desk.engine, desk.folder)
        desk.open(source, "budget_lines")
        known = desk.column(desk.query("budget_versions"), "version")
        if version not in known:
            listed = ", ".join(map(repr, known[:_MOST_NAMED])) + " and others" * (len(known) > _MOST_NAMED)
            has = f"Its versions are {listed}." if known else "It names no versions, so leave that blank."
            raise Refused(f"The budget in {source} has no version named {version!r}. {has}")
    return {"budget_source": source, **({"version": version} if version else {})}


def title(engine: Engine, prefix: str) -> str:
    """Of the budget that was read under that prefix."""
    [row] = engine.rows(engine.result(prefix + "budget_coverage"))
    version = str(row["versions"].value)
    return (
        "Budget" if version == "(none)" else version if "budget" in version.lower() else f"Budget {version}"
    )


def as_profit_and_loss(desk: Desk, own: Outcome, given: Mapping[str, str], budget: Mapping[str, str]) -> Side:
    """Makes the budget's `pnl_accounts`, so that it has the same key figures as the actuals."""
    # Its notes on materiality and on the year to date are of an answer that is not shown.
    engine = apart(desk.engine, lambda line: line if line.startswith("A budget") else "")
    shared = {key: given[key] for key in _SHARED if key in given}
    outcome = registry.listed(BUDGET_VS_ACTUAL).run(engine, {**shared, **budget})
    placing = Desk(engine, desk.folder, shared=SHARED)
    _categorise(placing, given["source"])
    accounts = "(SELECT account, account_type, NULL::VARCHAR AS account_code FROM budgeted)"
    group_accounts(placing, given["source"], accounts)
    placing.query("budget_accounts", "pnl_accounts")
    # The trial balance has been agreed for the profit and loss.
    checks = tuple(one for one in outcome.checks if not one.independent)
    return side_of(replace(outcome, checks=checks), engine, "the budget", own)


def gaps(desk: Desk, prefix: str) -> Iterator[str]:
    """Cautions on what the budget that was read under that prefix lacks."""
    for row in desk.values(desk.engine.result(prefix + "variance_totals")):
        if not row["budget"]:
            line = row["line"].lower()
            yield f"**The budget has no {line} for the period**, so all of that counts as a variance."
    lines = desk.engine.result(prefix + "budgeted")
    amounts = zip(desk.column(lines, "account"), desk.column(lines, "amount"), strict=True)
    if blank := sorted({account for account, amount in amounts if amount is None}):
        names = joined([*map(literal, blank[:_MOST_NAMED]), *["others"] * (len(blank) > _MOST_NAMED)])
        yield f"**Some budget lines have no amount that can be read**, for {names}. They count as nothing."


def largest_actuals(desk: Desk, prefix: str, by: str) -> str:
    """The name of a result, unless it has no rows. A budget has no records to set them against."""
    grouped = f" LEFT JOIN {prefix}grouped_accounts USING (account)" * (by == "group")
    desk.pieces |= {
        "actuals": f"{prefix}actuals{grouped}",
        "line": "coalesce(account_group, key)" if grouped else "key",
    }
    result = desk.query("largest_actuals")
    return result.name if result.row_count else ""


def _categorise(desk: Desk, sources: str) -> None:
    if all(is_vendor(desk, name, "accounts") for name in names_in(sources)):
        desk.open(sources, "accounts", "known")
        account, wanted = "name", OF_PROFIT
    else:
        columns = desk.open(sources, "ledger_lines", "known")
        account, wanted = "account", OF_PROFIT if "account_category" in columns else "false"
    desk.pieces |= {"account": account, "wanted": wanted}
    desk.query("budget_categories")
