"""Loads a model by its name, once in a build: from the assets that were given, the built-in shapes, or a file."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ....shared.records import Record
from ...errors import UserError
from ..context import BuildContext, fingerprint
from ..description.tables import Material, Primitive
from ..folder import Folder
from ..mistakes import Mistake, suggest
from ..textures.pictures import Picture
from .asset import Asset, rigid_asset
from .primitives import primitive_asset

BUILT_IN = "\0"  # Starts the names of shapes and the like, so that no file can have one.
TRAVELLER, LAMPS = f"{BUILT_IN}traveller", f"{BUILT_IN}lights"


class ModelNames(Record):
    """The names in a model, which are known without compiling it."""

    nodes: tuple[str, ...]
    clips: tuple[str, ...]
    has_things: bool


class LoadedModel(NamedTuple):
    asset: Asset
    digests: dict[str, str]  # Of every file that has been read for it. Baking a clip may read more.


class ModelLoader:
    def __init__(self, context: BuildContext, folder: Folder | None, assets: Mapping[str, Asset]) -> None:
        self.root = folder.root if folder else Path()
        self._context = context
        self._folder = folder
        self._assets = assets

    def load(self, name: str, keeps_uvs: bool = False) -> LoadedModel:
        """With `keeps_uvs`, a mesh has its UVs even if its own material has no use for them."""

        def read() -> LoadedModel:
            if name in self._assets:
                return LoadedModel(self._assets[name], {})
            if name.startswith(BUILT_IN):
                return LoadedModel(_built_in(name), {})
            from ..gltf import import_gltf

            folder = self._folder_for(name)
            return LoadedModel(import_gltf(folder, name, keeps_uvs), folder.digests)

        return self._context.once(f"model {keeps_uvs} {name}", read)

    def names(self, model: str) -> ModelNames | None:
        """None if the model cannot be read. Compiling it reports why."""

        def read() -> ModelNames:
            asset = self.load(model).asset
            nodes = tuple(filter(None, dict.fromkeys(asset.names)))
            return ModelNames(nodes, tuple(each.name for each in asset.animations), bool(asset.marks.things))

        def recall() -> ModelNames | None:
            with suppress(Mistake, UserError):
                return self._context.remember(ModelNames, self.digest(model), read)
            return None

        return self._context.once(f"names {model}", recall)

    def digest(self, name: str) -> str:
        """Of a model or any other file, for cache keys."""

        def find() -> str:
            if asset := self._assets.get(name):
                clips, pictures = [each.bake() for each in asset.animations], [each.id for each in asset.pictures]
                return fingerprint((replace(asset, animations=(), pictures=()), clips, pictures))
            if name.startswith(BUILT_IN):
                return name
            folder = self._folder_for(name)
            folder.read(name)
            return folder.digests[name]

        return self._context.once(f"digest {name}", find)

    def texture(self, material: Material) -> Picture | None:
        if (name := material.texture) is None:
            return None
        from ..gltf.images import count_pixels, decode_image

        folder = self._folder_for(name)
        data = folder.read(name)
        count_pixels(repr(name), data)
        return Picture(folder.digests[name], lambda: decode_image(repr(name), data), is_blocky=material.pixelated)

    def _folder_for(self, name: str) -> Folder:
        """A new view of the folder, so that its `digests` are those of this one model."""
        if self._folder is None:
            raise Mistake(f"there is no model named {name!r}", suggest(name, self._assets))
        return Folder(self._folder.root, self._folder.seen)


def _built_in(name: str) -> Asset:
    if name == TRAVELLER:
        from .traveller import make_traveller

        return make_traveller()
    if name == LAMPS:
        return rigid_asset("")
    shape, _, steps = name.removeprefix(BUILT_IN).partition(" ")
    return primitive_asset(Primitive(shape), int(steps or 0))
