"""The origin's routes. They serve only what is in the mappings that they are given: no request reaches a disk."""

from collections.abc import Mapping

import msgspec
from aiohttp import web

from ...shared.admission import Admission
from ...web.bundle import Bundle, content_security_policy
from ...web.runtime.files import StaticFile
from .responses import IMMUTABLE, REVALIDATE, Resource, respond


def create_app(bundle: Bundle, admission: Admission, units: Mapping[str, bytes]) -> web.Application:
    """`units` maps SHA-256 digests to bytes, the manifest's among them. It is read at each request."""
    policy = {"Content-Security-Policy": content_security_policy(admission)}
    index = Resource.static("index.html", StaticFile.compress(bundle.index(admission)), REVALIDATE | policy)
    document = f"admission/{admission.deployment}.json"
    resources = {
        "": index,
        "index.html": index,
        document: Resource.static(document, StaticFile.compress(msgspec.json.encode(admission)), REVALIDATE),
        **{path: Resource.static(path, file, IMMUTABLE) for path, file in bundle.files.items()},
    }

    async def get_resource(request: web.Request) -> web.Response:
        return respond(request, resources.get(request.path[1:]))

    async def get_unit(request: web.Request) -> web.Response:
        digest = request.match_info["digest"]
        return respond(request, Resource.unit(digest, units[digest]) if digest in units else None)

    app = web.Application()
    for path in ("/", "/index.html", "/admission/{name}", "/static/{name:.+}"):
        app.router.add_get(path, get_resource)
    app.router.add_get("/units/{digest}", get_unit)
    return app
