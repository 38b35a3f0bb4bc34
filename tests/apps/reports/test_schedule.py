"""What a schedule's words mean, and the instants that they make."""

import random
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

import numpy
import pytest

from agent.conventions.calendar import Calendar
from agent.errors import Refused
from apps.reports.schedule import EXAMPLES, Schedule, holiday_choices

NEW_YEAR = datetime(2025, 12, 31, 23, 59, tzinfo=UTC)
# Federal holidays, and bank holidays, on the days that they are observed.
US_2026 = "01-01 01-19 02-16 05-25 06-19 07-03 09-07 10-12 11-11 11-26 12-25"
ENGLAND_2026 = "01-01 04-03 04-06 05-04 05-25 08-31 12-25 12-28"


def first(text, count, holidays="", calendar=None, after=NEW_YEAR, zone="UTC"):
    return list(islice(Schedule.parse(text, holidays, calendar).after(after, ZoneInfo(zone)), count))


def days(text, count, *arguments, **options):
    return " ".join(f"{at:%m-%d}" for at in first(text, count, *arguments, **options))


# 1 January 2026 is a Thursday.
@pytest.mark.parametrize(
    ("texts", "dates", "at"),
    [
        (
            "third working day|WD3|wd+3|BD 3|3rd WD|working day three|monthly, WD3",
            "01-05 02-04 03-04",
            "08:00",
        ),
        ("3 business days after month-end|third workday of the following month", "01-05 02-04", "08:00"),
        ("3rd business day of each month at 9am|at 9 on the third working day", "01-05 02-04", "09:00"),
        (
            "working day 5 at 08:30|WD5 8.30 a.m.|every month on the 5th work day, 8:30",
            "01-07 02-06",
            "08:30",
        ),
        ("WD1 and WD3|first and third working days", "01-01 01-05 02-02 02-04", "08:00"),
        ("last working day|final business day of the month|0 8 LW * *", "01-30 02-27 03-31", "08:00"),
        ("second last working day|2nd-to-last working day|penultimate weekday", "01-29 02-26", "08:00"),
        ("last working day of the quarter|quarterly on the last weekday", "03-31 06-30 09-30", "08:00"),
        ("working day 23", "01-30 02-27 03-31", "08:00"),
        ("every Monday at 7|Mondays 07:00|weekly at 7 o'clock|0 7 * * 1|0 7 * * mon", "01-05 01-12", "07:00"),
        (
            "weekdays at 6pm|Mon-Fri 18:00|Monday through Friday at 6 in the evening",
            "01-01 01-02 01-05",
            "18:00",
        ),
        ("Mondays and Thursdays|thurs, mon|Mon & Thu mornings|0 8 * * 1,4", "01-01 01-05 01-08", "08:00"),
        ("Saturday to Monday at noon|sat/sun/mon at 12pm", "01-03 01-04 01-05 01-10", "12:00"),
        ("first Monday of the month|1st Mon|0 8 * * 1#1", "01-05 02-02 03-02 04-06", "08:00"),
        ("last Friday of each month|0 8 * * 5L", "01-30 02-27 03-27", "08:00"),
        (
            "monthly on the 31st|last day of the month|at month end|0 8 L * *",
            "01-31 02-28 03-31 04-30",
            "08:00",
        ),
        ("0 8 31 * *", "01-31 03-31 05-31", "08:00"),
        ("the 1st and 15th|1st and 15th of every month|days 1 and 15", "01-01 01-15 02-01", "08:00"),
        ("0 8 1 * FRI", "01-01 01-02 01-09", "08:00"),
        ("daily|each day|every morning|once a day|0 8 * * *", "01-01 01-02 01-03", "08:00"),
        ("daily at midnight|every day at 12am|0 0 * * *", "01-01 01-02", "00:00"),
        ("monthly|start of the month", "01-01 02-01", "08:00"),
        ("quarterly|at the beginning of each quarter", "01-01 04-01 07-01", "08:00"),
        ("15 Jan, Apr, Jul and Oct|15th of each quarter|15 days after quarter end", "01-15 04-15", "08:00"),
        ("15 January each year|annually on January 15th|every 15th of Jan", "01-15 01-15", "08:00"),
        ("29 February", "02-28 02-28 02-29", "08:00"),
        ("3rd banking day of next month|month end + 3 working days|WD3 @ 0800|WD3, 8h00", "01-05", "08:00"),
        ("third business day following month end|first Monday after month end", "01-05", "08:00"),
        (
            "WD1-WD3|WD 1 to 3|WD1, 2, 3|WD1, WD2, WD3|first three working days",
            "01-01 01-02 01-05 02-02",
            "08:00",
        ),
        ("1, 15 of each month|days 1, 15 at 8", "01-01 01-15 02-01", "08:00"),
        ("last but one working day|next to last business day", "01-29 02-26", "08:00"),
        ("WD3 of Jan, Apr, Jul, Oct|third working day in January and April", "01-05 04-03", "08:00"),
        ("last day of March|thirty-first of March", "03-31 03-31", "08:00"),
        ("twenty-first of the month", "01-21 02-21", "08:00"),
        ("every first Monday", "01-05 02-02", "08:00"),
        ("Friday afternoon at 5:30|Fridays at 1730|Friday evening at 5.30pm", "01-02 01-09", "17:30"),
        ("every morning at 6:30|M-F 06:30", "01-01 01-02", "06:30"),
        # 15 February and 15 March are Sundays.
        (
            "15th or the next working day|first business day on or after the 15th",
            "01-15 02-16 03-16",
            "08:00",
        ),
        ("monthly on the 15th, or the working day before", "01-15 02-13 03-13", "08:00"),
        ("1st or previous working day", "01-01 01-30 02-27 04-01", "08:00"),
        ("14th and 15th or the next working day", "01-14 01-15 02-16 03-16", "08:00"),
        ("@monthly", "01-01 02-01", "00:00"),
    ],
)
def test_ways_of_typing_a_schedule(texts, dates, at):
    for text in texts.split("|"):
        found = first(text, len(dates.split()))
        assert [f"{one:%m-%d %H:%M}" for one in found] == [f"{day} {at}" for day in dates.split()], text


