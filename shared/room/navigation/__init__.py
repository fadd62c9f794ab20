"""Walks the characters that rules steer: finds each a path, and gives it a command every tick."""
