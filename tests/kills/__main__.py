"""`python -m tests.kills --kills 200`: no saved change is lost, nothing is duplicated, and two owners never write.

Real nodes share a real PostgreSQL. The seed fixes the gaps, pauses and choices, but not what the nodes are doing then.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from ..services import Postgres
from .trial import Plan, run_trial

MAX_LISTED = 20


def main():
    parser, usual = argparse.ArgumentParser("python -m tests.kills", description=__doc__), Plan()
    for name in ("kills", "seed", "nodes", "players"):
        parser.add_argument(f"--{name}", type=int, default=getattr(usual, name), help="default: %(default)s")
    parser.add_argument("--pauses", type=float, default=usual.pauses, help="the chance of one before each kill")
    parser.add_argument("--break-fencing", action="store_true", help="let a lost lease write, to see the check fail")
    plan, folder = Plan(**vars(parser.parse_args())), Path(tempfile.mkdtemp(prefix="wayfare-kills-"))

    def report(figures):
        if figures["kills"] % 10 == 0:
            print(f"{figures['kills']} of {plan.kills} kills", flush=True)

    with Postgres() as postgres:
        faults, figures = run_trial(plan, folder, postgres.new_database(), report)
    print(*(f"{name.replace('_', ' '):<24}{value:,}" for name, value in figures.items()), sep="\n")
    if faults:
        sys.exit("\n".join([*faults[:MAX_LISTED], f"FAILED, with {len(faults):,} faults. The logs are in {folder}"]))
    shutil.rmtree(folder)
    print("No saved change was lost, nothing was duplicated, and only owners wrote.")


if __name__ == "__main__":
    main()