@pytest.mark.parametrize(
    ("texts", "why"),
    [
        (
            "|at 9|soon|every other Monday|fortnightly|every 2 weeks|every 15 minutes|twice a week",
            "for example",
        ),
        ("daily at 9am EST|Mondays at 9 London time|WD3 UTC|daily at 9am+01:00", "workspace's zone"),
        ("weekdays except Friday|not Mondays|Mondays until March|Monday or Tuesday", "not understood"),
        ("15 January 2027|WD3 9|January 15 27|WD5-WD1|Monday evening|daily; DROP", "not understood"),
        ("January 15, 27|Friday evening at 12", "not understood"),
        ("WD-1|2 working days before month end", "two ways. Write 'last working day'"),
        ("Friday at 5:30|Monday at 9am and 5:30", "5:30am or 5:30pm"),
        ("Monday morning at 7pm|Monday at 9 and Friday at 10|daily at 9 at 10", "not understood"),
        ("every second Monday|every third working day|every day 9|daily 9-17", "two ways"),
        ("Friday at 5", "5am or 5pm"),
        ("daily at 9 and 5pm|daily at 5pm and 7", "am or a pm"),
        ("daily at 24:00|daily at 13pm|daily at 0am|daily at 9:60", "not a time"),
        ("WD0|day 0 of the month", "counted from 1"),
        ("fifth Monday|working day 24|day 32", "cannot be relied on"),
        ("30 February|31 April|the 32nd|0th|0 9 31 2 *|0 9 */31 2 1#5", "never run"),
        ("* * * * *|*/30 9 * * *|daily at 9:00 and 9:59|daily at 23:30 and 00:15", "once an hour"),
        ("0 9 * *|0 0 9 * * *|0 9 * * 1 UTC|60 9 * * *|0 9 ? * MON", "five fields"),
        ("0 9 L/2 * *", "no step"),
        ("daily " * 50, "at most 200"),
    ],
)
def test_what_is_not_wholly_understood_is_refused(texts, why):
    for text in texts.split("|"):
        with pytest.raises(Refused, match=why):
            Schedule.parse(text)


def test_no_word_is_ignored_wherever_it_stands():
    for text in (*EXAMPLES, "weekdays at 6pm", "15 January each year", "3 working days after month end"):
        words = text.split()
        for place in range(len(words) + 1):
            for stray in ("other", "except", "not", "CET", "before", "-", "2027", "二"):
                with pytest.raises(Refused):
                    Schedule.parse(" ".join([*words[:place], stray, *words[place:]]))


