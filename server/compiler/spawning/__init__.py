"""Finds where a character can stand, and where players start."""
