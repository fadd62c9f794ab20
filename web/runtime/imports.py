"""Finds, before a browser would, each import that the runtime cannot satisfy: those inside functions too."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from importlib.util import resolve_name
from typing import NamedTuple

from .cache import BuildError
from .image import Image
from .recipe.precompile import module_name

JAVASCRIPT_MODULES = frozenset({"js", "pyodide_js", "wayfare_channel", "wayfare_direct", "wayfare_gpu"})


class Reference(NamedTuple):
    line: int
    name: str
    is_module: bool  # If not, it only may be: `np.random` is one that numpy imports on use.


def references(path: str, source: str | bytes) -> list[Reference]:
    try:
        tree = ast.parse(source, path)
    except SyntaxError as error:
        raise BuildError(f"{path}, line {error.lineno}: {error.msg}") from error
    return [Reference(*each) for each in _references(tree, path.rpartition("/")[0].replace("/", "."), {})]


def check_imports(imports: Mapping[str, Iterable[Reference]], image: Image) -> None:
    """Takes the references of each file. Raises BuildError, naming every file, line and module at fault."""
    available = image.present | set(map(module_name, imports))
    faults = [
        f"{path}, line {line}: the browser runtime has no module {name!r}."
        for path in sorted(imports)
        for line, name, is_module in imports[path]
        if (name not in available if is_module else name in image.trimmed)
        and name.partition(".")[0] not in JAVASCRIPT_MODULES
    ]
    if faults:
        raise BuildError("\n".join([*faults, "Do without it, or add it to web/runtime/recipe/exercise.py."]))


def _references(node: ast.AST, package: str, aliases: dict[str, str]) -> Iterator[tuple[int, str, bool]]:
    children: list[ast.AST] = []
    match node:
        case ast.Import():
            for alias in node.names:
                aliases[alias.asname or alias.name] = alias.name
                yield node.lineno, alias.name, True
        case ast.ImportFrom():
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield node.lineno, module, True
            yield from ((node.lineno, f"{module}.{alias.name}", False) for alias in node.names)
        case ast.Attribute(value=ast.Name(id=name)) if name in aliases:
            yield node.lineno, f"{aliases[name]}.{node.attr}", False
        case ast.If(test=ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING")):
            children += node.orelse
        case _:
            children += ast.iter_child_nodes(node)
    for child in children:
        yield from _references(child, package, aliases)
