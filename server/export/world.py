"""Exports one release. The player and compiled content go in, and rules only if it is solo: no path of this machine."""

import asyncio
import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from ...shared.admission import Admission
from ...shared.urls import UrlError, check_url, origin_of
from ...web.bundle import Bundle
from ...web.runtime.files import StaticFile
from ..compiler import Release
from ..errors import UserError
from ..links import ADVICE, PlayLink, Refused
from ..poster import poster_url
from ..releases.opening import open_player
from .folder import STATE_FOLDER, Written, write_site
from .solo import Solo

PROBE_S = 3.0
SNIPPET = """<iframe src="{site}embed.html" title="{title}" loading="lazy"
  allow="fullscreen; gamepad; clipboard-write; keyboard-map"
  style="width: 100%; aspect-ratio: 16 / 9; border: 0"></iframe>"""


@dataclass(frozen=True, slots=True)
class Exported:
    out: Path
    admission: Admission
    written: Written
    solo: Solo | None

    def __str__(self) -> str:
        written, admission = self.written, self.admission
        notes = {
            "damaged and mended": written.mended,
            "kept for players of earlier exports": written.kept,
            "removed": written.removed,
        }
        lines = [
            f"Exported {admission.title} to {self.out}, as {written.files:,} files.",
            f"  {written.new:,} written ({written.new_bytes / 1e6:,.1f} MB)",
            *(f"  {count:,} {note}" for note, count in notes.items() if count),
            "",
            f"Upload the folder, without {STATE_FOLDER}, to any HTTPS host: static/ and units/ first, index.html last.",
        ]
        if urlsplit(admission.content).netloc:
            lines.append(f"Serve units/ at {admission.content}, with the header Access-Control-Allow-Origin: *")
        snippet = SNIPPET.format(site="https://YOUR-HOST/PATH/", title=html.escape(admission.title))
        served = [
            f"Keep `wayfare serve` running this same world, for {admission.rooms}",
            "Start it with --allow-origin https://YOUR-HOST, or it refuses that page. One on localhost needs none.",
        ]
        return "\n".join([*lines, *(self.solo.notes() if self.solo else served), "", "To embed it:", snippet])


def export_world(
    release: Release,
    admission: Admission,
    out: Path,
    source: Path,
    poster: Path | None,
    keep: int,
    solo: Solo | None,
) -> Exported:
    """`source` is what `release` was made from."""
    if source.resolve().is_relative_to(out.resolve()):
        raise UserError(f"{out} holds the world's own files, which would be published. Export to another folder.")
    picture = poster_url(poster)
    bundle = open_player(solo.files if solo else None)
    written = write_site(out, immutable_files(bundle, [release]), bundle.pages(admission, picture), keep)
    return Exported(out, admission, written, solo)


def immutable_files(bundle: Bundle, releases: Iterable[Release]) -> dict[str, bytes | StaticFile]:
    units = {f"units/{digest}": body for release in releases for digest, body in release.files.items()}
    return {**bundle.files, **units}


def admission_for(
    release: Release, deployment: str, rooms: str | None, content: str | None = None, origins: Sequence[str] = ()
) -> Admission:
    """`rooms` is a play link, whose own world comes before `deployment`, or None for a solo game.

    `content` is where units/ is served.
    """
    allowed = tuple(dict.fromkeys(_origin("--allow-origin", url) for url in origins))
    admission = Admission(deployment, release.manifest.title, release.digest, origins=allowed, solo=rooms is None)
    if rooms is not None:
        rooms = rooms.partition("#")[0]  # No key or invitation is exported, or shown.
        _origin("--rooms", rooms)
        link = PlayLink.parse(rooms, deployment)
        if not rooms.startswith("http"):
            raise UserError(f"--rooms: {rooms} is not a play link. {ADVICE}.")
        admission = Admission(link.deployment, admission.title, release.digest, origins=allowed)
        admission = replace(admission, rooms=link.socket(admission))
    if content:
        _origin("--content", content, allowed)
        if not content.startswith("http") or set(content) & set("?#"):
            raise UserError(f"--content: {content} is not a folder's address. Write it as https://host/path/units/")
        admission = replace(admission, content=content.rstrip("/") + "/")
    return replace(admission, terrain=release.has_terrain)


def server_warning(rooms: str, admission: Admission) -> str | None:
    """Asks the server at this play link what it runs. It may well be started later, so this only warns."""
    link, rooms = rooms, rooms.partition("#")[0]
    restricted = (
        f"{rooms} is not public. The export shows its title and content to anyone, but its rooms still refuse a link "
        "that does not end with the #invite= part of an invitation."
    )
    try:
        running = asyncio.run(PlayLink.parse(link, admission.deployment).admission(PROBE_S))
        sockets = {(origin_of(each.rooms), unquote(urlsplit(each.rooms).path)) for each in (running, admission)}
    except Refused:
        return restricted
    except (UserError, UrlError):
        return f"{rooms} does not answer for the world {admission.deployment!r} now. Nobody can play until it does."
    if len(sockets) > 1:
        return f"{rooms} is not the server itself: its rooms are at {running.rooms}. Give that server's play link."
    if running.manifest != admission.manifest:
        return f"{rooms} runs another version of this world. Restart it from the same files when you upload."
    return restricted if running.restricted else None


def _origin(option: str, url: str, allowed: Sequence[str] = ()) -> str:
    try:
        check_url(url, allowed)
    except UrlError as error:
        raise UserError(f"{option}: {error}.") from error
    if set(origin := origin_of(url)) & set("[_"):
        raise UserError(f"{option}: a page's security policy cannot name {origin}. Use a host name with no `_`.")
    return origin
