"""Reads the rules and the modules that they import. It parses them, and never runs them."""

import ast
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib.util import decode_source
from pathlib import Path, PurePosixPath

from ....shared.rules.script import RULES_FILE
from ...errors import UserError
from ..folder import Folder
from ..mistakes import Mistake, Mistakes, Source, Where, blame

MAX_SOURCE_BYTES = 4 * 2**20  # Of each module.
MAX_MODULES = 1000


@dataclass(slots=True)
class RulesSource:
    sources: dict[str, str] = field(default_factory=dict)  # By path within the world's folder.
    words: set[str] = field(default_factory=set)  # Every string literal.
    swung: set[str] = field(default_factory=set)  # The literals that name a part in a call of `swing`.


def read_code(
    folder: Folder | None, given: Mapping[str, str], mistakes: Mistakes, first: str = RULES_FILE
) -> RulesSource:
    """A module is looked up in `given`, then in the folder. One that neither has is the standard library's or pip's."""
    code, pending, tried = RulesSource(), [first], {first}
    while pending:
        name = pending.pop()
        if name not in given and not (folder and folder.has(name)):
            continue
        path = folder.root / name if folder else Path(name)
        with mistakes.gather(Where(Source(path))):
            if len(code.sources) == MAX_MODULES:
                raise Mistake(f"the rules import over {MAX_MODULES:,} modules of the folder", "Install some with pip")
            code.sources[name], tree = _parse(path, given[name] if name in given or not folder else folder)
            for node in ast.walk(tree):
                _note(node, code)
                found = [file for file in _imported(node, name) if file not in tried]
                tried.update(found)
                pending += found
    code.sources = dict(sorted(code.sources.items()))
    return code


def _parse(path: Path, source: str | Folder) -> tuple[str, ast.Module]:
    """The text and the tree of a module, which is read from `source` if that is its folder."""
    try:
        if isinstance(source, Folder):
            with blame(path):
                source = decode_source(source.read(path.relative_to(source.root).as_posix(), MAX_SOURCE_BYTES))
        with warnings.catch_warnings(action="ignore"):  # Whoever runs it hears of those.
            tree = ast.parse(source, path)
            compile(tree, path, "exec", dont_inherit=True)  # A misplaced `return` is found only here.
    except SyntaxError as error:
        line = f":{error.lineno}" if error.lineno else ""
        raise UserError(f"{path}{line}: {type(error).__name__}: {error.msg}. Correct that line.") from error
    except (ValueError, LookupError, RecursionError, MemoryError) as error:
        raise UserError(f"{path}: Python cannot read it ({error}). Save it as Python source in UTF-8.") from error
    return source, tree


def _note(node: ast.AST, code: RulesSource) -> None:
    match node:
        case ast.Constant(value=str(word)):
            code.words.add(word)
        case (
            ast.Call(func=ast.Attribute(attr="swing"), args=arguments, keywords=keywords)
            | ast.Call(args=[_, ast.Attribute(attr="swing"), *arguments], keywords=keywords)
        ):  # Now, or as a timer.
            for part in (*arguments[:1], *(each.value for each in keywords if each.arg == "part")):
                choices = (each.value for each in ast.walk(part) if isinstance(each, ast.Constant))
                code.swung.update(choice for choice in choices if isinstance(choice, str))


def _imported(node: ast.AST, importer: str) -> Iterator[str]:
    """Every file that the statement may run, if it is an import."""
    match node:
        case ast.Import(names=names):
            modules = [each.name.split(".") for each in names]
        case ast.ImportFrom(module=module, names=names, level=level):
            start = PurePosixPath(importer).parts[:-level] if level else ()
            modules = [[*start, *(module.split(".") if module else ()), each.name] for each in names]
        case _:
            return
    for parts in modules:
        for length in range(1, len(parts) + (parts[-1] != "*")):
            stem = "/".join(parts[:length])
            yield from (f"{stem}.py", f"{stem}/__init__.py")
