"""A creator's own files, from the command line to the screen."""

import numpy as np

from ..compiler.gltf_files import GltfFile, encode_image
from ..product import YARD, Server, write_world
from .playing import BLUE, RED, command, share_of, until, until_it_looks

QUAD = np.array([[-1, 0, 0], [1, 0, 0], [1, 2, 0], [-1, 0, 0], [1, 2, 0], [-1, 2, 0]], "f4")


def poster(side):
    """Red and blue stripes that are too fine for a preview."""
    file, columns = GltfFile(), np.arange(side) * 256 // side
    image = np.where((columns % 2 == 0)[None, :, None], np.array((255, 0, 0), "u1"), np.array((0, 0, 255), "u1"))
    material = file.textured(encode_image(image.repeat(side, axis=0), compress_level=1), doubleSided=True)
    return file.show(QUAD, {"TEXCOORD_0": QUAD[:, :2] / 16}, material=material).glb()


def signal():
    """An emissive card. Its clip `Idle` leaves it standing, and `Walk` sinks it into the ground."""
    file = GltfFile()
    material = file.add(
        "materials", emissiveFactor=[0, 0, 1], pbrMetallicRoughness={"baseColorFactor": [0, 0, 0, 1]}, doubleSided=True
    )
    file.show(QUAD, material=material)
    times = file.accessor(np.array([0, 1, 2], "f4"), min=[0], max=[2])
    for name, heights in {"Idle": (0, 0, 0), "Walk": (-9, -9, -9)}.items():
        output = file.accessor(np.array([(0, y, 0) for y in heights], "f4"))
        sampler, channel = (
            {"input": times, "output": output, "interpolation": "STEP"},
            {"sampler": 0, "target": {"node": 0, "path": "translation"}},
        )
        file.add("animations", name=name, samplers=[sampler], channels=[channel])
    return file.glb()


def test_a_huge_texture_streams_in_compressed_and_stays_within_the_low_tiers_budget(tmp_path, join):
    world = write_world(
        tmp_path / "yard",
        'view = "first-person"\n' + YARD + '[[places.yard.objects]]\nmodel = "poster.glb"\nposition = [0, 0.5, 1.2]\n',
    )
    (world / "poster.glb").write_bytes(poster(8192))
    with Server(tmp_path, world) as server:
        ada = join(server.link + "&quality=low")
        report = until(ada, lambda report: report["content"]["settled"] and report["renderer"]["texture_bytes"] > 2**19)
        until_it_looks(ada, lambda picture: min(share_of(picture, RED), share_of(picture, BLUE)) > 0.1)  # Not purple.
    renderer = report["renderer"]
    assert (renderer["tier"], renderer["encoding"], report["content"]["failures"]) == ("low", "bc", 0)
    assert renderer["texture_bytes"] <= 1024 * 1024 * 4 * 4 / 3 / 3
    assert renderer["gpu_bytes"] <= renderer["memory_budget"]


def test_a_model_as_the_avatar_plays_the_clips_that_were_guessed_for_it(tmp_path, join):
    world = write_world(tmp_path / "yard", YARD + '[avatar]\nmodel = "signal.glb"\n')
    (world / "signal.glb").write_bytes(signal())
    with Server(tmp_path, world) as server:
        ada = join(server.link)
        command(ada, "look", pitch=-45)
        until_it_looks(ada, lambda picture: share_of(picture, BLUE) > 0.02)
        ada.keyboard.down("s")
        until_it_looks(ada, lambda picture: share_of(picture, BLUE) < 0.002)
        assert command(ada, "report")["player"]["grounded"]
