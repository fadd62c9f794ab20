from wayfare.player.render.frames_in_flight import CLOSE_WATCH_FRAMES, MAX_IN_FLIGHT, WATCH_EVERY, FramesInFlight


def keep_up(flight, frames):
    """Returns how many were watched."""
    watched = 0
    for _ in range(frames):
        assert flight.has_room()
        if number := flight.launch():
            flight.finished, watched = number, watched + 1
    return watched


def test_a_quick_gpu_is_seldom_asked_and_one_that_stalls_is_soon_noticed_and_then_watched_closely():
    for frames in range(WATCH_EVERY):
        flight, queued = FramesInFlight(), []
        keep_up(flight, CLOSE_WATCH_FRAMES + frames)
        assert keep_up(flight, 10 * WATCH_EVERY) == 10
        while flight.has_room():
            queued.append(flight.launch())
        assert MAX_IN_FLIGHT <= len(queued) < MAX_IN_FLIGHT + WATCH_EVERY
        flight.watch_closely()
        flight.finished = max(queued)
        assert keep_up(flight, CLOSE_WATCH_FRAMES) == CLOSE_WATCH_FRAMES
