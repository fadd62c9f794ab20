"""The debug channel, and the F2 panel over it."""
