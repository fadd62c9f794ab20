"""A store's objects through a running origin. The token goes to that origin alone, and never in the clear."""

import asyncio
import io
from collections.abc import Mapping, Sequence
from typing import TypeVar

import aiohttp
import msgspec

from .objects import Listed, Objects
from .routes import ENGINE, EXPECTED, MAX_KEYS, PREFIX
from .worlds import StoreError

T = TypeVar("T")

TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=10, sock_read=120)
RETRY_AFTER_S = (0.1, 0.5)
PASSING = (502, 503, 504)
MAX_CAUSE_CHARACTERS = 400
CAUSES = {
    401: "it refuses the token. Set WAYFARE_TOKEN to its operator's",
    413: "it refuses a file as too big. Let the proxy in front of it take bodies of 260 MB",
    429: "it has had too many wrong tokens from this address. Wait a minute",
}


class OriginObjects(Objects):
    def __init__(self, url: str, token: str) -> None:
        """`url` ends in a slash."""
        self.name = url
        self._http = aiohttp.ClientSession(timeout=TIMEOUT, headers={"Authorization": f"Bearer {token}"})

    async def aclose(self) -> None:
        await self._http.close()

    async def read(self, key: str) -> bytes | None:
        return await self._ask("GET", f"objects/{key}")

    async def write(self, key: str, data: bytes) -> None:
        await self._ask("PUT", f"objects/{key}", data)

    async def swap(self, key: str, expected: str | None, data: bytes) -> bool:
        return await self._ask("PUT", f"objects/{key}", data, {EXPECTED: expected or ""}) is not None

    async def listing(self, folder: str) -> list[Listed]:
        return self._decode(await self._ask("GET", f"listing?folder={folder}"), list[Listed])

    async def missing(self, keys: Sequence[str]) -> list[str]:
        return [key for body in await self._post("missing", keys) for key in self._decode(body, list[str])]

    async def delete(self, keys: Sequence[str]) -> None:
        await self._post("delete", keys)

    async def _post(self, path: str, keys: Sequence[str]) -> list[bytes | None]:
        batches = (keys[start : start + MAX_KEYS] for start in range(0, len(keys), MAX_KEYS))
        return [await self._ask("POST", path, msgspec.json.encode(batch)) for batch in batches]

    async def _ask(self, method: str, path: str, data: bytes = b"", headers: Mapping[str, str] = {}) -> bytes | None:
        """None is the routes' own "no". Any request may be repeated."""
        for pause_s in (0, *RETRY_AFTER_S):
            await asyncio.sleep(pause_s)
            url, body = self.name + PREFIX + path, io.BytesIO(data) if method != "GET" else None
            try:
                async with self._http.request(method, url, data=body, headers=headers, allow_redirects=False) as answer:
                    status, engine, content = answer.status, answer.headers.get(ENGINE), await answer.read()
            except aiohttp.ClientSSLError:
                cause = "its certificate is not trusted. Check the address, or name its authority in SSL_CERT_FILE"
                break
            except (aiohttp.ClientError, TimeoutError):
                cause = "it does not answer. Check the address, and that `wayfare host` runs there"
                continue
            if engine and (status < 300 or status in (404, 412)):
                self.engine = engine
                return content if status < 300 else None
            told = content.decode(errors="replace")[:MAX_CAUSE_CHARACTERS].rstrip(".") if engine else ""
            cause = CAUSES.get(status) or told or f"it answers HTTP {status}. Name an origin that runs `wayfare host`"
            if status not in PASSING:
                break
        raise StoreError(f"The origin {self.name} cannot be used: {cause}.")

    def _decode(self, body: bytes | None, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(body or b"", type=kind)
        except ValueError as error:
            raise StoreError(f"The origin {self.name} gave an answer that is not valid. Check the address.") from error
