from contextlib import suppress
from datetime import date, timedelta
from unittest.mock import Mock

import pytest
from django.utils import timezone

from agent.errors import Refused
from apps.reports import services, tasks
from apps.reports.delivery import delivering, destinations, handing
from apps.reports.editions import contents, editions, notices, pieces, turns
from apps.runs.cancelling import cancel
from apps.runs.tasks import advance_run
from apps.sources.upkeep import disconnect
from connectors.core.errors import RetryAt, SourceError
from connectors.core.silence import silence
from tests.apps.reports.editions.sums import amounts, section, step
from tests.apps.reports.helpers import begin, make_report, run_edition

pytestmark = pytest.mark.usefixtures("cheap")
ERP = section("billing", "erp.lines")


class Killed(BaseException):
    pass


def owner_was_told(edition):
    return [one.subject for one in edition.deliveries.filter(alarm=True)] == ["Failed: Month end"]


def test_an_occurrence_or_a_click_begins_one_edition_and_nothing_runs_yet(member):
    report, due = make_report(member), timezone.now()
    elsewhere = due.astimezone(timezone.get_fixed_timezone(-300))

    scheduled = {editions.begin(report, "schedule", due_at=at) for at in (due, elsewhere)}
    clicked = {editions.begin(report, "preview", click=click) for click in ("a", "a", "b")}

    assert (len(scheduled), len(clicked), member.runs.count()) == (1, 2, 0)


def test_a_late_edition_keeps_to_its_period_in_the_workspaces_zone_and_says_how_late_it_is(member, clock):
    member.workspace.time_zone = "Pacific/Kiritimati"
    member.workspace.save()
    report = make_report(member)
    clock("2024-05-02 14:30")

    due = timezone.now().replace(month=3, day=31, hour=11, minute=0, second=0, microsecond=0)
    edition = editions.finish(editions.begin(report, "schedule", due_at=due, queue=False))

    assert amounts(edition) == ("March 2024", {"Rent": -410, "Sales": 1500})
    assert notices.lateness(edition) // timedelta(minutes=1) == (32 * 24 + 3) * 60 + 30
    assert edition.notices[0].startswith(
        "This edition is late by 32 days and 3 hours. It was due on 1 April 2024 at 01:00"
    )


def test_sections_read_afresh_but_share_one_fetch(member, vendor):
    report = make_report(member, ERP, section("again", "erp.lines"))
    run_edition(report, cause="preview")
    vendor.sales["s2"] = ("2024-03-10", 730)

    edition = begin(report)
    step(edition)
    vendor.sales["s2"] = ("2024-03-10", 999)
    editions.finish(edition)

    assert [amounts(edition, n)[1] for n in (0, 1)] == [{"Sales": 730}] * 2
    assert (vendor.fetches, edition.notices) == (2, [])


def test_a_file_that_changes_between_two_sections_is_named(member, books):
    edition = begin(make_report(member, section("one"), section("two")))
    step(edition)
    books.post("2024-03-05", "Rent", "expense", 5)

    assert editions.finish(edition).notices == [
        "books.journal changed while this edition was being made, so its sections may not agree."
    ]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda erp: setattr(erp, "fault", SourceError("The key was refused.")), "The key was refused."),
        (lambda erp: disconnect(erp.row), "The source erp was disconnected."),
        (
            lambda erp: setattr(erp, "warnings", (silence("ERP", "the shop", date(2024, 3, 31)),)),
            "erp.lines is stale. ERP has not heard from the shop since 2024-03-31.",
        ),
        (
            lambda erp: setattr(
                erp, "fault", RetryAt("No requests are left.", timezone.now() + timedelta(hours=9))
            ),
            "No requests are left. It could not finish within the limit of 2 hours.",
        ),
    ],
)
def test_one_broken_section_fails_the_whole_edition_and_its_owner_is_told(member, vendor, spoil, cause):
    edition = begin(make_report(member, ERP, section("never")))
    spoil(vendor)

    step(edition)
    step(edition)

    assert edition.reason.startswith("The section “Billing” could not be made.")
    assert cause in edition.reason
    assert owner_was_told(edition)
    assert [piece.run.finished for piece in edition.pieces.all()] == [True]
    with pytest.raises(Refused, match="failed, so it has no figures"):
        contents.pack_of(edition)


