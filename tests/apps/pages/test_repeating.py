import pytest
from django.test import Client

from apps.runs import services
from apps.runs.advance import advance
from apps.runs.models import Run
from apps.sources.services import add_source, save_mapping
from tests.apps.pages.helpers import SALES, TOTAL, add_books, ask, read
from tests.servers.messages import call

PLANS = """customer,since,until,mrr,currency
Ash,2024-01-01,,100.00,USD
Birch,2024-01-01,2024-03-15,40.00,USD
"""
MARCH = {"source": "books", "month": "2024-03"}
WHAT_IF = [
    call("query", name="r", sql="SELECT sum(amount) * 0.5 AS amount FROM books.sales"),
    call("answer", text="If that many left, {{r.amount}} would remain."),
]


@pytest.fixture
def plans(workspace, tmp_path):
    columns = "customer AS customer_id, since AS start_date, until AS end_date, mrr, currency"
    source = add_books(workspace, tmp_path, plans=PLANS)
    save_mapping(source, "subscription_periods", f"SELECT {columns} FROM books.plans")


@pytest.fixture
def repeat(client, visit):
    def send(run, **fields):
        started = client.post(run.get_absolute_url(), fields)
        again = run.repeats.first()
        assert started.url == again.get_absolute_url()
        advance(again.id)
        again.refresh_from_db()
        return again, visit(started.url)

    return send


def rows(page):
    return [
        [cell.text for cell in row.children if not isinstance(cell, str)]
        for row in page.all("#figures tbody tr")
    ]


def test_a_repeat_shows_what_moved_with_traces_and_leaves_the_original_alone(
    member, books, tmp_path, visit, repeat
):
    run = ask(member, TOTAL)
    before = list(run.events.values_list("record"))
    (tmp_path / "sales.csv").write_text(SALES.replace("75.00", "80.00").replace("south", "<b>west</b>"))

    again, page = repeat(run)

    assert page.one(".outcome").text == "1 of 1 figure moved. 1 record beneath the figures differs."
    assert rows(page) == [["Amount total", "$1,075.25", "$1,080.25", "+$5.00"]]
    assert page.texts(".changes .edit") == ["amount 75.00 → 80.00", "region south → <b>west</b>"]
    for shown in "$1,075.25", "$1,080.25":
        assert shown in visit(page.one("#figures").link(shown)).one("#trace").text
    assert list(run.events.values_list("record")) == before
    assert page.all(".meta a")[0]["href"] == run.get_absolute_url()
    assert visit(run.get_absolute_url()).one("#repeats a")["href"] == again.get_absolute_url()
    assert visit("/history/").texts("tbody .tag") == ["Run again"]


def test_records_are_paged_with_their_count(member, books, tmp_path, visit, repeat):
    run = ask(member, TOTAL)
    (tmp_path / "sales.csv").write_text(SALES + "".join(f"Elm {n},east,1.00,USD\n" for n in range(30)))

    _, page = repeat(run)

    last = visit(page.one("#records-1").link("Next").partition("#")[0])
    assert "Added 30" in page.one("#records-1 .meta").text
    assert last.texts(".changes code") == [f"sales.csv:{line}" for line in range(30, 35)]


def test_one_form_starts_one_run_with_the_sources_of_the_original(client, member, books, tmp_path, visit):
    run = ask(member, TOTAL)
    add_source(member.workspace, "later", "folder", {"path": str(tmp_path)}, trusted=True)
    url = run.get_absolute_url()
    first, second = (
        {field["name"]: field["value"] for field in visit(url).all(".tools input")} for _ in "12"
    )

    assert client.post(url, first).url == client.post(url, first).url != client.post(url, second).url
    assert [list(again.sources.all()) for again in run.repeats.all()] == [[books], [books]]
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(member.user)
    assert strict.post(url).status_code == 403


def test_a_failed_repeat_says_why_and_cannot_be_repeated(client, member, books, tmp_path, repeat):
    run = ask(member, TOTAL)
    (tmp_path / "sales.csv").unlink()

    again, page = repeat(run)

    assert again.status == Run.Status.FAILED and "nothing is compared" in page.one(".error").text
    assert not page.all(".outcome") and page.link("Back to the earlier answer") == run.get_absolute_url()
    assert "has an answer" in read(client.post(again.get_absolute_url(), follow=True)).text


def test_a_blueprint_words_its_answer_anew(member, plans, tmp_path, repeat):
    run = services.ask_blueprint(member, "mrr_bridge", MARCH, queue=False)
    advance(run.id)
    (tmp_path / "plans.csv").write_text(PLANS + "Cedar,2024-03-05,,65.00,USD\n")

    _, page = repeat(run)

    assert page.texts(".answer p")[0].startswith("MRR rose by $25.00 in March 2024, and closed at $165.00.")
    assert ["closing, amount bridge", "$100.00", "$165.00", "+$65.00"] in rows(page)
    assert rows(page)[0][1:] == ["−$40.00", "$25.00", "+$65.00"]
    assert page.texts(".changes .tag") == ["Added"]


def test_a_blueprint_that_the_model_ran_looks_at_the_data_again(member, plans, tmp_path, repeat):
    said = call("answer", text="MRR fell to {{bridge[movement=closing].amount}}.")
    run = ask(member, [call("run_blueprint", name="mrr_bridge", parameters=MARCH), said])
    again, page = repeat(run)
    assert page.texts(".answer p") == ["MRR fell to $100.00."] and "Holds" in page.text
    assert page.one(".outcome").text.startswith("No figure moved. No record beneath the figures was added")
    (tmp_path / "plans.csv").write_text(PLANS.replace("2024-", "2025-"))

    assert "there is no data for March 2024" in repeat(again)[1].one(".error").text


def test_an_assumption_is_changed_on_the_page(client, member, books, visit, repeat):
    run = ask(member, WHAT_IF, question="What if 50% leave?")
    url = run.get_absolute_url()
    place = visit(url).one("#assumptions select")["name"]

    def mistakes(value, **more):
        page = read(client.post(url, {"recompute": 1, "value-0": value, **more}))
        return " ".join(page.texts("#assumptions .mistake"))

    assert "in digits" in mistakes("20) FROM x --")
    assert "value it has now" in mistakes("50")
    assert "Say what it is" in mistakes("20")
    assert "No number in the SQL is chosen" in mistakes("20", **{place: "leave"})
    assert "valid choice" in mistakes("20", **{place: "gross"})
    assert not run.repeats.exists()

    again, page = repeat(run, **{"recompute": 1, "value-0": "20", place: "rest"})

    assert page.one("h1").text == "What if 20% leave?"
    assert rows(page) == [["Amount r", "$537.63", "$860.20", "+$322.58"]]
    assert (page.one("#edits del").text, page.one("#edits ins").text) == ("0.5", "0.8")
    assert client.get(page.link("Excel workbook")).status_code == 200
    assert rows(repeat(again, **{"recompute": 1, "value-0": "0"})[1])[0][2] == "$1,075.25"


def test_an_answer_that_cites_nothing_offers_to_be_asked_again(member, books, visit):
    run = ask(member, [call("answer", text="These sources cannot tell.")])

    page = visit(run.get_absolute_url())

    assert page.all(".tools button") == []
    assert "figures were computed" not in page.text
    assert page.link("Ask again") == f"/?from={run.id}"
