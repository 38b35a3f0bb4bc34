"""python -m benchmarks.year [--seed N] [--days N] [--light]"""

import argparse
import os
import signal
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from apps.site import startup
from benchmarks.year import plan
from benchmarks.year.judge import CHANNELS
from benchmarks.year.process import Process
from benchmarks.year.receiver import Receiver
from benchmarks.year.worker import Outcome, Turn
from tests.servers.smtp import SmtpServer
from tests.servers.stores import own_postgres

if TYPE_CHECKING:
    from benchmarks.year.trial import Trial


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.year")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--days", type=int, default=365, help="stop after this many")
    parser.add_argument("--light", action="store_true", help="without the rechecks and the workbook")
    given = parser.parse_args()
    end = plan.START + timedelta(days=given.days)
    if not plan.START < end <= plan.END or plan.downtime_at(end):
        parser.error("--days is from 1 to 365, and does not end in a downtime")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its servers stop with it
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tieout-year-")))
        smtp, webhook = stack.enter_context(SmtpServer()), stack.enter_context(Receiver())
        for name in list(os.environ):
            if name.startswith(("TIEOUT_", "ANTHROPIC_", "CELERY_", "REDIS_URL", "PYTHONDONTWRITEBYTECODE")):
                del os.environ[name]
        os.environ |= smtp.environment | {
            "TIEOUT_HOME": str(folder / "home"),
            "DATABASE_URL": stack.enter_context(own_postgres()).url,
        }
        startup.economise()
        startup.start(log_to_file=False)

        from apps.accounts.services import first_workspace_owner
        from benchmarks.year.trial import Trial

        processes = [stack.enter_context(closing(Process(light=given.light))) for _ in range(2)]

        def pair(turns: Sequence[Turn]) -> list[Outcome]:
            for process, turn in zip(processes, turns, strict=True):
                process.give(turn)
            return [process.outcome() for process in processes]

        trial, started = Trial(pair, smtp, webhook, given.seed, end), time.monotonic()
        trial.set_up(first_workspace_owner(), folder / "books")
        trial.run()
        _print(trial, time.monotonic() - started)
        problems = trial.problems()
    print("", *([f"FAILED: {problem}" for problem in problems] or ["Every check passed."]), sep="\n")
    return int(bool(problems))


def _print(trial: "Trial", seconds: float) -> None:
    occurrences, unknown = plan.occurrences(trial.end), trial.unknown()
    copies = {
        (channel, one.report, one.due): sum(m.channel == channel and m.is_of(one) for m in trial.messages)
        for one in occurrences
        for channel in CHANNELS
    }
    counts = list(copies.values())
    arrived = sum(copies.get((one.channel, one.report, one.due), 0) for one in unknown)
    rows = {
        "Occurrences, and messages due": f"{len(occurrences)} and {len(copies)}",
        "Occurrences that fell in a downtime": sum(bool(plan.downtime_at(one.due)) for one in occurrences),
        "`kill -9`s": trial.killed.total(),
        "Points that had one, of those passed": f"{len(trial.killed)} of {len(trial.passed)}",
        "Messages received once": counts.count(1),
        "Messages received twice": sum(count > 1 for count in counts),
        "Messages never received": counts.count(0),
        "Sends shown as unknown, and those of them that had arrived": f"{len(unknown)} and {arrived}",
        "Messages that said they were late": sum(message.says_late for message in trial.messages),
        "Seconds in all": f"{seconds:.0f}",
    }
    print("| | |\n|---|--:|", *(f"| {name} | {value} |" for name, value in rows.items()), sep="\n")
    print("", *(f"{trial.killed[point]:3} × {point}" for point in sorted(trial.passed)), sep="\n")


if __name__ == "__main__":
    sys.exit(main())
