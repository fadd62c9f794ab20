"""The demo's models, made in code from low-poly shapes."""
