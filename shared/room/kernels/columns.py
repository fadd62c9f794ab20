"""Allocates the arrays that a room's kernels work on. Untouched rows cost no memory, so a small room stays small."""

import numpy as np

from ...movement.body import BODY_SIZE, TUNING_SIZE, Y
from ...movement.flat import Flatten
from ...wire.messages import COMMAND_WINDOW
from .bodies import COMMAND_SIZE, MAX_STEPS_PER_TICK, POSE_SIZE, PRESS_SIZE, STATUS_SIZE, Bodies
from .replication import CODE_WORDS, FIXED_BYTES, MAX_BYTES_PER_PEER, RINGS, TRACK_SIZE, Replicas


class Columns:
    """The arrays with a row for each slot, and the same memory as the kernels take it: `bodies` and `replicas`."""

    def __init__(self, capacity: int, flatten: Flatten) -> None:
        self.states = np.zeros((capacity, BODY_SIZE), "<f8")
        self.heights = self.states[:, Y].data
        self.tunings = np.zeros((capacity, TUNING_SIZE), "f8")
        self.status = np.zeros((capacity, STATUS_SIZE), "i4")
        self.commands = np.zeros((capacity, COMMAND_WINDOW, COMMAND_SIZE), "i4")
        self.footings = np.zeros((capacity, POSE_SIZE), "f8")
        self.portal_eyes = np.zeros((capacity, 3), "f8")
        self.clients = np.zeros(capacity, "i4")
        self.out = np.zeros(capacity * (FIXED_BYTES + capacity * MAX_BYTES_PER_PEER) // 4 + 1, "u4").view("u1")
        self.ends = np.zeros(capacity, "i4")
        self.presses = np.zeros((capacity * MAX_STEPS_PER_TICK, PRESS_SIZE), "i4")
        self.poses = np.zeros((capacity, POSE_SIZE), "f8")
        self.stand_ins = np.zeros((capacity, BODY_SIZE), "f8")
        self.strayed = np.zeros((capacity, 3), "f8")
        self.fences = np.zeros((capacity, 2, 3), "f8")
        own = self.states, self.tunings, self.status, self.commands, self.poses, self.footings, self.stand_ins
        self.bodies = Bodies(*map(flatten, (*own, self.strayed, self.portal_eyes, self.presses, self.fences)))
        self.replicas = Replicas(
            tracks=flatten(np.zeros((capacity, 3, TRACK_SIZE), "i4")),
            news=flatten(np.zeros((capacity, 3), "u1")),
            told=flatten(np.zeros((capacity, 2), "i4")),
            stream=flatten(np.zeros(2 * (capacity + 1) * CODE_WORDS, "i8")),
            starts=flatten(np.zeros(2 * capacity + 1, "i4")),
            clients=flatten(self.clients),
            views=flatten(np.zeros((capacity, capacity), "u1")),
            wanted=flatten(np.zeros(capacity, "u1")),
            lists=flatten(np.zeros((3, capacity), "i4")),
            newsworthy=flatten(np.zeros(capacity, "i4")),
            edges=flatten(np.zeros(capacity + 1, "i4")),
            rings=flatten(np.zeros(RINGS + capacity, "i4")),
            state_bytes=flatten(self.states.view("u1")),
            out=flatten(self.out),
            out_words=flatten(self.out.view("u4")),
            ends=flatten(self.ends),
        )
