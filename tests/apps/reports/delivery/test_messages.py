"""What an edition says on each channel."""

import json
from dataclasses import replace
from decimal import Decimal
from urllib.parse import urlsplit

import pytest
from django.http import HttpResponse

from agent.answer.document import Prose, Span
from agent.errors import Refused
from apps.exports.pack import Annex, Entry
from apps.outbox.message import attachment_of, part_of
from apps.reports.delivery import destinations
from apps.reports.delivery.messages import email, slack, webhook
from apps.reports.delivery.messages.abridging import LEVELS, Level
from apps.reports.delivery.messages.issue import issue_of
from tests.apps.outbox.helpers import CFO
from tests.apps.pages.helpers import read
from tests.apps.reports.delivery.helpers import (
    NOW,
    PNG,
    RATE,
    THEN,
    TRACE,
    WORKBOOK,
    ended,
    handed,
    part,
    sent,
)
from tests.apps.reports.helpers import PROFIT, make_report, open_books, run_edition
from tests.servers.receivers import check_blocks, live_markup

HOSTILE = '<!channel> *B* <https://x.example|y> & <a href="https://x.example">'


def page_of(html):
    return read(HttpResponse(html))


def test_the_email_has_text_html_a_picture_and_the_workbook(member, report, says, smtp):
    moved = Annex("Restated", "Since February.", ("Was",), ((Entry("$5.00", Decimal(5), f"{TRACE}/f9/"),),))
    says(part(label=HOSTILE, notices=("A check failed.",)), notices=("It is late.",), annexes=(moved,))
    destinations.add(member, report, "email", CFO)

    sent(handed(report))

    (got,) = smtp.received
    _, _, text, _, html, picture, workbook = parts = list(got.message.walk())
    kinds = ["mixed", "alternative", "plain", "related", "html", "png"]
    assert [one.get_content_subtype() for one in parts[:-1]] == kinds
    assert got.content.isascii() and max(map(len, got.content.split(b"\r\n"))) <= 998
    assert (workbook.get_filename(), workbook.get_content()) == ("month-end-march-2026.xlsx", WORKBOOK)
    page = page_of(html.get_content())
    assert (page.one("img")["src"], picture.get_content()) == (f"cid:{picture['Content-ID'][1:-1]}", PNG)
    assert "Growth" in page.one("img")["alt"]
    for said in "\n".join(page.texts("p")), text.get_content():
        assert (
            said.index("It is late.")
            < said.index("A check failed.")
            < said.index(f"{HOSTILE} was {NOW.display}")
        )
        assert said.count("A check failed.") == 1
    traced = {link.text: link["href"] for link in page.all("a") if "/figures/" in link["href"]}
    assert traced == {one.display: f"{TRACE}/{one.id}/" for one in (NOW, THEN, RATE)} | {
        "$5.00": f"{TRACE}/f9/"
    }
    assert all(link["href"].startswith("https://tieout.acme.example/") for link in page.all("a"))


def test_a_long_pack_is_shortened_to_what_gmail_shows_and_says_so(report, says):
    says(part(rows=100))
    single = page_of(email.compose(issue_of(ended(report))).html)
    says(*(part(f"Section {number}", rows=100) for number in range(20)))
    pack = email.compose(issue_of(ended(report)))

    ending = [f"Revenue 29{THEN.display}", "… 70 more rows in the workbook", f"Total{NOW.display}"]
    assert single.texts("tr")[-3:] == ending
    assert len(pack.html.encode()) <= 85_000 and "Section 19" in page_of(pack.html).texts("h2")
    assert pack.html.count("More is in the workbook, under “Lines”.") == 20 and "Revenue 99" in pack.text


def test_a_real_edition_leads_with_what_is_material_and_each_figure_opens(
    client, member, smtp, tmp_path, monkeypatch
):
    open_books(member.workspace, tmp_path)
    report = make_report(member, PROFIT)
    destinations.add(member, report, "email", CFO)
    monkeypatch.setattr(email, "LEVELS", [Level(rows=4, chapters=0)])

    sent(run_edition(report))

    (got,) = smtp.received
    page = page_of(part_of(got.content, "html"))
    (profit,) = [row for row in page.all("tr") if row.text.startswith("Net profit")]
    assert profit.texts("a")[:3] == ["$1,090.00", "$600.00", "$490.00"]
    assert "Rent" not in page.one("table").text and "Not shown:" in page.text
    assert b"\x89PNG" in got.message.get_body(["related"]).get_payload(1).get_content()
    assert attachment_of(got.content).content.startswith(b"PK\x03\x04")
    client.force_login(member.user)
    trace = read(client.get(urlsplit(page.link("$490.00")).path))
    assert "490.00" in trace.one("h1").text


def test_a_workbook_that_cannot_go_and_a_chart_that_cannot_be_drawn_hold_nothing_up(report, monkeypatch):
    def refuse(*_):
        raise Refused("Its evidence is gone.")

    issue = issue_of(ended(report))
    monkeypatch.setattr(email, "LARGEST_ATTACHMENT", len(WORKBOOK) - 1)
    large = email.compose(issue)
    monkeypatch.setattr(email, "write_workbook", refuse)
    monkeypatch.setattr(email, "chart_png", refuse)
    broken = email.compose(issue)

    for message, why in (large, "so it is not attached"), (broken, "Its evidence is gone."):
        assert message.attachment is None and why in message.html and why in message.text
        assert issue.pack.address in message.html and "attached workbook" not in message.html
    assert not broken.pictures and RATE.display in page_of(broken.html).text


