"""Catalogs: the signed list of a site's worlds, its key, and the site that holds them."""
