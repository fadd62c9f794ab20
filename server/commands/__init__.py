"""The commands, as their signatures and help. Each imports what it needs, so that the others start quickly."""
