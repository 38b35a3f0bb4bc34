"""The list, a report's page with its history and trend, and an edition's page."""

from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.conventions.services import change
from apps.reports import services
from apps.reports.delivery import delivering, destinations
from apps.reports.editions import editions, rechecks
from apps.reports.models import Edition, Handover, Report
from apps.reports.pages import history, trend, views
from tests.apps.pages.helpers import read
from tests.apps.reports.editions.sums import section
from tests.apps.reports.helpers import MAPPING, begin, make_report, run_edition
from tests.apps.runs.threads import answer

SALES = section("sales")


def table(page):
    return [row.texts("th") + row.texts("td") for row in page.one("#trend-1").all("tr")]


def test_the_empty_list_offers_a_pack_of_what_the_sources_can_feed(client, visit, request):
    assert visit("/reports/").texts(".empty h2") == ["Nothing is connected yet"]
    assert "No source has" in read(client.post("/reports/", follow=True)).one(".messages").text
    request.getfixturevalue("books")

    assert visit("/reports/").texts(".empty strong") == ["Profit and loss", "Burn and runway"]
    assert client.post("/reports/").url == client.post("/reports/").url
    [row] = visit("/reports/").all("tbody tr")
    assert "Month-end pack 2 sections. The 3rd working day of each calendar month, at 08:00." in row.text


def test_pause_resume_repin_and_delete(member, cheap, clock, visit, press):
    clock("2024-05-15T12:00")
    report = make_report(member, SALES, schedule="every Monday at 7am")

    assert "Paused since 15 May 2024" in press(report, "pause").text
    assert Report.objects.get().next_at is None
    clock("2024-05-22T12:00")
    press(report, "resume")
    assert Report.objects.get().next_at == datetime(2024, 5, 27, 7, tzinfo=UTC)
    assert not report.editions.exists()

    change(member, {"currency": "EUR"})
    page = visit(report.get_absolute_url())
    assert "a change to the settings" in page.one("#drift").text
    assert "no reporting currency" in page.one("#method").text
    page = press(report, "repin")
    assert not page.all("#drift") and "reporting currency EUR" in page.one("#method").text

    assert press(report, "delete").all(".empty")
    assert not visit(report.get_absolute_url()).all("main button")
    assert "has been deleted" in press(report, "preview").one(".messages").text


def test_a_double_click_begins_one_edition_whose_page_follows_it(client, member, cheap, clock, press, visit):
    clock("2024-04-03T08:00")
    report = make_report(member, SALES, section("again"))
    to = destinations.add(member, report, "email", "cfo@acme.example")
    assert "It covers March 2024, and goes to cfo@" in visit(report.get_absolute_url()).one("#sending").text
    for do in "by_hand", "by_hand", "test", "test", "preview", "preview":
        page = press(report, do, click="one", destination=to.id)
    assert sorted(report.editions.values_list("cause", "test_to")) == [
        ("by_hand", None),
        ("preview", None),
        ("test", to.id),
    ]

    preview, held = report.editions.get(cause="preview"), {"If-None-Match": page.one("#run")["data-poll"]}
    url = preview.get_absolute_url()
    assert page.texts(".steps li") == ["Sales", "Again"]
    assert client.get(url, headers=held).status_code == 304
    editions.finish(preview)

    page = read(client.get(url, headers=held))
    assert "data-poll" not in page.one("#run").attributes
    assert page.one("h1").text == "Month end: March 2024"
    assert page.texts("#contents th.grow a") == ["Sales", "Again"]
    assert "journal.csv:" in visit(page.link("$1,500.00")).text
    assert page.link("Excel") == f"{url}report.xlsx"
    assert not visit(report.get_absolute_url()).all("#trends")


def test_a_failed_edition_shows_its_cause_and_no_figure(client, member, cheap, books, visit):
    report = make_report(member, SALES, section("broken", table="books.later"))
    failed = run_edition(report, cause=Edition.Cause.SCHEDULE)

    page = visit(failed.get_absolute_url())
    assert "The section “Broken” could not be made" in page.one("div.error").text
    assert "1,500" not in page.text and not page.all("a.figure") and not page.all(".tools")
    assert visit("/reports/").link("The latest edition failed") == failed.get_absolute_url()
    page = visit(report.get_absolute_url())
    assert not page.all("#trends") and "material" not in page.one("#history").text
    assert "March 2024 Late by" in page.one("#history").text

    (books.journal.parent / "later.csv").write_text(books.journal.read_text())
    again = client.post(failed.get_absolute_url()).url
    assert client.post(failed.get_absolute_url()).url == again
    assert visit(failed.get_absolute_url()).link("Open the next try") == again
    assert not visit("/reports/").all(".needs")


