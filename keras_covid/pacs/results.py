"""A scan's result as DICOM in its source's study: a structured report, and heat maps.

These files carry the patient's identity, which is how a PACS files them.
"""

import hashlib
from pathlib import Path

import highdicom as hd
import numpy as np
import pydicom
from PIL import Image, ImageDraw
from pydicom.sr.codedict import codes

from keras_covid import storage
from keras_covid.imaging.scan import Scan
from keras_covid.inference.records import Record, explained_class, top_slices
from keras_covid.pacs.sources import (
    WARNING,
    can_be_referenced,
    equipment,
    reference,
    source_headers,
)
from keras_covid.runs.card import ModelCard
from keras_covid.runtimes.classifier import Classifier, Slice
from keras_covid.saliency.overlay import overlay

HEAT_MAPS = 5
SCHEME = "99KERASCOVID"  # DICOM leaves designators that start with 99 to private use


def write_dicom(record: Record, scan: Scan, classifier: Classifier, out: Path) -> Path | None:
    """Returns a new folder in `out`, or None if the scan belongs to no DICOM study."""
    if not (headers := source_headers(scan)):
        return None
    target = explained_class(record, classifier.card)
    shown = sorted(top_slices(record, target, HEAT_MAPS))
    number, series = classifier.card.classes.index(target), hd.UID()
    report = _report(record, classifier.card, list(headers.values()))
    files = {"report.dcm": report}
    for place, index in enumerate(shown, start=1):
        one = Slice(scan.pixels[index], scan.hounsfield)
        picture = overlay(one.windowed(), *classifier.gradcam(one, number))
        caption = f"{target} {record['slices'][index]['probabilities'][target]:.2f}"
        source = headers[scan.dicom_files[index]]
        files[f"heat-map-{place}.dcm"] = _capture(picture, caption, source, series, place)
    out.mkdir(parents=True, exist_ok=True)
    with storage.atomic(folder := out / report.SeriesInstanceUID) as partial:
        partial.mkdir()
        for name, dataset in files.items():
            dataset.save_as(partial / name, enforce_file_format=True)
    return folder


def _code(meaning: str) -> hd.sr.CodedConcept:
    meaning = meaning.replace("\\", "/")  # DICOM's separator of values
    return hd.sr.CodedConcept(_digest(meaning).upper(), SCHEME, meaning[:64])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _report(record: Record, card: ModelCard, sources: list[pydicom.Dataset]) -> hd.SOPClass:
    """A measurement report (TID 1500), unverified and preliminary."""
    name = f"keras_covid {card.network['name']}"
    algorithm = hd.sr.AlgorithmIdentification(name, _digest(card.model_dump_json()))
    calibration = "Calibrated" if record["calibrated"] else "Not calibrated for this kind of input"
    findings = {
        "Intended use": WARNING,
        "Predicted class": record["label"],
        "Status": "Answered" if record["status"] == "ok" else "Uncertain: the model abstains",
        "Probabilities": calibration,
    } | ({"Training data": "Synthetic phantoms"} if card.synthetic else {})
    group = hd.sr.MeasurementsAndQualitativeEvaluations(
        hd.sr.TrackingIdentifier(hd.UID(), "Classification of the scan"),
        algorithm_id=algorithm,
        measurements=[
            hd.sr.Measurement(_code(f"Probability of {label}"), round(value, 6), codes.UCUM.NoUnits)
            for label, value in record["probabilities"].items()
        ],
        qualitative_evaluations=[
            hd.sr.QualitativeEvaluation(_code(question), _code(answer))
            for question, answer in findings.items()
        ],
    )
    device = hd.sr.DeviceObserverIdentifyingAttributes(pydicom.uid.generate_uid(None), name)
    observer = hd.sr.ObserverContext(codes.DCM.Device, device)
    content = hd.sr.MeasurementReport(
        hd.sr.ObservationContext(observer_device_context=observer),
        procedure_reported=codes.LN.CTUnspecifiedBodyRegion,
        imaging_measurements=[group],
    )
    cited = list(filter(can_be_referenced, sources))
    report = hd.sr.ComprehensiveSR(
        [reference(each) for each in cited or sources[:1]],
        content,
        series_instance_uid=hd.UID(),
        series_number=9001,
        instance_number=1,
        series_description=f"{WARNING}: keras_covid report",
        **equipment(),
    )
    if not cited:  # highdicom needs evidence, but DICOM does not
        del report.CurrentRequestedProcedureEvidenceSequence
    report.copy_patient_and_study_information(sources[0])
    return report


def _capture(
    picture: Image.Image, caption: str, source: pydicom.Dataset, series: str, number: int
) -> hd.SOPClass:
    size, text = max(7, picture.width // 30), f"{WARNING}\n{caption}"
    draw = ImageDraw.Draw(picture)
    draw.text((3, 2), text, "yellow", font_size=size, stroke_width=1, stroke_fill="black")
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
    if can_be_referenced(source):
        capture.SourceImageSequence = hd.ReferencedImageSequence([source])
    return capture
