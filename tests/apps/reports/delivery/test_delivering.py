"""Who gets an edition, and when: consent, approval, tests and failures."""

from decimal import Decimal

import pytest
from django.urls import reverse
from django.utils import timezone

from agent.errors import Refused
from apps.outbox import sending
from apps.outbox.message import part_of
from apps.outbox.models import Delivery
from apps.outbox.wording import account
from apps.reports import services
from apps.reports.delivery import consent, delivering, destinations
from apps.reports.delivery.messages import email
from apps.reports.pinning import Pin
from apps.reports.templatetags.delivery import troubles
from tests.apps.outbox.helpers import AUDITOR, CFO
from tests.apps.outbox.test_sending import act, around, later, tried
from tests.apps.pages.helpers import read
from tests.apps.reports.delivery.helpers import SALES, connect, ended, handed, revise, sent
from tests.servers.smtp import DROP

COSTS = SALES.model_copy(update={"key": "costs", "title": "Costs", "blueprint": "vendor_spend"})


def add(member, report, *addresses):
    return [destinations.add(member, report, "email", address) for address in addresses]


def test_each_destination_gets_an_edition_once(
    member, report, smtp, slack, hook, woken, django_capture_on_commit_callbacks
):
    add(member, report, CFO, AUDITOR)
    connect(member, report, slack, "slack")
    connect(member, report, hook, "webhook")
    edition = ended(report)

    with django_capture_on_commit_callbacks(execute=True):
        delivering.hand_over(edition)
        add(member, report, "late@acme.example")
        delivering.hand_over(edition)
    said = delivering.send_now(edition)

    assert [one.status for one in sent(edition)] == ["sent"] * 3 and len(woken) == 3
    assert [got.recipients for got in smtp.received] == [[CFO, AUDITOR]]
    assert (len(slack.received), len(hook.received), delivering.released(edition)) == (1, 1, True)
    assert "Sent to Finance in Slack workspace T0ACME." in said and "Sent to Finance at 127.0.0.1." in said


def test_an_outside_destination_is_skipped_until_an_owner_consents(member, analyst, report, smtp, slack):
    # Neither a username nor an account's address makes one inside, and nor does a longer domain.
    analyst.user.username = analyst.user.email = AUDITOR
    analyst.user.save()
    _, auditor, _ = add(analyst, report, "CFO@Acme.example", AUDITOR, "eve@mail.acme.example")
    connect(analyst, report, slack, "slack")
    with pytest.raises(Refused, match="Only an owner"):
        destinations.consent(analyst, auditor)

    first, test = handed(report), handed(report, "test", test_to=auditor)
    destinations.consent(member, auditor)

    assert [one.recipients for one in sent(first)] == [["CFO@Acme.example"]] and not slack.requests
    assert [why for _, why in delivering.skipped(first)] == [consent.WANTING] * 3
    assert (sent(test), delivering.skipped(test)) == ([], [[AUDITOR, consent.WANTING]])
    assert sent(handed(report))[0].reached == ["CFO@Acme.example", AUDITOR]
    assert (auditor.consented_by, auditor.consented_to) == (member, report.version) and auditor.consented_at


def test_consent_lapses_when_an_analyst_widens_the_report(member, analyst, report, smtp):
    (auditor,) = add(member, report, AUDITOR)
    reworded = SALES.model_copy(update={"title": "Income", "amount": Decimal(5), "points": Decimal(2)})

    assert consent.bar(auditor, revise(analyst, report, reworded)) == ""
    assert consent.bar(auditor, revise(member, report, SALES, COSTS)) == ""
    assert consent.bar(auditor, revise(analyst, report, SALES)) == ""
    wider = revise(analyst, report, SALES, COSTS)
    assert consent.bar(auditor, wider) == consent.LAPSED
    # An owner who then mends a title has not looked at what the analyst added.
    revise(member, report, SALES, COSTS, title="Close")
    (note,) = sent(handed(report))
    assert (note.recipients, note.subject, note.alarm) == (["bo@acme.example"], "Needs consent: Close", True)

    revise(analyst, report, SALES)
    with pytest.raises(Refused, match="changed this report after you opened it"):
        destinations.consent(member, auditor, seen=wider.number)
    destinations.consent(member, auditor, seen=report.version.number)
    assert [consent.bar(auditor, one) for one in (report.version, wider)] == ["", consent.LAPSED]


