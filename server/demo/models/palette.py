"""The colours that the demo's buildings share."""

from .materials import glow

PLASTER, STONE, CORAL, TEAL = "#fbefdc", "#e0cbb8", "#e84f3d", "#23969c"
WOOD, PALE_WOOD, DARK_WOOD, IRON, GOLD = "#b9824f", "#cf9a62", "#6b4436", "#34365a", "#ffc94d"
LAMPLIGHT, CRYSTAL_LIGHT = "#ffb562", "#55e0ff"
AMBER, FLAME, CRYSTAL = glow("#ffb04a", 2.6), glow("#ffb050", 4.5), glow("#1fc8ff", 2.6)
