"""Takes in a file from the browser."""

import filecmp
import re
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from zoneinfo import ZoneInfo

from django.conf import settings

from agent.errors import Refused
from apps.accounts.models import Workspace
from connectors import registry
from connectors.core.connector import Context

LONGEST_NAME_BYTES = 200


@contextmanager
def staged(workspace: Workspace, file_name: str, chunks: Iterable[bytes]) -> Iterator[Path]:
    """The file, known to be readable, alone in a folder that no source reads."""
    from connectors.files.inspect import inspect  # the readers are slow to import

    name = safe_name(file_name)
    workspace.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=workspace.folder, prefix="incoming-") as folder:
        path = Path(folder) / name
        _write(path, chunks)
        inspect(path, workspace.zone)
        if not _table_names(path.parent, workspace.zone):
            raise Refused(f"{name} holds no table, so it was not kept.")
        yield path


def keep(upload: Path, folder: Path, zone: ZoneInfo) -> None:
    target = folder / upload.name
    if target.exists():
        if filecmp.cmp(upload, target, shallow=False):
            return
        raise Refused(
            f"A different file named {upload.name} was uploaded before. Rename this one to keep both."
        )
    # A second claim on a table's name could turn saved SQL to another file's rows.
    if taken := _table_names(upload.parent, zone) & _table_names(folder, zone):
        raise Refused(
            f"An earlier upload is already the table {min(taken)}. Rename {upload.name} to keep both."
        )
    upload.rename(target)


def safe_name(file_name: str) -> str:
    """The name without its folders, or anything that hides a file or means something to a system."""
    name = unicodedata.normalize("NFC", re.split(r"[/\\]", file_name)[-1])
    name = "".join(c if c.isprintable() and c not in '<>:"|?*' else "_" for c in name)
    stem, dot, extension = name.strip().rpartition(".")
    stem = stem.lstrip(".~$ ")
    if not (stem and extension):
        raise Refused("The file needs a name and an extension, as in sales.csv or budget.xlsx.")
    if len(name.encode()) > LONGEST_NAME_BYTES:
        raise Refused(f"The file's name is too long. Shorten it to {LONGEST_NAME_BYTES} bytes or fewer.")
    return stem + dot + extension


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    limit = settings.TIEOUT_UPLOAD_BYTES
    with path.open("wb") as file:
        for chunk in chunks:
            if file.tell() + len(chunk) > limit:
                raise Refused(
                    f"{path.name} is over the {limit // 2**20} MB limit on uploads. Split it, or put it in a "
                    "folder on the server and add that as a source."
                )
            file.write(chunk)


def _table_names(folder: Path, zone: ZoneInfo) -> set[str]:
    kind = registry.get("folder")
    connector = kind(kind.settings_type.model_validate({"path": str(folder)}), Context(zone, trusted=True))
    return {listing.name for listing in connector.tables() if listing not in kind.declared}
