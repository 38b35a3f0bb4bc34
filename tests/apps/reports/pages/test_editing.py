"""Making a report and changing it, through its forms."""

from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from django.urls import reverse

from agent.blueprints import registry
from agent.errors import Refused
from agent.saved.record import Method
from apps.blueprints import services as blueprints
from apps.conventions.services import change
from apps.reports import services
from apps.reports.models import Report
from apps.reports.pages import rolling
from apps.runs.services import ask_blueprint
from tests.apps.pages.helpers import as_sent, read
from tests.apps.reports.helpers import PROFIT, begin, make_report

NEW = "/reports/new/profit_and_loss/"
FLUX = PROFIT.model_copy(update={"key": "flux", "title": "Flux", "blueprint": "flux"})


@pytest.fixture(autouse=True)
def in_may(clock):
    clock("2024-05-15T12:00")


def titles(report):
    return [section.title for section in report.version.setup.sections]


def test_one_form_sent_twice_makes_one_report_as_it_was_typed(member, books, visit, send):
    typed = {
        "section-against": "prior year",
        "section-amount": "25,000",
        "section-percent": "7.5%",
        "section-needs": "either",
        "section-points": "0.5",
        "basis": "cash",
        "report-title": "<b>Board</b>",
        "report-schedule": "working day 2 at 9am",
        "report-holidays": "US",
        "report-quiet": "on",
    }
    form = visit(NEW)
    send(NEW, typed, page=form)
    page = send(NEW, typed, page=form)

    report = Report.objects.get()
    [section] = (setup := report.version.setup).sections
    assert (section.parameters, section.period) == ({"source": "books", "basis": "cash"}, "last closed month")
    assert (section.amount, section.percent, section.needs) == (25_000, Decimal("7.5"), "either")
    assert (setup.holidays, setup.quiet, setup.approval, setup.investigate) == ("US", True, False, True)
    assert report.next_at == datetime(2024, 6, 4, 9, tzinfo=UTC)
    assert page.one("h1").text == "<b>Board</b>"
    assert "Tuesday 4 June 2024 at 09:00 UTC, for May 2024" in page.one(".summary").text
    assert "against a year earlier. A move of at least 25,000 or 7.5% is" in page.one(".sections").text
    page = send(reverse("report-section", args=[report.id, section.key]), {"section-title": "Profit"})
    assert "or of 0.5 points in a rate" in page.one(".sections").text


def test_each_mistake_is_beside_its_field_and_nothing_typed_is_lost(books, send):
    typed = {
        "section-title": "Two\tcells",
        "section-period": "March 2024",
        "section-amount": "7,5",
        "section-percent": "-1",
        "currency": "dollars",
        "report-title": "",
        "report-schedule": "every minute",
    }
    page = send(NEW, typed)

    assert {one["id"] for one in page.all(".mistake")} == {f"id_{name}_error" for name in typed}
    assert {name: page.one(f"#id_{name}").attributes.get("value", "") for name in typed} == typed
    assert "Give a rolling period" in page.one("#id_section-period_error").text
    page = send(NEW, {"section-period": "month to date", "section-against": "budget"})
    assert "part of a period cannot be set against" in page.one("#id_section-period_error").text
    assert not Report.objects.exists()


def test_the_dates_are_shown_in_the_workspaces_zone_with_or_without_the_script(client, member, books, send):
    change(member, {"time_zone": "America/New_York"})
    typed = {
        "section-period": "last quarter",
        "section-against": "prior year",
        "report-schedule": "0 9 4 * *",
    }
    page = send(NEW, typed | {"look": ""})
    said = client.get(reverse("report-dates"), typed).json()

    assert said["section-period"] == "Today that is Q1 2024 (1 January to 31 March 2024)."
    assert said["section-against"] == "Today that is Q1 2023."
    assert said["report-schedule"].splitlines()[2] == "Tuesday 4 June 2024 at 09:00 EDT, for Q1 2024"
    assert {name: page.one(f"#id_{name}_dates").text for name in typed} == {
        name: " ".join(text.split()) for name, text in said.items()
    }
    assert not Report.objects.exists()


