"""What the worker tells the page to play, in a stand-in for the scene."""

import asyncio
from types import SimpleNamespace

from wayfare.shared.content.sound import Sound, SoundRef
from wayfare.shared.conversation import Listening, Recording, Voice
from wayfare.shared.wire.cues import Play
from wayfare.worker.content import StreamError
from wayfare.worker.content.types import Reason
from wayfare.worker.sounds import FOLLOW_S, MAX_EAGER_BYTES, MAX_LOOPS, MUSIC, RETRY_S, Sounds

SIZES = {"coin": 100, "fire": 200, "speech": MAX_EAGER_BYTES + 1, "song": 10 * MAX_EAGER_BYTES}


class Listener:
    """It is the content too. A sound's digest is its name."""

    def __init__(self, music=""):
        self.things, self.notes, self.fetched, self.offline, self.time = [], [], [], False, 0.0
        sounds = {name: SoundRef(SimpleNamespace(digest=name, size=size), 0.5, 20.0) for name, size in SIZES.items()}
        self.layout = SimpleNamespace(music=music)
        self.scene = SimpleNamespace(
            manifest=SimpleNamespace(sounds=sounds),
            here=SimpleNamespace(place=SimpleNamespace(layout=self.layout)),
            head=(0.0, 0.0, 0.0),
            sounding=lambda: self.things,
        )
        self.sounds = Sounds(self, self.scene, self.notes.append)

    async def unit(self, ref, kind, priority):
        self.fetched.append(ref.digest)
        if self.offline:
            raise StreamError(Reason.NETWORK, "offline")
        return Sound(b"")

    def wait(self, *events, seconds=0.5):
        """Returns what was said meanwhile."""

        async def ticks():
            for event in events:
                self.sounds.hear(event)
            for _ in range(round(30 * seconds)):
                self.time += 1 / 30
                self.sounds.update(self.time)
                await asyncio.sleep(0)

        self.notes.clear()
        asyncio.run(ticks())
        return list(self.notes)


def test_short_sounds_are_ready_before_they_are_needed_and_a_long_one_plays_when_it_comes():
    ada = Listener()
    assert [note.name for note in ada.wait() if isinstance(note, Recording)] == ["coin", "fire"]
    assert ada.wait(Play("coin", volume=2.0), seconds=0) == [Voice("coin", 1.0, None, 20.0)]
    assert ada.wait(Play("speech")) == [Recording("speech", b"", "speech"), Voice("speech", 0.5, None, 20.0)]
    assert ada.wait(Play("unknown"), Play("coin", (21.0, 0.0, 0.0))) == []


def test_the_ears_move_only_while_something_with_a_position_may_be_heard():
    ada = Listener()
    ada.wait()
    ada.scene.head = (1.0, 0.0, 0.0)
    assert ada.wait() == []
    assert ada.wait(Play("coin", (3.0, 0.0, 0.0)))[0] == Listening((1.0, 0.0, 0.0), ())
    ada.scene.head = (2.0, 0.0, 0.0)
    assert ada.wait(seconds=FOLLOW_S) == [Listening((2.0, 0.0, 0.0), ())]
    ada.scene.head = (3.0, 0.0, 0.0)
    assert ada.wait() == []


def test_the_music_and_the_nearest_fires_loop_until_they_are_left_behind():
    ada = Listener(music="song")
    ada.things = [(number, "fire", (number / 10, 0.0, 0.0)) for number in range(1000, 0, -1)]
    first, *notes = ada.wait()
    assert first.loops == (MUSIC, *range(1, MAX_LOOPS + 1))  # At once, so that an earlier worker's go on.
    assert tuple(note.loop for note in notes if isinstance(note, Voice)) == first.loops
    assert ada.wait() == []
    ada.scene.head = (0.0, 0.0, 50.0)
    assert ada.wait() == [Listening(ada.scene.head, (MUSIC,))]
    ada.layout.music = "speech"
    assert ada.wait()[0] == Listening(ada.scene.head, ())
    ada.layout.music = ""
    assert ada.wait() == [Listening(ada.scene.head, ())]


def test_music_that_fails_to_download_is_tried_again_later():
    ada = Listener(music="song")
    ada.offline = True
    ada.wait(seconds=RETRY_S - 1)
    assert ada.fetched.count("song") == 1
    ada.offline = False
    assert ada.wait(seconds=2)[-1] == Voice("song", 0.5, None, 20.0, MUSIC)
