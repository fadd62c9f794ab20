"""Runs a creator's `rules.py` for one room.

`api/` is what the rules see, and `game` is what the room sees. Behind each `Entity` is a `GameObject`, and behind each
`Player` a `Seat`. A handler is called through `calling`, and undone by `journal` if it fails.
"""
