"""The last step of a build: the places' records, the sounds and the interface, and the packs that hold units."""
