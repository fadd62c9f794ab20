"""Builds what runs Python in a browser: the pinned runtime image, and the archive of our own code."""
