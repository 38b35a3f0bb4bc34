"""Files on the local disk."""

import os
from pathlib import Path

from connectors.core.errors import SourceError
from connectors.files import limits


def printable(name: str) -> str:
    """A file's name as valid text, whatever the locale and the bytes it was stored with."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def load(path: Path, name: str) -> bytes:
    try:
        # Opening a pipe would wait for ever.
        if not path.is_file():
            raise SourceError(f"There is no file at {printable(str(path))}.")
        limits.check_size(name, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise SourceError(unopened(name, error)) from error


def unopened(name: str, error: OSError) -> str:
    return f"{name} could not be opened: {error.strerror}."
