"""From a spooled series to its results in the outbox."""

import logging
import re
from dataclasses import replace
from typing import NamedTuple

import pydicom

from keras_covid.errors import UserError
from keras_covid.imaging.files import File
from keras_covid.imaging.reader import read_each, sort_files
from keras_covid.imaging.scan import LeftOut
from keras_covid.inference.predictor import Predictor, Result
from keras_covid.lungs.coverage import missing_lung
from keras_covid.lungs.finder import NO_LUNG
from keras_covid.pacs.results import REPORT, Report, dicom_results
from keras_covid.pacs.segmentation import dicom_segmentation
from keras_covid.pacs.sources import safe_reason, source_headers
from keras_covid.pacs.spool import HISTORY, History, Spool

log = logging.getLogger(__name__)

CAME_LATE = "this covers only slices that came late: send the whole series again"
QUOTED = re.compile(r"(?<=damaged or truncated) \(.*")  # a decoder's words could quote a header


class Answer(NamedTuple):
    outcome: str
    whole: bool  # whether no more of the series is expected


def answer(key: str, spool: Spool, predictor: Predictor, hu_offset: float | None) -> Answer:
    """Raises `UserError` if the model's server fails.

    A series that gets no result leaves no history, so it can be mended and sent again.
    """
    paths, before = spool.instances(key), spool.history(key)
    held = frozenset(path.name for path in paths)
    if not before.wants(held):
        return Answer("repeated", before.whole)
    found = sort_files((File(str(path)) for path in paths), stack=False)
    version, lacking = before.version + 1, not held >= before.seen
    objects: dict[str, pydicom.Dataset] = {}
    whole, outcome = not lacking, "passed_over"
    for number, scan in enumerate(read_each(found, hu_offset)):
        if isinstance(scan, LeftOut):
            log.warning("Series %s: passed over: %s", key[:8], QUOTED.sub("", scan.reason))
            if scan.damaged:
                whole, outcome = False, "unreadable"
            continue
        (result,) = predictor.results([scan], None, False, slices=False)
        if result.record["status"] == "error":
            raise UserError(result.record["reason"])
        if not result.lungs:
            log.info("Series %s: passed over: %s", key[:8], result.record["reason"])
            whole &= result.record["reason"] != NO_LUNG  # the neck may have come first
            continue
        whole &= not result.lungs.areas[[0, -1]].any() and not missing_lung(result.lungs)
        # A result from the late slices alone must not take the place of one from more.
        own = _objects(
            _doubted(result) if lacking else result, version, () if lacking else before.reports
        )
        objects |= {f"{number}-{name}": each for name, each in own.items()}
    if not objects:
        return Answer(outcome, whole)
    reports = tuple(Report.of(each) for name, each in objects.items() if name.endswith(REPORT))
    reports += before.reports if lacking else ()
    history = History(
        seen=before.seen | held, used=held, whole=whole, version=version, reports=reports
    )
    with spool.new_results(key, version) as folder:
        for name, each in objects.items():
            each.save_as(folder / name, enforce_file_format=True)
        (folder / HISTORY).write_text(history.model_dump_json())
    log.info("Series %s: result %d, from %d instances", key[:8], version, len(held))
    return Answer("answered", whole)


def _doubted(result: Result) -> Result:
    return replace(result, record=result.record | {"status": "uncertain", "reason": CAME_LATE})


def _objects(
    result: Result, version: int, earlier: tuple[Report, ...]
) -> dict[str, pydicom.Dataset]:
    assert result.scan
    assert result.lungs
    headers = source_headers(result.scan)
    objects = dicom_results(result, headers, earlier)
    try:
        objects["segmentation.dcm"] = dicom_segmentation(result.scan, result.lungs, headers)
    except Exception as error:
        log.warning("A result goes without its DICOM SEG: %s", safe_reason(error))
    for each in objects.values() if version > 1 else ():
        each.SeriesDescription += f" v{version}"
    return objects
