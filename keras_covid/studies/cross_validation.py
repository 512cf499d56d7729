"""Trains a run for each fold, reports on their unseen patients, and joins them into an ensemble."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from keras_covid.data.layouts import open_dataset
from keras_covid.data.prepare import SplitCorpus, prepare, require_every_class
from keras_covid.data.split import DROPPED, TEST, TRAIN, VAL, split_people
from keras_covid.errors import UserError
from keras_covid.evaluation.config import EvaluationConfig
from keras_covid.evaluation.files import Evaluation
from keras_covid.evaluation.held_out import hold_out_folds
from keras_covid.evaluation.job import measured
from keras_covid.evaluation.scorers import Scorers
from keras_covid.evaluation.slices import Slices
from keras_covid.inference.calibration import Validation, familiarity_of, fit_pooling
from keras_covid.models.build import MEMBER
from keras_covid.models.weights import Weights, weights_by_path
from keras_covid.runs.card import ModelCard
from keras_covid.runs.cohort import Cohort
from keras_covid.studies.design import fold_options
from keras_covid.training import devices
from keras_covid.training.config import RunConfig
from keras_covid.training.job import train
from keras_covid.training.model_card import counts, finish
from keras_covid.training.parent import seen_by
from keras_covid.training.run_folder import RunFolder

log = logging.getLogger(__name__)

MAX_FOLDS = 100


def cross_validate(config: RunConfig, out: Path, report: EvaluationConfig) -> Evaluation | None:
    """Starts or resumes. Returns None if it had finished before."""
    if config.data.fold or config.training.teacher:
        raise UserError(
            "crossval trains every fold, on its own patients: it takes no --fold or --teacher"
        )
    folder, strategy = RunFolder(out), devices.default_strategy()
    with folder.claim():
        data = prepare(open_dataset(config.data), config.data, None)
        if config.data.group_by:
            report = report.model_copy(update={"by": (config.data.group_by, *report.by)})
        for name in report.by:  # now, not after the training
            data.corpus.column(name, "--by")
        count = _fold_count(data, config)
        _require_classes(data, config, count)
        folder.require_same(config, data)
        if folder.finished:
            log.info("This cross-validation is finished already. `evaluate` makes other reports")
            return None
        folder.begin(config, data)
        for number, options in enumerate(fold_options(count)):
            log.info("Fold %d of %d", number + 1, count)
            own = {"data": config.data.model_copy(update=options), "seed": config.seed + number}
            train(config.model_copy(update=own), out / f"fold-{number + 1}", strategy)
            devices.free_memory()
        held, (members,) = hold_out_folds(config.data, [out])
        scorers = Scorers.of_folds(Slices.of(held), out, members)
        evaluation = measured([scorers], report, config.data.finder)
        evaluation.save(out)
        card, cohort = _ensemble(scorers, data, config)
        finish(out, card, _weights(scorers), cohort)
        return evaluation


def _fold_count(data: SplitCorpus, config: RunConfig) -> int:
    used, corpus = data.items_in(TRAIN, VAL), data.corpus
    folds, people = corpus.folds(config.data), len(np.unique(corpus.people.groups[used]))
    count = config.data.folds if folds is None else int(folds[used].max())
    if not 2 <= count <= (most := min(people // 2, MAX_FOLDS)):
        option = f"--group-by {config.data.group_by}" if config.data.group_by else "--folds"
        raise UserError(f"{option}: gives {count} folds, but {people} patients allow 2 to {most}")
    return count


def _require_classes(data: SplitCorpus, config: RunConfig, count: int) -> None:
    """In every fold, before the first has trained."""
    corpus, folds = data.corpus, data.corpus.folds(config.data)
    for options in fold_options(count):
        own = config.data.model_copy(update=options)
        splits = split_people(corpus.labels, corpus.people.groups, corpus.given, own, folds)
        try:
            require_every_class(corpus, splits, own)
        except UserError as error:
            raise UserError(
                f"{error} without fold {own.fold}; mend the label, or --map it"
            ) from None


def _ensemble(scorers: Scorers, data: SplitCorpus, config: RunConfig) -> tuple[ModelCard, Cohort]:
    """It is calibrated on the out-of-fold predictions, since no patient is new to all members."""
    slices, cards = scorers.slices, [each.card for each in scorers.classifiers]
    corpus, items = slices.held.corpus, slices.held.items
    validation = Validation.of(corpus, items, fit_pooling(corpus, items, data.healthy))
    logits = np.log(scorers.probabilities[slices.rows_of(validation.slices)] + 1e-30)
    fitted = validation.calibration(logits, ensemble_at=1)
    pooled, weight = validation.probabilities(logits, **fitted), fitted.get("lesion_weight")
    splits, parent = np.where(data.splits == VAL, TRAIN, data.splits), config.training.parent
    if parent:
        known = seen_by(Path(parent), bool(config.training.unrelated_ids), corpus, (TRAIN, VAL))
        splits[known & (splits == TEST)] = DROPPED
    seen = replace(data, splits=splits)
    card = cards[0].model_copy(
        update={
            "members": tuple(each.temperature for each in cards),
            "temperature": fitted["temperature"],
            "familiarity": familiarity_of(corpus, items),
            "validation": validation.scores(pooled),
            "data": cards[0].data | {"counts": counts(seen)},
        }
        | validation.card_values(pooled, config.training.sensitivity, weight)
    )
    cohort = replace(
        Cohort.of(seen, pooled), val_labels=corpus.labels[items], val_groups=validation.groups
    )
    return card, cohort.after(Cohort.load(Path(parent)) if parent else None)


def _weights(scorers: Scorers) -> Weights:
    """The members share one crop."""
    found: dict[str, np.ndarray] = {}
    for number, classifier in enumerate(scorers.classifiers, start=1):
        assert classifier.local
        own = weights_by_path(classifier.local.network)
        found |= {f"{MEMBER}{number}/{name}": value for name, value in own.items()}
        found |= weights_by_path(classifier.local.crop.layer)
    return found
