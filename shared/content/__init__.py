"""The formats of a release: a manifest, and the immutable units that it leads to."""
