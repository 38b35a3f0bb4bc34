"""`tieout export`."""

import os
import tempfile
from argparse import Namespace
from pathlib import Path

from agent.errors import Refused
from apps.exports.formats import BUNDLE, FORMATS
from apps.exports.signing import fingerprint_of
from apps.site.commands.answered import answered
from apps.site.commands.output import say


def export(options: Namespace) -> None:
    target: Path = options.to
    if not (format := FORMATS.get(target.suffix.lower())):
        kinds = ", ".join(FORMATS)
        raise Refused(f"Tieout cannot export to {target.name!r}. End the file's name with one of {kinds}.")
    run, answer = answered(options.run)
    try:
        # Written aside and renamed, so that a failure neither leaves half a file nor spoils an older one.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".tieout-") as folder:
            draft = Path(folder) / f"draft{format.suffix}"
            format.write(run, answer, draft)
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            draft.replace(target)
    except OSError as error:
        raise Refused(f"{target} cannot be written: {error.strerror}.") from None
    say(f"Saved {target}.")
    if format is BUNDLE:
        say(f"Signer: {fingerprint_of(run.workspace)}")
        say("Give this fingerprint to whoever verifies the bundle, by another route than the bundle itself.")
