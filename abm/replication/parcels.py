"""Sending a job to other processes, with the user's code as it is in memory now."""

from __future__ import annotations

import functools
import hashlib
import importlib.abc
import importlib.util
import io
import linecache
import marshal
import pickle
import random
import secrets
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import CodeType, FunctionType
from typing import Any

import cloudpickle
import numpy as np

from abm.errors import InputError
from abm.replication.own_code import ModuleSource, imported_sources, own_modules

_THIS_PROCESS = secrets.token_hex(8)
_JOBS_KEPT = 4
_opened: dict[str, Any] = {}
_busy = threading.RLock()


class Parcel:
    """A pickled job. Each process opens it once, so whatever the job compiles there is compiled once."""

    def __init__(self, job: Any) -> None:
        file = io.BytesIO()
        pickler = _Pickler(file)
        try:
            with _busy, _own_code_by_value():
                pickler.dump(job)
        except (pickle.PicklingError, TypeError, ValueError, AttributeError, RuntimeError) as error:
            raise InputError(f"the code uses something that cannot go to workers ({error}); use one worker") from error
        self._pickled, self._sender = file.getvalue(), _THIS_PROCESS
        self._sources, self._lines = pickler.sources, pickler.lines
        self._digest = hashlib.sha256(self._pickled + repr(self._sources).encode()).hexdigest()

    def open(self) -> Any:
        with _busy:
            if self._digest not in _opened:
                if self._sender != _THIS_PROCESS:
                    _IMPORTER.offer(self._sources)
                    # So that tracebacks quote lines of files and notebook cells that are not here.
                    linecache.cache.update({name: (0, None, lines, name) for name, lines in self._lines.items()})
                _opened[self._digest] = pickle.loads(self._pickled)
                for digest in list(_opened)[:-_JOBS_KEPT]:
                    del _opened[digest]
            return _opened[self._digest]


@contextmanager
def _own_code_by_value() -> Iterator[None]:
    already = cloudpickle.list_registry_pickle_by_value()
    modules = {sys.modules[name] for name in own_modules()}
    added = [module for module in modules if module.__name__ in sys.modules and module.__name__ not in already]
    added = list({module.__name__: module for module in added}.values())
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


def global_generator(index: int) -> Any:
    """The generator behind the functions of `random` (0) or `numpy.random` (1)."""
    return (random.random.__self__, np.random.mtrand._rand)[index]  # type: ignore[attr-defined]


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.sources: dict[str, ModuleSource] = {}
        self.lines: dict[str, list[str]] = {}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, random.Random | np.random.RandomState | np.random.Generator):
            for index in (0, 1):
                if value is global_generator(index):  # copies would give every worker the same numbers
                    return global_generator, (index,)
            message = "a random generator made outside the runs is copied to each worker, so runs may repeat each other"
            warnings.warn(message, stacklevel=1)
        if isinstance(value, CodeType):  # cloudpickle drops the file's name, which tracebacks and the engine need
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, functools.cached_property):  # which holds a lock before Python 3.12
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        if isinstance(value, functools._lru_cache_wrapper):  # which is otherwise pickled by name
            if value.__module__ in ("__main__", *cloudpickle.list_registry_pickle_by_value()):
                return _cached, (value.__wrapped__, value.cache_parameters())
        reduced = super().reducer_override(value)
        if reduced is NotImplemented:
            return reduced
        if isinstance(value, FunctionType):
            code = value.__code__
            self.sources |= imported_sources(code, value.__globals__.get("__package__"))
            self.lines[code.co_filename] = linecache.getlines(code.co_filename)
        elif reduced[0].__name__.startswith("_make_skeleton"):
            # Without its tracking id a class is made afresh, and not patched into one that an earlier job uses.
            make, (*arguments, _, extra), *rest = reduced
            return make, (*arguments, None, extra), *rest
        return reduced


def _cached(function: Any, options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.SourceLoader):  # type: ignore[misc]
    """Serves the modules that a job imports only once it is running."""

    def __init__(self) -> None:
        self._sources: dict[str, ModuleSource] = {}

    def offer(self, sources: dict[str, ModuleSource]) -> None:
        for name in [*self._sources, *sources]:
            sys.modules.pop(name, None)
        self._sources = sources
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return importlib.util.spec_from_loader(name, self) if name in self._sources else None

    def get_filename(self, name: str) -> str:
        return self._sources[name].filename

    def get_data(self, path: str) -> bytes:
        for source in self._sources.values():
            if source.filename == path:
                return source.text
        raise FileNotFoundError(path)


_IMPORTER = _Importer()
