"""How every benchmark sums up its samples, and prints and keeps its figures."""

import math
from statistics import median
from typing import NamedTuple


class Row(NamedTuple):
    label: str
    figures: dict[str, float]


class Verdict(NamedTuple):
    claim: str
    ratio: float
    at_most: float

    @property
    def is_met(self):
        return self.ratio <= self.at_most


reported: list[Row | Verdict] = []


def percentile(samples, fraction):
    return sorted(samples)[math.ceil(fraction * len(samples)) - 1]


def medians(measure, repeat):
    """Calls `measure`, which returns numbers by name, `repeat` times, and returns the median of each."""
    runs = [measure() for _ in range(repeat)]
    return {name: median(run[name] for run in runs) for name in runs[0]}


def rounded(value):
    return f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.3g}"


def show(label, figures):
    reported.append(Row(label.strip(), dict(figures)))
    print(f"{label:<35} {'   '.join(f'{name} {rounded(value)}' for name, value in figures.items())}", flush=True)


def judge(claim, ours, theirs, at_most=1.0):
    """Prints `ours / theirs` beside the highest ratio that meets the target."""
    reported.append(verdict := Verdict(claim.strip(), ours / theirs, at_most))
    outcome = "met" if verdict.is_met else "MISSED"
    print(f"{claim}: {verdict.ratio:.3f} (target: at most {at_most:g}) {outcome}", flush=True)
