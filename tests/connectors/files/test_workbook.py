import subprocess
from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from connectors.core.errors import SourceError
from connectors.files import limits
from tests.connectors.files.reading import Read, decimals, sheet, workbook
from tests.shared import program

SUMMED = [["amount"], [10], [20], ["=SUM(A2:A3)"]]
PRICED = [["item", "qty", "amount"], ["a", 2, "=B2*5"], ["b", 3, "=B3*5"]]


def test_a_record_names_the_sheet_and_the_row():
    read = sheet([["Budget"], [], [None, "team", "amount"], [None, "Ops", 5]])
    assert read["_record"] == ["budget.xlsx:Q1!4"]
    assert list(read.columns) == ["team", "amount"]


def test_numbers_are_taken_at_fifteen_digits():
    read = sheet([["amount"], [8041.290000000001], [0.1 + 0.2], [1.234]])
    assert read["amount"] == decimals("8041.29 0.3 1.234")
    assert not read.warnings


def test_binary_noise_does_not_overflow_a_column():
    read = sheet([["variance"], [12345678.5], [0.1 + 0.2 - 0.3]])
    assert read["variance"] == decimals("12345678.5 0.000000000000000056")
    assert "rounded to 18 places" in read.warnings


def test_number_formats_give_units_currencies_and_padded_ids():
    cells = [(0.075, "0.0%"), (5, "[$€-407] #,##0.00"), (5, "_-* #,##0\\ _€_-;\\-* #,##0"), (42, "00000")]
    read = sheet([["a", "b", "c", "d"], cells])
    assert (read["a"], read.columns["a"].unit) == ([Decimal("0.075")], "ratio")
    assert (read.columns["b"].currency, read.columns["c"].currency, read["d"]) == ("EUR", None, ["00042"])


@pytest.mark.parametrize("options", [{}, {"date_1904": True}])
def test_dates_stay_as_written_in_either_date_system(options):
    zone = ZoneInfo("Pacific/Auckland")
    late = datetime(2025, 5, 1, 23, 30, tzinfo=zone)
    cells = [(date(2025, 5, 1), "mmm-yy"), (late.replace(tzinfo=None), "d/m/yy h:mm")]
    read = sheet([["month", "at"], cells], options=options, zone=zone.key)
    assert (read["month"], read["at"]) == ([date(2025, 5, 1)], [late])


def test_a_sum_of_the_rows_above_is_not_counted_again():
    read = sheet([*SUMMED[:3], [("=SUM(A2:A3)", 30)]])
    assert read["amount"] == [10, 20]
    assert read.skipped == {4: "a total, which agrees with the rows above it"}


def test_a_sum_that_was_never_calculated_is_not_a_zero():
    for read in (Read(workbook(Q1=SUMMED), "a.xlsx", "Q1"), sheet(SUMMED)):
        assert read["amount"] == [10, 20]
        assert not read.warnings


def test_formulas_that_were_never_calculated_are_null_and_say_so():
    for read in (Read(workbook(Q1=PRICED), "a.xlsx", "Q1"), sheet(PRICED)):
        assert read["amount"] == [None, None]
        assert "2 ('not calculated: =B2*5')" in read.warnings


def test_a_workbook_saved_by_a_spreadsheet_gives_its_formulas_values(tmp_path):
    rows = [*PRICED, ["c", 0, "=B4*5"], [None, "=SUM(B2:B4)", "=SUM(C2:C4)"]]
    (tmp_path / "a.xlsx").write_bytes(workbook(Q1=rows))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", "saved", "a.xlsx"]
    subprocess.run([program("soffice"), profile, *convert], cwd=tmp_path, check=True, capture_output=True)
    read = Read((tmp_path / "saved/a.xlsx").read_bytes(), "a.xlsx", "Q1")
    assert read["amount"] == [10, 15, 0]
    assert not read.warnings


def test_an_error_cell_is_null_and_says_so():
    read = sheet([["item", "amount"], ["a", 5], ["b", ("=1/0", "#DIV/0!")]])
    assert read["amount"] == [5, None]
    assert "line 3 ('#DIV/0!')" in read.warnings


def test_running_balances_and_growth_are_data():
    rows = [
        ["a", 10, ("=B2", 10)],
        ["b", ("=B2*2", 20), ("=C2+B3", 30)],
        ["c", ("=B3", 20), ("=SUM(B2:B4)", 50)],
    ]
    assert sheet([["item", "amount", "balance"], *rows])["balance"] == [10, 30, 50]


def test_a_merged_label_belongs_to_each_row_and_a_merged_amount_counts_once():
    def merge(book, page):
        page.merge_range("A2:A3", "Ops")
        page.merge_range("C2:C3", 9)

    read = sheet([["team", "item", "amount"], [None, "a"], [None, "b"]], merge)
    assert (read["team"], read["amount"]) == (["Ops", "Ops"], [9, None])


def test_hidden_rows_are_read_and_pointed_out():
    read = sheet([["amount"], [1], [2]], lambda book, page: page.set_row(1, options={"hidden": True}))
    assert read["amount"] == [1, 2]
    assert "hides line 2" in read.warnings


def test_a_workbook_that_unzips_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNZIPPED_BYTES", 1000)
    with pytest.raises(SourceError, match="unzips to over the limit"):
        sheet([["large"], [1]])


def test_indents_by_format_are_pointed_out():
    def indent(book, page):
        page.write("A3", "Ads", book.add_format({"indent": 1}))

    read = sheet([["line", "amount"], ["Marketing", 30], [None, 30]], indent)
    assert read["line"] == ["Marketing", "Ads"]
    assert "indented under line 2" in read.warnings
