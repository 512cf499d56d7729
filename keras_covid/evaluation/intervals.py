"""95% intervals from resampled patients.

A percentile bootstrap is too narrow for a handful of patients, and has no width at a perfect score.
So the bootstrap gives only the variance, and from it an effective sample size for a Wilson interval
with Student's t, after Korn and Graubard's for clustered surveys.
"""

import math

import numpy as np
from scipy import sparse, stats

DRAWS = 1000
Interval = dict[str, float | None]
UNDEFINED: Interval = {"value": None, "low": None, "high": None}


class Resampling:
    """How often each patient counts: once in row 0, and as drawn in each further row.

    Within each class, n - 1 of n patients are drawn and scaled up (Rao and Wu), which keeps the
    variance unbiased and every class present.
    """

    def __init__(self, patients: np.ndarray, labels: np.ndarray, draws: int = DRAWS) -> None:
        self.patients, index = np.unique(patients, return_inverse=True)
        strata = np.zeros(len(self.patients), int)
        np.maximum.at(strata, index, labels)
        rng = np.random.default_rng(0)
        self.weights = np.ones((draws + 1, len(strata)), np.float32)
        self.lone = False  # a class of one patient, whose spread cannot be seen
        for stratum in np.unique(strata):
            members = np.flatnonzero(strata == stratum)
            if (n := len(members)) == 1:
                self.lone = True
                continue
            drawn = rng.multinomial(n - 1, np.full(n, 1 / n), draws)
            self.weights[1:, members] = drawn * (n / (n - 1))

    def tally(
        self, patients: np.ndarray, bins: np.ndarray, count: int, values: np.ndarray | float = 1.0
    ) -> sparse.csr_array:
        """The sum of rows' values as (patient, bin). `weights @` it has each draw's totals."""
        places = np.searchsorted(self.patients, patients), bins
        entries = np.broadcast_to(values, bins.shape).astype(float)
        return sparse.csr_array((entries, places), shape=(len(self.patients), count))

    def interval(self, draws: np.ndarray, patients: float, rows: int) -> Interval:
        """For a measure in 0..1 that rests on this many patients and rows."""
        value = float(draws[0])
        if math.isnan(value):
            return dict(UNDEFINED)
        value, variance = min(max(value, 0), 1), float(np.nanvar(draws[1:]))
        size, quantile = max(patients, 1), stats.norm.ppf(0.975)
        if variance > 1e-12 and value * (1 - value) > 1e-9 and not self.lone:
            size = min(value * (1 - value) / variance, rows)
            # With a row for each patient, Wilson's interval needs no help.
            quantile = _t(patients) if rows > len(self.patients) else quantile
        pull = quantile**2 / size
        centre = (value + pull / 2) / (1 + pull)
        reach = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
        low, high = max(centre - reach, 0.0), min(centre + reach, 1.0)
        return {"value": value, "low": float(min(low, value)), "high": float(max(high, value))}

    def difference(self, draws: np.ndarray, others: np.ndarray, patients: float) -> Interval:
        """Of two models' measures on the same draws."""
        gaps = draws - others
        if math.isnan(value := float(gaps[0])):
            return dict(UNDEFINED)
        reach = _t(patients) * float(np.nanstd(gaps[1:]))
        if self.lone or not reach > 1e-6:  # no spread was seen, which does not show there is none
            return UNDEFINED | {"value": value}
        return {"value": value, "low": max(value - reach, -1), "high": min(value + reach, 1)}


def _t(patients: float) -> float:
    return float(stats.t.ppf(0.975, max(patients - 1, 1)))
