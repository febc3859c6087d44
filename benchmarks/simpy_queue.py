"""The M/M/c queue in SimPy, as the peer."""

import random

import simpy


def run_queue(customers, arrival_rate, servers, seed):
    """A record for each customer: arrival, service, wait and departure."""
    env, stream, records = simpy.Environment(), random.Random(seed), []
    counter = simpy.Resource(env, servers)

    def customer(service):
        arrival = env.now
        with counter.request() as turn:
            yield turn
            wait = env.now - arrival
            yield env.timeout(service)
        records.append((arrival, service, wait, env.now))

    def door():
        for _ in range(customers):
            yield env.timeout(stream.expovariate(arrival_rate))
            env.process(customer(stream.expovariate(1.0)))

    env.process(door())
    env.run()
    return records
