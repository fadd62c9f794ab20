"""Plays what the worker says there is to hear, at the player's head and turned as the camera is.

A browser allows sound only after a gesture. Until then, and while the tab is hidden, one-shot sounds are dropped and
loops wait, so nothing stale is ever played. Nothing here runs between notes unless a sound with a position is playing.
"""

import asyncio
from dataclasses import dataclass
from math import cos, dist, inf, sin
from time import monotonic
from typing import TYPE_CHECKING, Any

from ..shared.commands import Result
from ..shared.conversation import Listening, Recording, ToPage, Voice
from ..shared.records import Vec3
from . import browser, scope

if TYPE_CHECKING:
    from .page import Page

MAX_VOICES = 24  # Of one-shot sounds at once. The oldest gives way.
MAX_DECODED_BYTES = 2**28  # Past this, those that were played longest ago are decoded again when next needed.
MAX_LATE_S = 1.0  # A one-shot sound that cannot start for this long is not played that time.
NEAR = 1.5  # Metres, within which a sound moves toward the middle.
WIDTH = 0.85  # How far to one side a sound can be.
FOLLOW_S = 0.05
GLIDE_S, FADE_S = 0.04, 0.15  # Time constants: of a change of level or side, and of a loop's start and end.
SAMPLE_RATE = 48_000
GESTURES = ("keydown", "mousedown", "pointerup", "touchend")


def mix(voice: Voice, ears: Vec3, yaw: float) -> tuple[float, float]:
    """Its gain, and its side from -1 for the left to 1 for the right."""
    if voice.position is None:
        return voice.volume, 0.0
    distance = dist(voice.position, ears)
    right = (voice.position[2] - ears[2]) * sin(yaw) - (voice.position[0] - ears[0]) * cos(yaw)
    return voice.volume * max(1 - distance / voice.range, 0.0) ** 2, WIDTH * right / max(distance, NEAR)


@dataclass(slots=True, eq=False)
class Playback:
    """The Web Audio nodes of a voice that is playing."""

    voice: Voice
    source: Any
    gain: Any  # These two are AudioParams.
    pan: Any
    mixed: tuple[float, float]
    end: float  # On the context's clock.


