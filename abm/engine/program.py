"""Compiling a scheduler's `_run`, and all that it reaches, into one function."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba.core import compiler, targetconfig
from numba.core.compiler_lock import global_compiler_lock

from abm.engine import host
from abm.engine import types as t
from abm.engine.effects import Effects, tell_regions_apart
from abm.engine.emitter import Emitter
from abm.engine.inference import Specialization, Widen
from abm.engine.kernel import Kernel, Site
from abm.engine.layout import Layout, NewClass
from abm.engine.lowering import Lowering, call_lowered, describe, target
from abm.engine.refusal import Place, Unsupported
from abm.engine.slices import run_slice
from abm.engine.source import Source
from abm.engine.translation import translate
from abm.engine.types import I64, Value

if TYPE_CHECKING:
    from abm.model import Model

_DEEPEST_CALLS = 48
_serial = itertools.count()
_translations: dict[Source, Any] = {}  # of the framework's functions, which every model uses


def compile_kernel(model: Model, driver: Any) -> Kernel:
    """The compiled form of `run_slice(driver)`, or a kernel that records why there is none."""
    with global_compiler_lock, targetconfig.ConfigStack().enter(compiler.Flags()):
        while True:
            program = Program(model, driver)
            try:
                return program.build()
            except NewClass as found:
                model._population.enrol(found.cls)
            except Unsupported as refusal:
                program.layout.plan.snapshots.clear()  # or a rule that changes a global would be tried at every step
                return Kernel(program.layout.finish(), refusal=refusal.describe())
            except Exception as error:  # a fault of ours or Numba's should not stop a model that Python can run
                cause = f"meets a fault in abm's engine ({type(error).__name__}: {error!s:.200})"
                return Kernel(program.layout.finish(), refusal=program.describe_fault(cause))


class Program:
    def __init__(self, model: Model, driver: Any) -> None:
        self.layout = Layout(model, driver)
        self.library = target().codegen().create_library(f"abm{next(_serial)}")
        self.module = self.library.create_ir_module(self.library.name)
        self.tracer = host.define_tracer(self.module)
        self.sites: list[Site] = []
        self.places: dict[Place, int] = {}
        self.borrowed: list[Callable[..., Any]] = []
        self.effects: dict[Specialization, Effects] = {}
        self._translations: dict[Source, Any] = {}
        self._typed: dict[tuple[Source, tuple[t.Type, ...]], Specialization | Unsupported] = {}
        self._typing: list[Specialization] = []
        self._unwound: list[Place] = []  # the functions that an unexpected error has left
        self._lowered: dict[Specialization, Any] = {}

    def build(self) -> Kernel:
        driver = self.layout.driver
        root = self.specialize(self.source_of(run_slice), (driver,))  # type: ignore[arg-type]
        callee = self._lower(root)

        def call(builder: Any, memory: Any) -> tuple[Any, Any]:
            status, result = call_lowered(builder, callee, root, memory, [t.nothing(driver).ir])
            return status, result if root.result == t.INT else I64(0)

        entry = f"{self.library.name}.entry"
        host.define_entry(self.module, entry, call)
        # Every word can be read at any time, which lets LLVM move those reads out of loops.
        self.module.globals[entry].args[0].attributes.dereferenceable = 8 * self.layout.size
        for function in self._lowered.values():
            function.args[1].attributes.dereferenceable = 8 * self.layout.size
            function.args[1].attributes.align = 8
        tell_regions_apart(self.module, self.effects.values())
        self.library.add_ir_module(self.module)
        address = self.library.get_pointer_to_function(entry)
        return Kernel(self.layout.finish(), address, self.sites, list(self.places), (self.library, self.borrowed))

    def describe_fault(self, cause: str) -> str:
        return Unsupported(" ".join(cause.split()), *self._unwound).describe()

    def source_of(self, function: FunctionType) -> Source:
        source = Source(function, function.__code__)
        if source.users:
            for name in ("__code__", "__defaults__"):
                self.layout.watch_attribute(function, name)
        return source

    def specialize(self, source: Source, arguments: tuple[t.Type, ...]) -> Specialization:
        key = source, arguments
        if key not in self._typed:
            if len(self._typing) > _DEEPEST_CALLS:
                raise Unsupported("calls functions too deeply")
            self._type(key)
        function = self._typed[key]
        if isinstance(function, Unsupported):
            raise function
        function.recursive |= function in self._typing
        return function

    def _type(self, key: tuple[Source, tuple[t.Type, ...]]) -> None:
        source, arguments = key
        translations = self._translations if source.users else _translations
        if source not in translations:
            translations[source] = translate(source)
        earlier = len(self._typed)
        function = self._typed[key] = Specialization(source, arguments, translations[source])
        self._typing.append(function)
        try:
            while True:
                assumed = function.result
                function.infer(self)
                if not function.recursive or function.result == assumed:
                    break
                # Its own calls were typed with too narrow a result. Go round again with the wider one.
                function.result = t.unify(assumed, function.result)
                if function.result == assumed:
                    break
                self._forget_after(earlier + 1)
        except Unsupported as refusal:
            self._forget_after(earlier if function.recursive else len(self._typed))
            self._typed[key] = refusal
        except BaseException as error:
            self._unwound = [] if isinstance(error, Widen) else [*self._unwound, source.place(0)]
            self._forget_after(earlier)
            raise
        finally:
            self._typing.pop()

    def is_typing(self, function: Specialization) -> bool:
        return function in self._typing

    def _forget_after(self, count: int) -> None:
        while len(self._typed) > count:
            self._typed.popitem()

    def call(self, e: Emitter, source: Source, arguments: list[Value]) -> Value:
        source = dataclasses.replace(source, quiet=True) if e.quiet else source
        function = self.specialize(source, tuple(argument.type for argument in arguments))
        if e.dry:
            return t.nothing(function.result)
        status, result = self.call_for_status(e, function, arguments)
        e.pass_on(status)
        return result

    def effects_of(self, function: Specialization) -> Effects:
        self._lower(function)
        return self.effects[function]

    def call_for_status(self, e: Emitter, function: Specialization, arguments: list[Value]) -> tuple[Any, Value]:
        callee = self._lower(function)
        status, result = call_lowered(e.b, callee, function, e.block, [argument.ir for argument in arguments])
        e.effects.note_call(status, self.effects[function], function.recursive)
        return status, Value(function.result, result)

    def _lower(self, function: Specialization) -> Any:
        if function not in self._lowered:
            name = f"{function.source.code.co_qualname.encode('ascii', 'replace').decode()}.{next(_serial)}"
            description = describe(function, name)
            lowered = self._lowered[function] = target().declare_function(self.module, description)
            effects = self.effects[function] = Effects()
            Lowering(self, function, description).lower_normal_function(description)
            effects.decide_inlining(lowered, function.source.rare, function.recursive)
        return self._lowered[function]

    def create_ir_module(self, name: str) -> ir.Module:
        """Numba's lowering asks its library for this. One module for all is optimised only once."""
        return self.module

    def add_site(self, action: Callable[..., object], types: list[t.Type]) -> int:
        self.sites.append(Site(action, types))
        return len(self.sites)

    def add_place(self, place: Place) -> int:
        return self.places.setdefault(place, len(self.places))