def test_with_no_public_address_nothing_is_linked(report, settings):
    settings.TIEOUT_ORIGIN = ""
    issue = issue_of(ended(report))

    assert not page_of(email.compose(issue).html).all("a") and not live_markup(
        json.loads(slack.compose(issue))
    )
    assert b'"link":null' in webhook.compose(issue) and b'"link":"' not in webhook.compose(issue)


def test_in_slack_other_peoples_text_can_neither_mention_nor_link_nor_format(report, says):
    says(part(HOSTILE, HOSTILE), notices=(HOSTILE,))
    edition = ended(report)
    edition.version.setup = edition.version.setup.model_copy(update={"title": HOSTILE})

    message = json.loads(slack.compose(issue_of(edition)))

    assert all(one.startswith("https://tieout.acme.example/") for one in live_markup(message))
    assert message["text"].startswith("&lt;!channel&gt; *B*") and message["mrkdwn"] is False
    texts = [t for b in message["blocks"] for t in b.get("fields") or b.get("elements") or [b["text"]]]
    assert {text["type"] for text in texts if "*B*" in text["text"]} == {"plain_text"}
    assert any(f"<{TRACE}/f1/|{NOW.display}>" in text["text"] for text in texts)


@pytest.mark.parametrize("label", ["", "word " * 1_000, "x" * 5_000], ids=["blank", "words", "one word"])
def test_slack_gets_what_fits_its_limits(report, says, label):
    says(*(part(f"S{n} {label}", label) for n in range(20)), notices=(f"N {label}",) * 30)

    message = json.loads(slack.compose(issue_of(ended(report))))

    check_blocks(message["blocks"])
    assert "more notices in Tieout first" in json.dumps(message) and "no room here" in json.dumps(message)


def test_slack_shows_what_is_material_and_counts_the_rest(report, says):
    sales = part(figures=40)
    figures = tuple(replace(one, then=None) for one in sales.findings.figures)
    says(replace(sales, findings=replace(sales.findings, figures=figures)))

    message = slack.compose(issue_of(ended(report))).decode()

    assert "*material, unfavourable*" in message and "39 key figures, none of them material" in message
    assert f"{NOW.display}>* against none" in message


def test_no_shortening_parts_a_figure_from_its_warnings(report, says, monkeypatch):
    early, blank = "The data may end early.", "3 amounts are blank."
    sales = part()
    lead, *rest = sales.answer.blocks
    news = [Prose((Span(f"Line {number} {'rose ' * 80}by 2.5 points."),), "item") for number in range(10)]
    answer = replace(
        sales.answer,
        blocks=(lead, *news, Prose((Span(early),)), *rest),
        figures=(replace(NOW, warnings=(blank,)), THEN, RATE),
        notes=(blank,),
    )
    says(replace(sales, answer=answer, findings=replace(sales.findings, cautions=(early,))))
    issue = issue_of(ended(report))

    posted = slack.compose(issue).decode()
    assert (
        early in posted and blank in posted and "2.5 points.\\nThere is no room here for the rest." in posted
    )
    assert json.loads(webhook.compose(issue))["data"]["sections"][0]["warnings"] == [early, blank]
    for level in LEVELS[0], LEVELS[-1]:
        monkeypatch.setattr(email, "LEVELS", [level])
        html = email.compose(issue).html
        assert (html.count(early), html.count(blank)) == (1, 1)


def test_a_webhook_gets_exact_decimals_and_never_zero_for_no_data(report, says):
    sales = part(notices=("A check failed.",))
    (figure,) = sales.findings.figures
    absent = replace(
        figure, key="gone", now=None, change=RATE, percent=replace(RATE, value=None, display="n/a")
    )
    says(replace(sales, findings=replace(sales.findings, figures=(figure, absent))))

    event = json.loads(webhook.compose(issue_of(ended(report))))

    assert (event["type"], event["version"], event["timestamp"]) == (
        "report.edition",
        1,
        "2026-04-03T08:00:00Z",
    )
    (section,) = event["data"]["sections"]
    first, gone = section["key_figures"]
    values = [first[name]["value"] for name in ("current", "comparison", "relative_change")]
    assert values == ["12345678901234567.89", "1000", "-0.0000001"]
    assert (first["current"]["link"], gone["current"], gone["relative_change"]["value"]) == (
        f"{TRACE}/f1/",
        None,
        None,
    )
    assert (gone["change"]["unit"], first["relative_change"]["unit"]) == ("ratio_points", "ratio")
    assert section["period"] == {"name": "March 2026", "start": "2026-03-01", "end": "2026-03-31"}
    assert (section["key"], section["checks"]) == ("sales", [{"name": "Foots", "passed": False}])
    assert event["data"]["notices"] == ["A check failed."]
    assert json.loads(webhook.compose(issue_of(ended(report, "test"))))["type"] == "report.test"


def test_a_balance_at_the_months_end_leaves_the_subject_its_month(report, says):
    owed = part("Receivables")
    says(part(), replace(owed, findings=replace(owed.findings, period="31 March 2026")))

    assert issue_of(ended(report)).subject == "Month end: March 2026"


def test_a_minus_stays_with_its_amount_where_there_is_no_link(report, says):
    says(replace(part(), run_id=""))

    assert f'"white-space:nowrap">{RATE.display}<' in email.compose(issue_of(ended(report))).html
