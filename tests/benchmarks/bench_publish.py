"""Publishing a world of textured models for the first time, unchanged, and after one model has changed."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from bench_build import write_model
from bucket import running_bucket
from report import judge, medians, show

SIZES = (10, 100)


def timed(*arguments, env):
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("wayfare"), *arguments]
    printed = subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | env).stdout
    return time.perf_counter() - start, printed


@contextmanager
def in_folder():
    with tempfile.TemporaryDirectory() as store:
        yield store, {}


@contextmanager
def in_bucket():
    with running_bucket() as bucket:
        yield bucket.url, bucket.env


def measure(folder, opening):
    """The compiler's cache is warm, as it is after `dev`, but for the model that changes."""

    def publish(step):
        seconds, printed = timed("publish", folder, "--store", store, env=env)
        amount = re.search(r"\(([\d,.]+) ([kM])B\)", printed)
        size = float(amount[1].replace(",", "")) / (1000 if amount[2] == "k" else 1) if amount else 0
        return {f"{step} s": seconds, f"{step} MB": size}

    with opening() as (store, env):
        figures = publish("first") | publish("unchanged")
        write_model(folder, 0, seed=time.time_ns() % 10**6)
        return figures | publish("one changed") | {"check s": timed("check", folder, env={})[0]}


def run(options):
    for count in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            folder, place = Path(scratch), '[[places.field.objects]]\nmodel = "{}.glb"\nposition = [{}, 0, {}]\n'
            for number in range(count):
                write_model(folder, number, seed=number)
            (folder / "world.toml").write_text("".join(place.format(n, n % 10 * 4, n // 10 * 4) for n in range(count)))
            timed("check", folder, env={})
            for label, opening in (("a folder", in_folder), ("moto", in_bucket)):
                figures = medians(lambda: measure(folder, opening), options.repeat)  # noqa: B023
                show(f"{count} models, to {label}", figures)
    judge("Upload after one change / first", figures["one changed MB"], figures["first MB"], at_most=0.1)
