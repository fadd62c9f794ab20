"""The models that a world shows. Objects that want the same thing of one share a piece, however many they are."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np
from msgspec import structs

from ....shared.records import FormatError, Record
from ...errors import UserError
from ..context import Workshop, fingerprint
from ..description.kinds import movement_of
from ..description.rules_source import Code
from ..description.tables import Material, Streaming
from ..description.world import MAX_STEPS, Avatar, Collider, Lamp, Layout, Object, Variant, World
from ..folder import Folder
from ..meshes.affine import to_vec3
from ..mistakes import Mistake, Mistakes, Where, suggest
from ..places.arrangement import Placed, place
from ..places.scatter import Copies
from ..release import Listing
from ..textures.pictures import Picture, Role
from .asset import Asset, rigid_asset
from .compiled import Branch, Piece, Recipe, make_piece
from .names import wrong_names
from .presets import Presets
from .primitives import Primitive, primitive_asset
from .variants import is_named

USUAL_RISER = 0.2
STREAMING = Streaming()
BUILT_IN = "\0"  # Starts the names of shapes and the like, so that no file can have one.
TRAVELLER, LAMPS = f"{BUILT_IN}traveller", f"{BUILT_IN}lights"


@dataclass(slots=True)
class Order:
    """A recipe, which grows with each object that asks for it, and then the piece that it gave."""

    recipe: Recipe
    labels: dict[Where, None] = field(default_factory=dict)  # Of the objects that asked, in order.
    made: Piece | None = None

    @property
    def piece(self) -> Piece:
        assert self.made is not None
        return self.made

    @property
    def name(self) -> str:
        return self.recipe.model.removeprefix(BUILT_IN)


@dataclass(frozen=True, slots=True)
class Entry:
    """An object, and what was ordered for it."""

    placed: Placed
    order: Order | None  # A trigger or a marker needs none.
    collider: Collider
    copies: Copies | None = None  # Of one that is scattered. It is placed from each.


class Outline(Record):
    """The names in a model, which are known without compiling it."""

    nodes: tuple[str, ...]
    clips: tuple[str, ...]
    has_things: bool


class Library:
    def __init__(
        self,
        workshop: Workshop,
        folder: Folder | None,
        assets: Mapping[str, Asset],
        world: World,
        root: Where,
        code: Code,
    ) -> None:
        self._workshop = workshop
        self._folder = folder
        self._assets = assets
        self._world = world
        self._root = root
        self._code = code
        self._presets = Presets(world.models, root.at("models"))
        self._orders: dict[bytes, Order] = {}

    def order(
        self, placed: Placed, plays_any_clip: bool = False, layout: Layout | None = None, copies: Copies | None = None
    ) -> Entry:
        """With the `layout` that it is in, a huge model may be cut up."""
        item = placed.item
        if not item.is_drawn:
            return Entry(placed, None, Collider.NONE)
        name = item.model or (f"{BUILT_IN}{item.shape}" if item.shape else TRAVELLER)
        if item.shape == Primitive.STAIRS:
            steps = item.steps or min(math.ceil((item.size[1] if item.size else 1) / USUAL_RISER - 1e-9), MAX_STEPS)
            name += f" {steps}"
        variant = Variant(**{key: getattr(item, key) for key in Variant.__struct_fields__})
        variant = structs.replace(variant, hide=item.hide or ())
        preset = self._presets.of(item)
        collider = item.collider or preset.collider or Collider.MESH
        preset = structs.replace(preset, collider=None)  # One piece serves objects with different colliders.
        recipe = Recipe(name, variant, preset, item.colliders, scale=0.0, plays_any_clip=plays_any_clip)
        if item.pickup or item.character:
            collider, recipe.preset, recipe.part_colliders = Collider.NONE, structs.replace(preset, colliders=None), {}
        if item.material is not None:
            recipe.material = self._world.materials[item.material]
            if recipe.material.texture and item.shape:
                recipe.size = to_vec3(np.abs(item.factors))
        clips = self._add_names(recipe, placed)
        if copies:
            recipe.marked_parts = None
        order = self._order(recipe, placed.label)
        recipe = order.recipe
        recipe.scale = max(recipe.scale, 1.0 if recipe.height else placed.scale * (copies.scale if copies else 1))
        _allow_cutting(recipe, placed, None if copies else layout)
        if collider not in recipe.colliders:
            recipe.colliders = sorted([*recipe.colliders, collider])
        if not clips.issubset(recipe.clips):
            recipe.clips = sorted(clips.union(recipe.clips))
        return Entry(placed, order, collider, copies)

    def _add_names(self, recipe: Recipe, placed: Placed) -> set[str]:
        """Tells the recipe what to cut out of its model and how it stands. Returns the clips that may be played."""
        item, code = placed.item, self._code
        reactions = item.reactions.values() if placed.is_thing else ()
        clips = {clip for clip in (item.clip, *(reaction.play for reaction in reactions)) if clip is not None}
        if item.character and not item.shape:
            recipe.stances = item.stances
            with suppress(Mistake):  # It is reported with the object.
                recipe.height = movement_of(item, self._world.movement).height
        if item.kind is None and not item.character:
            recipe.marked_parts = []
        patterns = {*item.parts, *(pattern for reaction in reactions for pattern in reaction.swing)}
        is_mentioned = code.swung or (placed.is_thing and (code.words or patterns or item.clips))
        if is_mentioned and (outline := self.outline(recipe.model)):
            swung = self._workshop.once(f"swung {recipe.model}", lambda: _found(code.swung, outline.nodes))
            if outline.has_things and recipe.marked_parts is not None:
                recipe.marked_parts = swung
            if placed.is_thing:
                recipe.parts = [] if item.character else sorted({*swung, *patterns})
                clips |= {c for c in outline.clips if c in code.words or any(is_named(c, p) for p in item.clips)}
        return clips

    def order_apart(self, placed: Placed) -> Entry:
        """Orders and makes a piece after the others, without changing them."""
        library = Library(
            self._workshop,
            self._folder,
            self._assets,
            structs.replace(self._world, materials={}),
            self._root,
            self._code,
        )
        entry = library.order(placed)
        mistakes = Mistakes()
        library.make(mistakes)
        mistakes.refuse_any()
        return entry

    def order_avatar(self, avatar: Avatar, height: float, label: Where) -> Order:
        name = avatar.model or TRAVELLER
        outline = self.outline(name) if self._code.words and avatar.model else None
        clips = sorted(self._code.words.intersection(outline.clips)) if outline else []
        recipe = Recipe(name, avatar, self._presets.of(avatar), clips=clips, height=height, stances=avatar.clips)
        return self._order(recipe, label)

    def order_lamps(self, lamps: tuple[Lamp, ...], label: Where) -> Entry:
        """A place's own lights are one model on the origin."""
        order = self._order(Recipe(LAMPS, Variant(lights=lamps)), label)
        return Entry(place(Object(model=LAMPS), label), order, Collider.NONE)

    def make(self, mistakes: Mistakes) -> None:
        """Makes every piece that has been ordered, and adds why any could not be made."""

        spoilt = []
        for name, material in self._world.materials.items():
            try:
                self._texture(material)
            except Mistake as mistake:
                spoilt.append(material)
                mistakes.add(self._root.at("materials", name, "texture"), mistake)

        def make_one(order: Order) -> Mistake | UserError | None:
            try:
                with self._workshop.progress.step("Models", len(self._orders)), _within_formats():
                    order.made = self._piece(order.recipe)
            except (Mistake, UserError) as failure:
                return failure
            return None

        orders = [order for order in self._orders.values() if order.recipe.material not in spoilt]
        for order, failure in zip(orders, self._workshop.map(make_one, orders), strict=True):
            if failure:
                self._report(order, failure, mistakes)

    def outline(self, model: str) -> Outline | None:
        """None if the model cannot be read, which making its piece reports."""

        def read() -> Outline:
            asset = self._open(model)[0]
            nodes = tuple(filter(None, dict.fromkeys(asset.names)))
            return Outline(nodes, tuple(each.name for each in asset.animations), bool(asset.marks.things))

        def recall() -> Outline | None:
            with suppress(Mistake, UserError):
                return self._workshop.remember(Outline, self._identity(model), read)
            return None

        return self._workshop.once(f"outline {model}", recall)

    def _texture(self, material: Material) -> Picture | None:
        if (name := material.texture) is None:
            return None
        from ..gltf.images import count_pixels, decode_image

        folder = self._folder_for(name)
        data = folder.read(name)
        count_pixels(repr(name), data)
        role = Role.COLOR if material.opacity is None or material.opacity == 1 else Role.TRANSLUCENT
        return Picture(folder.digests[name], lambda: decode_image(repr(name), data), role, 0.0, material.pixelated)

    def listings(self) -> tuple[Listing, ...]:
        """Every model, and then all that was cut out of them."""
        orders = self._orders.values()
        cut = (each for order in orders for each in _listed(order.name, (*order.piece.body.parts, *order.piece.marked)))
        whole = (Listing(order.name, order.piece.ref, order.piece.clips) for order in orders if order.piece.body.ref)
        return (*whole, *cut)

    def warnings(self) -> list[str]:
        """Each is given once, however many files of a kit it is true of."""
        files: dict[str, dict[str, None]] = {}
        for order in self._orders.values():
            for name, warning in order.piece.warnings:
                files.setdefault(warning, {})[name] = None
        root = self._folder.root if self._folder else Path()
        of_files = [
            f"{root / first}{f' (and {len(others)} more)' if others else ''}: {warning}."
            for warning, (first, *others) in files.items()
        ]
        parts = {order.recipe.model: order.piece.names for order in self._orders.values()}
        return [*of_files, *self._presets.warnings(parts)]

    def _order(self, recipe: Recipe, label: Where) -> Order:
        order = self._orders.setdefault(msgspec.msgpack.encode(recipe), Order(recipe))
        order.labels[label] = None
        return order

    def _report(self, order: Order, failure: Mistake | UserError, mistakes: Mistakes) -> None:
        first, *others = order.labels
        with mistakes.gather(first):
            wrong = list(wrong_names(order.recipe, lambda name: self._open(name)[0]))
            for key, mistake in wrong:
                line = others[0].at(*key).line if others else 0
                note = f" The same goes for {len(others)} more, the next at line {line}." if line else ""
                mistakes.add(first.at(*key), mistake, note)
            if not wrong:
                mistakes.add(first, failure)

    def _piece(self, recipe: Recipe) -> Piece:
        names = [recipe.model, *(each.model for each in recipe.variant.attach)]

        material = recipe.material
        textures = [material.texture] if material and material.texture else []

        def make() -> Piece:
            texture = self._texture(material) if material else None
            piece = make_piece(self._workshop, recipe, lambda name: self._open(name)[0], texture)
            for name in names:
                asset, files = self._open(name)
                piece.warnings += [(name, warning) for warning in asset.warnings]
                piece.files |= files
            return piece

        def is_current(piece: Piece) -> bool:
            try:
                return all(self._identity(name) == digest for name, digest in piece.files.items())
            except Mistake:
                return False

        identities = [self._identity(name) for name in (*names, *textures)]
        return self._workshop.remember(Piece, (recipe, identities), make, is_current)

    def _identity(self, name: str) -> str:
        def find() -> str:
            if asset := self._assets.get(name):
                clips, pictures = [each.bake() for each in asset.animations], [each.id for each in asset.pictures]
                return fingerprint((replace(asset, animations=(), pictures=()), clips, pictures))
            if name.startswith(BUILT_IN):
                return name
            folder = self._folder_for(name)
            folder.read(name)
            return folder.digests[name]

        return self._workshop.once(f"identity {name}", find)

    def _open(self, name: str) -> tuple[Asset, dict[str, str]]:
        """A model, with the digest of every file that has been read for it."""

        def load() -> tuple[Asset, dict[str, str]]:
            if name in self._assets:
                return self._assets[name], {}
            if name.startswith(BUILT_IN):
                return _built_in(name), {}
            from ..gltf import import_gltf

            folder = self._folder_for(name)
            return import_gltf(folder, name), folder.digests

        return self._workshop.once(f"model {name}", load)

    def _folder_for(self, name: str) -> Folder:
        if self._folder is None:
            raise Mistake(f"there is no model named {name!r}", suggest(name, self._assets))
        return Folder(self._folder.root, self._folder.seen)


