from decimal import Decimal
from fractions import Fraction

import pytest

from agent.answer.document import Chart, Figure, Mark
from agent.answer.formats import display
from agent.engine.records import Cell
from apps.answers.charts import draw
from connectors.core.tables import Unit


def drawn(form, *values, unit=Unit.MONEY, shown=None, label="Row"):
    figures, marks = [], []
    for place, value in enumerate(values):
        cell = Cell(None if value is None else Decimal(value), "USD" if unit is Unit.MONEY else None)
        text = shown[place] if shown else display(cell, unit)
        figures.append(Figure(f"f{place}", cell.value, text, unit, cell.currency, "r", "id", place + 1, "c"))
        marks.append(Mark(label, f"f{place}", form != "waterfall" or place in (0, len(values) - 1)))
    return draw(Chart(form, "", tuple(marks)), figures, [])


def test_a_waterfall_grounds_its_totals_and_floats_each_movement_from_the_last():
    chart = drawn("waterfall", 60, 40, -80, 20)

    assert [(bar.start * 100, bar.end * 100) for bar in chart.bars] == [
        (0, 60),
        (60, 100),
        (100, 20),
        (0, 20),
    ]
    assert [bar.text for bar in chart.bars] == ["$60.00", "+$40.00", "−$80.00", "$20.00"]
    assert [bar.joined for bar in chart.bars] == [True, True, True, False]
    assert not chart.caveat and all(bar.cut is None for bar in chart.bars)


@pytest.mark.parametrize("sign", [1, -1])
def test_tiny_movements_are_drawn_to_one_scale_and_the_totals_show_their_break(sign):
    chart = drawn("waterfall", *(sign * value for value in (1_000_000, 3000, -1000, 1_002_000)))
    opening, gain, loss, closing = chart.bars

    assert gain.end - gain.start == 3 * (loss.start - loss.end)
    assert loss.height > 30
    assert opening.cut and closing.cut and not gain.cut
    assert min(opening.start, opening.end) < opening.cut < max(opening.start, opening.end)
    assert "$998,000, not zero" in chart.caveat


def test_a_total_that_the_movements_do_not_reach_is_not_joined_to_them():
    assert [bar.joined for bar in drawn("waterfall", 100, 10, 150).bars] == [True, False, False]


def test_bars_start_at_zero_however_close_their_values():
    chart = drawn("bar", 1000, 1001, 1002)

    assert {bar.start for bar in chart.bars} == {0}
    assert chart.ticks[0].text == "$0"


def test_an_amount_too_small_to_see_still_gets_a_mark_and_is_not_labelled_zero():
    bar = drawn("bar", 5_000_000, "0.04").bars[1]

    assert (bar.height, bar.text) == (1, "$0.04")


def test_a_line_leaves_a_gap_for_a_missing_value():
    chart = drawn("line", 10, 11, None, 12, 13)

    assert [(first.index, second.index) for first, second in chart.segments] == [(0, 1), (3, 4)]
    assert chart.ticks[0].text == "$10"


def test_marks_follow_the_filters_that_their_labels_were_given():
    losses = drawn("bar", -40, -10, shown=["$40.00", "$10.00"])
    rates = drawn("bar", "0.25", "0.05", unit=Unit.RATIO, shown=["25.0%", "5.0%"])

    assert [bar.end for bar in losses.bars] == [1, Fraction(1, 4)]
    assert [tick.text for tick in rates.ticks] == ["0%", "5%", "10%", "15%", "20%", "25%"]


def test_ticks_are_never_rounded_into_each_other():
    ticks = drawn("line", 1_000_100, 1_000_300).ticks

    assert [tick.text for tick in ticks[:3]] == ["$1,000,100", "$1,000,150", "$1,000,200"]


def test_a_count_has_no_tick_between_whole_numbers():
    assert [tick.text for tick in drawn("bar", 1, 2, unit=Unit.COUNT).ticks] == ["0", "1", "2"]


@pytest.mark.parametrize("form", ["waterfall", "bar", "line"])
@pytest.mark.parametrize("values", [(0, 0), (None, None), (5, 5), ("1e-11", "1e-11"), ("-1e30", "-1e30")])
def test_flat_or_extreme_values_stay_inside_the_plot(form, values):
    chart = drawn(form, *values)

    assert all(0 < bar.y <= bar.y + bar.height < chart.height for bar in chart.bars)
    assert 2 <= len(chart.ticks) <= 8


def test_long_labels_turn_columns_into_rows():
    assert drawn("bar", 1, 2, 3).upright
    assert not drawn("bar", 1, 2, 3, label="Research, development and platform tools").upright