def test_consent_lapses_when_an_analyst_pins_another_method(member, analyst, report, monkeypatch):
    monkeypatch.setattr(consent, "pins_of", lambda version: {"sales": Pin(version.method, {})})
    (auditor,) = add(member, report, AUDITOR)

    assert consent.bar(auditor, revise(analyst, report, method="other SQL")) == consent.LAPSED


def test_consent_lapses_when_an_analyst_lets_a_model_query_every_source(member, analyst, report):
    (auditor,) = add(member, report, AUDITOR)

    assert consent.bar(auditor, revise(analyst, report, investigate=False)) == ""
    assert consent.bar(auditor, revise(analyst, report, investigate=True)) == consent.LAPSED


def test_a_url_cannot_be_added_again_under_another_name(member, report):
    url = "https://hooks.slack.com/services/T1/B1/secret"
    add(member, report, CFO)
    destinations.add(member, report, "slack", url, name="Finance")
    destinations.add(member, report, "slack", url.replace("B1", "B2"), name="Board")

    with pytest.raises(Refused, match="already goes to Finance in Slack"):
        destinations.add(member, report, "slack", url, name="#finance")


@pytest.mark.parametrize("moment", ["written", "queued", "claimed", "put off", "refused", "unknown"])
def test_nothing_goes_to_a_destination_after_its_removal(member, report, smtp, monkeypatch, moment):
    _, auditor = add(member, report, CFO, AUDITOR)

    def remove(*_):
        destinations.remove(member, auditor)
        return b""

    if moment == "written":
        monkeypatch.setattr(email, "chart_png", remove)
    delivery = handed(report).deliveries.get()
    if moment == "claimed":
        around(monkeypatch, "_commit", before=remove)
    smtp.faults[AUDITOR] = {"put off": ["451 Busy"], "refused": ["550 No"]}.get(moment, [])
    smtp.faults["END"] = [DROP] * (moment == "unknown")
    if moment != "queued":
        tried(delivery)
    remove()
    if moment == "unknown":
        smtp.received.clear()
        act(member, delivery, "again")

    assert tried(later(delivery)).status == "sent"
    assert [got.recipients for got in smtp.received] == [[CFO]]
    assert moment == "written" or f"Withdrawn from {AUDITOR}." in account(delivery)


def test_deleting_a_report_stops_what_waits_and_erases_its_urls(member, report, hook):
    destination = connect(member, report, hook, "webhook")
    hook.faults += [DROP]
    (unknown,), waiting, running = sent(handed(report)), handed(report), ended(report)

    services.delete(member, report)
    delivering.hand_over(running)

    assert ([one.status for one in sent(waiting)], sent(running), len(hook.requests)) == (["dropped"], [], 1)
    with pytest.raises(Refused):
        act(member, unknown, "again")
    destination.refresh_from_db()
    assert {destination.sealed_settings, *Delivery.objects.values_list("sealed_target", flat=True)} == {""}


@pytest.mark.parametrize("approved", [True, False])
def test_one_decision_releases_or_declines_every_message(member, report, smtp, slack, approved):
    revise(member, report, approval=True)
    add(member, report, CFO)
    connect(member, report, slack, "slack")
    edition = handed(report)
    mail, post, _ = sent(edition)
    (note,) = smtp.received
    assert (note.recipients, note.message["Subject"]) == (["bo@acme.example"], "Needs approval: Month end")
    assert b"$" not in note.content and not slack.requests and not delivering.released(edition)

    delivering.decide(member, edition, approved=approved)
    with pytest.raises(Refused, match="ada has already"):
        delivering.decide(member, edition, approved=not approved)
    sent(edition)

    got = [*(one.content for one in smtp.received[1:]), *slack.received]
    assert got == [bytes(mail.payload), bytes(post.payload)] * approved
    assert delivering.released(edition) == approved


@pytest.mark.parametrize("status", ["ready", "quiet"])
def test_an_edition_that_sends_nothing_still_needs_its_approval(client, member, report, status):
    handed(report, status=status)
    revise(member, report, approval=True)
    handed(report, status="failed")
    earlier, edition = handed(report, status=status), handed(report, status=status, due_at=timezone.now())
    assert (delivering.released(edition), sent(edition)) == (False, [])
    client.force_login(member.user)
    listed = [link["href"] for link in read(client.get(reverse("outbox"))).all("#held a")]
    assert listed == [f"{one.get_absolute_url()}#deliveries" for one in (edition, earlier)]

    delivering.decide(member, edition, approved=True)

    assert delivering.released(edition) and not delivering.awaited_without_messages(member.workspace)
    services.delete(member, report)
    with pytest.raises(Refused, match="not waiting"):
        delivering.decide(member, earlier, approved=True)


