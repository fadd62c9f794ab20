"""One presentation message: what changed in the scene since the last one that the renderer took.

A message is state. While the renderer is busy nothing queues: the next message simply covers more change. Entities
are named by row, a small dense number that stays theirs until they are removed.
"""

from ..content.model import NO_CLIP as NO_CLIP
from ..content.model import Detail, Model
from ..content.place import Scenery, Spawn
from ..content.texture import Mips, Texture
from ..records import Array, Record, Vec3
from ..settings import Color, Environment

NO_MODEL = -1
MAX_LABELS = 128  # Shown at once: the nearest.
MAX_BURSTS = 64  # In the air at once: the latest.
MAX_BURST_DELAY_S = 5.0  # One that could not be drawn for this long, as in a hidden tab, is no longer news.

# A scene has two stages, 0 and 1, each in its own coordinates: the camera's place, and one behind a window.
CELLS_PER_STAGE = 2**24  # A cell's stage is its number divided by this.


class Poses(Record):
    """Where entities are at the message's time. The renderer blends to this from each one's last pose."""

    rows: Array  # u4[n], each at most once
    transforms: Array  # f4[n, 3, 4], relative to the message's origin


class Looks(Record):
    """What entities show. An entity that gets a look after having none appears at its pose, without blending."""

    rows: Array  # u4[n], each at most once
    models: Array  # i4[n]: NO_MODEL hides or removes it
    tints: Array  # u1[n, 4]: sRGB
    clips: Array  # i4[n]: NO_CLIP for the rest pose. A change of clip cross-fades.
    clip_starts: Array  # f4[n]: the scene time at which the clip was at its start
    stages: Array | None = None  # u1[n]; None is stage 0
    clip_holds: Array | None = None  # u1[n]: 1 plays the clip once and stays at its last frame; 0 or None loops
    # f4[n, 4]: a spin about the upright axis, in turns a second and turns at time 0; and a bob up from its pose and
    # back in 2.4 s, in metres and turns at time 0. They are only drawn, and move no child. None keeps still.
    sways: Array | None = None


class Label(Record, frozen=True):
    """Plain text that stands on a point of an entity and faces the camera, at one size on the screen."""

    text: str
    anchor: Vec3 = (0.0, 0.0, 0.0)  # In the entity's own space.
    color: tuple[int, int, int] = (255, 255, 255)  # sRGB.
    reach: float = 40.0  # Metres from the eye, by which it has faded away.


class Sparks(Record, frozen=True):
    """One burst of particles, which fly apart from a point, slow down, fall and fade."""

    position: Vec3  # In the place.
    color: tuple[int, int, int, int]  # sRGB, and opacity.
    count: int
    speed: float
    size: float
    seconds: float
    gravity: float


class Doorway(Record, frozen=True):
    """The face of a portal: an upright rectangle that looks the same from both sides."""

    stage: int
    base: Spawn  # The middle of its lower edge, and the way that its front faces.
    size: tuple[float, float]  # Width and height.
    color: Color  # Of its rim, and of the veil that fills it unless it is the window.


class Window(Record, frozen=True):
    """A doorway through which the other stage is seen. Looking straight in, from either side, looks out of `exit`."""

    doorway: int
    exit: Spawn  # In the other stage. Nothing that is behind it is drawn.
    environment: Environment


class Outlook(Record, frozen=True):
    stage: int = 0  # The one that the camera is in, and that the message's environment lights.
    doorways: tuple[Doorway, ...] = ()
    window: Window | None = None  # Without one, the other stage is resident but costs a frame nothing.


class Focus(Record):
    """What the camera follows."""

    row: int
    position: Vec3  # Of the feet, in the place.
    height: float
    obstacles: Array | None = None  # f4[3 corners, 3 axes, n], relative to the origin; None keeps the last ones


class Presentation(Record):
    generation: int
    time: float  # Scene time in seconds; it never goes back.
    baseline: bool = False  # Forget every entity and cell first; this message holds them all. Models stay.
    origin: Vec3 = (0.0, 0.0, 0.0)  # Whole metres, near the focus, so that float32 is exact enough.
    poses: Poses | None = None
    focus: Focus | None = None
    environment: Environment | None = None
    outlook: Outlook | None = None  # None keeps the last.
    # Gone once the rest of the message is taken; nothing may use them then. A dropped number may be given out again,
    # in a later message, and one that is not there is ignored.
    dropped_models: list[int] | None = None
    dropped_textures: list[str] | None = None
    textures: dict[str, Texture] | None = None  # Previews by id; sent once, no later than the models that use them.
    models: dict[int, Model] | None = None  # By the number that scenery and looks use; sent once.
    # Streaming. Drops come first, and what the renderer already has, or has already dropped, is ignored.
    kept_sides: dict[str, int] | None = None  # By texture: drop its mips that are longer. 0 leaves the preview.
    kept_details: dict[int, int] | None = None  # By model: drop its levels above this. 0 leaves the model's own.
    mips: dict[str, list[Mips]] | None = None  # By texture: its variant's next units, coarse to fine.
    details: dict[int, list[Detail]] | None = None  # By model: its next levels, coarse to fine.
    cells: dict[int, Scenery | None] | None = None  # None unloads a cell.
    looks: Looks | None = None
    cuts: Array | None = None  # u4[n]: rows that jump to their pose instead of blending.
    labels: dict[int, Label] | None = None  # By row, nearest first: all that there now are. None keeps the last.
    bursts: list[Sparks] | None = None  # On the camera's stage. These alone are events, and are sent once.
