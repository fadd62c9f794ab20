"""A renderer that staging.py drives through `wayfare.command`."""

import base64
import json

from wayfare.player.render import Quality, Renderer, View, choose_encoding
from wayfare.shared.presentation.messages import Presentation
from wayfare.shared.records import unpack


class Stage:
    def __init__(self, host):
        self.host = host

    async def create(self, size, quality):
        host = self.host
        self.renderer = await Renderer.create(host.adapter, host.canvas, print, Quality(*quality))
        self.renderer.resize(*size, 1.0)
        return choose_encoding(host.adapter)

    async def apply(self, packed):
        self.renderer.apply(unpack(bytearray(base64.b64decode(packed)), Presentation))
        await self.renderer.compiled()

    async def picture(self, view, time):
        self.renderer.draw(View(*view), time, 1.0)
        picture = self.host.canvas.toDataURL()
        await self.renderer.finished()
        return picture


async def start(host):
    stage = Stage(host)

    async def command(name, arguments):
        return json.dumps(await getattr(stage, name)(**json.loads(arguments)))

    host.setCommand(command)
    host.setState("playing")
