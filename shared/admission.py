"""What a link leads to. The gate reads it before any engine byte is fetched, and Python holds the content to it."""

from typing import Annotated, TypeAlias

from msgspec import Meta
from msgspec.structs import force_setattr

from .content.units import Digest
from .records import Record

INVITATION, KEY = "Wayfare-Invitation", "Wayfare-Key"  # The headers of what the gate shows to the origin,
REFUSAL, RESTRICTED = "Wayfare-Refusal", "Wayfare-Restricted"  # and of what it is told.

DeploymentId: TypeAlias = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_-]{1,64}\Z")]
Invitation: TypeAlias = Annotated[str, Meta(max_length=64)]


class Admission(Record, frozen=True, omit_defaults=False):
    """Its URLs may be relative to the page; the gate hands Python absolute ones."""

    deployment: DeploymentId
    title: str
    manifest: Digest
    content: str = "units/"  # The manifest and every unit lie at this prefix followed by their SHA-256.
    rooms: str = ""  # The room socket: `rooms/<deployment>` unless given.
    origins: tuple[str, ...] = ()  # If there are any, content may come only from these and from the page's own.
    solo: bool = False  # Its room runs in this browser, and `rooms` only names it.
    terrain: bool = False  # Its code is then downloaded, and its worker started, beside the others and not after them.
    release: str = ""  # Of a published world: the release that its page belongs to.
    # Only the gate sets these two, in a world that is not public. No file holds them.
    restricted: bool = False
    invitation: Invitation = ""

    def __repr__(self) -> str:
        return f"Admission({self.deployment!r}, manifest={self.manifest!r})"  # A log never sees the invitation.

    def __post_init__(self) -> None:
        if not self.rooms:
            force_setattr(self, "rooms", f"rooms/{self.deployment}")


class Site(Record, frozen=True, omit_defaults=False):
    """What the page of a site with a catalog holds that catalog to. Replacing the catalog changes none of it."""

    title: str
    key: str | None  # The Ed25519 public key, in hexadecimal. With None the catalog is unsigned, for development.
    rooms: tuple[str, ...]  # Room sockets. The page may connect only to their hosts.
    origins: tuple[str, ...] = ()  # As an admission's.
