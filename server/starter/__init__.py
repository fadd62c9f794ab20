"""Writes a new game into a folder. It never replaces a file."""

import json
import re
import unicodedata
from importlib.resources import files
from pathlib import Path
from string import Template

from ..chimes import chime
from ..compiler.description.schema import world_schema
from ..errors import UserError
from .star import star_glb

# Each file of a new game, by its name in template/.
NAMES = {
    "world.toml": "world.toml",
    "rules.py": "rules.py",
    "test_game.py": "test_game.py",
    "README.md": "README.md",
    "ignored.txt": ".gitignore",
}
DING = (14, 19)


def write_starter(folder: Path) -> list[str]:
    """Returns the names of the hidden files that were there already, and stay as they were. Raises UserError."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        present = sorted(path.name for path in folder.iterdir())
        if seen := [name for name in present if not name.startswith(".")]:
            raise UserError(f"{folder} already has files, such as {seen[0]}. Name a new or empty folder.")
        contents = _contents(title_of(folder.resolve().name))
        for name, data in contents.items():
            if name not in present:
                (folder / name).write_bytes(data)
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise UserError(f"{folder}: a game cannot be written there ({cause}). Name a new or empty folder.") from error
    return [name for name in contents if name in present]


def title_of(name: str) -> str:
    """Control characters, and bytes that are not text, count as spaces."""
    text = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in name)
    words = re.sub(r"[-_\s]+", " ", text).strip() or "My game"
    return words[0].title() + words[1:]


def _contents(title: str) -> dict[str, bytes]:
    words = {"title": title, "quoted_title": json.dumps(title, ensure_ascii=False)}
    template = files(__package__) / "template"
    texts = {name: Template((template / source).read_text("utf-8")).substitute(words) for source, name in NAMES.items()}
    texts["world.schema.json"] = json.dumps(world_schema(), indent=2) + "\n"
    return {name: text.encode() for name, text in texts.items()} | {"ding.wav": chime(DING), "star.glb": star_glb()}
