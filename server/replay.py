"""Replays a recording that the browser made, against the release that it was made in."""

from pathlib import Path

import msgspec

from ..shared.client.character import position_of
from ..shared.client.recording import MAX_RECORDING_BYTES, Recording, replay
from ..shared.records import FormatError, Vec3, unpack
from .compiler import Release
from .errors import UserError
from .headless_content import CollisionLoader, HeadlessContent


class Report(msgspec.Struct):
    hash: str
    ticks: int
    corrections: int
    position: Vec3 | None


def replay_file(path: Path, release: Release) -> Report:
    loader = CollisionLoader(HeadlessContent(release))
    try:
        with path.open("rb") as file:
            recording = unpack(file.read(2 * MAX_RECORDING_BYTES), Recording)
        if recording.manifest != release.digest:
            raise UserError(f"{path} was recorded in another world or version. Name that world, unchanged, after it.")
        client = replay(recording, loader.colliders_of, release.manifest.room, loader.content.kinds, loader.serve)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Check its path.") from error
    except FormatError as error:
        raise UserError(f"{path} is not a whole recording: {error}. Record it again from F2.") from error
    replayed, character = client.stop(release.digest).hash, client.character
    if replayed != recording.hash:
        raise UserError(
            f"{path} ends in {replayed} here, but in {recording.hash} when recorded. "
            "Replay it, unedited, with the version of Wayfare that recorded it."
        )
    if character is None:
        return Report(replayed, 0, 0, None)
    return Report(replayed, client.ticks, character.corrections, position_of(character.body))
