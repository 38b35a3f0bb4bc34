"""`tieout export`."""

import tempfile
from argparse import Namespace
from pathlib import Path

from agent.errors import Refused
from apps.runs.services import engine_for
from apps.site.commands.answered import answered
from apps.site.commands.output import say


def export(options: Namespace) -> None:
    from apps.exports.workbook import write_workbook

    target: Path = options.to
    if target.suffix.lower() != ".xlsx":
        raise Refused(
            f"An answer is exported as a workbook, so name the file with .xlsx, not {target.name!r}."
        )
    run, answer = answered(options.run)
    try:
        # Written aside and renamed, so that a failure neither leaves half a file nor spoils an older one.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".tieout-") as folder:
            draft = Path(folder) / "draft.xlsx"
            fictional = run.workspace.is_demo
            write_workbook(answer, engine_for(run), question=run.question, target=draft, fictional=fictional)
            draft.replace(target)
    except OSError as error:
        raise Refused(f"{target} cannot be written: {error.strerror}.") from None
    say(f"Saved {target}.")
