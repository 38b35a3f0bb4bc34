from datetime import date, timedelta

import pytest

from agent.engine.records import Concern
from tests.engine.fixtures import source, table
from tests.memory import make_engine

# Working days from Tuesday 2 January to Friday 15 March 2024.
DAYS = [date(2024, 1, 2) + timedelta(n) for n in range(74)]
DAILY = table(
    "daily", "day:date at:timestamp x:money2", *(f"{d} {d}T09:00 1" for d in DAYS if d.weekday() < 5)
)
MONTHLY = table("monthly", "day:date x:money2", "2024-02-01 1", "2024-03-01 1")
STRAY = table("stray", "day:date x:money2", "1900-01-01 1", *(f"{day} 1" for day in DAYS))
LIVE = table("live", "day:date x:money2", "2026-05-20 1", "2026-06-14 1")
SPINE = "generate_series(DATE '2024-01-01', DATE '{}', INTERVAL 1 MONTH) AS months(month)"


@pytest.fixture(params=[False, True])
def pushdown(request):
    return request.param


def warnings(tmp_path, sql, pushdown=False):
    result = make_engine(tmp_path, source(DAILY, MONTHLY, STRAY, LIVE, pushdown=pushdown)).query("r", sql)
    assert set(result.concerns.values()) <= {Concern.PERIOD}
    return result.warnings


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(x) FROM s.daily WHERE day BETWEEN '2024-03-01' AND '2024-03-31'",
        "SELECT sum(x) FROM s.daily WHERE \"at\" >= DATE '2024-03-01' AND \"at\" < DATE '2024-04-01'",
        "SELECT sum(x) FROM s.daily WHERE date_trunc('month', day) = DATE '2024-03-01'",
        "SELECT sum(x) FROM s.daily WHERE strftime(day, '%Y-%m') = '2024-03'",
        "SELECT sum(x) FILTER (WHERE day >= '2024-03-01' AND day < '2024-04-01') FROM s.daily",
        "SELECT sum(x) FROM (SELECT CAST(\"at\" AS DATE) AS d, x FROM s.daily) WHERE d BETWEEN '2024-03-01' "
        "AND '2024-03-31'",
        "SELECT sum(x) FROM s.stray WHERE day BETWEEN '2024-03-01' AND '2024-03-31'",
    ],
)
def test_a_month_whose_data_stops_half_way_is_warned_of(tmp_path, sql):
    [warning] = warnings(tmp_path, sql)

    assert "from 2024-03-01 to 2024-03-31 is covered only in part" in warning
    assert "to 2024-03-15 in s." in warning


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("SELECT sum(x) FROM s.monthly WHERE year(day) = 2024", "runs from 2024-02-01 to 2024-03-01"),
        ("SELECT sum(x) FROM s.daily WHERE day BETWEEN '2023-10-01' AND '2024-01-31'", "from 2024-01-02"),
        ("SELECT sum(x) FROM s.live WHERE day BETWEEN '2026-06-01' AND '2026-06-30'", "only in part"),
        ("SELECT sum(if(year(day) = 2023, x, 0)) FROM s.daily", "no data for day < 2024-01-01"),
        (
            f"SELECT month, coalesce(sum(x), 0) FROM {SPINE.format('2024-05-01')} "
            "LEFT JOIN s.daily ON date_trunc('month', day) = month GROUP BY ALL",
            "2 period(s) of the series have no data",
        ),
    ],
)
def test_a_period_that_reaches_past_the_data_is_warned_of(tmp_path, sql, said, pushdown):
    [warning] = warnings(tmp_path, sql, pushdown)

    assert said in warning


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(x) FROM s.daily WHERE day BETWEEN '2024-01-01' AND '2024-02-29'",
        "SELECT sum(x) FROM s.daily WHERE day BETWEEN '2024-03-11' AND '2024-03-17'",
        "SELECT sum(x) FROM s.monthly WHERE day >= '2024-03-01' AND day < '2024-04-01'",
        "SELECT sum(x) FROM s.daily WHERE day <= '2024-12-31'",
        "SELECT sum(if(day < '2023-01-01', x, 0)) FROM s.daily",
        "SELECT sum(x) FROM s.daily WHERE NOT (day BETWEEN '2025-01-01' AND '2025-01-31')",
        f"SELECT month, sum(x) FROM {SPINE.format('2024-03-01')} "
        "LEFT JOIN s.daily ON date_trunc('month', day) = month GROUP BY ALL",
    ],
)
def test_a_weekend_a_holiday_or_a_table_by_month_leaves_no_gap(tmp_path, sql, pushdown):
    assert warnings(tmp_path, sql, pushdown) == ()


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("SELECT sum(x) FROM s.daily WHERE year(day) = 2024 AND month(day) = 2", None),
        ('SELECT sum(x) FROM s.daily WHERE year("at") = 2024 AND month("at") <= 2', None),
        ("SELECT sum(x) FROM s.daily WHERE month(day) = 2", None),
        ("SELECT sum(x) FROM s.daily WHERE year(day) = 2024 AND month(day) = 3", "2024-03-01 to 2024-03-31"),
        ("SELECT sum(x) FROM s.daily WHERE year(day) = 2024 AND quarter(day) = 3", "day >= 2024-07-01"),
        ("SELECT sum(x) FROM s.daily WHERE strftime(day, '%Y') = '2022'", "day < 2023-01-01"),
        ("SELECT sum(x) FROM s.daily WHERE last_day(day) = DATE '2025-01-31'", "day >= 2025-01-01"),
        ("PIVOT (SELECT year(day) AS y, x FROM s.daily) ON y IN (2023) USING sum(x)", "day < 2024-01-01"),
        (
            "SELECT sum(x) FROM (SELECT strftime(day, '%Y-%m') AS m, sum(x) AS x FROM s.daily GROUP BY 1) "
            "WHERE m = '2024-03'",
            "only in part",
        ),
        (
            "WITH given AS (SELECT DATE '2025-01-01' AS start) "
            "SELECT count(*) FROM s.daily, given WHERE day >= start",
            "day >= 2025-01-01",
        ),
        (
            f"SELECT month, coalesce(sum(x), 0) FROM {SPINE.format('2024-05-01')} "
            "LEFT JOIN s.daily ON day >= month AND day < month + INTERVAL 1 MONTH GROUP BY ALL",
            "2 period(s) of the series have no data",
        ),
    ],
)
def test_a_period_is_known_however_it_is_written(tmp_path, sql, said):
    assert {said in warning for warning in warnings(tmp_path, sql)} == ({True} if said else set())


