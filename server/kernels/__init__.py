"""The room's kernels as a server runs them: interpreted from the first moment, and compiled as soon as can be."""

from .compiled import compiled_kernels
from .switching import await_seat, is_compiled, room_kernels, switch_to_compiled

__all__ = ["await_seat", "compiled_kernels", "is_compiled", "room_kernels", "switch_to_compiled"]