def test_a_source_that_fell_silent_after_the_period_does_not_fail_it(member, vendor):
    vendor.warnings = (silence("ERP", "the shop", date(2024, 4, 1)),)

    assert run_edition(make_report(member, ERP)).status == "ready"


def test_an_outage_is_waited_out_for_two_hours_of_tieouts_own_time(member, vendor, clock):
    clock("2024-04-03 08:00")
    vendor.fault = RetryAt("The ERP is away.")
    edition = begin(make_report(member, ERP))
    step(edition)

    clock("2024-04-03 12:00")  # Tieout was down
    step(edition)
    assert edition.status == "working"

    edition.pieces.update(waited=timedelta(hours=1, minutes=58))
    clock("2024-04-03 12:03")
    step(edition)
    assert "The ERP is away. It could not finish within the limit of 2 hours." in edition.reason


def test_a_command_waits_only_as_long_as_it_is_allowed(member, vendor, settings):
    settings.TIEOUT_MAX_WAIT, vendor.fault = 0, RetryAt("The ERP is away.")

    report = make_report(member, ERP)
    assert "away. This outlasts TIEOUT_MAX_WAIT" in run_edition(report).reason

    scheduled = begin(report, "2024-04-02", "schedule")
    assert run_edition(report).reason.startswith("An earlier edition is still waiting. The ERP is away.")
    scheduled.refresh_from_db()
    assert scheduled.status == "working"


def test_a_deleted_reports_edition_goes_no_further(member):
    edition = begin(make_report(member))
    editions.advance(edition.id)
    services.delete(member, edition.report)

    assert (editions.finish(edition).status, edition.pieces.get().run.status) == ("failed", "cancelled")


def test_a_cancelled_edition_is_tried_again_once_for_the_same_period(member):
    failed = begin(make_report(member), cause="schedule")
    editions.advance(failed.id)
    cancel(member, failed.pieces.get().run)
    assert editions.finish(failed).reason.endswith("Its run was cancelled by ada.")

    [again] = {editions.try_again(member, failed) for _ in range(2)}

    assert amounts(editions.finish(again))[0] == "March 2024"
    assert again.notices[0].startswith("This edition replaces the one of 3 April 2024 at 08:00 UTC")
    with pytest.raises(Refused, match="Only an edition that failed"):
        editions.try_again(member, again)


def test_a_fault_of_our_own_fails_it(member, monkeypatch):
    monkeypatch.setattr(pieces, "findings_of", lambda *_: 1 / 0)

    edition = run_edition(make_report(member))

    assert (edition.reason, owner_was_told(edition)) == (editions.OWN_FAULT, True)


def test_it_is_quiet_only_if_asked_and_nothing_is_material_and_every_check_holds(member, books, monkeypatch):
    quiet, loud = make_report(member, quiet=True), make_report(member)

    def status(report, on, cause="preview"):
        return run_edition(report, on, cause).status

    assert [status(quiet, "2024-04-03"), status(loud, "2024-05-03")] == ["ready", "ready"]
    assert [status(quiet, "2024-05-03", cause) for cause in ("test", "by_hand")] == ["quiet", "ready"]
    with monkeypatch.context() as stopped:
        stopped.setattr("agent.variance.key_figure.Findings.of_coverage", ("The records end early.",))
        assert status(quiet, "2024-05-03") == "ready"

    checked = make_report(member, section("checked"), quiet=True)
    with books.journal.open("a") as file:
        file.write("J99,2024-04-09,Bank,asset,1.00,USD\n")
    unbalanced = run_edition(checked, "2024-05-04", "schedule")
    assert (unbalanced.status, unbalanced.notices[0]) == (
        "ready",
        "A check did not hold in “Checked”: Debits equal credits.",
    )


