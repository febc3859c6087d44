"""One line in front of one or more servers."""

from __future__ import annotations

import math
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

import abm
from abm.models.queue import sources
from abm.models.queue.agents import Customer, Outcome, Server
from abm.models.queue.timetable import Timetable
from abm.models.queue.traces import read_trace

MAX_SERVERS = 1_000_000
_BYTES_FOR_A_RECORD = 100  # in the log, and in the table made from it
_ENDLESS = 2**63 - 1
_TIMES = "a SciPy distribution, a sample, a file or a fixed time"


class QueueModel(abm.Model):
    """Customers arrive, wait in one line for a free server, and leave. The run stops when the last has left."""

    arrival_rate: float = abm.param(1.0, min=0, help="Arrivals per unit of time, at random")
    service_rate: float = abm.param(1.0, min=0, help="Services per unit of time by one busy server")
    servers: int = abm.param(1, min=1, max=MAX_SERVERS, help="Number of servers")
    customers: int | None = abm.param(
        100, min=1, max=10**10, help="Number who arrive, or none for no limit; a trace has its own"
    )
    interarrival: Any = abm.param(None, help=f"Times between arrivals, in place of the rate: {_TIMES}")
    service: Any = abm.param(None, help=f"Service times, in place of the rate: {_TIMES}")
    trace: Any = abm.param(None, help="A file or DataFrame of customers: arrival, service")
    arrival_rates: Any = abm.param(None, help="Rates through the day: {from time: rate}, or a list of equal slots")
    staffing: Any = abm.param(None, help="Servers through the day: {from time: number}, or a list of equal slots")
    period: float | None = abm.param(None, min=0, help="Length of the day, after which rates and staffing repeat")
    room: int | None = abm.param(None, min=0, help="Places to wait; whoever finds none is turned away")
    patience: Any = abm.param(None, help=f"How long a customer will wait: {_TIMES}")
    priorities: Any = abm.param(None, help="Each class's share of the customers; the first class is served first")
    warm_up: float = abm.param(0.0, min=0, help="Time left out of the averages")
    keep_records: bool = abm.param(True, help="Keep a row for each customer")

    horizon = math.inf
    customer_class: ClassVar[type[Customer]] = Customer
    server_class: ClassVar[type[Server]] = Server

    expected: int = 0  # customers in all
    arrived: int = 0
    departed: int = 0
    places: float = math.inf
    staff: int = 0  # servers who may start a service now
    first_idle: Server | None = None
    averaged_from: float = 0.0
    waits: int = 0
    total_wait: float = 0.0

    def setup(self) -> None:
        self.schedule = abm.EventQueue()
        self.line = abm.WaitingLine(self)
        self.places = math.inf if self.room is None else self.room
        self.log = abm.EventLog(
            self,
            customer=int,
            arrival=float,
            service=float,
            wait=float,
            departure=float,
            outcome=Outcome,
            priority=float,
        )
        self.set_up_servers()
        self.set_up_customers()
        self.line_length, self.busy = abm.TimeWeighted(self), abm.TimeWeighted(self)
        self.on_duty = abm.TimeWeighted(self, self.staff)  # with those who stay on to finish a service
        self.set_timer(self.averaged_from, "end_warm_up")
        self.set_timer(0.0, "plan_shift")  # so that shifts are compiled in, whatever the parameters
        self.set_timer(0.0, "plan_arrival")

    def setup_replicate(self) -> None:
        # A stream for each, so that a change to one, or to the servers, leaves the others alone.
        seed = self.seed
        for number, draws in enumerate((self.arrivals, self.services, self.patiences, self.classes), 1):
            draws.seed((seed, number))

    def set_up_servers(self) -> None:
        self.shifts = Timetable("staffing", self.servers if self.staffing is None else self.staffing, self.period)
        levels = self.shifts.levels.tolist()
        if any(level % 1 or level > MAX_SERVERS for level in levels):
            raise abm.ParameterError(f"staffing must be whole numbers of servers, up to {MAX_SERVERS:,}")
        if self.shifts.ends_at_zero():
            raise abm.ParameterError("staffing must not stay at 0 for ever, or the last customers never leave")
        self.staff = int(levels[0])
        following = None
        for server in reversed([self.server_class(self) for _ in range(int(max(levels)))]):
            server.next_idle, following = following, server
        self.first_idle = following

    def set_up_customers(self) -> None:
        given = [name for name in ("trace", "interarrival", "arrival_rates") if getattr(self, name) is not None]
        if len(given) > 1:
            raise abm.ParameterError(f"{given[0]} and {given[1]} both say when customers arrive; give one")
        observed = None if self.trace is None else read_trace(self.trace)
        trace = {} if observed is None else dict(observed.items())
        self.averaged_from = max(self.warm_up, 0.0 if observed is None else observed.attrs["opening"])
        if trace and "service" not in trace and self.service is None:
            raise abm.InputError("the trace has no column 'service'; add it, or give the parameter service")

        def stream(column: str, source: Any) -> abm.Draws:
            return abm.Draws.replay(trace[column]) if source is None else abm.Draws(source)

        def times(name: str, given: Any, otherwise: Any) -> Any:
            return sources.times(name, given) if given is not None else None if name in trace else otherwise()

        self.traced, self.varying = bool(trace), self.arrival_rates is not None
        self.rates = Timetable("arrival_rates", self.arrival_rates if self.varying else 1, self.period)
        gaps = partial(sources.exponential, "arrival_rate", 1.0 if self.varying else self.arrival_rate)
        services = partial(sources.exponential, "service_rate", self.service_rate)
        between = None if trace else times("interarrival", self.interarrival, gaps)
        if self.customers is None and isinstance(between, float | np.ndarray) and not np.any(between):
            raise abm.ParameterError("with no time between them and no limit, customers would arrive for ever")
        self.arrivals = stream("arrival", between)
        self.services = stream("service", times("service", self.service, services))
        self.patiences = stream("patience", times("patience", self.patience, lambda: math.inf))
        classes = sources.classes(self.priorities) if self.priorities is not None else 0
        self.classes = stream("priority", None if self.priorities is None and "priority" in trace else classes)
        self.expected = len(trace["arrival"]) if trace else self.customers or _ENDLESS
        if self.keep_records and self.expected != _ENDLESS:
            abm.require_memory(self.expected, "customers' records", _BYTES_FOR_A_RECORD, "set keep_records to false")
        if self.expected == _ENDLESS and not self.rates.ends_at_zero() and self.horizon == math.inf:
            self.horizon = self.period or abm.Model.horizon

    # Events

    def plan_arrival(self) -> None:
        if self.arrived < self.expected:
            drawn = self.arrivals.next()
            time = drawn if self.traced else self.rates.time_after(drawn) if self.varying else self.time + drawn
            if time < math.inf:
                self.set_timer_at(time, "admit")
                return
            self.expected = self.arrived
        self.running = self.departed < self.expected

    def admit(self) -> None:
        if self.schedule.next_time() == self.time:  # whoever leaves at this same moment makes room first
            self.set_timer(0.0, "admit")
            return
        self.arrived += 1
        customer = self.customer_class(
            self,
            number=self.arrived,
            arrival=self.time,
            service=self.services.next(),
            patience=self.patiences.next(),
            priority=self.classes.next(),
        )
        customer.arrive()
        self.plan_arrival()

    def plan_shift(self) -> None:
        if (time := self.shifts.next_change()) < math.inf:
            self.set_timer_at(time, "change_shift")

    def change_shift(self) -> None:
        self.shifts.advance()
        self.staff = int(self.shifts.level())
        self.on_duty.value = max(float(self.staff), self.busy.value)
        while self.line_length.value and (server := self.take_server()) is not None:
            server.serve(self.call_next())
        self.plan_shift()

    def end_warm_up(self) -> None:
        self.line_length.reset()
        self.busy.reset()
        self.on_duty.reset()

    # What customers and servers ask of the model

    def take_server(self) -> Server | None:
        """A server who is on duty and was idle, if there is one."""
        server = self.first_idle
        if server is None or self.busy.value >= self.staff:
            return None
        self.first_idle = server.next_idle
        self.busy.value += 1
        return server

    def release(self, server: Server) -> None:
        server.next_idle, self.first_idle = self.first_idle, server
        if self.busy.value > self.staff:
            self.on_duty.value -= 1
        self.busy.value -= 1

    def call_next(self) -> Customer:
        customer: Customer = self.line.pop()
        self.line_length.value -= 1
        self.cancel_timer(customer.alarm)
        return customer

    def note_wait(self, customer: Customer) -> None:
        customer.wait = self.time - customer.arrival
        if customer.arrival >= self.warm_up:
            self.waits += 1
            self.total_wait += customer.wait

    def note_departure(self, customer: Customer, outcome: Outcome) -> None:
        if self.keep_records:
            self.log.add(
                customer=customer.number,
                arrival=customer.arrival,
                service=customer.service,
                wait=customer.wait,
                departure=self.time,
                outcome=outcome,
                priority=customer.priority,
            )
        self.departed += 1
        if self.departed == self.expected:
            self.running = False

    # Results

    def records(self) -> pd.DataFrame:
        """A row for each customer so far, in order of arrival. What has not happened is NaN."""
        if not self.keep_records:
            raise abm.InputError("this model keeps no records; make it with keep_records=True")
        left = self.log.table()
        inside: dict[str, Any] = {n: self.column(Customer, n) for n in ("arrival", "service", "wait", "priority")}
        inside["departure"] = math.nan
        inside["outcome"] = np.where(np.isnan(inside["wait"]), Outcome.WAITING, Outcome.IN_SERVICE)
        rows, inside_rows = left.pop("customer").to_numpy() - 1, self.column(Customer, "number") - 1
        columns: dict[str, Any] = {}
        for name in list(left.columns):
            values = left.pop(name).to_numpy()
            columns[name] = ordered = np.zeros(self.arrived, values.dtype)
            ordered[rows], ordered[inside_rows] = values, inside[name]
        words = pd.Index([outcome.name.lower().replace("_", " ") for outcome in Outcome])
        columns["outcome"] = pd.Categorical.from_codes(columns["outcome"], words)
        columns = {"interarrival": np.diff(columns["arrival"], prepend=0.0)} | columns
        return pd.DataFrame(columns, pd.RangeIndex(1, self.arrived + 1, name="customer"), copy=False)

    @abm.reporter
    def waiting(self) -> int:
        """Customers in line"""
        return int(self.line_length.value)

    @abm.reporter
    def in_system(self) -> int:
        """Customers in line or being served"""
        return self.arrived - self.departed

    @abm.reporter
    def mean_wait(self) -> float:
        """Mean wait of those who have reached a server"""
        return self.total_wait / self.waits if self.waits else math.nan

    @abm.reporter
    def utilization(self) -> float:
        """Share of the servers' time on duty spent serving"""
        if self.time < self.averaged_from:
            return math.nan
        duty = self.on_duty.area()
        return self.busy.area() / duty if duty else 0.0
