"""Fits the light and fog that a place leaves unset to its size, its roof and the sun in its models."""

from msgspec.structs import replace

from ....shared.records import Vec3
from ....shared.settings import Environment
from ..description.world import PartialEnvironment

INTERIOR_COVER = 0.75  # A place with this much of its floor under a roof is an interior.
# Indoors the sky's light stands for what has bounced off walls, so its blue is taken out.
INTERIOR = Environment(ambient=1.5, ambient_color=(1.0, 0.82, 0.62), exposure=1.5)
INTERIOR_WITH_LAMPS = replace(INTERIOR, ambient=0.6, exposure=1.2)
FOG_DIAGONALS = 4


def fit_environment(
    environment: Environment, diagonal: float, covered: float, has_lamps: bool, sun: tuple[Vec3, Vec3] | None
) -> Environment:
    """What was left out is fitted to the place. `sun` is a model's own direction and colour."""
    if not isinstance(environment, PartialEnvironment):
        return environment
    given = environment.given
    environment = Environment(**{name: getattr(environment, name) for name in given})

    def is_unset(*names: str) -> bool:
        return given.isdisjoint(names)

    if covered >= INTERIOR_COVER and is_unset("ambient", "ambient_color", "exposure"):
        indoors = INTERIOR_WITH_LAMPS if has_lamps else INTERIOR
        environment = replace(
            environment, ambient=indoors.ambient, ambient_color=indoors.ambient_color, exposure=indoors.exposure
        )
    if sun and is_unset("sun_direction", "sun_color"):
        environment = replace(environment, sun_direction=sun[0], sun_color=sun[1])
    if is_unset("fog_distance"):  # It recedes until the far side of a large place can be seen.
        distance = min(max(environment.fog_distance, float(round(FOG_DIAGONALS * diagonal))), 1e6)
        environment = replace(environment, fog_distance=distance)
    return environment
