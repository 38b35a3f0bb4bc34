"""Verifies a bundle in a process of its own, which the system holds to the limits.

A bundle's SQL and Parquet reach native code that no check made beforehand can bound. Whatever they do to
that process, this one still reports it and removes its files.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from agent.bundle import limits
from agent.bundle.findings import Findings


def verify(path: Path, signer: str | None = None) -> Findings:
    bounds = {"seconds": limits.SECONDS, "bytes": limits.MEMORY_BYTES}
    request = {"path": str(path.absolute()), "signer": signer, **bounds}
    with tempfile.TemporaryDirectory(prefix="tieout-") as folder:
        report = Path(folder) / "findings.json"
        child = subprocess.run(
            [sys.executable, "-m", __name__, str(report)],
            input=json.dumps(request).encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            # Python finds modules in the working folder, and ours may be an unpacked bundle.
            cwd=folder,
            env={**os.environ, "TMPDIR": folder},
            check=False,
        )
        if child.returncode == 0:
            return Findings(**json.loads(report.read_text()))
    if child.returncode == -signal.SIGALRM:
        return Findings([f"Verifying it takes more than the limit of {limits.SECONDS:,} seconds."])
    return Findings([_stopped(f"status {child.returncode}")])


def _stopped(how: str) -> str:
    return (
        f"Verifying it stopped short ({how}). It needs more than the limit of "
        f"{limits.MEMORY_BYTES // limits.GB} GB of memory or more disk than is free, or a file is malformed."
    )


def _work(report: Path) -> None:
    import resource

    from agent.bundle.verify import verify

    request = json.load(sys.stdin)
    # With no handler the alarm ends the process, even inside native code or once its parent has gone.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(request["seconds"])
    for kind, most in (
        (resource.RLIMIT_DATA, request["bytes"]),
        (resource.RLIMIT_FSIZE, limits.UNPACKED_BYTES),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError):  # a lower limit is already set
            resource.setrlimit(kind, (most, most))
    try:
        findings = verify(Path(request["path"]), request["signer"])
    except Exception as error:
        findings = Findings([_stopped(type(error).__name__)])
    report.write_text(json.dumps(asdict(findings)))


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
