"""The real origin over worlds that a test puts together by hand, with any admission and with no rooms."""

from msgspec.structs import replace

from wayfare.server.access.control import AccessControl
from wayfare.server.origin.routes import create_app
from wayfare.server.publishing.records import Head, HistoryEntry, Pages, ReleaseRecord
from wayfare.web.bundle import content_security_policy
from wayfare.web.runtime.files import StaticFile


class HandmadeWorlds:
    """It has no `open`, so an origin that tried to start a room would fail."""

    def __init__(self, bundle, units):
        self.bundle, self.units, self.heads, self._releases = bundle, units, {}, {}

    def add(self, admission):
        """Makes it the head of its world."""
        world, title, release = admission.deployment, admission.title, admission.release or "0" * 16
        nameless = dict.fromkeys(("index.html", "embed.html"), StaticFile.compress(b"<title>Wayfare</title>"))
        pages = Pages(self.bundle.pages(admission), nameless, content_security_policy(admission))
        self._releases[world, release] = ReleaseRecord(world, release, title, "", admission.manifest), pages
        head = self.heads.get(world, Head())
        self.heads[world] = replace(head, release=release, history=(*head.history, HistoryEntry(release, title, "", 0)))

    async def names(self):
        return sorted(self.heads)

    async def head(self, world):
        return self.heads.get(world)

    async def release(self, world, release_id):
        return self._releases.get((world, release_id), [None])[0]

    async def pages(self, release):
        return self._releases[release.world, release.id][1]

    async def unit(self, digest):
        return self.units.get(digest)

    async def static(self, path):
        return self.bundle.files.get(path)


def origin_of(bundle, admission, units, faults=None):
    """`units` are read at each request."""
    worlds = HandmadeWorlds(bundle, units)
    worlds.add(admission)
    return create_app(worlds, AccessControl(""), faults=faults)
