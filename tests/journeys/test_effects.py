"""What a player hears and sees of sounds, labels and sparks, measured at the speakers and on the screen."""

import wave

import numpy as np
import pytest

from wayfare.shared.conversation import Recording, Voice
from wayfare.shared.records import pack

from ..product import YARD, Server, write_world
from .playing import SMALL, command, eventually, state, until, walk_to

# The player starts facing +z, so the hive is to the right.
GARDEN = (
    YARD
    + """
[sounds]
hum = { file = "hum.wav", range = 14 }
ding = "ding.wav"
spoilt = "spoilt.ogg"

[[places.yard.objects]]
name = "hive"
shape = "box"
position = [-4, 0, 0]
sound = "hum"
label = "<i>Bees</i>"

[[places.yard.objects]]
trigger = true
size = [4, 2, 1]
position = [0, 0, 3]
on_touch = { sound = "ding", burst = "#ff0000", remove = true }
"""
)
# Listens to whatever is sent to the speakers. `levels()` is the loudness of the left one and the right.
TAP = """{
  const connect = AudioNode.prototype.connect;
  AudioNode.prototype.connect = function (target, ...rest) {
    if (target instanceof AudioDestinationNode) {
      const sides = connect.call(this, new ChannelSplitterNode(this.context));
      const meters = [0, 1].map((side) => connect.call(sides, new AnalyserNode(this.context), side));
      window.levels = () => meters.map((meter) => {
        const samples = new Float32Array(meter.fftSize);
        meter.getFloatTimeDomainData(samples);
        return Math.hypot(...samples) / Math.sqrt(samples.length);
      });
    }
    return connect.call(this, target, ...rest);
  };
}"""
HIDE = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""

# Playwright's own calls count as gestures, so here only a key does.
ONLY_KEYS = """{
  const userActivation = { hasBeenActive: false };
  Object.defineProperty(navigator, "userActivation", { value: userActivation });
  addEventListener("keydown", () => (userActivation.hasBeenActive = true), true);
}"""
AUDIO_ALONE = """
import json
from types import SimpleNamespace

from wayfare.player.audio import Audio
from wayfare.shared.conversation import ToPage
from wayfare.shared.records import unpack

async def start(host):
    audio = Audio(SimpleNamespace(camera=SimpleNamespace(yaw=0.0), reports={}))

    def command(_, arguments):
        notes, volume = json.loads(arguments).values()
        for note in notes:
            audio.hear(unpack(bytes.fromhex(note), ToPage))
        if volume is not None:
            audio.set_volume(volume)
        return json.dumps(audio.report())

    host.setCommand(command)
    host.setState("playing")
"""


def write_tone(path, seconds):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes((8000 * np.sin(np.arange(8000 * seconds) * np.pi / 8)).astype("<i2").tobytes())


@pytest.fixture
def server(tmp_path):
    world = write_world(tmp_path / "world", GARDEN)
    write_tone(world / "hum.wav", 1)
    write_tone(world / "ding.wav", 0.2)
    (world / "spoilt.ogg").write_bytes(b"OggS" + bytes(100))
    with Server(tmp_path, world) as running:
        yield running


@pytest.fixture
def speakers(page, serve, python_origin, arrive):
    """The page's sound by itself. Gives it notes, and returns its report `once` that holds."""

    def tell(*notes, volume=None, once=bool):
        report = command(page, "tell", notes=[pack(note).hex() for note in notes], volume=volume)
        return report if once(report) else eventually(page, tell, once)

    page.add_init_script(TAP + ONLY_KEYS)
    assert arrive(page, serve(python_origin(AUDIO_ALONE))) == "playing"
    return tell


def hears(page, condition):
    """Returns the levels, once they satisfy `condition` and have settled."""
    history = [[0, 0]]

    def settled(levels):
        history.append(levels)
        return condition(*levels) and np.allclose(history[-5:], levels, rtol=0.02, atol=1e-5)

    return eventually(page, lambda: page.evaluate("() => window.levels?.() ?? [0, 0]"), settled)


def test_a_hive_hums_from_its_side_fades_with_distance_and_outlasts_a_worker_and_a_renderer(server, new_page, join):
    page, warnings = new_page(**SMALL), []
    page.add_init_script(TAP)
    page.on("console", lambda message: message.type == "warning" and warnings.append(message.text))
    join(server.link + "&renderer=worker", page)
    until(page, lambda report: report["renderer"]["labels"] == ["<i>Bees</i>"])
    until(page, lambda report: (report["audio"]["ready"], report["audio"]["failed"]) == (["ding", "hum"], ["spoilt"]))
    assert sum("'spoilt'" in warning for warning in warnings) == 1

    page.keyboard.press("z")
    near = np.hypot(*hears(page, lambda left, right: right > 5 * left > 0))
    command(page, "look", yaw=180)
    hears(page, lambda left, right: left > 5 * right > 0)

    command(page, "debug.kill_worker")
    state(page, "playing")
    walk_to(page, 0, 8)
    report = until(page, lambda report: report["renderer"]["bursts"] == 1 and not report["audio"]["voices"])
    assert report["audio"]["played"] == {"hum": 1, "ding": 1}
    hears(page, lambda *levels: 0.02 * near < np.hypot(*levels) < 0.5 * near)

    page.evaluate(HIDE, True)
    until(page, lambda report: report["audio"]["state"] == "suspended")
    page.evaluate(HIDE, False)
    until(page, lambda report: report["audio"]["state"] == "running")
    walk_to(page, 0, 15)
    hears(page, lambda *levels: max(levels) < 1e-4)

    page.select_option("select[name=quality]", "low", force=True)  # Which takes a new device, as a loss does.
    report = until(page, lambda report: (drawn := report["renderer"]) and drawn["tier"] == "low" and drawn["labels"])
    assert (report["renderer"]["bursts"], report["audio"]["loops"]) == (0, [])


def test_nothing_from_before_the_first_key_is_played_and_voices_are_limited(page, speakers, tmp_path):
    write_tone(tmp_path / "long.wav", 60)
    speakers(Recording("long", (tmp_path / "long.wav").read_bytes(), "long"))
    report = speakers(Voice("long", 1.0), Voice("long", 1.0, loop=1), once=lambda report: report["ready"])
    assert (report["state"], report["played"]) == ("locked", {})

    page.keyboard.press("w")
    report = speakers(once=lambda report: report["state"] == "running")
    assert (len(report["loops"]), report["voices"]) == (1, [])
    loud = hears(page, lambda left, right: left == right > 0.1)[0]
    speakers(volume=0.5)
    hears(page, lambda left, _: left == pytest.approx(loud / 4, rel=0.05))
    assert len(speakers(*[Voice("long", 0.01)] * 240)["voices"]) == 24
    page.evaluate(HIDE, True)
    assert speakers(Voice("long", 1.0))["voices"] == []
