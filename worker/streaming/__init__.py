"""Keeps in memory the part of a big place that is around the player. A small place imports none of it.

controller                    joins it to the scene, and tells the page when the player must wait
streamer                      runs every source, within one budget of memory and one allowance of time
pieces                        the interface of a source, and of the pieces that it loads
policy, budget, pacing        what comes first, what fits, and when it may run
cells, cell_pieces, display   the source of a place's cells, stand-ins and bundles
bundles, reports              what the room and F2 are told
"""
