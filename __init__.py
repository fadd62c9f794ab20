"""Wayfare: multiplayer 3D worlds, written in Python and played by opening a link."""