def test_an_answers_parameters_and_a_blueprints_form_are_carried_over(client, member, books, visit):
    given = {"source": "books", "period": "Q4 2023", "against": "Q4 2022", "min_amount": "50"}
    run = ask_blueprint(member, "flux", given, queue=False)
    url = reverse("new-section", args=["flux"])

    for page in visit(f"{url}?from={run.id}"), read(client.post(url, given | {"carry": ""}, follow=True)):
        sent = as_sent(page.one("form.parts"))
        assert (sent["source"], sent["section-period"]) == (["books"], ["last quarter"])
        assert (sent["section-against"], sent["section-amount"]) == ("prior year", ["50"])
        assert "Q4 2023 has become “last quarter”" in page.one(".notice").text
        assert not {"period", "against", "min_amount"} & sent.keys()


def test_a_fixed_period_becomes_the_rolling_one_of_its_shape(workspace):
    engine = replace(blueprints.browsing(workspace), asked_on=date(2024, 5, 15))
    rolled = {
        "March": "last closed month",
        "last month": "last closed month",
        "2023-11-30": "last closed month",
        "2024-05-15": "today",
        "2023": "last year",
        "January to April 2024": "year to date to last month",
        "February to April 2024": "last 3 months",
        "2024-05-06 to 2024-05-12": "last week",
        "2024-05-01 to 2024-05-10": "last 10 days",
        "last 6 months": "last 6 months",
    }
    assert {typed: rolling.rolled(typed, engine) for typed in rolled} == rolled

    carried = rolling.carry(registry.get("flux"), {"period": "April", "against": "January"}, engine)
    assert "cannot be set against “January”" in carried.changes[-1]
    budget = {"start": "2024-01-01", "end": "2024-03-31", "version": "v2", "by": "department"}
    carried = rolling.carry(registry.get("budget_vs_actual"), budget, engine)
    assert carried.parameters == {"by": "department"}
    assert carried.choices == {"period": "last quarter", "against": "budget", "budget_version": "v2"}


def test_a_saved_blueprint_with_no_dates_has_no_period_to_choose(member, books, visit, send):
    run = ask_blueprint(member, "flux", {"source": "books"}, queue=False)
    saved = blueprints.save(member, run, "Headcount", "", Method((), (), None, date(2024, 5, 1)))

    page = send(next(a["href"] for a in visit("/reports/new/").all("a") if "Headcount" in a.text))

    [section] = Report.objects.get().version.setup.sections
    assert (section.blueprint, section.against, page.one("h1").text) == (saved.name, "nothing", "Headcount")


def test_sections_are_added_edited_moved_and_removed_a_version_at_a_time(member, books, send, press):
    report = make_report(member, schedule="every Monday")
    taken = send(f"{NEW}?report={report.id}")
    assert "has that title" in taken.one("#id_section-title_error").text

    send(f"/reports/new/flux/?report={report.id}", {"report-title": ""})
    key = report.version.setup.sections[1].key
    send(reverse("report-section", args=[report.id, key]), {"section-title": "Moves"})
    method = report.version.method
    press(report, "up", key=key)
    assert titles(report) == ["Moves", "Profit and loss"]
    press(report, "remove", key="profit")
    page = press(report, "remove", key=key)

    assert "at least one section" in page.one(".messages").text
    assert (titles(report), report.version.method) == (["Moves"], method)
    assert page.texts("#versions dd") == [
        f"{member} {did}."
        for did in (
            "removed “Profit and loss”",
            "reordered the sections",
            "changed “Moves”",
            "added “Flux analysis”",
            "set it up",
        )
    ]


def test_a_budgets_versions_are_offered_and_a_wrong_one_is_not_saved(client, member, books, visit, send):
    rows = ["FY23,2023-04-01,2023-05-01", "Board,2024-04-01,2024-05-01", "items,2024-04-01,2024-05-01"]
    (books.journal.parent / "plan.csv").write_text("\n".join(["version,start_date,end_date", *rows, ""]))
    rent = "'Rent' AS account, 'expense' AS account_type, 4.00 AS amount, 'USD' AS currency"
    sql = f"SELECT *, {rent} FROM books.plan"
    books.source.mappings.create(workspace=member.workspace, table="budget_lines", sql=sql)

    url = client.post("/reports/").url
    form = visit(url)
    assert "books has “Board” and “items” for April 2024, so choose one." in form.one(".messages").text
    offered = read(client.get(form.one("#budgets")["data-load"])).all("option")
    assert [one["value"] for one in offered] == ["Board", "FY23", "items"]
    for typed, why in (
        ("", "so choose one"),
        ("board", "There is no version “board”. books has “Board”, “FY23”"),
    ):
        assert why in send(url, {"section-budget_version": typed}, page=form).one(".mistake").text
    assert "against the budget “Board”" in send(url, {"section-budget_version": "Board"}, page=form).text


