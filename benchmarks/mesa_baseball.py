"""Half-innings on the same chain in plain Mesa, as the peer."""

import itertools

import mesa

OVER = 24


def moves_by_state(counts, states):
    """For each state: its (next state, runs) pairs, and their cumulative counts."""
    return {
        states.index(state): (
            [(states.index(to), runs) for to, runs in zip(seen["to"], seen["runs"], strict=True)],
            list(itertools.accumulate(seen["count"])),
        )
        for state, seen in counts.groupby("from")
    }


class MesaInning(mesa.Agent):
    def __init__(self, model):
        super().__init__(model)
        self.state = self.runs = 0

    def step(self):
        if self.state < OVER:
            moves, weights = self.model.moves[self.state]
            self.state, runs = self.random.choices(moves, cum_weights=weights)[0]
            self.runs += runs


class MesaBaseballModel(mesa.Model):
    def __init__(self, innings, moves, rng):
        super().__init__(rng=rng)
        self.moves = moves
        MesaInning.create_agents(self, innings)

    def step(self):
        self.agents.do("step")
        self.running = any(inning.state < OVER for inning in self.agents)
