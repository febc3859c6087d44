"""Tiny models with known answers, which need no compiling, and a check that two studies agree."""

import math
import os

import pandas as pd

import abm


def assert_same(results, expected):
    pd.testing.assert_frame_equal(results.runs, expected.runs, check_exact=True)
    pd.testing.assert_frame_equal(results.series, expected.series, check_exact=True)


class Walk(abm.Model):
    """After t steps, the position is normal with mean `drift * t` and variance `noise**2 * t`."""

    drift: float = abm.param(0.0)
    noise: float = abm.param(1.0, min=0)
    wall: float = abm.param(math.inf, help="It stops on reaching this")
    laps: int = abm.param(1, min=0)
    note: str = abm.param("plain")
    horizon = 4

    def setup(self):
        self.x = 0.0

    def step(self):
        self.x += self.drift + self.noise * self.random.gauss(0, 1)
        self.running = self.x < self.wall

    @abm.reporter
    def position(self):
        return self.x

    @abm.reporter
    def ahead(self):
        return self.x > 0


class Fragile(Walk):
    def step(self):
        if self.drift == 1 and self.seed % 3 == 0 and not os.environ.get("MENDED"):
            if self.note == "exit":
                os._exit(3)
            raise ZeroDivisionError("no luck")
        super().step()


class Ishigami(abm.Model):
    a: float = abm.param(0.0)
    b: float = abm.param(0.0)
    c: float = abm.param(0.0)
    horizon = 0

    @abm.reporter
    def y(self):
        return math.sin(self.a) + 7 * math.sin(self.b) ** 2 + 0.1 * self.c**4 * math.sin(self.a)

    @abm.reporter
    def line(self):
        return 2 * self.a - 5 * self.b
