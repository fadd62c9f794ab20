"""How long to wait before trying again."""

MAX_DOUBLINGS = 32  # So that endless failures never overflow a float.


def backoff_s(failures: int, first_s: float, longest_s: float) -> float:
    """`first_s` after one failure, and twice as long after each further one."""
    return min(first_s * 2.0 ** min(failures - 1, MAX_DOUBLINGS), longest_s)
