"""One self-contained page. It names no patient and no path."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from keras_covid import pages
from keras_covid.evaluation import plots
from keras_covid.evaluation.assessment import Assessment
from keras_covid.evaluation.intervals import DRAWS
from keras_covid.evaluation.mistakes import Mistake
from keras_covid.evaluation.stress import FRAGILE_DROP
from keras_covid.inference.pooling import Pooling
from keras_covid.runs.folders import HISTORY, read_history


def render(
    metrics: dict[str, Any],
    found: Assessment,
    figures: Mapping[str, Figure],
    mistakes: Sequence[Mistake],
) -> str:
    return pages.render(
        "report.html",
        m=metrics,
        card=found.card,
        charts={
            name: pages.inline(plots.encoded(each), "svg+xml") for name, each in figures.items()
        },
        mistakes=mistakes,
        fitted=_fitted(found),
        pooling=Pooling.of(found.card),
        draws=DRAWS,
        fragile_drop=FRAGILE_DROP,
    )


def _fitted(found: Assessment) -> str:
    """Temperature and thresholds were fitted on the kind of item that was labelled."""
    return "patient" if found.card.labels == "scans" and len(found.rows["patient"]) else "slice"


def charts(found: Assessment, run: Path | None) -> dict[str, Figure]:
    card, scored = found.card, found.levels[_fitted(found)].scored
    history = read_history(run) if run and (run / HISTORY).exists() else {}

    def curves(unit: str, **columns: str) -> Figure:
        series = {name: history[key] for name, key in columns.items()}
        return plots.chart(plots.curves, series, unit, card.epoch)

    drawn = {
        **{
            f"roc_{level}": plots.chart(plots.roc, measures.scored, found.classes.names)
            for level, measures in found.levels.items()
            if len(set(measures.scored.labels)) > 1
        },
        "reliability": plots.chart(plots.reliability, scored),
        "coverage": plots.chart(plots.coverage, scored),
    }
    if history:
        drawn["loss"] = curves("loss", training="loss", validation="val_loss")
        drawn["accuracy"] = curves(
            "accuracy", training="accuracy", validation="val_balanced_accuracy"
        )
    return drawn
