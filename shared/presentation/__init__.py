"""What the simulation tells the renderer, and the channel that carries it."""
