from .trial import Plan, run_trial


def test_kills_and_pauses_lose_nothing_saved_and_duplicate_nothing(tmp_path, postgres_url):
    faults, figures = run_trial(Plan(kills=3, players=12, pauses=0.5), tmp_path, postgres_url)
    assert (faults, figures["kills"]) == ([], 3)
    assert all(figures[name] for name in ("pauses", "deeds_shown_as_saved", "gems", "writes_audited"))


def test_the_check_fails_once_a_node_that_has_lost_its_lease_can_write(tmp_path, postgres_url):
    faults, _ = run_trial(Plan(kills=50, players=12, pauses=1, break_fencing=True), tmp_path, postgres_url)
    assert any(fault.startswith("Two owners") for fault in faults)
