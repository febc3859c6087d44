"""Python's protocols. Each type registers its own rule for those that it supports."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from abm.engine import types as t
from abm.engine.refusal import Unsupported
from abm.engine.types import Value

if TYPE_CHECKING:
    from abm.engine.emitter import Emitter

F = TypeVar("F", bound=Callable[..., Any])
Rule = Callable[..., Value]


class Protocol:
    """Chooses a rule by the type of the first operand. On None, it raises what `python` does."""

    def __init__(self, refusal: str, python: Callable[..., object] | None = None) -> None:
        self.refusal, self.python = refusal, python
        self.rules: dict[type, Rule] = {}

    def of(self, *classes: type) -> Callable[[F], F]:
        def register(rule: F) -> F:
            self.rules |= dict.fromkeys(classes, rule)
            return rule

        return register

    def __call__(self, e: Emitter, subject: Value, /, *others: Any, **known: Any) -> Value:
        def apply(one: Value) -> Value:
            if one.type == t.NONE and (python := self.python) is not None:
                values = [other for other in others if isinstance(other, Value)]
                return e.fail(lambda *boxed: python(*boxed, **known), one, *values)
            if type(one.type) not in self.rules:
                raise self.refuse(one, **known)
            return self.rules[type(one.type)](e, one, *others, **known)

        return e.split(apply, subject)

    def refuse(self, subject: Value, **known: Any) -> Unsupported:
        return Unsupported(self.refusal.format(subject.type, **known))


truth = Protocol("tests the truth of {}")
length = Protocol("needs the length of {}", len)
# With an index that is known to be in range. A type with `length` and `element` can be looped over.
element = Protocol("loops over {}")
get_item = Protocol("indexes {}", operator.getitem)
set_item = Protocol("assigns to an item of {}", operator.setitem)
get_attribute = Protocol("uses the attribute {name} of {}", lambda subject, name: getattr(subject, name))
set_attribute = Protocol("sets the attribute {name} of {}", lambda subject, new, name: setattr(subject, name, new))
call = Protocol("calls {}", lambda subject: subject())  # takes a list of arguments and a dict of keywords

# By the identity of a function or class, the rule that stands in for calling it.
_CALLEES: dict[int, Rule] = {}


def implements(*callees: Any) -> Callable[[F], F]:
    def register(rule: F) -> F:
        _CALLEES.update(dict.fromkeys(map(id, callees), rule))
        return rule

    return register


def rule_for(callee: Any) -> Rule | None:
    return _CALLEES.get(id(callee))


def run(e: Emitter, function: Any, *arguments: Value, **keywords: Value) -> Value:
    """Call a Python function from a rule."""
    return call(e, t.known(function), list(arguments), keywords)
