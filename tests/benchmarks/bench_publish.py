"""Publishing a world of textured models for the first time, unchanged, and after one model has changed."""

import os
import re
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bench_build import write_field, write_model
from bucket import running_bucket
from product import WAYFARE
from report import judge, medians, show

SIZES = (10, 100)


def timed(*arguments, env):
    start = time.perf_counter()
    command = [WAYFARE, *arguments]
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
            write_field(folder := Path(scratch), count)
            timed("check", folder, env={})
            for label, opening in (("a folder", in_folder), ("moto", in_bucket)):
                figures = medians(partial(measure, folder, opening), options.repeat)
                show(f"{count} models, to {label}", figures)
    judge("Upload after one change / first", figures["one changed MB"], figures["first MB"], at_most=0.1)
