"""One ensemble of emcee's walkers. It shares nothing with any other: not its start, its tuning or its generator."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize, stats

from abm.errors import InputError
from abm.extras import import_extra
from abm.stats.bayes.calls import LogLikelihood
from abm.stats.bayes.unbounded import Unbounded
from abm.stats.priors import Floats, Prior

_CANDIDATES = 10  # draws from the prior for each walker, of which the best start
_MOST_CANDIDATES = 100_000
_WARM_UP_STEPS = 50  # between two tunings
_MOST_WARM_UPS = 30
_WARM_UPS_UNAIDED = 3  # an easy posterior is reached by then, with each of its modes still held
_DEGREES_OF_FREEDOM = 7  # of the fitted proposal, whose tails must be heavier than the posterior's
_LEAST_SHARES = np.array([0.1, 0.05, 0.05, 0.1])  # of the turns, for each of `Ensemble._moves`


class Ensemble:
    def __init__(
        self, likelihood: LogLikelihood, prior: Prior, walkers: int, seed: int, on_step: Callable[[], None]
    ) -> None:
        self._emcee = import_extra("emcee", "stats")
        self._likelihood, self._prior, self._on_step = likelihood, prior, on_step
        self._scales = [Unbounded(marginal) for marginal in prior.values()]
        self._generator = np.random.default_rng(seed)
        self._state = self._start(walkers)
        self._state.random_state = np.random.RandomState(self._generator.integers(2**32)).get_state()
        self._recent: Floats | None = None  # the positions that the next run's proposals are fitted to
        self._shares = np.array([0.6, 0.1, 0.25, 0.05])

    def warm_up(self) -> None:
        """Runs until the walkers have stopped climbing."""
        last, slack = -np.inf, 10 + len(self._prior)  # walkers that have arrived differ in log density by less
        for turn in range(1, _MOST_WARM_UPS + 1):
            self._advance(_WARM_UP_STEPS)
            heights = self._state.log_prob
            height = np.median(heights)
            # A walker left behind on the way up would otherwise take very long to find the rest.
            behind = heights < height - slack
            leaders = self._generator.choice(np.flatnonzero(~behind), behind.sum())
            self._state.coords[behind], heights[behind] = self._state.coords[leaders], heights[leaders]
            assert self._recent is not None
            self._recent = self._recent[:, ~behind]
            if turn == _WARM_UPS_UNAIDED:
                self._leap(height + 2 * slack)
            if turn > _WARM_UPS_UNAIDED and height < last + 1 and not behind.any():
                break
            last = height
        self._advance(3 * _WARM_UP_STEPS)  # enough draws to fit the proposal well

    def run(self, steps: int) -> Floats:
        """The parameters' values, by walker, step and parameter. The moves do not change during a run."""
        return self._values(self._advance(steps).swapaxes(0, 1))[0]

    def _leap(self, worthwhile: float) -> None:
        """Moves the walkers to the peak above the best of them, if it is that high. A long climb is slow by chance."""
        walkers = len(self._state.coords)

        def depth_and_slope(position: Floats) -> tuple[float, Floats]:
            steps = 1e-8 * np.maximum(np.abs(position), 1e-3)
            depths = -self._log_posterior(np.vstack([position, position + np.diag(steps)]))
            return depths[0], (depths[1:] - depths[0]) / steps

        start = self._state.coords[self._state.log_prob.argmax()]
        with np.errstate(all="ignore"):
            peak = optimize.minimize(depth_and_slope, start, jac=True, method="BFGS", options={"gtol": 1e-2})
        covariance = np.asarray(peak.hess_inv, float)
        if not (-peak.fun > worthwhile and np.isfinite(covariance).all()):
            return
        positions = self._generator.multivariate_normal(peak.x, covariance, walkers, check_valid="ignore")
        heights = self._log_posterior(positions)
        if np.median(heights) > np.median(self._state.log_prob):
            better = heights > self._state.log_prob
            self._state.coords[better], self._state.log_prob[better] = positions[better], heights[better]
            self._recent = None

    def _advance(self, steps: int) -> Floats:
        moves = self._moves()
        schedule = list(zip(moves, self._shares, strict=True))
        sampler = self._emcee.EnsembleSampler(
            *self._state.coords.shape, self._log_posterior, moves=schedule, vectorize=True
        )
        for state in sampler.sample(self._state, iterations=steps, skip_initial_state_check=True):
            self._state = state
            self._on_step()
        positions: Floats = sampler.get_chain()
        self._recent = positions[min(steps, _WARM_UP_STEPS) // 2 :]
        scores = np.array([move.score for move in moves]) ** 2
        if scores.sum() > 0:  # the moves that carried the walkers furthest get most turns in the next run
            self._shares = _LEAST_SHARES + (1 - _LEAST_SHARES.sum()) * scores / scores.sum()
        return positions

    def _moves(self) -> list[_Scored]:
        """Differential evolution suits any scale and shape, and at full length it hops between modes. Proposals
        from a fitted t distribution give nearly independent draws of a posterior that is roughly normal."""
        library = self._emcee.moves
        moves = [library.DEMove(sigma=0.3), library.DEMove(gamma0=1.0), library.StretchMove()]
        recent = self._state.coords if self._recent is None else self._recent.reshape(-1, len(self._prior))
        spread = np.maximum(recent.std(axis=0), np.spacing(np.abs(recent[0]) + 1e-100))
        return [_Scored(move, spread) for move in [*moves, library.MHMove(_fitted_proposal(recent, spread))]]

    def _start(self, walkers: int) -> Any:
        positions, heights = np.empty((0, len(self._prior))), np.empty(0)
        for _ in range(max(1, _MOST_CANDIDATES // (_CANDIDATES * walkers))):
            drawn = self._prior.sample(_CANDIDATES * walkers, self._generator)
            more = np.column_stack([s.position(drawn[:, i], self._generator) for i, s in enumerate(self._scales)])
            positions, heights = np.vstack([positions, more]), np.append(heights, self._log_posterior(more))
            if np.isfinite(heights).sum() >= walkers:
                best = np.argsort(-heights, kind="stable")[:walkers]
                return self._emcee.State(positions[best], log_prob=heights[best])
        raise InputError(
            f"the data are possible at only {np.isfinite(heights).sum()} of {len(heights):,} draws from the prior, too "
            "few to start from; check the prior, and that log_likelihood adds up logs and takes no log of a product"
        )

    def _values(self, positions: Floats) -> tuple[Floats, Floats]:
        values, log_priors = zip(*(s.values(positions[..., i]) for i, s in enumerate(self._scales)), strict=True)
        return np.stack(values, axis=-1), np.stack(log_priors).sum(axis=0)

    def _log_posterior(self, positions: Floats) -> Floats:
        values, heights = self._values(positions)
        possible = np.isfinite(heights)
        heights[possible] += self._likelihood(values[possible])
        return np.where(possible, heights, -np.inf)


class _Scored:
    """One of emcee's moves, with the mean squared distance that it has moved a walker."""

    def __init__(self, move: Any, spread: Floats) -> None:
        self._move, self._spread = move, spread
        self._turns, self.score = 0, 0.0

    def propose(self, model: Any, state: Any) -> tuple[Any, Any]:
        before = state.coords.copy()
        state, accepted = self._move.propose(model, state)
        self._turns += 1
        self.score += (np.mean(((state.coords - before) / self._spread) ** 2) - self.score) / self._turns
        return state, accepted


def _fitted_proposal(
    positions: Floats, spread: Floats
) -> Callable[[Floats, np.random.RandomState], tuple[Floats, Floats]]:
    centre = positions.mean(axis=0)
    scaled = (positions - centre) / spread  # so that parameters of very different sizes do not look singular
    fitted = stats.multivariate_t(
        shape=scaled.T @ scaled / len(scaled) + 1e-9 * np.eye(len(centre)), df=_DEGREES_OF_FREEDOM, allow_singular=True
    )

    def propose(current: Floats, random: np.random.RandomState) -> tuple[Floats, Floats]:
        proposed = fitted.rvs(len(current), random).reshape(current.shape)
        log_ratio = fitted.logpdf((current - centre) / spread) - fitted.logpdf(proposed)
        return centre + spread * proposed, np.asarray(log_ratio)

    return propose
