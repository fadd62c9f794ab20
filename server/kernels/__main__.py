"""Compiles the kernels, and writes their code to the cache and to standard output. Of several at once, one compiles."""

import gc
import sys
from contextlib import ExitStack, suppress

from filelock import FileLock

from ...shared.room.kernels import Kernels
from ...shared.room.simulation.warming import warm
from ...shared.room.world import World
from .. import compiler
from ..compiler.cache import Cache
from . import machine
from .compiled import code_folder, flatten


def compile_all() -> bytes:
    """Each is compiled at its first call, so this plays a bare floor."""
    floor = compiler.Object(shape=compiler.Primitive.PLANE, size=(9.0, 1.0, 9.0))
    place = compiler.Layout(objects=(floor,), spawns=(compiler.Spawn((0.0, 0.0, 0.0)),))
    release = compiler.compile_description(compiler.World(title="Floor", places={"floor": place}))
    warm(World(release.digest, release.units, Kernels(flatten, *machine.dispatchers())))
    return machine.dump()


def main() -> None:
    gc.set_threshold(100_000)  # The compiler makes millions of objects, and little garbage.
    machine.count_no_index_from_the_end()
    folder = code_folder()
    cache, name = Cache(folder), machine.code_name()
    with ExitStack() as stack:
        with suppress(OSError):  # The cache may be closed to us.
            stack.enter_context(FileLock(folder.lock_path))
        if not (code := cache.get(name)):
            cache.put(name, code := compile_all())
    sys.stdout.buffer.write(code)


if __name__ == "__main__":
    main()
