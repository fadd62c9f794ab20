"""Every sample model, drawn by Wayfare and by three.js from the same camera in the same light, side by side.

`--only PATTERN...` takes the samples whose paths hold one of the patterns. A pair's score is the root mean square of
the difference between its pictures, from 0 to 255, where either shows the model. The sheet has the worst pairs first.
"""

import csv
import json
import math
import sys
from itertools import product
from typing import NamedTuple

import msgspec
import numpy as np
from chromium import new_profile, visit
from hosting import ASSETS
from PIL import Image, ImageDraw, ImageFilter
from rich.progress import track
from staging import decode_picture, open_stage
from studio import DAYLIGHT, FOV_Y, PAGES, serve_three, three_settings

from wayfare.player.render import TIERS
from wayfare.player.render.views import basis_along
from wayfare.server.compiler import Collider, Layout, Object, World, compile_description
from wayfare.server.compiler.folder import Folder
from wayfare.server.compiler.gltf import import_gltf
from wayfare.server.compiler.gltf.materials import DEFAULT_MATERIAL
from wayfare.shared.content.place import Spawn
from wayfare.web.runtime.cache import key_of

TILE, LABEL = 256, 16  # Pixels.
SHEET_COLUMNS, PAGE_COLUMNS, PAGE_ROWS = 8, 3, 4
RADII = (1.0, 2.0)  # A model is scaled into this range, which the shadows and the near plane suit.
TOWARD_EYE = np.array([0.36, 0.42, 0.83])
MARGIN, LOOSE_MARGIN = 1.04, 1.7  # The second is for what leaves the bounds of its triangles at rest.
LOOSE = ("MeshPrimitiveModes.gltf", "SimpleMorph.gltf", "SimpleSkin.gltf", "BoxAnimated.glb")
# Everything that three.js would not draw without an add-on is off.
QUALITY = TIERS["high"]._replace(
    cascades=1,
    shadow_size=1024,
    shadow_distance=8.0,
    bloom=False,
    occlusion_size=0,
    cloud_octaves=0,
    anisotropy=1,
    detail_pixels=0,
    frame_s=0,
)
# By file name, where the first clip would show little.
CLIPS = {
    "Knight.glb": "Running_A",
    "character.glb": "walk",
    "Fox.glb": "Run",
    "InterpolationTest.glb": "CubicSpline Rotation",
}
INSTANT, INSTANTS = 0.37, {"BoxAnimated.glb": 0.08}  # Of a clip's length. That box leaves the picture.


class Shot(NamedTuple):
    """One sample and its camera, as three_pages/samples.js takes them."""

    path: str
    scale: float
    eye: list[float]
    centre: list[float]
    clip: int | None = None
    time: float = 0.0


class Pair(NamedTuple):
    score: float
    label: str
    ours: Image.Image
    theirs: Image.Image


