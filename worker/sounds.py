"""Tells the page what there is to hear: the rules' sounds, the nearest things' loops and the place's music.

A loop is named by its thing, so a new worker takes over the last one's. Nothing is said while nothing can be heard.
"""

import asyncio
from collections.abc import Callable
from heapq import nsmallest
from math import dist, inf

from ..shared.content.sound import Sound, SoundRef
from ..shared.conversation import Audio, Listening, Recording, Voice
from ..shared.records import Vec3
from ..shared.wire.cues import Play
from ..shared.wire.messages import Event
from .content import Content, StreamError
from .content.types import Priority
from .scene.scene import Scene

MUSIC = -1  # Its loop. Any other is a thing's id.
MAX_LOOPS = 8  # Of things: those that are nearest, for their range.
UPDATE_S = 0.1
FOLLOW_S = 10.0  # How long after a sound with a position the ears go on moving.
MAX_LATE_S = 1.0  # A sound whose file takes longer to come is not played that time.
RETRY_S = 30.0
MAX_EAGER_BYTES, EAGER_BUDGET_BYTES = 2**19, 2**23  # Of one sound and of all that are fetched before they are needed.


class Sounds:
    def __init__(self, content: Content, scene: Scene, say: Callable[[Audio], None]) -> None:
        self._content, self._scene, self._say = content, scene, say
        self._sounds: dict[str, SoundRef] | None = None
        self._said: set[str] = set()  # The digests of recordings.
        self._fetches: dict[str, asyncio.Task[None]] = {}
        self._retry_at: dict[str, float] = {}
        self._eager: list[str] = []
        self._late: dict[str, tuple[float, Voice]] = {}  # By digest: the last that waits for its file, and since when.
        self._loops: dict[int, Voice] = {}  # Also those whose files are on their way: the page may have them already.
        self._voiced: dict[int, Voice] = {}  # As the page was told of them.
        self._ears: Listening | None = None
        self._time, self._due, self._follow_until = 0.0, -inf, -inf

    def hear(self, event: Event) -> None:
        if not (isinstance(event, Play) and (sound := self._scene.manifest.sounds.get(event.sound))):
            return
        voice = Voice(sound.unit.digest, sound.volume * event.volume, event.position, sound.range)
        if event.position is None or dist(event.position, self._scene.head) < sound.range:
            if self._has(event.sound, sound, Priority.WINDOW):
                self._play(voice)
            else:
                self._late[voice.digest] = self._time, voice

    def update(self, time: float) -> None:
        """Call it on each tick."""
        self._time = time
        if time < self._due or self._scene.here is None:
            return
        self._due, sounds = time + UPDATE_S, self._scene.manifest.sounds
        if sounds is not self._sounds:
            self._sounds, self._eager = sounds, _eager(sounds)
        loops = self._choose_loops(sounds, self._scene.here.place.layout.music) if sounds else {}
        if any(voice.position for voice in loops.values()):
            self._follow_until = time + UPDATE_S
        before, self._loops = self._loops, loops
        if time < self._follow_until or self._ears is None or loops.keys() != before.keys():
            self._say_ears()
        voiced, self._voiced = (
            self._voiced,
            {loop: voice for loop, voice in loops.items() if voice.digest in self._said},
        )
        for loop, voice in self._voiced.items():
            if voice != voiced.get(loop):
                self._say(voice)
        if len(self._fetches) < 2:  # So that music, which is long, does not hold them up.
            for name in self._eager[:4]:
                self._has(name, sounds[name], Priority.PRELOAD)
            del self._eager[:4]

    def _choose_loops(self, sounds: dict[str, SoundRef], music: str) -> dict[int, Voice]:
        head = self._scene.head
        audible = [
            (share, thing, name, position)
            for thing, name, position in self._scene.sounding()
            if name in sounds and (share := dist(position, head) / sounds[name].range) < 1
        ]
        wanted: list[tuple[int, str, Vec3 | None]] = [(MUSIC, music, None)] if music in sounds else []
        wanted += [each[1:] for each in nsmallest(MAX_LOOPS, audible)]
        loops = {}
        for loop, name, position in wanted:
            sound, old = sounds[name], self._loops.get(loop)
            # One that changes its sound stops, if the new one is not to be had at once.
            if self._has(name, sound, Priority.PRELOAD) or old is None or old.digest == sound.unit.digest:
                loops[loop] = Voice(sound.unit.digest, sound.volume, position, sound.range, loop)
        return loops

    def _play(self, voice: Voice) -> None:
        if voice.position:
            self._follow_until = self._time + FOLLOW_S
            self._say_ears()
        self._say(voice)

    def _say_ears(self) -> None:
        if (ears := Listening(self._scene.head, tuple(self._loops))) != self._ears:
            self._ears = ears
            self._say(ears)

    def _has(self, name: str, sound: SoundRef, priority: Priority) -> bool:
        """Whether the page has its recording. If not, that is now on its way."""
        digest = sound.unit.digest
        if digest not in self._said and digest not in self._fetches and self._time >= self._retry_at.get(digest, -inf):
            self._fetches[digest] = asyncio.create_task(self._fetch(name, sound, priority))
        return digest in self._said

    async def _fetch(self, name: str, sound: SoundRef, priority: Priority) -> None:
        digest = sound.unit.digest
        try:
            data = (await self._content.unit(sound.unit, Sound, priority)).data
        except StreamError:
            self._retry_at[digest] = self._time + RETRY_S
            return
        finally:
            del self._fetches[digest]
        self._said.add(digest)
        self._say(Recording(digest, data, name))
        if (late := self._late.pop(digest, None)) and self._time - late[0] < MAX_LATE_S:
            self._play(late[1])


def _eager(sounds: dict[str, SoundRef]) -> list[str]:
    """The short ones, shortest first."""
    names, total = [], 0
    for size, name in sorted((sound.unit.size, name) for name, sound in sounds.items()):
        if size > MAX_EAGER_BYTES or (total := total + size) > EAGER_BUDGET_BYTES:
            break
        names.append(name)
    return names
