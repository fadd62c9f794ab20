"""Sine and cosine from a polynomial, because the platform's own differ in the last bit. They take arrays too."""

TAU = 6.283185307179586


def sine(turns: float) -> float:
    """Within 1e-9 of the true value."""
    x = (abs((turns - 0.25) % 1 - 0.5) - 0.25) * TAU
    q = x * x
    return x * (1 - q / 6 * (1 - q / 20 * (1 - q / 42 * (1 - q / 72 * (1 - q / 110 * (1 - q / 156))))))


def cosine(turns: float) -> float:
    half = sine(0.5 * turns)
    return 1 - 2 * half * half  # Exactly 1 at no turn, so that what does not turn does not move.
