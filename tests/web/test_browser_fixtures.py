"""What a creator is told when a browser test cannot run."""

import subprocess
import sys

import pytest

from wayfare.testing.chromium import NoBrowserError, launch_options, launched
from wayfare.testing.server import Server


def test_a_missing_chromium_says_how_to_get_one(monkeypatch, tmp_path):
    monkeypatch.setenv("CHROMIUM", str(tmp_path / "none"))
    with pytest.raises(NoBrowserError, match="playwright install --no-shell chromium"), launched(launch_options()):
        pass


def test_the_fixtures_load_without_playwright_and_say_so_when_used():
    source = "import sys; sys.modules['playwright'] = None; import wayfare.testing.plugin as b\nwith b.launched({}): 0"
    result = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    assert "pip install playwright" in result.stderr


def test_a_world_with_a_mistake_gives_the_compilers_message(tmp_path):
    (tmp_path / "world.toml").write_text("titel = 'Oops'")
    with pytest.raises(AssertionError, match=r"(?s)world\.toml.*titel"):
        Server(tmp_path, tmp_path)
