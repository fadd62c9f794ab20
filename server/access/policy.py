"""Where a request comes from: which address, as far as trusted proxies say, and which page."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from ..errors import UserError

if TYPE_CHECKING:
    from aiohttp import web

LOOPBACK = (ip_network("127.0.0.0/8"), ip_network("::1"))
IPV6_PREFIX = 64  # One subscriber has at least this much.
MAX_HOPS = 16
ANY_PAGE, SANDBOXED_PAGE = "*", "null"
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class Caller(NamedTuple):
    address: str  # Of IPv6, its network.
    is_trusted: bool  # The operator's own machine, or a proxy that does not say for whom it asks.


@dataclass(frozen=True, slots=True)
class Policy:
    origins: frozenset[str] = frozenset()  # Of pages that may join rooms, besides our own.
    proxies: tuple[IPv4Network | IPv6Network, ...] = LOOPBACK
    local_pages: bool = True  # Whether any page on the player's own loopback may too.

    @classmethod
    def of(cls, allow_origin: Iterable[str] = (), trust_proxy: Iterable[str] = ()) -> "Policy":
        """From the command line's options."""
        return cls(frozenset(map(_allowed, allow_origin)), (*LOOPBACK, *map(_proxy, trust_proxy)))

    def caller(self, request: "web.BaseRequest") -> Caller:
        """Each trusted proxy is believed about who came before it. A client may have written all the rest."""
        hops = ",".join(request.headers.getall("X-Forwarded-For", ())).split(",")[-MAX_HOPS:]
        address = _address(request.remote or "")
        while address and self._trusts(address) and hops and (earlier := _address(hops.pop())):
            address = earlier
        if address is None:
            return Caller("unknown", is_trusted=False)
        shown = IPv6Network((int(address), IPV6_PREFIX), strict=False) if address.version == 6 else address
        return Caller(str(shown), self._trusts(address))

    def is_proxied(self, request: "web.BaseRequest") -> bool:
        """Whether its headers come from a trusted proxy."""
        address = _address(request.remote or "")
        return address is not None and self._trusts(address)

    def allows_page(self, request: "web.BaseRequest") -> bool:
        """A program sends no Origin. A page cannot choose what these headers say."""
        origin = request.headers.get("Origin", "").lower()
        if not origin or origin in self.origins or ANY_PAGE in self.origins:
            return True
        hosts = (request.host, request.headers.get("X-Forwarded-Host", ""))
        ours = (_origin_of(f"{scheme}://{host}") for host in hosts for scheme in _DEFAULT_PORTS)
        return origin in ours or (self.local_pages and _is_local(origin))

    def _trusts(self, address: IPv4Address | IPv6Address) -> bool:
        return any(address in network for network in self.proxies)


def _address(text: str) -> IPv4Address | IPv6Address | None:
    """Some proxies add the port."""
    text = text.strip()
    with suppress(ValueError):
        has_port = text.startswith("[") or text.count(":") == 1
        address = ip_address((urlsplit(f"//{text}").hostname or "") if has_port else text)
        return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address
    return None


def _origin_of(url: str) -> str:
    """As a browser writes it. Empty if it is no web address."""
    with suppress(ValueError):
        parts = urlsplit(url.lower())
        if parts.scheme in _DEFAULT_PORTS and parts.hostname and "@" not in parts.netloc:
            host = parts.netloc.removesuffix(_DEFAULT_PORTS[parts.scheme])
            return f"{parts.scheme}://{host.encode('idna').decode()}"
    return ""


def _is_local(origin: str) -> bool:
    host = urlsplit(_origin_of(origin)).hostname or ""
    address = _address(host)
    return address.is_loopback if address else f".{host}".endswith(".localhost")


def _allowed(url: str) -> str:
    if url in (ANY_PAGE, SANDBOXED_PAGE):
        return url
    if ANY_PAGE in url or not (origin := _origin_of(url)):
        raise UserError(
            "--allow-origin takes the address of one site, such as https://games.example.com, or * for any."
        )
    return origin


def _proxy(text: str) -> IPv4Network | IPv6Network:
    try:
        return ip_network(text, strict=False)
    except ValueError as error:
        raise UserError(f"--trust-proxy {text}: give an IP address or a network, such as 10.0.0.0/8.") from error
