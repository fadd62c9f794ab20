"""The command line, the world compiler, the HTTP origin and the room host."""
