"""Priors written as text. It is parsed, never run."""

from __future__ import annotations

import ast
import math
from typing import TYPE_CHECKING, Any

from abm.errors import InputError, suggest

if TYPE_CHECKING:
    from abm.parameters import Parameter

_LONGEST = 200


def parse_prior(parameter: Parameter, text: str) -> Any:
    """`LOW:HIGH` for a uniform prior, or one of SciPy's distributions, as in `lognorm(0.5, scale=2)`."""
    from scipy import stats

    given = f"--prior {parameter.name}={text[:_LONGEST]}"
    if ":" in text and "(" not in text:
        return _uniform(parameter, text, given)
    name, arguments, keywords = _call(text, given)
    families = {
        key: each for key, each in vars(stats).items() if isinstance(each, stats.rv_continuous | stats.rv_discrete)
    }
    if name not in families:
        hint = suggest(name, families)
        raise InputError(f"{given}: SciPy has no distribution {name!r}" + f"; {hint}" * hint.startswith("did"))
    if name == "uniform" and len(arguments) == 2 and arguments[0] != 0:
        low, second = arguments
        raise InputError(f"{given} would run from {low:g} to {low + second:g}; for a range, write LOW:HIGH")
    family = families[name]
    try:
        return family(*arguments, **keywords)
    except TypeError:
        takes = [*filter(None, [family.shapes]), "loc=0", *(["scale=1"] * isinstance(family, stats.rv_continuous))]
        raise InputError(f"{given}: its form is {name}({', '.join(takes)})") from None


def _uniform(parameter: Parameter, text: str, given: str) -> Any:
    from scipy import stats

    from abm.parameters import parse_literal

    ends = [parse_literal(end.strip()) for end in text[:_LONGEST].split(":")]
    if not (len(ends) == 2 and all(map(_is_number, ends)) and ends[0] < ends[1]):
        raise InputError(f"{given}: a range is two numbers, the lower first, as in 0:1")
    low, high = ends
    if parameter.is_whole_between(low, high):
        if low % 1 or high % 1 or max(-low, high) > 2**53:
            raise InputError(
                f"{given}: {parameter.name} is a whole number, so the ends must be too, of up to 15 digits"
            )
        return stats.randint(int(low), int(high) + 1)
    return stats.uniform(float(low), float(high) - low)


def _call(text: str, given: str) -> tuple[str, list[float], dict[str, float]]:
    refusal = InputError(f"{given}: write LOW:HIGH, or a SciPy distribution of plain numbers, such as norm(0, 1)")
    try:
        call = ast.parse(text.strip().removeprefix("scipy.").removeprefix("stats.")[:_LONGEST], mode="eval").body
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and len(text) <= _LONGEST):
            raise refusal
        arguments = [ast.literal_eval(argument) for argument in call.args]
        keywords = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
    except (SyntaxError, ValueError, TypeError):
        raise refusal from None
    if not all(map(_is_number, [*arguments, *keywords.values()])):
        raise refusal
    return call.func.id, arguments, keywords


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)
