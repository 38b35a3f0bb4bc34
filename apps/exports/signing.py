"""The key with which a workspace signs its bundles."""

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from agent.bundle.seal import fingerprint
from agent.errors import Refused
from apps.accounts.models import SigningKey, Workspace
from apps.sources.sealing import seal, unseal
from connectors.core.errors import SourceError


def fingerprint_of(workspace: Workspace) -> str:
    return _stored(workspace).fingerprint


def key_of(workspace: Workspace) -> Ed25519PrivateKey:
    try:
        return Ed25519PrivateKey.from_private_bytes(
            bytes.fromhex(unseal(_stored(workspace).sealed_key)["key"])
        )
    except SourceError:
        # A new key, made in silence, would look to an auditor like a forger's.
        raise Refused(
            "The signing key was saved under another secret. Restore the data folder's secret.key."
        ) from None


def _stored(workspace: Workspace) -> SigningKey:
    """Made on first use. If processes get here together, the database lets one in, and all use its key."""
    key = Ed25519PrivateKey.generate()
    new = {
        "sealed_key": seal({"key": key.private_bytes_raw().hex()}),
        "fingerprint": fingerprint(key.public_key()),
    }
    return SigningKey.objects.get_or_create(workspace=workspace, defaults=new)[0]
