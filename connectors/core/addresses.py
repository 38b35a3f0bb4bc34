"""Keeps a source that was added in the browser away from the server's own network."""

import socket
from collections.abc import Iterable
from ipaddress import IPv6Address, IPv6Network, ip_address

import httpcore2

from connectors.core.errors import SourceError

_NAT64 = IPv6Network("64:ff9b::/96")


class PrivateAddress(SourceError):
    """Nothing was connected to."""


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        # Each of these forms carries an IPv4 address, and reaches whatever that reaches.
        carried = ip.ipv4_mapped or ip.sixtofour or (ip_address(ip.packed[-4:]) if ip in _NAT64 else None)
        if carried:
            return is_public(str(carried))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def refuse_private(host: str, addresses: Iterable[str]) -> None:
    if not all(is_public(address) for address in addresses):
        raise PrivateAddress(
            f"{host} is a private address, which this source may not reach. "
            "The operator can add it with `tieout source add`."
        )


class PublicOnly(httpcore2.SyncBackend):
    """Connects to the very address that it checked, so a name cannot resolve differently in between."""

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore2.SOCKET_OPTION] | None = None,
    ) -> httpcore2.NetworkStream:
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except OSError as error:
            raise httpcore2.ConnectError(error) from error
        *others, last = addresses = [str(entry[4][0]) for entry in found]
        refuse_private(host, addresses)
        for address in others:
            try:
                return super().connect_tcp(address, port, timeout, local_address, socket_options)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                continue
        return super().connect_tcp(last, port, timeout, local_address, socket_options)