def _allow_cutting(recipe: Recipe, placed: Placed, layout: Layout | None) -> None:
    item, settings = placed.item, (layout and layout.streaming) or STREAMING
    if not layout or not settings.enabled or placed.is_thing or placed.motion or item.pinned or item.bundle:
        recipe.is_whole = True
    elif item.model:
        recipe.cell_size = min(recipe.cell_size or math.inf, settings.cell_size)
        recipe.is_cut_sooner |= layout.streaming is not None


def _listed(owner: str, branches: Iterable[Branch]) -> Iterator[Listing]:
    for branch in branches:
        name = f"{owner}#{branch.name}"
        if branch.body.ref:
            yield Listing(name, branch.body.ref, ())
        yield from _listed(name, branch.body.parts)


def _found(patterns: Iterable[str], names: Sequence[str]) -> list[str]:
    return sorted(pattern for pattern in patterns if any(is_named(name, pattern) for name in names))


def _built_in(name: str) -> Asset:
    if name == TRAVELLER:
        from .traveller import make_traveller

        return make_traveller()
    if name == LAMPS:
        return rigid_asset("")
    shape, _, steps = name.removeprefix(BUILT_IN).partition(" ")
    return primitive_asset(Primitive(shape), int(steps or 0))


@contextmanager
def _within_formats() -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise Mistake(str(error), "Check the model's scale, and export it again") from error
