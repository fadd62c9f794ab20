"""What a store retains of a world, and building every kind of world again from that after an upgrade."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from wayfare.server.errors import UserError
from wayfare.server.publishing import drafts, sources
from wayfare.server.releases.trust import rules_digest

from ..compiler.gltf_files import encode_image, hill_file
from ..product import YARD, run_here, write_world

RULES = {"rules.py": "from wayfare import Rules\nimport prizes\nrules = Rules()\n", "prizes.py": "GOLD = 3\n"}
HILL = '[[places.yard.objects]]\nmodel = "models/hill.glb"\nposition = [5, 0, 0]\n'
WORLD_PY = """\
from pathlib import Path
from wayfare import Layout, Object, World

here = Path(__file__).parent
width = float((here / "data/width.txt").read_text())
for optional in (here / ".env", here.parent / "elsewhere.txt"):
    if optional.exists():
        optional.read_text()
world = World(title="Made", places={"main": Layout(objects=[Object(shape="box", size=(width, 1, width))])})
"""


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def test_after_an_upgrade_one_command_rebuilds_every_kind_of_world_from_what_it_read(in_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "PIECE_BYTES", 1000)
    picture = encode_image(np.full((8, 8, 3), 90))
    models = {"models/hill.glb": hill_file(4, "../art/grass.png").glb(), "art/grass.png": picture}
    strays = {".env": "SECRET", ".git/config": "SECRET", "notes.txt": "SECRET", "models/unused.glb": "SECRET"}
    untitled = YARD.replace('title = "The Yard"', "") + HILL
    home = write(tmp_path / "home", {"elsewhere.txt": "SECRET", "rules.py": "SECRET", "lone.glb": hill_file(4).glb()})
    game = write(home / "My Game", {"world.toml": untitled} | RULES | models | strays)
    run_here("zip", game, home / "zipped.zip")  # Which also leaves the model in the compiler's cache.
    in_folder("publish", game, "--access", "closed", "--poster", game / "art/grass.png")
    with pytest.raises(UserError, match="--trust-rules"):
        in_folder("publish", home / "zipped.zip", "--name", "zipped")
    in_folder("publish", home / "zipped.zip", "--name", "zipped", "--trust-rules", rules_digest(RULES))
    in_folder("publish", home / "lone.glb")
    in_folder("publish", write(home / "made", {"world.py": WORLD_PY, "data/width.txt": "12"} | strays))
    assert [Path(line.split(": ")[1]).name for line in in_folder.warnings.splitlines()] == ["elsewhere.txt", ".env"]

    before = {name: in_folder.record(name) for name in ("My-Game", "lone", "made", "zipped")}
    assert set(before["My-Game"].source.files) == {"world.toml", *RULES, *models}
    assert set(before["made"].source.files) == {"world.py", "data/width.txt"}
    assert not any(b"SECRET" in path.read_bytes() for path in Path(in_folder.url).rglob("*") if path.is_file())

    shutil.rmtree(home)
    assert in_folder("republish").count("already plays") == 4
    monkeypatch.setattr(drafts, "engine_version", lambda: "9.0.0+0123456789")
    assert in_folder("republish").count("now plays") == 4
    for name, old in before.items():
        new = in_folder.record(name)
        assert (new.engine, new.manifest, new.rooms, new.source) == (
            "9.0.0+0123456789",
            old.manifest,
            old.rooms,
            old.source,
        )
    assert (in_folder.world("My-Game")["access"], in_folder.plays("My-Game")) == ("closed", "My Game")


def test_the_demo_is_rebuilt_from_the_engine_itself(in_folder, tmp_path, monkeypatch):
    stand_in = sources.compile_world(write_world(tmp_path / "yard"))
    monkeypatch.setattr("wayfare.server.demo.compile_demo", lambda: stand_in)
    in_folder("publish", "demo")
    assert in_folder.record("demo").source.files == {}
    assert in_folder("republish", "demo").startswith("demo already plays The Yard")


def test_a_world_that_no_longer_builds_stays_as_it_was_and_the_others_go_on(in_folder, tmp_path, monkeypatch):
    brittle = {"rules.py": "import os\nfrom wayfare import Rules\nrules = Rules()\nassert 'UPGRADED' not in os.environ"}
    in_folder("publish", write(write_world(tmp_path / "brittle"), brittle))
    in_folder("publish", write_world(tmp_path / "gone"))
    in_folder("publish", write_world(tmp_path / "sturdy"))
    in_folder("unpublish", "gone")
    before = in_folder.on_store(lambda store: store.heads())
    monkeypatch.setenv("UPGRADED", "1")
    monkeypatch.setattr(drafts, "engine_version", lambda: "9.0.0+0123456789")
    with pytest.raises(UserError, match=r"(?s)\Abrittle stays as it was: .*the rules cannot start.*rules.py"):
        in_folder("republish")
    after = in_folder.on_store(lambda store: store.heads())
    assert [name for name in after if after[name] != before[name]] == ["sturdy"]
