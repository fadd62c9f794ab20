"""What a creator's `rules.py` sees. The rest of `rules` keeps the state behind it."""
