"""The manifest, its signature, and the key's fingerprint."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import metadata

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_public_key

from agent.bundle import reading
from agent.errors import Refused

FORMAT = "tieout-bundle"
VERSION = 1

MANIFEST = "manifest.json"
SIGNATURE = "manifest.sig"
SIGNER = "signer.pem"


@dataclass(frozen=True)
class Manifest:
    written_by: str
    """For the reader alone. Anyone can claim a release, so no check depends on it."""
    files: dict[str, str]


def fingerprint(key: Ed25519PublicKey) -> str:
    return hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).hexdigest()


def read_fingerprint(text: str) -> str:
    digits = re.sub(r"[\s:]", "", text).lower()
    if not re.fullmatch("[0-9a-f]{64}", digits):
        raise Refused("The signer's fingerprint is 64 hexadecimal digits, as `tieout export` prints it.")
    return digits


def seal(hashes: Mapping[str, str], key: Ed25519PrivateKey) -> dict[str, bytes]:
    """The three files that sign those with these hashes."""
    pem = _pem(key.public_key())
    files = dict(sorted({**hashes, SIGNER: hashlib.sha256(pem).hexdigest()}.items()))
    written_by = f"tieout {metadata.version('tieout')}"
    document = {"format": FORMAT, "version": VERSION, "written_by": written_by, "files": files}
    manifest = (json.dumps(document, indent=2) + "\n").encode()
    return {SIGNER: pem, MANIFEST: manifest, SIGNATURE: key.sign(manifest)}


def read_manifest(data: bytes) -> Manifest:
    found = reading.parse(MANIFEST, data)
    if not isinstance(found, dict) or found.get("format") != FORMAT:
        raise Refused(f"{MANIFEST} is not the manifest of a Tieout bundle.")
    version = found.get("version")
    if type(version) is not int or version < 1:
        raise Refused(f"{MANIFEST} names no version of the format.")
    if version > VERSION:
        raise Refused(
            f"{MANIFEST} says that the bundle is in version {str(version)[:10]} of the format, and this "
            f"Tieout reads up to version {VERSION}. Verify it with a newer Tieout."
        )
    return reading.record(MANIFEST, Manifest, found)


def signer_of(manifest: bytes, signature: bytes, pem: bytes) -> str:
    """The fingerprint of the key that signed the manifest."""
    try:
        key = load_pem_public_key(pem)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    # A PEM file can hold a second key, which another tool might read in place of this one.
    if not isinstance(key, Ed25519PublicKey) or pem != _pem(key):
        raise Refused(f"{SIGNER} is not one Ed25519 public key.")
    try:
        key.verify(signature, manifest)
    except InvalidSignature:
        raise Refused(
            f"The signature does not hold: {MANIFEST}, {SIGNATURE} or {SIGNER} was altered."
        ) from None
    return fingerprint(key)


def _pem(key: Ed25519PublicKey) -> bytes:
    return key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
