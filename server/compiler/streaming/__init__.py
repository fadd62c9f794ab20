"""Divides a big place into cells that load by distance, with stand-ins for those that are far away."""
