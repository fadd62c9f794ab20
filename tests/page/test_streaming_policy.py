"""What streaming wants first, what fits its budget, and how it keeps time."""

import asyncio

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare.worker.content.time_slice import TimeSlice
from wayfare.worker.streaming import policy
from wayfare.worker.streaming.budget import Budget, sizes_of
from wayfare.worker.streaming.pacing import Pacer
from wayfare.worker.streaming.pieces import Focus, Piece, pause

from .content_host import run

ORIGIN = (0.0, 0.0, 0.0)


def boxes(*xs):
    return np.array([[(x - 1, -1, -1), (x + 1, 1, 1)] for x in xs], "f8")


def piece(metres, size, **shared):
    made = Piece(str(metres), (ORIGIN, ORIGIN), size)
    made.metres = made.order = metres
    made.shared = shared
    return made


def budget_of(limit, *pieces):
    evicted = []
    budget = Budget(limit, lambda each: (evicted.append(each), budget.release(each)))
    assert all(map(budget.fit, pieces))
    return budget, evicted


def test_collision_ahead_comes_first_and_then_what_is_near_and_in_view():
    xs, solid = np.array([-15, 30, 60, 20, -5, 200]), np.array([1, 0, 1, 0, 1, 1], "?")
    ranks = policy.rank(boxes(*xs), solid, Focus((ORIGIN, ORIGIN), ORIGIN, (20, 0, 0), (1, 0, 0)))
    assert (xs[ranks.orders.argsort()].tolist(), xs[ranks.around].tolist()) == ([-5, 60, 20, 30, -15, 200], [-5])


def test_between_its_two_radii_a_piece_stays_as_it_is():
    metres = np.array([5, 15, 25] * 2)
    assert policy.within(metres, np.arange(6) > 2, 10, 20).tolist() == [True, False, False, True, True, False]


def test_a_near_piece_evicts_the_furthest_and_a_far_one_evicts_nothing():
    budget, evicted = budget_of(30, near := piece(10, 10), middle := piece(50, 10), far := piece(90, 10))
    assert not any(map(budget.fit, (piece(200, 1), piece(80, 1), piece(20, 21))))
    assert (evicted, budget.fit(new := piece(20, 10)), evicted) == ([far], True, [far])
    assert set(budget.charges) == {near, middle, new}


def test_what_is_shared_counts_once_and_goes_with_its_last_piece():
    budget, _ = budget_of(100, a := piece(1, 1, oak=50), b := piece(2, 2, oak=50, fir=7))
    assert (budget.used, sizes_of([a, b]).tolist()) == (60, [51, 9])
    budget.release(a)
    assert budget.used == 59
    budget.release(b)
    assert budget.used == 0


def test_the_ground_underfoot_is_loaded_whatever_the_budget():
    budget, evicted = budget_of(10, far := piece(50, 5))
    ground = piece(0, 25)
    ground.urgent = True
    assert (budget.fit(ground), evicted, budget.trim(), budget.used) == (True, [far], False, 25)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 200), st.integers(1, 40), st.sets(st.sampled_from("abc"))), max_size=20))
def test_whatever_comes_in_whatever_order_the_budget_holds_and_comes_to_rest(rows):
    pieces = [piece(metres, size, **dict.fromkeys(names, 15)) for metres, size, names in rows]
    budget, evicted = budget_of(100)
    for _ in pieces:
        for each in (each for each in pieces if each not in budget.charges):
            evicted.clear()
            budget.fit(each)
            assert budget.used == sizes_of(list(budget.charges)).sum() <= 100
            assert all(other.metres > each.metres for other in evicted)
    held = set(budget.charges)
    assert not any(budget.fit(each) for each in pieces if each not in held)


def test_a_piece_that_could_never_fit_keeps_no_other_out():
    assert policy.fitting(np.array([4, 99, 4, 4, 1]), 10).tolist() == [True, False, True, False, False]


def test_work_stops_when_the_ticks_time_is_spent_and_the_nearest_goes_on_first():
    clock, done = [0], []

    async def work(name):
        for _ in range(3):
            clock[0] += 1
            done.append(name)
            await pause()

    async def tell():
        pacer, ticks = Pacer(TimeSlice(), lambda: clock[0]), []

        async def load(metres):
            await pacer.run(work(metres), piece(metres, 0))

        loads = [asyncio.create_task(load(metres)) for metres in (9, 5, 1)]
        await asyncio.sleep(0.01)
        loads.pop(1).cancel()
        while not all(each.done() for each in loads):
            pacer.begin_tick(2)
            pacer.pass_on()
            await asyncio.sleep(0.01)
            ticks.append(done.copy())
            done.clear()
        return ticks

    assert run(tell())[:3] == [[1, 1], [1, 9], [9, 9]]
