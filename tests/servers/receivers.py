"""Real HTTP servers on loopback that take posts as Slack does, and as a webhook's receiver should.

with SlackServer() as slack:
    slack.faults += [(429, {"Retry-After": "30"}, "rate_limited"), DROP]   # for the next two posts
    ...   # post to slack.url
    slack.received
"""

import base64
import json
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, hmac

from tests.servers.smtp import DROP, HOST, self_signed

TRICKLE = "keep the message, and never finish the reply's headers"


class _Server:
    """A fault is a status with its headers and body, DROP (which keeps the message) or TRICKLE."""

    path = ""

    def __init__(self, certificate=None):
        self.received, self.requests, self.faults = [], [], []
        self._http = ThreadingHTTPServer((HOST, 0), _Handler)
        self._http.owner = self
        if certificate:
            self._http.socket = self_signed(certificate).wrap_socket(self._http.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://{HOST}:{self._http.server_port}{self.path}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()


class SlackServer(_Server):
    """An incoming webhook. It knows only the blocks that Tieout uses, and rejects any other."""

    path = "/services/T0ACME/B0REPORTS/s3cretS3cretS3cretS3cret"

    def judge(self, headers, body):
        try:
            assert headers["Content-Type"].startswith("application/json")
            message = json.loads(body)
        except (AssertionError, ValueError):
            return 400, {}, "invalid_payload"
        if not message.get("text"):
            return 400, {}, "no_text"
        try:
            check_blocks(message["blocks"])
        except (AssertionError, KeyError):
            return 400, {}, "invalid_blocks"
        return 200, {}, "ok"


class WebhookServer(_Server):
    """Verifies by the Standard Webhooks specification, with the `secret` that it is given."""

    path, secret = "/hook?token=s3cretS3cret", ""

    def judge(self, headers, body):
        fresh = abs(time.time() - int(headers["webhook-timestamp"])) <= 300
        return (204, {}, "") if fresh and verifies(self.secret, headers, body) else (401, {}, "")


def verifies(secret, headers, body):
    for version, _, signature in (one.partition(",") for one in headers["webhook-signature"].split(" ")):
        mac = hmac.HMAC(base64.b64decode(secret.partition("_")[2]), hashes.SHA256())
        mac.update(b".".join([headers["webhook-id"].encode(), headers["webhook-timestamp"].encode(), body]))
        with suppress(InvalidSignature):
            mac.verify(base64.b64decode(signature))
            return version == "v1"
    return False


def check_blocks(blocks):
    # The second limit is not documented, but users of Slack's own libraries report it.
    assert 1 <= len(blocks) <= 50 and len(json.dumps(blocks, separators=(",", ":"))) <= 13_000
    for block in blocks:
        if block["type"] == "header":
            _check_text(block["text"], 150, "plain_text")
        elif block["type"] == "context":
            assert 1 <= len(block["elements"]) <= 10
            for element in block["elements"]:
                _check_text(element, 3_000)
        elif "fields" in block:
            assert block["type"] == "section" and 1 <= len(block["fields"]) <= 10
            for field in block["fields"]:
                _check_text(field, 2_000)
        else:
            assert block["type"] == "section"
            _check_text(block["text"], 3_000)


def live_markup(message):
    """All that Slack might take for a mention or a link, in any kind of text."""
    return re.findall(r"<([^>|]*)", json.dumps(message))


def _check_text(text, longest, kind=None):
    options = {"plain_text": "emoji", "mrkdwn": "verbatim"}
    assert kind in (None, text["type"]) and set(text) <= {"type", "text", options[text["type"]]}
    assert 1 <= len(text["text"]) <= longest


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        owner, length = self.server.owner, int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length:
            return
        owner.requests.append(self.headers)
        fault = owner.faults.pop(0) if owner.faults else None
        reply = fault if isinstance(fault, tuple) else None
        if not reply:
            reply = owner.judge(self.headers, body) if self.path == owner.path else (404, {}, "no_service")
            if reply[0] < 300:
                owner.received.append(body)
        with suppress(OSError):
            if fault == TRICKLE:
                self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
                while True:
                    self.wfile.write(b"x")
                    time.sleep(0.01)
            elif fault != DROP:
                self._answer(*reply)

    def _answer(self, status, headers, text):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(text)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
