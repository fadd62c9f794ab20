"""`[actions]`, `[items]` and `[ui]` become what the page is told. No two actions share a key or a button."""

from collections.abc import Iterator
from string import ascii_uppercase, digits

from ....shared.content import interface
from ....shared.content.interface import GAMEPAD_BUTTONS, Interface, title_of
from ..description.tables import Action
from ..description.toml_spans import Key
from ..description.world import World
from ..mistakes import Mistake, Mistakes, Where, suggest

_SIGNS = "`-=[]\\;',./"
_SIGN_CODES = "Backquote Minus Equal BracketLeft BracketRight Backslash Semicolon Quote Comma Period Slash"
_NAMED = "Space Enter Escape Tab Backspace Delete Insert Home End PageUp PageDown CapsLock IntlBackslash"
_NUMPAD = (*digits, "Add", "Subtract", "Multiply", "Divide", "Decimal", "Enter")
_PAIRS = {"Shift": "Shift", "Control": "Control", "Ctrl": "Control", "Alt": "Alt", "Meta": "Meta"}
_ARROWS = ("Up", "Down", "Left", "Right")
# From what people call a key, on a US keyboard, to its values of KeyboardEvent.code.
_SHORT = {
    **{letter: (f"Key{letter}",) for letter in ascii_uppercase},
    **{digit: (f"Digit{digit}",) for digit in digits},
    **{sign: (code,) for sign, code in zip(_SIGNS, _SIGN_CODES.split(), strict=True)},
    **{name: (name,) for name in (*_NAMED.split(), *(f"F{n}" for n in range(1, 13)), *(f"Numpad{n}" for n in _NUMPAD))},
    **{name: (f"{code}Left", f"{code}Right") for name, code in _PAIRS.items()},
    **{way: (f"Arrow{way}",) for way in _ARROWS},
    "Esc": ("Escape",),
    "Return": ("Enter",),
}
KEYS = _SHORT | {code: (code,) for codes in _SHORT.values() for code in codes}
_BY_LOWER_CASE = {name.lower(): codes for name, codes in KEYS.items()}
_BUILT_IN_KEYS = {
    "moving": ("W", "A", "S", "D", *_ARROWS),
    "jumping": ("Space",),
    "running": ("Shift",),
    "interacting": ("E",),
    "changing the view": ("V",),
    "chat": ("Enter", "/"),
    "the menu": ("Escape",),
    "the list of players": ("P",),
    "freeing the pointer": ("Tab",),
    "the browser's shortcuts, such as Ctrl+W, which closes the tab": ("Ctrl", "Alt", "Meta"),
    "debugging": ("F2",),
}
BUILT_IN = {("key", code): use for use, names in _BUILT_IN_KEYS.items() for name in names for code in KEYS[name]} | {
    ("gamepad", "a"): "jumping",
    ("gamepad", "x"): "interacting",
    ("gamepad", "ls"): "running",
    ("gamepad", "start"): "the menu",
}


def make_interface(world: World, root: Where, mistakes: Mistakes) -> Interface:
    uses, actions = dict(BUILT_IN), []
    for name, written in world.actions.items():
        action, where = Action(key=written) if isinstance(written, str) else written, root.at("actions", name)
        bound: dict[str, list[str]] = {"key": [], "mouse": [], "gamepad": []}
        for key, word in _bindings(action):
            device, use = str(key[0]), f"the action {name!r}"
            with mistakes.gather(where if isinstance(written, str) else where.at(*key)):
                for code in _codes(device, word):
                    if uses.setdefault((device, code), use) != use:
                        raise Mistake(f"{word!r} is already for {uses[device, code]}", "Choose another")
                    bound[device].append(code)
        if not action.touch and not any(_bindings(action)):
            mistakes.add(where, Mistake("nothing can start it", "Give it a key, a mouse button or a gamepad button"))
        keys, mouse, gamepad = tuple(dict.fromkeys(bound["key"])), "".join(bound["mouse"]), "".join(bound["gamepad"])
        actions.append(interface.Action(name, action.title or title_of(name), keys, mouse, gamepad, action.touch))
    items = (interface.Item(name, it.title or title_of(name), it.icon, it.shown) for name, it in world.items.items())
    return Interface(tuple(actions), tuple(items), world.ui)


def _bindings(action: Action) -> Iterator[tuple[Key, str]]:
    if isinstance(action.key, str):
        yield ("key",), action.key
    else:
        yield from ((("key", number), word) for number, word in enumerate(action.key, 1))
    if action.mouse:
        yield ("mouse",), action.mouse
    if action.gamepad:
        yield ("gamepad",), action.gamepad


def _codes(device: str, word: str) -> tuple[str, ...]:
    if device == "key":
        if word.lower() not in _BY_LOWER_CASE:
            raise Mistake(f"there is no key named {word!r}", suggest(word, KEYS))
        return _BY_LOWER_CASE[word.lower()]
    if device == "gamepad" and word.lower() not in GAMEPAD_BUTTONS:
        raise Mistake(f"a gamepad has no button named {word!r}", suggest(word, GAMEPAD_BUTTONS))
    return (word.lower(),)
