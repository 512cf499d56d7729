"""Whether an input looks like the data that a model was calibrated on."""

import warnings
from typing import Any

import numpy as np

from keras_covid.lungs.findings import APPEARANCE
from keras_covid.runs.card import Familiarity

FAMILIAR_SHARE = 0.97  # of unseen patients' items from the same source
PATIENTS_PER_COMPONENT = 25
MAX_COMPONENTS = 4
FOLDS = 5
DRAWS = 2000
UNITS = np.array(list(APPEARANCE.values()), np.float32)


def strangeness(familiarity: Familiarity, appearances: Any, ops: Any = np) -> Any:
    """Minus the log density of each row, under a mixture of Gaussians."""
    means, factors, heights = (
        np.array(each, np.float32)
        for each in (familiarity.means, familiarity.whitening, familiarity.log_heights)
    )
    whitened = ops.einsum("nkf,kfg->nkg", appearances[:, None, :] / UNITS - means, factors)
    logs = heights - ops.sum(whitened * whitened, axis=2) / 2
    top = ops.max(logs, axis=1)
    return -top - ops.log(ops.sum(ops.exp(logs - top[:, None]), axis=1))


def fit_familiarity(appearances: np.ndarray, groups: np.ndarray) -> Familiarity | None:
    """The threshold comes from patients who were left out of the fit. None for under three."""
    _, people, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 3:
        return None
    weights, scores = 1 / sizes[people], np.empty(len(people))
    components = min(max(len(sizes) // PATIENTS_PER_COMPONENT, 1), MAX_COMPONENTS)
    folds = np.random.default_rng(0).permutation(len(sizes))[people] % FOLDS
    for fold in np.unique(folds):
        own = folds == fold
        others = _mixture(appearances[~own], weights[~own], components)
        scores[own] = strangeness(others, appearances[own])
    threshold = np.quantile(scores, FAMILIAR_SHARE, weights=weights, method="inverted_cdf")
    # Of a few patients, the strangest is still less strange than the next may be.
    threshold += len(UNITS) * 10 / len(sizes)
    fitted = _mixture(appearances, weights, components)
    return fitted.model_copy(update={"threshold": round(float(threshold), 4)})


def _mixture(appearances: np.ndarray, weights: np.ndarray, components: int) -> Familiarity:
    from sklearn.mixture import GaussianMixture  # slow to import, and `predict` fits nothing

    rows = np.random.default_rng(0).choice(appearances / UNITS, DRAWS, p=weights / weights.sum())
    with warnings.catch_warnings(action="ignore"):  # of repeated rows
        found = GaussianMixture(components, reg_covar=1, random_state=0).fit(rows.astype(float))
    factors = found.precisions_cholesky_
    return Familiarity(
        means=found.means_.round(3).tolist(),
        whitening=factors.round(5).tolist(),
        log_heights=(np.log(found.weights_) + np.linalg.slogdet(factors)[1]).round(4).tolist(),
        threshold=0,
    )
