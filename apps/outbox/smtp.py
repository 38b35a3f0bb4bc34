"""One try at handing a message to the mail server, which knows on which side of acceptance it failed.

A server accepts nothing until the dot that ends DATA. So all of the message goes first, and only that
dot and its reply lie between the caller's commit and its knowing the outcome.
"""

import re
import selectors
import smtplib
import socket
import ssl
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from ipaddress import ip_address

from agent.context.quoting import inert, one_line
from apps.outbox.outcome import HELD_UP, Outcome
from apps.outbox.settings import MailServer

TIMEOUT_SECONDS = 30.0
VERDICT_SECONDS = 120.0
"""Longer, as a server may scan the message first, and giving up here leaves the outcome unknown."""


class _Stop(Exception):
    def __init__(self, reason: str, *, passing: bool) -> None:
        self.outcome = Outcome("put off" if passing else "rejected", reason)


def send(
    server: MailServer, sender: str, to: Sequence[str], payload: bytes, commit: Callable[[list[str]], bool]
) -> Outcome:
    """`commit` is told who is about to get it, at the last moment at which it can say no."""
    try:
        with closing(_connect(server)) as smtp:
            _sign_in(smtp, server)
            _expect(smtp.mail(sender), 250)
            outcome = _name_recipients(smtp, to)
            if outcome.accepted:
                _expect(smtp.docmd("DATA"), 354)
                smtp.send(re.sub(rb"(?m)^\.", b"..", payload))
                outcome = _finish(smtp, outcome, commit)
            # Its reply is not waited for, as the outcome is not yet stored.
            with suppress(OSError):
                smtp.putcmd("QUIT")
            return outcome
    except _Stop as stop:
        return stop.outcome
    except ssl.SSLCertVerificationError as error:
        return Outcome("rejected", f"The mail server's certificate is not trusted: {error.verify_message}.")
    except smtplib.SMTPAuthenticationError as error:
        # Its words are left out, as a server may repeat what it was sent.
        reason = f"The mail server did not take the login in TIEOUT_SMTP_URL (code {error.smtp_code})."
        return Outcome("rejected" if _final(error.smtp_code) else "put off", reason)
    except smtplib.SMTPResponseException as error:
        return _refusal(error.smtp_code, error.smtp_error).outcome
    except (OSError, UnicodeError) as error:
        return Outcome("put off", f"The connection to the mail server failed: {_cause(error)}.")


def _connect(server: MailServer) -> smtplib.SMTP:
    # Without a name to greet with, smtplib looks this machine's up, which can take many seconds.
    host, port, name = server.host, server.port, server.sender.domain
    if server.implicit_tls:
        return smtplib.SMTP_SSL(
            host, port, name, timeout=TIMEOUT_SECONDS, context=ssl.create_default_context()
        )
    return smtplib.SMTP(host, port, name, timeout=TIMEOUT_SECONDS)


def _sign_in(smtp: smtplib.SMTP, server: MailServer) -> None:
    smtp.ehlo_or_helo_if_needed()
    if not server.implicit_tls and smtp.has_extn("starttls"):
        smtp.starttls(context=ssl.create_default_context())
        smtp.ehlo_or_helo_if_needed()
    if not server.user:
        return
    if not isinstance(smtp.sock, ssl.SSLSocket) and not _on_this_machine(_socket(smtp)):
        raise _Stop("The mail server offers no STARTTLS, and a password is not sent in clear.", passing=False)
    if not {"PLAIN", "LOGIN", "CRAM-MD5"} & set(smtp.esmtp_features.get("auth", "").split()):
        raise _Stop("TIEOUT_SMTP_URL has a password, but the mail server takes none.", passing=False)
    smtp.login(server.user, server.password)


def _on_this_machine(connection: socket.socket) -> bool:
    return ip_address(connection.getpeername()[0]).is_loopback


def _name_recipients(smtp: smtplib.SMTP, to: Sequence[str]) -> Outcome:
    accepted, refused, later = [], {}, []
    for address in to:
        code, words = smtp.rcpt(address)
        if code in (250, 251):
            accepted.append(address)
        elif _final(code):
            refused[address] = _reply(code, words)
        else:
            later.append(f"The mail server put off {address}: “{_reply(code, words)}”.")
    return Outcome("accepted" if accepted else "put off", " ".join(later), accepted, refused)


def _finish(smtp: smtplib.SMTP, hoped: Outcome, commit: Callable[[list[str]], bool]) -> Outcome:
    connection = _socket(smtp)
    with selectors.DefaultSelector() as selector:
        selector.register(connection, selectors.EVENT_READ)
        # A write to a closed connection can succeed. Found now, it is a retry and not an unknown outcome.
        if selector.select(0):
            raise _refusal(*smtp.getreply())
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.settimeout(VERDICT_SECONDS)
    if not commit(list(hoped.accepted)):
        raise _Stop(HELD_UP, passing=True)
    try:
        smtp.send(b".\r\n")
        code, words = smtp.getreply()
    except OSError as error:
        reason = f"The mail server did not say whether it took the message: {_cause(error)}."
        return Outcome("unknown", reason, refused=hoped.refused)
    if 400 <= code < 600:
        raise _refusal(code, words)
    if 200 <= code < 300:
        return hoped
    return Outcome("unknown", "The mail server's last reply could not be read.", refused=hoped.refused)


def _socket(smtp: smtplib.SMTP) -> socket.socket:
    if smtp.sock is None:
        raise smtplib.SMTPServerDisconnected("it was closed")
    return smtp.sock


def _expect(reply: tuple[int, bytes], code: int) -> None:
    if reply[0] != code:
        raise _refusal(*reply)


def _refusal(code: int, words: bytes | str) -> _Stop:
    return _Stop(f"The mail server said “{_reply(code, words)}”.", passing=not _final(code))


def _final(code: int) -> bool:
    return 500 <= code < 600


def _reply(code: int, words: bytes | str) -> str:
    text = words.decode(errors="replace") if isinstance(words, bytes) else words
    return inert(one_line(f"{code} {text}", 300))


def _cause(error: Exception) -> str:
    text = getattr(error, "strerror", None) or str(error)
    return inert(one_line(text[:1].lower() + text[1:], 200)).rstrip(".")
