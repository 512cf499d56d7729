"""A whole evaluation: from models and data to measures, tables and a report."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from keras_covid.data.config import DataConfig, parse_map
from keras_covid.data.shortcuts import find_shortcuts
from keras_covid.errors import UserError
from keras_covid.evaluation import files, report
from keras_covid.evaluation.assessment import Assessment, assess
from keras_covid.evaluation.caveats import caveats
from keras_covid.evaluation.class_map import map_classes
from keras_covid.evaluation.comparison import compare
from keras_covid.evaluation.config import EvaluationConfig
from keras_covid.evaluation.cost import cost_of
from keras_covid.evaluation.files import Evaluation
from keras_covid.evaluation.held_out import MOVED_SHARE, HeldOut, hold_out, hold_out_folds
from keras_covid.evaluation.mistakes import worst_mistakes
from keras_covid.evaluation.scorers import Scorers
from keras_covid.evaluation.slices import Slices
from keras_covid.evaluation.stress import CHANGES
from keras_covid.evaluation.subgroups import by_subgroup, columns_of
from keras_covid.evaluation.tables import patient_rows, prediction_rows
from keras_covid.lungs.finder import open_finder
from keras_covid.runs.card import CARD, ModelCard
from keras_covid.runs.folders import fold_runs, trained_on
from keras_covid.runtimes.classifier import Classifier


def data_for(
    classifier: Classifier, options: Mapping[str, Any]
) -> tuple[DataConfig, dict[str, str]]:
    """The data that the options name, or else the run's own, and what its classes mean."""
    given, values = dict(options), {}
    class_map = parse_map(given.pop("map", None) or ())
    if classifier.run:
        own = trained_on(classifier.run)
        if "path" not in given or DataConfig(path=given["path"]).whole_path == own.path:
            values = own.model_dump()
    elif "path" not in given:
        raise UserError(
            "only its run knows a model's test patients; give that as --run, "
            "or other patients as --data"
        )
    if class_map:  # it speaks of the data's own classes, and so takes over from the run's
        class_map = parse_map(values.pop("map", None) or ()) | class_map
    return DataConfig.parse(values | given, "options"), class_map


def evaluate(
    classifiers: Sequence[Classifier], options: Mapping[str, Any], out: Path | None = None
) -> Evaluation:
    """`options` are those of `EvaluationConfig` and of `DataConfig`."""
    own = {name: value for name, value in options.items() if name in EvaluationConfig.model_fields}
    data, class_map = data_for(classifiers[0], {k: v for k, v in options.items() if k not in own})
    config = EvaluationConfig.parse({"class_map": class_map} | own, "options")
    if out:
        if (out / CARD).exists() and fold_runs(out):
            raise UserError(f"{out}: holds a cross-validation's own report; choose another --out")
        files.claim(out)
    runs = [run for each in classifiers if (run := each.run)]
    untested = "test" not in classifiers[0].card.data["counts"] and "path" not in options
    split = config.split or ("folds" if untested and runs and fold_runs(runs[0]) else "test")
    if split == "folds":
        if len(runs) < len(classifiers):
            raise UserError("--split folds needs each model's folder from `crossval`; give --run")
        held, members = hold_out_folds(data, runs)
        slices = Slices.of(held)
        models = [Scorers.of_folds(slices, *each) for each in zip(runs, members, strict=True)]
    else:
        slices = Slices.of(hold_out(data, runs, split, config.skip_seen, config.unrelated_ids))
        models = [Scorers(slices, each) for each in classifiers]
        for each in classifiers:
            if not each.run:
                _require_other_data(each.card, slices.held, data.path)
    evaluation = measured(models, config, data.finder)
    if out:
        evaluation.save(out)
    return evaluation