@pytest.mark.parametrize(("year", "warns"), [(2024, False), (2022, True)])
def test_a_date_that_few_records_have_is_judged_by_the_dates_of_all(tmp_path, year, warns):
    lines = ("2023-01-01 - 1", "2024-02-01 2024-08-30 2", "2025-03-01 - 4")
    invoices = table("invoices", "issue_date:date written_off:date x:money2", *lines)
    engine = make_engine(tmp_path, source(invoices, pushdown=False))
    months = f"range(DATE '{year}-01-01', DATE '{year}-12-31', INTERVAL 1 MONTH) AS months(m)"

    total = engine.query("r", f"SELECT sum(x) FROM s.invoices WHERE year(written_off) = {year}")
    each = engine.query(
        "r", f"SELECT m, x FROM {months} LEFT JOIN s.invoices ON date_trunc('month', written_off) = m"
    )

    assert bool(total.warnings) == bool(each.warnings) == warns


@pytest.mark.parametrize("month", ["date_trunc('month', day)", "strftime(day, '%Y-%m')", "last_day(day)"])
def test_of_totals_by_month_only_the_one_that_is_cut_short_is_warned_of(tmp_path, month):
    engine = make_engine(tmp_path, source(DAILY, pushdown=False))

    total = engine.query("r", f"SELECT {month}, sum(x) FROM s.daily GROUP BY 1 ORDER BY 1").columns[1]
    whole = engine.query("r", f"SELECT {month}, sum(x) FROM s.daily WHERE day < '2024-03-01' GROUP BY 1")

    assert [len(total.warnings_at(row)) for row in (1, 2, 3)] == [0, 0, 1]
    assert total.warnings[0].startswith("The last month is covered only in part: day runs from 2024-01-02")
    assert whole.warnings == ()


@pytest.mark.parametrize(
    ("days", "last", "warned"),
    [
        (["2024-01-10", "2024-01-12"], "2024-01-31", False),
        (["2024-01-10", "2024-02-20"], "2024-03-31", True),
        (["2024-02-01", "2024-03-30"], "2024-03-31", True),
        (["2024-03-31", "2024-06-30"], "2024-06-30", False),
    ],
)
def test_a_few_rows_cover_a_period_unless_a_whole_month_of_it_has_none(tmp_path, days, last, warned):
    engine = make_engine(tmp_path, source(table("few", "day:date x:money2", *(f"{day} 1" for day in days))))

    result = engine.query("r", f"SELECT sum(x) FROM s.few WHERE day BETWEEN '2024-01-01' AND '{last}'")

    assert bool(result.warnings) == warned
