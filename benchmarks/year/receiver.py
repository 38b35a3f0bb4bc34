"""A webhook's receiver for several reports, whose senders go by the false clock."""

from collections.abc import Mapping

from tests.servers.receivers import WebhookServer, verifies


class Receiver(WebhookServer):
    def __init__(self) -> None:
        super().__init__()
        self.secrets: list[str] = []

    def judge(self, headers: Mapping[str, str], body: bytes) -> tuple[int, dict[str, str], str]:
        return 204 if any(verifies(secret, headers, body) for secret in self.secrets) else 401, {}, ""
