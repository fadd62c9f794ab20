"""Warns of conditions that nothing can meet. Items and states are not declared, so typos show only so."""

from collections.abc import Collection, Iterable, Iterator

from ....shared.rules.script import Script
from ..mistakes import Where, suggest
from .tables import Conditional, as_dict


def unmet_conditions(
    tables: Iterable[tuple[Conditional, Where]], script: Script, words: Collection[str]
) -> Iterator[str]:
    """A warning for each name that a condition asks for, which no reaction gives and the rules never name."""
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
