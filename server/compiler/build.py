"""From a path or a description to a release. The same input gives the same bytes, wherever its folder is."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from ...shared.content.manifest import Manifest, encode_manifest
from ...shared.content.units import digest_of
from ..errors import UserError
from .arrangement import arrange
from .assembly import assemble
from .asset import Asset
from .library import Library
from .links import Links
from .mistakes import Mistake, Mistakes, Source, Where, blame
from .places import SiteBuilder
from .presets import Presets
from .progress import Progress
from .release import Release
from .workshop import Workshop
from .world import Layout, Object, World
from .world_file import read_world

WORLD_FILE = "world.toml"
MODEL_SUFFIXES = (".glb", ".gltf")


def compile_world(path: Path | None) -> Release:
    """Compiles a world's folder, its TOML file or a lone model; None is the demo. Raises UserError."""
    if path is None:
        from ..demo import make_demo  # The demo is made with this package.

        return compile_description(*make_demo())
    if not path.exists():
        raise UserError(f"{path}: there is no such file or folder. Name a .glb or .gltf model, or a world's folder.")
    if path.is_dir():
        path /= WORLD_FILE
        if not path.exists():
            raise UserError(f"{path}: the file is missing. Write one (see docs/worlds.md), or name a model itself.")
    if path.is_symlink():
        path = path.resolve()
    if path.suffix.lower() == ".toml":
        return _build(*read_world(path), path.parent, {})
    if path.suffix.lower() not in MODEL_SUFFIXES:
        raise UserError(f"{path}: this is not a .glb or .gltf model. Export it as glTF 2.0, from Blender for example.")
    world = World(title=path.stem, places={"main": Layout(objects=(Object(model=path.name),))})
    return compile_description(world, source=path)


def compile_description(world: World, assets: Mapping[str, Asset] | None = None, source: Path | None = None) -> Release:
    """A model's name is looked up in `assets`, then beside `source`, the file that messages name."""
    is_lone_model = source is not None and source.suffix.lower() in MODEL_SUFFIXES
    root = Where(Source(source or world.title, has_keys=not is_lone_model))
    return _build(world, root, source.parent if source else None, assets or {})


def _build(world: World, root: Where, folder: Path | None, assets: Mapping[str, Asset]) -> Release:
    with closing(Progress()) as progress, closing(Workshop(progress)) as workshop:
        library = Library(workshop, folder, assets, Presets(world.models, root.at("models")))
        return _compile(world, library, workshop, root)


def _compile(world: World, library: Library, workshop: Workshop, root: Where) -> Release:
    is_lone_model = not root.source.has_keys
    mistakes = Mistakes()
    links = Links(world, mistakes, root)
    avatar = library.order_avatar(world.avatar, world.movement.height, root.at("avatar"))
    entries = {}
    for name, layout in world.places.items():
        where, before = root.at("places", name), len(mistakes)
        entries[name] = [library.order(placed, is_lone_model) for placed in arrange(layout, where, mistakes)]
        if not entries[name] and len(mistakes) == before:
            mistakes.add(where, Mistake("it has no model or shape", "Add one to its objects or its maps"))
        if layout.lights:
            entries[name].append(library.order_lamps(layout.lights, where.at("lights")))
    library.make(mistakes)
    builder = SiteBuilder(workshop, library, world.movement, avatar, world.room.max_players)
    sites = {}
    for name, layout in world.places.items():
        with workshop.progress.step("Places", len(world.places)):
            if site := builder.build(layout, root.at("places", name), entries[name], mistakes):
                sites[name] = site
    portals = links.portals(sites, workshop, avatar)
    mistakes.refuse_any()

    with blame(root.at("places")):
        places, grounds, stowage = assemble(workshop, world, avatar, sites, portals)
    settings = world.movement, world.view, world.room
    manifest = Manifest(1, world.title, links.start, places, avatar.piece.ref, *settings, avatar.piece.stances)
    data = encode_manifest(manifest)
    digest = digest_of(data)
    workshop.units[digest] = data
    units, files = dict(sorted(workshop.units.items())), stowage.files()
    warnings = (*library.warnings(), *builder.warnings, *links.warnings())
    return Release(manifest, digest, units, files, warnings, grounds, library.listings())