@pytest.mark.parametrize(
    ("cause", "status", "released"),
    [
        ("preview", "ready", False),
        ("preview", "failed", False),
        ("test", "failed", False),
        ("schedule", "working", False),
        ("schedule", "quiet", True),
    ],
)
def test_these_send_nothing_and_take_no_decision(member, report, smtp, cause, status, released):
    (cfo,) = add(member, report, CFO)

    edition = handed(report, cause, status, test_to=cfo if cause == "test" else None)

    assert (sent(edition), delivering.released(edition)) == ([], released)
    with pytest.raises(Refused, match="not waiting"):
        delivering.decide(member, edition, approved=True)


def test_a_test_goes_to_one_destination_and_says_what_it_is(member, report, smtp):
    revise(member, report, approval=True)
    cfo, _ = add(member, report, CFO, AUDITOR)

    edition = handed(report, "test", test_to=cfo)

    assert [one.reached for one in sent(edition)] == [[CFO]] and not delivering.released(edition)
    assert smtp.received[0].message["Subject"] == "[Test] Month end: March 2026"
    assert "This is a test." in part_of(smtp.received[0].content, "html")


def test_a_failure_is_told_to_the_reports_owner_alone(member, analyst, report, smtp, slack):
    add(member, report, CFO)
    connect(member, report, slack, "slack")
    with pytest.raises(Refused, match="outside address"):
        destinations.set_contact(analyst, report, AUDITOR)
    destinations.set_contact(member, report, AUDITOR)

    edition = handed(report, status="failed", reason="Stripe refused its key.")
    sent(edition)

    (got,) = smtp.received
    assert (got.recipients, got.message["Subject"]) == ([AUDITOR], "Failed: Month end")
    assert "Stripe refused its key." in part_of(got.content, "plain") and b"$" not in got.content
    assert not slack.requests and not delivering.released(edition)


@pytest.mark.parametrize("lacking", ["nothing", "a server", "an address"])
def test_a_failure_needs_a_person_until_it_is_seen(client, member, report, start_smtp, lacking):
    if lacking != "a server":
        start_smtp()
    if lacking == "an address":
        report.owner = member
        report.save()
    (note,) = sent(handed(report, status="failed", reason="Stripe refused its key."))
    client.force_login(member.user)

    assert read(client.get(reverse("outbox"))).texts("#stuck a") == ["Failed: Month end"]
    if lacking == "an address":
        assert read(client.get(reverse("ask"))).texts("#troubles li span")[0] == "Failed: Month end"
    assert list(troubles(member)) == [note] * (report.owner == member)
    page = read(client.get(note.get_absolute_url()))
    assert "Stripe refused its key." in page.one("pre").text and "Mark as seen" in page.texts("button")
    act(member, note, "seen")
    assert not read(client.get(reverse("outbox"))).all("#stuck") and not troubles(report.owner)


def test_an_email_written_with_no_mail_server_can_be_sent_once_there_is_one(member, report, start_smtp):
    add(member, report, CFO)
    (delivery,) = sent(handed(report))
    assert delivery.status == "failed" and "TIEOUT_SMTP_URL" in delivery.reason

    server = start_smtp()
    tried(act(member, delivery, "again"))

    (got,) = server.received
    assert got.content.endswith(bytes(delivery.payload)) and got.sender == "tieout@acme.example"
    assert got.message.get_all("From") == ["Tieout <tieout@acme.example>"]


def test_the_demo_keeps_its_messages_and_sends_none(member, report, smtp, hook):
    add(member, report, CFO)
    connect(member, report, hook, "webhook")
    member.workspace.is_demo = True
    member.workspace.save()

    edition = handed(report)
    assert [(one.status, bool(one.payload)) for one in sent(edition)] == [("dropped", True)] * 2

    edition.deliveries.update(status="queued", due_at=edition.due_at)
    sending.flush(edition.deliveries.all())
    assert (smtp.received, hook.requests) == ([], [])
