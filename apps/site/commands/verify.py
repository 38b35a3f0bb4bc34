"""`tieout verify`. It needs no data folder."""

from argparse import Namespace
from collections.abc import Iterator, Sequence

from agent.bundle import confined
from agent.bundle.findings import Findings, quoted
from agent.errors import Refused
from apps.site.commands.output import say

_MOST_LISTED = 10_000
_LONGEST_LINE = 1_000


def verify(options: Namespace) -> None:
    findings = confined.verify(options.file, options.signer)
    if findings.faults:
        raise Refused("\n".join([f"{options.file} is not verified.", *_causes(findings, options.signer)]))
    figures, checks, results, records, fetches = (_counted(*pair) for pair in findings.counts.items())
    say(f"{options.file} is {'consistent' if options.signer is None else 'verified'}.")
    say(f"Question: {_line(quoted(findings.question))}")
    say(f"Recomputed: the answer's text, {figures}, {checks} and {results}, from {records} in {fetches}.")
    if findings.reworded:
        say("This release words these otherwise than the bundle as it was signed:")
        say("\n".join(_listed(findings.reworded)))
    for remark in findings.remarks:
        say(f"Note: {_line(remark)}")
    if options.signer is not None:
        say(f"Signer: {findings.signer}, as you gave it.")
        return
    say(f"Signer: {findings.signer}, not checked.")
    say(
        "This shows only that the bundle is consistent, not who made it: anyone can sign one. Get the "
        "fingerprint from the company by another route, and give it with --signer."
    )


def _causes(findings: Findings, signer: str | None) -> Iterator[str]:
    yield from _listed(findings.faults)
    if signer is None and set(findings.faults) == set(findings.reworded):
        yield (
            "Every value recomputes. Either the words above were altered, or another release wrote them. "
            "With --signer, the signature tells which."
        )


def _listed(texts: Sequence[str]) -> Iterator[str]:
    yield from (f"- {_line(text)}" for text in texts[:_MOST_LISTED])
    if len(texts) > _MOST_LISTED:
        yield f"- And {len(texts) - _MOST_LISTED:,} more."


def _line(text: str) -> str:
    """Text from a bundle can fake no line of the verdict."""
    return text[:_LONGEST_LINE].replace("\n", "\\n")


def _counted(noun: str, count: int) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('ch') else 's'}"
