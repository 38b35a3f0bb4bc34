"""Each occurrence begins once, whatever happens to the clock, the schedulers and the report."""

import json
from datetime import datetime
from pathlib import Path

import pytest
from django.utils import timezone

from agent.variance.section import Section
from apps.conventions import services as conventions
from apps.reports import pinning, services
from apps.reports.editions import editions
from apps.reports.models import Edition, Report
from apps.reports.schedule import scheduler
from apps.reports.schedule.upcoming import meaning, upcoming
from apps.reports.setup import Setup
from apps.site.celery import app
from tests.apps.runs.test_at_once import together

MRR = Section(key="mrr", title="MRR", blueprint="mrr_bridge", parameters={"source": "east"})


class Desk:
    """Times are in UTC, in 2026 unless they say. 2 March is a Monday."""

    def __init__(self, member):
        self.member = member
        self.at("03-01 00:00")

    def at(self, time):
        self.now = datetime.fromisoformat(f"{'2026-' * (len(time) == 11)}{time}Z")
        return self

    def tick(self):
        scheduler.tick()
        scheduler.tick()

    def report(self, schedule):
        return services.create(self.member, Setup(title="Pack", sections=(MRR,), schedule=schedule))

    def edit(self, report, **changes):
        last = report.version
        services.edit(self.member, report, last.setup.model_copy(update=changes), seen=last.number)

    def settings(self, **values):
        conventions.change(self.member, {key.replace("__", "."): value for key, value in values.items()})


def begun(report):
    return [f"{one.due_at:%m-%d %H:%M}" for one in report.editions.order_by("due_at")]


@pytest.fixture
def desk(member, monkeypatch):
    desk = Desk(member)
    monkeypatch.setattr(timezone, "now", lambda: desk.now)
    monkeypatch.setattr(app, "send_task", lambda *_, **__: None)
    monkeypatch.setattr(pinning, "check", lambda section, engine: None)  # no section is run here
    return desk


def test_it_begins_when_it_is_due_and_not_again_if_the_clock_is_set_back(desk):
    report = desk.report("daily at 9am")

    desk.at("03-01 08:59").tick()
    assert begun(report) == []
    desk.at("03-02 09:00").tick()
    desk.at("03-01 07:00").tick()
    desk.edit(report, schedule="daily at 10am")
    for time in ("03-01 10:00", "03-02 09:00", "03-02 10:00", "03-03 10:00"):
        desk.at(time).tick()

    assert begun(report) == ["03-01 09:00", "03-02 09:00", "03-03 10:00"]


@pytest.mark.django_db(transaction=True)
def test_schedulers_that_tick_together_begin_each_once(desk, monkeypatch):
    report, calls, begin = desk.report("Mondays"), [], editions.begin
    monkeypatch.setattr(editions, "begin", lambda *given, **named: calls.append(begin(*given, **named)))
    desk.at("03-17 00:00")

    together(*[scheduler.tick] * 4)

    assert [edition.due_at.day for edition in calls] == [2, 9, 16]
    assert len(begun(report)) == 3


def test_on_postgresql_schedulers_and_an_editor_together_begin_each_once(new_tieout, database_url):
    places = {"PYTHONPATH": str(Path(__file__).parents[3]), "DATABASE_URL": database_url}

    race = new_tieout.start("-m", "tests.apps.reports.racing", program="python", **places).finish()

    assert json.loads(race.stdout) == list(range(1, 11))


def test_a_scheduler_that_read_the_report_before_it_was_paused_changes_nothing(desk):
    report = desk.report("daily")
    stale = Report.objects.get()
    services.pause(desk.member, report)

    scheduler._catch_up(stale, desk.at("03-05 00:00").now)

    assert (begun(report), Report.objects.get().next_at) == ([], None)


def test_a_report_that_cannot_begin_loses_nothing_and_stops_no_other(desk, monkeypatch, caplog):
    bad, good, begin = desk.report("daily at 7"), desk.report("daily at 8"), editions.begin

    def breaking(report, cause, *, due_at):
        begin(report, cause, due_at=due_at)
        assert (report, due_at.day) != (bad, 2)

    with monkeypatch.context() as patch:
        patch.setattr(editions, "begin", breaking)
        desk.at("03-02 12:00").tick()
    assert (begun(bad), begun(good)) == ([], ["03-01 08:00", "03-02 08:00"])
    assert str(bad.id) in caplog.text

    desk.tick()
    assert begun(bad) == ["03-01 07:00", "03-02 07:00"]


def test_a_schedule_that_can_no_longer_be_read_says_so_and_can_be_mended(desk):
    report = desk.report("daily")
    Report.objects.update(timetable=report.timetable.replace('"holidays":""', '"holidays":"YU"'))

    desk.at("03-02 12:00").tick()
    edition = report.editions.get()
    desk.edit(report, holidays="RS")
    desk.at("03-03 12:00").tick()

    assert edition.status == Edition.Status.FAILED
    assert "no longer scheduled. No public holidays are known for 'YU'" in edition.reason
    assert begun(report) == ["03-01 08:00", "03-03 08:00"]


