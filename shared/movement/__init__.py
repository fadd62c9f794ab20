"""Character movement against triangle meshes, with the same bits on every runtime."""
