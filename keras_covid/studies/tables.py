"""An experiment's results, in the shapes that the papers give them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from tabulate import tabulate

from keras_covid.evaluation.intervals import Interval
from keras_covid.runs.folders import read_history
from keras_covid.studies.design import Design
from keras_covid.studies.grid import Outcome

COLUMNS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "sensitivity (balanced accuracy)",
    "specificity": "specificity",
    "precision": "precision",
    "f1": "F1",
    "auc": "AUC",
}


def markdown(outcomes: Sequence[Outcome], design: Design) -> str:
    """A row for each variant; a grid of two options comes first as a matrix of accuracies."""
    first = outcomes[0].measures
    header = ["", "parameters", "GFLOPs", *COLUMNS.values(), "balanced accuracy less the first's"]
    rows = []
    for each in outcomes:
        own = each.measures
        paired = own is not first and all(
            np.array_equal(getattr(own.scored, key), getattr(first.scored, key))
            for key in ("labels", "patients")
        )
        rows.append(
            [each.title, f"{each.cost.parameters / 1e6:.2f} M", f"{each.cost.flops / 1e9:.2f}"]
            + [_shown(own.interval(own.overall[name])) for name in COLUMNS]
            + [_shown(own.minus(first, "balanced_accuracy"), "+") if paired else ""]
        )
    tables = [tabulate(rows, header, "github", disable_numparse=True)]
    if len(design.grid) == 2:
        (down, lefts), (across, tops) = design.grid.items()
        cells = np.reshape([row[3] for row in rows], (len(lefts), -1))
        matrix = [[f"{down} {left}", *row] for left, row in zip(lefts, cells, strict=True)]
        titles = ["accuracy", *(f"{across} {top}" for top in tops)]
        tables.insert(0, tabulate(matrix, titles, "github", disable_numparse=True))
    return "\n\n".join(tables) + "\n"


def convergence(axes: Axes, outcomes: Sequence[Outcome]) -> None:
    """Each row's mean over its repeats, and their range."""
    lines = {}
    for each in outcomes:
        histories = [read_history(run)["val_balanced_accuracy"] for run in each.runs]
        curves = np.array(list(zip(*histories, strict=False)))
        epochs = np.arange(1, len(curves) + 1)
        lines[each.title] = axes.plot(epochs, curves.mean(axis=1), ".-", linewidth=1.2)[0]
        axes.fill_between(epochs, curves.min(axis=1), curves.max(axis=1), alpha=0.12, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="epoch", ylabel="balanced accuracy on validation")
    axes.legend(lines.values(), lines, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)


def _shown(interval: Interval, sign: str = "") -> str:
    value, low, high = (None if x is None else f"{100 * x:{sign}.1f}" for x in interval.values())
    return "undefined" if value is None else value if low is None else f"{value} ({low} to {high})"