def test_the_trend_has_a_point_a_period_and_marks_what_is_not_alike(member, cheap, books, visit, monkeypatch):
    def queries():
        with CaptureQueriesContext(connection) as made:
            pins = history.Pins(member.workspace)
            trend.trends_of(report, setup, pins)
            [history.line_of(one, pins) for one in history.with_details(report.editions.all())]
        return len(made)

    monkeypatch.setattr(rechecks, "PERIODS", 1)
    monkeypatch.setattr(views, "EDITIONS_TO_A_PAGE", 3)
    books.post("2024-05-10", "Sales", "income", -1700)
    report = make_report(member, SALES)
    setup = report.version.setup
    run_edition(report, "2024-02-03")
    books.post("2024-01-15", "Rent", "expense", 25)
    restating = run_edition(report, "2024-03-03")
    few = queries()
    monkeypatch.setattr(rechecks, "start_next", lambda *_: None)
    books.map(f"{MAPPING} WHERE amount <> 0")
    services.repin(member, report, seen=1)
    run_edition(report, "2024-06-03")
    books.post("2024-05-11", "Sales", "income", -50)
    books.journal.write_text(books.journal.read_text().replace("USD", "EUR"))
    run_edition(report, "2024-06-10")

    page = visit(report.get_absolute_url())
    assert table(page) == [
        ["Figure", "May 2024New method", "Missing", "February 2024", "January 2024"],
        ["Rent", "no data", "no data", "−$400.00", "−$425.00Restated from −$400.00"],
        ["Sales", "€1,750.00New currency", "no data", "$1,000.00", "$1,000.00"],
    ]
    assert "no figures for the periods between February 2024 and May 2024" in page.one("#trends").text
    # Rent's two months are joined, and the euros do not share a scale with the dollars.
    assert [(len(one.all("circle")), len(one.all("line"))) for one in page.all("svg")] == [(2, 1), (1, 0)]
    assert "425.00" in visit(page.one("a.restated")["href"]).one(".amount").text
    assert queries() == few
    assert len(page.all("#history tbody tr")) == 3
    assert visit(page.link("Next").partition("#")[0]).texts("#history td a") == ["January 2024"]

    page = visit(restating.get_absolute_url())
    assert page.texts(".notice")[0].startswith("Restated")
    assert page.texts("#annex-1 a.figure") == ["−$400.00", "−$425.00"]
    assert "journal.csv:" in page.one("#annex-2").text


@pytest.mark.parametrize(("schedule", "gap"), [("WD3", True), ("WD3 of February and May", False)])
def test_periods_that_overlap_have_a_gap_where_the_schedule_had_an_edition(
    member, cheap, monkeypatch, schedule, gap
):
    monkeypatch.setattr(rechecks, "start_next", lambda *_: None)
    report = make_report(member, section("sales", period="year to date to last month"), schedule=schedule)
    for day in "2024-02-05", "2024-05-03":
        run_edition(report, day)

    [found] = trend.trends_of(report, report.version.setup, history.Pins(member.workspace))

    assert [column.after_gap for column in found.columns] == [False, gap]


def test_an_edition_that_awaits_approval_is_listed_and_leaves_the_trend_if_declined(member, cheap, visit):
    report = make_report(member, SALES, approval=True)
    edition = run_edition(report)
    begin(report, "2024-05-03")
    assert visit("/reports/").link("1 edition awaits approval") == edition.get_absolute_url()
    page = visit(report.get_absolute_url())
    assert page.texts("#history .state") == ["Running", "Ready", "Needs approval"]
    assert table(page)[0] == ["Figure", "March 2024"]

    delivering.decide(member, edition, approved=False, queue=False)

    page = visit(report.get_absolute_url())
    assert page.texts("#history .state")[-1] == "Declined"
    assert not page.all("#trends") and not page.all("#needs")


def test_the_list_says_what_became_of_each_report_in_as_many_queries_for_any_number(member, cheap, visit):
    def add():
        report = make_report(member, SALES, approval=True, schedule="WD3")
        destinations.add(member, report, "email", "cfo@acme.example")
        edition = begin(report)
        Edition.objects.filter(id=edition.id).update(status="ready")
        Handover.objects.create(workspace=member.workspace, edition=edition, approved=False)
        with CaptureQueriesContext(connection) as made:
            assert "Declined" in visit("/reports/").all("tbody tr")[-1].text
        return len(made)

    assert add() == add()


def test_an_investigation_follows_its_section_and_is_marked_as_a_models(member, cheap, model, visit):
    model(answer("Sales were {{sums[account=Sales].now}}."))

    page = visit(run_edition(make_report(member, SALES)).get_absolute_url())

    assert [one["class"] for one in page.all("section") if "part-" in one.attributes.get("id", "")] == [
        "chapter",
        "investigation",
    ]
    assert page.one(".investigation").text.startswith("Investigated by a model.")
    assert page.texts(".investigation h2")[0] == "Why did Sales move?"
    assert page.texts(".investigation a.figure") == ["$1,500.00"]
