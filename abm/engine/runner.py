"""Choosing the engine, and finding or making the compiled code for a model."""

from __future__ import annotations

import warnings
from collections import defaultdict
from typing import TYPE_CHECKING, Any

from abm.engine.slices import run_slice
from abm.errors import CompileError, InterpretedWarning, ParameterError

if TYPE_CHECKING:
    from abm.engine.kernel import Kernel, Link
    from abm.model import Model

ENGINES = ("auto", "compiled", "python")
_MOST_IN_A_ROW = 8  # compilations that each served one call, after which interpreting is surely quicker
_KERNELS_KEPT = 32  # for each class of model


class Runner:
    """Runs drivers: schedulers and sweeps, which have a `budget` of activations and a `_run` method."""

    def __init__(self, model: Model, engine: str) -> None:
        if engine not in ENGINES:
            raise ParameterError(f"engine must be one of {', '.join(ENGINES)}, not {engine!r}")
        self.model, self.engine = model, engine
        self._links: dict[Any, Link] = {}
        self._noticed: set[str] = set()
        self._compiled_in_a_row: defaultdict[Any, int] = defaultdict(int)

    def __reduce__(self) -> tuple[Any, ...]:
        return Runner, (None, self.engine), {"model": self.model, "_noticed": self._noticed}

    def engine_in_use(self) -> str:
        if self.engine != "python" and (driver := self.model._driver()) is not None:
            self._link(driver)
        if not self._links:  # its own `step` has not run yet, or hands nothing to the engine
            return "compiled" if self.engine == "compiled" and not self.model.time else "python"
        return "python" if any(link.kernel.refusal for link in self._links.values()) else "compiled"

    def run(self, driver: Any) -> int:
        """Run one slice. Returns why it ended."""
        for space in self.model._population.spaces:
            if space.layer_colors:
                space._adopt_layers()
        link = None if self.engine == "python" else self._link(driver)
        return run_slice(driver) if link is None or link.kernel.refusal else link.run()

    def _link(self, driver: Any) -> Link | None:
        """The link for this driver, loaded with the model's present state; None once compiling is given up."""
        key = _key(driver)
        link = self._links.get(key)
        if link is not None and link.kernel.transfer.code_is_unchanged() and link.load(driver):
            self._compiled_in_a_row[key] = 0
        elif self._compiled_in_a_row[key] >= _MOST_IN_A_ROW and self.engine == "auto":
            self.engine, self._links = "python", {}
            self._notify("a global or attribute that the rules use changes its form at every step")
            return None
        else:
            link = self._links[key] = self._new_link(driver)
        if (refusal := link.kernel.refusal) is not None:
            if self.engine == "compiled":
                raise CompileError(f"{refusal}. That does not compile; engine='auto' runs it interpreted")
            self._notify(refusal)
        return link

    def _notify(self, cause: str) -> None:
        message = f"{cause}. That does not compile, so {type(self.model).__name__} runs interpreted"
        if message not in self._noticed:
            self._noticed.add(message)
            warnings.warn(message, InterpretedWarning, stacklevel=1)

    def _new_link(self, driver: Any) -> Link:
        kernels = _kernels_of(type(self.model))
        for kernel in reversed(kernels):
            if kernel.transfer.code_is_unchanged() and (link := kernel.link(self.model)).load(driver):
                return link
        # Imported here, so that interpreted runs never wait for Numba.
        from abm.engine.program import compile_kernel

        kernels.append(kernel := compile_kernel(self.model, driver))
        self._compiled_in_a_row[_key(driver)] += 1
        del kernels[:-_KERNELS_KEPT]
        link = kernel.link(self.model)
        if not link.load(driver) and kernel.refusal is None:
            raise RuntimeError("the model does not match the code that was just compiled for it")
        return link


def _key(driver: Any) -> Any:
    return type(driver), getattr(driver, "action", None)


class _Kernels(list["Kernel"]):
    def __reduce__(self) -> tuple[Any, ...]:
        return _Kernels, ()  # a class that is sent to another process leaves its machine code behind


def _kernels_of(model_class: type) -> list[Kernel]:
    if "_kernels" not in vars(model_class):
        model_class._kernels = _Kernels()  # type: ignore[attr-defined]
    return vars(model_class)["_kernels"]  # type: ignore[no-any-return]
