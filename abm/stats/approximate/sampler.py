"""The sampler: generations of runs, each drawn nearer to the posterior, none of them thrown away.

Every run is weighed as if it came from the mixture of all generations' proposals (Cornuet, Marin, Mira and Robert
2012), so a run of any generation counts towards the result. Rejection sampling is the case of one generation.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from abm.errors import InputError
from abm.progress import progress_bar
from abm.replication.workers import Workers
from abm.stats.approximate import diagnosis
from abm.stats.approximate.learning import adjusted, is_unlike, oddness
from abm.stats.approximate.matching import Distance, Match, Matcher
from abm.stats.approximate.proposals import Mixture
from abm.stats.approximate.result import ApproximatePosterior
from abm.stats.approximate.runs import FailedSimulationsWarning, Job, Runs, Simulator
from abm.stats.checks import check_count, check_level, seeded
from abm.stats.priors import Floats, Prior

MOST_RUNS = 10_000_000
MOST_VALUES = 50_000_000  # runs times summaries, all of which are kept
_FEWEST_RUNS = 100
_MOST_PREDICTIONS = 400
_MOST_GENERATIONS = 10
_SMALLEST_GENERATION = 200
_LIGHTEST = -300  # a log weight whose square does not yet underflow
_NEARLY_THE_PRIOR = 0.4  # a standard deviation of scores, whose prior's is 1


@dataclass(frozen=True)
class Options:
    sequential: bool
    budget: int
    distance: Distance
    tolerance: float | None
    draws: int | None
    level: float
    rng: Any
    workers: int | None
    executor: Any
    progress: bool | Callable[[int, int], None]


class _Pool:
    """Every run so far, with its importance weight."""

    def __init__(self, dimensions: int, capacity: int, width: int) -> None:
        self._prior = Mixture.standard(dimensions)
        self._proposals: list[tuple[Mixture, int]] = []
        self._summaries = np.empty((capacity, width))
        self._log_proposed = np.empty(0)
        self.scores, self.weights = np.empty((0, dimensions)), np.empty(0)

    @property
    def summaries(self) -> Floats:
        return self._summaries[: len(self.scores)]

    def add(self, proposal: Mixture, scores: Floats, summaries: Floats) -> None:
        earlier = np.full(len(scores), -np.inf)
        for mixture, count in self._proposals:
            earlier = np.logaddexp(earlier, mixture.log_density(scores) + math.log(count))
        self._proposals.append((proposal, len(scores)))
        self.scores = np.concatenate([self.scores, scores])
        self.summaries[-len(scores) :] = summaries
        latest = proposal.log_density(self.scores) + math.log(len(scores))
        self._log_proposed = np.logaddexp(np.concatenate([self._log_proposed, earlier]), latest)
        # Over any set of runs, the weights add up to its probability under the prior.
        self.weights = np.exp(np.maximum(self._prior.log_density(self.scores) - self._log_proposed, _LIGHTEST))

    def shares(self, match: Match) -> Floats:
        weights = self.weights[match.rows]
        return np.asarray(weights / weights.sum()) if len(weights) else weights

    def spread(self, match: Match) -> Floats:
        scores, shares = self.scores[match.rows], self.shares(match)
        return np.sqrt(shares @ (scores - shares @ scores) ** 2)


def sample(simulator: Simulator, prior: Prior, options: Options) -> ApproximatePosterior:
    budget, level = check_count("budget", options.budget, MOST_RUNS, _FEWEST_RUNS), check_level(options.level)
    if budget * len(simulator.observed) > MOST_VALUES:
        sizes = f"{budget:,} runs of {len(simulator.observed):,} values each"
        raise InputError(f"{sizes} are more than the {MOST_VALUES:,} that a fit can keep; give a summary of the data")
    if options.draws is not None and options.tolerance is not None:
        raise InputError("give draws or tolerance, not both: each decides the other")
    wanted = min(budget / 10, 4 * budget**0.5)
    if options.draws is not None:
        wanted = check_count("draws", options.draws, budget // 2, 10)
    matcher = Matcher(np.asarray(simulator.observed, float), simulator.units, options.distance, options.tolerance)
    seed, generator = seeded(options.rng)
    job, progress = Job(simulator, seed), options.progress
    predictions = min(_MOST_PREDICTIONS, budget // 20)

    with (
        Workers(job, options.workers, options.executor) as crew,
        progress_bar(simulator.name, budget) if progress is True else nullcontext() as bar,
    ):
        runs = Runs(job, crew, bar or (lambda done: progress(done, budget) if callable(progress) else None))
        pool, history = _explore(runs, prior, matcher, budget - predictions, options.sequential, generator)
        match, misfit, doubts = _accept(pool, matcher, simulator.observed, wanted)
        scores, weights, leverage = pool.scores[match.rows], pool.shares(match), match.leverage
        if match.misses is not None:
            scores, more = adjusted(scores, match.misses, weights)
            leverage += more
        draws = prior.table(prior.quantiles(ndtr(scores)))
        picks = generator.choice(len(draws), predictions, p=weights) if len(draws) else match.rows
        predicted = runs.simulate(draws.iloc[picks], predicts=True)

    furthest = float(matcher.distances[match.rows].max(initial=0))
    exact = matcher.tolerance == 0 or (len(match.rows) > 0 and furthest == 0)
    evidence, evidence_error = _evidence(pool, match, history) if exact else (None, None)
    notes = [
        *diagnosis.lost_runs(runs),
        *misfit,
        *doubts,
        *diagnosis.few_draws(weights, matcher),
        *([] if misfit else diagnosis.unlearned(prior, scores, weights)),
        *([] if misfit or exact else diagnosis.unconverged(prior, scores, weights)),
    ]
    if runs.failed:
        warnings.warn(notes[0], FailedSimulationsWarning, stacklevel=3)
    return ApproximatePosterior(
        prior=prior,
        draws=draws,
        weights=weights,
        level=level,
        notes=notes,
        method=f"{'SMC' if options.sequential else 'Rejection'} ABC of {simulator.name}",
        seed=seed,
        runs=runs.done,
        distance=matcher.name(match),
        tolerance=furthest if matcher.tolerance is None else matcher.tolerance,
        reaches_data=not misfit,
        evidence=evidence,
        evidence_error=evidence_error,
        observed=simulator.observed,
        predictions=pd.DataFrame(predicted),
        generations=history,
        failures=runs.failures(),
        leverage=leverage,
    )


def _explore(
    runs: Runs, prior: Prior, matcher: Matcher, budget: int, sequential: bool, generator: np.random.Generator
) -> tuple[_Pool, pd.DataFrame]:
    count = int(np.clip(budget // _SMALLEST_GENERATION, 1, _MOST_GENERATIONS)) if sequential else 1
    pool, proposal = _Pool(len(prior), budget, len(matcher.observed)), Mixture.standard(len(prior))
    history = []
    for generation, size in enumerate(np.diff(np.arange(count + 1) * budget // count).tolist(), 1):
        scores = proposal.sample(size, generator)
        summaries = runs.simulate(prior.table(prior.quantiles(ndtr(scores))))
        pool.add(proposal, scores, summaries)
        matcher.add(summaries)
        history.append({"runs": size, "median_distance": np.median(matcher.distances[-size:])})
        if generation < count:
            wanted = max(20 + 10 * len(prior), len(pool.scores) / 40, size / 10)
            plain = matcher.nearest(pool.weights, wanted)
            if matcher.tolerance is not None:
                plain = max(plain, matcher.within(matcher.tolerance), key=lambda each: len(each.rows))
            learned = matcher.learned(plain, pool.summaries, pool.scores, pool.weights, wanted)
            # Either distance can mislead, so both steer, unless the result looks set to be the plain one's.
            if learned and is_unlike(pool.summaries[learned.rows] - matcher.observed):
                learned = learned if _plain_is_worse(pool, matcher, plain, learned) else None
            guides = [match for match in (plain, learned) if match and len(match.rows) > 2 * len(prior) + 2]
            if guides:
                proposal = Mixture.around([(pool.scores[each.rows], pool.shares(each)) for each in guides], generator)
    return pool, pd.DataFrame(history, pd.RangeIndex(1, count + 1, name="generation"))


def _accept(
    pool: _Pool, matcher: Matcher, observed: pd.Series[float], wanted: float
) -> tuple[Match, list[str], list[str]]:
    """The accepted runs, with notes on data that are out of the model's reach, and on data that are merely odd."""
    plain = matcher.nearest(pool.weights, wanted)
    learned = matcher.learned(plain, pool.summaries, pool.scores, pool.weights, wanted)
    match = learned or (plain if matcher.tolerance is None else matcher.within(matcher.tolerance))
    misfit = diagnosis.out_of_reach(observed, pool.summaries, np.union1d(plain.rows, match.rows), matcher.distances)
    if learned is None:
        return match, misfit, []
    if misfit:
        return plain, misfit, []
    if not is_unlike(pool.summaries[learned.rows] - matcher.observed):
        return learned, [], []
    if _plain_is_worse(pool, matcher, plain, learned):
        return learned, [], [f"{diagnosis.UNLIKE}, so the intervals may be too narrow."]
    return plain, [], [f"{diagnosis.UNLIKE}, so the fit is by the scaled distance, which is less sensitive to that."]


def _plain_is_worse(pool: _Pool, matcher: Matcher, plain: Match, learned: Match) -> bool:
    """A plain distance has its own failings: idle summaries swamp it, and it favours settings with too little noise."""
    swamped = np.any(pool.spread(plain) > np.maximum(_NEARLY_THE_PRIOR, 2 * pool.spread(learned)))
    of_plain, of_learned = (oddness(pool.summaries[match.rows] - matcher.observed) for match in (plain, learned))
    return bool(swamped) or of_plain > 1.5 * max(of_learned, 1)


def _evidence(pool: _Pool, match: Match, history: pd.DataFrame) -> tuple[float, float]:
    """The probability of the data under the prior, and its error, to which each generation adds its own."""
    hits = np.zeros(len(pool.weights))
    hits[match.rows] = pool.weights[match.rows]
    generations = np.split(hits, history["runs"].cumsum().to_numpy()[:-1])
    return float(hits.sum()), math.sqrt(sum(len(part) * part.var() for part in generations))
