"""The player as static files. Every URL is relative and every name but a page's is hashed, so any host will do."""

import hashlib
import html
import pkgutil
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote, urlsplit

import msgspec

from ..shared.admission import Admission, Site
from .runtime.archive import CODE, SOLO, TERRAIN, load_archives
from .runtime.files import StaticFile, hashed_name
from .runtime.image import load_image

WEB = Path(__file__).parent
STATIC = "static/"
PAGE_ENTRY = "wayfare.player.main"
WORKER_ENTRY = "wayfare.worker.main"
SOLO_PAGE_ENTRY = "wayfare.player.solo.main"
HEAD_START = "wayfare.player.render.head_start:script"
SIBLING = re.compile(r'(?<=")\./([\w-]+\.(?:js|css|svg))(?=")')  # How a file of this folder names another.
# Workers get these as blobs, so they import nothing.
SHARED_SCRIPTS = ("interpreter.js", "worker.js", "channel.js", "direct.js", "transport.js", "cache.js")
# Served as one file, because each request costs a revisit some milliseconds.
JOINED = {"styles.css": ("screen.css", "hud.css", "widgets.css", "social.css", "debug.css")}
EMBED_POLICY = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'none'"


@dataclass(frozen=True, slots=True)
class Bundle:
    files: Mapping[str, StaticFile]  # By path from the page.
    player: Template
    embed: Template
    boot: Mapping[str, Any]  # What page.js fetches and starts.
    kept: Mapping[str, str]  # The files that the service worker keeps, with the start of the SHA-256 of each.

    def index(self, entry: Admission | Site | None = None) -> bytes:
        """Renders index.html. It plays an admission's world without asking for it, and lists a site's catalog."""
        has_terrain = isinstance(entry, Admission) and entry.terrain
        config = {
            "admission": entry if isinstance(entry, Admission) else None,
            "catalog": entry if isinstance(entry, Site) else None,
            "boot": self.boot,
            "files": {url: digest for url, digest in self.kept.items() if has_terrain or not _is_terrain(url)},
        }
        encoded = msgspec.json.encode(config).decode().replace("<", r"\u003c")
        texts = {"title": entry.title if entry else "Wayfare", "policy": content_security_policy(entry)}
        return _fill(self.player, texts, config=encoded)

    def pages(self, entry: Admission | Site, poster: str = "") -> Mapping[str, StaticFile]:
        """Every file whose name has no hash, so that a host must let browsers revalidate it. index.html is last.

        `poster` is a `data:` URL of the picture for the embed page.
        """
        bodies = {"service-worker.js": _read("service-worker.js").encode()}
        if isinstance(entry, Admission):
            bodies[f"admission/{entry.deployment}.json"] = msgspec.json.encode(entry)
        poster = poster or f"data:image/svg+xml,{quote(_read('poster.svg'))}"
        bodies["embed.html"] = _fill(self.embed, {"title": entry.title, "policy": EMBED_POLICY, "poster": poster})
        bodies["index.html"] = self.index(entry)
        return {name: StaticFile.compress(body) for name, body in bodies.items()}


def content_security_policy(entry: Admission | Site | None) -> str:
    """Allows our own files, and connections to where the entry says that content and rooms are."""
    urls: list[str] = []
    if entry:
        content, rooms = ([entry.content], (entry.rooms,)) if isinstance(entry, Admission) else ([], entry.rooms)
        urls = [*content, *entry.origins, *(re.sub("^http", "ws", url) for url in rooms)]
    hosts = (f"{url.scheme}://{url.netloc}" for url in map(urlsplit, urls) if url.netloc)
    connect = " ".join(dict.fromkeys(["'self'", *hosts]))
    # A script that is downloaded once for several interpreters runs from a blob, and so inherits this policy.
    return (
        "default-src 'self'; script-src 'self' blob: 'wasm-unsafe-eval'; worker-src 'self' blob:; "
        f"connect-src {connect}; object-src 'none'; base-uri 'none'; form-action 'none'"
    )


