"""Animations are sampled as the specification says, and only those that a world plays are compiled."""

import numpy as np
import pytest

from wayfare.server.compiler import compile_world, describe
from wayfare.server.compiler.models.stances import choose_stances

from .gltf_files import TRIANGLE, GltfFile, hill_file, puppet
from .releases import YARD, Opened, corners_of, open_alone, write_world

PUPPET = '[[places.yard.objects]]\nmodel = "puppet.glb"\n'


def baked(file, folder):
    return file.load(folder).animations[0].bake()


def frame_at(clip, seconds):
    position = seconds / clip.duration * (len(clip.frames) - 1)
    assert position == pytest.approx(round(position), abs=1e-3)
    return round(position)


@pytest.mark.parametrize(
    ("interpolation", "values", "expected"),
    [
        ("LINEAR", [2, 6], [2, 2, 3, 4, 6]),
        ("STEP", [2, 6], [2, 2, 2, 2, 6]),
        ("CUBICSPLINE", [99, 2, 4, -8, 6, 99], [2, 2, 4.5, 7, 6]),
    ],
)
def test_each_interpolation_gives_the_specifications_values(tmp_path, interpolation, values, expected):
    clip = baked(
        GltfFile().show().animate(0, "translation", [1, 3], np.outer(values, [1, 0, 0]), interpolation), tmp_path
    )
    assert clip.duration == 3
    assert [clip.frames[frame_at(clip, t), 0, 0, 3] for t in (0, 1, 1.5, 2, 3)] == pytest.approx(expected)


def test_a_rotation_takes_the_short_way_at_an_even_rate(tmp_path):
    third_of_a_turn = -np.array([0, 0, np.sin(np.pi / 3), 0.5])
    clip = baked(GltfFile().show().animate(0, "rotation", [0, 1], [[0, 0, 0, 1], third_of_a_turn]), tmp_path)
    angles = np.degrees(np.arctan2(clip.frames[:, 0, 1, 0], clip.frames[:, 0, 0, 0]))
    assert angles == pytest.approx(np.linspace(0, 120, 31), abs=1e-3)


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        ("translation", [1, 1, 1], [[0, -3, 0, 1], [-2, 0, 0, 1], [0, 0, 4, 1]]),
        ("rotation", [0, 0, 0, 1], [[-2, 0, 0, 5], [0, 3, 0, 6], [0, 0, 4, 7]]),
        ("scale", [1, 1, 1], [[0, -1, 0, 5], [1, 0, 0, 6], [0, 0, 1, 7]]),
    ],
)
def test_a_node_with_a_matrix_keeps_what_its_clip_does_not_move(tmp_path, path, value, expected):
    file = GltfFile().show().animate(0, path, [0, 1], [value, value])
    file.json["nodes"][0]["matrix"] = [0, -2, 0, 0, -3, 0, 0, 0, 0, 0, 4, 0, 5, 6, 7, 1]
    assert np.allclose(baked(file, tmp_path).frames[-1, 0], expected)


def test_keys_at_24_frames_a_second_are_kept_exactly(tmp_path):
    jitter = np.random.default_rng(0).random((18, 3)).astype("f4")
    clip = baked(GltfFile().show().animate(0, "translation", np.arange(18) / 24, jitter), tmp_path)
    assert np.allclose(clip.frames[:, 0, :, 3], jitter, atol=1e-4)


def test_a_step_holds_a_node_and_its_children_unless_they_also_glide(tmp_path):
    file = (
        puppet().animate(0, "translation", [0, 0.5], TRIANGLE[:2], "STEP").animate(2, "scale", [0, 1], TRIANGLE[1:] + 1)
    )
    holds = baked(file, tmp_path).holds
    assert np.argwhere(holds).tolist() == [[14, 0], [14, 1]]


def test_a_pose_of_one_key_is_a_short_clip(tmp_path):
    clip = baked(GltfFile().show().animate(0, "translation", [0], [[0, 5, 0]]), tmp_path)
    assert clip.frames[:, 0, 1, 3].tolist() == [5, 5]


def test_morphs_that_a_clip_moves_stay_morphs_and_the_others_become_plain_geometry(tmp_path):
    file = GltfFile()
    file.show(targets=[{"POSITION": file.accessor(np.full((3, 3), size, "f4"))} for size in (1, 10)])
    file.add("nodes", mesh=0, weights=[0, 0.5])
    model = open_alone(tmp_path, file.animate(0, "weights", [0, 1], [0, 0, 1, 0.5])).model()
    assert [surface.morphs is not None for surface in model.surfaces] == [True, False]
    assert model.animations[0].bake().weights[0][15].tolist() == [0.5, 0.25]
    assert np.array_equal(corners_of(model), [TRIANGLE, TRIANGLE + 5])


