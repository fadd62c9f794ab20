"""Geometry as plain arrays: transforms, surfaces, detail levels and collision meshes."""
