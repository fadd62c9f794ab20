"""Saves, leases and the directory of rooms, in SQLite or PostgreSQL."""

from .answers import Elsewhere, Fenced, Join, NodeCard, Refusal, Renewal, Seat, Unavailable
from .database import RENEW_S, Database
from .lease import Lease

__all__ = [
    "RENEW_S",
    "Database",
    "Elsewhere",
    "Fenced",
    "Join",
    "Lease",
    "NodeCard",
    "Refusal",
    "Renewal",
    "Seat",
    "Unavailable",
]
