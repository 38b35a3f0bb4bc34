import pytest

from tests.connectors.files.reading import lines

TABLE = ["Account,Amount", "Rent,5", "Power,6"]


@pytest.mark.parametrize(
    "preamble",
    [
        ["Costs", ""],
        ["Costs,", "March 2026,"],
        ["# Exported: 2026-01-05"],
        ["From:,2026-01-01", "Balance:,12.50"],
        ["Report,Sales"],
        ["Company,Acme", "Period,2024", ""],
    ],
)
def test_rows_above_the_header_are_set_aside(preamble):
    read = lines(*preamble, *TABLE)
    assert read["amount"] == [5, 6]
    assert list(read.skipped) == [n for n, line in enumerate(preamble, 1) if line]


def test_headings_become_names_and_are_kept_as_written():
    read = lines("Net Amount (€), 2024 plan,,Débit,a,a,a_2,", "1,2,3,4,5,6,7,")
    assert list(read.columns) == ["net_amount", "_2024_plan", "column_3", "débit", "a", "a_3", "a_2"]
    assert read.columns["_2024_plan"].header == " 2024 plan"


@pytest.mark.parametrize("first", ["Rent,2000", "Tea,5", "2026-01-05,5"])
def test_a_file_with_no_header_keeps_its_first_row(first):
    assert len(lines(first, first, "Power,300")["column_2"]) == 3


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Team,2025,2026", ["team", "_2025", "_2026"]),
        (",2026-01-31,2026-02-28", ["column_1", "_2026_01_31", "_2026_02_28"]),
        ("Account,Jan-26,Feb-26", ["account", "jan_26", "feb_26"]),
    ],
)
def test_periods_can_be_headings(header, names):
    read = lines(header, "Sales,2000,2010", header, "Ops,1,2")
    assert list(read.columns) == names
    assert read[names[1]] == [2000, 1]
    assert read.skipped == {3: "the header again"}


@pytest.mark.parametrize(
    "header",
    [[",Q1,,Q2,", "Dept,Budget,Actual,Budget,Actual"], ["Dept,Q1,,Q2,", ",Budget,Actual,Budget,Actual"]],
)
def test_two_rows_of_headings_are_joined(header):
    read = lines(*header, "Ops,1,2,3,4")
    assert list(read.columns) == ["dept", "q1_budget", "q1_actual", "q2_budget", "q2_actual"]
    assert read["q2_budget"] == [3]


def test_a_row_of_units_gives_the_currency():
    read = lines("Team,Jan", ",EUR", "Ops,1", "Sales,2")
    assert (read["jan"], read.columns["jan"].currency) == ([1, 2], "EUR")


def test_a_table_of_words_alone_has_a_header():
    assert lines("Staff", "", "name,team,site", "Bo,Ops,X", "Al,,Y")["team"] == ["Ops", None]


def test_a_row_with_no_amount_is_still_a_row():
    assert lines("name,amount", "Al,TBD", "Bo,1", "Cy,2", "Di,")["amount"] == [None, 1, 2, None]


def test_footers_are_set_aside():
    read = lines(
        "date,name,amount", "2026-01-05,a,1", "2026-01-06,b,2", "Closing balance,,500", "Page 1 of 1"
    )
    assert read["amount"] == [1, 2]
    assert list(read.skipped) == [4, 5]


@pytest.mark.parametrize("second", [["", "Region,Target", "North,50"], ["Amount,Account", "7,Tea"]])
def test_a_second_table_is_not_mixed_into_the_first(second):
    read = lines(*TABLE, *second)
    assert read["amount"] == [5, 6]
    assert "Only the first table was read" in read.warnings


def test_a_summary_above_the_main_table_is_pointed_out():
    read = lines(*TABLE, "", "date,payee,amount", "2026-01-05,a,1", "2026-01-06,b,2")
    assert read["amount"] == [1, 2]
    assert "numbers above its table, at lines 2, 3" in read.warnings


@pytest.mark.parametrize("rows", [["(in thousands)", *TABLE], ["Account,Amount £'000", "Rent,5"]])
def test_a_note_of_scale_is_passed_on(rows):
    assert "not scaled" in lines(*rows).warnings


def test_a_header_alone_is_a_table_with_no_rows():
    read = lines("end_date,amount,payment_method")
    assert [column.type for column in read.columns.values()] == ["date", "decimal", "text"]
    assert "no rows" in read.warnings


@pytest.mark.parametrize("second", [["", "Expense,Amount"], ["Income,", "Account,Amount"]])
def test_a_section_with_its_own_header_is_warned_of(second):
    assert "further section" in lines(*TABLE, *second, "Sales,300", "Fees,400").warnings
    assert "further section" not in lines(*TABLE, TABLE[0], "Sales,300", "Fees,400").warnings
