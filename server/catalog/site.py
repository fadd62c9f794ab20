"""Writes a site of several worlds. Its pages depend only on its title, key and hosts, not on which worlds it lists."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ...shared.admission import Admission, Site
from ...shared.content.model import ModelRef
from ...shared.content.place import Place
from ...shared.content.texture import Encoding
from ...shared.content.units import UnitRef, digest_of
from ...shared.records import FormatError
from ...shared.urls import origin_of
from ...web.runtime.files import StaticFile
from ..compiler import Release
from ..errors import UserError
from ..export import Written, admission_for, immutable_files, server_warning, write_site
from ..links import PlayLink
from ..releases.opening import open_player, open_world
from ..releases.references import Reference, references
from .document import CATALOG, Catalog, CatalogEntry, seal_catalog
from .keys import public_half

PROBES_AT_ONCE = 32


@dataclass(frozen=True, slots=True)
class SiteWorld:
    """A world of a site."""

    release: Release
    admission: Admission
    rooms: str  # The play link of its server.


def gather(worlds: Sequence[Path], rooms: Sequence[str], content: str | None, out: Path) -> list[SiteWorld]:
    """Each of `rooms` serves the world that it names. One that names none serves all the others."""
    links: dict[str, str] = {}
    for url in (each.partition("#")[0] for each in rooms):  # No key or invitation is shown.
        name = PlayLink.parse(url).deployment
        if links.setdefault(name, url) != url:
            raise UserError(f"--rooms: {links[name]} and {url} are for the same worlds. Give one for each.")
    members: dict[str, SiteWorld] = {}
    for path in worlds:
        if path.resolve().is_relative_to(out.resolve()):
            raise UserError(f"{out} holds {path}, whose files would be published. Write the site to another folder.")
        release, name = open_world(path, trust=None)
        if name in members:
            raise UserError(f"{path}: another of the worlds is also named {name!r}. Rename one, or leave it out.")
        if not (link := links.get(name, links.get(""))):
            raise UserError(f"{path}: no server hosts its rooms. Add --rooms with the link that ends in ?world={name}")
        members[name] = SiteWorld(release, admission_for(release, name, link, content), link)
    if spare := [url for name, url in links.items() if name and name not in members]:
        raise UserError(
            f"--rooms: {spare[0]} names none of the worlds ({', '.join(members)}). Add it, or leave it out."
        )
    return list(members.values())


def write_catalog(
    out: Path, title: str, members: Sequence[SiteWorld], key: Ed25519PrivateKey | None, keep: int
) -> Written:
    entries, inventories = [], {}
    for member in members:
        entry, inventory = _entry(member)
        inventories[f"units/{entry.inventory}"] = inventory
        entries.append(entry)
    try:
        catalog = seal_catalog(Catalog(entries), key)
    except FormatError as error:
        raise UserError(f"{out / CATALOG}: {error}. List fewer worlds, or shorten their titles.") from error
    bundle, admissions = open_player(), [member.admission for member in members]
    sockets = {origin_of(each.rooms).replace("http", "ws", 1) for each in admissions}
    hosts = {origin_of(each.content) for each in admissions if "://" in each.content}
    site = Site(title, public_half(key) if key else None, tuple(sorted(sockets)), tuple(sorted(hosts)))
    files = immutable_files(bundle, (member.release for member in members)) | inventories
    return write_site(out, files, {CATALOG: StaticFile.compress(catalog), **bundle.pages(site)}, keep)


def warnings_of(members: Sequence[SiteWorld]) -> list[str]:
    """The compiler's, and those about servers that do not run these worlds now."""
    with ThreadPoolExecutor(PROBES_AT_ONCE) as pool:
        servers = pool.map(lambda member: server_warning(member.rooms, member.admission), members)
    return [*(warning for member in members for warning in member.release.warnings), *filter(None, servers)]


def _entry(member: SiteWorld) -> tuple[CatalogEntry, bytes]:
    release, manifest = member.release, member.release.manifest
    found = list(references(manifest, lambda reference: release.units[reference.unit.digest]))
    inventory = _inventory(release, found)
    data = msgspec.json.encode(inventory, order="sorted")
    size = sum(sum(units.values()) for units in inventory.values())
    full_size = size + sum(unit.size for unit in _refinements(each.model for each in found if each.model))
    sky = release.load(manifest.places[manifest.start], Place).environment
    colors = sky.zenith, sky.horizon, sky.ground
    return CatalogEntry(
        member.admission, len(manifest.places), size, full_size, digest_of(data), len(data), colors
    ), data


def _inventory(release: Release, found: Iterable[Reference]) -> Mapping[str, Mapping[str, int]]:
    """A unit is listed under its file, because a player keeps whole packs from a host that ignores Range."""
    inventory = {release.digest: {release.digest: len(release.units[release.digest])}}
    for digest, reference in {each.unit.digest: each for each in found if not each.is_refinement}.items():
        inventory.setdefault(reference.spot[0].digest if reference.spot else digest, {})[digest] = reference.unit.size
    return inventory


def _refinements(models: Iterable[ModelRef]) -> set[UnitRef]:
    units: set[UnitRef] = set()
    for model in models:
        units.update(detail.unit for detail in model.details)
        units.update(mips.unit for texture in model.textures for mips in texture.mips(Encoding.BC))
    return units
