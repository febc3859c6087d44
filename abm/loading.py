"""Finding a model class by its shipped name, or in a user's file or module."""

from __future__ import annotations

import hashlib
import importlib
import importlib.util
import linecache
import os
import re
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from abm.errors import InputError, suggest

if TYPE_CHECKING:
    import mesa

_loaded: dict[Path, tuple[bytes, ModuleType]] = {}  # each file's source, and the module made from it
_folders: list[str] = []  # those that this module added to sys.path


def shipped_models() -> dict[str, tuple[str, str, str]]:
    """Each shipped model's module, class and description, by name."""
    return dict(importlib.import_module("abm.models").SHIPPED)


def load_model(name: str | os.PathLike[str]) -> type[mesa.Model]:
    """The class meant by "voter", "town.py:Town", "town.py" (with one model) or "package.module:Town"."""
    text = os.fspath(name)
    if shipped := shipped_models().get(text):
        return _model_in(importlib.import_module(f"abm.models.{shipped[0]}"), shipped[1], text)
    source, class_name = split_class_name(text)
    if source.lower().endswith(".py"):
        return _model_in(_load_file(source), class_name, source)
    if class_name and all(part.isidentifier() for part in source.split(".")) and _origin(source):
        return _model_in(importlib.import_module(source), class_name, source)
    if os.path.isfile(f"{source}.py"):
        raise InputError(f"there is no model {text!r}; did you mean {text.replace(source, f'{source}.py', 1)!r}?")
    raise InputError(f"there is no model {text!r}; {suggest(text, shipped_models())} (your own is FILE.py:Class)")


def split_class_name(text: str) -> tuple[str, str]:
    """The file and the class, which may be empty. No class has a dot or slash, as follows a drive's colon."""
    source, colon, class_name = text.rpartition(":")
    return (source, class_name) if colon and not re.search(r"[./\\]", class_name) else (text, "")


def _model_in(module: ModuleType, class_name: str, source: str) -> type[mesa.Model]:
    import mesa

    from abm.model import Model

    models = {
        name: value
        for name, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, mesa.Model) and value not in (mesa.Model, Model)
    }
    if class_name in models:
        return models[class_name]
    if not models:
        raise InputError(f"{source} has no model; a model is a subclass of abm.Model or mesa.Model")
    if class_name:
        raise InputError(f"{source} has no model {class_name!r}; {suggest(class_name, models)}")
    # A model that the file imports in order to extend it is not the one meant.
    candidates = {name: cls for name, cls in models.items() if cls.__module__ == module.__name__} or models
    *_, last = candidates
    if len(set(candidates.values())) > 1:
        raise InputError(f"{source} has several models ({', '.join(candidates)}); name one, as in {source}:{last}")
    return candidates[last]


def _load_file(given: str) -> ModuleType:
    path = Path(os.path.expanduser(given)).resolve()
    try:
        source = path.read_bytes()
    except FileNotFoundError:
        beside = sorted(file.name for file in path.parent.glob("*.py"))
        hint = f"; {suggest(path.name, beside)}" if beside else ""
        raise InputError(f"there is no file {given}{hint}") from None
    except OSError as error:
        raise InputError(f"cannot read {given}: {error.strerror}") from None
    if path in _loaded and _loaded[path][0] == source:
        return _loaded[path][1]

    # Our own dependencies come first, so that none takes a user's file for an optional import of its own.
    importlib.import_module("abm.model")
    name = _module_name(path)
    module = sys.modules.get(name) if path not in _loaded else None
    _loaded[path] = source, module or _execute(name, path, source)
    return _loaded[path][1]


def _module_name(path: Path) -> str:
    """The name that imports the file, so that siblings and pickles find it; if taken, a private one."""
    parts, root = [path.stem], path.parent
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        parts, root = [root.name, *parts], root.parent
    _make_importable(root)
    _make_importable(path.parent)
    if path.stem.isidentifier() and _origin(".".join(parts)) == path:
        return ".".join(parts)
    stem = re.sub(r"\W", "_", path.stem)
    return f"_{stem}_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"


def _origin(name: str) -> Path | None:
    """The file that importing this name would give."""
    try:
        spec = importlib.util.find_spec(name)
    except ValueError:
        return None
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # the package exists, and an import of its own failed
        return None
    return Path(spec.origin).resolve() if spec and spec.origin else None


def _make_importable(path: Path) -> None:
    """Search this folder after the installed modules, so as to shadow none, but before earlier models'."""
    folder = str(path)
    importlib.invalidate_caches()
    if folder in sys.path and folder not in _folders:
        return
    others = [other for other in _folders if other != folder and other in sys.path]
    _folders[:] = [folder, *others]
    sys.path[:] = [entry for entry in sys.path if entry not in _folders] + _folders
    # Many models keep an agents.py beside them, and each must get its own.
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        is_sibling = "." not in name and os.path.dirname(file) in others and Path(file) not in _loaded
        if is_sibling and PathFinder.find_spec(name, [folder]):
            del sys.modules[name]


def _execute(name: str, path: Path, source: bytes) -> ModuleType:
    # Compiled from the source, because Python's cache misses an edit made within a second of the last.
    code = compile(source, str(path), "exec", dont_inherit=True)
    linecache.checkcache(str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=SourceFileLoader(name, str(path)))
    assert spec is not None
    earlier = sys.modules.get(name)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        exec(code, vars(module))
    except BaseException:
        sys.modules.pop(name, None)
        if earlier is not None:
            sys.modules[name] = earlier
        raise
    return module
