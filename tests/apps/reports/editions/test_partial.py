"""An edition that is held because its file stops short, from then until its period is put right."""

import csv
import io
from dataclasses import replace

import pytest

from agent.errors import Refused
from apps.reports.delivery import delivering, handing
from apps.reports.editions import editions, pieces
from apps.reports.pages import history, trend
from apps.reports.templatetags.delivery import troubles
from tests.apps.reports.editions import sums
from tests.apps.reports.helpers import begin, make_report, run_edition


@pytest.fixture
def report(member, books, cheap, monkeypatch):
    """Its May has the rent and, until they are posted, no sales."""
    books.post("2024-05-01", "Rent", "expense", 410)
    whole = pieces.findings_of

    def findings(*given):
        found = whole(*given)
        return replace(found, short=() if all(one.now for one in found.figures) else ("It stops short.",))

    monkeypatch.setattr(pieces, "findings_of", findings)
    return make_report(member)


def remarks(report):
    return trend.trends_of(report, report.version.setup, history.Pins(report.workspace))[0].remarks


def test_it_cannot_follow_the_whole_figures_and_is_not_restated_by_them(member, books, report, client):
    held = run_edition(report, "2024-06-03")
    assert remarks(report) == ["The edition for May 2024 said that its figures may be partial."]
    assert [one.subject for one in troubles(member)] == ["Needs approval: Month end"]
    books.post("2024-05-28", "Sales", "income", -2000)

    whole = run_edition(report, "2024-06-04")

    assert (whole.notices, delivering.released(whole), remarks(report)) == ([], True, [])
    assert delivering.awaited_without_messages(member.workspace) == []
    with pytest.raises(Refused, match="can only be declined"):
        delivering.decide(member, held, approved=True)
    client.force_login(member.user)
    page = client.get(held.get_absolute_url()).text
    assert whole.get_absolute_url() in page and "Approve and release" not in page
    delivering.decide(member, held, approved=False)
    assert not troubles(member)
    assert "Try again and send" in client.get(held.get_absolute_url()).text


def test_once_declined_it_can_be_made_again_for_its_own_period(member, books, report, client):
    held = run_edition(report, "2024-06-03")
    with pytest.raises(Refused, match="failed or was declined"):
        editions.try_again(member, held)
    delivering.decide(member, held, approved=False)
    books.post("2024-05-28", "Sales", "income", -2000)

    again = editions.finish(editions.try_again(member, held, queue=False))

    assert sums.amounts(again) == ("May 2024", {"Rent": -410, "Sales": 2000})
    assert again.notices == [
        "This edition replaces the one of 3 June 2024 at 08:00 UTC, which was not approved. It covers the "
        "same period."
    ]
    client.force_login(member.user)
    saved = client.get(f"{again.get_absolute_url()}report.csv").getvalue().decode("utf-8-sig")
    rows = [row for row in csv.DictReader(io.StringIO(saved)) if row["column"] == "now"]
    assert [(row["value"], row["material"], row["favourable"]) for row in rows] == [
        ("-410.00", "FALSE", ""),
        ("2000.00", "TRUE", ""),
    ]


def test_that_it_was_held_up_comes_after_that_it_may_be_partial(report, monkeypatch, clock):
    clock("2024-06-03 08:00")
    edition = begin(report, "2024-06-03", "schedule")
    with monkeypatch.context() as down:
        down.setattr(handing, "hand", lambda *_: None)
        sums.step(edition)
        editions.advance(edition.id, queue=False)
    clock("2024-06-03 08:40")

    partial, late = editions.finish(edition).notices

    assert "may be partial" in partial and late.startswith("This edition is late by 40 minutes.")
