"""Which finer units are fetched, and which give way, under a budget."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare.worker.detail.planner import DetailPlanner

TEXTURE = [(1 / 128, 1), (1 / 256, 4), (1 / 512, 16)]


def settle(planner, magnifications, least=0.0):
    """Follows the plan to its end, and returns the assets in the order that they were refined."""
    refined = []
    while plan := planner.plan(np.array(magnifications, "f8"), least):
        asset, cuts = plan
        planner.held[list(cuts)] = list(cuts.values())
        planner.held[asset] += 1
        refined.append(asset)
        assert len(refined) < 100
    return refined


def test_small_mips_come_first_and_near_ones_before_far():
    assert settle(DetailPlanner([TEXTURE] * 2, budget=100), [1, 1.5]) == [1, 0, 1, 0, 1, 0]


def test_walking_over_moves_the_budget_along_but_a_step_back_and_forth_does_not():
    planner = DetailPlanner([TEXTURE] * 2, budget=27)
    settle(planner, [1.1, 1])
    assert planner.held.tolist() == [3, 2]
    assert settle(planner, [1, 1.1]) == []
    settle(planner, [1, 1.9])
    assert planner.held.tolist() == [2, 3]


def test_one_step_that_is_too_large_does_not_starve_the_small_ones():
    planner = DetailPlanner([[(9, 10), (8, 40)], [(1, 1)], [(1, 1)]], budget=48)
    assert settle(planner, [1, 1, 1]) == [0, 1, 2]


def test_what_would_not_show_is_not_fetched_and_what_failed_does_not_hold_up_the_rest():
    planner = DetailPlanner([[(0.5, 1), (0.01, 4)]] * 2, budget=100)
    planner.bar(0)
    assert settle(planner, [1, 1], least=0.1) == [1]
    planner.bar(0, False)
    assert settle(planner, [20, 1], least=0.1) == [0, 0]


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 90), st.lists(st.lists(st.floats(0, 50), min_size=4, max_size=4), min_size=1, max_size=5))
def test_wherever_the_player_goes_the_plan_ends_within_the_budget(budget, walk):
    planner = DetailPlanner([TEXTURE] * 3 + [[]], budget)
    for magnifications in walk:
        settle(planner, magnifications)
        assert sum(size for count in planner.held.tolist() for _, size in TEXTURE[:count]) <= budget
        assert planner.held[3] == 0
