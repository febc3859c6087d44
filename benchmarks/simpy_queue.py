"""The M/M/c queue in SimPy, as the peer.

Servers are processes that take customers from a store, which is half as fast again as the usual process for
each customer with a `Resource`.
"""

import random

import simpy


def run_queue(customers, arrival_rate, servers, seed):
    """A record for each customer: arrival, service, wait and departure."""
    env, stream, records = simpy.Environment(), random.Random(seed), []
    line = simpy.Store(env)

    def server():
        while True:
            arrival, service = yield line.get()
            wait = env.now - arrival
            yield env.timeout(service)
            records.append((arrival, service, wait, env.now))

    def door():
        for _ in range(customers):
            yield env.timeout(stream.expovariate(arrival_rate))
            line.put((env.now, stream.expovariate(1.0)))

    for _ in range(servers):
        env.process(server())
    env.process(door())
    env.run()
    return records