def run(options):
    out = options.out / "contact_sheet"
    with (ASSETS / "expected.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if any(p in row["path"] for p in options.only)]
    if not rows:
        sys.exit(f"No path in {ASSETS / 'expected.tsv'} holds any of {options.only}.")
    pairs = []
    with (
        new_profile(TILE, TILE) as context,
        open_stage(context, (TILE, TILE), QUALITY) as stage,
        serve_three(ASSETS) as url,
        visit(context, f"{url}index.html?page=samples") as page,
    ):
        three = Three(page, out / "three")
        for row in track(rows, "Drawing"):
            shot, release = prepare(row)
            stage.show(release)
            ours, theirs = stage.picture(shot.eye, shot.centre, FOV_Y, shot.time), three.picture(shot)
            pairs.append(Pair(difference(ours, theirs), shot.path, ours, theirs))
    pairs.sort(key=lambda pair: -pair.score)
    write_sheets(pairs, out)
    for pair in pairs[: PAGE_COLUMNS * PAGE_ROWS]:
        print(f"{pair.score:5.1f}  {pair.label}")
    print(f"{len(pairs)} pairs, median score {np.median([pair.score for pair in pairs]):.1f}. See {out / 'sheet.png'}.")


def prepare(row):
    """Returns a sample's shot, and a release that holds it alone."""
    path = ASSETS / row["path"]
    low, high = (np.array([float(row[f"{end}_{axis}"]) for axis in "xyz"]) for end in ("min", "max"))
    own_radius = math.dist(low, high) / 2
    scale = float(np.clip(own_radius, *RADII)) / own_radius
    centre = scale * (low + high) / 2
    across, up, along = (
        np.array(basis_along(-TOWARD_EYE)) @ (scale * np.array([*product(*zip(low, high, strict=True))]) - centre).T
    )
    margin = LOOSE_MARGIN if path.name in LOOSE else MARGIN
    distance = max(margin * np.maximum(np.abs(across), np.abs(up)) / math.tan(FOV_Y / 2) - along)
    eye = centre + TOWARD_EYE * distance
    shot, clip = Shot(row["path"], scale, eye.tolist(), centre.tolist()), None
    if animations := import_gltf(Folder(path.parent), path.name).animations:
        index = [each.name for each in animations].index(CLIPS[path.name]) if path.name in CLIPS else 0
        shot, clip = (
            shot._replace(clip=index, time=INSTANTS.get(path.name, INSTANT) * animations[index].duration),
            animations[index].name,
        )
    model = Object(model=path.name, scale=scale, collider=Collider.NONE, clip=clip)
    place = Layout(objects=(model,), spawns=(Spawn((0, 0, 0)),), environment=DAYLIGHT)
    return shot, compile_description(World(places={"sample": place}), source=path.with_name("world.toml"))


class Three:
    """Draws shots with three.js, and keeps each picture for as long as the shot and the page stay the same."""

    def __init__(self, page, folder):
        self._page, self._folder, self._settings = page, folder, three_settings((TILE, TILE), QUALITY)
        self._sources = {name: (PAGES / name).read_bytes() for name in ("samples.js", "studio.js")}
        folder.mkdir(parents=True, exist_ok=True)
        page.wait_for_function("() => window.module")
        page.evaluate("(settings) => module.open(settings)", self._settings)

    def picture(self, shot):
        given = [shot._asdict(), msgspec.to_builtins(DEFAULT_MATERIAL)]
        path = self._folder / f"{key_of(self._sources | {'shot': json.dumps([given, self._settings]).encode()})}.png"
        if not path.exists():
            decode_picture(self._page.evaluate("(given) => module.picture(...given)", given)).save(path)
        return Image.open(path).convert("RGB")


def difference(*pictures):
    ours, theirs = (np.asarray(picture.filter(ImageFilter.GaussianBlur(1)), np.float64) for picture in pictures)
    shown = (np.abs(ours - ours[0, 0]).max(axis=2) > 6) | (np.abs(theirs - theirs[0, 0]).max(axis=2) > 6)
    return math.sqrt(np.mean((ours - theirs)[shown] ** 2)) if shown.any() else math.inf


def write_sheets(pairs, out):
    for stale in out.glob("page-*.png"):
        stale.unlink()
    lay_out(pairs, SHEET_COLUMNS).save(out / "sheet.png")
    each = PAGE_COLUMNS * PAGE_ROWS
    for start in range(0, len(pairs), each):
        lay_out(pairs[start : start + each], PAGE_COLUMNS).save(out / f"page-{start // each + 1:02}.png")


def lay_out(pairs, columns):
    width, height = 2 * TILE + LABEL, TILE + LABEL
    sheet = Image.new("RGB", (columns * width, math.ceil(len(pairs) / columns) * height), "white")
    pen = ImageDraw.Draw(sheet)
    for index, (score, label, ours, theirs) in enumerate(pairs):
        x, y = index % columns * width, index // columns * height
        pen.text((x, y + 1), f"{score:.1f}  {label}", "black", font_size=12)
        for left, picture, engine in ((x, ours, "Wayfare"), (x + TILE, theirs, "three.js")):
            sheet.paste(picture, (left, y + LABEL))
            pen.text((left + 3, y + LABEL + 2), engine, "black")
    return sheet
