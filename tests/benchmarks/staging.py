"""Draws a compiled place at full detail with the real runtime and renderer, without a worker or a room."""

import base64
import io
import itertools
from contextlib import contextmanager

import numpy as np
from chromium import visit, wait_until_playing
from hosting import serve_entries
from PIL import Image

from wayfare.shared.content.model import Detail, Model
from wayfare.shared.content.place import Cell, Place, Scenery
from wayfare.shared.content.texture import Encoding, Mips, Texture
from wayfare.shared.content.units import unseal
from wayfare.shared.presentation.messages import Looks, Poses, Presentation
from wayfare.shared.records import pack


@contextmanager
def open_stage(context, size, quality):
    with serve_entries("stage_page") as url, visit(context, url) as page:
        wait_until_playing(page)
        yield Stage(page, size, quality)


def decode_picture(data_url):
    return Image.open(io.BytesIO(base64.b64decode(data_url.partition(",")[2]))).convert("RGB")


class Stage:
    def __init__(self, page, size, quality):
        self._page = page
        self._generations, self._numbers, self._textures = itertools.count(1), {}, set()
        self._encoding = Encoding(self._call("create", size=size, quality=quality))

    def show(self, release):
        """Replaces the scene with the release's first place."""

        def get(ref, kind):
            return unseal(ref, release.units[ref.digest], kind)

        place = get(release.manifest.places[release.manifest.start], Place)
        message = Presentation(next(self._generations), 0.0, True, environment=place.environment)
        message.models, message.details, message.textures, message.mips, message.cells = {}, {}, {}, {}, {}

        def number_of(model):
            if model not in self._numbers:
                number = self._numbers[model] = len(self._numbers)
                message.models[number] = get(model.unit, Model)
                message.details[number] = [get(detail.unit, Detail) for detail in model.details]
                for texture in (texture for texture in model.textures if texture.id not in self._textures):
                    self._textures.add(texture.id)
                    message.textures[texture.id] = get(texture.preview, Texture)
                    message.mips[texture.id] = [get(mips.unit, Mips) for mips in texture.mips(self._encoding)]
            return self._numbers[model]

        entities = []
        for key, cell in enumerate(get(ref.unit, Cell) for ref in place.cells):
            numbers, scenery = np.array([number_of(model) for model in cell.models], "u4"), cell.scenery
            message.cells[key] = Scenery.of(numbers[scenery.models], scenery.transforms, scenery.tints)
            entities += [
                (each.transform, numbers[each.model], each.tint, each.clip, -getattr(each, "phase", 0))
                for each in (*cell.platforms, *cell.actors)
            ]
        if entities:
            rows = np.arange(len(entities), dtype="u4")
            transforms, *looks = map(np.array, zip(*entities, strict=True), ("f4", "i4", "u1", "i4", "f4"))
            message.poses, message.looks = Poses(rows, transforms), Looks(rows, *looks)
        self._call("apply", packed=base64.b64encode(pack(message)).decode())

    def picture(self, eye, target, fov_y, time):
        view = (eye, np.subtract(target, eye).tolist(), fov_y, 0.1)
        return decode_picture(self._call("picture", view=view, time=time))

    def _call(self, name, **arguments):
        return self._page.evaluate("([name, given]) => wayfare.command(name, given)", [name, arguments])
