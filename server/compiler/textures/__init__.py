"""Images become mip chains, in each encoding that a GPU may sample."""
