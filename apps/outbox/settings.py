"""The mail server that the operator has named. Imports no Django."""

import re
from dataclasses import dataclass, field
from email.headerregistry import Address
from urllib.parse import unquote

from agent.errors import Refused
from apps.site import environment

_PORTS = {"smtp": 587, "smtps": 465}
_ADDRESS = r"[\w+'-]+(?:\.[\w+'-]+)*@[a-zA-Z0-9-]+(?:\.[a-zA-Z0-9-]+)*"
_SENDER = re.compile(rf'(?:"?(?P<name>[^<>"=]{{0,60}}?)"? *<)?(?P<address>{_ADDRESS})(?(name)>)', re.ASCII)
DEMO = "The demo never sends anything."
UNSET = "No mail server is set. Set TIEOUT_SMTP_URL and TIEOUT_MAIL_FROM."


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    implicit_tls: bool
    user: str
    password: str = field(repr=False)
    sender: Address


def mail_server() -> MailServer | None:
    """None if there is none. Raises `Refused` if its settings cannot work, and never repeats the URL."""
    url = environment.address("TIEOUT_SMTP_URL", *_PORTS)
    if url is None:
        return None
    if not url.hostname or url.path.strip("/") or url.query or url.fragment:
        raise Refused(
            "TIEOUT_SMTP_URL must look like smtp://user:password@host:587, with nothing after the port. "
            "Percent-encode any symbols in its password."
        )
    user, password = unquote(url.username or ""), unquote(url.password or "")
    if bool(user) != bool(password) or not (user + password).isascii():
        raise Refused("TIEOUT_SMTP_URL must have both a user and a password, in ASCII, or neither.")
    given = environment.text("TIEOUT_MAIL_FROM")
    sender = _SENDER.fullmatch(given)
    if not sender or not given.isprintable():
        raise Refused(
            "With TIEOUT_SMTP_URL, TIEOUT_MAIL_FROM must be one address, such as tieout@example.com or "
            f"Finance <tieout@example.com>, not {given!r}."
        )
    return MailServer(
        url.hostname,
        url.port or _PORTS[url.scheme],
        url.scheme == "smtps",
        user,
        password,
        Address(sender["name"] or "", addr_spec=sender["address"]),
    )
