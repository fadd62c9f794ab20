"""A solo game's room, in a worker of its own. Only solo games download this.

caller, courier, offline    in the simulation worker: the room's socket, the room's content, and play without a network
streamed                    there too: what a big place needs for playing offline
line                        what those and the room say to each other
host, guard, main           in the room's worker
"""
