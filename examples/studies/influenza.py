"""Influenza in a boarding school of 763 boys: how fast did it spread, and how long was each boy ill?

The numbers in bed on days 1 to 14 are from the British Medical Journal of 4 March 1978. An agent model has no
likelihood, so it is fitted by simulation, and set beside the least-squares fit of the SIR equations.
"""

import enum

import pandas as pd
from scipy import integrate, optimize, stats

import abm

BOYS = 763
IN_BED = [3, 8, 26, 76, 225, 298, 258, 233, 189, 128, 68, 29, 14, 4]


class Health(enum.IntEnum):
    SUSCEPTIBLE = 0
    ILL = 1
    RECOVERED = 2


class Boy(abm.Agent):
    health: Health = Health.SUSCEPTIBLE

    def fall_ill(self) -> None:
        self.health = Health.ILL
        self.model.ill += 1
        self.set_timer(self.random.expovariate(self.model.beta), "meet")
        self.set_timer(self.random.expovariate(self.model.gamma), "recover")

    def meet(self) -> None:
        if self.health == Health.ILL:
            other = self.model.random_agent(Boy)
            if other.health == Health.SUSCEPTIBLE:
                other.fall_ill()
            self.set_timer(self.random.expovariate(self.model.beta), "meet")

    def recover(self) -> None:
        self.health = Health.RECOVERED
        self.model.ill -= 1
        self.model.running = self.model.ill > 0


class School(abm.Model):
    beta: float = abm.param(1.5, min=0, help="Meetings a day by a boy who is ill")
    gamma: float = abm.param(0.5, min=0, help="Rate of recovery")
    ill: int = 0

    def setup(self) -> None:
        self.schedule = abm.EventQueue()
        Boy.create_agents(self, BOYS - 1)
        Boy(self).fall_ill()

    @abm.reporter
    def in_bed(self) -> int:
        return self.ill


observed = pd.DataFrame({"in_bed": IN_BED}, index=range(1, 15))
prior = {"beta": stats.uniform(0, 5), "gamma": stats.uniform(0, 2)}
fit = abm.calibrate(School, prior, observed, budget=5000, rng=1)
print(fit)


def equations(days, beta, gamma):
    def slopes(counts, _):
        susceptible, ill = counts
        cases = beta * susceptible * ill / BOYS
        return [-cases, cases - gamma * ill]

    return integrate.odeint(slopes, [BOYS - 1, 1], [0, *days])[1:, 1]


least_squares, _ = optimize.curve_fit(equations, observed.index, IN_BED, p0=[1.5, 0.5])
print("The equations' least-squares fit: beta {:.2f}, gamma {:.2f}".format(*least_squares))

figure = fit.plot(title="Influenza in a school")
for axes, value in zip(figure.axes, least_squares, strict=False):
    axes.axvline(value, color="black", linestyle="--", label="equations")
figure.axes[0].legend(frameon=False, fontsize="small")
figure.savefig("influenza.png")
