"""What a node says of itself to probes and to Prometheus."""

from typing import NamedTuple


class NodeStatus(NamedTuple):
    """Read at each probe and scrape, from memory: a probe never waits for the database."""

    why_not_ready: str = ""  # Why it takes no players, in a word or two, such as "draining". Anyone may read it.
    saving: bool = True
    has_store: bool = True
    players: int = 0
    rooms: int = 0
    load: float = 0.0
    compiled: bool = True

    @property
    def ready(self) -> bool:
        return not self.why_not_ready
