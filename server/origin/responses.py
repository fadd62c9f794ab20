"""How bytes are served: their type, how long they may be kept, and which encoding and range of them a client gets."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from aiohttp import web

from ...shared.content.units import digest_of
from ...web.runtime.files import StaticFile

IMMUTABLE = {"Cache-Control": "public, max-age=31536000, immutable"}
REVALIDATE = {"Cache-Control": "no-cache"}
UNSTORED = {"Cache-Control": "no-store"}
RETRY_SOON = {"Retry-After": "1"}
CROSS_ORIGIN = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Expose-Headers": "Accept-Ranges, Content-Range, ETag",
    "Cross-Origin-Resource-Policy": "cross-origin",
}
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
_OFFER = re.compile(r"\s*([\w*-]+)\s*(?:;\s*q=([01](?:\.\d*)?)\s*)?", re.ASCII)
_RANGE = re.compile(r"bytes=(?:(\d{1,40})-(\d{0,40})|-(\d{1,40}))", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Resource:
    tag: str
    bodies: Mapping[str, bytes]  # By content coding, the best first and "identity" last.
    headers: Mapping[str, str]

    @classmethod
    def page(cls, name: str, file: StaticFile, headers: Mapping[str, str], tag: str = "") -> "Resource":
        bodies = {"br": file.brotli, "gzip": file.gzip, "identity": file.body}
        described = {"Content-Type": MEDIA_TYPES.get(PurePosixPath(name).suffix, BINARY), "Vary": "Accept-Encoding"}
        return cls(tag or digest_of(file.brotli), bodies, {**described, **headers})

    @classmethod
    def static(cls, name: str, file: StaticFile) -> "Resource":
        """Its name holds its hash, and its sizes tell one compressor's work from another's."""
        tag = digest_of(f"{name} {len(file.brotli)} {len(file.gzip)}".encode())
        # A sandboxed frame has no origin, so even our own modules are from elsewhere to it.
        return cls.page(name, file, IMMUTABLE | CROSS_ORIGIN, tag)

    @classmethod
    def unit(cls, digest: str, data: bytes) -> "Resource":
        return cls(digest, {"identity": data}, {"Content-Type": BINARY, **IMMUTABLE, **CROSS_ORIGIN})


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes | memoryview = b""


def answer(request: web.Request, resource: Resource | None) -> Answer:
    """The answer to a GET or a HEAD. Its conditions are weighed in the order of RFC 9110, section 13.2.2."""
    if resource is None:
        return Answer(404, CROSS_ORIGIN | UNSTORED)
    coding = _coding(",".join(request.headers.getall("Accept-Encoding", ())), resource.bodies)
    body, tag = resource.bodies[coding], resource.tag if coding == "identity" else f"{resource.tag}-{coding}"
    headers = {**resource.headers, "ETag": f'"{tag}"', "Accept-Ranges": "bytes", "X-Content-Type-Options": "nosniff"}
    if request.if_match and not any(known.value in (tag, "*") and not known.is_weak for known in request.if_match):
        return Answer(412, CROSS_ORIGIN | UNSTORED)
    if any(known.value in (tag, "*") for known in request.if_none_match or ()):
        return Answer(304, headers)
    if coding != "identity":
        headers["Content-Encoding"] = coding
    is_same = request.headers.get("If-Range", headers["ETag"]) == headers["ETag"]
    span = _span(request.headers.get("Range", ""), len(body)) if request.method == "GET" and is_same else None
    if span is None:
        return Answer(200, headers, memoryview(body))
    if not span:
        return Answer(416, {**CROSS_ORIGIN, **UNSTORED, "Content-Range": f"bytes */{len(body)}"})
    headers["Content-Range"] = f"bytes {span[0]}-{span[-1]}/{len(body)}"
    return Answer(206, headers, memoryview(body)[span.start : span.stop])


def _coding(header: str, available: Iterable[str]) -> str:
    """The one that Accept-Encoding gives most weight, and of equals the first. With none it is "identity"."""
    offers = filter(None, map(_OFFER.fullmatch, header.lower().split(",")))
    weights = {offer[1]: float(offer[2] or 1) for offer in offers}
    weighed = {coding: weights.get(coding, weights.get("*", 0)) for coding in available}
    return max(weighed, key=weighed.__getitem__) if any(weighed.values()) else "identity"


def _span(header: str, size: int) -> range | None:
    """The bytes that a Range asks for, which may be none. Anything but one valid range is ignored, as RFC 9110 allows.

    aiohttp's own parser reads `bytes=-0` as the whole, and cannot tell several ranges from one that is past the end.
    """
    match = _RANGE.fullmatch(header)
    if not match or not size:
        return None
    first, last, suffix = (int(number) if number else None for number in match.groups())
    if first is None:
        return range(size)[max(0, size - (suffix or 0)) :]
    if last is None:
        return range(size)[first:]
    return range(size)[first : last + 1] if first <= last else None
