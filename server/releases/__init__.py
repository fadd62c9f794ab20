"""Releases that are already compiled: what they refer to, their zip, and opening whatever a user names."""
