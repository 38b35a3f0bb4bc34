"""A real SMTP server on loopback, which keeps what it accepts and fails when it is told to.

with SmtpServer() as server:
    os.environ.update(server.environment)
    server.faults["DATA"] = ["451 Try later", DROP]   # for the next two messages
    ...
    server.received
"""

import asyncio
import ssl
import threading
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from ipaddress import ip_address
from urllib.parse import quote

from aiosmtpd.smtp import SMTP, AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

HOST = "127.0.0.1"
DROP = "drop the connection"
HANG = "say nothing until `release` is called"


@dataclass(frozen=True)
class Received:
    sender: str
    recipients: list[str]
    content: bytes
    encrypted: bool

    @property
    def message(self):
        return message_from_bytes(self.content, policy=policy.default)


class SmtpServer:
    """`faults` holds, for each stage, what to do the next few times: a reply, DROP, HANG, or a function.

    The stages are "MAIL", a recipient's address, "DATA" (the command), "BODY" (after the go-ahead) and "END"
    (after the final dot). At "END", DROP and HANG keep the message, and lose or delay only the reply.
    A function is called on another thread, and what it returns is the fault.

    `tls` is "starttls" (then required) or "smtps", and needs a `folder` for the certificate.
    `login` is a name and a password, which are then required.
    """

    def __init__(self, *, tls=None, folder=None, login=None):
        self.received = []
        self.logins = []
        self.faults = defaultdict(list)
        self.hanging = threading.Event()
        self.tls, self.login = tls, login
        self.certificate = folder / "smtp.pem" if tls else None
        self._context = self_signed(self.certificate) if tls else None
        self._released = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        context = self._context if self.tls == "smtps" else None
        listen = self._loop.create_server(lambda: _Session(self), HOST, 0, ssl=context)
        self._listener = self._loop.run_until_complete(listen)
        self.port = self._listener.sockets[0].getsockname()[1]
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result(10)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(10)
        self._loop.close()

    @property
    def environment(self):
        user = f"{quote(self.login[0], '')}:{quote(self.login[1], '')}@" if self.login else ""
        return {
            "TIEOUT_SMTP_URL": f"{'smtps' if self.tls == 'smtps' else 'smtp'}://{user}{HOST}:{self.port}",
            "TIEOUT_MAIL_FROM": "Tieout <tieout@acme.example>",
        } | ({"SSL_CERT_FILE": str(self.certificate)} if self.tls else {})

    def release(self):
        self._loop.call_soon_threadsafe(self._released.set)

    async def handle_MAIL(self, server, session, envelope, address, options):
        if refusal := await self._suffer(await self._fault("MAIL"), server):
            return refusal
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if refusal := await self._suffer(await self._fault(address), server):
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        fault = await self._fault("END")
        if fault in (None, DROP, HANG):
            encrypted = server.transport.get_extra_info("ssl_object") is not None
            self.received.append(Received(envelope.mail_from, envelope.rcpt_tos, envelope.content, encrypted))
        return await self._suffer(fault, server) or "250 Queued"

    async def _fault(self, stage):
        fault = self.faults[stage].pop(0) if self.faults[stage] else None
        # Shielded, so that a client who leaves meanwhile does not leave the function half done.
        return await asyncio.shield(asyncio.to_thread(fault)) if callable(fault) else fault

    async def _suffer(self, fault, server):
        if fault == DROP:
            server.transport.abort()
            await asyncio.Future()  # the lost connection cancels this
        if fault == HANG:
            self.hanging.set()
            await self._released.wait()
            return None
        return fault

    def _authenticate(self, server, session, envelope, mechanism, given):
        self.logins.append((given.login.decode(), given.password.decode()))
        return AuthResult(success=self.logins[-1] == self.login, handled=False)

    async def _close(self):
        self._listener.close()
        sessions = asyncio.all_tasks() - {asyncio.current_task()}
        for session in sessions:
            session.cancel()
        await asyncio.gather(*sessions, return_exceptions=True)


class _Session(SMTP):
    def __init__(self, owner):
        starttls = owner.tls == "starttls"
        super().__init__(
            owner,
            hostname="mail.test",
            loop=owner._loop,
            tls_context=owner._context if starttls else None,
            require_starttls=starttls,
            authenticator=owner._authenticate,
            auth_require_tls=starttls,
        )
        # Set here, as the constructor warns of a login that STARTTLS does not guard.
        self._auth_required = owner.login is not None

    async def smtp_DATA(self, argument):
        owner = self.event_handler
        if refusal := await owner._suffer(await owner._fault("DATA"), self):
            await self.push(refusal)
        else:
            await super().smtp_DATA(argument)

    async def push(self, status):
        await super().push(status)
        if status[:3] == "354":
            owner = self.event_handler
            await owner._suffer(await owner._fault("BODY"), self)


def self_signed(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=mail.test")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(HOST))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context
