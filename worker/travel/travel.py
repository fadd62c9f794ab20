"""The way from one place to the next.

Touching a portal opens the place beyond it, unless that is open already. Only then is the room asked, and only its
acceptance swaps the scene's stages. Until that moment the player has lost nothing, and stepping away cancels.
A summons from the rules goes the same way with no portal, and a revision borrows the other stage for its candidate.
"""

from collections.abc import Callable
from math import inf

from ...shared.client.character import OwnCharacter, position_of
from ...shared.client.client import Client
from ...shared.commands import Result
from ...shared.conversation import Arrived, Crossing, Note
from ...shared.movement.body import FACING
from ...shared.portals import distance_to, touches, turn_through
from ...shared.records import Vec3
from ...shared.settings import TICK_HZ
from ...shared.wire.messages import Event, Locked, Prefetch, Refused, Summons, Welcome
from ...shared.wire.social import Holdings
from ..content import Content, Lease, Priority
from ..content.client import Revision
from ..scene.scene import Scene
from ..scene.staged_place import StagedPlace
from .gpu_waiter import GpuWaiter
from .opening import Opening, Step, make_solid
from .preloader import Preloader
from .window import WindowLoader

SURVEY_TICKS = TICK_HZ // 4
NEAR_METRES = 20.0  # Further than anyone runs between two surveys.
REFUSED_S = 0.5  # Before the room is asked again.
LOCKED_S = 5.0  # The same at a locked portal, unless locks or the inventory change, or it is touched anew.


