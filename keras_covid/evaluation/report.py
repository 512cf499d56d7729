"""One self-contained page. It names no patient and no path."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from keras_covid import pages
from keras_covid.evaluation import plots
from keras_covid.evaluation.assessment import Assessment
from keras_covid.evaluation.intervals import DRAWS
from keras_covid.evaluation.mistakes import Mistake
from keras_covid.evaluation.stress import FRAGILE_DROP
from keras_covid.runs.folders import read_history


def render(
    metrics: dict[str, Any], found: Assessment, mistakes: Sequence[Mistake], run: Path | None
) -> str:
    # Temperature and thresholds were fitted on the kind of item that was labelled.
    fitted = "patient" if found.card.labels == "scans" and metrics["patient"]["count"] else "slice"
    charts = {
        name: pages.inline(svg, "svg+xml") for name, svg in _charts(found, fitted, run).items()
    }
    return pages.render(
        "report.html",
        m=metrics,
        card=found.card,
        charts=charts,
        mistakes=mistakes,
        fitted=fitted,
        draws=DRAWS,
        fragile_drop=FRAGILE_DROP,
    )


def _charts(found: Assessment, fitted: str, run: Path | None) -> dict[str, bytes]:
    card, scored = found.card, found.levels[fitted].scored
    history = read_history(run) if run else {}

    def curves(unit: str, **columns: str) -> bytes:
        series = {name: history[key] for name, key in columns.items()}
        return plots.svg(plots.curves, series, unit, card.epoch)

    charts = {
        **{
            f"roc_{level}": plots.svg(plots.roc, measures.scored, found.classes.names)
            for level, measures in found.levels.items()
            if len(set(measures.scored.labels)) > 1
        },
        "reliability": plots.svg(plots.reliability, scored),
        "coverage": plots.svg(plots.coverage, scored, card.thresholds.min_confidence),
    }
    if history:
        charts["loss"] = curves("loss", training="loss", validation="val_loss")
        charts["accuracy"] = curves(
            "accuracy", training="accuracy", validation="val_balanced_accuracy"
        )
    return charts
