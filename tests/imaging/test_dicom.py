import itertools
import shutil
import subprocess
import zipfile

import imagecodecs
import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.fileset import FileSet

from keras_covid import UserError, read_scans
from tests.helpers import dicom_slice, save_dicom, volume, write_series

VOLUME = volume()
TURNS = list(itertools.product((False, True), (1, -1), (1, -1)))


def only(path, **options):
    (scan,) = read_scans(path, **options)
    return scan


def item(**attributes):
    data = pydicom.Dataset()
    for keyword, value in attributes.items():
        setattr(data, keyword, value)
    return [data]


@given(st.permutations(range(4)), st.sampled_from(TURNS))
def test_order_and_orientation_come_from_the_geometry(tmp_path_factory, order, turn):
    transposed, along, down = turn
    folder = tmp_path_factory.mktemp("series")
    for name, index in enumerate(order):
        image, cosines = VOLUME[index, ::down, ::along], [[along, 0, 0], [0, down, 0]]
        if transposed:
            image, cosines = image.T, cosines[::-1]
        tags = {"InstanceNumber": name, "ImageOrientationPatient": [*cosines[0], *cosines[1]]}
        save_dicom(dicom_slice(image, -2 * index, **tags), folder / f"part{name % 2}" / f"{name}")
    scan = only(folder)
    assert_array_equal(scan.pixels, VOLUME)
    assert [int(name[-1]) for name in scan.slice_names] == [order.index(i) for i in range(4)]


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize(
    "syntax", [uid.RLELossless, uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.JPEG2000Lossless]
)
def test_compressed_pixels_are_exact(tmp_path, syntax, signed):
    data = dicom_slice(VOLUME[0], signed=signed)
    stored = data.pixel_array
    if syntax == uid.RLELossless:
        data.compress(syntax)
    else:
        encode = {
            uid.JPEGLosslessSV1: lambda: imagecodecs.ljpeg_encode(
                stored.view("u2") & 0x1FFF, bitspersample=13
            ),
            uid.JPEGLSLossless: lambda: imagecodecs.jpegls_encode(stored.view("u2")),
            uid.JPEG2000Lossless: lambda: imagecodecs.jpeg2k_encode(
                stored, reversible=True, codecformat="j2k"
            ),
        }[syntax]
        data.PixelData, data.file_meta.TransferSyntaxUID = encapsulate([bytes(encode())]), syntax
        data["PixelData"].VR = "OB"
    assert_array_equal(only(save_dicom(data, tmp_path / "slice")).pixels, VOLUME[:1])


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize(
    "command",
    [
        "dcmcjpeg",
        "dcmcjpls",
        "dcmcrle",
        "dcmconv +tb",
        "dcmconv +td",
        "dcmconv +ti -F",
        "gdcmconv --j2k",
        "gdcmconv --jpeg",
        "gdcmconv --jpegls",
    ],
)
def test_other_programs_encodings_give_the_same_scan(tmp_path, command, signed):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command} is not installed")
    (tmp_path / "out").mkdir()
    for file in write_series(tmp_path / "in", VOLUME, signed).iterdir():
        subprocess.run([*command.split(), file, tmp_path / "out" / file.name], check=True)
    assert_array_equal(only(tmp_path / "out").pixels, VOLUME)


def test_enhanced_frames_have_their_own_positions_and_rescales(tmp_path):
    order, intercepts = [2, 0, 3, 1], [-1024, -1100, -1200, -1300]
    data = dicom_slice(VOLUME[0], SOPClassUID=uid.EnhancedCTImageStorage)
    del data.ImagePositionPatient, data.ImageOrientationPatient, data.RescaleIntercept
    stored = VOLUME[order, ::-1] - np.array(intercepts)[:, None, None]
    data.set_pixel_data(stored.astype("u2"), "MONOCHROME2", 12)
    data.SharedFunctionalGroupsSequence = item(
        PlaneOrientationSequence=item(ImageOrientationPatient=[1, 0, 0, 0, -1, 0])
    )
    data.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=item(ImagePositionPatient=[0, 0, -index]),
            PixelValueTransformationSequence=item(RescaleSlope=1, RescaleIntercept=intercept),
        )[0]
        for index, intercept in zip(order, intercepts, strict=True)
    ]
    assert_array_equal(only(save_dicom(data, tmp_path / "scan.dcm")).pixels, VOLUME)


