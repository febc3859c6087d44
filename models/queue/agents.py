"""The queue's customers and servers."""

from __future__ import annotations

import enum
import math
from typing import TYPE_CHECKING

import abm

if TYPE_CHECKING:
    from abm.models.queue.model import QueueModel


class Outcome(enum.IntEnum):
    WAITING = 0
    IN_SERVICE = 1
    SERVED = 2
    BLOCKED = 3  # found no room
    BALKED = 4  # chose not to join
    ABANDONED = 5  # ran out of patience


class Customer(abm.Agent):
    """Arrives with a service time and a patience of its own, and is removed when it leaves."""

    model: QueueModel
    number: int = 0  # from 1, in order of arrival
    arrival: float = 0.0
    service: float = 0.0
    patience: float = math.inf
    priority: float = 0.0  # the lowest is served first
    wait: float = math.nan  # until it is over
    ticket: int = 0  # its place in line
    alarm: int = 0  # the timer of its patience

    def arrive(self) -> None:
        model = self.model
        if (server := model.take_server()) is not None:
            server.serve(self)
        elif model.line_length.value >= model.places:
            self.leave(Outcome.BLOCKED)
        elif self.balks():
            self.leave(Outcome.BALKED)
        else:
            self.ticket = model.line.join(self, self.priority)
            model.line_length.value += 1
            if self.patience < math.inf:
                self.alarm = self.set_timer(self.patience, "abandon")

    def balks(self) -> bool:
        """Whether to go away rather than wait. Asked only if there is room, and no server is free."""
        return False

    def abandon(self) -> None:
        model = self.model
        if model.line.leave(self.ticket):
            model.line_length.value -= 1
            self.wait = model.time - self.arrival
            self.leave(Outcome.ABANDONED)

    def leave(self, outcome: Outcome) -> None:
        self.model.note_departure(self, outcome)
        self.remove()


class Server(abm.Agent):
    """Serves one customer at a time, to the end."""

    model: QueueModel
    customer: Customer | None = None
    served: int = 0
    next_idle: Server | None = None

    def serve(self, customer: Customer) -> None:
        self.customer = customer
        self.model.note_wait(customer)
        self.set_timer(self.duration(customer), "finish")

    def duration(self, customer: Customer) -> float:
        """How long this server takes over a customer."""
        return customer.service

    def finish(self) -> None:
        model, customer = self.model, self.customer
        assert customer is not None
        self.served += 1
        customer.leave(Outcome.SERVED)
        if model.line_length.value and model.busy.value <= model.staff:
            self.serve(model.call_next())
        else:
            self.customer = None
            model.release(self)
