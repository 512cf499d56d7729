"""Adds the fastest CPU model that agrees with the float one to an export."""

import logging
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import numpy as np

from keras_covid import storage
from keras_covid.deploy.agreement import Judge, RunSlices, fails
from keras_covid.deploy.conversion import converted
from keras_covid.deploy.quantisation import candidates
from keras_covid.errors import ExportError
from keras_covid.evaluation.scoring import Scorer
from keras_covid.inference.card import CARD
from keras_covid.inference.fast import FastGraphs
from keras_covid.inference.fast_card import FAST, FLOAT, INT8, Agreement, FastCard, saturating
from keras_covid.inference.preprocess import compile_preprocess, slice_anatomy
from keras_covid.inference.runtime import Compiled, ov

log = logging.getLogger(__name__)

FEW_SLICES = 100
DISAGREES = "OpenVINO does not answer as TensorFlow does; export without --int8"


def add_fast_model(scorer: Scorer, slices: RunSlices, export: Path) -> FastCard:
    folder, judge = export / FAST, Judge(scorer, slices.validation)
    graphs = converted(scorer.network)
    crops = [scorer.crop(image[None])[..., None] for image in slices.calibration()]
    _require_same_screening(graphs, next(slices.calibration()))
    if len(judge.rows) < FEW_SLICES:
        log.warning("Only %d validation slices: the check of int8 is weak", len(judge.rows))
    folder.mkdir()
    for runtime, parts, network in _attempts(graphs["network"], crops):
        for name, graph in (graphs | {"network": network}).items():
            storage.remove(folder / f"{name}.bin")  # the last attempt may still map it
            ov.save_model(graph, folder / f"{name}.xml", compress_to_fp16=False)
        agreement = judge.compare(FastGraphs(folder))
        passed = not any(map(fails, agreement.values()))
        verdict = "Agrees" if passed else "Differs too much"
        log.info("%s with %s in int8: %s", verdict, parts, _worst(agreement))
        if passed:
            if runtime == FLOAT:
                log.warning("No int8 model agrees closely enough, so the fast model is float32")
            versions = {name: metadata.version(name) for name in ("openvino", "nncf")}
            card = FastCard(
                runtime=runtime,
                quantised=parts,
                agreement=agreement,
                saturating=saturating(),
                versions=versions,
            )
            (folder / CARD).write_text(card.model_dump_json(indent=2) + "\n")
            return card
    raise ExportError(DISAGREES)


def _require_same_screening(graphs: dict[str, ov.Model], image: np.ndarray) -> None:
    """The lung share and the anatomy decide what is classified, which no probability shows."""
    crop, share = Compiled(graphs["survey"])(image)
    own = [share, *Compiled(graphs["anatomy"])(image)]
    expected = [compile_preprocess(crop.shape[1]).lung_share(crop[..., 0]), *slice_anatomy(image)]
    if not all(np.abs(a - b).mean() < 0.005 for a, b in zip(own, expected, strict=True)):
        raise ExportError(DISAGREES)


def _attempts(network: ov.Model, crops: list[np.ndarray]) -> Iterator[tuple[str, str, ov.Model]]:
    for parts, quantised in candidates(network, crops):
        yield INT8, parts, quantised
    yield FLOAT, "nothing", network


def _worst(agreement: dict[str, Agreement]) -> str:
    found = agreement.values()
    return (
        f"at worst {min(each.labels for each in found):.1%} of labels are the same, and "
        f"probabilities differ by {max(each.difference for each in found):.4f} on average"
    )
