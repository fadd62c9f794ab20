"""Runs benchmarks beside their peers: `python tests/benchmarks/run.py NAME...`, or `all`.

The benchmark NAME is the module `bench_NAME.py` in this folder, with a function `run(options)`. Its docstring is its
method. Each runs in a process of its own, so that none is timed among another's leftovers.
"""

import argparse
import importlib
import os
import sys
from multiprocessing import get_context
from pathlib import Path

HERE = Path(__file__).parent
CHECKS = {"contact_sheet", "soak"}  # These are long and time nothing, so `all` leaves them out.


def main():
    names = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description="Runs benchmarks beside their peers, and prints the ratios.")
    parser.add_argument("names", nargs="+", choices=["all", *names], metavar="NAME", help=", ".join(["all", *names]))
    parser.add_argument("--write", action="store_true", help="put the figures in docs/performance.md, as `all` does")
    parser.add_argument(
        "--seconds", type=float, default=16, help="the longest that one measurement, or the soak, may take"
    )
    parser.add_argument("--repeat", type=int, default=1, help="take the median of this many runs")
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="measure Wayfare alone")
    parser.add_argument("--out", type=Path, default=HERE.parents[1] / "build/benchmarks", help="for screenshots")
    parser.add_argument("--only", nargs="+", default=[""], metavar="PATTERN", help="a part of the contact sheet")
    options = parser.parse_args()
    if "all" in options.names:
        options.names, options.write = [name for name in names if name not in CHECKS], True
    failed = []
    for name in options.names:
        print(f"\n== {name} ==", flush=True)
        process = get_context("spawn").Process(target=run_one, args=(name, options))
        process.start()
        process.join()
        if process.exitcode:
            failed.append(name)
    if failed:
        sys.exit(f"These did not finish: {', '.join(failed)}")


def run_one(name, options):
    sys.path.append(str(HERE.parent))  # For what the journeys do with a player.
    os.environ["WAYFARE_AWAIT_KERNELS"] = "1"  # Or a room would be timed while it is still interpreted.
    benchmark = importlib.import_module(f"bench_{name}")
    benchmark.run(options)
    if options.write:
        import manual
        import report

        manual.write(name, benchmark.__doc__, report.reported)


if __name__ == "__main__":
    main()