def measured(models: Sequence[Scorers], config: EvaluationConfig, finder: str | None) -> Evaluation:
    """The models must share their slices."""
    slices = models[0].slices
    held, columns = slices.held, columns_of(slices, config.by)
    maps = [map_classes(held.corpus.classes, e.card.classes, config.class_map) for e in models]
    for number, classes in enumerate(maps, start=1):
        if (own := classes.like(maps[0])) is None:
            raise UserError(f"model {number}: its classes are not those of the first")
        maps[number - 1] = own
    options = CHANGES, config.stress_slices, config.sensitivity
    assessments = [assess(each, own, *options) for each, own in zip(models, maps, strict=True)]
    folds = [{"fold": [*map(str, e.members + 1)]} if held.split == "folds" else {} for e in models]

    first, facts = assessments[0], [_model(each.classifiers[0]) for each in models]
    metrics: dict[str, Any] = {"classes": first.classes.names, "data": _data(slices, first)}
    metrics |= facts[0] | first.as_json()
    metrics["subgroups"] = {n: by_subgroup(first, own) for n, own in (folds[0] | columns).items()}
    mapped = replace(held.corpus, classes=maps[0].names, labels=maps[0].of_data[held.corpus.labels])
    metrics["shortcuts"] = {
        "training_data": first.card.data["shortcuts"],
        "scored_data": [asdict(each) for each in find_shortcuts(mapped, held.items)],
    }
    metrics["comparison"] = [
        model | _compared(each, first)
        for model, each in zip(facts[1:], assessments[1:], strict=True)
    ]
    metrics["caveats"] = caveats(metrics, first.card)
    mistakes = worst_mistakes(models[0], first, open_finder(finder))
    figures = report.charts(first, models[0].classifiers[0].run)
    return Evaluation(
        metrics,
        [list(prediction_rows(slices, each)) for each in assessments],
        [list(patient_rows(slices, *each)) for each in zip(assessments, folds, strict=True)],
        figures,
        report.render(metrics, first, figures, mistakes),
        held.corpus.left_out,
    )


def _require_other_data(card: ModelCard, held: HeldOut, path: str) -> None:
    """Without its run, only the counts in a card can show that these are a model's own patients."""
    corpus, counts = held.corpus, card.data["counts"]
    sizes = np.diff(corpus.store.starts)[held.items]
    scored = {
        name: sizes[corpus.labels[held.items] == n].sum() for n, name in enumerate(corpus.classes)
    }
    for splits in (["train"], ["train", "val"], list(counts)):
        seen = {name: sum(counts[s][name]["slices"] for s in splits) for name in card.classes}
        if all(MOVED_SHARE * count <= scored.get(name, 0) <= count for name, count in seen.items()):
            raise UserError(
                f"{path}: looks like the data that the model was trained on, and only its run "
                "knows the test patients; give that as --run"
            )


def _model(classifier: Classifier) -> dict[str, Any]:
    card = classifier.card
    facts = {
        "name": card.network["name"],
        "recipe": card.recipe,
        "seed": card.training["seed"],
        "image_size": card.network["image_size"],
        "runtime": classifier.runtime,
        "members": len(card.members or (1,)),
        "patients_known": classifier.run is not None,
    }
    return {"model": facts | cost_of(classifier)._asdict()}


def _data(slices: Slices, first: Assessment) -> dict[str, Any]:
    held, labels = slices.held, first.classes.of_data[slices.labels]
    return {
        "split": held.split,
        "same_source": held.own,
        "layout": held.corpus.layout,
        "labels": "scans" if held.corpus.labels_scans else "slices",
        "patient_level": held.corpus.people.patient_level,
        "left_out": len(held.corpus.left_out),
        "skipped_as_seen": held.skipped,
        "missing": held.missing,
        "ids_checked": held.ids_checked,
        "counts": {
            name: {
                "slices": int(np.sum(labels == label)),
                "people": len(np.unique(slices.patients[labels == label])),
            }
            for label, name in enumerate(first.classes.names)
        },
    }


def _compared(other: Assessment, first: Assessment) -> dict[str, Any]:
    differences = {
        level: compare(each, first.levels[level]) for level, each in other.levels.items()
    }
    return other.as_json() | {"minus_first": differences}
