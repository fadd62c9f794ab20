"""Seeded random input, for bots and tests: it runs, turns and jumps."""

from random import Random

from ..shared.movement.body import FULL_STICK, FULL_TURN, JUMP, RUN, Command
from ..shared.settings import TICK_HZ

MAX_TURNS_PER_S = 0.5
MOOD_S = (0.5, 2.5)  # How long it keeps one pace and one rate of turn.
RUNNING, TURNING, SWERVING = 0.7, 0.7, 0.2  # The chance of each at a change of mood.
JUMPS_PER_S = 0.4


class Wanderer:
    def __init__(self, seed: int) -> None:
        self._random = Random(seed)
        self._yaw = self._random.randrange(FULL_TURN)
        self._ticks_left = self._turn = self._buttons = 0

    def sample(self) -> Command:
        random = self._random
        if not self._ticks_left:
            self._ticks_left = round(random.uniform(*MOOD_S) * TICK_HZ)
            self._buttons = RUN * (random.random() < RUNNING)
            turn = random.uniform(-MAX_TURNS_PER_S, MAX_TURNS_PER_S) * FULL_TURN / TICK_HZ
            self._turn = round(turn) * (random.random() < TURNING)
            self._yaw += random.randrange(FULL_TURN) * (random.random() < SWERVING)
        self._ticks_left -= 1
        self._yaw = (self._yaw + self._turn) % FULL_TURN
        return Command(0, FULL_STICK, self._yaw, 0, self._buttons | JUMP * (random.random() < JUMPS_PER_S / TICK_HZ))
