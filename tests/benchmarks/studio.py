"""The light in which Wayfare and three.js are compared, and the server of the three.js pages in three_pages/."""

import math
from pathlib import Path

import msgspec
import rivals
from aiohttp import web
from background import serve_app

from wayfare.player.render.views import CASCADE_LEAD
from wayfare.shared.settings import Environment

PAGES = Path(__file__).parent / "three_pages"
FOV_Y = math.radians(40)
SKY = (0.42, 0.47, 0.56)  # One colour, so that three.js can have the same sky without our shader.
DAYLIGHT = Environment(
    sun_direction=(0.42, -0.78, -0.46),
    sun_color=(1.0, 0.96, 0.9),
    sun_intensity=2.4,
    zenith=SKY,
    horizon=SKY,
    ground=(0.2, 0.18, 0.16),
    fog_distance=1e6,
)


def three_settings(size, quality):
    """What three_pages/studio.js needs to draw as Wayfare does at `quality`, which has one cascade."""
    return {
        "size": size,
        "samples": quality.samples,
        "shadowSize": quality.shadow_size,
        "shadowRadius": quality.shadow_distance / (1 + CASCADE_LEAD),
        "shadowLead": CASCADE_LEAD,
        "fovY": FOV_Y,
        "environment": msgspec.structs.asdict(DAYLIGHT),
    }


def serve_three(models):
    """Serves the pages, with the folder `models` under models/. Open `index.html?page=dungeon`."""
    app = web.Application()
    app.router.add_static("/three", rivals.folder() / "node_modules/three")
    app.router.add_static("/models", models)
    app.router.add_static("/", PAGES)
    return serve_app(app)
