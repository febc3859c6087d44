"""Customers who wait for servers, and the closed forms that the model is checked against."""

from abm.models.queue.agents import Customer, Outcome, Server
from abm.models.queue.model import QueueModel
from abm.models.queue.theory import erlang_b, erlang_c, lindley, mmc_wait, pollaczek_khinchine
from abm.models.queue.traces import read_trace

__all__ = [
    "Customer",
    "Outcome",
    "QueueModel",
    "Server",
    "erlang_b",
    "erlang_c",
    "lindley",
    "mmc_wait",
    "pollaczek_khinchine",
    "read_trace",
]
