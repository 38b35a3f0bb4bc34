"""What changes while a run waits for a person, or between a question and its follow-up."""

from datetime import timedelta

import pytest
from django.http import QueryDict
from django.utils import timezone
from openpyxl import load_workbook

from agent.definitions import Definition
from agent.storage import Source
from apps.definitions import services as definitions
from apps.runs import inbox, services
from apps.runs.assumptions import assumptions_form
from apps.sources import opening
from apps.sources.services import change_settings
from tests.agent.runs import Billing
from tests.apps.runs.threads import Office, answer, answer_of, figures, query, total, work
from tests.servers.messages import call

ASK = call("ask_user", question="Shall I go on?")
SALES = answer("Sales were {{total.amount}}.")
PAID = query("total", "SELECT sum(amount) AS amount FROM west.charges")


@pytest.fixture
def office(member, tmp_path):
    return Office.open(member, tmp_path)


@pytest.fixture
def vendor(monkeypatch):
    """Puts a vendor in the place of the source west."""

    def connect(freshness=900):
        stand_in, real = Source("west", Billing(), freshness), opening.open_source
        monkeypatch.setattr(
            opening, "open_source", lambda row, *_: stand_in if row.name == "west" else real(row)
        )
        return stand_in.connector

    return connect


@pytest.fixture
def wait(monkeypatch):
    def move_on(**time):
        real = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: real() + timedelta(**time))

    return move_on


def replying(office, meanwhile):
    def working(run):
        assert work(run).status == "waiting"
        meanwhile()
        inbox.reply(office.member, run, text="Yes", queue=False)
        work(run)

    return working


def changed(office, run, values):
    form = assumptions_form(run, QueryDict(values))
    assert form.is_valid(), form.errors
    return office.again(run, form.changes, form.question)


def test_an_answer_after_days_of_waiting_says_what_is_no_longer_current(office, vendor, wait):
    vendor()
    live = query("live", "SELECT count(*) AS n FROM east.subscription_periods WHERE start_date <= $today")
    text = answer("Sales were {{total.amount}} and {{east.amount}}, from {{live.n}} subscriptions.")
    script = [[PAID, live, total("east", "east"), ASK], text]

    run = office.ask(script, working=replying(office, lambda: wait(days=3, minutes=1)))

    assert answer_of(run).notices == (
        "Stale data: west was read 3 days before this answer was given, and may have changed.",
        f"May be out of date (live): it was computed as of {services.engine_for(run).today}.",
    )
    assert office.faults_in_exports(run) == []


def test_a_file_that_changed_during_a_run_is_named_until_it_is_read_again(office):
    grown = query("grown", "SELECT amount * 1.15 AS amount FROM total")
    text = answer("Sales were {{later.amount}}. With 15% growth they would be {{grown.amount}}.")
    script = [[total("east"), ASK], [total("east", "later"), grown], text]
    working = replying(office, lambda: office.add("east", "sales", "Elm,1.00,USD"))

    run = office.ask(script, question="What would 15% growth give?", working=working)

    notice = "May be out of date (total): east.sales has changed."
    assert (figures(run), answer_of(run).notices) == (["$301.30", "$345.35"], (notice,))
    recomputed = changed(office, run, "value-0=20")
    assert notice in answer_of(recomputed).notices
    assert "out of date" not in answer_of(office.again(recomputed)).text


def test_records_read_under_other_settings_are_not_reused_later_in_the_run(office, vendor):
    billing, west = vendor(), office.member.workspace.sources.get(name="west")
    later = query("later", "SELECT sum(amount) AS amount FROM west.charges")
    script = [[PAID, ASK], later, answer("Sales were {{total.amount}}, or {{later.amount}}.")]

    run = office.ask(
        script, working=replying(office, lambda: change_settings(west, {"path": str(office.root)}))
    )

    assert billing.fetches == 2
    assert answer_of(run).notices == ("May be out of date (total): the settings of west have changed.",)


def test_a_definition_that_was_edited_during_a_run_is_named(office):
    def save(rate, seen):
        definitions.save(
            office.member, Definition("commission", f"Commission is {rate} of sales."), seen=seen
        )

    save("8%", 0)
    due = query("due", "SELECT sum(amount) * 0.08 AS amount FROM east.sales")
    script = [[due, ASK], answer("Commission was {{due.amount}}.")]

    run = office.ask(script, working=replying(office, lambda: save("9%", 1)))

    [notice] = answer_of(run).notices
    assert "Version 1 of the definition commission" in notice and "has since been replaced" in notice
    assert office.faults_in_exports(run) == []


def test_a_follow_up_reads_again_a_source_whose_records_may_never_be_reused(office, vendor):
    billing = vendor(freshness=0)
    first = office.ask([PAID, SALES])

    second = office.ask([SALES, PAID, SALES], follows=first)

    assert "west is set never to reuse" in services.events_of(second)[0].earlier
    assert (billing.fetches, answer_of(second).notices) == (2, ())


def test_a_follow_up_says_at_the_top_that_its_records_are_past_their_freshness(office, vendor, wait):
    vendor()
    first = office.ask([PAID, SALES])
    wait(hours=3, minutes=1)

    second = office.ask([SALES], follows=first)

    [notice] = answer_of(second).notices
    assert notice.startswith("Stale data: west was read 3 hours before the question was asked")


def test_a_result_with_the_days_date_typed_in_is_not_held_the_next_day(office, wait):
    today = timezone.now().date()
    live = query("live", f"SELECT count(*) AS n FROM east.subscription_periods WHERE start_date <= '{today}'")
    first = office.ask([[live, total("east")], SALES])
    wait(days=1)

    second = office.ask([SALES], follows=first)

    assert services.engine_for(second).results.names() == ["total"]
    assert f"Question 1, asked on {today}" in services.events_of(second)[0].earlier


@pytest.mark.parametrize("sql", ["", "SELECT * FROM east.sales"])
def test_running_again_does_not_hide_from_a_follow_up_that_a_definitions_words_changed(office, sql):
    if sql:
        definitions.save(office.member, Definition("sales", "Sales are all of them.", sql), seen=0)
    first = office.ask([total("east"), SALES])
    definitions.save(office.member, Definition("sales", "Sales leave out Ash.", sql), seen=int(bool(sql)))

    second = office.ask([answer("These sources cannot tell.")], follows=office.again(first))

    assert services.engine_for(second).results.names() == []


def test_a_number_from_a_message_that_was_changed_on_the_page_is_told_as_it_is_now(office):
    def steered(run):
        inbox.steer(office.member, run, "Make it 20%.")
        work(run)

    grown = query("grown", "SELECT sum(amount) * 1.2 AS amount FROM east.sales")
    script = [grown, answer("With 20% growth, sales would be {{grown.amount}}.")]
    first = office.ask(script, question="What would 15% growth give?", working=steered)
    again = office.again(changed(office, first, "value-1=25"))

    second = office.ask([answer("It would be {{grown.amount}}.")], question="Once more?", follows=again)

    assert figures(again) == figures(second) == ["$375.38"]
    assert "Make it 25%." in services.events_of(second)[0].earlier
    assert office.faults_in_exports(again) == []
    top = [cell.value for cell in load_workbook(office.root / "answer.xlsx")["Answer"]["A"][:3:2]]
    assert top == ["What would 15% growth give?", "Also said in this thread: Make it 25%."]
