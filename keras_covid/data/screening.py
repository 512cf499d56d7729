"""The lung finder's verdict on each item of a data set."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from keras_covid import storage
from keras_covid.imaging.scan import NotAScanError, Scan
from keras_covid.lungs.finder import LungFinder, NoLungError
from keras_covid.lungs.findings import APPEARANCE, Findings

Verdict = list[list[float]] | str  # its `Findings`, or why `predict` would refuse the item


def verdict(finder: LungFinder, scan: Scan, shape: Sequence[int]) -> Verdict:
    """A lone slice needs no lung: data sets label those of the neck and abdomen too."""
    try:
        return [each.tolist() for each in Findings.of(scan, finder.find(scan), shape)]
    except NotAScanError as error:
        if len(scan.pixels) > 1 or not isinstance(error, NoLungError):
            return str(error)
    return [[0], [0], np.zeros(len(APPEARANCE)).tolist()]


@contextmanager
def remembered(path: Path) -> Iterator[dict[str, Verdict]]:
    """A shard's verdicts by item number. They hold for every image size, and are slow to make."""
    verdicts = json.loads(path.read_text()) if path.exists() else {}
    yield verdicts
    storage.write_text(path, json.dumps(verdicts))
