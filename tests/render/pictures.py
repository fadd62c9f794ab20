"""Reads pictures that are 64 pixels square, and show x and y from -4 to 4 m."""

import numpy as np

RED, GREEN, BLUE, CLEAR = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (0, 0, 0, 0)
FROM_ABOVE = {"eye": (0.0, 8.0, 0.0), "forward": (0.0, -1.0, 0.0)}  # The picture's y is then -z.


def project(matrix, point):
    clip = np.reshape(matrix, (4, 4)) @ (*point, 1.0)
    return clip[:3] / clip[3]


def pixel(picture, x, y):
    return picture[int(32 - 8 * y), int(32 + 8 * x)]


def hue(picture, x, y):
    color = pixel(picture, x, y)
    return ("red", "green", "blue")[color.argmax()] if np.ptp(color) > 60 else "grey"


def red_span(picture):
    """From where to where the picture is red, in metres along x."""
    (columns,) = np.nonzero((picture[:, :, 0] > picture[:, :, 1] + 60).any(axis=0))
    return ((columns[0] - 32) / 8, (columns[-1] - 31) / 8) if len(columns) else None


def in_shadow(picture, x, y):
    return pixel(picture, x, y).mean() < 0.75 * pixel(picture, 3.5, -3.5).mean()
