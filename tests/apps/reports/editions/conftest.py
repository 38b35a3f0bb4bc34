from datetime import UTC, datetime

import pytest
from django.utils import timezone

from apps.site.celery import app
from tests.apps.reports.editions import sums
from tests.apps.reports.helpers import open_books


@pytest.fixture
def books(workspace, tmp_path):
    return open_books(workspace, tmp_path)


@pytest.fixture
def cheap(books, monkeypatch):
    """Every section is one small query, in place of a real blueprint's dozens. All else is real."""
    sums.stand_in(monkeypatch)


@pytest.fixture
def vendor(workspace, monkeypatch):
    return sums.Vendor.connect(workspace, monkeypatch)


@pytest.fixture(autouse=True)
def woken(monkeypatch):
    sent = []
    monkeypatch.setattr(app, "send_task", lambda name, args, **options: sent.append((name, *args)))
    return sent


@pytest.fixture
def clock(monkeypatch):
    """Sets the time, in UTC, from which it runs on."""
    real = timezone.now

    def move_to(moment):
        shift = datetime.fromisoformat(moment).replace(tzinfo=UTC) - real()
        monkeypatch.setattr(timezone, "now", lambda: real() + shift)

    return move_to