def test_a_change_of_day_that_skips_or_repeats_a_month_says_so(client, member, cheap, clock, send):
    def saved(schedule):
        return send(url, {"report-schedule": schedule}).texts(".messages .warning")

    clock("2024-04-04T12:00")  # the fourth working day
    report = make_report(member, schedule="WD5")
    url = reverse("report-settings", args=[report.id])
    skipped = "With this change, no scheduled edition covers March 2024. To send it, choose Run and send now."

    typing = client.get(reverse("report-dates"), {"report": report.id, "report-schedule": "WD3"})
    assert typing.json()["report-schedule"].endswith(skipped)
    assert (saved("WD6"), saved("WD3")) == ([], [skipped])
    begin(report, "2024-04-04")
    assert saved("WD5") == [
        "With this change, March 2024 is reported a second time, on Friday 5 April 2024 at 08:00 UTC."
    ]
    assert saved("WD3") == []


def test_an_edit_keeps_a_source_that_is_not_there_just_now(member, cheap, send):
    gone = {"parameters": {"source": "books,down"}, "against": "budget", "budget_source": "plans"}
    report = make_report(member, PROFIT.model_copy(update=gone))

    send(reverse("report-section", args=[report.id, "profit"]), {"section-title": "Profit"})

    assert report.version.setup.sections == (PROFIT.model_copy(update=gone | {"title": "Profit"}),)


def test_an_edit_from_an_outdated_page_is_shown_back_before_it_is_saved(member, books, visit, send, press):
    report = make_report(member, PROFIT, FLUX)
    url = reverse("report-settings", args=[report.id])
    outdated = visit(url)
    press(report, "down", key="profit")

    assert "changed this report after" in press(report, "up", key="profit", seen=1).one(".messages").text
    page = send(url, {"report-title": "Mine"}, page=outdated)
    assert "nothing was saved" in page.one("p.error").text
    assert str(report) == "Month end"

    send(url, page=page)
    assert (str(report), titles(report)) == ("Mine", ["Flux", "Profit and loss"])


def test_another_analyst_may_only_read_and_preview(client, member, books, press, django_user_model):
    report = make_report(member, PROFIT, FLUX, schedule="every Monday")
    other = member.workspace.members.create(user=django_user_model.objects.create_user("bo"), role="analyst")
    client.force_login(other.user)

    for do in "pause", "resume", "repin", "delete", "remove", "by_hand", "test":
        page = press(report, do, key="flux")
        assert "or an owner of the workspace may do that" in page.one(".messages").text, do
    assert page.texts(".tools button") == ["Preview"]
    here = report.get_absolute_url()
    for url in f"{here}settings/", f"{here}sections/flux/", f"{NEW}?report={report.id}":
        assert client.get(url).status_code == 403
    assert client.post(NEW, {"report": report.id}).status_code == 403
    press(report, "preview")

    report.refresh_from_db()
    assert (report.versions.count(), report.paused_at, report.editions.get().asker) == (1, None, other)
    services.pause(member, theirs := make_report(other))
    assert theirs.paused_at


def test_a_report_past_a_limit_is_refused(member, cheap, monkeypatch):
    many = [PROFIT.model_copy(update={"key": str(n), "title": str(n)}) for n in range(21)]
    for sections, setup, refusal in [
        (many, {}, "at most 20 sections"),
        ([PROFIT, FLUX.model_copy(update={"title": "PROFIT AND LOSS"})], {}, "could not tell them apart"),
        ([PROFIT], {"title": "x" * 121}, "longer than 120"),
        ([PROFIT], {"title": "One\u2028Bcc: two"}, "one line"),
        ([PROFIT], {"schedule": "now and then"}, "cannot be a schedule"),
    ]:
        with pytest.raises(Refused, match=refusal):
            make_report(member, *sections, **setup)

    monkeypatch.setattr(services, "MOST_REPORTS", 1)
    first = make_report(member)
    with pytest.raises(Refused, match="at most 1 reports"):
        make_report(member)
    services.delete(member, first)
    make_report(member)
