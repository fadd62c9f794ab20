"""The true state of one room, and its tick: bodies, things, touches and snapshots. It knows no rules or connections."""
