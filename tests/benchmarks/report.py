"""How every benchmark sums up its samples and prints its figures."""

import math
from statistics import median


def percentile(samples, fraction):
    return sorted(samples)[math.ceil(fraction * len(samples)) - 1]


def medians(measure, repeat):
    """Calls `measure`, which returns numbers by name, `repeat` times, and returns the median of each."""
    runs = [measure() for _ in range(repeat)]
    return {name: median(run[name] for run in runs) for name in runs[0]}


def show(label, figures):
    cells = (f"{name} {value:,.{0 if value == int(value) or value > 100 else 3}f}" for name, value in figures.items())
    print(f"{label:<36}{'   '.join(cells)}", flush=True)


def judge(claim, ours, theirs, at_most=1.0):
    """Prints `ours / theirs` beside the highest ratio that meets the target."""
    ratio = ours / theirs
    print(f"{claim}: {ratio:.2f} (target: at most {at_most:g}) {'met' if ratio <= at_most else 'MISSED'}", flush=True)