class Audio:
    def __init__(self, page: "Page") -> None:
        self._camera = page.camera
        self._context: Any = None
        self._master: Any = None  # A GainNode.
        self._volume = 1.0
        self._ears: Vec3 = (0.0, 0.0, 0.0)
        self._recordings: dict[str, Recording] = {}
        self._decoded: set[str] = set()  # Or begun, or failed.
        self._buffers: dict[str, Any] = {}  # The one that was played longest ago comes first.
        self._failed: set[str] = set()
        self._wanted: dict[int, Voice] = {}
        self._loops: dict[int, Playback] = {}
        self._one_shots: list[Playback] = []
        self._played: dict[str, int] = {}  # By name.
        self._following: asyncio.Task[None] | None = None
        page.reports["audio"] = self.report

    def hear(self, note: ToPage) -> None:
        match note:
            case Recording(digest) if digest not in self._recordings:
                if not self._recordings:
                    self._await_gestures()
                self._recordings[digest] = note
                self._decode(digest)
            case Voice(loop=0):
                self._wake()
                self._play(note, monotonic())
            case Voice(loop=loop):
                self._wanted[loop] = note
                self._wake()
            case Listening(position, loops):
                self._ears = position
                if self._wanted.keys() - loops:
                    self._wanted = {loop: voice for loop, voice in self._wanted.items() if loop in loops}
                    self._sync_loops()

    def set_volume(self, volume: float) -> None:
        """From 0 to 1, in steps that sound even."""
        self._volume = volume
        if self._master:
            self._master.gain.setTargetAtTime(volume * volume, self._context.currentTime, GLIDE_S)

    def report(self) -> Result:
        def described(playback: Playback) -> Result:
            gain, pan = playback.mixed
            return {"sound": self._recordings[playback.voice.digest].name, "gain": gain, "pan": pan}

        self._forget_ended()
        return {
            "state": self._context.state if self._context else "locked",
            "volume": self._volume,
            "ready": sorted(self._recordings[digest].name for digest in self._buffers),
            "failed": sorted(self._recordings[digest].name for digest in self._failed),
            "played": dict(self._played),
            "voices": list(map(described, self._one_shots)),
            "loops": list(map(described, self._loops.values())),
        }

    @property
    def _audible(self) -> bool:
        return bool(self._context) and not browser.document.hidden

    def _await_gestures(self) -> None:
        follow = browser.lasting(lambda _: self._follow_page())
        for gesture in GESTURES:
            browser.window.addEventListener(gesture, follow, capture=True)
        browser.document.addEventListener("visibilitychange", follow)

    def _wake(self) -> None:
        if not self._context and not browser.document.hidden and scope.navigator.userActivation.hasBeenActive:
            self._context = context = browser.window.AudioContext.new()
            self._master = master = browser.window.GainNode.new(context, gain=self._volume * self._volume)
            limiter = browser.window.DynamicsCompressorNode.new(context, threshold=-3, knee=0, ratio=20)
            master.connect(limiter).connect(context.destination)
        self._sync_loops()

    def _follow_page(self) -> None:
        """Some browsers let a context run only from within a gesture, and some stop it for a phone call."""
        self._wake()
        if not self._context:
            return
        while self._one_shots and browser.document.hidden:
            self._one_shots.pop().source.stop()
        pending = self._context.suspend() if browser.document.hidden else self._context.resume()
        scope.spawn(browser.attempt(lambda: pending))

    def _decode(self, digest: str) -> None:
        if digest not in self._decoded:
            self._decoded.add(digest)
            scope.spawn(self._load(self._recordings[digest]))

    async def _load(self, recording: Recording) -> None:
        decoder = browser.window.OfflineAudioContext.new(1, 1, SAMPLE_RATE)  # It needs no gesture.
        try:
            self._buffers[recording.digest] = await decoder.decodeAudioData(browser.array_buffer(recording.data))
        except scope.JsException as error:
            self._failed.add(recording.digest)
            scope.warn(f"This browser cannot play the sound {recording.name!r}; all can play MP3 and WAV. {error}")
            return
        sizes = {digest: 4 * buffer.length * buffer.numberOfChannels for digest, buffer in self._buffers.items()}
        self._sync_loops()
        for digest in list(sizes)[:-1]:
            if sum(sizes.values()) > MAX_DECODED_BYTES:
                del sizes[digest], self._buffers[digest]
                self._decoded.remove(digest)

    def _play(self, voice: Voice, asked_at: float) -> None:
        if not self._audible or voice.digest in self._failed or monotonic() - asked_at > MAX_LATE_S:
            return
        if voice.digest not in self._buffers or self._context.state != "running":
            self._decode(voice.digest)
            asyncio.get_running_loop().call_later(FOLLOW_S, self._play, voice, asked_at)
            return
        self._forget_ended()
        if len(self._one_shots) >= MAX_VOICES:
            self._stop(self._one_shots.pop(0), GLIDE_S / 4)
        self._one_shots.append(self._start(voice))

    def _sync_loops(self) -> None:
        for loop, playback in list(self._loops.items()):
            if (voice := self._wanted.get(loop)) and voice.digest == playback.voice.digest:
                if voice != playback.voice:
                    playback.voice = voice
                    self._remix(playback)
            else:
                self._stop(self._loops.pop(loop), FADE_S)
        for loop in self._wanted.keys() - self._loops.keys() if self._audible else ():
            if (voice := self._wanted[loop]).digest in self._buffers:
                self._loops[loop] = self._start(voice)
            else:
                self._decode(voice.digest)

    def _start(self, voice: Voice) -> Playback:
        window, context, now = browser.window, self._context, self._context.currentTime
        self._buffers[voice.digest] = buffer = self._buffers.pop(voice.digest)
        gain, pan = mixed = mix(voice, self._ears, self._camera.yaw)
        source = window.AudioBufferSourceNode.new(context, buffer=buffer, loop=bool(voice.loop))
        level = window.GainNode.new(context, gain=0 if voice.loop else gain)
        side = window.StereoPannerNode.new(context, pan=pan)
        source.connect(level).connect(side).connect(self._master)
        level.gain.setTargetAtTime(gain, now, FADE_S)
        source.start()
        name = self._recordings[voice.digest].name
        self._played[name] = self._played.get(name, 0) + 1
        if voice.position and (self._following is None or self._following.done()):
            self._following = scope.spawn(self._follow())
        return Playback(voice, source, level.gain, side.pan, mixed, inf if voice.loop else now + buffer.duration)

    def _stop(self, playback: Playback, fade_s: float) -> None:
        now = self._context.currentTime
        playback.gain.setTargetAtTime(0, now, fade_s)
        playback.source.stop(now + 6 * fade_s)

    def _forget_ended(self) -> None:
        if self._one_shots:
            now = self._context.currentTime
            self._one_shots = [playback for playback in self._one_shots if now < playback.end]

    def _remix(self, playback: Playback) -> None:
        if (mixed := mix(playback.voice, self._ears, self._camera.yaw)) != playback.mixed:
            playback.mixed, now = mixed, self._context.currentTime
            playback.gain.setTargetAtTime(mixed[0], now, GLIDE_S)
            playback.pan.setTargetAtTime(mixed[1], now, GLIDE_S)

    async def _follow(self) -> None:
        while placed := [each for each in (*self._one_shots, *self._loops.values()) if each.voice.position]:
            for playback in placed:
                self._remix(playback)
            await asyncio.sleep(FOLLOW_S)
            self._forget_ended()
