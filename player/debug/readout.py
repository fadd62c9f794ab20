"""Turns reports into the text and lines that the panel shows, and a typed line into a command."""

from typing import Any

from ...shared.commands import SERIES_LENGTH, Result, is_edit
from ...shared.plurals import counted

GRAPH_HEIGHT = 40
LEAST_GRAPH_TOP = 1.0


def parse_line(line: str) -> tuple[str, dict[str, Any]]:
    """`name key=value ...`; a key alone is true. The command converts each value to the type that it wants."""
    if is_edit(line):
        return line.strip(), {}
    name, *words = line.split() or [""]
    return name, {key: value if equals else True for key, equals, value in (word.partition("=") for word in words)}


def graph_points(values: list[float]) -> tuple[str, float]:
    """Returns an SVG polyline's points with the newest at the right, and the value at the top."""
    top, first = max([LEAST_GRAPH_TOP, *values]), SERIES_LENGTH - len(values)
    return " ".join(f"{x},{GRAPH_HEIGHT * (1 - value / top):.1f}" for x, value in enumerate(values, first)), top


def facts(report: Result, earlier: Result, elapsed_s: float) -> dict[str, str]:
    """By the names that hud.html gives them. Rates are since the `earlier` report."""
    player, net, memory, renderer = report["player"], report["net"], report["memory"], report["renderer"]
    if not (player and renderer):
        return {}

    def rate(key: str) -> str:
        return f"{max(net[key] - earlier['net'].get(key, net[key]), 0) / elapsed_s / 1000:.1f}"

    def megabytes(size: int) -> str:
        return f"{size / 1e6:.0f}"

    x, y, z = player["position"]
    recovery, workers_bytes = report["recovery"], memory["worker_heap_bytes"] + memory["renderer_heap_bytes"]
    content, travel = report["content"], report["travel"]
    cache, queue, window, preload = content["cache"], content["queue"], travel["window"], travel["preload"]
    hints = "".join(f"; {place} {state}" for place, state in content["prefetch"].items())
    kinds = "".join(f"; {kind} {state}" for kind, state in content["kinds"].items())
    peers = counted(net["players"] - 1, "peer")
    losses = (
        counted(recovery["devices_lost"], "device"),
        counted(recovery["simulations_lost"], "simulation"),
        counted(recovery["render_workers_lost"], "render worker"),
        counted(net["reconnections"], "socket"),
    )
    return {
        "position": f"{x:.2f}, {y:.2f}, {z:.2f} {'on the ground' if player['grounded'] else 'in the air'}",
        "room": f"{net['room']}, {player['place']}: {len(report['peers'])} of {peers} in view",
        "saving": report["saving"]["state"],
        "things": f"{report['thing_count']:,}, {counted(len(report['characters']), 'character')} in view{kinds}",
        "round-trip": f"{net['rtt_ms']:.0f} ms, jitter {net['jitter_ms']:.0f}, lead {net['lead_ms']:.0f}",
        "corrections": f"{net['corrections']:,}",
        "bytes": f"{rate('bytes_down')} kB/s down, {rate('bytes_up')} up",
        "content": f"{counted(content['units'], 'unit')} in {content['reserved_bytes'] / 1e6:.1f} MB, "
        f"{content['cooling_units']} cooling, {content['fetched_bytes'] / 1000:,.0f} kB fetched",
        "leases": "; ".join(content["leased"]),
        "cache": f"{cache['state']}, {counted(cache['hits'], 'hit')}, {counted(cache['misses'], 'miss', 'misses')}, "
        f"{cache['writes']:,} written",
        "queue": f"{queue['waiting']} waiting, {queue['in_flight']} in flight, "
        f"{counted(queue['retries'], 'retry', 'retries')}{hints}",
        "portals": (f"{window['place']} {window['step']} {window['failure']}".strip() if window else "no window")
        + (f"; {preload['place']} {'preloaded' if preload['ready'] else 'preloading'}" if preload["place"] else ""),
        "recovery": f"{', '.join(losses)} lost",
        "draws": f"{renderer['draws']:,} for {counted(renderer['instances'], 'instance')}, "
        f"{counted(renderer['js_calls'], 'call')}",
        "screen": f"{renderer['width']} by {renderer['height']}, {renderer['tier']} tier, {renderer['encoding']}, "
        f"in the {report['frame']['placement']}",
        "memory": f"page {megabytes(memory['page_heap_bytes'])}, workers {megabytes(workers_bytes)}, "
        f"GPU {megabytes(renderer['gpu_bytes'])} of {megabytes(renderer['memory_budget'])} MB",
    }
