"""Items and states need no declaration, so a slip in a name shows only as a condition that nothing can meet."""

from collections.abc import Collection, Iterable, Iterator

from ....shared.rules.script import Script
from ..mistakes import Where, suggest
from ..places.things import as_dict
from .tables import Conditional


def unmet_conditions(
    tables: Iterable[tuple[Conditional, Where]], script: Script, words: Collection[str]
) -> Iterator[str]:
    """A warning for each name that a condition asks for, no reaction gives, and the rules do not spell out."""
    blueprints = [*script.kinds.values(), *(each for place in script.things.values() for each in place)]
    reactions = [reaction for each in blueprints for reaction in (each.on_touch, each.on_interact) if reaction]
    items = dict.fromkeys(name for reaction in reactions for name in reaction.give)
    states = dict.fromkeys(name for reaction in reactions for name in reaction.set)
    told = set()
    for table, where in tables:
        for key, supply, lack in (("has", items, "gives"), ("take", items, "gives"), ("when", states, "sets")):
            for name, wanted in as_dict(getattr(table, key, ()), True).items():
                if wanted and name not in supply and name not in words and (lack, name) not in told:
                    told.add((lack, name))
                    nearest = suggest(name, supply)
                    remedy = nearest if nearest.endswith("?") else "Add a pickup, a reaction or a rule that does."
                    yield f"{where.at(key)}: nothing {lack} {name!r}. {remedy}"
