"""How long a player in Chromium is out of the game, on two nodes behind nginx, with PostgreSQL and a bucket.

The first three are from the signal to the room's node until the page is `playing` with all that it had shown as saved.
`database` is from PostgreSQL's crash and immediate restart until a coin taken meanwhile is saved.
"""

import tempfile
import time
from pathlib import Path
from statistics import median

from bucket import running_bucket
from chromium import new_profile
from journeys.cluster import Cluster, Node
from journeys.collector import Collector, write_mint
from report import judge, show
from services import Postgres

TARGET_S = 10
FAULTS = {"kill -9": Node.kill, "paused": Node.pause, "SIGTERM": Node.stop}


def lose_the_owner(cluster, player, fault):
    player.is_saved()
    owner, start = cluster.owner(), time.time()
    fault(owner)
    seconds = player.returns() - start
    player.has_everything()
    if fault is Node.pause:
        owner.resume()
        player.until(lambda: owner.metric("leases_lost_total") and owner.metric("ready"))
    else:
        owner.start()
    return seconds


def lose_the_database(postgres, player):
    start = time.time()
    postgres.stop()
    player.collect()
    postgres.start()
    player.is_saved()
    return time.time() - start


def measure():
    seconds = {}
    with tempfile.TemporaryDirectory() as temporary, Postgres(fsync=True) as postgres, running_bucket() as bucket:
        folder = Path(temporary)
        with (
            Cluster(folder, postgres.new_database(), bucket, write_mint(folder, "first")) as cluster,
            new_profile(flags=[cluster.front.chromium_flag]) as profile,
        ):
            player = Collector(profile.new_page(), cluster.link)
            player.enter_the_vault()
            for name, fault in FAULTS.items():
                player.collect()
                seconds[name] = lose_the_owner(cluster, player, fault)
            return seconds | {"database": lose_the_database(postgres, player)}


def run(options):
    runs = [measure() for _ in range(options.repeat)]
    for name in runs[0]:
        samples = [seconds[name] for seconds in runs]
        show(name, {"median_s": median(samples), "longest_s": max(samples)})
    judge(f"The longest, over {TARGET_S} s", max(max(seconds.values()) for seconds in runs), TARGET_S)
