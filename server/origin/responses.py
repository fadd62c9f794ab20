"""How bytes are served: their type, how long they may be kept, and which of their encodings a client gets."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from aiohttp import web

from ...shared.content.units import digest_of
from ...web.runtime.files import StaticFile

IMMUTABLE = {"Cache-Control": "public, max-age=31536000, immutable"}
REVALIDATE = {"Cache-Control": "no-cache"}
BINARY = "application/octet-stream"

# Our own table: a browser refuses a module of the wrong type, and some systems' tables call `.js` or `.mjs` plain text.
MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".mjs": "text/javascript; charset=utf-8",
    ".so": "application/wasm",
    ".svg": "image/svg+xml",
    ".txt": "text/plain; charset=utf-8",
    ".wasm": "application/wasm",
    ".zip": BINARY,
}
_REFUSAL = re.compile(r"q=0(\.0*)?")


@dataclass(frozen=True, slots=True)
class Resource:
    tag: str
    bodies: Mapping[str, bytes]  # By content coding, the best first and "identity" last.
    headers: Mapping[str, str]

    @classmethod
    def static(cls, name: str, file: StaticFile, headers: Mapping[str, str]) -> "Resource":
        bodies = {"br": file.brotli, "gzip": file.gzip, "identity": file.body}
        described = {"Content-Type": MEDIA_TYPES[PurePosixPath(name).suffix], "Vary": "Accept-Encoding"}
        return cls(digest_of(file.brotli), bodies, {**described, **headers})

    @classmethod
    def unit(cls, digest: str, data: bytes) -> "Resource":
        return cls(digest, {"identity": data}, {"Content-Type": BINARY, **IMMUTABLE})


def respond(request: web.Request, resource: Resource | None) -> web.Response:
    if resource is None:
        raise web.HTTPNotFound(headers=REVALIDATE)
    offers = (offer.partition(";") for offer in request.headers.get("Accept-Encoding", "").lower().split(","))
    accepted = {coding.strip() for coding, _, weight in offers if not _REFUSAL.fullmatch(weight.strip())}
    coding = next((coding for coding in resource.bodies if coding in accepted), "identity")
    tag = f"{resource.tag}-{coding}"
    headers = {**resource.headers, "ETag": f'"{tag}"', "X-Content-Type-Options": "nosniff"}
    if any(known.value in (tag, "*") for known in request.if_none_match or ()):
        return web.Response(status=304, headers=headers)
    if coding != "identity":
        headers["Content-Encoding"] = coding
    return web.Response(body=resource.bodies[coding], headers=headers)
