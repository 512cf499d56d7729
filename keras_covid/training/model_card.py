"""What a finished run says about itself."""

from dataclasses import asdict
from importlib import metadata
from pathlib import Path

import numpy as np
import tensorflow as tf

from keras_covid.data.config import PHANTOM
from keras_covid.data.dataset import SPLITS
from keras_covid.data.prepare import SplitCorpus
from keras_covid.data.shortcuts import Shortcut
from keras_covid.inference.thresholds import fit_thresholds
from keras_covid.runs.card import ModelCard, ScanRule
from keras_covid.runs.cohort import Cohort
from keras_covid.training import devices
from keras_covid.training.config import RunConfig


def describe_run(
    config: RunConfig,
    data: SplitCorpus,
    shortcuts: list[Shortcut],
    kept: dict[str, float],
    cohort: Cohort,
) -> ModelCard:
    """`kept` is the history's row for the kept epoch."""
    corpus, options = data.corpus, config.as_dict()
    if options["model"]["weights"] not in ("imagenet", "none"):
        options["model"]["weights"] = "local file"
    if teacher := config.training.teacher:  # its path may name someone
        options["training"]["teacher"] = ModelCard.load(Path(teacher)).network["name"]
    options["training"]["precision"] = devices.precision_for(config.training.precision)
    diseases = [each for each in enumerate(corpus.classes) if each[0] != data.healthy]
    validation = cohort.val_probabilities, cohort.val_labels, cohort.val_groups
    return ModelCard(
        network=options["model"],
        recipe=config.recipe,
        training={"seed": config.seed, **options["training"], "augment": options["augment"]},
        data={
            "layout": corpus.layout,
            "counts": _counts(data),
            "shortcuts": [asdict(each) for each in shortcuts],
        },
        classes=corpus.classes,
        healthy_class=None if data.healthy is None else corpus.classes[data.healthy],
        labels="scans" if corpus.labels_scans else "slices",
        scan_rule=ScanRule(),
        temperature=kept["temperature"],
        thresholds=fit_thresholds(*validation, diseases, config.training.sensitivity),
        epoch=int(kept["epoch"]),
        validation={name[4:]: value for name, value in kept.items() if name.startswith("val_")},
        patient_level=corpus.people.patient_level,
        synthetic=config.data.path == PHANTOM,
        versions={name: metadata.version(name) for name in ("keras_covid", "keras", "numpy")}
        | {"tensorflow": tf.__version__},
    )


def _counts(data: SplitCorpus) -> dict[str, dict[str, dict[str, int]]]:
    corpus, sizes = data.corpus, np.diff(data.corpus.store.starts)
    counts: dict[str, dict[str, dict[str, int]]] = {}
    for split, name in enumerate(SPLITS):
        if len(items := data.items_in(split)):
            by_class = (items[corpus.labels[items] == n] for n in range(len(corpus.classes)))
            counts[name] = {
                label: {
                    "slices": int(sizes[own].sum()),
                    "people": len({*corpus.people.groups[own]}),
                }
                for label, own in zip(corpus.classes, by_class, strict=True)
            }
    return counts
