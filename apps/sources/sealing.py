"""Encrypts a source's settings, so that a copy of the database alone gives away no key."""

import base64
import json
from collections.abc import Mapping

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from connectors.core.errors import SourceError


def seal(settings: Mapping[str, str]) -> str:
    return _cipher().encrypt(json.dumps(dict(settings)).encode()).decode()


def unseal(sealed: str) -> dict[str, str]:
    try:
        return dict(json.loads(_cipher().decrypt(sealed)))
    except InvalidToken:
        raise SourceError(
            "Its settings were saved under another secret. Restore the data folder's secret.key."
        ) from None


def _cipher() -> Fernet:
    key = salted_hmac("sources.settings", "", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
