"""Hosts a lobby: its sockets, its clock and its saving."""
