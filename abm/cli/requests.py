"""What `abm experiment` is asked to do, from its options and from a TOML file."""

from __future__ import annotations

import math
import os
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abm.errors import InputError, suggest
from abm.loading import split_class_name

if TYPE_CHECKING:
    from abm.parameters import Parameter
    from abm.running import Constructor

_FORMS = {
    "str": ((str,), "text"),
    "int": ((int,), "a whole number"),
    "float": ((int, float), "a number"),
    "bool": ((bool,), "true or false"),
    "dict": ((dict,), "a table"),
}


@dataclass
class Request:
    """Each field is an option, and a key of the file. Text in the tables is read as on the command line."""

    model: str = ""
    vary: dict[str, Any] = field(default_factory=dict)
    set: dict[str, Any] = field(default_factory=dict)
    precision: dict[str, Any] = field(default_factory=dict)
    scenarios: Any = None
    sample: str | None = None
    points: int | None = None
    until: float | None = None
    every: float | None = None
    no_series: bool = False
    replicates: int | None = None
    max_replicates: int | None = None
    seed: int | None = None
    engine: str | None = None
    workers: int | None = None
    cluster: str | None = None
    out: str | None = None
    retry_failed: bool = False
    summary: str | None = None
    plot: str | None = None
    bands: str | None = None

    def amend(self, **options: Any) -> None:
        """Options that were given take the place of the file's."""
        if options.get("workers") or options.get("cluster"):
            self.workers = self.cluster = None
        for name in options.get("set", {}):
            self.vary.pop(name, None)
        for name in options.get("vary", {}):
            self.set.pop(name, None)
        for name, value in options.items():
            if isinstance(value, dict):
                getattr(self, name).update(value)
            elif value is not None and value is not False:
                setattr(self, name, value)

    def arguments(self, constructor: Constructor) -> dict[str, Any]:
        """The keywords for `abm.experiment`."""
        from abm.experiments.designs import check_settings
        from abm.experiments.sampling import SAMPLES
        from abm.parameters import parse_literal

        for name in {"seed", "rng"}.intersection([*self.set, *self.vary]):
            raise InputError(f"{name} is not a parameter; use --seed and --replicates")
        if (self.sample is None) != (self.points is None):
            raise InputError("--sample and --points go together, as in --sample latin --points 100")
        if self.sample is not None and self.sample not in SAMPLES:
            raise InputError(f"there is no sample {self.sample!r}; {suggest(self.sample, SAMPLES)}")
        if self.no_series and self.every is not None:
            raise InputError("give --every or --no-series, not both")
        varied = [(constructor.parameter(name), given) for name, given in self.vary.items()]
        if self.sample is None:
            check_settings(math.prod(_count(*each) for each in varied))  # before millions of values are made
        read = _values if self.sample is None else _range
        vary = {parameter.name: read(parameter, given) for parameter, given in varied}
        arguments = {
            "vary": vary if self.sample is None else SAMPLES[self.sample](vary, self.points or 0),
            "fixed": {name: _value(constructor.parameter(name), given) for name, given in self.set.items()},
            "precision": {name: parse_literal(str(given)) for name, given in self.precision.items()},
            "rng": self.seed,
            "executor": self.cluster,
        }
        for name in ("scenarios", "until", "every", "replicates", "max_replicates", "engine", "workers", "out"):
            if getattr(self, name) is not None:
                arguments[name] = getattr(self, name)
        # Series that nothing keeps or draws can cost many times the runs themselves.
        if self.no_series or (self.every is None and self.out is None and self.bands is None):
            arguments["every"] = None
        return arguments | {"retry_failed": self.retry_failed}


def read_request(given: str) -> Request:
    """The file's own paths start from its folder."""
    path = Path(os.path.expanduser(given))
    try:
        entries = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {given}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{given} is not UTF-8 TOML: {error}") from None
    known = {each.name: str(each.type).partition("[")[0].partition(" ")[0] for each in fields(Request)}
    request = Request()
    for key, value in entries.items():
        if (name := key.replace("-", "_")) not in known:
            raise InputError(f"{given}: there is no key {key!r}; {suggest(name, known)}")
        types, form = _FORMS.get(known[name], ((str, list), "a file, or an array of tables"))
        if type(value) not in types:
            raise InputError(f"{given}: {key} must be {form}, not {value!r}")
        is_model_file = name == "model" and split_class_name(value)[0].lower().endswith(".py")
        if is_model_file or (name in ("scenarios", "out", "summary", "plot", "bands") and isinstance(value, str)):
            value = str(path.parent / os.path.expanduser(value))
        setattr(request, name, value)
    if not request.model:
        raise InputError(f'{given} names no model; add a line such as model = "voter"')
    return request


def _value(parameter: Parameter, given: Any) -> Any:
    return parameter.parse(given) if isinstance(given, str) else given


def _values(parameter: Parameter, given: Any) -> list[Any]:
    """A list, text such as `a,b,c`, or `first:last:step`."""
    if not isinstance(given, str):
        return [_value(parameter, each) for each in (given if isinstance(given, list) else [given])]
    values = []
    for text in _split_at_commas(given):
        if not text:
            raise InputError(f"--vary {parameter.name}={given} has an empty value")
        values += [parameter.parse(each) for each in _steps(parameter, text)[1]]
    return values


def _count(parameter: Parameter, given: Any) -> int:
    if not isinstance(given, str):
        return len(given) if isinstance(given, list) else 1
    return sum(_steps(parameter, text)[0] for text in _split_at_commas(given))


def _split_at_commas(text: str) -> list[str]:
    """Those inside brackets belong to a value."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts]


def _steps(parameter: Parameter, text: str) -> tuple[int, Iterable[str]]:
    """How many values this text stands for, and those values."""
    try:
        numbers = [Decimal(part) for part in text.split(":")]  # decimal, so that 0.1 + 0.2 is 0.3
    except ArithmeticError:
        return 1, [text]
    if len(numbers) == 1 or isinstance(parameter.default, str):
        return 1, [text]
    if len(numbers) != 3 or not all(number.is_finite() and math.isfinite(number) for number in numbers):
        raise InputError(f"--vary {parameter.name}={text} needs a step, as in 0:1:0.25, or else --sample")
    first, last, step = numbers
    if not float(step) or (last - first) / step < 0:
        raise InputError(f"--vary {parameter.name}={text} does not get from {first} to {last} in steps of {step}")
    count = int((last - first) / step) + 1
    return count, (str(first + i * step) for i in range(count))


def _range(parameter: Parameter, given: Any) -> Any:
    ends = given.split(":") if isinstance(given, str) else given
    if not isinstance(ends, list) or len(ends) != 2:
        raise InputError(f"with --sample, --vary takes a range, as in {parameter.name}=1:5; not {given!r}")
    return tuple(_value(parameter, end) for end in ends)
