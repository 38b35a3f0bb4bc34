from datetime import date, timedelta

import pytest

from agent.variance.short_files import stops_short

WEEKDAYS = [day for n in range(200) if (day := date(2023, 11, 1) + timedelta(n)).weekday() < 5]
SHUT_AT_CHRISTMAS = [day for day in WEEKDAYS if not date(2023, 12, 20) < day < date(2024, 1, 8)]
FIRSTS = [date(2024, month, 1) for month in range(1, 7)]
MONTH_ENDS = [day - timedelta(1) for day in FIRSTS]
BILLING_RUNS = [day + timedelta(n) for day in FIRSTS for n in range(3)]
QUARTER_ENDS = [date(2023, 9, 30), date(2023, 12, 31), date(2024, 3, 31)]


@pytest.mark.parametrize(
    ("days", "last", "end", "short"),
    [
        (WEEKDAYS, "03-28", "03-31", False),
        (WEEKDAYS, "03-26", "03-31", True),
        (WEEKDAYS, "04-02", "03-31", False),
        (SHUT_AT_CHRISTMAS, "03-22", "03-31", True),
        (FIRSTS, "03-01", "03-31", False),
        (FIRSTS, "03-01", "04-30", True),
        (MONTH_ENDS, "03-31", "04-30", True),
        (MONTH_ENDS, "03-31", "04-21", False),
        (BILLING_RUNS, "05-03", "05-31", False),
        (BILLING_RUNS, "04-03", "05-31", True),
        (QUARTER_ENDS, "03-31", "05-31", False),
        (FIRSTS[1:], "03-01", "03-31", False),
        ([], "03-01", "03-31", False),
    ],
)
def test_a_file_stops_short_when_a_record_is_overdue_by_its_own_habit(days, last, end, short):
    last, end = (date.fromisoformat(f"2024-{day}") for day in (last, end))

    assert stops_short([day for day in days if day <= last], end) is short
