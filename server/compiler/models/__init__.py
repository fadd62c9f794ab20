"""Each model that a world uses is loaded, changed as its objects ask, and compiled once."""