def test_any_text_is_refused_or_can_be_said_and_run():
    chance, understood = random.Random(1), 0
    words = (
        "every the of and at on last third 2nd 0 1 15 31 9am 17:30 working day monday month quarter end may ٣"
    )
    fields = [
        "*",
        "0",
        "7",
        "31",
        "1-5",
        "*/2",
        "5/9",
        "L",
        "LW",
        "5L",
        "1#5",
        "1,L",
        "2,1#2",
        "SUN",
        "FEB",
        "-",
    ]
    for _ in range(1500):
        cron = ["0", chance.choice(fields[:6]), *chance.choices(fields, k=3)]
        for text in (chance.choices(words.split(), k=chance.randint(1, 5)), cron):
            try:
                schedule = Schedule.parse(" ".join(text))
            except Refused:
                continue
            understood += 1
            assert str(schedule).endswith(".")
            one, two = islice(schedule.after(NEW_YEAR, ZoneInfo("UTC")), 2)
            assert NEW_YEAR < one < two
    assert understood > 200


@pytest.mark.parametrize(
    ("text", "holidays", "said"),
    [
        (
            "WD3",
            "",
            "The 3rd working day of each calendar month, at 08:00. Only Saturdays and Sundays are skipped, "
            "as no public holidays are chosen.",
        ),
        (
            "last business day of the quarter at 5:30pm",
            "GB-SCT",
            "The last working day of each calendar quarter, at 17:30. It skips Saturdays, Sundays and public "
            "holidays in Scotland, United Kingdom.",
        ),
        (
            "weekdays",
            "SA",
            "Every Monday, Tuesday, Wednesday, Thursday and Sunday, at 08:00. "
            "It runs on public holidays too.",
        ),
        (
            "monthly on the 31st",
            "",
            "The 31st of each calendar month, at 08:00. In a shorter month it runs on the last day.",
        ),
        ("daily at 5pm and 9am", "", "Every day, at 09:00 and 17:00."),
        ("hourly", "", "Every day, hourly from 00:00 to 23:00."),
        ("30 7 * * MON", "", "Every Monday, at 07:30."),
        (
            "0 9 31 * *",
            "",
            "On the 31st day of every month, at 09:00. Cron goes by calendar months. It skips a date that a "
            "month lacks.",
        ),
    ],
)
def test_it_says_in_full_what_it_understood(text, holidays, said):
    assert str(Schedule.parse(text, holidays)) == said


@pytest.mark.parametrize(("holidays", "closed"), [("", ""), ("US", US_2026), ("GB-ENG", ENGLAND_2026)])
def test_working_days_agree_with_numpy(holidays, closed):
    closed = [f"2026-{day}" for day in closed.split()]
    starts = numpy.arange("2026-01", "2027-02", dtype="datetime64[M]").astype("datetime64[D]")
    expected = {
        f"WD{n}": numpy.busday_offset(starts[:-1], n - 1, "forward", holidays=closed) for n in range(1, 19)
    }
    expected["last working day"] = numpy.busday_offset(starts[1:] - 1, 0, "backward", holidays=closed)
    expected["third last working day"] = numpy.busday_offset(starts[1:] - 1, -2, "backward", holidays=closed)
    expected["every working day"] = numpy.busday_offset(starts[0], range(245), "forward", holidays=closed)

    for text, dates in expected.items():
        assert [at.date() for at in first(text, len(dates), holidays)] == dates.tolist(), text


def test_weekends_are_the_countrys_own():
    may = datetime(2026, 4, 30, 23, tzinfo=UTC)  # The 1st is a Friday.
    assert days("first working day", 1, "SA", after=may) == "05-03"
    assert days("first working day", 1, "HK", after=may) == "05-04"  # after Labour Day and both days' rest
    # China worked Sunday 28 September 2025, toward National Day.
    assert days("every working day", 2, "CN", after=datetime(2025, 9, 26, 12, tzinfo=UTC)) == "09-28 09-29"


def test_a_weeks_first_and_last_working_days_give_way_to_holidays():
    lent = datetime(2026, 3, 28, tzinfo=UTC)  # Good Friday is 3 April.
    assert days("first working day of the week", 3, "GB-ENG", after=lent) == "03-30 04-07 04-13"
    assert days("last working day of each week", 2, "GB-ENG", after=lent) == "04-02 04-10"
    assert days("first working day of the week", 2, "SA", after=lent) == "03-29 04-05"


def test_a_holiday_observed_in_the_year_before_its_own_is_skipped():
    assert days("last working day", 1, "US", after=datetime(2027, 12, 1, tzinfo=UTC)) == "12-30"


def test_every_choice_of_holidays_works_and_no_other():
    choices = dict(holiday_choices())
    assert choices["GB-ENG"] == "United Kingdom: England"
    assert choices["US"] == "United States (nationwide only)"
    assert choices["TT"] == "Trinidad and Tobago"
    for code in choices:
        assert "skip" in str(Schedule.parse("WD3", code))
    for code in ("XX", "GB-", "GB-XYZ", "NYSE", "utils", "us"):
        with pytest.raises(Refused, match="No public holidays are known"):
            Schedule.parse("WD3", code)


