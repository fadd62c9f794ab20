"""Streams the collision of a big place or a terrain, so that a room holds only what is around its bodies."""
