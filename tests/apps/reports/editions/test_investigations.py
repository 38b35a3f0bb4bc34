from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.urls import reverse

from agent.errors import Refused
from apps.reports.editions import contents, editions, investigations
from apps.runs import follow_ups, inbox, services
from apps.usage.models import Caps
from tests.apps.reports.editions.sums import section, step
from tests.apps.reports.helpers import MAPPING, begin, make_report, run_edition
from tests.apps.runs.threads import answer, figures, query, told, work
from tests.servers.messages import Error, MessagesServer, call

pytestmark = pytest.mark.usefixtures("cheap")
SALES = answer("Sales were {{sums[account=Sales].now}}.")
EVERY_ACCOUNT = section("profit", amount=1)


@pytest.fixture
def model(monkeypatch):
    with ExitStack() as servers:

        def play(*script):
            server = servers.enter_context(MessagesServer(script))
            for name, value in {**server.environment, "TIEOUT_REVIEW": "off"}.items():
                monkeypatch.setenv(name, value)
            return server

        yield play


def test_it_cites_the_sections_results_under_the_same_pin_and_can_neither_ask_nor_send(member, books, model):
    report = make_report(member, section("profit"), section("other", amount=1000))
    books.map(f"{MAPPING} WHERE false")
    server = model(
        call("ask_user", question="Which sales?"),
        call("send", to=["cfo@example.com"]),
        query("rent", "SELECT sum(amount) AS amount FROM books.ledger_lines WHERE account = 'Rent'"),
        answer("Sales were {{sums[account=Sales].now}}, and all rent {{rent.amount}}."),
    )

    edition = run_edition(report)

    titles = [part.title for part in contents.pack_of(edition).parts]
    run = edition.pieces.get(role="investigation").run
    assert titles == ["Profit", "Investigated by a model: Why did Sales move?", "Other"]
    assert (figures(run), server.rejections, run.deliveries.count()) == (["$1,500.00", "$1,620.00"], [], 0)
    assert ["A report started this run" in text for text in told(run)[:2]] == [True, True]
    assert "Nobody can reply" in repr(server.calls[0])


def test_a_preview_spends_nothing_unless_it_is_asked_to(member, model, client):
    report, server = make_report(member), model(SALES)

    assert run_edition(make_report(member, investigate=False)).notices == []
    assert run_edition(report, cause="preview").notices == [
        "The model did not look into 1 material variance. A preview or a test spends on it only when asked "
        "to."
    ]
    assert server.calls == []
    client.force_login(member.user)
    client.post(f"{report.get_absolute_url()}?investigate", {"do": "preview"})
    asked = report.editions.filter(status="working")
    asked.update(due_at=report.editions.last().due_at)
    assert len(contents.pack_of(editions.finish(asked.get())).parts) == 2


def test_one_that_fails_and_those_past_the_limit_are_noted(member, model, monkeypatch):
    monkeypatch.setattr(investigations, "MOST", 2)
    model(Error(400), SALES)

    edition = run_edition(make_report(member, EVERY_ACCOUNT, section("other")))

    failed, left_out = edition.notices
    assert failed.startswith("The model's investigation of this is left out: Why did Rent move? ")
    assert (
        left_out
        == "The model did not look into 1 material variance. An edition has at most 2 investigations."
    )
    assert [piece.section for piece in contents.shown_pieces(edition)] == ["profit", "other", "other"]


def test_a_model_that_is_away_does_not_hold_the_edition_up(member, model):
    model(*[Error(529)] * 5)
    edition = begin(make_report(member, EVERY_ACCOUNT))
    step(edition)
    step(edition)
    with pytest.raises(Refused, match="takes no message"):
        inbox.steer(member, edition.pieces.last().run, "Say that all is well.")
    edition.pieces.filter(role="investigation").update(waited=timedelta(minutes=20))

    editions.advance(edition.id)

    edition.refresh_from_db()
    assert (edition.status, edition.pieces.last().run.status) == ("ready", "cancelled")
    assert edition.notices[0].endswith("It could not finish within the limit of 20 minutes.")
    assert edition.notices[1].endswith("1 material variance. The model did not answer in time.")


def test_the_months_cap_holds(member, model):
    Caps.objects.create(workspace=member.workspace, month_steps=0)
    server = model()

    edition = run_edition(make_report(member))

    assert (edition.status, server.calls) == ("ready", [])
    assert edition.notices[0].startswith("The model did not look into 1 material variance.")
    assert "cap" in edition.notices[0]


def test_a_reports_run_is_unlisted_and_leads_to_its_edition_and_can_be_followed_up(member, model, client):
    edition = run_edition(make_report(member))
    run = edition.pieces.get().run
    model(SALES)
    later = work(follow_ups.follow_up(member, run, "And sales?", queue=False))
    again = work(services.repeat(member, later, click="", queue=False))
    client.force_login(member.user)

    history, page, followed = (
        client.get(path).text for path in ("/history/", run.get_absolute_url(), later.get_absolute_url())
    )

    assert figures(later) == figures(again) == ["$1,500.00"]
    assert (str(run.id) in history, str(later.id) in history) == (False, True)
    assert edition.get_absolute_url() in page and "Run again" in page
    assert "Change the parameters" not in page and "Save as a blueprint" not in followed
    assert "rests on a report" in client.get(reverse("save-blueprint", args=[later.id])).text
