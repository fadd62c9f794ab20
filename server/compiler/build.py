"""From a path or a description to a release. The same input gives the same bytes, wherever its folder is."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ...shared.content.interface import Switches
from ...shared.content.manifest import Manifest, encode_manifest
from ...shared.content.place import Place
from ...shared.content.units import UnitRef, digest_of, unseal
from ...shared.rules.script import RULES_FILE, Script
from ..errors import UserError
from .context import BuildContext
from .description.conditions import unmet_conditions
from .description.kinds import Kinds
from .description.rules_source import read_code
from .description.world import Layout, Object, Scatter, World
from .description.world_file import read_generated, read_world
from .folder import Folder
from .mistakes import Mistake, Mistakes, Source, Where, blame
from .models.asset import Asset
from .models.loader import ModelLoader
from .models.registry import Entry, ModelRegistry
from .output.assembly import assemble
from .output.interface import make_interface
from .output.sounds import add_sounds
from .places.arrangement import arrange, place
from .places.builder import PlaceBuilder
from .places.scatter import expand_scatters
from .places.source_map import SourceMap
from .places.terrain import dry_heights, grounded
from .portals.links import Links
from .progress import Progress
from .release import Release

WORLD_FILE = "world.toml"
WORLD_MODULE = "world.py"
MODEL_SUFFIXES = (".glb", ".gltf")
WALK_THROUGH = Switches(crosshair=False, place_titles=False, saving=False)


def compile_world(path: Path | None, seen: set[Path] | None = None, draft: bytes | None = None) -> Release:
    """Compiles a world's folder, its TOML or Python file, or a lone model; None is the demo. Raises UserError.

    `seen` is given every file that the build reads or looks for, even if it fails. A `draft` is compiled in the TOML
    file's stead.
    """
    if path is None:
        from ..demo import compile_demo  # The demo is made with this package.

        return compile_demo()
    if not path.exists():
        raise UserError(f"{path}: there is no such file or folder. Name a .glb or .gltf model, or a world's folder.")
    if is_folder := path.is_dir():
        path = _description_in(Folder(path, seen))
    if path.name == RULES_FILE:
        raise UserError(f"{path}: these are a world's rules. Name the folder that they are in.")
    if path.is_symlink():
        path = path.resolve()
    folder = Folder(path.parent, seen)
    if path.suffix.lower() in (".toml", ".py"):
        return _build(*read_world(path, seen, draft), folder, {}, None)
    if path.suffix.lower() not in MODEL_SUFFIXES:
        raise UserError(f"{path}: this is not a .glb or .gltf model. Export it as glTF 2.0, from Blender for example.")
    world = World(title=path.stem, places={"main": Layout(objects=(Object(model=path.name),))}, ui=WALK_THROUGH)
    # Looking at a model must not run the code that happens to lie beside it.
    return _build(world, Where(Source(path, has_keys=False)), folder, {}, None if is_folder else {})


def compile_description(
    world: World,
    assets: Mapping[str, Asset] | None = None,
    source: Path | None = None,
    sources: Mapping[str, str] | None = None,
    sounds: Mapping[str, bytes] | None = None,
) -> Release:
    """A model is looked up in `assets` and a sound in `sounds`, then beside `source`, the file that messages name.

    `sources` has the text of `rules.py` and its modules, by path.
    """
    is_lone_model = source is not None and source.suffix.lower() in MODEL_SUFFIXES
    root = Where(Source(source or world.title, has_keys=not is_lone_model))
    return _build(world, root, Folder(source.parent) if source else None, assets or {}, sources or {}, sounds)


def _description_in(folder: Folder) -> Path:
    """The file that describes the folder's world, or else its only model."""
    for name in (WORLD_FILE, WORLD_MODULE):
        if folder.has(name):
            return folder.root / name
    models = sorted(path for path in folder.root.glob("[!.]*") if path.suffix.lower() in MODEL_SUFFIXES)
    if len(models) == 1:
        return models[0]
    start = f'model = "{models[0].name}"' if models else 'shape = "plane"\n    size = [20, 1, 20]'
    raise UserError(
        f"{folder.root / WORLD_FILE}: the file is missing. Write one that says where things stand "
        f"(see docs/worlds.md), or name a model itself. It could start:\n\n    [[places.main.objects]]\n    {start}"
    )


def _build(
    world: World,
    root: Where,
    folder: Folder | None,
    assets: Mapping[str, Asset],
    sources: Mapping[str, str] | None,
    sounds: Mapping[str, bytes] | None = None,
) -> Release:
    """Without `sources`, the rules are those in the folder."""
    with closing(Progress()) as progress, closing(BuildContext(progress)) as context:
        return _Build(world, root, folder, assets, sources, context).run(sounds or {})


