"""One two-sided triangle against a falling sphere, and against the upright spine of a capsule."""

from math import sqrt

from .flat import Floats

# A gathered triangle: three corners, a unit normal that never points down, a bounding box, and its collider's id.
NORMAL, MIN_X, MIN_Y, MIN_Z, MAX_X, MAX_Y, MAX_Z, COLLIDER, TRIANGLE_SIZE = 9, 12, 13, 14, 15, 16, 17, 18, 19

FAR = 1e30
TINY = 1e-18


def finish_triangle(near: Floats, at: int) -> bool:
    """Fills in the normal and the box from the corners. Returns False for a triangle with no area."""
    ax, ay, az, bx, by, bz = near[at], near[at + 1], near[at + 2], near[at + 3], near[at + 4], near[at + 5]
    cx, cy, cz = near[at + 6], near[at + 7], near[at + 8]
    ux, uy, uz, vx, vy, vz = bx - ax, by - ay, bz - az, cx - ax, cy - ay, cz - az
    nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
    square = nx * nx + ny * ny + nz * nz
    if square < TINY:
        return False
    length = sqrt(square) if ny >= 0 else -sqrt(square)
    near[at + NORMAL], near[at + NORMAL + 1], near[at + NORMAL + 2] = nx / length, ny / length, nz / length
    near[at + MIN_X], near[at + MIN_Y], near[at + MIN_Z] = min(ax, bx, cx), min(ay, by, cy), min(az, bz, cz)
    near[at + MAX_X], near[at + MAX_Y], near[at + MAX_Z] = max(ax, bx, cx), max(ay, by, cy), max(az, bz, cz)
    return True


def covers(near: Floats, at: int, x: float, y: float, z: float) -> bool:
    """Whether the point lies over the triangle, seen along its normal."""
    ax, ay, az = near[at], near[at + 1], near[at + 2]
    ux, uy, uz = near[at + 3] - ax, near[at + 4] - ay, near[at + 5] - az
    vx, vy, vz = near[at + 6] - ax, near[at + 7] - ay, near[at + 8] - az
    x, y, z = x - ax, y - ay, z - az
    uu, uv, vv = ux * ux + uy * uy + uz * uz, ux * vx + uy * vy + uz * vz, vx * vx + vy * vy + vz * vz
    on_u, on_v = x * ux + y * uy + z * uz, x * vx + y * vy + z * vz
    b, c = vv * on_u - uv * on_v, uu * on_v - uv * on_u
    return bool(b >= 0 and c >= 0 and b + c <= uu * vv - uv * uv)


def drop_sphere(near: Floats, at: int, x: float, z: float, radius: float) -> tuple[float, float]:
    """Drops a sphere down the vertical through (x, z).

    Returns the height of its centre where it lands (-FAR if it misses), and how far an edge that it rests on is above
    its lowest point (0 on the face).
    """
    nx, ny, nz = near[at + NORMAL], near[at + NORMAL + 1], near[at + NORMAL + 2]
    if ny > 1e-6:
        touch_x, touch_z = x - radius * nx, z - radius * nz
        touch_y = near[at + 1] - (nx * (touch_x - near[at]) + nz * (touch_z - near[at + 2])) / ny
        if covers(near, at, touch_x, touch_y, touch_z):
            return touch_y + radius * ny, 0.0
    top, sink = -FAR, 0.0
    for edge in range(3):
        a, b = at + 3 * edge, at + 3 * ((edge + 1) % 3)
        ex, ey, ez = near[b] - near[a], near[b + 1] - near[a + 1], near[b + 2] - near[a + 2]
        dx, dz = x - near[a], z - near[a + 2]
        run = ex * ex + ez * ez
        along = 1.0 if ey > 0 else 0.0
        if run > TINY:
            side = dx * ez - dz * ex
            room = radius * radius - side * side / run
            if room <= 0:
                continue
            along = min(1.0, max(0.0, (dx * ex + dz * ez) / run + ey * sqrt(room / (run * (run + ey * ey)))))
        dx, dz = dx - along * ex, dz - along * ez
        room = radius * radius - dx * dx - dz * dz
        if room > 0 and near[a + 1] + along * ey + sqrt(room) > top:
            top, sink = near[a + 1] + along * ey + sqrt(room), radius - sqrt(room)
    return top, sink


def spine_gap(
    near: Floats, at: int, x: float, z: float, low: float, high: float, radius: float
) -> tuple[float, float, float, bool]:
    """Measures from the triangle to the upright segment at (x, z).

    Returns the distance (`radius` if it is no nearer), the x and z of the gap, and whether the face is what is nearest.
    """
    nx, ny, nz = near[at + NORMAL], near[at + NORMAL + 1], near[at + NORMAL + 2]
    below = nx * (x - near[at]) + ny * (low - near[at + 1]) + nz * (z - near[at + 2])
    above = below + ny * (high - low)
    if below >= radius or above <= -radius:
        return radius, 0.0, 0.0, False
    if below < 0 < above:
        if covers(near, at, x, low - below / ny, z):
            return 0.0, 0.0, 0.0, True
    else:
        gap, y = (below, low) if below >= 0 else (above, high)
        if covers(near, at, x, y, z):
            return abs(gap), nx * gap, nz * gap, True
    least, gap_x, gap_z = radius * radius, 0.0, 0.0
    for edge in range(3):
        a, b = at + 3 * edge, at + 3 * ((edge + 1) % 3)
        ay = near[a + 1]
        ex, ey, ez = near[b] - near[a], near[b + 1] - ay, near[b + 2] - near[a + 2]
        dx, dz = x - near[a], z - near[a + 2]
        run = ex * ex + ez * ez
        along = min(1.0, max(0.0, (dx * ex + dz * ez) / run)) if run > TINY else 0.0
        y = ay + along * ey
        if y < low or y > high:
            y = low if y < low else high
            along = min(1.0, max(0.0, (dx * ex + (y - ay) * ey + dz * ez) / (run + ey * ey)))
            y = ay + along * ey
        dx, dy, dz = dx - along * ex, min(high, max(low, y)) - y, dz - along * ez
        square = dx * dx + dy * dy + dz * dz
        if square < least:
            least, gap_x, gap_z = square, dx, dz
    return sqrt(least), gap_x, gap_z, False
