"""Renders a release's pages once, so that a node of any version can serve them."""

from ...shared.admission import Admission, Site
from ...web.bundle import Bundle, content_security_policy
from ...web.runtime.files import StaticFile
from ..compiler import Release
from .records import Pages, ReleaseRecord

NAMELESS = Site("Wayfare", key=None, rooms=())


def render_pages(bundle: Bundle, record: ReleaseRecord, release: Release, poster: str) -> Pages:
    """`poster` is for `Bundle.pages`."""
    admission = Admission(record.world, record.title, record.manifest, terrain=release.has_terrain, release=record.id)
    restricted = {"index.html": StaticFile.compress(bundle.index()), "embed.html": bundle.pages(NAMELESS)["embed.html"]}
    return Pages(dict(bundle.pages(admission, poster)), restricted, content_security_policy(admission))
