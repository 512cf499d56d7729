"""Adds to an export the fastest OpenVINO model that agrees with the Keras one."""

import logging
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import numpy as np
import tensorflow as tf

from keras_covid.errors import ExportError
from keras_covid.exporting.agreement import AgreementCheck, RunSlices, fails
from keras_covid.openvino.conversion import Graph, convert, save
from keras_covid.openvino.quantisation import candidates
from keras_covid.runs import openvino_card
from keras_covid.runs.card import CARD
from keras_covid.runs.openvino_card import FLOAT, INT8, OPENVINO, Agreement, OpenVINOCard
from keras_covid.runtimes.keras import KerasClassifier
from keras_covid.runtimes.openvino import OpenVINOClassifier

log = logging.getLogger(__name__)

FEW_SLICES = 100


def add_int8(classifier: KerasClassifier, slices: RunSlices, export: Path) -> OpenVINOCard:
    folder, check = export / OPENVINO, AgreementCheck(classifier, slices.validation)
    if len(check.rows) < FEW_SLICES:
        log.warning("Only %d validation slices: the check of int8 is weak", len(check.rows))
    local = classifier.local
    crops = list(local.crops(list(slices.calibration()))[:, None])
    folder.mkdir()
    preprocess = convert(lambda image: local.crop.layer(image[None, ..., None]), (None, None))
    save(preprocess, folder / openvino_card.PREPROCESS)
    exact = convert(lambda crop: tf.nn.softmax(local.network(crop)["logits"])[0], crops[0].shape)
    for runtime, parts, network in _attempts(exact, crops):
        save(network, folder / openvino_card.NETWORK)
        agreement = check.compare(OpenVINOClassifier(export, runtime))
        passed = not any(map(fails, agreement.values()))
        verdict = "Agrees" if passed else "Differs too much"
        log.info("%s with %s in int8: %s", verdict, parts, _worst(agreement))
        if passed:
            if runtime == FLOAT:
                log.warning("No int8 model agrees closely enough, so OpenVINO will run float32")
            card = OpenVINOCard(
                runtime=runtime,
                quantised=parts,
                agreement=agreement,
                saturating=openvino_card.saturating(),
                versions={name: metadata.version(name) for name in ("openvino", "nncf")},
            )
            (folder / CARD).write_text(card.model_dump_json(indent=2) + "\n")
            return card
    raise ExportError("OpenVINO does not answer as TensorFlow does; export without --int8")


def _attempts(network: Graph, crops: list[np.ndarray]) -> Iterator[tuple[str, str, Graph]]:
    for parts, quantised in candidates(network, crops):
        yield INT8, parts, quantised
    yield FLOAT, "nothing", network


def _worst(agreement: dict[str, Agreement]) -> str:
    found = agreement.values()
    return (
        f"at worst {min(each.labels for each in found):.1%} of labels are the same, and "
        f"probabilities differ by {max(each.difference for each in found):.4f} on average"
    )
