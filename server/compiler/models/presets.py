"""What `[models]` says of each model. A kit's files differ, so a pattern that finds nothing gives only a warning."""

import posixpath
from collections.abc import Collection, Iterator, Mapping

from msgspec import structs

from ..description.world import Avatar, Object, Preset
from ..mistakes import Where, suggest
from .variants import is_named


class Presets:
    def __init__(self, tables: Mapping[str, Preset], where: Where) -> None:
        self._tables = tables
        self._where = where
        self._merged: dict[str, Preset] = {}

    def of(self, item: Object | Avatar) -> Preset:
        """The tables that match its model, one over another, less what it says for itself."""
        if item.model is None:
            return Preset()
        if item.model not in self._merged:
            keys: dict[str, object] = {}
            for pattern, table in self._tables.items():
                if _matches(item.model, pattern):
                    if table.collider:
                        keys.pop("colliders", None)
                    keys |= {key: value for key, value in structs.asdict(table).items() if value is not None}
            self._merged[item.model] = structs.replace(Preset(), **keys)
        preset = self._merged[item.model]
        if item.hide is not None or item.only:
            preset = structs.replace(preset, hide=None)
        if isinstance(item, Avatar):
            return Preset(hide=preset.hide)
        return structs.replace(preset, collider=None, colliders=None) if item.collider else preset

    def warnings(self, parts: Mapping[str, Collection[str]]) -> Iterator[str]:
        """`parts` has the names of each model's nodes."""
        for pattern, table in self._tables.items():
            where = self._where.at(pattern)
            models = [model for model in self._merged if _matches(model, pattern)]
            if not models:
                remedy = suggest(pattern, [*self._merged, *map(_file_name, self._merged)])
                yield f"{where}: no object has such a model. {remedy}"
                continue
            names = dict.fromkeys(name for model in models for name in parts[model])
            wanted = [(where.at("hide", number), part) for number, part in enumerate(table.hide or (), 1)]
            for label, part in (*wanted, *((where.at("colliders", part), part) for part in table.colliders or ())):
                if not any(is_named(name, part) for name in names):
                    yield f"{label}: none of these models has a part named {part!r}. {suggest(part, names)}"


def _matches(model: str, pattern: str) -> bool:
    return is_named(_path(model), _path(pattern)) or is_named(_file_name(model), pattern)


def _path(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/"))


def _file_name(model: str) -> str:
    return posixpath.basename(_path(model))
