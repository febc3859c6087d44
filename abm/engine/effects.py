"""What each compiled function touches, and what follows for inlining and for LLVM's alias analysis."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from abm.engine.types import I64

# In LLVM instructions, before optimisation. Inlining is what makes small rules fast, but LLVM stops keeping
# values in registers in a loop that has grown large, and takes minutes where many classes call one another.
LARGEST, LARGEST_RARE = 4500, 300
LARGEST_WITH_MODELLERS_LOOP, LARGEST_WITH_SCHEDULERS_LOOP = 2000, 600  # whose time dwarfs that of a call


@dataclass
class Effects:
    """Of one function, with all that it calls."""

    reads: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)
    interprets: bool = False  # and so may change anything
    enters_python: bool = False  # if only to borrow a function
    size: int = 0  # with what is inlined into it
    loops: int = 0
    largest_inlined: int = LARGEST
    inlined: bool = False
    accesses: list[tuple[Any, str]] = field(default_factory=list)  # its own instructions, and their regions
    calls: list[tuple[Any, Effects]] = field(default_factory=list)

    def note_access(self, instruction: Any, region: str, writes: bool) -> None:
        self.accesses.append((instruction, region))
        (self.writes if writes else self.reads).add(region)

    def note_call(self, instruction: Any, callee: Effects, recursive: bool) -> None:
        self.reads |= callee.reads
        self.writes |= callee.writes
        self.interprets |= callee.interprets or recursive  # whose effects are not all known yet
        self.enters_python |= callee.enters_python
        if callee.inlined:
            self.size += callee.size
            self.loops += callee.loops
            self.largest_inlined = min(self.largest_inlined, callee.largest_inlined)
        else:
            self.calls.append((instruction, callee))

    def can_run_unwanted(self, known_loops: int = 0) -> bool:
        """Whether a call on the wrong arguments is sure to leave no trace, and to end once the known loops do."""
        ends = self.loops <= known_loops
        return self.inlined and ends and not (self.writes or self.interprets or self.enters_python or self.calls)

    def decide_inlining(self, function: Any, rare: bool, recursive: bool) -> None:
        self.size += sum(len(block.instructions) for block in function.blocks)
        limit = LARGEST_RARE if rare else self.largest_inlined
        self.inlined = self.size <= limit and not recursive
        function.attributes.add("alwaysinline" if self.inlined else "noinline")
        if self.inlined:  # LLVM rewrites the calls of any other internal function, and drops their tags
            function.linkage = "internal"
        if rare and not self.inlined:
            function.attributes.add("cold")


def tell_regions_apart(module: Any, functions: Iterable[Effects]) -> None:
    """Tag each access with its region, and each remaining call with a parent of the regions that it affects."""
    functions = list(functions)
    written = set().union(*(effects.writes for effects in functions))
    calls = [(call, callee) for effects in functions for call, callee in effects.calls if not callee.interprets]
    affected = set().union(*(callee.writes | (callee.reads & written) for _, callee in calls))

    def tag(name: str, parent: Any) -> Any:
        node = module.add_metadata([name, parent, I64(0)])
        return module.add_metadata([node, node, I64(0)])

    root = module.add_metadata(["abm"])
    in_calls = tag("affected by calls", root)
    regions = written.union(*(effects.reads for effects in functions))
    tags = {name: tag(name, in_calls.operands[0] if name in affected else root) for name in sorted(regions)}
    for effects in functions:
        for instruction, region in effects.accesses:
            instruction.set_metadata("tbaa", tags[region])
    for call, _ in calls:
        call.set_metadata("tbaa", in_calls)
