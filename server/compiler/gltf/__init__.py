"""glTF 2.0 import: a file's default scene becomes an asset."""

from .scene import import_gltf

__all__ = ["import_gltf"]
