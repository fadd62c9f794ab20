"""Maps keys and buttons to controls. Keys go by their position, whatever letter is on them.

A source is a `KeyboardEvent.code`, or a button such as `mouse:left` or `pad:a`. It is bound to one control at most:
the player's choice comes first, then the world's, then ours.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from ..shared.content.interface import Action
from ..shared.movement.body import FIRST_ACTION, INTERACT, JUMP, RUN

MOUSE, PAD, TOUCH = "mouse:", "pad:", "touch:"
ACTION = "action:"  # Before the name of a world's action, which may also be the name of a control of ours.

Chosen: TypeAlias = Mapping[str, tuple[str, ...]]  # The player's own keys and mouse buttons, by control.


class Control(NamedTuple):
    name: str
    title: str
    keys: tuple[str, ...]  # Mouse buttons too.
    pad: tuple[str, ...] = ()
    bit: int = 0  # Among a command's buttons.
    touch: bool = False


BUILT_IN = (
    Control("forward", "Forward", ("KeyW", "ArrowUp"), ("pad:up",)),
    Control("left", "Left", ("KeyA", "ArrowLeft"), ("pad:left",)),
    Control("back", "Back", ("KeyS", "ArrowDown"), ("pad:down",)),
    Control("right", "Right", ("KeyD", "ArrowRight"), ("pad:right",)),
    Control("run", "Run", ("ShiftLeft", "ShiftRight"), ("pad:ls", "pad:lb"), RUN),
    Control("jump", "Jump", ("Space",), ("pad:a",), JUMP, touch=True),
    Control("interact", "Interact", ("KeyE",), ("pad:x",), INTERACT, touch=True),
    Control("view", "View", ("KeyV",), ("pad:y",)),
    Control("viewpoint", "Next viewpoint", ("KeyC",), ("pad:back",)),
)


class Bindings:
    def __init__(self, actions: Sequence[Action], chosen: Chosen) -> None:
        self._chosen = chosen
        own = [_from_action(action, number) for number, action in enumerate(actions)]
        of_player = {key for control in (*BUILT_IN, *own) for key in chosen.get(control.name, ())}
        of_world = {source for control in own for source in chosen.get(control.name, control.keys) + control.pad}
        self.controls: dict[str, Control] = {}
        self._by_source: dict[str, Control] = {}
        for default in (*BUILT_IN, *own):
            taken = of_player if default.name.startswith(ACTION) else of_player | of_world
            keys = chosen.get(default.name) or (key for key in default.keys if key not in taken)
            control = self.controls[default.name] = default._replace(
                # Keys that were chosen in two worlds may meet in a third.
                keys=tuple(key for key in keys if key not in self._by_source),
                pad=tuple(button for button in default.pad if button not in taken),
            )
            for source in (*control.keys, *control.pad, TOUCH + control.name):
                self._by_source[source] = control

    @property
    def actions(self) -> list[Control]:
        return list(self.controls.values())[len(BUILT_IN) :]

    def control_of(self, source: str) -> Control | None:
        return self._by_source.get(source)

    def choosing(self, name: str, key: str) -> dict[str, tuple[str, ...]]:
        """The player's choices once `key` is bound to `name`. A control that loses it gets the key that `name` had."""
        chosen, had = dict(self._chosen), self.controls[name].keys
        if (other := self.control_of(key)) and other.name != name:
            chosen[other.name] = had[:1] + tuple(kept for kept in other.keys if kept != key)
        # A new key for Forward leaves its arrow alone.
        chosen[name] = (key, *(kept for kept in had[1:] if kept.startswith("Arrow") and kept != key))
        return chosen


def button_bits(actions: Sequence[Action]) -> dict[str, int]:
    """What a test or a debug command can tap, by name."""
    return {"jump": JUMP, "interact": INTERACT} | {each.name: FIRST_ACTION << n for n, each in enumerate(actions)}


def _from_action(action: Action, number: int) -> Control:
    mouse = (MOUSE + action.mouse,) if action.mouse else ()
    pad = (PAD + action.gamepad,) if action.gamepad else ()
    return Control(ACTION + action.name, action.title, action.keys + mouse, pad, FIRST_ACTION << number, action.touch)
