"""What verifying a bundle found."""

from dataclasses import dataclass, field

_LONGEST_QUOTE = 300


@dataclass
class Findings:
    faults: list[str] = field(default_factory=list)
    """Each names a file or a figure. The bundle is verified only if there are none."""
    reworded: list[str] = field(default_factory=list)
    """Where this release words a note or a warning otherwise. Only a known signer can vouch for these."""
    remarks: list[str] = field(default_factory=list)
    """What is no fault of the bundle, but that its reader should know."""
    signer: str | None = None
    """The fingerprint of the key whose signature holds."""
    written_by: str = ""
    question: str = ""
    counts: dict[str, int] = field(default_factory=dict)
    """How many there are of each thing that was checked."""


def quoted(text: str) -> str:
    return f'"{text[:_LONGEST_QUOTE]}{"…" * (len(text) > _LONGEST_QUOTE)}"'
