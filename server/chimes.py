"""Synthesises the sounds of the demo and of a new game, so that neither needs a recording."""

import io
import math
import wave
from collections.abc import Sequence

import numpy as np

RATE_HZ = 16_000
CONCERT_A_HZ = 440.0
ATTACK_S = 0.004  # Any shorter, and a note begins with a click.
FADE = 6.0  # A note ends at e to the minus this of its start.
PEAK = 0.6 * 2**15


def chime(notes: Sequence[int], gap_s: float = 0.07, ring_s: float = 0.35) -> bytes:
    """A WAV file of bells that are struck in turn. A note is in semitones above concert A."""
    gap, ring = round(gap_s * RATE_HZ), round(ring_s * RATE_HZ)
    samples, ages = np.zeros(gap * (len(notes) - 1) + ring), np.arange(ring)
    loudness = np.minimum(ages / (ATTACK_S * RATE_HZ), 1) * np.exp(-FADE * ages / ring)
    for number, note in enumerate(notes):
        phase = math.tau * CONCERT_A_HZ * 2 ** (note / 12) / RATE_HZ * ages
        samples[number * gap : number * gap + ring] += loudness * (np.sin(phase) + loudness / 3 * np.sin(2 * phase))
    gain, file = PEAK / np.abs(samples).max(), io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE_HZ, len(samples), "NONE", ""))
        writer.writeframes(np.rint(gain * samples).astype("i2").tobytes())
    return file.getvalue()
