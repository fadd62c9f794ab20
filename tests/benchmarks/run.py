"""Runs benchmarks beside their peers: `python tests/benchmarks/run.py NAME...`.

The benchmark NAME is the module `bench_NAME.py` in this folder, with a function `run(options)`.
"""

import argparse
import importlib
import os
import platform
import sys
from pathlib import Path

HERE = Path(__file__).parent


def main():
    names = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description="Runs benchmarks beside their peers, and prints the ratios.")
    parser.add_argument("names", nargs="+", choices=names, metavar="NAME", help=", ".join(names))
    parser.add_argument(
        "--seconds", type=float, default=16, help="the longest that one measurement, or the soak, may take"
    )
    parser.add_argument("--repeat", type=int, default=1, help="take the median of this many runs")
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="measure Wayfare alone")
    parser.add_argument("--out", type=Path, default=HERE.parents[1] / "build/benchmarks", help="for screenshots")
    parser.add_argument("--only", nargs="+", default=[""], metavar="PATTERN", help="a part of the contact sheet")
    options = parser.parse_args()
    sys.path.append(str(HERE.parent))  # For what the journeys do with a player.
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    for name in options.names:
        print(f"\n== {name} ==", flush=True)
        importlib.import_module(f"bench_{name}").run(options)


if __name__ == "__main__":
    main()
