"""The report's charts."""

import io
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import roc_curve

from keras_covid.evaluation.metrics import Scored, confidence_bins
from keras_covid.pages import PALETTE

STYLE: Any = {
    "text.parse_math": False,  # a class may have dollar signs in its name
    "svg.hashsalt": "keras_covid",
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={PALETTE})",
    "legend.frameon": False,
}
GUIDE: Any = {"color": "#999999", "linewidth": 0.8, "linestyle": "--"}
UNIT = (-0.02, 1.02)


def chart(draw: Callable[..., None], *data: Any, size: tuple[float, float] = (3.6, 2.9)) -> Figure:
    with matplotlib.rc_context(STYLE):
        figure = Figure(size, layout="constrained")
        draw(figure.subplots(), *data)
    return figure


def encoded(figure: Figure, kind: str = "svg") -> bytes:
    """As `svg` or `pdf`, the same for the same chart."""
    stream, date = io.BytesIO(), "Date" if kind == "svg" else "CreationDate"
    with matplotlib.rc_context(STYLE):
        figure.savefig(stream, format=kind, metadata={date: None, "Creator": None})
    return stream.getvalue()


def svg(draw: Callable[..., None], *data: Any, size: tuple[float, float] = (3.6, 2.9)) -> bytes:
    return encoded(chart(draw, *data, size=size))


def roc(axes: Axes, scored: Scored, names: Sequence[str]) -> None:
    axes.plot((0, 1), (0, 1), **GUIDE)
    lines = {}
    for label, name in enumerate(names):
        if 0 < np.mean(own := scored.labels == label) < 1:
            curve = roc_curve(own, scored.probabilities[:, label])[:2]
            lines[name] = axes.plot(*curve, color=PALETTE[label % len(PALETTE)])[0]
    axes.set(xlabel="1 - specificity", ylabel="sensitivity", xlim=UNIT, ylim=UNIT)
    axes.legend(lines.values(), lines, loc="lower right")


def reliability(axes: Axes, scored: Scored) -> None:
    top = scored.probabilities.max(axis=1)
    _, bins, sizes = np.unique(confidence_bins(top), return_inverse=True, return_counts=True)
    stated, right = (np.bincount(bins, values) / sizes for values in (top, scored.right))
    axes.plot((0, 1), (0, 1), **GUIDE)
    axes.plot(stated, right, linewidth=1)
    axes.scatter(stated, right, s=10 + 150 * sizes / len(top), zorder=3, clip_on=False)
    axes.set(xlabel="probability of the answer", ylabel="share right", xlim=UNIT, ylim=UNIT)


def coverage(axes: Axes, scored: Scored) -> None:
    right = scored.right[np.argsort(-scored.confidence, kind="stable")]
    answered = np.arange(1, len(right) + 1)
    curve = answered / len(right), np.cumsum(right) / answered
    axes.plot(*curve)
    if scored.answered.any():
        own = scored.answered.mean(), scored.right[scored.answered].mean()
        axes.plot(*own, "o", label="answers that are ok", clip_on=False)
        axes.legend(loc="lower left")
    limits = (min(0.8, axes.dataLim.ymin - 0.05), 1.01)
    axes.set(xlabel="share answered, surest first", ylabel="accuracy", xlim=UNIT, ylim=limits)


def curves(axes: Axes, series: Mapping[str, Sequence[float]], unit: str, kept: int) -> None:
    axes.axvline(kept, **GUIDE, label="kept")
    for name, values in series.items():
        axes.plot(range(1, len(values) + 1), values, ".-", label=name)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="epoch", ylabel=unit)
    axes.legend()
