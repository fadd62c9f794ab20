"""Keeps the renderer's scene equal to the worker's, by sending what has changed.

bridge                 builds and sends each message
uploads, gpu_assets    which models and textures the renderer has, and who uses them
projection, labels     the entity store's rows as poses, looks and labels
"""
