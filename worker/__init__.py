"""The simulation worker: socket, clock, content and the presentation bridge."""