class _Build:
    def __init__(
        self,
        world: World,
        root: Where,
        folder: Folder | None,
        assets: Mapping[str, Asset],
        sources: Mapping[str, str] | None,
        context: BuildContext,
    ) -> None:
        self._root = root
        self._folder = folder
        self._context = context
        self._mistakes = Mistakes()
        places = {name: grounded(each, root.at("places", name), self._mistakes) for name, each in world.places.items()}
        self._world = world = replace(world, places=places)
        self._code = read_code(folder if sources is None else None, sources or {}, self._mistakes)
        self._registry = ModelRegistry(context, ModelLoader(context, folder, assets), world, root, self._code)
        self._kinds = Kinds(world, root, self._mistakes)

    def run(self, given_sounds: Mapping[str, bytes]) -> Release:
        """Compiles the models, then builds the places from them, and packs all that if nothing had a mistake."""
        world, root, mistakes = self._world, self._root, self._mistakes
        context, registry = self._context, self._registry
        links, interface = Links(world, mistakes, root), make_interface(world, root, mistakes)
        sounds = add_sounds(context, self._folder, given_sounds, world, root, mistakes)
        avatar = registry.request_avatar(world.avatar, world.movement.height, root.at("avatar"))
        requested = {name: self._request_kind(name, item) for name, item in self._kinds.objects.items()}
        entries = {name: self._request_place(layout, root.at("places", name)) for name, layout in world.places.items()}
        registry.compile_all(mistakes)

        builder = PlaceBuilder(context, registry, world.movement, avatar, world.room.max_players)
        kinds = {name: kind for name, entry in requested.items() if (kind := builder.build_kind(entry, mistakes))}
        drafts = {}
        for name, layout in world.places.items():
            with context.progress.step("Places", len(world.places)):
                if draft := builder.build(layout, root.at("places", name), entries[name], mistakes):
                    drafts[name] = draft
        portals = links.portals(drafts, context, avatar)
        mistakes.refuse_any()

        with blame(root.at("places")):
            places, spawned, grounds, packer = assemble(context, world, avatar, kinds, drafts, portals)
        settings, game = (world.movement, world.view, world.room), (spawned, sounds, interface)
        manifest = Manifest(
            1, world.title, links.start, places, avatar.compiled.ref, *settings, avatar.compiled.stances, *game
        )
        digest = digest_of(data := encode_manifest(manifest))
        context.units[digest] = data

        units, files = dict(sorted(context.units.items())), packer.files()
        things = {name: draft.blueprints for name, draft in drafts.items() if draft.blueprints}
        blueprints = {name: kind.blueprint for name, kind in kinds.items()}
        script = Script(self._code.sources, things, blueprints, links.locks(), _bundles_in(places, units))
        warnings = (*registry.warnings(), *builder.warnings, *links.warnings(), *self._warnings(script))
        object_maps = {name: draft.object_map for name, draft in drafts.items()}
        source_map = SourceMap(Path(root.source.name), root.source.text, object_maps)
        return Release(manifest, digest, units, files, warnings, grounds, registry.listings(), script, source_map)

    def _warnings(self, script: Script) -> Iterator[str]:
        doorways = [
            (doorway, self._root.at("places", name, "portals", number))
            for name, layout in self._world.places.items()
            for number, doorway in enumerate(layout.portals, 1)
        ]
        yield from unmet_conditions([*self._kinds.conditions, *doorways], script, self._code.words)
        if self._folder and self._root.source.has_keys and not script.sources:
            for path in sorted(self._folder.root.glob("[Rr][Uu][Ll][Ee]*.[Pp][Yy]*")):
                if path.name != RULES_FILE:
                    yield f"{path}: it is not run. A world's rules are in a file named exactly {RULES_FILE}."

    def _request_kind(self, name: str, item: Object) -> Entry:
        """Drops the kind's position, which is a default for its objects: rules say where they spawn one."""
        return self._registry.request(place(replace(item, position=(0.0, 0.0, 0.0)), self._root.at("kinds", name)))

    def _request_place(self, layout: Layout, where: Where) -> list[Entry]:
        mistakes, before = self._mistakes, len(self._mistakes)
        generated = read_generated(layout, where, self._folder, mistakes)
        others = [(item, label) for item, label in generated if not isinstance(item, Scatter)]
        arranged = arrange(layout, others, where, self._kinds, self._code.words, mistakes)
        entries = [self._registry.request(placed, not where.source.has_keys, layout) for placed in arranged]
        scatters = [(scatter, where.at("scatter", number)) for number, scatter in enumerate(layout.scatter, 1)]
        scatters += [(item, label) for item, label in generated if isinstance(item, Scatter)]
        ground = partial(dry_heights, layout.terrain) if layout.terrain else None
        for placed, copies in expand_scatters(scatters, self._kinds, ground, mistakes):
            entries.append(self._registry.request(placed, copies=copies))
        is_explained = len(mistakes) > before or len(self._kinds.objects) < len(self._world.kinds)
        if not any(entry.request for entry in entries) and not is_explained and not layout.terrain:
            mistakes.add(where, Mistake("it has no model or shape", "Add one to its objects or its maps"))
        if layout.lights:
            entries.append(self._registry.request_lamps(layout.lights, where.at("lights")))
        return entries


def _bundles_in(places: Mapping[str, UnitRef], units: Mapping[str, bytes]) -> tuple[str, ...]:
    streamed = (unseal(ref, units[ref.digest], Place).streaming for ref in places.values())
    return tuple(sorted({name for streaming in streamed if streaming for name in streaming.bundles}))
