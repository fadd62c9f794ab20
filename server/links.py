"""A play link, as commands take it: a page, the world and room of its query, and its invitation.

No message here shows a link's fragment, which may hold a secret.
"""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urljoin, urlsplit

import aiohttp
import msgspec

from ..shared.admission import INVITATION, REFUSAL, RESTRICTED, Admission, DeploymentId, Site
from ..shared.room_codes import NEW_PRIVATE, parse_room, room_name
from ..shared.wire.messages import Reason
from .catalog.document import CATALOG, MAX_CATALOG_BYTES, open_catalog
from .errors import UserError

MAX_PAGE_BYTES = 2**20
MAX_ADMISSION_BYTES = 64 * 1024
ADVICE = "Give the whole play link that `wayfare serve` or `wayfare publish` printed"
REFUSALS: dict[str, str] = {
    Reason.NO_INVITATION: "it needs an invitation. Give the whole link that `wayfare invite` printed, in quotes",
    Reason.EXPIRED: "the invitation has expired. Make another with `wayfare invite`",
    Reason.REVOKED: "the invitation was revoked. Make another with `wayfare invite`",
    Reason.CLOSED: "the world is closed. Open it with `wayfare access`",
    Reason.TOO_MANY: "there have been too many wrong invitations. Wait a minute",
}
_INVITATION = re.compile(r"(?:^|&)invite=([\w-]{1,64})", re.ASCII)
_CONFIG = re.compile(rb'<script id="config"[^>]*>(.*?)</script>', re.DOTALL)


class Refused(UserError):
    """The world is there, but not for this link."""


class PageConfig(msgspec.Struct):
    admission: Admission | None = None
    catalog: Site | None = None


@dataclass(frozen=True, slots=True)
class PlayLink:
    url: str  # Without its fragment.
    deployment: str  # Empty if the link leaves it to its page.
    room: int | None
    invitation: str = field(repr=False)

    @classmethod
    def parse(cls, url: str, deployment: str = "") -> "PlayLink":
        """`deployment` stands in where the link names none."""
        url, _, fragment = url.partition("#")
        invited = _INVITATION.search(fragment)
        try:
            parts = urlsplit(url)
            if not parts.netloc:
                raise ValueError("it names no host")
            if not parts.path.endswith(("/", ".html")):  # A host would redirect a browser from `/play` to `/play/`.
                url = parts._replace(path=f"{parts.path}/").geturl()
            query = parse_qs(parts.query)
            world = msgspec.convert(query["world"][0], DeploymentId) if "world" in query else deployment
            room = parse_room(query["room"][0]) if "room" in query else None
            if "room" in query and room in (None, NEW_PRIVATE):
                raise ValueError("its room is neither a number nor a code")
            return cls(url, world, room, invited[1] if invited else "")
        except ValueError as error:
            raise UserError(f"{url} is not a play link. {ADVICE}.") from error

    async def admission(self, timeout_s: float) -> Admission:
        """Finds it as the page's gate would. Its rooms are an absolute URL, and it carries the link's invitation."""
        try:
            async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(timeout_s), raise_for_status=True) as http:
                page, response = await _download(http, self.url, MAX_PAGE_BYTES)
                address = str(response.url)
                admission = await self._admit(http, page, address)
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            if refusal := REFUSALS.get((getattr(error, "headers", None) or {}).get(REFUSAL, "")):
                raise Refused(f"{self.url}: {refusal}.") from None
            is_unknown = isinstance(error, aiohttp.ClientResponseError) and error.status == 404
            cause = "there is no such world" if is_unknown else str(error) or "no answer"
            raise UserError(f"{self.url} admits nobody: {cause}. {ADVICE}, while the server runs.") from error
        return msgspec.structs.replace(admission, rooms=_socket(address, admission), invitation=self.invitation)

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
        query = f"?room={room_name(self.room)}" if self.room else ""
        url = urljoin(address, f"admission/{self.deployment}.json{query}")
        data, response = await _download(http, url, MAX_ADMISSION_BYTES, {INVITATION: self.invitation})
        admission = msgspec.json.decode(data, type=Admission)
        return msgspec.structs.replace(admission, restricted=RESTRICTED in response.headers)


def _socket(page: str, admission: Admission) -> str:
    return "ws" + urljoin(page, admission.rooms).removeprefix("http").removeprefix("ws")


async def _download(
    http: aiohttp.ClientSession, url: str, limit: int, headers: dict[str, str] | None = None
) -> tuple[bytes, aiohttp.ClientResponse]:
    body = bytearray()
    async with http.get(url, headers=headers) as response:
        async for piece in response.content.iter_any():
            body += piece
            if len(body) > limit:
                raise ValueError(f"{url} has more than {limit:,} bytes")
        return bytes(body), response
