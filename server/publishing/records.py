"""What a store says of worlds and releases. Nodes of every version read these, so unknown fields are passed over."""

from enum import StrEnum
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct, field

from ...shared.admission import DeploymentId
from ...shared.content.units import Digest
from ...web.runtime.files import StaticFile

RELEASE_ID_DIGITS = 16

ReleaseId: TypeAlias = Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]


class Access(StrEnum):
    PUBLIC = "public"
    INVITATION = "invitation"
    CLOSED = "closed"


class Invitation(Struct, frozen=True):
    """Times are Unix seconds."""

    created: float
    expires: float | None = None
    revoked: bool = False
    label: str = ""


class HistoryEntry(Struct, frozen=True):
    """One release in a world's history."""

    release: ReleaseId
    title: str
    engine: str
    published: float  # Unix seconds.
    source: str = ""  # Where its files were, on the machine that published it.
    replaced: ReleaseId | None = None  # The one that played until then.


class Head(Struct, frozen=True):
    """A world's one changing record: which release it plays, its history and its access. It is replaced whole."""

    release: ReleaseId | None = None  # The one that its link plays. None while it is unpublished.
    access: Access = Access.PUBLIC
    invitations: dict[Digest, Invitation] = field(default_factory=dict)  # By the SHA-256 of the secret.
    history: tuple[HistoryEntry, ...] = ()  # The newest last.
    withdrawn: ReleaseId | None = None  # While it is unpublished, the one that played last.


class Source(Struct, frozen=True):
    """What a release can be built from again."""

    entry: str  # The name of what is compiled in its folder: "." for the folder itself, and "" for the demo.
    folder: str = ""  # That folder's own name, which a world's title may come from.
    files: dict[str, tuple[Digest, ...]] = field(default_factory=dict)  # The blobs of each, by path in the folder.
    poster: Digest | None = None  # A blob of its `data:` URL.


class ReleaseRecord(Struct, frozen=True):
    """It never changes. The fields that have defaults say where a store keeps its parts."""

    world: DeploymentId
    id: ReleaseId
    title: str
    engine: str
    manifest: Digest
    files: tuple[Digest, ...] = ()  # Those under units/.
    player: tuple[str, ...] = ()  # The paths of its bundle's files.
    pages: str = ""  # A blob of its Pages.
    rooms: str = ""  # A blob of what only its own engine's rooms read.
    source: Source = Source("")


class Pages(Struct, frozen=True):
    """A release's files that have no hash in their names, by path from the page."""

    public: dict[str, StaticFile]  # index.html, embed.html, service-worker.js and admission/WORLD.json.
    restricted: dict[str, StaticFile]  # index.html and embed.html that say nothing of the world.
    policy: str  # The Content-Security-Policy of either index.html.
