"""Writes a benchmark's method and figures into docs/performance.md, and plots every target that the page then holds.

All above the heading of the benchmarks is written by hand. Below it, each has a section, which a run replaces.
"""

import html
import os
import platform
import re
import subprocess
from itertools import groupby
from pathlib import Path

import psutil
from report import Row, Verdict, rounded

from wayfare.testing.chromium import find_chromium

DOCS = Path(__file__).parents[2] / "docs"
PAGE, PLOT = DOCS / "performance.md", DOCS / "images/targets.svg"
HEADING = "\n## The benchmarks\n"
SECTION = re.compile(r"^### `(\w+)`\n.*?(?=^### |\Z)", re.MULTILINE | re.DOTALL)
VERDICT = re.compile(r"^\| (.+) \| (\S+) \| (\S+) \| (met|\*\*missed\*\*) \|$", re.MULTILINE)
HARDWARE = re.compile(r"^Measured on .*$", re.MULTILINE)
TERM = re.compile(r"^ *(\S+(?: \S+)*)  +(?=\S)", re.MULTILINE)  # A docstring explains its columns in aligned lines.
LABELS_PX, TARGET_PX, LINE_PX, MOST_TARGETS = 560, 110, 17, 2.5


def write(name, method, reported):
    head, _, rest = PAGE.read_text("utf-8").partition(HEADING)
    sections = {found[1]: found[0].strip() for found in SECTION.finditer(rest)}
    sections[name] = "\n\n".join([f"### `{name}`", prose(method), *tables(reported)])
    sections = dict(sorted(sections.items()))
    PAGE.write_text(f"{HARDWARE.sub(hardware(), head)}{HEADING}\n" + "\n\n".join(sections.values()) + "\n", "utf-8")
    PLOT.write_text(plot(sections), "utf-8")


def hardware():
    browser = subprocess.check_output([find_chromium() or "chromium", "--version"], text=True, stderr=subprocess.PIPE)
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"Measured on {platform.system()} {platform.machine()} with {os.cpu_count()} cores and {memory:.0f} GB, Python "
        f"{platform.python_version()}, and Chromium {re.search(r'[0-9]+', browser)[0]} on the SwiftShader software GPU."
    )


def prose(docstring):
    return re.sub(r"\n +", "\n  ", TERM.sub(r"- `\1`: ", docstring.strip()))


def tables(reported):
    """Neighbouring rows share a table if they have the same columns. The verdicts come last."""
    rows = (each for each in reported if isinstance(each, Row))
    for columns, alike in groupby(rows, lambda row: tuple(row.figures)):
        yield table(("", *columns), [(row.label, *map(rounded, row.figures.values())) for row in alike])
    if verdicts := [each for each in reported if isinstance(each, Verdict)]:
        lines = [(v.claim, f"{v.ratio:.3g}", f"{v.at_most:g}", "met" if v.is_met else "**missed**") for v in verdicts]
        yield table(("Target", "Ratio", "At most", ""), lines)


def table(columns, rows):
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (columns, ["---"] * len(columns), *rows))


def plot(sections):
    """A bar for each ratio, as a multiple of its target, the worst first."""
    found = ((name, *line) for name, text in sections.items() for line in VERDICT.findall(text))
    bars = [
        (outcome != "met", float(ratio) / float(most), f"{name}: {claim}")
        for name, claim, ratio, most, outcome in found
    ]
    height, line = LINE_PX * (len(bars) + 2), LABELS_PX + TARGET_PX
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {LABELS_PX + 3 * TARGET_PX} {height}" '
        'font-family="sans-serif" font-size="11"><rect width="100%" height="100%" fill="white"/>',
        f'<text x="{line}" y="12" text-anchor="middle">target</text><path d="M{line} 16V{height}" stroke="#555"/>',
    ]
    for number, (missed, share, label) in enumerate(sorted(bars, reverse=True), 1):
        y, width = LINE_PX * number + 4, round(TARGET_PX * min(max(share, 0), MOST_TARGETS))
        colour = "#d55e00" if missed else "#0072b2"
        parts.append(
            f'<text x="{LABELS_PX - 6}" y="{y + 10}" text-anchor="end">{html.escape(label)}</text>'
            f'<rect x="{LABELS_PX}" y="{y}" width="{width}" height="12" fill="{colour}"/>'
            f'<text x="{LABELS_PX + width + 4}" y="{y + 10}">{share:.2f}</text>'
        )
    return "\n".join([*parts, "</svg>\n"])
