"""Verifies a bundle, with no database, source or model. It goes on past a fault, to name all that it can."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from agent.bundle import limits, retell, seal, vetting, wording
from agent.bundle.archive import Archive, Unpacked, open_archive
from agent.bundle.contents import CONTENTS, Contents, evidence_name
from agent.bundle.copies import copies
from agent.bundle.findings import Findings
from agent.bundle.replay import Replay
from agent.bundle.seal import MANIFEST, SIGNATURE, SIGNER
from agent.errors import Refused


def verify(path: Path, signer: str | None = None) -> Findings:
    """`signer` is the fingerprint that the key must have. For a stranger's file, use `confined.verify`."""
    findings = Findings()
    try:
        wanted = None if signer is None else seal.read_fingerprint(signer)
        with open_archive(path) as archive, tempfile.TemporaryDirectory(prefix="tieout-") as folder:
            findings.faults += archive.faults
            files = _check_seal(archive, wanted, Path(folder), findings)
            contents = vetting.read_contents(archive.read(CONTENTS))
            _check_files(contents, files, findings)
            _recompute(contents, files, Path(folder), findings)
        if findings.faults or wanted is None:
            # Nothing tells an earlier release's words from a forger's, except who signed them.
            findings.faults += findings.reworded
    except Refused as refusal:
        findings.faults.append(str(refusal))
    findings.faults = list(dict.fromkeys(findings.faults))
    return findings


def _check_seal(
    archive: Archive, wanted: str | None, folder: Path, findings: Findings
) -> dict[str, Unpacked]:
    """Check the signature and every hash, and return the files that the manifest lists."""
    faults = findings.faults
    signed = archive.read(MANIFEST)
    manifest = seal.read_manifest(signed)
    findings.written_by = manifest.written_by
    try:
        findings.signer = seal.signer_of(signed, archive.read(SIGNATURE), archive.read(SIGNER))
    except Refused as refusal:
        faults.append(str(refusal))
    if wanted and findings.signer not in (None, wanted):
        faults.append(f"The signer is {findings.signer}, and not {wanted}.")

    unlisted = archive.members.keys() - manifest.files.keys() - {MANIFEST, SIGNATURE}
    faults += [f"{name} was added: the manifest does not list it." for name in sorted(unlisted)]
    files = {}
    for number, (name, sha256) in enumerate(manifest.files.items()):
        if name not in archive.members:
            faults.append(f"{name} is missing.")
            continue
        try:
            files[name] = archive.unpack(name, folder / f"member-{number}")
        except Refused as refusal:
            faults.append(str(refusal))
            continue
        if files[name].sha256 != sha256:
            faults.append(f"{name} was altered: its SHA-256 is not the one in the manifest.")
    return files


def _check_files(contents: Contents, files: Mapping[str, Unpacked], findings: Findings) -> None:
    """The manifest can be rewritten, so which files there must be is worked out afresh."""
    readable = copies(contents)
    expected = {CONTENTS, SIGNER, *readable, *(f"{stem}.csv" for stem in contents.stems().values())}
    expected |= {evidence_name(fetch) for fetch, _ in contents.fetches()}
    findings.faults += [f"{name} is missing." for name in sorted(expected - files.keys())]
    findings.faults += [f"{name} was added: no bundle has it." for name in sorted(files.keys() - expected)]
    for name in filter(files.__contains__, readable):
        with files[name].path.open("rb") as file:
            stated = file.read(len(readable[name]) + limits.MB)
        if stated != readable[name]:
            difference = wording.first_difference(stated.decode(errors="replace"), readable[name].decode())
            findings.faults.append(f"{name} does not agree with {CONTENTS}: {difference}.")


def _recompute(contents: Contents, files: Mapping[str, Unpacked], folder: Path, findings: Findings) -> None:
    replay = Replay(contents, files, folder, findings)
    replay.check_evidence()
    replay.check_results()
    retell.check_checks(contents, replay, findings)
    retell.check_answer(contents, replay, findings)
    findings.question = contents.answer.question
    findings.remarks += ["This is demonstration data, and every figure is fictional."] * contents.fictional
    findings.counts = {
        "figure": len(contents.answer.figures),
        "check": len(contents.checks),
        "result": len(contents.results),
        "record": sum(fetch.row_count for fetch, _ in contents.fetches()),
        "fetch": len(contents.fetches()),
    }
