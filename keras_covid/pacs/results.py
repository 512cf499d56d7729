"""A scan's result as DICOM in its source's study: a structured report, and heat maps.

These files carry the patient's identity, which is how a PACS files them.
"""

import hashlib
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import highdicom as hd
import numpy as np
import pydicom
from PIL import Image, ImageDraw
from pydicom.sr.codedict import codes

from keras_covid import storage
from keras_covid.inference.predictor import Result
from keras_covid.inference.records import Record, explained_class, top_slices
from keras_covid.pacs.sources import (
    WARNING,
    Headers,
    can_be_referenced,
    equipment,
    reference,
    source_headers,
)
from keras_covid.runs.card import ModelCard
from keras_covid.runtimes.classifier import Slice
from keras_covid.saliency.overlay import overlay

HEAT_MAPS = 5
REPORT = "report.dcm"
DEVICE_UID = f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, 'keras_covid').int}"
PERCENT, MILLILITRE = hd.sr.CodedConcept("%", "UCUM", "%"), hd.sr.CodedConcept("mL", "UCUM", "mL")
SCHEME = "99KERASCOVID"  # DICOM leaves designators that start with 99 to private use
Group = hd.sr.MeasurementsAndQualitativeEvaluations


class Report(NamedTuple):
    """The UIDs by which a later report cites one."""

    series: str
    instance: str

    @classmethod
    def of(cls, report: pydicom.Dataset) -> Self:
        return cls(str(report.SeriesInstanceUID), str(report.SOPInstanceUID))


def write_dicom(result: Result, out: Path) -> Path | None:
    """Returns a new folder in `out`, or None if the scan belongs to no DICOM study."""
    if not result.scan or not (headers := source_headers(result.scan)):
        return None
    files = dicom_results(result, headers)
    out.mkdir(parents=True, exist_ok=True)
    with storage.atomic(folder := out / files[REPORT].SeriesInstanceUID) as partial:
        partial.mkdir()
        for name, dataset in files.items():
            dataset.save_as(partial / name, enforce_file_format=True)
    return folder


def dicom_results(
    result: Result, headers: Headers, superseded: Sequence[Report] = ()
) -> dict[str, pydicom.Dataset]:
    """A classified scan's report and heat maps, by file name."""
    record, scan, classifier = result.record, result.scan, result.classifier
    assert scan
    assert classifier
    target = explained_class(record, classifier.card)
    shown = sorted(top_slices(record, target, HEAT_MAPS))
    number, series = classifier.card.classes.index(target), hd.UID()
    files = {REPORT: _report(record, classifier.card, list(headers.values()), superseded)}
    # A viewer then shows one number for a slice and its heat map.
    numbered = len({scan.instance(index) or 0 for index in shown} - {0}) == len(shown)
    for place, index in enumerate(shown, start=1):
        one = Slice(scan.pixels[index], scan.hounsfield)
        picture = overlay(one.windowed(), *classifier.gradcam(one, number))
        probability = record["slices"][index]["probabilities"][target]
        _annotate(picture, f"{scan.slice_title(index)}: {target} {probability:.2f}")
        source, instance = headers[scan.dicom_files[index]], numbered and scan.instance(index)
        files[f"heat-map-{place}.dcm"] = _capture(picture, source, series, abs(instance or place))
    return files


def _code(meaning: str) -> hd.sr.CodedConcept:
    meaning = meaning.replace("\\", "/")  # DICOM's separator of values
    value = hashlib.sha256(meaning.encode()).hexdigest()[:12].upper()
    return hd.sr.CodedConcept(value, SCHEME, meaning[:64])


def _report(
    record: Record, card: ModelCard, sources: list[pydicom.Dataset], superseded: Sequence[Report]
) -> pydicom.Dataset:
    """A measurement report (TID 1500), unverified and preliminary."""
    name = f"keras_covid {card.network['name']}"
    device = hd.sr.DeviceObserverIdentifyingAttributes(DEVICE_UID, name)
    observer = hd.sr.ObserverContext(codes.DCM.Device, device)
    content = hd.sr.MeasurementReport(
        hd.sr.ObservationContext(observer_device_context=observer),
        procedure_reported=codes.LN.CTUnspecifiedBodyRegion,
        imaging_measurements=[_classification(record, card, name), *_lungs(record["lungs"])],
    )
    cited = list(filter(can_be_referenced, sources))
    report = hd.sr.ComprehensiveSR(
        [reference(each) for each in cited or sources[:1]],
        content,
        series_instance_uid=hd.UID(),
        series_number=9001,
        instance_number=1,
        series_description=f"{WARNING}: keras_covid report",
        previous_versions=[_cited(each, sources[0]) for each in superseded] or None,
        **equipment(),
    )
    if not cited:  # highdicom needs evidence, but DICOM does not
        del report.CurrentRequestedProcedureEvidenceSequence
    report.copy_patient_and_study_information(sources[0])
    return report


