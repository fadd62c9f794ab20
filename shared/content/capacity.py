"""What a renderer can hold, and what a model takes of that. The compiler refuses a place that would not fit."""

from ..records import Array, Record
from .model import Model

MAX_MODELS = 2**16
MAX_ENTITY_ROWS = 2**16
MAX_LINK = 2**16 - 1
# These two are what WebGPU's smallest storage binding holds.
MAX_ITEMS = 2**21
MAX_MATRICES = 2**21
WEIGHTS_PER_MATRIX = 12
LOW_TIER_BYTES = 256 * 2**20
LOW_TIER_PLACE_BYTES = LOW_TIER_BYTES // 4  # What its targets and its streamed mips and details leave.


class Footprint(Record, frozen=True):
    items: int  # Of each instance: its joints, matrices of morph weights, parts and lights.
    matrices: int  # Which all instances share.
    links: int  # Its joints, matrices of morph weights and deformed parts, if it has such parts.


def matrices_for(weights: Array) -> int:
    return -(-len(weights) // WEIGHTS_PER_MATRIX)


def footprint_of(model: Model) -> Footprint:
    joints = sum(len(skin.joints) for skin in model.skins)
    weights = sum(map(matrices_for, model.weights.values()))
    deformed = sum(model.geometries[index].mesh.deforms for index in model.parts[:, 1].tolist())
    frames = 1 + sum(len(clip.frames) for clip in model.clips)
    return Footprint(
        joints + weights + len(model.parts) + len(model.lights),
        (len(model.names) + weights) * frames + joints + len(model.lights),
        joints + weights + deformed if deformed else 0,
    )
