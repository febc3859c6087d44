"""A function as the engine sees it."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from functools import cached_property
from types import CodeType, FunctionType

from abm.engine.refusal import Place
from abm.engine.sources import is_framework


@dataclass(frozen=True)
class Source:
    """`code` is that of `function`, or is nested in it and takes what it captures as further arguments."""

    function: FunctionType
    code: CodeType
    quiet: bool = False  # compiled to report that a check failed, and not how; see `speculation`

    @cached_property
    def nested(self) -> bool:
        return self.code is not self.function.__code__

    @cached_property
    def checked(self) -> bool:
        return not getattr(self.function, "unchecked", False)

    @property
    def rare(self) -> bool:
        return getattr(self.function, "rare", False) and not self.nested

    @cached_property
    def users(self) -> bool:
        return not is_framework(self.code.co_filename)

    @property
    def schedules(self) -> bool:
        return (self.function.__module__ or "").startswith("abm.schedulers.")

    @property
    def generates(self) -> bool:
        return bool(self.code.co_flags & inspect.CO_GENERATOR)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        code = self.code
        starred = bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
        return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred]

    def place(self, line: int) -> Place:
        name = self.function.__code__.co_qualname.rpartition("<locals>.")[2]
        return Place(self.code.co_filename, line or self.code.co_firstlineno, name)
