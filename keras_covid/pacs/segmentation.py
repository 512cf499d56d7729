"""A scan's masks as a DICOM Segmentation in its source's study, under the patient's identity."""

from importlib import metadata

import highdicom as hd
import numpy as np
import pydicom
from pydicom.sr.codedict import codes

from keras_covid.errors import UserError
from keras_covid.imaging.dicom_header import UPRIGHT, as_stored
from keras_covid.imaging.scan import Scan
from keras_covid.lungs.masks import Lungs
from keras_covid.pacs.sources import WARNING, Headers, equipment, reference

SPATIAL = (
    *("Rows", "Columns", "NumberOfFrames", "PixelSpacing", "SpacingBetweenSlices"),
    *("ImagePositionPatient", "ImageOrientationPatient"),
    *("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"),
)
SEGMENTS = {
    "Right lung": (codes.SCT.AnatomicalStructure, codes.SCT.Lung),
    "Left lung": (codes.SCT.AnatomicalStructure, codes.SCT.Lung),
    "Opacities": (codes.SCT.MorphologicallyAbnormalStructure, codes.SCT.Lesion),
}


def dicom_segmentation(scan: Scan, lungs: Lungs, headers: Headers) -> hd.seg.Segmentation:
    sources = list(headers.values())
    if scan.spacing is None or (len(scan.pixels) > 1 and scan.spacing[0] is None):
        raise UserError("its headers lack the slices' positions or spacing")
    flags = as_stored(lungs.flags, sources)
    if len(sources) == len(flags):  # a SEG has one frame for each place
        places = [tuple(each.get("ImagePositionPatient", ())) for each in sources]
        kept = sorted({place: index for index, place in enumerate(places)}.values())
        sources, flags = [sources[index] for index in kept], flags[kept]
    stored = Lungs(flags, None)
    frame = sources[0].get("FrameOfReferenceUID") or hd.UID()
    algorithm = hd.AlgorithmIdentificationSequence(
        "keras_covid lung finder", codes.DCM.ArtificialIntelligence, metadata.version("keras_covid")
    )
    segmentation = hd.seg.Segmentation(
        [_placed(each, sources[0], frame, scan.spacing[0]) for each in sources],
        np.stack([stored.right, stored.left, stored.lesion], axis=-1),
        "BINARY",
        [
            hd.seg.SegmentDescription(number, label, *kind, "AUTOMATIC", algorithm)
            for number, (label, kind) in enumerate(SEGMENTS.items(), start=1)
        ],
        series_instance_uid=hd.UID(),
        series_number=9003,
        instance_number=1,
        manufacturer_model_name="lung finder",
        device_serial_number="0",
        content_label="LUNGS",
        series_description=f"{WARNING}: keras_covid lungs",
        **equipment(),
    )
    segmentation.copy_patient_and_study_information(sources[0])
    segmentation.BodyPartExamined = "CHEST"  # or DICOM asks for a laterality
    return segmentation


def _placed(
    source: pydicom.Dataset, first: pydicom.Dataset, frame: str, distance: float | None
) -> pydicom.Dataset:
    """Its UIDs and its geometry, with what highdicom needs and anonymisers drop."""
    bare = reference(source)
    for keyword in filter(source.__contains__, SPATIAL):
        bare[keyword] = source[keyword]
    if "ImagePositionPatient" in source:  # it must not differ even in its last digit
        bare.ImageOrientationPatient = first.get("ImageOrientationPatient") or list(UPRIGHT)
    bare.SOPInstanceUID = bare.SOPInstanceUID or hd.UID()
    bare.FrameOfReferenceUID = frame
    bare.SliceThickness = source.get("SliceThickness") or round(distance or 1, 3)
    return bare
