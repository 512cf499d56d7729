"""Measures over several runs of one recipe."""

from collections.abc import Sequence

import numpy as np

from keras_covid.evaluation.intervals import Resampling
from keras_covid.evaluation.metrics import Draws, Measures, Scored, measure


def joined(parts: Sequence[Scored]) -> Scored:
    """Their patients must be numbered alike."""
    return Scored(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def over_seeds(seeds: Sequence[Scored]) -> Measures:
    """The mean over seeds. Its draws vary with the patients, and as such a mean would itself."""
    every = joined(seeds)
    resampling = Resampling(every.patients, every.labels)
    each = [measure(scored, resampling) for scored in seeds]
    overall = {}
    # Seeded by the scores, so that two recipes' noise does not cancel in their difference.
    rng = np.random.default_rng(np.frombuffer(every.confidence[:64].tobytes(), np.uint8))
    for name, (_, patients) in each[0].overall.items():
        values = np.array([measures.overall[name].values for measures in each])
        error = values[:, 0].std(ddof=1) / len(each) ** 0.5 if len(each) > 1 else 0
        noise = np.append(0, error * rng.standard_normal(values.shape[1] - 1))
        overall[name] = Draws(values.mean(axis=0) + noise, patients)
    return Measures(
        seeds[0], resampling, sum(m.confusion for m in each[1:]) + each[0].confusion, overall
    )
