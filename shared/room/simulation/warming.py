"""Calls every kernel as a room will, so that a host can have them compiled before anyone waits."""

from ...content.things import FIRST_SPAWNED_ID
from ...movement.body import Command, X, Z
from ...movement.volumes import PRESENT
from ...wire.messages import encode_command
from ..kernels.columns import Columns
from ..world import World
from .place import LivePlace
from .room import Room


def warm(world: World) -> None:
    manifest, kernels, room = world.manifest, world.kernels, Room(world)
    place, movement = manifest.start, manifest.movement
    player = room.join("", world.places[place], None)
    x, y, z = room.body(player)[X : Z + 1].tolist()
    room.add_character(place, (x, y, z), 0.0, movement, FIRST_SPAWNED_ID)
    room.sense(place, FIRST_SPAWNED_ID, True)
    room.sense_players(True)
    room.submit(player, encode_command(1, Command()))
    room.step()
    room.publish(most_peers=1)
    room.raycast(place, (x, y, z), (0.0, 1.0, 0.0), 1.0)
    # What a room calls only for some worlds.
    live, columns = LivePlace(place, 1, world), Columns(1, kernels.flatten)
    live.fit((x, y, z), movement, 0)
    columns.tunings[0] = 1
    kernels.probe(live.colliders.solids, columns.bodies.tunings, 0.0, (x, y, z), x, z)
    kernels.find_nearby(live.boxes.volumes, (x, y, z), 0.0, 0.0, 0.0, PRESENT)
    kernels.bound_next_steps(live.colliders.solids, columns.bodies, kernels.flatten(live.slots))
    kernels.push_apart(columns.bodies, kernels.flatten(live.slots), 0.0)
