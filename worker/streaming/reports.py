"""What the commands and the report say of streaming."""

from collections import Counter

from ...shared.commands import Result
from .cell_pieces import CellPiece
from .controller import StreamingController
from .pieces import Piece, State


def summary(controller: StreamingController) -> Result:
    streamer, character = controller.streamer, controller.character
    cells = [each for stream in streamer.streams for each in stream.wanted if each.kind == "cell"]
    states = Counter(each.state for each in cells)
    return {
        "settled": bool(controller.render_budget) and streamer.settled,
        "waiting": bool(character and character.gate.closed),
        "waits": character.gate.waits if character else 0,
        "cells": {state.value: states[state] for state in State if state is not State.ABSENT},
        **{what: streamer.counts[what] for what in ("loaded", "reloaded", "dropped", "evicted", "failed")},
        "bytes": streamer.budget.used,
        "peak_bytes": streamer.budget.peak,
        "budget_bytes": streamer.budget.limit,
        "full": streamer.full,
        "install_ms_p50": streamer.pacer.tick_ms.percentile(0.5),
        "install_ms_p99": streamer.pacer.tick_ms.percentile(0.99),
    }


def memory(controller: StreamingController) -> Result:
    budget, kinds, shared = controller.streamer.budget, Counter[str](), dict[str, int]()
    for piece, (own, shares) in budget.charges.items():
        kinds[piece.kind] += own
        shared |= shares
    return {
        "bytes": budget.used,
        "peak_bytes": budget.peak,
        "budget_bytes": budget.limit,
        "full": controller.streamer.full,
        "own_bytes": {kind: size for kind, size in kinds.items() if size},
        "shared_bytes": sum(shared.values()),
        "shared_units": len(shared),
    }


def cells(controller: StreamingController) -> Result:
    rows = []
    for staged, stream in controller.streams.items():
        streaming, shown = staged.place.layout.streaming, staged.cells.display.shown if staged.cells else {}
        for piece in (each for source in stream.sources for each in source.pieces()):
            row = _row(controller, piece) | {"place": stream.place, "here": stream.played, "shown": piece in shown}
            if streaming and isinstance(piece, CellPiece) and piece.kind == "cell":
                row["layer"] = streaming.layers[piece.ref.layer].name
            rows.append(row)
    return {"cells": rows}


def _row(controller: StreamingController, piece: Piece) -> Result:
    error = controller.streamer.errors.get(piece)
    return {
        "name": piece.name,
        "kind": piece.kind,
        "state": piece.state.value,
        "bounds": piece.bounds,
        "solid": piece.solid,
        "bytes": piece.size + sum(piece.shared.values()),
        "loads": piece.loads,
        "error": str(error or ""),
    }
