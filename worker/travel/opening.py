"""Makes a place ready to be stepped into, in order: download, collision, the scene's other stage, the GPU.

None of it touches the place that the player is in, so it can fail or be closed at any step.
"""

import asyncio
from enum import StrEnum

from ...shared.entities.handles import EntityError
from ...shared.movement.colliders import Colliders
from ...shared.movement.meshes import MeshPool
from ...shared.records import FormatError
from ...shared.tasks import tended
from ..content import Lease, LoadedPlace, Priority, StreamError
from ..presentation.uploads import PublicationError
from ..scene.scene import Scene
from .gpu_waiter import GpuWaiter

STEP_BYTES = 2**20  # Of models and textures in one message, so that no frame takes long over them,
ASSET_BYTES = STEP_BYTES // 4  # counting each as at least this.
HURRIED_STEPS = 16  # In one message, while the player waits.
SOLID_STEP_TRIANGLES = 2_000  # Between two chances for a tick.
GRAPHICS_S = 60.0


class Step(StrEnum):
    DOWNLOAD = "download"
    COLLISION = "collision"
    GRAPHICS = "graphics"
    READY = "ready"
    FAILED = "failed"


async def make_solid(place: LoadedPlace) -> Colliders:
    pool, triangles = MeshPool(), 0
    for digest, mesh in place.meshes.items():
        pool.add(digest, mesh)
        if (triangles := triangles + len(mesh.triangles)) > SOLID_STEP_TRIANGLES:
            triangles = 0
            await asyncio.sleep(0)
    colliders = Colliders(pool)
    colliders.update(dict(enumerate(place.cells)))
    return colliders


class Opening:
    """Owns its lease and the scene's other stage, until it fails or is closed."""

    def __init__(self, name: str, lease: Lease, scene: Scene, gpu: GpuWaiter | None) -> None:
        """With no `gpu`, the place is on that stage already."""
        self.name, self.lease, self._scene = name, lease, scene
        self.step = Step.DOWNLOAD if gpu else Step.READY
        self.failure = self.detail = ""  # A typed reason, and its cause.
        self._step_bytes = STEP_BYTES
        self._task = tended(asyncio.create_task(self._open(gpu))) if gpu else None

    def hurry(self) -> None:
        """The player is waiting for it."""
        if self.step is Step.DOWNLOAD:
            self.lease.promote(Priority.TRAVEL)
        self._step_bytes = HURRIED_STEPS * STEP_BYTES

    async def finished(self) -> None:
        """Returns once it is ready or has failed."""
        if self._task:
            await self._task

    def close(self) -> None:
        if self._task:
            self._task.cancel()
        self._let_go()

    async def _open(self, gpu: GpuWaiter) -> None:
        try:
            place = await self.lease.ready()
            self.step = Step.COLLISION
            await self._scene.equip_for(place)
            colliders = await make_solid(place)
            self.step = Step.GRAPHICS
            await self._stage(place, colliders, gpu)
            async with asyncio.timeout(GRAPHICS_S):
                error = await gpu.prepare()
        except StreamError as failure:
            self._fail(failure.reason, str(failure))
        except (FormatError, EntityError, PublicationError) as failure:
            self._fail("build", str(failure))
        except TimeoutError:
            self._fail("graphics", f"the GPU was not ready in {GRAPHICS_S:.0f} s")
        else:
            if error:
                self._fail("graphics", error)
            else:
                self.step = Step.READY

    async def _stage(self, place: LoadedPlace, colliders: Colliders, gpu: GpuWaiter) -> None:
        added = 0
        for size in self._scene.gpu_assets.add(place):
            if (added := added + max(size, ASSET_BYTES)) >= self._step_bytes:
                added = 0
                await gpu.deliver(self._scene.bridge)
        self._scene.set_beyond(place, colliders)
        if self._scene.streaming and self._scene.beyond:
            await self._scene.streaming.prepare(self._scene.beyond)
        await gpu.deliver(self._scene.bridge)

    def _fail(self, reason: str, detail: str) -> None:
        self.step, self.failure, self.detail = Step.FAILED, str(reason), detail
        self._let_go()

    def _let_go(self) -> None:
        self._scene.clear_beyond()
        self.lease.release()
