import pytest

from apps.reports.delivery.messages import email, issue
from tests.apps.outbox.conftest import smtp, start_smtp, woken  # noqa: F401
from tests.apps.reports.delivery.helpers import PNG, WORKBOOK, new_report, pack
from tests.servers.receivers import SlackServer, WebhookServer


@pytest.fixture(autouse=True)
def operator(settings):
    settings.TIEOUT_ORIGIN = "https://tieout.acme.example"
    settings.TIEOUT_INSIDE_DOMAINS = ["acme.example"]
    settings.TIEOUT_PRIVATE_SOURCES = True


@pytest.fixture
def says(monkeypatch):
    """Sets what every edition says, and spares the cost of its queries, its workbook and its pictures."""

    def say(*parts, **more):
        monkeypatch.setattr(issue, "pack_of", lambda edition: pack(edition, *parts, **more))

    monkeypatch.setattr(email, "write_workbook", lambda pack, path: path.write_bytes(WORKBOOK))
    monkeypatch.setattr(email, "chart_png", lambda chart, answer: PNG)
    say()
    return say


@pytest.fixture
def analyst(member, django_user_model):
    user = django_user_model.objects.create_user("bo", email="bo@acme.example")
    return member.workspace.members.create(user=user, role="analyst")


@pytest.fixture
def report(analyst, says):
    """The analyst's."""
    return new_report(analyst)


@pytest.fixture
def slack():
    with SlackServer() as server:
        yield server


@pytest.fixture
def hook():
    with WebhookServer() as server:
        yield server
