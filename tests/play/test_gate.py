"""A client that lacks the collision around it."""

from pytest import approx

from wayfare.server.compiler import World, compile_description
from wayfare.server.headless_content import CollisionLoader, HeadlessContent
from wayfare.server.stepper import Stepper
from wayfare.shared.client.recording import RecordingClient, replay

from ..page.road import road

RELEASE = compile_description(World(places={"road": road()}))


def test_a_client_that_stalls_in_the_air_cannot_hover_goes_on_uncorrected_and_replays():
    stepper = Stepper(RELEASE)
    ada = stepper.join(kind=RecordingClient)
    ada.hold(forward=1, yaw=90, jump=True)
    stepper.run(8)
    assert ada.position[1] > 0.5
    ada.loader.stalled = True
    stepper.run(60)
    rest = ada.true_position
    stepper.run(30)
    assert (ada.position, ada.true_position, rest[1]) == (rest, rest, approx(0, abs=0.01))
    ada.loader.stalled = False
    stepper.run(45)
    assert (ada.position[0] > rest[0] + 4, ada.character.corrections, ada.client.gate.waits) == (True, 0, 1)
    recording = ada.client.stop(RELEASE.digest)
    replayed = replay(recording, CollisionLoader(HeadlessContent(RELEASE)).colliders_of, RELEASE.manifest.room)
    assert replayed.stop(RELEASE.digest).hash == recording.hash
