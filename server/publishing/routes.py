"""The routes to a node's store, for its operator. They take only a store's own keys, with the bytes that those name."""

import asyncio
from collections.abc import Callable
from typing import Annotated

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from ..engine import engine_version
from .objects import HEADS, MAX_OBJECT_BYTES, NAMES, folder_of, is_intact
from .records import Head
from .store import Store
from .worlds import StoreError

PREFIX = "operator/store/"
ENGINE = "Wayfare-Engine"  # On every answer of these routes.
EXPECTED = "Wayfare-Expected"  # The SHA-256 of the head that is replaced, or empty for a new one.
MAX_KEYS = 1000
MAX_KEYS_BYTES = 2**20
MAX_HEAD_BYTES = 16 * 2**20
MAX_UPLOADS = 8  # Being read at once. Others wait, unread.
STALL_S = 60.0

Keys = Annotated[list[str], msgspec.Meta(max_length=MAX_KEYS)]


def add_store_routes(app: web.Application, store: Store, require_operator: Callable[[web.Request], object]) -> None:
    """`require_operator` raises the refusal of anyone else, before any of a body is read."""
    objects, uploads = store.objects, asyncio.Semaphore(MAX_UPLOADS)

    async def read(request: web.Request) -> web.Response:
        data = await objects.read(_key(request.match_info["key"]))
        return web.Response(status=404) if data is None else web.Response(body=data)

    async def write(request: web.Request) -> web.Response:
        is_head = (key := _key(request.match_info["key"])).startswith(HEADS)
        async with uploads:
            data = await _body(request, MAX_HEAD_BYTES if is_head else MAX_OBJECT_BYTES)
            if is_head:
                msgspec.json.decode(data, type=Head)
                is_done = await objects.swap(key, request.headers.get(EXPECTED) or None, data)
                return web.Response(status=204 if is_done else 412)
            if not await asyncio.to_thread(is_intact, key, data):
                raise ValueError("the bytes do not match their hash")
            await objects.write(key, data)
        return web.Response(status=204)

    async def listing(request: web.Request) -> web.Response:
        if (folder := request.query.get("folder", "")) not in NAMES:
            raise ValueError("a store has no such folder")
        return web.Response(body=msgspec.json.encode(await objects.listing(folder)))

    async def missing(request: web.Request) -> web.Response:
        return web.Response(body=msgspec.json.encode(await objects.missing(await _keys(request))))

    async def delete(request: web.Request) -> web.Response:
        await objects.delete(await _keys(request))
        return web.Response(status=204)

    def guarded(handler: Handler) -> Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            require_operator(request)
            try:
                response = await handler(request)
            except (ValueError, RecursionError, TimeoutError, ConnectionError) as error:
                response = web.Response(status=400, text=str(error) or "the request was cut short")
            except StoreError as error:
                response = web.Response(status=503, text=str(error))
            response.headers.update({ENGINE: engine_version(), "Cache-Control": "no-store"})
            return response

        return handle

    app.router.add_get(f"/{PREFIX}objects/{{key:.+}}", guarded(read))
    app.router.add_put(f"/{PREFIX}objects/{{key:.+}}", guarded(write))
    app.router.add_get(f"/{PREFIX}listing", guarded(listing))
    app.router.add_post(f"/{PREFIX}missing", guarded(missing))
    app.router.add_post(f"/{PREFIX}delete", guarded(delete))


def _key(text: str) -> str:
    if not folder_of(text):
        raise ValueError("a store has no such key")
    return text


async def _keys(request: web.Request) -> list[str]:
    return [_key(each) for each in msgspec.json.decode(await _body(request, MAX_KEYS_BYTES), type=Keys)]


async def _body(request: web.Request, limit: int) -> bytes:
    pieces, size = list[bytes](), 0
    while max(size, request.content_length or 0) <= limit:
        async with asyncio.timeout(STALL_S):
            piece = await request.content.readany()
        if not piece:
            return b"".join(pieces)
        pieces.append(piece)
        size += len(piece)
    raise web.HTTPRequestEntityTooLarge(limit, max(size, request.content_length or 0))
