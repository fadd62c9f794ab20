"""The simulation worker. Start reading at `simulation.py`, which joins all of this together.

connection, platform, browser    the socket and the clock
content/                         downloads, verifies and caches a release
travel/                          makes places ready, and swaps between them
scene/, presentation/            turn each tick into entities, and those into messages for the renderer
detail/, streaming/, terrain/    what loads during play: finer meshes and mips, cells, and tiles
solo/                            a solo game's room
sounds, checkpoint               what the page is told to play, and to keep for a successor
debugging, autopilot             the debug commands
"""
