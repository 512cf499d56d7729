"""The lung finder's verdict on each item of a data set."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from keras_covid import storage
from keras_covid.imaging.scan import NotAScanError, Scan
from keras_covid.lungs.finder import LungFinder, NoLungError

Verdict = list[int] | str  # the slices that count, or why `predict` would refuse the item


def verdict(finder: LungFinder, scan: Scan) -> Verdict:
    """A lone slice needs no lung: data sets label those of the neck and abdomen too."""
    try:
        if len(scan.pixels) > 1:
            return finder.find(scan).slices.tolist()
        finder.locate(scan)
    except NotAScanError as error:
        if len(scan.pixels) > 1 or not isinstance(error, NoLungError):
            return str(error)
    return [0]


@contextmanager
def remembered(path: Path) -> Iterator[dict[str, Verdict]]:
    """A shard's verdicts by item number. They hold for every image size, and are slow to make."""
    verdicts = json.loads(path.read_text()) if path.exists() else {}
    yield verdicts
    storage.write_text(path, json.dumps(verdicts))