@pytest.mark.parametrize(("clips", "playing"), [(["Attack", "Idle", "Run"], "Idle"), (["Spin", "Wobble"], "Spin")])
def test_a_lone_model_plays_its_idle_or_first_clip(tmp_path, clips, playing):
    cell = open_alone(tmp_path, puppet(*clips)).cells[0]
    assert [clip.name for clip in cell.models[0].clips] == [playing]
    assert ([actor.clip for actor in cell.actors], len(cell.scenery.models), len(cell.colliders.ids)) == ([0], 0, 1)


def test_objects_share_one_model_that_holds_only_the_clips_that_they_play(tmp_path):
    keys = ('clip = "Wave"\nphase = 0.5\ncolor = "#ff0000"', 'clip = "Bow"', "", 'clip = "Wave"\nmotion.turn = 90')
    text = YARD + "".join(f"{PUPPET}{key}\n" for key in keys)
    (cell,) = Opened(compile_world(write_world(tmp_path, text, puppet=puppet("Bow", "Dance", "Wave")))).cells
    assert [[clip.name for clip in model.clips] for model in cell.models] == [[], ["Bow", "Wave"]]
    assert [(actor.clip, actor.phase, actor.tint[1]) for actor in cell.actors] == [(1, 0.5, 0), (0, 0, 255)]
    assert (cell.scenery.models.tolist(), cell.platforms[0].clip) == ([0, 1], 1)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Armature|Walk_Back", "Armature|Walk", "Armature|IdleGun", "Armature|Idle"], [3, 1, 1, 3, 3]),
        (["Jump_Start", "Jump_Idle", "Jump_Land", "Sit_Idle", "Standing", "Sprint", "RunLeft"], [4, 5, 5, 1, 1]),
        (["FallingDown", "Falling", "idle", "WALKING", "running", "WalkJump", "Jump"], [2, 3, 4, 6, 1]),
        (["Runner|Walk|BaseLayer", "Runner|Runner|Idle|BaseLayer", "Runner|Wave"], [1, 0, 0, 1, 1]),
        (["Standing Melee Punch", "Stand Up", "Walking"], [None, 2, 2, None, None]),
        (["Stand Up", "Knight_Stand_A", "Standing Run Forward"], [1, 2, 2, 1, 1]),
        (["clip 1"], [None, 0, 0, None, None]),
        (["Open", "Close"], [None] * 5),
    ],
)
def test_stances_are_guessed_from_names_and_borrow_from_each_other(names, expected):
    stances = choose_stances(names, {})
    assert [stances.get(each) for each in ("idle", "walk", "run", "jump", "fall")] == [
        n if n is None else names[n] for n in expected
    ]


def test_a_world_overrides_a_guess_and_the_fallbacks_follow(tmp_path):
    text = f'avatar = {{ model = "puppet.glb", clips = {{ walk = "Sneak", jump = "" }} }}\n{YARD}'
    release = compile_world(write_world(tmp_path, text, puppet=puppet("Idle", "Walk", "Sneak", "Jump")))
    assert list(describe(release).stances.values()) == ["Idle", "Sneak", "Sneak", None, None]
    assert [clip.name for clip in release.manifest.avatar.clips] == ["Idle", "Sneak"]


def test_an_avatar_whose_clip_walks_away_walks_on_the_spot(tmp_path):
    file = puppet().animate(0, "translation", [0, 0.5, 1], [[0, 0, 0], [0, 0.2, 2], [0, 0, 4]], name="Walk")
    avatar = Opened(compile_world(write_world(tmp_path, f'avatar.model = "puppet.glb"\n{YARD}', puppet=file))).avatar
    path = avatar.animations[0].bake().frames[:, 0, :, 3]
    assert np.ptp(path, axis=0) == pytest.approx([0, 0.17, 0], abs=1e-5)


def test_a_lone_model_with_a_clip_for_each_object_plays_them_together(tmp_path):
    file = puppet("BodyAction").animate(2, "translation", [0, 2], [[0, 1, 0], [0, 3, 0]], name="HatAction")
    (clip,) = (each.bake() for each in open_alone(tmp_path, file).model().animations)
    assert np.allclose(clip.frames[-1, 1:, :, 3], [[0, 0, -1], [0, 3, 0]], atol=1e-5)


def test_a_clip_morphs_every_gpu_instance_of_a_node(tmp_path):
    file = GltfFile()
    file.show(targets=[{"POSITION": file.accessor(TRIANGLE)}])
    instancing = {"attributes": {"TRANSLATION": file.accessor(TRIANGLE)}}
    file.json["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": instancing}
    model = open_alone(tmp_path, file.animate(0, "weights", [0, 1], [0, 1])).model()
    weights = model.animations[0].bake().weights
    assert [weights[node][-1, 0] for node in model.parts[:, 0].tolist()] == [1, 1, 1]


def test_a_mesh_that_a_clip_enlarges_is_as_detailed_as_one_that_is_large_at_rest(tmp_path):
    growing = hill_file(40).animate(0, "scale", [0, 1], [[0.001] * 3, [1] * 3])
    growing.json["nodes"][0]["scale"] = [0.001] * 3
    grown, large = (open_alone(tmp_path, file).cells[0].models[0].details for file in (growing, hill_file(40)))
    assert large
    assert grown == large