def _classification(record: Record, card: ModelCard, name: str) -> Group:
    calibration = "Calibrated" if record["calibrated"] else "Not calibrated for this kind of input"
    findings = {
        "Intended use": WARNING,
        "Predicted class": record["label"],
        "Status": "Answered" if record["status"] == "ok" else "Uncertain: the model abstains",
        "Probabilities": calibration,
    } | ({"Training data": "Synthetic phantoms"} if card.synthetic else {})
    if record["familiar"] is not None:
        findings["Source"] = ("Like" if record["familiar"] else "Unlike") + " the model's data"
    pairs = [*findings.items(), *(("Flagged", each) for each in record["flagged"])]
    group = Group(
        hd.sr.TrackingIdentifier(hd.UID(), "Classification of the scan"),
        algorithm_id=hd.sr.AlgorithmIdentification(name, card.digest[:12]),
        measurements=[
            hd.sr.Measurement(_code(f"Probability of {label}"), round(value, 6), codes.UCUM.NoUnits)
            for label, value in record["probabilities"].items()
        ],
        qualitative_evaluations=[hd.sr.QualitativeEvaluation(*map(_code, each)) for each in pairs],
    )
    if "reason" in record:
        reason = hd.sr.TextContentItem(_code("Reason"), record["reason"], "CONTAINS")
        group[0].ContentSequence.append(reason)
    return group


def _lungs(lungs: Record) -> Iterator[Group]:
    sides = {
        "Both lungs": (lungs, codes.SCT.Bilateral),
        "Right lung": (lungs["right"], codes.SCT.Right),
        "Left lung": (lungs["left"], codes.SCT.Left),
    }
    for title, (found, side) in sides.items():
        involvement = round(100 * found["involvement"], 2)
        measurements = [hd.sr.Measurement(_code("Involvement"), involvement, PERCENT)]
        if found["volume_ml"] is not None:
            measurements.append(hd.sr.Measurement(codes.SCT.Volume, found["volume_ml"], MILLILITRE))
        yield Group(
            hd.sr.TrackingIdentifier(hd.UID(), title),
            finding_sites=[hd.sr.FindingSite(codes.SCT.Lung, side)],
            measurements=measurements,
        )


def _cited(report: Report, source: pydicom.Dataset) -> pydicom.Dataset:
    bare = reference(source)
    bare.SOPClassUID = pydicom.uid.ComprehensiveSRStorage
    bare.SeriesInstanceUID, bare.SOPInstanceUID = report
    return bare


def _annotate(picture: Image.Image, caption: str) -> None:
    (width, height), draw = picture.size, ImageDraw.Draw(picture)
    style = {"font_size": max(7, width // 30), "stroke_width": 1, "stroke_fill": "black"}
    for place, anchor, text in (
        ((3, 2), "la", f"{WARNING}\n{caption}"),
        ((3, height / 2), "lm", "R"),
        ((width - 3, height / 2), "rm", "L"),
        ((3, height - 2), "ld", "Heat: purple is weak, yellow is strong"),
    ):
        draw.text(place, text, "yellow", anchor=anchor, **style)  # type: ignore[arg-type]


def _capture(
    picture: Image.Image, source: pydicom.Dataset, series: str, number: int
) -> pydicom.Dataset:
    capture = hd.sc.SCImage(
        np.asarray(picture),
        photometric_interpretation="RGB",
        bits_allocated=8,
        coordinate_system="PATIENT",
        study_instance_uid=source.StudyInstanceUID,
        series_instance_uid=series,
        series_number=9002,
        instance_number=number,
        patient_orientation=("L", "P"),
        series_description=f"{WARNING}: keras_covid heat maps",
        **equipment(),
    )
    capture.copy_patient_and_study_information(source)
    capture.BodyPartExamined = "CHEST"  # or DICOM asks for a laterality
    if can_be_referenced(source):
        capture.SourceImageSequence = hd.ReferencedImageSequence([source])
    return capture
