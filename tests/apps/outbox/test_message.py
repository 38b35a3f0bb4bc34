"""The email itself, and the settings that it is sent with."""

from dataclasses import replace

import pytest
from django.http import HttpResponse

from agent.answer.document import Chart, Grid, GridRow, Heading, Mark, Prose, Span
from agent.errors import Refused
from apps.outbox.message import parsed, part_of
from apps.outbox.settings import mail_server
from tests.apps.outbox.helpers import ANSWER, CFO, TOTAL, held
from tests.apps.pages.helpers import read

MARKUP = '<a href="https://elsewhere.example">Zoë</a>'
HEADERS = ["From", "Message-ID", "To", "Subject", "Date", "Auto-Submitted", "MIME-Version", "Content-Type"]


def html_of(delivery):
    return read(HttpResponse(part_of(delivery.payload, "html").replace("<br>", " ")))


@pytest.mark.parametrize(
    ("question", "subject"),
    [
        ("Sales?\r\nBcc: eve@x.example\r\n\r\nHi", "Sales? Bcc: eve@x.example Hi"),
        ("=?utf-8?q?a=0D=0ABcc:_eve@x.example?=", "= ?utf-8?q?a=0D=0ABcc:_eve@x.example?="),
        ("Umsätze\u2028im\u202e März, 売上 " * 3, ("Umsätze im März, 売上 " * 3).strip()),
        ("x" * 9_000, "x" * 150 + "…"),
    ],
    ids=["line breaks", "encoded word", "unicode", "long"],
)
def test_the_question_is_the_subject_and_can_add_no_header(member, smtp, question, subject):
    delivery = held(member, question=question)

    message = parsed(delivery.payload)
    assert (message.keys(), message["Subject"], delivery.subject) == (HEADERS, subject, subject)
    assert delivery.payload.isascii() and max(map(len, delivery.payload.split(b"\r\n"))) <= 78


def test_long_addresses_and_an_accented_name_reach_the_headers_whole(member, smtp, monkeypatch):
    domain = f"{'d' * 60}.{'e' * 30}.example"
    monkeypatch.setenv("TIEOUT_MAIL_FROM", f'"Müller, Finance" <tieout@{domain}>')
    to = [f"{'a' * 60}@{domain}", "o'brien+x@acme.example", CFO]

    delivery = held(member, to)

    message = parsed(delivery.payload)
    assert [one.addr_spec for one in message["To"].addresses] == to
    assert [one.display_name for one in message["From"].addresses] == ["Müller, Finance"]
    assert f"Message-ID: <{delivery.id.hex}@{domain}>\r\n".encode() in delivery.payload


def test_the_html_holds_the_whole_answer_in_order_and_text_stays_text(member, smtp, monkeypatch):
    monkeypatch.setenv("TIEOUT_URL", "https://tieout.acme.example/")
    other = replace(TOTAL, id="f2", row=2, display="$5.00")
    table = Grid(
        (Heading((Span("Customer"),), False), Heading((Span("Amount"),), True)),
        (GridRow(((Span(MARKUP),), (Span(TOTAL.display, "f1"),))),),
        "The first row of two.",
    )
    blocks = (
        Prose((Span("15%", style="assumption"),)),
        table,
        Chart("bar", "Fees", (Mark("May", "f2", True),)),
    )
    answer = replace(
        ANSWER, blocks=blocks, figures=(TOTAL, other), notices=(f"{MARKUP} failed.",), notes=("Not agreed.",)
    )

    delivery = held(member, question=MARKUP, answer=answer)

    page, run = html_of(delivery), f"https://tieout.acme.example/runs/{delivery.run_id}/"
    assert page.texts("p")[:4] == [f"{MARKUP} failed.", "15% (as asked)", table.note, "Not agreed."]
    assert page.texts("td") == [MARKUP, "$1,075.25", "May", "$5.00"]
    assert [link["href"] for link in page.all("a")] == [f"{run}figures/f1/", f"{run}figures/f2/", run]
    assert answer.text in part_of(delivery.payload, "plain") and run in part_of(delivery.payload, "plain")


def test_a_message_that_changed_the_question_goes_with_the_answer(member, smtp):
    steered = replace(ANSWER, question=f"With 15% growth?\nMake it 20%. {MARKUP}")

    delivery = held(member, question="With 15% growth?", answer=steered)

    said = f"Also said in this thread: Make it 20%. {MARKUP}"
    assert html_of(delivery).texts("p")[0] == said
    assert said in part_of(delivery.payload, "plain")


def test_a_definitions_number_is_not_passed_off_as_asked_for(member, smtp):
    spans = (
        Span("8%", style="assumption", definition="commission"),
        Span(" of "),
        Span("15%", style="assumption"),
    )

    page = html_of(held(member, answer=replace(ANSWER, blocks=(Prose(spans),))))

    assert page.texts("p")[0] == "8% (as defined in commission) of 15% (as asked)"


def test_with_no_public_address_nothing_is_linked(member, smtp):
    page = html_of(held(member))

    assert (page.texts("p")[0], page.all("a")) == ("Sales were $1,075.25.", [])


@pytest.mark.parametrize(
    ("url", "sender", "named"),
    [
        ("https://u:hunter2@mail.example", CFO, "TIEOUT_SMTP_URL must start"),
        ("smtp://u:hunter2/x@mail.example", CFO, "Percent-encode"),
        ("smtp://u:hunter2@mail.example?tls=off", CFO, "nothing after the port"),
        ("smtp://hunter2@mail.example", CFO, "both a user and a password"),
        ("smtp://u:hunter2@mail.example", "", "TIEOUT_MAIL_FROM"),
        ("smtp://mail.example", f"{CFO}, {CFO}", "TIEOUT_MAIL_FROM"),
        ("smtp://mail.example", f"A\nBcc: b <{CFO}>", "TIEOUT_MAIL_FROM"),
    ],
)
def test_settings_that_cannot_work_are_named_without_the_password(monkeypatch, url, sender, named):
    monkeypatch.setenv("TIEOUT_SMTP_URL", url)
    monkeypatch.setenv("TIEOUT_MAIL_FROM", sender)

    with pytest.raises(Refused, match=named) as refusal:
        mail_server()

    assert "hunter2" not in str(refusal.value)
