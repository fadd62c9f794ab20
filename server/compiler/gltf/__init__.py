"""Static glTF 2.0 import: a file's default scene, at its stored pose, becomes an asset."""

from .materials import TextureCache
from .scene import import_gltf

__all__ = ["TextureCache", "import_gltf"]
