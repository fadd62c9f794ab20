"""One player on two nodes behind nginx with TLS, with PostgreSQL and a bucket, while each of them fails."""

from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from wayfare.testing.chromium import launched, watched

from ..bucket import running_bucket
from .cluster import Cluster
from .collector import Collector, write_mint
from .playing import SMALL, draw_seldom


@pytest.fixture
def cluster(tmp_path, postgres_url):
    with running_bucket() as bucket, Cluster(tmp_path, postgres_url, bucket, write_mint(tmp_path, "first")) as cluster:
        yield cluster


@pytest.fixture
def tab(cluster, launch, faults):
    """Opens a page in one profile, of a Chromium that trusts the cluster's certificate."""
    options = launch | {"args": [*launch["args"], cluster.front.chromium_flag]}
    with launched(options) as browser, watched(browser.new_context(**SMALL), faults) as context:
        yield context.new_page


def test_a_player_keeps_everything_while_nodes_die_pause_and_drain_and_the_database_restarts(
    cluster, tab, postgres, tmp_path
):
    ada = Collector(draw_seldom(tab()), cluster.link)
    ada.enter_the_vault()
    ada.collect()
    ada.is_saved()

    killed = cluster.owner()
    killed.kill()
    ada.returns()
    ada.has_everything()
    restarted = cluster.restart(killed)
    ada.collect()
    ada.is_saved()
    restarted.result()

    paused = cluster.owner()
    assert paused is not killed
    paused.pause()
    ada.returns()
    ada.has_everything()
    ada.collect()
    ada.is_saved()
    paused.resume()
    ada.until(lambda: paused.metric("leases_lost_total") == 1 and paused.metric("ready"))
    assert cluster.owner() is killed

    postgres.stop()
    ada.collect()
    ada.is_told("failing")
    postgres.start()
    ada.is_saved()
    ada.has_everything()

    write_mint(tmp_path, "second")
    cluster.publish(f"--store={cluster.front.url}")
    ada.collect()  # And does not wait for it to be saved.
    ada.note()
    drained = cluster.owner()
    drained.stop()
    assert drained.process.returncode == 0
    ada.returns()
    ada.has_everything()
    assert ada.hud["edition"] == "first"

    ada.reload()
    ada.expect_hud("edition", "second")
    assert (ada.place, ada.inventory["coin"]) == ("vault", ada.coins)

    with pytest.raises(HTTPError, match="404"):
        urlopen(f"{cluster.front.url}metrics", context=cluster.front.trust)
    assert "Not saving" in [event["message"] for event in killed.events]
    assert not any(cluster.token in node.log for node in cluster.nodes)
