"""A release that is laid out by hand, so that tests know where every byte of it is.

Each place has one cell, a collision mesh, and four models with a preview and finer units each. One pack holds its mesh,
three models and the previews, with a spare unit in their midst. Another holds the finer units. The fourth model is a
large file of its own.
"""

import numpy as np
from msgspec.structs import replace

from wayfare.shared.content.manifest import encode_manifest
from wayfare.shared.content.material import Material, TextureUse
from wayfare.shared.content.model import Detail, DetailRef, ModelRef
from wayfare.shared.content.packs import KEY_BYTES, Pack, key_of
from wayfare.shared.content.place import CellRef, CollisionMesh, Portal, Spawn
from wayfare.shared.content.texture import Encoding, Mips, MipsRef, TexelFormat, Texture, TextureRef, Variant
from wayfare.shared.content.units import digest_of, seal

from ..content.test_units import CELL, GEOMETRY, MANIFEST, MODEL, MODEL_REF, PLACE, SKINNED, TRIANGLES

PLACES = ("yard", "cave", "peak")


class World:
    """`edit` may return a changed copy of any record, or of a ModelRef, before it is used."""

    def __init__(self, edit=lambda record: record):
        self._edit, self._random = edit, np.random.default_rng(5)
        self.units, self.kinds, self.spots, self.files = {}, {}, {}, {}
        self.parts, self.finer, self.large, self.packs, self.spares = {}, {}, {}, {}, []
        avatar = self._model(500)
        places = {name: self._place(name) for name in PLACES}
        self.manifest = replace(MANIFEST, start="yard", places=places, avatar=avatar)
        data = encode_manifest(self.manifest)
        self.digest = digest_of(data)
        self.units[self.digest] = data
        self.files |= {digest: data for digest, data in self.units.items() if digest not in self.spots}

    def spot(self, digest):
        """Its file, and where it starts in that."""
        return self.spots.get(digest, (digest, 0))

    def sent_units(self, host):
        """The units of which any byte was sent."""

        def overlaps(digest, exchange):
            file, start = self.spot(digest)
            ends = start + len(self.units[digest]), exchange.start + exchange.sent
            return file == exchange.file and max(start, exchange.start) < min(ends)

        return {digest for digest in self.units if any(overlaps(digest, exchange) for exchange in host.log)}

    def _add(self, record):
        ref, data = seal(self._edit(record))
        self.units[ref.digest], self.kinds[ref.digest] = data, type(record)
        return ref

    def _noise(self, *shape):
        return self._random.integers(0, 256, shape, "u1")

    def _model(self, size):
        preview = self._add(Texture([self._noise(1, 2, 4), self._noise(1, 1, 4)]))
        mips = self._add(Mips(TexelFormat.RGBA8, 32, 32, [self._noise(32, 32, 4)]))
        detail = self._add(Detail(1, [replace(SKINNED, weights=self._noise(3, 4))]))
        texture = TextureRef(preview.digest, 32, 32, preview, (Variant(Encoding.RGBA, (MipsRef(mips, 32, 4096),)),))
        geometry = replace(GEOMETRY, material=Material(color_map=TextureUse(texture.id)))
        model = replace(MODEL, names=[self._noise(size).tobytes().hex()], geometries=[geometry])
        details = (DetailRef(detail, 1.0, 100),)
        return self._edit(
            ModelRef(self._add(model), MODEL_REF.bounds, model.gpu_bytes, (texture,), details, MODEL_REF.clips)
        )

    def _pack(self, refs):
        data, offsets = b"".join(self.units[ref.digest] for ref in refs), np.cumsum([0, *(ref.size for ref in refs)])
        digest = digest_of(data)
        self.files[digest] = data
        self.spots |= {ref.digest: (digest, int(offset)) for ref, offset in zip(refs, offsets, strict=False)}
        keys = np.frombuffer(b"".join(key_of(ref.digest) for ref in refs), "u1").reshape(-1, KEY_BYTES)
        return Pack(digest, len(data), keys, offsets[:-1].astype("u4"))

    def _place(self, name):
        models = [self._model(size) for size in (5000, 6000, 7000, 100_000)]
        mesh = self._add(CollisionMesh(self._random.random((100, 3), "f4"), TRIANGLES))
        previews, spare = [model.textures[0].preview for model in models], self._model(3000).unit
        self.spares.append(spare.digest)
        self.parts[name] = [mesh, *(model.unit for model in models), *previews]
        self.large[name] = models[3].unit
        self.finer[name] = [
            *((model.textures[0].variants[0].mips[0].unit, Mips) for model in models),
            *((model.details[0].unit, Detail) for model in models),
        ]
        packs = (
            self._pack([*(model.unit for model in models[:3]), *previews, spare, mesh]),
            self._pack([ref for ref, _ in self.finer[name]]),
        )
        self.packs[name] = packs[0].digest
        cell = self._add(replace(CELL, models=models, meshes=[mesh], packs=packs))
        there, spot = PLACES[PLACES.index(name) - 1], Spawn((0.0, 0.0, 0.0))
        portal = Portal(there, there, spot, (2.0, 3.0), spot, spot, (1.0, 1.0, 1.0))
        return self._add(replace(PLACE, cells=[CellRef(cell, MODEL_REF.bounds)], portals=(portal,)))