def test_editions_take_turns_and_only_a_few_are_scheduled_at_once(member, monkeypatch, woken):
    monkeypatch.setattr(turns, "MOST_AT_ONCE", 1)
    report, other = make_report(member), make_report(member)
    april, march = (begin(report, on, "schedule") for on in ("2024-05-03", "2024-04-03"))
    crowded, preview = begin(other, "2024-04-04", "schedule"), begin(report, cause="preview")

    turns.sweep()
    turns.sweep()
    assert sorted(woken) == sorted(("reports.advance", str(one.id)) for one in (march, crowded, preview))
    for edition in april, march, march, crowded, preview:
        editions.advance(edition.id)
    assert [one.pieces.count() for one in (april, march, crowded, preview)] == [0, 1, 0, 1]

    editions.finish(april)
    march.refresh_from_db()
    assert march.handed_at < april.started_at


def test_the_end_of_a_run_wakes_its_edition(member, woken):
    edition = begin(make_report(member))
    tasks.advance(str(edition.id))
    run_id = str(edition.pieces.get().run_id)

    for _ in range(2):
        tasks._wake_the_edition(sender=advance_run, args=[run_id])
        step()

    assert woken == [("reports.advance", str(edition.id))]


def test_two_workers_that_read_one_section_at_once_start_the_next_once(member, monkeypatch):
    edition, real = begin(make_report(member, section("one"), section("two"))), pieces.findings_of
    step(edition)

    def overtaken(*given):
        monkeypatch.setattr(pieces, "findings_of", real)
        editions.advance(edition.id)
        return real(*given)

    monkeypatch.setattr(pieces, "findings_of", overtaken)
    editions.advance(edition.id)

    assert [(one.section, one.settled) for one in edition.pieces.all()] == [("one", True), ("two", False)]
    assert member.runs.count() == 2


def test_a_kill_between_starting_a_run_and_noting_it_leaves_no_stray_run(member, monkeypatch):
    edition = begin(make_report(member))
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(pieces, "add", Mock(side_effect=Killed))
        editions.advance(edition.id)

    assert (editions.finish(edition).status, member.runs.count()) == ("ready", 1)


def test_after_a_long_interruption_it_starts_again_on_new_records_and_is_late(member, vendor, clock):
    clock("2024-04-03 08:00")
    edition = begin(make_report(member, ERP), cause="schedule")
    step(edition)
    vendor.sales["s2"] = ("2024-03-10", 730)

    clock("2024-04-05 09:00")

    assert amounts(editions.finish(edition))[1] == {"Sales": 730}
    assert edition.notices[0].startswith("This edition is late by 2 days and 1 hour.")


def test_one_that_ends_just_before_a_downtime_says_that_it_is_late(member, monkeypatch, clock):
    clock("2024-04-03 08:00")
    report = make_report(member)
    destinations.add(member, report, "email", "cfo@acme.example")
    edition = begin(report, cause="schedule")
    with monkeypatch.context() as down:
        down.setattr(handing, "hand", lambda *_: None)
        step(edition)
        editions.advance(edition.id, queue=False)
    edition.refresh_from_db()
    assert (edition.status, edition.notices) == ("ready", [])

    clock("2024-04-03 08:40")

    [said] = editions.finish(edition).notices
    assert said.startswith(
        "This edition is late by 40 minutes. It was due on 3 April 2024 at 08:00 UTC, began"
    )
    assert b"is late by 40 minutes" in bytes(edition.deliveries.get().payload)


def test_a_hand_over_that_keeps_dying_is_claimed_and_then_fails_the_edition(member, monkeypatch, clock):
    tries, real = [], delivering.hand_over

    def deadly(edition, **options):
        if edition.status == "failed":
            return real(edition, **options)
        tries.append(edition.id)
        raise Killed if len(tries) % 2 else MemoryError

    monkeypatch.setattr(delivering, "hand_over", deadly)
    clock("2024-04-03 08:00")
    edition = begin(make_report(member))
    step(edition)

    for hour in range(9, 16):
        clock(f"2024-04-03 {hour:02}:00")
        for _ in range(2):
            with suppress(Killed):
                editions.advance(edition.id)
        assert len(tries) == min(hour - 8, handing.MOST_TRIES)

    edition.refresh_from_db()
    assert (edition.status, edition.reason, owner_was_told(edition)) == ("failed", handing.UNSENT, True)
