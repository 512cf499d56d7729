"""Measures for each value of a column: sex, age, scanner, fold."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from keras_covid.evaluation.assessment import Assessment
from keras_covid.evaluation.intervals import Resampling
from keras_covid.evaluation.metrics import measure
from keras_covid.evaluation.slices import Slices

UNASKED = ("maker", "kernel", "thickness")
SHOWN = ("accuracy", "balanced_accuracy", "auc", "coverage")
MOST_VALUES = 5  # of a numeric column; more are binned
MOST_BINS = 4
FEWEST_PATIENTS = 3  # a rarer value could be a name or a date
UNKNOWN, RARE = "not given", "others"


def columns_of(slices: Slices, asked: Sequence[str]) -> dict[str, list[str]]:
    """The subgroup of each row, for the asked columns and for those of DICOM's tags that vary."""
    corpus, found = slices.held.corpus, {}
    tags = {name for item in corpus.store.items for name in item.source.acquisition.facts()}
    for name in dict.fromkeys([*asked, *(each for each in UNASKED if each in tags)]):
        values = np.array(corpus.column(name, "--by"), object)[slices.items].tolist()
        groups = grouped(values, slices.patients)
        if name in asked or len(set(groups)) > 1:
            found[name] = groups
    return found


def grouped(values: Sequence[str], patients: np.ndarray) -> list[str]:
    """Numbers in ranges with round edges, and rare values as one."""
    numbers = np.array([_number(each) for each in values])
    given = ~np.isnan(numbers)
    if given.sum() > 0.8 * sum(map(bool, values)):
        values = ["" if math.isnan(each) else f"{each:g}" for each in numbers]
        if len(set(numbers[given])) > MOST_VALUES:
            edges = _edges(numbers[given][np.unique(patients[given], return_index=True)[1]])
            names = [f"under {edges[0]:g}", f"{edges[-1]:g} and over"]
            names[1:1] = [f"{a:g} to under {b:g}" for a, b in pairwise(edges)]
            places = np.searchsorted(edges, numbers, side="right")
            return [names[n] if own else UNKNOWN for n, own in zip(places, given, strict=True)]
    people = defaultdict(set)
    for value, patient in zip(values, patients, strict=True):
        people[value].add(patient)
    return [
        (each if len(people[each]) >= FEWEST_PATIENTS else RARE) if each else UNKNOWN
        for each in values
    ]


def by_subgroup(found: Assessment, groups: Sequence[str]) -> dict[str, dict[str, Any]]:
    """For each subgroup, its `patients`, and its measures by `slice` and by `patient`."""
    results: dict[str, dict[str, Any]] = {}
    for name in sorted(set(groups), key=_order):
        inside = np.array(groups) == name
        own = {n: m.scored.of_rows(inside[found.rows[n]]) for n, m in found.levels.items()}
        resampling = Resampling(own["slice"].patients, own["slice"].labels)
        results[name] = {"patients": len(resampling.patients)}
        for level, scored in own.items():
            measures = measure(scored, resampling)
            results[name][level] = {
                "count": len(scored.labels),
                "classes": len(set(scored.labels)),
            } | {key: measures.interval(measures.overall[key]) for key in SHOWN}
    return results


def _edges(numbers: np.ndarray) -> np.ndarray:
    """Near the quantiles, so that the bins hold about as many patients each."""
    bins = min(max(len(numbers) // 12, 2), MOST_BINS)
    ticks = np.array(
        MaxNLocator(15, steps=[1, 2, 5]).tick_values(*np.quantile(numbers, (0.05, 0.95)))
    )
    wanted = np.quantile(numbers, np.arange(1, bins) / bins)
    return np.unique(ticks[np.abs(ticks - wanted[:, None]).argmin(axis=1)].round(9))


def _number(text: str) -> float:
    try:
        number = float(text.lower().replace(",", ".").rstrip("years m"))  # 45Y, 45 years, 1,5 mm
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def _order(name: str) -> tuple[Any, ...]:
    number = _number(name.partition(" ")[0])
    last = name in (RARE, UNKNOWN)
    return last, not name.startswith("under "), math.inf if math.isnan(number) else number, name