class Travel:
    def __init__(self, content: Content, scene: Scene, say: Callable[[Note], None], gpu: GpuWaiter) -> None:
        self.count = self.failures = 0
        self.shown_place = ""  # The one that the page's camera is aimed in.
        self.turning = False  # The page has yet to answer Arrived.
        self.speculating = False  # Whether places are loaded before their portal is touched.
        self._content, self._scene, self._say, self._gpu = content, scene, say, gpu
        self._preloader = Preloader(content)
        self._lease: Lease | None = None  # Of the place that the player is in.
        self._loader: WindowLoader | None = None
        self._near: list[int] = []  # The portals that could be touched before the next survey.
        self._surveyed: int | None = None  # A tick.
        self._watching: tuple[Client, int, object] | None = None
        self._crossing = Crossing()
        self._asked: Client | None = None  # The one that has asked to travel, until the room answers.
        self._asked_for: int | str = ""  # A portal, or the place of a summons.
        self._summoned: str | None = None
        self._hints: dict[str, float | None] = {}  # From the rules. They wait, since an arrival would forget them.
        self._locked = ""  # Why the room refused the portal that is being touched.
        self._lent = False  # A revision has the other stage.
        self._turn, self._answered_at = 0.0, -inf

    @property
    def committed(self) -> bool:
        """Whether a crossing is under way. The controls are ignored then, since they may be aimed in the old place."""
        here = self._scene.here
        return self.turning or self._asked is not None or self.shown_place not in ("", here and here.place.name)

    @property
    def waiting(self) -> bool:
        """Whether the player is at a portal whose place is on its way."""
        coming = self._loader is not None and not self._loader.ready
        return coming and bool(self._crossing.destination) and not self._crossing.failure

    async def stand_in(self, name: str, revision: Revision, progress: Callable[[float], None]) -> None:
        """Makes `name` the player's place, for joining a room in it. Raises StreamError or FormatError."""
        scene, revised = self._scene, revision.digest != self._content.digest
        if scene.here and scene.here.place.name == name and not revised:
            return
        opening = self._loader.end() if self._loader else None
        if revised or not (opening and opening.name == name and opening.step is Step.READY):
            lease = self._content.lease(name, Priority.TRAVEL, progress, revision)
            if opening:
                opening.close()
            try:
                place = await lease.ready()
                await scene.equip_for(place)
                scene.set_beyond(place, await make_solid(place))
            except BaseException:
                lease.release()
                raise
            opening = Opening(name, lease, scene, None)
        if revised:
            self.revise(revision, opening)
        else:
            self._step_into(opening)
        scene.bridge.publish(0.0)  # So that the GPU takes the models while the room is being joined.

    def lend_stage(self, lease: Lease) -> Opening:
        """Closes the window, and opens this place of another revision. Portals wait until it is taken or given up."""
        if self._watching:
            self._watching[0].watch(None, None)
        if self._loader and (window := self._loader.end()):
            window.close()
        self._lent, self._watching, self._asked = True, None, None
        candidate = Opening(lease.name, lease, self._scene, self._gpu)
        candidate.hurry()
        return candidate

    def take_stage_back(self) -> None:
        self._lent = False

    def revise(self, revision: Revision, opening: Opening) -> None:
        """Swaps to a place of `revision` that is ready on the other stage, and lets go of the one before."""
        before, self._lease, self._lent = self._lease, None, False
        self._content.adopt(revision)
        self._step_into(opening)
        self._scene.clear_beyond()
        if before:
            before.release()

    def hear(self, event: Event) -> None:
        match event:
            case Summons(place):
                self._summoned = place
            case Prefetch(place, in_s):
                self._hints[place] = in_s
            case Refused() if self._asked_for == self._summoned:
                self._summoned = None
            case Refused(why):
                self._locked = why
            case Holdings() | Locked() if self._locked:
                self._answered_at -= LOCKED_S - REFUSED_S
            case Welcome():
                self._summoned, self._locked = None, ""

    def update(self, client: Client, character: OwnCharacter, aim: float) -> None:
        """Call it after each tick, before the scene shows that. `aim` is in turns."""
        if character.member.place != self.shown_place:
            self._arrive(character, aim)
        elif self._asked:
            if self._asked is client and client.session.travelling:
                return
            self._asked, self._answered_at = None, client.time
        here, loader, feet = self._scene.here, self._loader, position_of(character.body)
        assert here is not None and loader is not None
        if self._surveyed is None or not 0 <= character.tick - self._surveyed < SURVEY_TICKS:
            self._surveyed = character.tick
            self._near = [index for index, portal in enumerate(here.portals) if distance_to(portal, feet) < NEAR_METRES]
            if self.speculating and not self._lent:
                loader.survey(character, aim, self._scene.locked_in(here))
                while self._hints:
                    self._content.hint(*self._hints.popitem())
        elif not (self._near or self._summoned):
            return
        against = [index for index in self._near if touches(here.portals[index], feet, character.member.movement)]
        touched = min(against, key=lambda index: distance_to(here.portals[index], feet), default=None)
        if touched != self._asked_for:
            self._locked = ""
        crossing = Crossing()
        if not (self._lent or client.session.held):
            loader.update(client.time, touched, self._summoned)
            self._look_through(client, here, None if loader.window in self._scene.locked_in(here) else loader.window)
            crossing = self._cross(client, here, loader, touched, feet)
        if crossing != self._crossing:
            self._crossing = crossing
            self._say(crossing)

    def report(self) -> Result:
        here, loader = self._scene.here, self._loader
        portals = here.portals if here else ()
        return {
            "count": self.count,
            "failures": self.failures + (loader.failures if loader else 0),
            "portals": [{"to": each.to, "position": each.base.position, "yaw": each.base.yaw} for each in portals],
            "touching": bool(self._crossing.destination),
            "window": loader and loader.report(),
            "preload": self._preloader.report(),
        }

    def _cross(
        self, client: Client, here: StagedPlace, loader: WindowLoader, touched: int | None, feet: Vec3
    ) -> Crossing:
        """Asks the room, once the place of a summons or of the touched portal is ready."""
        if not (opening := loader.opening):
            return Crossing()
        waited = client.time - self._answered_at >= (LOCKED_S if self._locked else REFUSED_S)
        may_ask = loader.ready and waited and not self.turning
        if self._summoned:
            if may_ask:
                self._asked, self._asked_for = client, self._summoned
                client.session.travel(self._summoned)
            return Crossing(self._summoned, loader.fraction, opening.failure) if opening.failure else Crossing()
        if touched is None:
            return Crossing()
        portal = here.portals[touched]
        if may_ask:
            self._asked, self._asked_for, self._turn = client, touched, turn_through(portal, feet)
            client.session.travel(touched)
        return Crossing(portal.title, loader.fraction, opening.failure, self._locked)

    def _step_into(self, opening: Opening) -> None:
        scene, left = self._scene, None
        here = scene.swap()
        if scene.beyond and self._lease:
            left = Opening(scene.beyond.place.name, self._lease, scene, None)
        self.failures += self._loader.failures if self._loader else 0
        self._loader = WindowLoader(here.place.layout, self._content, scene, self._gpu, self._preloader, left)
        self._lease, self._surveyed, self._watching = opening.lease, None, None

    def _arrive(self, character: OwnCharacter, aim: float) -> None:
        here, name = self._scene.here, character.member.place
        assert here is not None and self._loader is not None
        if here.place.name != name and (opening := self._loader.end()):
            self._step_into(opening)
            here = self._scene.here or here
        if self.shown_place:
            by_portal = self._asked and isinstance(self._asked_for, int)
            turn = self._turn if by_portal else character.body[FACING] - aim
            self.count, self.turning, self._crossing = self.count + 1, True, Crossing()
            self._say(Arrived(here.place.layout.title, turn))
        self.shown_place, self._asked, self._locked = name, None, ""
        if self._summoned == name:
            self._summoned = None

    def _look_through(self, client: Client, here: StagedPlace, window: int | None) -> None:
        if window != self._scene.window:
            self._scene.set_window(window)
        # Each Welcome ends the watch, and gives the client a new `here`.
        if (watching := None if window is None else (client, window, client.here)) != self._watching:
            self._watching = watching
            client.watch(window, None if window is None else here.portals[window].to)
