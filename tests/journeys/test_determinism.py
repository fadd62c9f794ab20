"""One recorded walk, and one set of terrain tiles, end in the same bits on every runtime."""

import hashlib
import struct

import numpy as np
import pytest

from wayfare.server.kernels import compiled_kernels
from wayfare.server.wanderer import Wanderer
from wayfare.shared.admission import Admission
from wayfare.shared.content.model import ModelRef
from wayfare.shared.content.place import Cell, CollisionMesh, Platform, Scenery
from wayfare.shared.content.place import ColliderArrays as Instances
from wayfare.shared.content.space import Motion
from wayfare.shared.content.things import Glide, Thing
from wayfare.shared.content.units import seal
from wayfare.shared.movement.body import AIRTIME, ANCHOR, body_at, tuning_of
from wayfare.shared.movement.colliders import Colliders
from wayfare.shared.movement.meshes import MeshPool
from wayfare.shared.records import pack
from wayfare.shared.room.kernels.bodies import PLACE
from wayfare.shared.room.kernels.columns import Columns
from wayfare.shared.settings import Movement
from wayfare.shared.wire.messages import COMMAND_WINDOW
from wayfare.testing.chromium import launch_options

TICKS = 10_000
# Changes only when movement is meant to change.
GOLDEN = "20f8655d2590ae44aa0dfad132b26653c992af2895f6f4a1d1782667c6899d98"
# With a new one, raise GENERATOR_VERSION or MESHER_VERSION.
GOLDEN_TILES = "8c252116eba0955c59eaa0f3ad4e1c91a1312739f9189643bc82b73597c68a74"

TILES = """
import hashlib
from wayfare.shared.content.terrain import Caves, Edit, Flat, Floating, Island, Mountains, Recipe, Shape
from wayfare.shared.records import pack
from wayfare.shared.terrain.keys import TileKey
from wayfare.shared.terrain.record import TileCodec
from wayfare.shared.terrain.terrain import Terrain

def tiles():
    digest, features = hashlib.sha256(), {"caves": Caves(), "floating": Floating(), "flats": (Flat((9.0, 1.5, -3.0)),)}
    for recipe in (
        Recipe(2**32 - 1, sea=-9.0, mountains=Mountains(), **features),
        Recipe(7, voxel=0.5, island=Island(50.0), **features),
        Recipe(8, voxel=2.0, sea=-3.0, island=Island(90.0)),
    ):
        terrain, records = Terrain(recipe, levels=3), TileCodec(recipe)
        terrain.add(Edit.of(Shape.SPHERE, (8.3, 0.7, -1.1), (7, 7, 7)))
        terrain.add(Edit.of(Shape.BOX, (4, 2, -2), (3, 5.5, 9), (250, 120, 3)))
        for key in (0, 0, -1, -1), (0, 0, 0, -1), (0, -1499, -1, 1200), (1, 0, -1, 0), (2, -1, 0, 0), (6, 0, 0, -1):
            tile = records.decode(TileKey(*key), records.encode(terrain.tile(TileKey(*key))))
            digest.update(b"".join(pack(mesh) for mesh in (tile.mesh(), tile.collision()) if mesh))
        digest.update(f"{terrain.ground(7.7, -0.9)} {terrain.ground(-20.1, 13.3, 40)}".encode())
    return digest.hexdigest()
"""

WALK = """
import hashlib, struct
from msgspec.structs import astuple, replace
from wayfare.shared.content.place import Cell, CollisionMesh
from wayfare.shared.movement.chunks import cell_chunk
from wayfare.shared.movement.body import body_at, tuning_of
from wayfare.shared.movement.character import step
from wayfare.shared.movement.colliders import Colliders
from wayfare.shared.movement.meshes import MeshPool, finish
from wayfare.shared.records import unpack
from wayfare.shared.settings import Movement

def stream_halfway(colliders, cell, tick):
    '''The ground leaves the core and comes back as a chunk, which must change nothing.'''
    if tick == 5000:
        none = type(cell.colliders)(*(column[:0] for column in astuple(cell.colliders)))
        colliders.update({0: replace(cell, colliders=none)})
        colliders.take("ground", finish(cell_chunk(colliders.pool, cell, None)))

def walk(cell, mesh, commands):
    cell = unpack(cell, Cell)
    colliders = Colliders(MeshPool({cell.meshes[0].digest: unpack(mesh, CollisionMesh)}))
    colliders.update({0: cell})
    colliders.set_things({thing.id: (thing, cell.meshes[0].digest) for thing in cell.things})
    body, tuning, digest = list(body_at((0, 6, 0), 0.0)), tuning_of(Movement()), hashlib.sha256()
    for tick, (right, forward, yaw, _, buttons) in enumerate(struct.iter_unpack("<5i", commands), 1):
        stream_halfway(colliders, cell, tick)
        step(colliders.solids, body, tuning, tick, right, forward, yaw, buttons)
        digest.update(struct.pack(f"<{len(body)}d", *body))
    return digest.hexdigest()

async def start(host):
    import js
    js.document.title = walk(*(__loader__.get_data(name) for name in ("cell.bin", "mesh.bin", "commands.bin")))
    js.document.title += f" {tiles()}"
    host.setState("playing")
"""


