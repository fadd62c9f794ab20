"""A play link, as commands take it: the page of a server or a site, and the world and room that its query names."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qs, urljoin, urlsplit

import aiohttp
import msgspec

from ..shared.admission import Admission, DeploymentId, Site
from .catalog.document import CATALOG, MAX_CATALOG_BYTES, open_catalog
from .errors import UserError

MAX_PAGE_BYTES = 2**20
MAX_ADMISSION_BYTES = 64 * 1024
ADVICE = "Give the whole play link that `wayfare serve` printed"
_CONFIG = re.compile(rb'<script id="config"[^>]*>(.*?)</script>', re.DOTALL)


class PageConfig(msgspec.Struct):
    admission: Admission | None = None
    catalog: Site | None = None


@dataclass(frozen=True, slots=True)
class PlayLink:
    url: str
    deployment: str  # Empty if the link leaves it to its page.
    room: int | None

    @classmethod
    def parse(cls, url: str, deployment: str = "") -> "PlayLink":
        """`deployment` stands in where the link names none."""
        try:
            parts = urlsplit(url)
            if not parts.netloc:
                raise ValueError("it names no host")
            if not parts.path.endswith(("/", ".html")):  # A host would redirect a browser from `/play` to `/play/`.
                url = parts._replace(path=f"{parts.path}/").geturl()
            query = parse_qs(parts.query)
            world = msgspec.convert(query["world"][0], DeploymentId) if "world" in query else deployment
            return cls(url, world, int(query["room"][0]) if "room" in query else None)
        except ValueError as error:
            raise UserError(f"{url} is not a play link. {ADVICE}.") from error

    async def admission(self, timeout_s: float) -> Admission:
        """Finds it as the page's gate would. Its rooms are an absolute URL."""
        try:
            async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(timeout_s), raise_for_status=True) as http:
                page, address = await _download(http, self.url, MAX_PAGE_BYTES)
                admission = await self._admit(http, page, address)
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            cause = str(error) or "no answer"
            raise UserError(f"{self.url} admits nobody: {cause}. {ADVICE}, while it is running.") from error
        return msgspec.structs.replace(admission, rooms=_socket(address, admission))

    def socket(self, admission: Admission) -> str:
        """The absolute URL of the rooms of an admission that this link's server gives."""
        return _socket(self.url, admission)

    async def _admit(self, http: aiohttp.ClientSession, page: bytes, address: str) -> Admission:
        found = _CONFIG.search(page)
        config = msgspec.json.decode(found[1], type=PageConfig) if found else PageConfig()
        if config.catalog:
            data, _ = await _download(http, urljoin(address, CATALOG), MAX_CATALOG_BYTES)
            listed = {
                each.admission.deployment: each.admission for each in open_catalog(data, config.catalog.key).worlds
            }
            if self.deployment not in listed:
                raise UserError(f"{self.url} is a catalog. End the link with ?world= and one of: {', '.join(listed)}.")
            return listed[self.deployment]
        if config.admission and self.deployment in ("", config.admission.deployment):
            return config.admission
        if not self.deployment:
            raise ValueError("neither it nor its page names a world")
        data, _ = await _download(http, urljoin(address, f"admission/{self.deployment}.json"), MAX_ADMISSION_BYTES)
        return msgspec.json.decode(data, type=Admission)


def _socket(page: str, admission: Admission) -> str:
    return "ws" + urljoin(page, admission.rooms).removeprefix("http").removeprefix("ws")


async def _download(http: aiohttp.ClientSession, url: str, limit: int) -> tuple[bytes, str]:
    """Returns the body, and its address after any redirects."""
    body = bytearray()
    async with http.get(url) as response:
        async for piece in response.content.iter_any():
            body += piece
            if len(body) > limit:
                raise ValueError(f"{url} has more than {limit:,} bytes")
        return bytes(body), str(response.url)