def test_a_flood_runs_the_latest_and_records_the_rest(desk):
    report = desk.at("03-01 00:30").report("hourly")

    desk.at("2027-03-01 00:30").tick()

    record, *late = report.editions.order_by("due_at")
    assert [one.status for one in late] == [Edition.Status.WORKING] * 31
    assert begun(report)[1::30] == ["02-27 18:00", "03-01 00:00"]
    assert record.status == Edition.Status.FAILED
    assert "8,729 occurrences from 1 March 2026 at 01:00 to 27 February 2027 at 17:00" in record.reason


def test_a_pause_skips_what_falls_in_it_and_keeps_what_was_due(desk):
    report = desk.report("daily")

    services.pause(desk.at("03-01 12:00").member, report)
    desk.at("03-03 12:00").tick()
    desk.edit(report, schedule="daily at 9am")
    services.resume(desk.at("03-04 12:00").member, report)
    desk.at("03-05 12:00").tick()

    assert begun(report) == ["03-01 08:00", "03-05 09:00"]


@pytest.mark.parametrize("end", ["delete", "unschedule"])
def test_nothing_runs_once_it_is_deleted_or_has_no_schedule(desk, end):
    report = desk.report("daily")

    services.delete(desk.member, report) if end == "delete" else desk.edit(report, schedule="")
    desk.at("04-01 00:00").tick()

    assert begun(report) == []


@pytest.mark.parametrize("ticking", [True, False], ids=["running", "down"])
@pytest.mark.parametrize(
    ("schedule", "change", "expected"),
    [
        ("Mondays at 9am", {"schedule": "Fridays at 9am"}, "03-02 09:00|03-06 09:00"),
        ("Mondays at 9am", {"schedule": "Mondays at 5pm"}, "03-02 09:00|03-09 17:00"),
        (
            "Mondays at 9am",
            {"schedule": "Mondays at 9am and 5pm"},
            "03-02 09:00|03-02 17:00|03-09 09:00|03-09 17:00",
        ),
        ("Mondays at 5pm", {"schedule": "Mondays at 9am"}, "03-02 17:00|03-09 09:00"),
        ("Mondays at 5pm", {"schedule": "Mondays at 3pm"}, "03-02 15:00|03-09 15:00"),
        ("Mondays at 9am", {"time_zone": "America/New_York"}, "03-02 09:00|03-09 13:00"),
        ("Mondays at 5pm", {"time_zone": "America/New_York"}, "03-02 22:00|03-09 21:00"),
        ("Mondays at 5pm", {"time_zone": "Asia/Tokyo"}, "03-02 08:00|03-09 08:00"),
        ("Mondays at 9am", {"time_zone": "Asia/Tokyo"}, "03-02 09:00|03-09 00:00"),
        ("Mondays at 9am", {"currency": "EUR"}, "03-02 09:00|03-09 09:00"),
        ("WD5 of the quarter", {"calendar__first_month": "3"}, "03-06 08:00"),
    ],
)
def test_a_change_at_noon_on_monday_neither_doubles_nor_loses(desk, ticking, schedule, change, expected):
    report = desk.report(schedule)
    desk.at("03-02 12:00")
    if ticking:
        desk.tick()

    desk.edit(report, **change) if "schedule" in change else desk.settings(**change)
    if ticking:
        desk.tick()
    desk.at("03-10 00:00").tick()

    assert begun(report) == expected.split("|")


def test_each_missed_occurrence_goes_by_the_zone_of_its_time(desk):
    report = desk.report("daily at 9am")

    desk.at("03-01 12:00").settings(time_zone="Europe/Paris")
    desk.at("03-02 12:00").settings(time_zone="America/New_York")
    desk.at("03-03 23:00").tick()

    assert begun(report) == ["03-01 09:00", "03-02 08:00", "03-03 14:00"]


def test_the_next_periods_are_those_of_the_pinned_calendar(desk):
    report = desk.report("monthly on the 15th")
    desk.settings(calendar__pattern="4-4-5")
    workspace, setup = desk.member.workspace, report.version.setup

    assert upcoming(workspace, setup, report)[0].periods[0].name == "February 2026"
    assert upcoming(workspace, setup)[0].periods[0].name == "P2 FY26"


def test_the_next_dates_come_with_their_periods_and_are_those_that_run(desk):
    desk.settings(time_zone="Pacific/Auckland")
    report = desk.report("first working day at 7am")
    workspace, setup = desk.member.workspace, report.version.setup

    coming = upcoming(workspace, setup, report, count=3)
    desk.at("05-02 00:00").tick()

    assert [(str(one), *(period.name for period in one.periods)) for one in coming] == [
        ("Monday 2 March 2026 at 07:00 NZDT", "February 2026"),
        ("Wednesday 1 April 2026 at 07:00 NZDT", "March 2026"),
        ("Friday 1 May 2026 at 07:00 NZST", "April 2026"),
    ]
    assert begun(report) == ["03-01 18:00", "03-31 18:00", "04-30 19:00"]
    assert meaning(workspace, setup).endswith("Times are in Pacific/Auckland.")
