"""Building a world of 100 textured models, and again unchanged and after one has changed, in CPU seconds."""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
from compiler.gltf_files import encode_image, hill_file
from product import WAYFARE
from report import judge, medians, show

from wayfare.server.compiler import compile_world
from wayfare.shared.content.texture import Encoding

MODELS = 100
SQUARES = 40  # Each model has 3,200 triangles.
TEXTURE_SIDE = 256


def write_model(folder, number, seed):
    random = np.random.default_rng(seed)
    blotches = random.integers(0, 240, (TEXTURE_SIDE // 16, TEXTURE_SIDE // 16, 3)).repeat(16, 0).repeat(16, 1)
    image = encode_image(blotches + random.integers(0, 16, blotches.shape))
    (folder / f"{number}.glb").write_bytes(hill_file(SQUARES, image, width=4.0, seed=seed).glb())


def write_field(folder, count):
    """It lists no spawns, so each build searches for them too."""
    for number in range(count):
        write_model(folder, number, seed=number)
    objects = (
        f'[[places.field.objects]]\nmodel = "{n}.glb"\nposition = [{n % 10 * 4}, 0, {n // 10 * 4}]\n'
        for n in range(count)
    )
    (folder / "world.toml").write_text("".join(objects))


def by_command(folder):
    subprocess.run([WAYFARE, "check", folder], check=True, stdout=subprocess.DEVNULL)


def measure(build):
    """Seconds of processor time over all cores, and for the full build on the clock too."""

    def seconds():
        start, clock = sum(os.times()[:4]), time.perf_counter()
        build(folder)
        return sum(os.times()[:4]) - start, time.perf_counter() - clock

    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, WAYFARE_CACHE=f"{scratch}/cache"):
        write_field(folder := Path(scratch), MODELS)
        (full, waited), (unchanged, _) = seconds(), seconds()
        write_model(folder, MODELS // 2, seed=MODELS)
        return {"full s": full, "unchanged s": unchanged, "one changed s": seconds()[0], "full, by the clock s": waited}


def texture_memory():
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, WAYFARE_CACHE=f"{scratch}/cache"):
        write_model(Path(scratch), 0, seed=0)
        (texture,) = compile_world(Path(scratch, "0.glb")).listings[1].ref.textures
    return {encoding: sum(mips.gpu_bytes for mips in texture.mips(encoding)) for encoding in Encoding}


def run(options):
    builds = medians(lambda: measure(compile_world), options.repeat)
    show("The compiler", builds)
    show("The whole of wayfare check", medians(lambda: measure(by_command), options.repeat))
    judge("Rebuild after one change / full build", builds["one changed s"], builds["full s"], at_most=0.1)
    memory = texture_memory()
    for encoding in (Encoding.BC, Encoding.ASTC):
        judge(f"Texture memory, {encoding.name} / RGBA8", memory[encoding], memory[Encoding.RGBA], at_most=0.333)
