"""`tieout export`."""

import os
import tempfile
from argparse import Namespace
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

from agent.errors import Refused
from apps.exports.formats import BUNDLE, FORMATS, Format
from apps.exports.signing import fingerprint_of
from apps.site.commands.answered import answered
from apps.site.commands.output import say

_Format = TypeVar("_Format", bound=Format)


def export(options: Namespace) -> None:
    format = format_for(options.to, FORMATS)
    run, answer = answered(options.run)
    save(options.to, partial(format.write, run, answer))
    if format is BUNDLE:
        say(f"Signer: {fingerprint_of(run.workspace)}")
        say("Give this fingerprint to whoever verifies the bundle, by another route than the bundle itself.")


def format_for(target: Path, formats: Mapping[str, _Format]) -> _Format:
    if not (format := formats.get(target.suffix.lower())):
        kinds = ", ".join(formats)
        raise Refused(f"Tieout cannot export to {target.name!r}. End the file's name with one of {kinds}.")
    return format


def save(target: Path, write: Callable[[Path], None]) -> None:
    try:
        # Written aside and renamed, so that a failure neither leaves half a file nor spoils an older one.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".tieout-") as folder:
            draft = Path(folder) / f"draft{target.suffix.lower()}"
            write(draft)
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            draft.replace(target)
    except OSError as error:
        raise Refused(f"{target} cannot be written: {error.strerror}.") from None
    say(f"Saved {target}.")
