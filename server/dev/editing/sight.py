"""What the developer stands near and looks at. Every object is taken to be where its file puts it."""

from math import cos, radians, sin
from typing import Annotated

import numpy as np
from msgspec import Meta

from ....shared.content.space import Point
from ....shared.records import Array, Record
from ....shared.room.simulation.queries import cast_loading
from ....shared.room.world import World
from ...compiler.meshes.affine import invert
from ...compiler.places.source_map import ObjectMap

REACH = 200.0  # Metres.
THIN = 1e-9


class Stance(Record, frozen=True):
    """Where the developer stands and looks."""

    place: str
    feet: Point
    eye: Point  # On the line through the middle of the picture.
    yaw: Annotated[float, Meta(ge=-360, le=360)]
    pitch: Annotated[float, Meta(ge=-90, le=90)]


class Sight:
    def __init__(self, world: World, object_map: ObjectMap, stance: Stance) -> None:
        self.object_map, self._feet = object_map, np.array(stance.feet)
        self._inverses = invert(object_map.transforms)
        yaw, pitch = radians(stance.yaw), radians(stance.pitch)
        eye = np.array(stance.eye)
        ahead = np.array([sin(yaw) * cos(pitch), sin(pitch), cos(yaw) * cos(pitch)])
        place, ray = world.places[stance.place], (*eye.tolist(), *ahead.tolist())
        far, *_, struck = cast_loading(place.furnished(), place.residency, world.kernels, ray, REACH, 0, 0)
        self.row = object_map.rows.get(struck)  # Of the object that is looked at.
        entries = self._entries(eye, ahead)
        if entries.min() < far:
            self.row, far = int(entries.argmin()), entries.min()
        self.point: Array | None = eye + far * ahead if far < REACH else None

    def gaps(self) -> Array:
        """From the feet to each object's box."""
        boxes, transforms = self.object_map.boxes, self.object_map.transforms
        local = self._inverses @ (*self._feet, 1.0)
        apart = transforms[:, :, :3] @ (local - local.clip(boxes[:, 0], boxes[:, 1]))[:, :, None]
        return np.asarray(np.linalg.norm(apart[:, :, 0], axis=1))

    def _entries(self, eye: Array, ahead: Array) -> Array:
        """How far along the ray each box begins, for what is seen but has no collider."""
        origins, directions = self._inverses @ (*eye, 1.0), self._inverses @ (*ahead, 0.0)
        sides = (self.object_map.boxes - origins[:, None]) / np.where(directions == 0, THIN, directions)[:, None]
        enter, leave = sides.min(axis=1).max(axis=1), sides.max(axis=1).min(axis=1)
        is_soft = np.array([each.is_seen and not each.is_solid for each in self.object_map.each])
        return np.where(is_soft & (enter > 0) & (enter <= leave), enter, np.inf)
