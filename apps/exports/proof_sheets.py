"""The sheets that a reviewer turns to: what was checked, and where the data came from."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from xlsxwriter.utility import xl_rowcol_to_cell

from agent.answer.document import Check
from agent.answer.formats import NOT_AVAILABLE, rounded
from agent.engine.engine import Engine
from agent.engine.records import Result
from apps.exports.answer_sheet import Footing
from apps.exports.result_sheets import ResultSheet
from apps.exports.sheets import CODE, LINKED, MAX_DIGITS, QUIET, RIGHT, TITLE, Sheet, number_format
from connectors.core.tables import Value

_VERDICTS = {True: "Holds", False: "Does not hold"}


def write_checks(
    sheet: Sheet, checks: Sequence[Check], footings: Sequence[Footing], results: Mapping[str, ResultSheet]
) -> None:
    sheet.line("Checks", TITLE)
    agreed = any(check.passed and check.independent for check in checks)
    sheet.line("" if agreed else "Not agreed to an independent total.", QUIET)
    if not checks and not footings:
        return
    sheet.line()
    sheet.headings(
        [
            *[("Check", False), ("Expected", True), ("Found", True), ("Found less expected", True)],
            *[("Outcome", False), ("Independent total", False)],
        ],
        frozen=True,
    )
    for check in checks:
        result = results[check.result_id]
        expected, found = (
            (result.address(1, name), result.rows[0][name].value) for name in ("expected", "found")
        )
        _compare(sheet, check.name, expected, found, check.passed, check.independent)
    for footing in footings:
        # SUM takes at most 255 arguments, and a table has fewer groups than that.
        added = (
            f"SUM({','.join(footing.ranges)})",
            rounded(sum(map(Fraction, footing.terms), Fraction(0)), 18),
        )
        name = f"The rows of {footing.title} add up to their total"
        _compare(sheet, name, (footing.total, footing.total_value), added, None, independent=False)


def _compare(
    sheet: Sheet,
    name: str,
    expected: tuple[str, Value],
    found: tuple[str, Value],
    passed: bool | None,
    independent: bool,
) -> None:
    """Each side is a formula and its value. With `passed` unknown, the two must be equal."""
    sheet.text(0, name)
    sheet.widen(0, 100)
    amounts = [Decimal(value) for _, value in (expected, found) if isinstance(value, int | Decimal)]
    # A spreadsheet's sums are off in their last digits, so the difference leaves those out.
    digits = max((amount.adjusted() + 1 for amount in amounts), default=0)
    places = min(6, MAX_DIGITS - 2 - digits)
    needed = max(
        (len(f"{rounded(amount, 6):f}".partition(".")[2].rstrip("0")) for amount in amounts), default=0
    )
    style = {"num_format": number_format(max(2, needed)), **RIGHT}
    for column, (formula, value) in enumerate((expected, found), 1):
        stored = Decimal(value) if isinstance(value, int | Decimal) else NOT_AVAILABLE
        sheet.formula(column, formula, stored, {**style, **LINKED})
        sheet.widen(column, digits * 4 // 3 + needed + 6)
    gap = rounded(Fraction(amounts[1]) - Fraction(amounts[0]), max(places, 0)) if len(amounts) == 2 else None
    left, right, difference = (xl_rowcol_to_cell(sheet.row, column) for column in (1, 2, 3))
    if gap is not None:
        sheet.formula(3, f"ROUND({right}-{left},{max(places, 0)})", gap, style)
    if gap is not None and passed in (None, not gap):
        outcome = f'IF({difference}=0,"{_VERDICTS[True]}","{_VERDICTS[False]}")'
        sheet.formula(4, outcome, _VERDICTS[not gap], {})
    else:
        sheet.text(4, _VERDICTS[bool(passed)] + (", within its tolerance" if passed and gap else ""))
    sheet.widen(4, len(_VERDICTS[False]))
    sheet.text(5, "Yes" if independent else "No")
    sheet.row += 1


def write_sources(sheet: Sheet, results: Sequence[Result], engine: Engine) -> None:
    sheet.line("Sources", TITLE)
    asked = engine.now.astimezone(engine.time_zone)
    sheet.line(f"Asked on {asked:%Y-%m-%d at %H:%M %Z}. Days are cut in {engine.time_zone.key}.", QUIET)
    sheet.line()
    sheet.headings(
        [
            *[("Source", False), ("Table", False), ("Filters", False), ("Read at (UTC)", False)],
            *[("Rows", True), ("Pages", True), ("Known to be whole by", False), ("SHA-256", False)],
        ],
        frozen=True,
    )
    fetches = {fetch.id: fetch for result in results for fetch in engine.fetches_beneath(result)}
    for fetch in fetches.values():
        filters = " and ".join(map(str, fetch.filters)) or "none"
        values: list[Value] = [fetch.source, fetch.table, filters, fetch.fetched_at]
        for column, value in enumerate([*values, fetch.row_count, fetch.pages, fetch.completeness]):
            sheet.value(column, value, {"num_format": number_format(0)} if isinstance(value, int) else None)
        sheet.text(7, fetch.evidence, CODE)
        sheet.row += 1
