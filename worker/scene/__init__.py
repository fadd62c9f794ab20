"""Turns what the client knows into entities, tick by tick.

scene, staged_place                the player's place and the one seen through a portal
characters, props, things          the entities of each sort
looks, placeholder                 what things are drawn with
motion, playback                   where things are, and how far their clips have got
camera_obstacles                   the triangles that the page keeps its camera out of
"""