@pytest.fixture(scope="module")
def launch():
    """With the browser's optimizing compiler, which other tests go without."""
    return launch_options()


def rough_bowl():
    """Bumpy triangles with a steep rim, sheared and turned, and small copies that drift, turn and tilt in it."""
    side = 24
    x, z = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    bumps = np.random.RandomState(1).randint(0, 64, (side, side)) / 128
    heights = bumps + 9 * (np.maximum(abs(x), abs(z)) > 0.95)
    corner = (np.arange(side - 1)[:, None] * side + np.arange(side - 1)).reshape(-1, 1)
    triangles = (corner + np.array([0, 1, side, 1, side + 1, side])).reshape(-1, 3)
    mesh = CollisionMesh(
        np.stack((12 * x, heights, 12 * z), axis=2).reshape(-1, 3).astype("f4"), triangles.astype("u4")
    )
    ref = seal(mesh)[0]
    ground = np.array([[[0.8, 0.05, 0.6, 0.3], [0.02, 1.1, 0, 0], [-0.6, 0, 0.8, -0.7]]])
    raft = Platform(
        2,
        0,
        0,
        np.diag([0.3, 0.03, 0.3, 0])[:3] + np.array([[0, 0, 0, 0], [0, 0, 0, 0.5], [0] * 4]),
        Motion((2, 0.4, 1), 70),
    )
    slab = ((0.25, 0.0, 0.01, -5.0), (0.0, 0.02, 0.0, 0.55), (0.0, 0.0, 0.25, 4.0))
    nothing = Scenery.of(np.zeros(0, "u4"), np.zeros((0, 3, 4)), np.zeros((0, 4), "u1"))
    return Cell(
        [ModelRef(ref, ((0, 0, 0), (1, 1, 1)), 0)],
        [ref],
        nothing,
        Instances(np.ones(1, "u4"), np.zeros(1, "u4"), ground),
        (raft,),
        things=(
            Thing(3, transform=slab, glide=Glide(100, 300.0, move=(6, 0.2, -4), turn=-700, pivot=(-4, 0, 5))),
            Thing(2**31 - 1, transform=slab, glide=Glide(0, 1.0, move=(9, 0, -9), turn=9, axis=(0.6, 0.0, 0.8))),
        ),
    ), mesh


def compiled_walk(cell, mesh, commands, stream_halfway):
    """Through the very kernel that a room runs. Returns every state."""
    kernels = compiled_kernels()
    colliders, columns = (
        Colliders(MeshPool({cell.meshes[0].digest: mesh}, kernels.flatten)),
        Columns(1, kernels.flatten),
    )
    colliders.update({0: cell})
    colliders.set_things({thing.id: (thing, cell.meshes[0].digest) for thing in cell.things})
    columns.states[0], columns.tunings[0], columns.status[0, PLACE] = body_at((0, 6, 0), 0.0), tuning_of(Movement()), 1
    states = []
    for tick, command in enumerate(commands, 1):
        columns.commands[0, tick % COMMAND_WINDOW] = (tick, *command)
        stream_halfway(colliders, cell, tick)
        kernels.advance(colliders.solids, columns.bodies, np.zeros(1, "i4"), tick)
        states.append(columns.states[0].copy())
    return np.array(states)


def test_a_long_walk_and_terrain_tiles_hash_alike_on_cpython_numba_and_pyodide(python_origin, serve, page, arrive):
    (cell, mesh), hands = rough_bowl(), Wanderer(seed=11)
    commands = [hands.sample() for _ in range(TICKS)]
    files = {
        "cell.bin": pack(cell),
        "mesh.bin": pack(mesh),
        "commands.bin": b"".join(struct.pack("<5i", *c) for c in commands),
    }

    exec(TILES + WALK, cpython := {})
    states = compiled_walk(cell, mesh, commands, cpython["stream_halfway"])
    assert states[:, 1].min() > -1
    assert min((states[:, AIRTIME] == 0).mean(), (states[:, AIRTIME] > 0).mean(), (states[:, ANCHOR] > 0).mean()) > 0.02
    assert set(states[:, ANCHOR]) == {0, 2, 3, 2**31 - 1}
    admission = Admission("meadow", "The Meadow", "0" * 64, terrain=True)
    assert arrive(page, serve(python_origin(TILES + WALK, sources=files, admission=admission))) == "playing"
    walk, tiles = page.title().split()
    assert [hashlib.sha256(states.tobytes()).hexdigest(), cpython["walk"](*files.values()), walk] == [GOLDEN] * 3
    assert [cpython["tiles"](), tiles] == [GOLDEN_TILES] * 2
