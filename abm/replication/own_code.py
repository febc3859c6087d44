"""Finding the user's own modules, which a worker may lack or hold in an older form."""

import dis
import functools
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from abm.declarations import nested_code
from abm.engine.sources import is_library


class ModuleSource(NamedTuple):
    filename: str
    text: bytes


def is_own(name: str, filename: object) -> bool:
    """Whether a module is Python source that is not installed."""
    ours = name.partition(".")[0] == "abm"
    return isinstance(filename, str) and filename.endswith(".py") and not ours and not is_library(filename)


def own_modules() -> list[str]:
    """The loaded ones. A package with a compiled part counts as installed."""
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    compiled = {name.partition(".")[0] for name, file in files.items() if str(file).endswith((".so", ".pyd"))}
    return [name for name, file in files.items() if name.partition(".")[0] not in compiled and is_own(name, file)]


@functools.lru_cache(maxsize=4096)
def instructions(code: CodeType) -> tuple[dis.Instruction, ...]:
    """Reading them would be most of the cost of starting an experiment."""
    return tuple(dis.get_instructions(code))


def imported_sources(code: CodeType, package: str | None) -> dict[str, ModuleSource]:
    """The own modules that this code imports when it runs, and those that they import in turn."""
    found: dict[str, ModuleSource] = {}
    pending = list(_imports(code, package))
    for name in pending:
        parent = name.rpartition(".")[0]
        if name in found or (parent and parent not in found):
            continue
        try:
            spec = importlib.util.find_spec(name)
        except (ImportError, ValueError):  # a name within a module
            continue
        if spec and spec.origin and is_own(name, spec.origin):
            found[name] = source = ModuleSource(spec.origin, Path(spec.origin).read_bytes())
            pending += _imports(compile(source.text, source.filename, "exec"), spec.parent)
    return found


def _imports(code: CodeType, package: str | None) -> Iterator[str]:
    """Names that may be modules, each after its package."""
    for part in nested_code(code):
        steps = [step for step in instructions(part) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME" and (package or not level.argval):
                path = importlib.util.resolve_name("." * level.argval + step.argval, package).split(".")
                yield from (".".join(path[: i + 1]) for i in range(len(path)))
                yield from (".".join([*path, member]) for member in members.argval or ())
