"""The worker's content client and its refiner, on a release that the compiler made."""

import asyncio
from itertools import pairwise
from types import SimpleNamespace

import pytest

from wayfare.server.compiler import compile_world
from wayfare.shared.content.texture import Encoding
from wayfare.shared.conversation import RenderBudget
from wayfare.worker.content import Priority
from wayfare.worker.detail.refiner import Refiner
from wayfare.worker.scene.scene import Scene
from wayfare.worker.travel.opening import make_solid

from ..presentation.stand_ins import Pipe
from .content_host import Host, flipped, run


@pytest.fixture(scope="module")
def demo():
    return compile_world(None)


@pytest.mark.parametrize("ranges", [True, False])
def test_every_place_of_the_demo_loads_and_no_byte_comes_twice(demo, ranges):
    async def story():
        content = host.client(demo.digest)
        for name in demo.manifest.places:
            place = await content.lease(name, Priority.TRAVEL).ready()
            assert place.models.keys() == {ref.unit.digest for ref in place.refs}

    host = Host(demo.files, ranges=ranges)
    run(story())
    spans = sorted((each.file, each.start, each.start + each.sent) for each in host.log)
    assert all(a[0] != b[0] or a[2] <= b[1] for a, b in pairwise(spans))


def test_a_damaged_finer_unit_never_reaches_the_renderer_and_does_not_hold_up_the_others(demo):
    async def story():
        content = host.client(demo.digest)
        place = await content.lease(demo.manifest.start, Priority.TRAVEL).ready()
        textures = {texture.id: texture.mips(Encoding.BC) for ref in place.refs for texture in ref.textures}
        damaged, *sound = sorted(identity for identity, mips in textures.items() if mips)
        unit = demo.units[textures[damaged][0].unit.digest]
        host.files = {name: data.replace(unit, flipped(unit)) for name, data in demo.files.items()}
        refiner = Refiner(content, bridge, RenderBudget(Encoding.BC, 4096, 2**30, 2**30, 1e-3), lambda: [(0, 0, 0)])
        scene = Scene(Pipe(), demo.manifest)
        scene.set_beyond(place, await make_solid(place))
        refiner.follow(scene.staged_places, scene.gpu_assets.numbers)
        while not refiner.settled:
            await asyncio.sleep(0.1)
        return {identity: [ref.side for ref in textures[identity]] for identity in sound}, refiner.failures

    sent, host = [], Host(demo.files)
    bridge = SimpleNamespace(losses=0, refine=lambda refinement: not sent.append(refinement))
    expected, failures = run(story())
    sides = {}
    for identity, (mips,) in (item for refinement in sent for item in (refinement.mips or {}).items()):
        sides.setdefault(identity, []).append(mips.side)
    assert expected
    assert (sides, failures) == (expected, 1)
