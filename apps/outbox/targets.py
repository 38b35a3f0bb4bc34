"""Where a message is posted. The URL is a secret, so nothing here repeats it."""

import base64
import hmac
import re
import secrets
from dataclasses import dataclass, field
from ipaddress import ip_address

import httpx2
from django.conf import settings

from agent.errors import Refused
from apps.sources.sealing import seal, unseal
from connectors.core.addresses import is_public

LONGEST_URL = 2_000
PRIVATE = "That is a private address. The operator can allow those with TIEOUT_PRIVATE_SOURCES=on."
_SLACK_HOSTS = ("hooks.slack.com", "hooks.slack-gov.com")
_SLACK_PATH = re.compile(r"/services/(?P<workspace>[A-Z0-9]{1,20})/[A-Z0-9]+/[A-Za-z0-9]+")
_PREFIX = "whsec_"


@dataclass(frozen=True)
class Target:
    url: str = field(repr=False)
    secret: str = field(default="", repr=False)
    trusted: bool = False
    """Whether the operator named it, and not someone in a browser."""

    @classmethod
    def opened(cls, sealed: str) -> "Target":
        kept = unseal(sealed)
        return cls(kept["url"], kept["secret"], bool(kept["trusted"]))

    def sealed(self) -> str:
        return seal({"url": self.url, "secret": self.secret, "trusted": "yes" * self.trusted})

    @property
    def may_be_private(self) -> bool:
        return self.trusted or settings.TIEOUT_PRIVATE_SOURCES

    def host(self) -> str:
        """In ASCII, so that it cannot pass for another. Raises `Refused` if the URL cannot be posted to."""
        try:
            if not re.fullmatch(rf"\S{{1,{LONGEST_URL}}}", self.url):
                raise ValueError
            url = httpx2.URL(self.url)
            host = url.raw_host.decode()
            host.encode("idna")
            if not re.fullmatch(r"[\w.:-]+", host) or not 0 < (url.port or 1) < 2**16:
                raise ValueError
        except (httpx2.InvalidURL, ValueError):
            raise Refused(f"Give a whole https:// URL, of at most {LONGEST_URL:,} characters.") from None
        if url.userinfo:
            raise Refused("The URL may not hold a user or a password.")
        # A name is checked as it is connected to, since it may lead elsewhere by then.
        if not (self.may_be_private or _may_be_public(host)):
            raise Refused(PRIVATE)
        if url.scheme != "https" and not (url.scheme == "http" and _on_this_machine(host)):
            raise Refused("The URL must start with https://, as figures are not sent in clear.")
        return host

    def slack_workspace(self) -> str:
        """Its id, which is no secret. Raises `Refused` unless the URL is an incoming webhook's."""
        host = self.host()
        path = _SLACK_PATH.fullmatch(httpx2.URL(self.url).raw_path.decode())
        if not (path and (host in _SLACK_HOSTS or _on_this_machine(host))):
            raise Refused(
                "Give the URL of a Slack incoming webhook, which starts with "
                "https://hooks.slack.com/services/. A workflow's will not do."
            )
        return path["workspace"]

    def signed(self, id: str, timestamp: int, body: bytes) -> dict[str, str]:
        """The headers of the Standard Webhooks specification."""
        key = base64.b64decode(self.secret.removeprefix(_PREFIX))
        digest = hmac.digest(key, f"{id}.{timestamp}.".encode() + body, "sha256")
        return {
            "webhook-id": id,
            "webhook-timestamp": str(timestamp),
            "webhook-signature": f"v1,{base64.b64encode(digest).decode()}",
        }


def new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def _may_be_public(host: str) -> bool:
    try:
        return is_public(host)
    except ValueError:
        return host != "localhost"


def _on_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
