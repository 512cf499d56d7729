"""Adds to an export the fastest OpenVINO model that agrees with the float32 one."""

import logging
from importlib import metadata
from pathlib import Path

from keras_covid.exporting.agreement import AgreementCheck, RunSlices, fails
from keras_covid.openvino.conversion import save
from keras_covid.openvino.engine import Compiled, in_parallel
from keras_covid.openvino.quantisation import candidates
from keras_covid.runs.card import CARD
from keras_covid.runs.openvino_card import (
    FLOAT,
    INT8,
    NETWORK,
    OPENVINO,
    Agreement,
    OpenVINOCard,
    saturating,
)
from keras_covid.runtimes.conversion import write_graphs
from keras_covid.runtimes.keras import KerasClassifier

log = logging.getLogger(__name__)

FEW_SLICES = 100
FLOAT_SLICES = 4  # on which the float32 graphs are compared with Keras


def add_int8(classifier: KerasClassifier, slices: RunSlices, export: Path) -> OpenVINOCard:
    folder, calibration = export / OPENVINO, list(slices.calibration())
    network, exact = write_graphs(classifier.local, folder, calibration[:FLOAT_SLICES])
    check = AgreementCheck(exact, slices.validation)
    if len(check.rows) < FEW_SLICES:
        log.warning("Only %d validation slices: the check of int8 is weak", len(check.rows))
    for parts, quantised in candidates(network, in_parallel(exact.crop, calibration)):
        agreement = check.compare(Compiled(quantised))
        passed = not any(map(fails, agreement.values()))
        verdict = "Agrees" if passed else "Differs too much"
        log.info("%s with %s in int8: %s", verdict, parts, _worst(agreement))
        if passed:
            save(quantised, folder / NETWORK)
            return _write_card(folder, INT8, parts, agreement)
    log.warning("No int8 model agrees closely enough, so OpenVINO will run float32")
    return _write_card(folder, FLOAT, "nothing", {})


def _write_card(
    folder: Path, runtime: str, quantised: str, agreement: dict[str, Agreement]
) -> OpenVINOCard:
    card = OpenVINOCard(
        runtime=runtime,
        quantised=quantised,
        agreement=agreement,
        saturating=saturating(),
        versions={name: metadata.version(name) for name in ("openvino", "nncf")},
    )
    (folder / CARD).write_text(card.model_dump_json(indent=2) + "\n")
    return card


def _worst(agreement: dict[str, Agreement]) -> str:
    found = agreement.values()
    return (
        f"at worst {min(each.labels for each in found):.1%} of labels are the same, and "
        f"probabilities differ by {max(each.difference for each in found):.4f} on average"
    )