def test_bright_padding_becomes_air(tmp_path):
    padded = VOLUME[0].copy()
    padded[:5] = 4095 - 1024
    data = dicom_slice(padded)
    data.add_new("PixelPaddingValue", "US", 4095)
    pixels = only(save_dicom(data, tmp_path / "slice")).pixels[0]
    assert (pixels[:5] == -1024).all()
    assert_array_equal(pixels[5:], VOLUME[0, 5:])


def test_monochrome1_gives_the_same_units(tmp_path):
    inverted = 4095 - (VOLUME[0] + 1024) - 1024
    data = dicom_slice(
        inverted, PhotometricInterpretation="MONOCHROME1", RescaleSlope=-1, RescaleIntercept=3071
    )
    assert_array_equal(only(save_dicom(data, tmp_path / "a")).pixels[0], VOLUME[0])
    del data.RescaleSlope, data.RescaleIntercept
    assert_array_equal(only(save_dicom(data, tmp_path / "b"), hu_offset=1024).pixels[0], VOLUME[0])


def test_a_mixed_folder_gives_its_series_and_a_reason_for_the_rest(tmp_path):
    write_series(tmp_path, VOLUME)
    others = {
        "second": {"SeriesInstanceUID": "1.2.9"},
        "scout": {"ImageType": ["ORIGINAL", "PRIMARY", "LOCALIZER"]},
        "coronal": {"ImageOrientationPatient": [1, 0, 0, 0, 0, -1]},
        "dose": {"ImageType": ["DERIVED", "SECONDARY", "SCREEN SAVE"]},
        "MR": {"Modality": "MR"},
    }
    for name, tags in others.items():
        save_dicom(dicom_slice(VOLUME[0], **tags), tmp_path / name)
    (tmp_path / "README.txt").write_text("notes")
    scans = read_scans(tmp_path)
    assert sorted(len(scan.pixels) for scan in scans) == [1, 4]
    assert len(scans.left_out) == 4
    for each in scans.left_out:
        assert each.name.rsplit("/", 1)[1] in each.reason
        assert not each.damaged


def test_scans_that_an_anonymiser_gave_one_uid_stay_apart(tmp_path):
    other = volume("normal", 1)
    write_series(tmp_path / "a", VOLUME)
    write_series(tmp_path / "b", other)
    assert_array_equal([scan.pixels for scan in read_scans(tmp_path)], [VOLUME, other])


@pytest.mark.parametrize(("second_starts_at", "sizes"), [(0, [4, 4]), (3, [8])])
def test_acquisitions_are_apart_only_if_they_overlap(tmp_path, second_starts_at, sizes):
    for number, start in enumerate((0, second_starts_at), start=1):
        for index, image in enumerate(VOLUME):
            data = dicom_slice(image, start + index, AcquisitionNumber=number, InstanceNumber=index)
            save_dicom(data, tmp_path / f"{number}-{index}")
    assert [len(scan.pixels) for scan in read_scans(tmp_path)] == sizes


def test_without_positions_instance_numbers_give_the_order(tmp_path):
    for index, image in enumerate(VOLUME):
        save_dicom(
            dicom_slice(image, InstanceNumber=index + 8, ImagePositionPatient=None),
            tmp_path / f"{9 - index}",
        )
    assert_array_equal(only(tmp_path).pixels, VOLUME)


def test_dicomdir_and_zip(tmp_path):
    tags = {"StudyDate": "20200101", "StudyTime": "1200", "StudyID": "1", "SeriesNumber": 1}
    files = FileSet()
    for file in write_series(tmp_path / "loose", VOLUME, **tags).iterdir():
        files.add(file)
    files.write(tmp_path / "disc")
    archive = shutil.make_archive(tmp_path / "disc", "zip", tmp_path / "disc")
    with zipfile.ZipFile(archive, "a") as opened:
        opened.writestr("__MACOSX/._slice.dcm", "resource fork")
    for path in (tmp_path / "disc" / "DICOMDIR", tmp_path / "disc", archive):
        assert_array_equal(only(path).pixels, VOLUME)
        assert read_scans(path).left_out == []


@pytest.mark.parametrize("kept", [140, 500, 5000])
def test_a_truncated_file_is_an_error(tmp_path, kept):
    path = save_dicom(dicom_slice(VOLUME[0]), tmp_path / "slice")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(UserError, match=r"slice: .*truncated"):
        read_scans(path)


def test_a_header_that_claims_a_huge_image_is_refused(tmp_path):
    with pytest.raises(UserError, match="past the limit"):
        read_scans(
            save_dicom(dicom_slice(VOLUME[0], Rows=60000, Columns=60000), tmp_path / "slice")
        )
