"""The player as static files. Every URL is relative and every name but a page's is hashed, so any host will do."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import urlsplit

import msgspec

from ..shared.admission import Admission
from .runtime.archive import load_archive
from .runtime.files import StaticFile, hashed_name
from .runtime.image import load_image

WEB = Path(__file__).parent
STATIC = "static/"
PAGE_ENTRY = "wayfare.player.main"
WORKER_ENTRY = "wayfare.worker.main"
SIBLING = re.compile(r'(?<=")\./([\w-]+\.(?:js|css|svg))(?=")')  # How a file of this folder names another.
# Workers get these as blobs, so they import nothing.
SHARED_SCRIPTS = ("interpreter.js", "worker.js", "channel.js", "transport.js", "cache.js")


@dataclass(frozen=True, slots=True)
class Bundle:
    files: Mapping[str, StaticFile]  # By path from the page.
    templates: Mapping[str, Template]  # Each whole HTML document of this folder, by name.
    boot: Mapping[str, Any]  # What page.js fetches and starts.

    def render(self, name: str, config: object, policy: str, **texts: str) -> bytes:
        """Fills a page's `$config` with JSON, and its `$policy` and other fields with text that stays text."""
        fields = {field: html.escape(text) for field, text in {"policy": policy, **texts}.items()}
        encoded = msgspec.json.encode(config).decode().replace("<", r"\u003c")
        return self.templates[name].substitute(fields, config=encoded).encode()

    def index(self, admission: Admission | None = None) -> bytes:
        """Renders index.html. With an admission, the page plays that world without asking for it."""
        config = {"admission": admission, "boot": self.boot}
        title = admission.title if admission else "Wayfare"
        return self.render("index.html", config, content_security_policy(admission), title=title)

    def pages(self, admission: Admission) -> Mapping[str, StaticFile]:
        """Every file whose name has no hash, so that a host must let browsers revalidate it. index.html is last."""
        bodies = {
            f"admission/{admission.deployment}.json": msgspec.json.encode(admission),
            "index.html": self.index(admission),
        }
        return {name: StaticFile.compress(body) for name, body in bodies.items()}


def content_security_policy(admission: Admission | None) -> str:
    """Allows our own files, and connections to where the admission says that content and rooms are."""
    connect = ["'self'"]
    if admission:
        content, rooms = urlsplit(admission.content), urlsplit(admission.rooms)
        for scheme, host in ((content.scheme, content.netloc), (rooms.scheme.replace("http", "ws"), rooms.netloc)):
            if host:
                connect.append(f"{scheme}://{host}")
    # A script that is downloaded once for several interpreters runs from a blob, and so inherits this policy.
    return (
        "default-src 'self'; script-src 'self' blob: 'wasm-unsafe-eval'; worker-src 'self' blob:; "
        f"connect-src {' '.join(connect)}; object-src 'none'; base-uri 'none'; form-action 'none'"
    )


def build_bundle(
    *, page_entry: str = PAGE_ENTRY, worker_entry: str | None = WORKER_ENTRY, sources: Mapping[str, str | bytes] = {}
) -> Bundle:
    """Returns the bundle, or raises BuildError.

    The page and the worker (if there is one) each await `start(host)` of their entry module. `sources` are further
    files for their import path, such as `{"scene.py": text}`.
    """
    image = load_image()
    archive = load_archive(
        image, {name: text.encode() if isinstance(text, str) else text for name, text in sources.items()}
    )
    urls = {name: STATIC + hashed for name, hashed in image.names.items()}
    files = {url: StaticFile.read(image.path(name)) for name, url in urls.items()}

    def add(name: str, file: StaticFile) -> None:
        urls[name] = STATIC + hashed_name(name, file.body)
        files[urls[name]] = file

    def url_of(name: str) -> str:
        if name not in urls:
            text = SIBLING.sub(lambda match: "./" + url_of(match[1]).removeprefix(STATIC), _read(name))
            add(name, StaticFile.compress(text.encode()))
        return urls[name]

    add("code.zip", StaticFile.read(archive))
    downloads = [name for name in urls if name.endswith((".wasm", ".mjs", ".zip", ".so"))] + [*SHARED_SCRIPTS]
    boot = {
        "page": page_entry,
        "worker": worker_entry,
        "downloads": {name: {"url": url_of(name), "size": len(files[urls[name]].body)} for name in downloads},
        "pyscript": {name: url for name, url in urls.items() if name.startswith("pyscript/")},
    }
    partials = {"hud": _read("hud.html").replace("$", "$$"), "licences": urls["licences.txt"]}

    def template(text: str) -> Template:
        linked = SIBLING.sub(lambda match: url_of(match[1]), text)
        return Template(re.sub(r"\$(hud|licences)\b", lambda match: partials[match[1]], linked))

    texts = {path.name: _read(path.name) for path in sorted(WEB.glob("*.html"))}
    return Bundle(files, {name: template(text) for name, text in texts.items() if text.startswith("<!doctype")}, boot)


def _read(name: str) -> str:
    return (WEB / name).read_text("utf-8")
