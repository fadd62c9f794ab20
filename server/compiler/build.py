"""From a path or a description to a release. The same input gives the same bytes, wherever its folder is."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ...shared.content.manifest import Manifest, ModelRef, encode_manifest
from ...shared.content.units import digest_of
from ..errors import UserError
from .asset import Asset, select_parts, stand, untinted
from .folder import Folder
from .library import Library
from .mistakes import Mistake, blame, suggest
from .places import PlaceBuilder
from .release import Release, Store
from .traveller import make_traveller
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
        return compile_description(read_world(path), source=path)
    if path.suffix.lower() not in MODEL_SUFFIXES:
        raise UserError(f"{path}: this is not a .glb or .gltf model. Export it as glTF 2.0, from Blender for example.")
    world = World(title=path.stem, places={"main": Layout(objects=(Object(model=path.name),))})
    return compile_description(world, source=path)


def compile_description(world: World, assets: Mapping[str, Asset] | None = None, source: Path | None = None) -> Release:
    """A model's name is looked up in `assets`, then beside `source`, the file that messages name."""
    store = Store()
    library = Library(store, Folder(source.parent) if source else None, assets or {})
    builder = PlaceBuilder(store, library, world.movement)
    is_lone_model = source is not None and source.suffix.lower() in MODEL_SUFFIXES

    def at(key: str) -> str:
        return str(source) if is_lone_model else f"{source or world.title}: {key}"

    start = next(iter(world.places)) if world.start is None else world.start
    with blame(at("start")):
        if start not in world.places:
            raise Mistake(f"there is no place named {start!r}", suggest(start, world.places))
    with blame(at("avatar")):
        avatar = _avatar(world, library, store)
    places = {}
    for name, layout in world.places.items():
        labels = [at(f"places.{name}.objects[{number}]") for number in range(1, len(layout.objects) + 1)]
        places[name] = store.add(builder.build(layout, at(f"places.{name}"), labels))

    manifest = Manifest(1, world.title, start, places, avatar, world.movement, world.view, world.room)
    data = encode_manifest(manifest)
    digest = digest_of(data)
    warnings = (*library.warnings, *builder.warnings)
    return Release(manifest, digest, store.units | {digest: data}, warnings, frozenset(builder.grounds))


def _avatar(world: World, library: Library, store: Store) -> ModelRef:
    if world.avatar is None:
        return store.add_model(Asset(stand(make_traveller(), world.movement.height)))
    asset = library.asset(world.avatar.model)
    model = stand(select_parts(asset.model, world.avatar.hide), world.movement.height, world.avatar.yaw)
    return store.add_model(replace(asset, model=untinted(model)))
