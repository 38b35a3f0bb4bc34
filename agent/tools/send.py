"""Asks for the answer to be emailed. The model names who gets it, and writes none of the message."""

import re

from pydantic import Field, field_validator

from agent.context.quoting import inert, quoted
from agent.errors import Refused
from agent.events import SendRequested
from agent.tools.tool import Arguments, Report, Run, Tool

MOST_RECIPIENTS = 20
# Narrower than RFC 5322, so that an address can hold no look-alike letter, route or encoded word.
_WORD = r"[A-Za-z0-9_+&'=#-]+"
_LABEL = r"[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_ADDRESS = re.compile(rf"(?=[^@]{{1,64}}@){_WORD}(?:\.{_WORD})*@{_LABEL}(?:\.{_LABEL})+")


class Send(Arguments):
    to: list[str] = Field(description="Email addresses that a person gave.")

    @field_validator("to", mode="before")
    @classmethod
    def _as_a_list(cls, given: object) -> object:
        return given.split(",") if isinstance(given, str) else given


def is_address(text: str) -> bool:
    return len(text) <= 254 and _ADDRESS.fullmatch(text) is not None


def send(arguments: Send, run: Run) -> Report:
    if run.contract.brief:
        raise Refused("A subthread cannot send. Hand back what you found.")
    if run.contract.unattended:
        raise Refused("A report started this run, and will carry its answer. Send nothing, and answer.")
    if not run.contract.can_send:
        raise Refused(
            "This workspace cannot send email: it needs TIEOUT_SMTP_URL and TIEOUT_MAIL_FROM to be set, and "
            "the demo never sends. Answer all the same, and say that the answer was not sent."
        )
    if not 1 <= len(arguments.to) <= MOST_RECIPIENTS:
        raise Refused(f"`to` takes from 1 to {MOST_RECIPIENTS} addresses, and has {len(arguments.to):,}.")
    addresses: dict[str, str] = {}
    for address in map(str.strip, arguments.to):
        if not is_address(address):
            raise Refused(
                f"{quoted(address, 80)} is not an email address. Give each one bare and in ASCII, like "
                "name@example.com. If no person gave the address, ask for it: never guess one."
            )
        addresses.setdefault(address.lower(), address)
    to = ", ".join(addresses.values())
    return Report(
        inert(
            f"Nothing has been sent. Once your answer is accepted, it will be emailed to {to} if a person "
            "approves, so do not say that it was sent. This list replaces any earlier one."
        ),
        f"Asked to email the answer to {to}",
        events=(SendRequested(tuple(addresses.values())),),
    )


TOOL = Tool(
    "send",
    "Only if a person asked for it: have the final answer emailed, once they approve. Call before `answer`.",
    Send,
    send,
)
