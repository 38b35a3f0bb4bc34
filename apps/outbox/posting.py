"""One try at posting a message to Slack or a webhook, which knows on which side of acceptance it failed.

A body that is short of its length is no request. So all but its last byte goes first, and only that byte
and the reply lie between the caller's commit and its knowing the outcome.
"""

import re
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import Any

import httpx2
from django.utils import timezone

from apps.outbox.models import Delivery
from apps.outbox.outcome import HELD_UP, Outcome
from apps.outbox.targets import PRIVATE, Target
from apps.outbox.wording import receiver
from connectors.core.addresses import PrivateAddress
from connectors.core.errors import SourceError
from connectors.core.vendor import Passing, retry_after
from connectors.core.wire import Wire

DEADLINE_SECONDS = 30.0
"""From connecting to the reply's end: a timeout alone lets a trickle go on for ever."""
_NOT_NOW = (408, 425, 429)
_NOT_UNDERSTOOD = (501, 505)


class _HeldUp(Exception):
    pass


def webhook_id(delivery: Delivery) -> str:
    return f"msg_{delivery.id.hex}"


def send(delivery: Delivery, commit: Callable[[list[str]], bool]) -> Outcome:
    """`commit` is told who is about to get it, at the last moment at which it can say no."""
    payload, name, committed = bytes(delivery.payload), receiver(delivery), False

    def body() -> Iterator[bytes]:
        nonlocal committed
        yield payload[:-1]
        if not (committed := commit(delivery.owed)):
            raise _HeldUp
        yield payload[-1:]

    headers = {
        "Content-Type": "application/json",
        "Content-Length": str(len(payload)),
        "Accept-Encoding": "identity",
    }
    try:
        target = Target.opened(delivery.sealed_target)
        if target.secret:
            headers |= target.signed(webhook_id(delivery), int(timezone.now().timestamp()), payload)
        reply = _exchange(target, httpx2.Request("POST", target.url, headers=headers, content=body()))
    except _HeldUp:
        return Outcome("put off", HELD_UP)
    except PrivateAddress:
        return Outcome("rejected", PRIVATE)
    except SourceError as error:
        return Outcome("rejected", str(error))
    except Passing as fault:
        if committed:
            return Outcome("unknown", f"All of it had left when {name} {fault.what}.")
        return Outcome("put off", f"Nothing was posted, as {name} {fault.what}.")
    outcome = _verdict(delivery, reply, target)
    if outcome.ended in ("accepted", "unknown") and not committed:
        return Outcome("put off", f"Nothing was posted, as {name} hung up before the message's end.")
    return outcome


def _exchange(target: Target, request: httpx2.Request) -> httpx2.Response:
    """No redirect is followed, and only the start of the reply is read."""
    with closing(Wire(target.may_be_private)) as wire, ExitStack() as watch:

        def trace(event: str, details: dict[str, Any]) -> None:
            if event == "connection.connect_tcp.complete":
                # A copy, as TLS takes the socket itself over.
                line = watch.enter_context(details["return_value"].get_extra_info("socket").dup())
                timer = threading.Timer(DEADLINE_SECONDS, _hang_up, [line])
                timer.daemon = True
                timer.start()
                watch.callback(timer.cancel)

        request.extensions["trace"] = trace
        return wire.buffered(wire.send(request))


def _hang_up(line: socket.socket) -> None:
    with suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)


def _verdict(delivery: Delivery, reply: httpx2.Response, target: Target) -> Outcome:
    status, slack = reply.status_code, delivery.channel == Delivery.Channel.SLACK
    # Of all that a server says, only one of Slack's codes is kept: the rest may echo a secret.
    code = reply.content.decode("ascii", "replace").strip()
    code = f" ({code})" if slack and re.fullmatch(r"[a-z_]{1,50}", code) and code not in target.url else ""
    name = receiver(delivery)
    said = f"{name[0].upper()}{name[1:]} answered {status}{code}"
    if reply.is_success:
        if slack and reply.content.strip() != b"ok":
            return Outcome("unknown", f"{said}, without saying that it had posted the message.")
        return Outcome("accepted", accepted=delivery.owed)
    # A gateway also gives 503 when it loses the reply of a server that has acted, but then names no time.
    if status in _NOT_NOW or (status == 503 and not slack and "Retry-After" in reply.headers):
        return Outcome("put off", f"{said}.", wait=retry_after(reply, timezone.now()))
    if reply.is_redirect:
        return Outcome("rejected", f"{said}, and a redirect is not followed. Add the new URL in its place.")
    if reply.is_client_error or status in _NOT_UNDERSTOOD:
        return Outcome("rejected", f"{said}.")
    return Outcome("unknown", f"{said}, which does not say whether it took the message.")
