"""Checks how places lead to each other, and finds where a traveller comes out."""