def build_bundle(
    *,
    page_entry: str = PAGE_ENTRY,
    worker_entry: str | None = WORKER_ENTRY,
    sources: Mapping[str, str | bytes] = {},
    solo: Mapping[str, bytes] | None = None,
) -> Bundle:
    """Returns the bundle, or raises BuildError.

    The page and the worker (if there is one) each await `start(host)` of their entry module. `sources` are further
    files for their import path, such as `{"scene.py": text}`. With `solo`, the files of a game for its room's
    worker, the bundle also has that worker; every other file is the same.
    """
    image = load_image()
    archives = load_archives(
        image, {name: text.encode() if isinstance(text, str) else text for name, text in sources.items()}
    )
    urls = {name: STATIC + hashed for name, hashed in image.names.items()}
    files = {url: StaticFile.read(image.path(name)) for name, url in urls.items()}

    def add(name: str, file: StaticFile) -> None:
        urls[name] = STATIC + hashed_name(name, file.body)
        files[urls[name]] = file

    def url_of(name: str) -> str:
        if name not in urls:
            text = "".join(map(_read, JOINED.get(name, (name,))))
            text = SIBLING.sub(lambda match: "./" + url_of(match[1]).removeprefix(STATIC), text)
            add(name, StaticFile.compress(text.encode()))
        return urls[name]

    add(CODE, StaticFile.read(archives / CODE))
    downloads = [name for name in urls if name.endswith((".wasm", ".mjs", ".zip", ".so"))] + [*SHARED_SCRIPTS]
    if solo is not None:
        add(SOLO, StaticFile.read(archives / SOLO))
        for name, body in solo.items():
            add(name, StaticFile.compress(body))
        downloads += [SOLO, *solo]
    add(TERRAIN, StaticFile.read(archives / TERRAIN))

    script = msgspec.json.encode(pkgutil.resolve_name(HEAD_START)())
    add("head-start.js", StaticFile.compress(b"export default %b;\n" % script))

    def listed(names: Iterable[str]) -> dict[str, dict[str, object]]:
        return {name: {"url": url_of(name), "size": len(files[urls[name]].body)} for name in names}

    boot = {
        "page": page_entry if solo is None else SOLO_PAGE_ENTRY,
        "workers": _workers(worker_entry, urls[TERRAIN], is_solo=solo is not None),
        "gameFiles": list(solo or ()),
        "headStart": urls["head-start.js"],
        "downloads": listed(downloads),
        "terrain": listed([TERRAIN]),
        "pyscript": {name: url for name, url in urls.items() if name.startswith("pyscript/")},
    }
    partials = {path.stem: _read(path.name).replace("$", "$$") for path in WEB.glob("*.html")}
    partials["licences"] = urls["licences.txt"]

    def template(name: str) -> Template:
        whole = re.sub(r"\$(\w+)", lambda match: partials.get(match[1], match[0]), _read(name))
        return Template(SIBLING.sub(lambda match: url_of(match[1]), whole))

    player, embed = template("index.html"), template("embed.html")
    kept = {url: hashlib.sha256(file.body).hexdigest()[:16] for url, file in files.items() if not url.endswith(".txt")}
    return Bundle(files, player, embed, boot, kept)


def _workers(simulation_entry: str | None, terrain_url: str, *, is_solo: bool) -> dict[str, dict[str, object]]:
    """By name, each worker's entry module, its ports to the page, and what else its `host` has."""

    def worker(entry: str, *ports: str, **more: object) -> dict[str, object]:
        return {"entry": entry, "ports": ["ui", *ports], **more}

    workers = {
        "renderer": worker("wayfare.player.offscreen"),
        "terrain": worker("wayfare.worker.terrain.main", source=terrain_url, database="wayfare-tiles"),
    }
    if simulation_entry:
        workers["simulation"] = worker(simulation_entry, "scene", "terrain", "solo")
    if is_solo:
        workers["room"] = worker("wayfare.worker.solo.main", stopped=[])
    return workers


def _is_terrain(url: str) -> bool:
    return url.startswith(STATIC + TERRAIN.removesuffix(".zip"))


def _fill(page: Template, texts: Mapping[str, str], **markup: str) -> bytes:
    return page.substitute({field: html.escape(text) for field, text in texts.items()}, **markup).encode()


def _read(name: str) -> str:
    return (WEB / name).read_text("utf-8")
