import base64

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.reports.delivery import delivering, destinations
from tests.apps.outbox.helpers import AUDITOR, CFO
from tests.apps.pages.helpers import fields, read
from tests.apps.reports.delivery.helpers import NOW, PNG, TRACE, WORKBOOK, connect, handed, revise, sent


def test_an_analyst_adds_a_webhook_sees_its_secret_once_and_an_owner_consents(
    client, member, analyst, report, hook, settings
):
    url = reverse("destinations", args=[report.id])
    client.force_login(analyst.user)
    form = {"do": "webhook", "name": "ERP", "address": hook.url}

    hook.secret = read(client.post(url, form)).one("#secret").text

    again = client.post(url, form)
    assert "already goes to ERP at 127.0.0.1" in read(again, 400).text
    page = read(client.get(url))
    assert "Needs consent" in page.text and "Consent" not in page.texts("button")
    consenting = fields(page.one(".recipients form")) | {"do": "consent"}
    assert "Only an owner" in read(client.post(url, consenting), 400).text
    client.force_login(member.user)
    assert client.post(url, consenting).status_code == 302
    (delivery,) = sent(handed(report))
    assert delivery.status == "sent"
    settings.TIEOUT_ORIGIN = ""
    shown = [again, *(client.get(one) for one in (url, delivery.get_absolute_url(), reverse("outbox")))]
    assert "ada consented on" in read(shown[1]).text and "Set TIEOUT_URL" in read(shown[1]).text
    stored = str([*report.destinations.values(), *member.workspace.deliveries.values()])
    for text in *(response.content.decode() for response in shown), stored:
        assert "s3cret" not in text and hook.secret not in text


def test_only_whoever_may_change_a_report_may_change_where_it_goes(client, member, analyst, report):
    report.owner = member
    report.save()
    cfo = destinations.add(member, report, "email", CFO)
    client.force_login(analyst.user)

    for do in "email", "remove", "contact":
        form = {"do": do, "address": "bo@acme.example", "destination": cfo.id}
        page = read(client.post(reverse("destinations", args=[report.id]), form), 400)
        assert "Only ada" in page.text and not page.all("#destinations form")
    assert list(destinations.of(report)) == [cfo]


def test_an_approver_sees_the_stored_messages_whole(client, member, analyst, report, smtp, slack, says):
    revise(member, report, approval=True)
    destinations.add(member, report, "email", CFO)
    destinations.add(analyst, report, "email", AUDITOR)
    connect(member, report, slack, "slack")
    edition = handed(report)
    mail, post, _ = (one.get_absolute_url() for one in edition.deliveries.order_by("created_at"))
    says(notices=("Written since.",))
    client.force_login(member.user)

    with CaptureQueriesContext(connection) as queries:
        assert len(read(client.get(reverse("outbox"))).all("#held a")) == 2
    assert not any("payload" in query["sql"] for query in queries)
    page, framed = read(client.get(mail)), client.get(mail, {"as": "frame"})
    assert f"{AUDITOR}No owner has consented to it.Skipped" in page.texts("#deliveries li")
    assert read(framed).one("img")["src"] == f"data:image/png;base64,{base64.b64encode(PNG).decode()}"
    assert framed["Content-Security-Policy"].startswith("sandbox ") and b"Written since" not in framed.content
    assert client.get(mail + page.link("month-end-march-2026.xlsx")).getvalue() == WORKBOOK
    assert read(client.get(post)).one(".slack").link(NOW.display) == f"{TRACE}/f1/"

    client.post(mail, {"action": "approve"})
    assert not delivering.released(edition)
    client.post(page.one("#deliveries form")["action"], {"action": "approve"})
    assert delivering.released(edition) and len(sent(edition)) == 3
    assert [got.recipients for got in smtp.received] == [[CFO]]


def test_a_preview_shows_each_message_and_stores_none(client, member, report):
    preview, failed = handed(report, "preview"), handed(report, "preview", "failed")
    client.force_login(member.user)

    for kind in "email", "slack", "webhook":
        assert NOW.display in read(client.get(reverse(f"edition-{kind}", args=[report.id, preview.id]))).text
        assert "$" not in read(client.get(reverse(f"edition-{kind}", args=[report.id, failed.id]))).text
    assert not member.workspace.deliveries.exists()
