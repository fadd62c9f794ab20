"""CPU for a tick of the browser's worker, measured as in `worker`, among coins that all spin and bob."""

from math import isqrt
from pathlib import Path
from tempfile import TemporaryDirectory

from bench_worker import measure
from report import show

COUNTS = (0, 1_000, 10_000)
WORLD = """
[kinds.coin]
shape = "cylinder"
size = [0.5, 0.1, 0.5]
collider = "none"
spin = 120
bob = 0.2

[places.field]
spawns = [{{ position = [0, 0, 0] }}]
objects = [{{ shape = "box", size = [400, 1, 400], position = [0, -1, 0] }}, {coins}]
"""


def run(options):
    for count in COUNTS:
        side = isqrt(count) + 1
        spots = ([2 * (index % side) - side, 1, 2 * (index // side) - side] for index in range(count))
        with TemporaryDirectory() as folder:
            coins = ",\n".join(f'{{ kind = "coin", position = {spot} }}' for spot in spots)
            Path(folder, "world.toml").write_text(WORLD.format(coins=coins))
            show(f"{count:,} things", measure(Path(folder), 0, options.seconds))
