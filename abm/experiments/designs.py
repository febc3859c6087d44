"""The settings that an experiment runs. Each is made when it is asked for, by its position."""

from __future__ import annotations

import hashlib
import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

from abm.errors import InputError
from abm.experiments.columns import RUN_COLUMNS, label
from abm.experiments.fingerprints import ATOMS, fingerprint
from abm.replication.seeds import nth_seed
from abm.running import Constructor

SCENARIO, POINT = "scenario", "point"
MOST_SETTINGS = 10_000_000


def check_settings(count: int) -> None:
    if count > MOST_SETTINGS:
        raise InputError(f"a design can have {MOST_SETTINGS:,} settings, and this one asks for {count:,}")


def described(value: Any) -> Any:
    """A value as JSON, exactly enough to tell it from any other."""
    shown = label(value)
    if type(value) not in ATOMS and not isinstance(shown, int | float):
        return f"{shown} [{fingerprint(value)[:12]}]"
    return shown if not isinstance(shown, float) or math.isfinite(shown) else str(shown)


class Design:
    """`names` are the parameters that vary. `tags` are further columns that name a setting."""

    names: list[str]
    tags: list[str]
    size: int
    shares_seeds = True

    def setting(self, position: int) -> dict[str, Any]:
        """The values of the parameters that vary."""
        raise NotImplementedError

    def labels(self, position: int) -> list[Any]:
        """The setting's cells, under `columns`."""
        raise NotImplementedError

    def identity(self) -> dict[str, Any]:
        """What must stay the same for a stored study to be extended."""
        raise NotImplementedError

    def description(self) -> dict[str, Any]:
        """The whole design, for the manifest."""
        raise NotImplementedError

    def listed_values(self) -> Iterable[Any]:
        return ()

    def spelling(self, position: int) -> str:
        """Text that is the same for the same setting, whichever design it is in."""
        raise NotImplementedError

    def key(self, position: int) -> int:
        return int.from_bytes(hashlib.sha256(self.spelling(position).encode()).digest()[:8], "big") >> 1

    def seed(self, root: int, position: int, replicate: int) -> int:
        if self.shares_seeds:
            return nth_seed(root, "replicates", replicate)
        return nth_seed(root, f"points of replicate {replicate}", position)

    def columns(self) -> list[str]:
        """The headings of `tags` and `names`. A plain Mesa model's parameter may be named like one of ours."""
        taken = (*RUN_COLUMNS, *self.tags)
        return [*self.tags, *(f"{name} (parameter)" if name in taken else name for name in self.names)]


class Crossed(Design):
    """Every combination of one row from each axis. A grid has an axis for each parameter; scenarios are one."""

    def __init__(self, axes: list[list[dict[str, Any]]]) -> None:
        self._axes = axes
        self.size = math.prod(map(len, axes))
        check_settings(self.size)
        self._described = [[{name: described(v) for name, v in row.items()} for row in axis] for axis in axes]
        headings = [name for axis in axes for name in axis[0]]
        for name in {name for name in headings if headings.count(name) > 1}:
            raise InputError(f"{name} is both varied and a column of the scenarios")
        for axis in self._described:
            seen: set[str] = set()
            for row in axis:
                if (spelling := _spelling(row)) in seen:
                    raise InputError(f"{', '.join(f'{k}={v}' for k, v in row.items())} is listed twice")
                seen.add(spelling)
        self.tags = [SCENARIO] if SCENARIO in headings else []
        self.names = [name for name in headings if name != SCENARIO]

    def _pick(self, axes: list[list[dict[str, Any]]], position: int) -> dict[str, Any]:
        picked: dict[str, Any] = {}
        for axis in reversed(axes):
            position, index = divmod(position, len(axis))
            picked |= axis[index]
        return {name: picked[name] for name in (*self.tags, *self.names)}

    def setting(self, position: int) -> dict[str, Any]:
        return {name: value for name, value in self._pick(self._axes, position).items() if name != SCENARIO}

    def labels(self, position: int) -> list[Any]:
        return [label(value) for value in self._pick(self._axes, position).values()]

    def spelling(self, position: int) -> str:
        return _spelling(self._pick(self._described, position))

    def identity(self) -> dict[str, Any]:
        return {"kind": "grid", "varied": sorted([*self.tags, *self.names])}

    def description(self) -> dict[str, Any]:
        return {"kind": "grid", "axes": self._described}

    def listed_values(self) -> Iterable[Any]:
        return (value for axis in self._axes for row in axis for name, value in row.items() if name != SCENARIO)


def _spelling(row: Mapping[str, Any]) -> str:
    # 1 and 1.0 would be one value in the table of results.
    return repr(sorted((k, int(v) if isinstance(v, float) and v.is_integer() else v) for k, v in row.items()))


def grid_axes(constructor: Constructor, vary: Mapping[str, Any]) -> list[list[dict[str, Any]]]:
    lists = []
    for name, values in vary.items():
        parameter = constructor.parameter(name)
        if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
            raise InputError(f"vary takes a list of values for {name}, not {values!r}; one value belongs in fixed")
        ordered = sorted(values, key=repr) if isinstance(values, set | frozenset) else values
        listed = list(itertools.islice(ordered, MOST_SETTINGS + 1))  # they may never end
        if not listed:
            raise InputError(f"vary has no values for {name}")
        if len(listed) > MOST_SETTINGS:
            raise InputError(f"a design can have {MOST_SETTINGS:,} settings, and vary has more values for {name}")
        lists.append((parameter, listed))
    check_settings(math.prod(len(listed) for _, listed in lists))
    return [[{parameter.name: parameter.check(value)} for value in listed] for parameter, listed in lists]
