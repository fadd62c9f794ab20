"""Each sound's file becomes a unit as it is, once its first bytes say that browsers can decode it."""

import re
from collections.abc import Mapping
from functools import partial

from ....shared.content.sound import Sound, SoundRef
from ....shared.content.units import digest_of
from ..context import BuildContext
from ..description import tables
from ..description.kinds import unknown
from ..description.world import World
from ..folder import Folder
from ..mistakes import Mistake, Mistakes, Where

MAX_SOUND_BYTES = 32 * 2**20
FORMATS = "WAV, MP3, Ogg, FLAC, M4A, AAC or WebM"
# MP3 and AAC without a container start with a tag, or with a frame's sync bits.
SIGNATURE = re.compile(rb"RIFF....WAVE|ID3|\xff[\xe2-\xfd]|OggS|fLaC|....ftyp|\x1a\x45\xdf\xa3", re.DOTALL)


def add_sounds(
    context: BuildContext,
    folder: Folder | None,
    given: Mapping[str, bytes],
    world: World,
    root: Where,
    mistakes: Mistakes,
) -> dict[str, SoundRef]:
    """A file is looked up in `given`, then in the folder."""

    def add(data: bytes) -> SoundRef:
        return SoundRef(context.add(Sound(data)))

    sounds = {}
    for name, written in world.sounds.items():
        sound, where = tables.Sound(file=written) if isinstance(written, str) else written, root.at("sounds", name)
        with mistakes.gather(where if isinstance(written, str) else where.at("file")):
            if sound.file in given:
                data = given[sound.file]
            elif folder:
                data = folder.read(sound.file, MAX_SOUND_BYTES)
            else:
                raise Mistake("this world has no folder to find it in", "Give compile_description a source")
            if not SIGNATURE.match(data):
                raise Mistake(f"{sound.file!r} is not a sound that browsers play", f"Save it as {FORMATS}")
            unit = context.remember(SoundRef, digest_of(data), partial(add, data)).unit
            sounds[name] = SoundRef(unit, float(sound.volume), float(sound.range))
    for name, layout in world.places.items():
        if layout.music is not None and layout.music not in world.sounds:
            mistakes.add(root.at("places", name, "music"), unknown("sounds", layout.music, world.sounds))
    return sounds
