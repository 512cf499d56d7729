"""What a reader must know before believing the scores."""

from collections.abc import Iterator
from typing import Any

from keras_covid.evaluation.assessment import UNCHANGED
from keras_covid.runs.card import ModelCard

FEW_PATIENTS = 10
MOSTLY_UNFAMILIAR = 0.25


def caveats(metrics: dict[str, Any], card: ModelCard) -> list[dict[str, str]]:
    """Each has a `kind` and a `text`. The gravest come first."""
    return [{"kind": kind, "text": text} for kind, text in _found(metrics, card)]


def _found(metrics: dict[str, Any], card: ModelCard) -> Iterator[tuple[str, str]]:
    data = metrics["data"]
    for number, run in enumerate([metrics, *metrics["comparison"]], start=1):
        who = f"Run {number}" if metrics["comparison"] else "This model"
        if not run["model"]["patients_known"]:
            yield (
                "patients not checked",
                f"{who} came without the run that it was exported from, so it may have been "
                "trained on these patients. Give that run as --run to check.",
            )
        scores = {name: each["balanced_accuracy"]["value"] for name, each in run["stress"].items()}
        if falls := [f"{scores[name]:.0%} ({name})" for name in run["fragile"]]:
            yield (
                "fragile",
                f"{who} falls apart under changes that leave the anatomy as it was: balanced "
                f"accuracy drops from {scores[UNCHANGED]:.0%} to {', '.join(falls)}.",
            )
    if (share := metrics["slice"]["unfamiliar"]["value"] or 0) > MOSTLY_UNFAMILIAR:
        yield (
            "unfamiliar",
            f"{share:.0%} of the slices are unlike the model's data, and so `uncertain`. "
            "`calibrate` it on labelled patients from this source.",
        )
    if card.synthetic:
        yield "synthetic", "Trained on synthetic phantoms: this shows only that the plumbing works."
    if data["split"] == "val":
        yield "validation", "These validation patients steered the training, so this is no test."
    for where, shortcuts in metrics["shortcuts"].items():
        if flagged := [each for each in shortcuts if each["flagged"]]:
            best = max(flagged, key=lambda each: each["balanced_accuracy"])
            yield (
                "shortcut",
                f"In the {where.replace('_', ' ')}, the label follows from {best['cue']} alone "
                f"with {best['balanced_accuracy']:.0%} balanced accuracy "
                f"(chance: {best['chance']:.0%}).",
            )
    if data["same_source"] and not card.patient_level:
        yield "leak", "One patient may be in both training and test, so the scores may be too high."
    if not data["ids_checked"]:
        yield "IDs not checked", "Patient IDs shared with training were declared other people's."
    if data["missing"]:
        yield "missing", f"{data['missing']} items of the run's split are gone or have changed."
    if not data["patient_level"]:
        yield (
            "no patient IDs",
            "Only similar slices are known to be one person's, so the intervals are too narrow.",
        )
    people = {name: count["people"] for name, count in data["counts"].items()}
    if absent := [name for name, count in people.items() if not count]:
        yield "absent class", f"No case of {', '.join(absent)}: averages cover the other classes."
    if few := [f"{name} ({count})" for name, count in people.items() if 0 < count < FEW_PATIENTS]:
        yield "few patients", f"Under {FEW_PATIENTS} patients with {', '.join(few)}."
