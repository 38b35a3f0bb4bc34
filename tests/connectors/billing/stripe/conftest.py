import pytest

from tests.connectors.billing.stripe.account import Account


@pytest.fixture
def account(tmp_path, monkeypatch):
    monkeypatch.setattr("connectors.core.http.sleep", lambda seconds: None)
    return Account(tmp_path)
