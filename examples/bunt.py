"""Does a sacrifice bunt pay, with a man on first and none out?

python examples/bunt.py [PLAYS_FILE]
"""

import sys

import abm
from abm.models.baseball import FIRST, SECOND, BaseballModel, Inning


class BuntingInning(Inning):
    def play(self) -> None:
        if self.bases == FIRST and self.outs == 0:
            self.outs += 1  # the batter, or else the runner, forced at second
            if self.random.random() < self.model.success:
                self.bases = SECOND
        else:
            super().play()


class Bunting(BaseballModel):
    success: float = abm.param(0.8, min=0, max=1, help="Chance that a bunt moves the runner over")

    inning_class = BuntingInning


if __name__ == "__main__":
    plays = sys.argv[1] if len(sys.argv) > 1 else None
    for name, model_class in ("swing away", BaseballModel), ("bunt", Bunting):
        model = model_class(innings=1_000_000, plays=plays, bases="100", rng=1, collect_every=None)
        model.run()
        runs = model.column(Inning, "runs")
        error = runs.std() / len(runs) ** 0.5
        print(f"{name:10}  {runs.mean():.3f} runs (standard error {error:.3f}); scores {(runs > 0).mean():.1%}")
