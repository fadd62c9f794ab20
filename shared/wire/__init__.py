"""What a client and a room say to each other."""
