"""Digests of a model's code and of parameter values, which are the same in every process.

They follow what the code uses, not the files that hold it. So they work for classes typed into a notebook,
and ignore comments, docstrings and the script that starts the experiment.
"""

from __future__ import annotations

import enum
import functools
import hashlib
import os
import random
import sys
from collections.abc import Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from abm.declarations import nested_code
from abm.fields import Field
from abm.parameters import ModelField
from abm.replication.graphs import plain_tables
from abm.replication.own_code import imported_sources, instructions, is_own

ATOMS = (type(None), bool, int, float, complex, str, bytes)
_DERIVED = {"_kernels", "_agent_classes", "_abc_impl", "_own_fields", "__networkx_cache__"}


def fingerprint(value: Any) -> str:
    """For a class, this covers its own package too, even if that is installed."""
    bases = value.__mro__ if isinstance(value, type) else ()
    walk = _Walk({_package(base.__module__) for base in bases} - {"abm", "mesa", "builtins", "abc", "typing"})
    digest, pending = hashlib.sha256(), [value]
    seen: dict[int, tuple[int, Any]] = {}  # holds each object, so that its id is not used again
    while pending:
        value = pending.pop()
        if type(value) in ATOMS:
            token = repr(value)
        elif id(value) in seen:
            token = f"again {seen[id(value)][0]}"
        else:
            if type(value) not in (tuple, frozenset):
                seen[id(value)] = len(seen), value
            parts = list(walk.parts(value))
            pending += parts
            token = f"{type(value).__name__} of {len(parts)}"
        digest.update(f"{token}\n".encode())
    return digest.hexdigest()[:32]


def is_installed(module: str | None) -> bool:
    file = getattr(sys.modules.get(module or ""), "__file__", None)
    if file is None:
        return (module or "").partition(".")[0] in sys.stdlib_module_names
    return module != "__main__" and not is_own(module or "", file)


def _package(module: str | None) -> str:
    parts = (module or "").split(".")
    return ".".join(parts[:2]) if parts[:2] in (["abm", "models"], ["mesa", "examples"]) else parts[0]


class _Walk:
    def __init__(self, packages: set[str]) -> None:
        self.packages = packages

    def enters(self, module: str | None) -> bool:
        return _package(module) in self.packages or not is_installed(module)

    def parts(self, value: Any) -> Iterator[Any]:
        if isinstance(value, type | FunctionType | BuiltinFunctionType | np.ufunc):
            yield value.__name__
            if isinstance(value, type) and self.enters(value.__module__):
                yield from self.class_parts(value)
            elif isinstance(value, FunctionType) and self.enters(value.__module__):
                yield from self.function_parts(value)
        elif isinstance(value, ModuleType):
            yield value.__name__
        elif isinstance(value, Field | ModelField):
            yield from (value.name, value.kind.description, value.default)
        elif isinstance(value, property):
            yield from (value.fget, value.fset)
        elif isinstance(value, functools.cached_property):
            yield value.func
        elif isinstance(value, classmethod | staticmethod | functools._lru_cache_wrapper):
            yield value.__wrapped__
        elif type(value).__module__.startswith("numba."):
            yield getattr(value, "__wrapped__", None)
        else:
            yield from _data_parts(value)

    def class_parts(self, cls: type) -> Iterator[Any]:
        yield from cls.__bases__
        for name, member in vars(cls).items():
            special = name.startswith("_") and name.endswith("_") and not isinstance(member, FunctionType)
            if not special and name not in _DERIVED:
                yield name, member

    def function_parts(self, function: FunctionType) -> Iterator[Any]:
        code, scope = function.__code__, function.__globals__
        yield from (function.__defaults__, function.__kwdefaults__)
        held = []
        for cell in function.__closure__ or ():
            try:
                held.append(cell.cell_contents)
            except ValueError:  # not assigned yet
                continue
        steps = [step for part in nested_code(code) for step in instructions(part)]
        yield code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        yield tuple((step.opname, None if isinstance(step.argval, CodeType) else step.argval) for step in steps)
        used = dict.fromkeys(step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
        held += [scope[name] for name in used if name in scope and not name.startswith("__")]
        names = dict.fromkeys(name for part in nested_code(code) for name in part.co_names)
        modules = set()
        for value in held:
            yield value
            if isinstance(value, ModuleType) and value not in modules and self.enters(value.__name__):
                modules.add(value)
                held += [vars(value)[name] for name in names if name in vars(value) and not name.startswith("__")]
        yield from (source.text for source in imported_sources(code, scope.get("__package__")).values())


def _data_parts(value: Any) -> Iterator[Any]:
    if type(value) in (tuple, list):
        yield from value
    elif type(value) is dict:
        yield from value.items()
    elif isinstance(value, set | frozenset):
        yield from sorted(value, key=repr)
    elif isinstance(value, enum.Enum):
        yield from (type(value), value.name, value.value)
    elif isinstance(value, np.ndarray | np.generic):
        yield from (str(value.dtype), value.shape)
        yield value.tolist() if value.dtype == object else hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, pd.DataFrame):
        yield value.index.to_numpy()
        yield from ((name, column.to_numpy()) for name, column in value.items())
    elif isinstance(value, pd.Series):
        yield from (value.index.to_numpy(), value.to_numpy())
    elif type(value).__module__.startswith("scipy.") and hasattr(value, "icdf"):  # its state holds caches
        yield repr(value)
    elif isinstance(value, os.PathLike):
        yield os.fspath(value)
    elif not isinstance(value, random.Random | np.random.Generator | np.random.RandomState):
        yield from _pickled_parts(value)


def _pickled_parts(value: Any) -> Iterator[Any]:
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:  # a lock or an open file, say, of which the type is all that can be told
        return
    if isinstance(reduced, str):
        yield reduced
        return
    make, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
    if isinstance(state, dict):
        cached = (name for name in state if isinstance(getattr(type(value), name, None), functools.cached_property))
        skipped = _DERIVED.union(cached, ["__doc__"])
        state = state | {name: repr(table) for name, table in plain_tables(value).items() if name in state}
        state = {name: part for name, part in state.items() if name not in skipped}
    yield from (make, arguments, state or None, *(items or ()), *(pairs or ()))
