"""A play link, as commands take it: the page of a server, and the world and room that its query names."""

from dataclasses import dataclass
from urllib.parse import parse_qs, urljoin, urlsplit

import aiohttp
import msgspec

from ..shared.admission import Admission, DeploymentId
from .errors import UserError

MAX_ADMISSION_BYTES = 64 * 1024
ADVICE = "Give the whole play link that `wayfare serve` printed"


@dataclass(frozen=True, slots=True)
class PlayLink:
    url: str
    deployment: str
    room: int | None

    @classmethod
    def parse(cls, url: str, deployment: str = "") -> "PlayLink":
        """`deployment` stands in where the link names none."""
        try:
            query = parse_qs(urlsplit(url).query)
            world = msgspec.convert(query.get("world", [deployment])[0], DeploymentId)
            return cls(url, world, int(query["room"][0]) if "room" in query else None)
        except ValueError as error:
            raise UserError(f"{url} is not a play link. {ADVICE}.") from error

    async def admission(self, timeout_s: float) -> Admission:
        try:
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(timeout_s), raise_for_status=True) as http,
                http.get(urljoin(self.url, f"admission/{self.deployment}.json")) as response,
            ):
                return msgspec.json.decode(await response.content.read(MAX_ADMISSION_BYTES), type=Admission)
        except (aiohttp.ClientError, TimeoutError, msgspec.DecodeError) as error:
            cause = str(error) or "no answer"
            raise UserError(f"{self.url} admits nobody: {cause}. {ADVICE}, while it is running.") from error

    def socket(self, admission: Admission) -> str:
        """The absolute URL of the rooms of an admission that this link's server gives."""
        return "ws" + urljoin(self.url, admission.rooms).removeprefix("http").removeprefix("ws")
