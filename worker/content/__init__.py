"""Fetches a release. Every byte is checked against a hash that leads back to admission before anything reads it.

client, leases, places, prefetch   what is wanted
entry_cells                        what else a travel into a big place waits for
holding, residency                 decoded units, their owners and the memory budget
store, cache                       verified bytes, shared among those who want them
downloads, jobs, request           the network
transport, browser                 what all that needs of the browser
"""

from .client import Content, Plan
from .leases import Lease, LeaseOf
from .places import Assets, LoadedKind, LoadedPlace
from .transport import Transport
from .types import Priority, Reason, StreamError

__all__ = [
    "Assets",
    "Content",
    "Lease",
    "LeaseOf",
    "LoadedKind",
    "LoadedPlace",
    "Plan",
    "Priority",
    "Reason",
    "StreamError",
    "Transport",
]
