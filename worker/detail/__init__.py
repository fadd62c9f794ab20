"""Levels of detail: streams finer meshes and mips during play, within the quality tier's budgets.

refiner        fetches them and sends them to the renderer
planner        which comes next, and which are dropped for it
screen_size    how large each model can look
"""
