"""What a finished run says about itself, and how it is stored."""

import shutil
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from keras_covid import storage
from keras_covid.data.config import PHANTOM
from keras_covid.data.dataset import SPLITS
from keras_covid.data.prepare import SplitCorpus
from keras_covid.data.shortcuts import Shortcut
from keras_covid.data.split import TRAIN, VAL
from keras_covid.inference.calibration import Validation, familiarity_of
from keras_covid.lungs.finder import NOTICE, SHIPPED
from keras_covid.models import foreign
from keras_covid.models.build import build_stored
from keras_covid.models.weights import Weights
from keras_covid.runs.card import ModelCard, ScanRule
from keras_covid.runs.cohort import Cohort
from keras_covid.runs.folders import MODEL
from keras_covid.training import devices
from keras_covid.training.config import RunConfig


def describe_run(
    config: RunConfig,
    data: SplitCorpus,
    shortcuts: list[Shortcut],
    network: keras.Model,
    kept: dict[str, float],
    validation: Validation,
    probabilities: np.ndarray,
) -> ModelCard:
    """`kept` is the history's row for the kept epoch, with calibrated `probabilities`."""
    corpus, options, sources = data.corpus, config.as_dict(), config.sources()
    if options["model"]["weights"] not in ("imagenet", "none"):
        options["model"]["weights"] = "local file"
    # Their paths may name someone.
    options["training"] |= {name: card.network["name"] for name, card in sources.items()}
    options["training"]["precision"] = devices.precision_for(config.training.precision)
    return ModelCard(
        network=options["model"] | foreign.described(network),
        recipe=config.recipe,
        training={"seed": config.seed, **options["training"], "augment": options["augment"]},
        data={
            "layout": corpus.layout,
            "counts": counts(data),
            "shortcuts": [asdict(each) for each in shortcuts],
        },
        classes=corpus.classes,
        healthy_class=None if data.healthy is None else corpus.classes[data.healthy],
        scan_rule=ScanRule(),
        temperature=kept["temperature"],
        familiarity=familiarity_of(corpus, data.items_in(TRAIN, VAL)),
        **validation.card_values(
            probabilities, config.training.sensitivity, kept.get("lesion_weight")
        ),
        epoch=int(kept["epoch"]),
        validation={name[4:]: value for name, value in kept.items() if name.startswith("val_")},
        patient_level=corpus.people.patient_level,
        synthetic=config.data.path == PHANTOM,
        versions={name: metadata.version(name) for name in ("keras_covid", "keras", "numpy")}
        | {"tensorflow": tf.__version__},
    )


def finish(run: Path, card: ModelCard, weights: Weights, cohort: Cohort) -> None:
    """Stores the model. The card comes last, since it marks the run as finished."""
    with storage.atomic(run / MODEL) as partial:
        build_stored(card.config, card.temperature, weights, card.members or ()).save(partial)
    if card.config.lungs:  # the model holds the finder's weights
        shutil.copy(SHIPPED / NOTICE, run / f"lung-finder-{NOTICE}")
    cohort.save(run)
    card.save(run)


def counts(data: SplitCorpus) -> dict[str, dict[str, dict[str, int]]]:
    corpus, sizes = data.corpus, np.diff(data.corpus.store.starts)
    found: dict[str, dict[str, dict[str, int]]] = {}
    for split, name in enumerate(SPLITS):
        if len(items := data.items_in(split)):
            by_class = (items[corpus.labels[items] == n] for n in range(len(corpus.classes)))
            found[name] = {
                label: {
                    "slices": int(sizes[own].sum()),
                    "people": len({*corpus.people.groups[own]}),
                }
                for label, own in zip(corpus.classes, by_class, strict=True)
            }
    return found
