"""The record in which every cache keeps an unedited tile, and the name that it is kept under.

    "WFT" | u8 version | u32 vertices | 16 bytes of SHA-256 over the name and all else | deflated body

The body is a bit for each corner, then seven planes of a byte for each vertex: the way along its edge, its normal and
its colour. The last six hold differences from the vertex before. Numbers are little-endian. No index is stored: the
corners decide the triangles, so none can be out of range.
"""

import hashlib
import struct
import zlib

import numpy as np

from ..content.terrain import Recipe
from ..records import Bytes, FormatError, pack
from .cubes import CORNERS, SIDE
from .keys import CELLS, TileKey
from .tile import Tile

RECORD_VERSION = 1
GENERATOR_VERSION = 1  # Goes up whenever a recipe gives other samples or colours.
MESHER_VERSION = 1  # And whenever samples give another surface.
MAX_VERTICES = 3 * CELLS * SIDE * SIDE

_MAGIC = b"WFT"
_HEADER = struct.Struct("<3sBI")
_BODY_AT = _HEADER.size + 16
_CORNER_BYTES = -(-CORNERS // 8)
_PLANES = 7
MAX_RECORD_BYTES = _CORNER_BYTES + _PLANES * MAX_VERTICES + 1024  # Deflate may add a little.


class TileCodec:
    """Names, writes and reads one recipe's tiles. `source` is a hash of the code, where that may be edited."""

    def __init__(self, recipe: Recipe, source: str = "") -> None:
        versions = f"{RECORD_VERSION} {GENERATOR_VERSION} {MESHER_VERSION} {source} "
        self._prefix = hashlib.sha256(versions.encode() + pack(recipe)).hexdigest()[:32]
        self._voxel = recipe.voxel

    def name(self, key: TileKey) -> str:
        """Safe as a file's name on every system, and in a URL."""
        return f"{self._prefix}_{key.level}_{key.x}_{key.y}_{key.z}"

    def encode(self, tile: Tile) -> bytes:
        planes = np.concatenate((tile.along[None], tile.normals.T.view("u1"), tile.colors.T))
        planes[1:, 1:] -= planes[1:, :-1].copy()
        body = zlib.compress(np.packbits(tile.solid).tobytes() + planes.tobytes(), wbits=-15)
        header = _HEADER.pack(_MAGIC, RECORD_VERSION, len(tile.along))
        return header + self._digest(tile.key, header, body) + body

    def decode(self, key: TileKey, data: Bytes) -> Tile:
        """Raises FormatError for anything but this tile's record, and allocates no more than the largest tile needs."""
        if not _BODY_AT < len(data) <= MAX_RECORD_BYTES:
            raise FormatError(f"no tile's record has {len(data):,} bytes")
        header, body = data[: _HEADER.size], data[_BODY_AT:]
        magic, version, vertices = _HEADER.unpack(header)
        if (magic, version) != (_MAGIC, RECORD_VERSION) or vertices > MAX_VERTICES:
            raise FormatError("this is not a tile's record, or not of this version")
        if data[_HEADER.size : _BODY_AT] != self._digest(key, header, body):
            raise FormatError("a tile's record is damaged, or is another tile's")
        expanded = np.frombuffer(_inflate(body, _CORNER_BYTES + _PLANES * vertices), "u1")
        solid = np.unpackbits(expanded[:_CORNER_BYTES], count=CORNERS).view("?")
        planes = expanded[_CORNER_BYTES:].reshape(_PLANES, vertices)
        looks = np.add.accumulate(planes[1:], axis=1, dtype="u1")
        if not (looks[0] | looks[1] | looks[2]).all():
            raise FormatError("a tile has a normal of no length")
        return Tile(key, self._voxel, solid, planes[0], looks[:3].view("i1").T, looks[3:].T)

    def _digest(self, key: TileKey, header: Bytes, body: Bytes) -> bytes:
        return hashlib.sha256(b"".join((self.name(key).encode(), b"\0", header, body))).digest()[:16]


def _inflate(body: Bytes, size: int) -> bytes:
    inflater = zlib.decompressobj(-15)
    try:
        expanded = inflater.decompress(body, size + 1)
    except zlib.error as error:
        raise FormatError(f"a tile's record cannot be expanded: {error}") from error
    if len(expanded) != size or not inflater.eof or inflater.unused_data:
        raise FormatError("a tile's record does not expand to its declared size")
    return expanded
