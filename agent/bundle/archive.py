"""Opens a zip that anyone may have made. No member's name is ever used as a path."""

import hashlib
import io
import re
import stat
import struct
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from agent.bundle import limits
from agent.bundle.seal import MANIFEST
from agent.errors import Refused

_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, NotImplementedError, OSError)
_ENCRYPTED = 0x41
_OTHER_NAME = 0x7075  # an extra field, which some tools unpack a member under


@dataclass(frozen=True)
class Unpacked:
    path: Path
    sha256: str


class Archive:
    def __init__(self, zip: zipfile.ZipFile) -> None:
        self._zip = zip
        self.faults = ["The zip has a comment, which nothing signs."] if zip.comment else []
        self.members: dict[str, zipfile.ZipInfo] = {}
        entries = zip.infolist()
        top = _top_folder(entries)
        folders = []
        for entry in entries:
            name = entry.orig_filename.removeprefix(top)
            if not entry.orig_filename.startswith(top):
                self.faults.append(f"{name[:200]} lies outside the bundle's folder.")
            elif problem := _unsafe(entry, name):
                self.faults.append(f"{entry.orig_filename[:200]} {problem}.")
            elif entry.is_dir():
                folders.append(name)
            else:
                self.members[name] = entry
        counts = Counter(entry.orig_filename.removeprefix(top) for entry in entries)
        self.faults += [
            f"{name} is in the zip {counts[name]} times." for name in self.members if counts[name] > 1
        ]
        used = {"", *(name.partition("/")[0] + "/" for name in self.members if "/" in name)}
        self.faults += [f"{name[:200]} is a folder that was added." for name in folders if name not in used]

    def read(self, name: str) -> bytes:
        if name not in self.members:
            raise Refused(f"{name} is missing.")
        if self.members[name].file_size > limits.JSON_BYTES:
            raise Refused(f"{name} is larger than the {limits.JSON_BYTES // limits.MB} MB that it may be.")
        return b"".join(self._chunks(name))

    def unpack(self, name: str, target: Path) -> Unpacked:
        digest = hashlib.sha256()
        with target.open("xb") as file:
            for chunk in self._chunks(name):
                digest.update(chunk)
                file.write(chunk)
        return Unpacked(target, digest.hexdigest())

    def _chunks(self, name: str) -> Iterator[bytes]:
        """Never more than the declared size, which has been held to the limits."""
        try:
            with self._zip.open(self.members[name]) as member:
                yield from iter(lambda: member.read(limits.MB), b"")
        except _DAMAGE:
            raise Refused(f"{name} is damaged, and cannot be unpacked.") from None


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    try:
        if not path.is_file():
            raise Refused(f"There is no file at {path}.")
        size, file = path.stat().st_size, _SmallReads(io.FileIO(path))
    except OSError as error:
        raise Refused(f"{path} cannot be read: {error.strerror}.") from None
    with file:
        try:
            zip = zipfile.ZipFile(file)
        except _DAMAGE:
            raise Refused(f"{path} is not a zip file, or is cut short.") from None
        with zip:
            _check_size(zip.infolist(), size)
            yield Archive(zip)


class _SmallReads(io.BufferedReader):
    """`zipfile` reads the whole list of members at once, and offers no limit on it."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > limits.DIRECTORY_BYTES:
            raise _too_many()
        return super().read(size)


def _too_many() -> Refused:
    return Refused(f"The zip lists more than a bundle may hold: {limits.MEMBERS:,} files.")


def _check_size(entries: Sequence[zipfile.ZipInfo], size: int) -> None:
    if len(entries) > limits.MEMBERS:
        raise _too_many()
    unpacked = sum(entry.file_size for entry in entries)
    if unpacked > min(limits.UNPACKED_BYTES, limits.UNPACKED_ALLOWANCE + limits.UNPACKED_RATIO * size):
        largest = max(entries, key=lambda entry: entry.file_size).orig_filename[:200]
        raise Refused(
            f"The zip unpacks to {unpacked // limits.MB:,} MB, and its largest file is {largest}. A bundle "
            f"unpacks to at most {limits.UNPACKED_BYTES // limits.GB} GB, and to at most "
            f"{limits.UNPACKED_RATIO} times its own size plus {limits.UNPACKED_ALLOWANCE // limits.MB} MB."
        )


def _top_folder(entries: Sequence[zipfile.ZipInfo]) -> str:
    """A person who zips an unpacked bundle again often takes its folder along."""
    names = {entry.orig_filename for entry in entries}
    tops = [name.removesuffix(MANIFEST) for name in names if name.partition("/")[2] == MANIFEST]
    if MANIFEST in names or len(tops) != 1 or tops[0] in ("/", "../") or re.search(r"[\\:\0]", tops[0]):
        return ""
    return tops[0]


def _unsafe(entry: zipfile.ZipInfo, name: str) -> str | None:
    parts = name.removesuffix("/").split("/")
    if name and not all(re.fullmatch(r"[\w-][\w.-]{0,199}", part, re.ASCII) for part in parts):
        return "has a name that no file of a bundle can have"
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFDIR if entry.is_dir() else stat.S_IFREG):
        return "is a link or a device, not a file"
    if entry.flag_bits & _ENCRYPTED or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is encrypted, or is compressed by another method than deflate"
    if any(other != entry.orig_filename for other in _other_names(entry.extra)):
        return "has a second name"
    return "is a folder with contents of its own" if entry.is_dir() and entry.file_size else None


def _other_names(extra: bytes) -> Iterator[str]:
    at = 0
    while at + 4 <= len(extra):
        kind, size = struct.unpack_from("<HH", extra, at)
        if kind == _OTHER_NAME:
            yield extra[at + 9 : at + 4 + size].decode(errors="replace")
        at += 4 + size
