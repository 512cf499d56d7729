"""The stages that decide whether a candidate is served, and then serve it."""

import shutil
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from keras_covid import storage
from keras_covid.errors import ExportError, RefusedError, UserError
from keras_covid.evaluation.assessment import UNCHANGED, assess
from keras_covid.evaluation.class_map import map_classes
from keras_covid.evaluation.held_out import hold_out
from keras_covid.evaluation.scorers import Scorers
from keras_covid.evaluation.slices import Slices
from keras_covid.evaluation.stress import CHANGES
from keras_covid.exporting import versions
from keras_covid.exporting.saved_model import write_checked
from keras_covid.runs.card import CARD, ModelCard
from keras_covid.runs.folders import export_versions, find_model
from keras_covid.runs.openvino_card import OPENVINO
from keras_covid.runtimes.opening import open_classifier
from keras_covid.stages.artifacts import Artifact, Blessing, Candidate, Examples, Export, Pushed
from keras_covid.stages.config import BlessingThresholds


class Served(Artifact):
    version: int
    run: Path  # only a run knows whom its model was trained on


def served_rival(base: Path, candidate: Candidate, runs: Iterable[Path]) -> Served | None:
    """The newest working version that is not the candidate, and which of `runs` it came from."""
    own = ModelCard.load(candidate.run)
    for version, folder in versions.working(base):
        if (card := find_model(folder)[1]) == own:
            continue
        for run in runs:
            if (run / CARD).exists() and ModelCard.load(run) == card:
                return Served(version=version, run=run.resolve())
        raise RefusedError(
            f"{folder}: its run is not in this workspace, so the patients that it was trained on "
            "are unknown; name that run as served_run in [pipeline]"
        )
    return None


def bless(
    out: Path,
    examples: Examples,
    candidate: Candidate,
    served: Served | None,
    bar: BlessingThresholds,
    stress_slices: int,
) -> Blessing:
    """Judges on the candidate's validation patients, less those the served model trained on."""
    runs = [candidate.run, *([served.run] if served else [])]
    try:
        slices = Slices.of(hold_out(examples.data, runs, "val", skip_seen=True))
    except UserError as error:
        raise RefusedError(f"no validation patient is new to both models: {error}") from None
    sample = max(stress_slices, 30) if bar.min_stressed_accuracy else 0
    scores = _scores(candidate.run, slices, sample)
    own, objections = scores["balanced_accuracy"], []
    for name, score in scores.items():
        if score < (least := getattr(bar, f"min_{name}")):
            objections.append(f"its {name.replace('_', ' ')} is {score:.1%}, under {least:.1%}")
    if served:
        scores["served"] = theirs = _scores(served.run, slices, 0)["balanced_accuracy"]
        if own < theirs - bar.tolerance - 1e-9:
            objections.append(
                f"its balanced accuracy is {own:.1%}, worse than the {theirs:.1%} "
                f"of version {served.version}"
            )
    if absent := set(examples.classes) - {examples.classes[label] for label in slices.labels}:
        objections.append(
            f"no validation patient with {', '.join(sorted(absent))} is left to judge by"
        )
    return Blessing(
        candidate=candidate,
        rival=served.version if served else None,
        people=len(set(slices.patients)),
        scores=scores,
        objections=tuple(objections),
    )


def _scores(run: Path, slices: Slices, stress_slices: int) -> dict[str, float]:
    classifier, corpus = open_classifier(run), slices.held.corpus
    classes = map_classes(corpus.classes, classifier.card.classes, {})
    found = assess(Scorers(slices, classifier), classes, CHANGES, stress_slices)
    level = found.levels["patient" if corpus.labels_scans else "slice"]
    scores = {"balanced_accuracy": float(level.overall["balanced_accuracy"].values[0])}
    if stressed := [each for name, each in found.stress.items() if name != UNCHANGED]:
        worst = min(each.overall["balanced_accuracy"].values[0] for each in stressed)
        scores["stressed_accuracy"] = float(worst)
    return scores


def validate(out: Path, candidate: Candidate, int8_data: str | None = None) -> Export:
    """Exports, and runs every signature as a server would. Given the data, as `export --int8`."""
    storage.remove(out)
    with storage.atomic(out) as partial:
        difference = write_checked(candidate.run, partial, bool(int8_data), int8_data)
    return Export(folder=out, difference=difference)


def push(out: Path, export: Export, blessing: Blessing, base: Path) -> Pushed:
    require_blessed(blessing)
    card = find_model(export.folder)[1]
    if card != ModelCard.load(blessing.candidate.run):
        raise ExportError(f"{export.folder}: is not the model that was blessed")
    with versions.lock(base):
        for folder in export_versions(base, versions.RETIRED).values():
            if _holds(folder, card):
                raise RefusedError(f"this model was rolled back; delete {folder} to push it again")
        for _, newest in islice(versions.working(base), 1):
            alike = (newest / OPENVINO).exists() == (export.folder / OPENVINO).exists()
            if alike and _holds(newest, card):
                return Pushed(version=newest)
        with storage.scratch(base, "push") as partial:
            shutil.copytree(export.folder, partial)
            return Pushed(version=versions.publish(partial, base))


def _holds(version: Path, card: ModelCard) -> bool:
    try:
        return find_model(version)[1] == card
    except UserError:  # a broken version
        return False


def require_blessed(blessing: Blessing) -> None:
    if blessing.objections:
        reasons = "; ".join(blessing.objections)
        raise RefusedError(f"not pushed: on {blessing.people} validation patients, {reasons}")