def test_holidays_are_not_imported_until_they_are_chosen():
    code = "import sys; from apps.reports.schedule import *; str(Schedule.parse('WD3')); "
    subprocess.run([sys.executable, "-c", f"{code}sys.exit('holidays' in sys.modules)"], check=True)


def test_quarters_and_years_are_fiscal_unless_it_says_calendar():
    february = Calendar(first_month=2)

    assert days("last day of the quarter", 4, "", february) == "01-31 04-30 07-31 10-31"
    assert days("yearly", 1, "", february) == "02-01"
    assert days("last day of the calendar quarter", 2, "", february) == "03-31 06-30"
    assert str(Schedule.parse("quarterly", "", february)) == (
        "The 1st day of each fiscal quarter, at 08:00. It goes by the fiscal year from 1 February."
    )


def test_months_of_weeks_are_fiscal_but_a_date_is_a_date():
    # The retail year 2026 starts on Sunday 1 February, and its next periods on 1 March, 5 April and 3 May.
    retail = {"calendar": Calendar(first_month=2, pattern="4-5-4"), "after": datetime(2026, 2, 1, tzinfo=UTC)}

    assert days("WD3", 4, **retail) == "02-04 03-04 04-08 05-06"
    assert days("last day of the period", 3, **retail) == "02-28 04-04 05-02"
    assert days("WD3 of the calendar month", 3, **retail) == "02-04 03-04 04-03"
    assert days("monthly on the 15th", 3, **retail) == days("0 8 15 * *", 3, **retail) == "02-15 03-15 04-15"


@pytest.mark.parametrize(
    ("zone", "at", "eve", "in_utc"),
    [
        ("America/New_York", "2:30", "03-07", "03-07 07:30|03-08 07:00|03-09 06:30"),
        ("America/New_York", "1:30", "10-31", "10-31 05:30|11-01 05:30|11-02 06:30"),
        ("Europe/London", "1:00", "03-28", "03-28 01:00|03-29 01:00|03-30 00:00"),
        ("Europe/London", "1:30", "10-24", "10-24 00:30|10-25 00:30|10-26 01:30"),
        # Its clocks move by half an hour.
        ("Australia/Lord_Howe", "2:15", "10-02", "10-02 15:45|10-03 15:30|10-04 15:15"),
        ("Australia/Lord_Howe", "1:45", "04-03", "04-03 14:45|04-04 14:45|04-05 15:15"),
        # Its clocks move at midnight.
        ("America/Santiago", "0:00", "09-05", "09-05 04:00|09-06 04:00|09-07 03:00"),
        ("America/Santiago", "23:30", "04-04", "04-04 02:30|04-05 02:30|04-06 03:30"),
        ("America/Nuuk", "23:30", "03-28", "03-28 01:30|03-29 01:00|03-30 00:30"),
        ("Asia/Kolkata", "3:00", "03-07", "03-07 21:30|03-08 21:30|03-09 21:30"),
    ],
)
def test_a_skipped_time_runs_just_after_the_change_and_a_repeated_one_runs_once(zone, at, eve, in_utc):
    expected = [datetime.fromisoformat(f"2026-{one}Z") for one in in_utc.split("|")]
    hour, minute = at.split(":")

    for text in (f"daily at {at:0>5}", f"{minute} {hour} * * *"):
        assert first(text, 3, after=datetime.fromisoformat(f"2026-{eve} 00:00Z"), zone=zone) == expected
        # Wherever a scheduler takes it up, which includes the second showing of a repeated hour.
        for minutes in range(-90, 120, 15):
            moment = expected[1] + timedelta(minutes=minutes)
            assert first(text, 1, after=moment, zone=zone) == [expected[1 if minutes < 0 else 2]]


@pytest.mark.parametrize(
    "zone", ["America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Santiago", "Asia/Kolkata"]
)
def test_a_year_of_hours_agrees_with_watching_the_clock(zone):
    """A watcher goes from UTC to the wall, and acts when the clock first reaches or passes a whole hour."""
    clock, start = ZoneInfo(zone), datetime(2026, 1, 1, 0, 0, tzinfo=UTC)
    end, reached, seen = start + timedelta(days=365), (date.min, 0), []
    for step in range(365 * 48):
        wall = (instant := start + timedelta(minutes=30 * step)).astimezone(clock)
        if (wall.date(), wall.hour) > reached:
            reached = wall.date(), wall.hour
            seen.append(instant)

    assert list(takewhile(end.__gt__, Schedule.parse("0 * * * *").after(start, clock))) == seen[1:]
