"""The origin's routes. They serve only the mappings that they are given: no request reaches a disk or a compiler."""

from collections.abc import Mapping

from aiohttp import web

from ...shared.admission import Admission
from ...web.bundle import Bundle, content_security_policy
from .faults import Line
from .responses import CROSS_ORIGIN, IMMUTABLE, REVALIDATE, Resource, answer
from .sending import Sender

PREFLIGHT = CROSS_ORIGIN | {
    "Access-Control-Allow-Headers": "If-Match, If-None-Match, If-Range, Range",
    "Access-Control-Max-Age": "86400",
}


def create_app(
    bundle: Bundle, admission: Admission, files: Mapping[str, bytes], line: Line | None = None, poster: str = ""
) -> web.Application:
    """`files` are a release's, by digest. They are read at each request. `poster` is for `Bundle.pages`."""
    sender = Sender(line or Line())
    # A sandboxed frame has no origin, so even our own modules are from elsewhere to it.
    resources = {path: Resource.static(path, file, IMMUTABLE | CROSS_ORIGIN) for path, file in bundle.files.items()}
    pages = bundle.pages(admission, poster)
    resources |= {path: Resource.static(path, file, REVALIDATE) for path, file in pages.items()}
    policy = {"Content-Security-Policy": content_security_policy(admission)}
    resources[""] = resources["index.html"] = Resource.static("index.html", pages["index.html"], REVALIDATE | policy)

    async def get_resource(request: web.Request) -> web.StreamResponse:
        return await sender.send(request, answer(request, resources.get(request.path[1:])))

    async def get_unit(request: web.Request) -> web.StreamResponse:
        digest = request.match_info["digest"]
        unit = Resource.unit(digest, files[digest]) if digest in files else None
        return await sender.send(request, answer(request, unit), is_content=True)

    async def allow_other_origins(_: web.Request) -> web.Response:
        return web.Response(status=204, headers=PREFLIGHT)

    app = web.Application()
    for path in ("/", "/admission/{name}", "/static/{name:.+}", *(f"/{page}" for page in pages if "/" not in page)):
        app.router.add_get(path, get_resource)
    app.router.add_get("/units/{digest}", get_unit)
    app.router.add_options("/units/{digest}", allow_other_origins)
    return app
