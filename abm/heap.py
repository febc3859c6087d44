"""Agents in order of a rank, ties in order of entry: what the event queue and waiting lines are made of."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from abm.engine.markers import Vector, interpreted, rare, resized, unchecked, vector
from abm.errors import InputError
from abm.population import Population, RowKeeper

# A ticket is a serial number above the number of the slot that describes the entry, so tickets sort by age.
_SLOT_BITS = 26
MAX_ENTRIES = 1 << _SLOT_BITS
_SLOT = MAX_ENTRIES - 1
_LAST_SERIAL = (1 << (63 - _SLOT_BITS)) - 1
_FIRST_CAPACITY = 128


class Heap(RowKeeper):
    """A binary heap. An entry that is withdrawn, or whose agent is removed, stays until it is in the way."""

    def __init__(self, population: Population) -> None:
        self.population = population
        self.size = self.serial = 0
        self.ranks: Vector = vector(_FIRST_CAPACITY, np.float64)
        self.tickets: Vector = np.arange(_FIRST_CAPACITY, dtype=np.int64).data  # past `size`, the free slots
        # By slot: the ticket that is valid, and the agent's row (0 for the model) above a 32-bit note.
        self.valid: Vector = vector(_FIRST_CAPACITY, np.int64)
        self.entries: Vector = vector(_FIRST_CAPACITY, np.int64)
        population.add_keeper(self)

    def _renumber(self, new_rows: NDArray[np.int32]) -> None:
        slots = np.asarray(self.tickets)[: self.size] & _SLOT
        entries = np.asarray(self.entries)
        old = entries[slots] >> 32
        new = new_rows[old].astype(np.int64)
        entries[slots] += (new - old) << 32
        np.asarray(self.valid)[slots[(new == 0) & (old != 0)]] = 0

    @unchecked
    def push(self, rank: float, row: int, note: int) -> int:
        """Add an entry. Returns its ticket, which is above 0."""
        if self.size == len(self.ranks) or self.serial == _LAST_SERIAL:
            self._make_room()
        ranks, tickets, place = self.ranks, self.tickets, self.size
        self.size = place + 1
        self.serial += 1
        slot: int = tickets[place] & _SLOT
        ticket = self.valid[slot] = self.serial << _SLOT_BITS | slot
        self.entries[slot] = row << 32 | note
        while place > 0 and rank < ranks[(parent := (place - 1) >> 1)]:
            ranks[place], tickets[place] = ranks[parent], tickets[parent]
            place = parent
        ranks[place], tickets[place] = rank, ticket
        return ticket

    @unchecked
    def holds(self, ticket: int) -> bool:
        slot = ticket & _SLOT
        if ticket <= 0 or slot >= len(self.valid) or self.valid[slot] != ticket:
            return False
        return self.population.tags[self.entries[slot] >> 32] >= 0  # type: ignore[no-any-return]

    @unchecked
    def withdraw(self, ticket: int) -> bool:
        """Returns whether the entry was still there."""
        held = self.holds(ticket)
        if held:
            self.valid[ticket & _SLOT] = 0
        return held

    @unchecked
    def has_first(self) -> bool:
        """Whether any entry is left. If so, `ranks[0]` is the lowest rank, and `pop` may be called."""
        while self.size > 0 and not self.holds(self.tickets[0]):
            self._drop_first()
        return self.size > 0

    @rare
    def _drop_first(self) -> None:
        self.pop()

    @unchecked
    def pop(self) -> tuple[int, int]:
        """Take out the first entry. Returns its row and note."""
        self.size = last = self.size - 1
        slot = self.tickets[0] & _SLOT
        self._sink(0, self.ranks[last], self.tickets[last])
        self.tickets[last] = slot
        self.valid[slot] = 0
        entry = self.entries[slot]
        return entry >> 32, entry & 0xFFFFFFFF

    @unchecked
    def _sink(self, place: int, rank: float, ticket: int) -> None:
        ranks, tickets, size = self.ranks, self.tickets, self.size
        while (child := 2 * place + 1) < size:
            if child + 1 < size:
                child += _precedes(ranks[child + 1], tickets[child + 1], ranks[child], tickets[child])
            if _precedes(rank, ticket, ranks[child], tickets[child]):
                break
            ranks[place], tickets[place] = ranks[child], tickets[child]
            place = child
        ranks[place], tickets[place] = rank, ticket

    def rows_in_order(self) -> list[int]:
        pairs = sorted(zip(self.ranks[: self.size], self.tickets[: self.size], strict=True))
        return [self.entries[ticket & _SLOT] >> 32 for _, ticket in pairs if self.holds(ticket)]

    @interpreted
    def _make_room(self) -> None:
        """Drop the dead entries, and leave enough room that this is seldom needed."""
        ranks, tickets, valid = np.asarray(self.ranks), np.asarray(self.tickets), np.asarray(self.valid)
        slots = tickets & _SLOT
        live = valid[slots] == tickets
        live[live] = np.asarray(self.population.tags)[np.asarray(self.entries)[slots[live]] >> 32] >= 0
        valid[slots[~live]] = 0
        kept = np.flatnonzero(live)
        if len(kept) == MAX_ENTRIES or self.serial == _LAST_SERIAL:
            raise InputError(f"a queue holds {MAX_ENTRIES:,} entries at once, and {_LAST_SERIAL:,} in all")
        kept = kept[np.lexsort((tickets[kept], ranks[kept]))]  # a sorted array is a heap
        capacity = min(max(len(ranks), 4 * len(kept), 8192), MAX_ENTRIES)
        self.size = len(kept)
        self.ranks = resized(self.ranks, kept, capacity)
        self.tickets = np.concatenate([tickets[kept], slots[~live], np.arange(len(ranks), capacity)]).data
        self.valid = resized(self.valid, slice(None), capacity)
        self.entries = resized(self.entries, slice(None), capacity)


def _precedes(rank: float, ticket: int, other_rank: float, other_ticket: int) -> bool:
    return (rank < other_rank) | ((rank == other_rank) & (ticket < other_ticket))
