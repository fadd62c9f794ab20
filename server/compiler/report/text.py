"""A report for a person to read."""

import re
from collections.abc import Iterator, Sequence

from rich.filesize import decimal

from ....shared.content.place import Portal
from ....shared.content.terrain import Recipe
from ....shared.plurals import counted
from ....shared.terrain.field import height_range
from .layers import LayerReport
from .measures import ModelReport, PlaceReport, Report

MAX_LISTED_NODES = 200
MAX_INDENT = 12


def format_report(report: Report) -> str:
    """A world of one model has that model's nodes and clips listed too."""
    low, high = map(_point, report.bounds)
    lines = [
        f"{report.title} (manifest {report.manifest[:12]})",
        f"Triangles: {report.triangles:,} drawn, {report.collision_triangles:,} solid",
        f"Bounds:    {low} to {high}",
        f"Download:  {decimal(report.first_play_bytes)} to play, {decimal(report.download_bytes)} at full detail",
        f"Memory:    {decimal(report.memory_bytes)}, or {decimal(report.uncompressed_memory_bytes)} without BC or ASTC",
        f"Avatar:    {report.models[0].name}; " + ", ".join(f"{s}: {c or 'none'}" for s, c in report.stances.items()),
    ]
    game = {
        "Rules": report.rules,
        "Kinds": report.kinds,
        "Sounds": [f"{name} ({decimal(size)})" for name, size in report.sounds.items()],
        "Actions": [
            f"{a.name} ({', '.join(filter(None, (*a.keys, a.mouse, a.gamepad))) or 'touch'})" for a in report.actions
        ],
    }
    lines += [f"{heading + ':':<11}{', '.join(names)}" for heading, names in game.items() if names]
    costs = ("Triangles", "Textures", "To play", "Download", "Memory")
    rows = [
        (p.name, *(f"{n:,}" for n in (p.objects, p.things, p.draws, p.joints, p.lights)), *_costs(p))
        for p in report.places
    ]
    lines += ["", *_table([("Place", "Objects", "Things", "Draws", "Joints", "Lights", *costs), *rows])]
    if rows := [_layer(place, layer) for place in report.places for layer in place.layers]:
        lines += ["", *_table([("Streamed layers", "Within", "Cells", "Instances", "Download", "Stand-ins"), *rows])]
        lines += [_streaming(place) for place in report.places if place.layers]
    if lands := [_terrain(place.name, place.terrain) for place in report.places if place.terrain]:
        lines += ["", *_table([("Terrain", "Seed", "Voxel", "Heights", "Has"), *lands])]
    if doors := [_portal(place.name, portal) for place in report.places for portal in place.portals]:
        lines += ["", *_table([("Portals", "At", "Arrives at"), *doors])]
    heaviest = sorted(report.models, key=lambda model: -model.download_bytes)[: len(report.heaviest)]
    rows = [(model.name, f"{model.instances:,}" if model.instances else "avatar", *_costs(model)) for model in heaviest]
    lines += ["", *_table([("Heaviest models", "Instances", *costs), *rows])]
    own = report.models[1:]
    if own and all(other.name.startswith(f"{own[0].name}#") for other in own[1:]):  # They are cut out of the first.
        lines += ["", *_contents(own[0])]
    if report.warnings:
        lines += ["", *(f"Warning: {warning}" for warning in report.warnings)]
    # Names come from files, and a terminal would obey control characters in them.
    return "\n".join(re.sub("[\0-\x1f\x7f-\x9f]", "\ufffd", line) for line in lines)


def _layer(place: PlaceReport, layer: LayerReport) -> tuple[str, ...]:
    radius, sizes = f"{layer.radius:g} m" if layer.radius else "asked for", (layer.cell_bytes, layer.stand_in_bytes)
    name = f"{place.name}: {'bundle ' * layer.is_bundle}{layer.name}"
    return name, radius, f"{layer.cells:,}", f"{layer.instances:,}", *map(decimal, sizes)


def _streaming(place: PlaceReport) -> str:
    core = place.objects - place.streamed_objects
    cells, regions = counted(place.cells, "cell"), counted(place.regions, "region")
    return f"{place.name}: {cells} in {regions}; its core has {core:,} of its objects"


def _terrain(place: str, recipe: Recipe) -> tuple[str, ...]:
    low, high = height_range(recipe)
    has = [
        key for key in ("hills", "mountains", "island", "sea", "caves", "floating") if getattr(recipe, key) is not None
    ]
    return place, str(recipe.seed), f"{recipe.voxel:g} m", f"{low:.0f} to {high:.0f} m", ", ".join(has)


def _portal(place: str, portal: Portal) -> tuple[str, ...]:
    return f"{place} -> {portal.to}", _point(portal.base.position), _point(portal.arrival.position)


def _point(point: Sequence[float]) -> str:
    return f"({', '.join(f'{number:.4g}' for number in point)})"


def _costs(each: PlaceReport | ModelReport) -> tuple[str, ...]:
    sizes = each.first_play_bytes, each.download_bytes, each.memory_bytes
    return f"{each.triangles:,}", f"{each.textures:,}", *map(decimal, sizes)


def _table(rows: list[tuple[str, ...]]) -> Iterator[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])


def _contents(model: ModelReport) -> Iterator[str]:
    yield f"Size: {' x '.join(f'{side:.4g}' for side in model.size)} m"
    depths: list[int] = []  # Of named nodes only.
    for parent in model.parents:
        depths.append(0 if parent < 0 else depths[parent] + bool(model.nodes[parent]))
    named = [(name, depth) for name, depth in zip(model.nodes, depths, strict=True) if name]
    yield f"Nodes: {len(model.nodes):,}, of which {len(named):,} have names"
    yield from ("  " * (min(depth, MAX_INDENT) + 1) + name for name, depth in named[:MAX_LISTED_NODES])
    if len(named) > MAX_LISTED_NODES:
        yield "  and more, which --json lists"
    yield f"Clips: {len(model.clips):,}"
    for clip in model.clips:
        yield f"  {clip.name} ({clip.duration:.2f} s{', playing' if clip.name in model.compiled_clips else ''})"
