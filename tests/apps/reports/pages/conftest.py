import pytest

from apps.reports.pages import forms
from tests.apps.pages.conftest import visit
from tests.apps.pages.helpers import as_sent, read
from tests.apps.reports.editions.conftest import books, cheap, clock, woken
from tests.apps.reports.editions.test_investigations import model

__all__ = ["books", "cheap", "clock", "model", "visit", "woken"]


@pytest.fixture
def send(client, visit):
    """Sends a page's main form with some fields changed, and gives the page that follows."""

    def post(url, changes=(), *, page=None):
        form = (page or visit(url)).one("form.parts")
        return read(client.post(url.partition("?")[0], as_sent(form) | dict(changes), follow=True))

    return post


@pytest.fixture
def press(client, visit):
    """Presses one of the buttons on a report's page."""

    def post(report, do, **fields):
        sent = {"do": do, "seen": report.version.number} | fields
        return read(client.post(report.get_absolute_url(), sent, follow=True))

    return post


@pytest.fixture(autouse=True)
def few_holidays(monkeypatch):
    """To list every country's takes a second."""
    few = (("", "None"), ("US", "United States"))
    monkeypatch.setattr(forms, "holiday_choices", lambda: few)
    monkeypatch.setattr(forms.SettingsForm.base_fields["holidays"], "choices", few)
