"""Posts to Slack and to webhooks, against real servers that fail in each way."""

import json
import re
import ssl
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from agent.errors import Refused
from apps.outbox import posting
from apps.outbox.targets import Target
from apps.outbox.wording import account
from apps.reports.delivery import destinations
from apps.sources import rotation
from connectors.core import wire
from tests.apps.outbox.test_sending import Killed, act, around, kill, later, tried
from tests.apps.reports.delivery.helpers import connect, handed, sent
from tests.servers.receivers import TRICKLE, SlackServer, WebhookServer, verifies
from tests.servers.smtp import DROP

SOON = {"Retry-After": "600"}


@pytest.fixture
def post(member, report, request):
    """Gives a server of that kind, and a delivery that waits to go to it."""

    def start(kind, *faults):
        server = request.getfixturevalue("slack" if kind == "slack" else "hook")
        server.faults += faults
        connect(member, report, server, kind)
        return server, handed(report).deliveries.get()

    return start


@pytest.mark.parametrize(
    ("kind", "fault", "status"),
    [
        ("slack", (429, SOON, "rate_limited"), "queued"),
        ("slack", (404, {}, "no_service"), "failed"),
        ("slack", (500, {}, "rollup_error"), "unknown"),
        ("slack", (503, SOON, ""), "unknown"),
        ("slack", (200, {}, "<html>Sign in</html>"), "unknown"),
        ("slack", (403, {}, SlackServer.path), "failed"),
        ("webhook", (429, SOON, ""), "queued"),
        ("webhook", (503, SOON, ""), "queued"),
        ("webhook", (503, {}, ""), "unknown"),
        ("webhook", (502, {}, WebhookServer.path), "unknown"),
        ("webhook", (501, {}, ""), "failed"),
        ("webhook", (410, {}, "x" * 200_000), "failed"),
        ("webhook", (307, {"Location": WebhookServer.path}, ""), "failed"),
        ("webhook", DROP, "unknown"),
    ],
    ids=lambda value: str(value[0] if isinstance(value, tuple) else value),
)
def test_only_what_was_certainly_not_taken_is_posted_again(post, caplog, kind, fault, status):
    caplog.set_level("DEBUG")
    server, delivery = post(kind, fault)

    assert (tried(tried(delivery)).status, len(server.requests)) == (status, 1)
    assert "s3cret" not in account(delivery) + caplog.text
    if status == "queued":
        assert delivery.due_at > timezone.now() + timedelta(seconds=500)

    assert tried(later(delivery)).status == ("sent" if status == "queued" else status)
    assert len(server.requests) == 1 + (status == "queued")


def test_a_reply_that_never_ends_is_cut_off(post, monkeypatch):
    server, delivery = post("webhook", TRICKLE)
    monkeypatch.setattr(posting, "DEADLINE_SECONDS", 0.3)

    # On a slow machine, the deadline may come before the last byte.
    assert tried(delivery).status == "unknown" or not server.received


@pytest.mark.parametrize(
    ("function", "when", "status", "copies"),
    [
        ("_commit", "before", "sent", 1),
        ("_commit", "after", "unknown", 0),
        ("_record", "before", "unknown", 1),
    ],
)
def test_a_killed_worker_never_causes_a_second_copy(post, monkeypatch, function, when, status, copies):
    server, delivery = post("slack")
    around(monkeypatch, function, **{when: kill})
    with pytest.raises(Killed):
        tried(delivery)

    assert (tried(later(later(delivery))).status, len(server.received)) == (status, copies)


def test_a_worker_that_wakes_after_another_has_posted_posts_nothing(post, monkeypatch):
    server, delivery = post("webhook")
    around(monkeypatch, "_commit", before=lambda: tried(later(later(delivery))))

    assert (tried(delivery).status, len(server.requests)) == ("sent", 1)


def test_a_server_that_is_down_is_tried_again(member, report):
    with WebhookServer() as stopped:
        connect(member, report, stopped, "webhook")

    (delivery,) = sent(handed(report))

    assert delivery.status == "queued" and "Nothing was posted" in delivery.reason


