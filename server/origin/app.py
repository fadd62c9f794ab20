"""The origin's routes. They serve only the mappings that they are given: no request reaches a disk or a compiler."""

import asyncio
from collections.abc import Callable, Mapping

from aiohttp import web

from ...shared.admission import Admission
from ...web.bundle import Bundle, content_security_policy
from .faults import Line
from .responses import CROSS_ORIGIN, REVALIDATE, Resource, answer
from .sending import Sender

PREFLIGHT = CROSS_ORIGIN | {
    "Access-Control-Allow-Headers": "If-Match, If-None-Match, If-Range, Range",
    "Access-Control-Max-Age": "86400",
}


def create_app(
    bundle: Bundle,
    admission: Admission,
    files: Mapping[str, bytes],
    line: Line | None = None,
    poster: str = "",
    head: Callable[[], Admission] | None = None,
) -> web.Application:
    """`files` are a release's, by digest. They are read at each request. `poster` is for `Bundle.pages`.

    While a world is being developed, `head` gives the admission of the moment, and no other origin may frame the page.
    """
    sender = Sender(line or Line())
    # A sandboxed frame has no origin, so even our own modules are from elsewhere to it.
    resources = {path: Resource.static(path, file) for path, file in bundle.files.items()}
    made_for, pages = admission, _pages(bundle, admission, poster, framed=head is None)
    making = asyncio.Lock()

    async def get_static(request: web.Request) -> web.StreamResponse:
        return await sender.send(request, answer(request, resources.get(request.path[1:])))

    async def get_page(request: web.Request) -> web.StreamResponse:
        nonlocal made_for, pages
        async with making:
            if head and (latest := head()) != made_for:  # Not at each save: they take a while to compress.
                made_for, pages = latest, await asyncio.to_thread(_pages, bundle, latest, poster, framed=False)
        return await sender.send(request, answer(request, pages.get(request.path[1:])))

    async def get_unit(request: web.Request) -> web.StreamResponse:
        digest = request.match_info["digest"]
        unit = Resource.unit(digest, files[digest]) if digest in files else None
        return await sender.send(request, answer(request, unit), is_content=True)

    async def allow_other_origins(_: web.Request) -> web.Response:
        return web.Response(status=204, headers=PREFLIGHT)

    app = web.Application()
    for path in ("/admission/{name}", *(f"/{page}" for page in pages if "/" not in page)):
        app.router.add_get(path, get_page)
    app.router.add_get("/static/{name:.+}", get_static)
    app.router.add_get("/units/{digest}", get_unit)
    app.router.add_options("/units/{digest}", allow_other_origins)
    return app


def _pages(bundle: Bundle, admission: Admission, poster: str, *, framed: bool) -> dict[str, Resource]:
    files = bundle.pages(admission, poster)
    pages = {path: Resource.page(path, file, REVALIDATE) for path, file in files.items()}
    policy = content_security_policy(admission) + ("" if framed else "; frame-ancestors 'self'")
    headers = REVALIDATE | {"Content-Security-Policy": policy}
    pages[""] = pages["index.html"] = Resource.page("index.html", files["index.html"], headers)
    return pages
