"""Saves, leases and the directory of rooms, in SQLite or PostgreSQL."""

from .answers import Elsewhere, Fenced, Join, NodeInfo, Refusal, Renewal, Seat, Unavailable
from .database import RENEW_S, Database
from .lease import Lease

__all__ = [
    "RENEW_S",
    "Database",
    "Elsewhere",
    "Fenced",
    "Join",
    "Lease",
    "NodeInfo",
    "Refusal",
    "Renewal",
    "Seat",
    "Unavailable",
]
