import random
from datetime import UTC, date, datetime
from decimal import ROUND_HALF_UP, Context, Decimal

import pytest

from agent.answer.formats import compact, display
from agent.engine.records import Cell
from connectors.core.tables import Unit


def money(text, currency="USD", **options):
    return display(Cell(Decimal(text), currency), Unit.MONEY, **options)


@pytest.mark.parametrize(
    ("value", "currency", "shown"),
    [
        ("4200", "USD", "$4,200.00"),
        ("500", "JPY", "¥500"),
        ("1.2345", "KWD", "KWD 1.235"),
        ("10", "HUF", "HUF 10.00"),
        ("10", "CAD", "CA$10.00"),
        ("0.5", "BTC", "BTC 0.50"),
        ("4200", None, "4,200.00"),
        ("-4200", "EUR", "−€4,200.00"),
        ("-0.00", "USD", "$0.00"),
    ],
)
def test_money_has_its_symbol_and_iso_minor_digits(value, currency, shown):
    assert money(value, currency) == shown


def test_a_statement_brackets_a_negative():
    assert money("-4200", accounting=True) == "($4,200.00)"


def test_a_tie_rounds_away_from_zero():
    assert [money("0.125"), money("-0.125"), money("2.675")] == ["$0.13", "−$0.13", "$2.68"]


def test_a_sum_of_quotients_just_short_of_a_tie_rounds_as_the_tie():
    assert money("50.014999999999999998") == "$50.02"


def test_thirty_eight_digits_are_all_kept():
    assert money("123456789012345678901234567890123456.78") == (
        "$123,456,789,012,345,678,901,234,567,890,123,456.78"
    )


@pytest.mark.parametrize(
    ("value", "shown"),
    [("0.004", "$0.004"), ("-0.0000072", "−$0.000007"), ("0.005", "$0.01"), ("3E-14", "$0.00000000000003")],
)
def test_an_amount_that_is_not_zero_never_shows_as_zero(value, shown):
    assert money(value) == shown


def test_asking_for_no_places_does_not_make_an_amount_zero():
    assert money("0.30", places=0) == "$0.3"


def test_exact_shows_every_stored_decimal():
    assert money("20.52022672899", exact=True) == "$20.52022672899"
    assert money("0.333333333333333333", exact=True) == "$0.333333333333333333"
    assert money("2.500000000000000000", exact=True) == "$2.50"


@pytest.mark.parametrize(
    ("value", "unit", "shown"),
    [
        (2024, Unit.LABEL, "2024"),
        (Decimal("4000.00"), Unit.LABEL, "4000"),
        (2024, Unit.COUNT, "2,024"),
        (Decimal("2.50"), Unit.COUNT, "2.50"),
        (Decimal("0.250000000000000000"), Unit.RATIO, "0.25"),
        (Decimal("7.5"), Unit.PERCENT, "7.5%"),
        (Decimal("1.0856"), Unit.NUMBER, "1.0856"),
        (None, Unit.MONEY, "n/a"),
        ("=1+1", Unit.NUMBER, "=1+1"),
        (True, Unit.NUMBER, "Yes"),
        (date(2024, 3, 31), Unit.NUMBER, "2024-03-31"),
        (datetime(2024, 3, 31, 14, 5, tzinfo=UTC), Unit.NUMBER, "2024-03-31 14:05:00 UTC"),
    ],
)
def test_other_values_follow_their_unit(value, unit, shown):
    assert display(Cell(value), unit) == shown


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("1235000", "$1.24M"),
        ("-4200", "−$4.2K"),
        ("999499", "$999K"),
        ("999500", "$1M"),
        ("100000", "$100K"),
        ("999.99", "$999.99"),
        ("2500000000000000", "$2,500T"),
    ],
)
def test_compact_keeps_three_digits(value, shown):
    assert compact(Cell(Decimal(value), "USD"), Unit.MONEY) == shown


def test_rounding_agrees_with_wide_decimal_arithmetic():
    wide, chance = Context(prec=80, rounding=ROUND_HALF_UP), random.Random(1)
    for _ in range(500):
        value = Decimal(f"{chance.randrange(10**18, 10 ** chance.randrange(19, 39))}E-18")
        expected = value.quantize(Decimal("1E-12"), context=wide).quantize(Decimal("0.01"), context=wide)
        assert Decimal(money(value, None).replace(",", "")) == expected
