"""Saves, in a SQL database."""

from .database import Database

__all__ = ["Database"]
