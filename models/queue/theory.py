"""Closed forms of queueing theory. A load is the arrival rate times the mean service time."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

import abm


def erlang_b(servers: int, load: float) -> float:
    """The share of Poisson arrivals who are turned away when there is no room to wait."""
    if servers < 1 or not load >= 0:
        raise abm.InputError(f"there must be a server, and a load of 0 or more; not {servers} and {load:g}")
    blocked = 1.0
    for count in range(1, servers + 1):
        blocked = load * blocked / (count + load * blocked)
    return blocked


def erlang_c(servers: int, load: float) -> float:
    """The share of customers who have to wait, in the M/M/c queue in the long run."""
    blocked = erlang_b(servers, load)
    return servers * blocked / (servers - load * (1 - blocked)) if load < servers else 1.0


def mmc_wait(arrival_rate: float, service_rate: float, servers: int = 1) -> float:
    """The long-run mean wait in the M/M/c queue; infinite if the servers cannot keep up."""
    spare = servers * service_rate - arrival_rate
    return erlang_c(servers, arrival_rate / service_rate) / spare if spare > 0 else math.inf


def pollaczek_khinchine(arrival_rate: float, service_mean: float, service_variance: float) -> float:
    """The long-run mean wait for one server, with Poisson arrivals and any service times."""
    idle = 1 - arrival_rate * service_mean
    return arrival_rate * (service_variance + service_mean**2) / (2 * idle) if idle > 0 else math.inf


def lindley(arrival: ArrayLike, service: ArrayLike) -> NDArray[np.float64]:
    """Each customer's wait for one server, in order of arrival: w' = max(0, w + service - gap), unrolled."""
    surplus = np.cumsum(np.asarray(service, float)[:-1] - np.diff(np.asarray(arrival, float)))
    walk = np.concatenate([[0.0], surplus])
    return np.asarray(walk - np.minimum.accumulate(walk))