def test_a_second_copy_has_the_same_id_and_a_fresh_signature(member, post, monkeypatch, settings, tmp_path):
    server, delivery = post("webhook", DROP)
    tried(delivery)
    settings.TIEOUT_HOME, now = tmp_path, timezone.now
    assert rotation.rotate().count == 2
    monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(seconds=90))

    assert tried(act(member, delivery, "again")).status == "sent"

    first, second = server.requests
    assert first["webhook-id"] == second["webhook-id"] and server.received == [bytes(delivery.payload)] * 2
    assert int(second["webhook-timestamp"]) >= int(first["webhook-timestamp"]) + 90
    assert not verifies(server.secret, second, server.received[0] + b" ")


def test_the_signature_is_that_of_the_specifications_own_libraries():
    target = Target("", "whsec_" + "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")

    signed = target.signed("msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, b'{"test": 2432232314}')

    assert signed["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_the_manuals_verifier_and_payload_are_true(post):
    server, delivery = post("webhook")
    tried(delivery)
    manual, names = Path("docs/reports/webhooks.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    (headers,), (body,) = server.requests, server.received

    assert names["verified"](server.secret, headers, body)
    assert not names["verified"](server.secret, headers, body.replace(b"1000", b"9000"))
    example = json.dumps(json.loads(re.search(r"```json\n(.*?)```", manual, re.DOTALL)[1]))
    assert set(re.findall(r'"(\w+)":', example)) == set(re.findall(r'"(\w+)":', body.decode()))


def test_https_needs_a_trusted_certificate(member, report, monkeypatch, tmp_path):
    with WebhookServer(tmp_path / "hook.pem") as server:
        connect(member, report, server, "webhook")
        (delivery,) = sent(handed(report))
        assert (delivery.status, server.requests) == ("failed", []) and "certificate" in delivery.reason

        monkeypatch.setattr(
            wire, "_certificates", lambda: ssl.create_default_context(cafile=tmp_path / "hook.pem")
        )

        assert (tried(act(member, delivery, "again")).status, len(server.received)) == ("sent", 1)


def test_a_private_address_is_reached_only_if_the_operator_allows_it(member, report, post, settings):
    server, delivery = post("webhook")
    settings.TIEOUT_PRIVATE_SOURCES = False

    assert (tried(delivery).status, server.requests) == ("failed", [])
    assert "TIEOUT_PRIVATE_SOURCES" in delivery.reason
    with pytest.raises(Refused, match="private address"):
        destinations.add(member, report, "webhook", server.url)
    destinations.remove(member, report.destinations.get())
    server.secret = destinations.secret_of(
        destinations.add(member, report, "webhook", server.url, trusted=True)
    )
    assert [one.status for one in sent(handed(report))] == ["sent"]


@pytest.mark.parametrize(
    ("kind", "address", "named"),
    [
        ("webhook", "http://erp.example/s3cret", "https://"),
        ("webhook", "erp.example/s3cret", "https://"),
        ("webhook", "https://erp.example:99999/s3cret", "whole https://"),
        ("webhook", "https://erp.example/s3cret\r\nHost: x", "whole https://"),
        ("webhook", "https://erp.example/" + "s3cret" * 400, "2,000"),
        ("webhook", "https://me:s3cret@erp.example/", "password"),
        ("slack", "https://slack.example/services/T1/B1/s3cret", "incoming webhook"),
        ("slack", "https://hooks.slack.com/triggers/T1/B1/s3cret", "workflow"),
        ("email", "https://erp.example/s3cret", "not an email address"),
        ("email", "a@acme.example, b@firm.example", "not an email address"),
        ("fax", "s3cret", "email, slack or webhook"),
    ],
    ids=lambda value: value[:30],
)
def test_an_address_that_cannot_work_is_refused_and_not_repeated(member, report, kind, address, named):
    with pytest.raises(Refused, match=named) as refusal:
        destinations.add(member, report, kind, address)

    assert "s3cret" not in str(refusal.value) and not report.destinations.exists()
