"""A made-up scanner and PACS on loopback, to try the DICOM node without a hospital."""

import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pydicom
import pynetdicom
from pydicom import uid
from scipy import ndimage

from keras_covid.data.phantom import phantom_scan
from keras_covid.imaging.dicom_header import UPRIGHT
from keras_covid.pacs.sources import REQUIRED

HOST = "127.0.0.1"


def phantom_series(
    label: str, seed: int, slices: int = 16, size: int = 128
) -> list[pydicom.Dataset]:
    """A new study of a phantom's whole lungs: its first and last slice show none."""
    pixels, _, lung = phantom_scan(label, seed, slices, size)
    for end in (0, -1):
        pixels[end][ndimage.binary_dilation(lung[end], iterations=size // 40)] = 40
    shared: Any = dict.fromkeys(REQUIRED, "") | {
        "PatientName": "Phantom^Synthetic",
        "PatientID": f"PHANTOM-{label}-{seed}",
        "Modality": "CT",
        "SOPClassUID": uid.CTImageStorage,
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
    }
    names = ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")
    shared |= {name: uid.generate_uid() for name in names}
    series = []
    for number, plane in enumerate(pixels, start=1):
        data = pydicom.Dataset()
        data.update(shared)
        data.InstanceNumber, data.ImagePositionPatient = number, [0, 0, -5 * number]
        data.ImageOrientationPatient, data.PixelSpacing = list(UPRIGHT), [round(360 / size, 3)] * 2
        data.RescaleSlope, data.RescaleIntercept, data.SliceThickness = 1, -1024, 5
        data.set_pixel_data((plane + 1024).astype(np.uint16), "MONOCHROME2", 12)
        series.append(data)
    return series


def send(instances: Sequence[pydicom.Dataset], port: int, **options: Any) -> list[int | None]:
    """Each instance's status, or None where none came."""
    entity = pynetdicom.AE("SCANNER")
    for context in {(each.SOPClassUID, each.file_meta.TransferSyntaxUID) for each in instances}:
        entity.add_requested_context(*context)
    association = entity.associate(HOST, port, **options)
    statuses: list[int | None] = []
    for each in instances:
        try:
            statuses.append(association.send_c_store(each).get("Status"))
        except RuntimeError:  # there is no association, or no longer
            statuses.append(None)
    association.release()
    return statuses


class Archive:
    """Notes every object that it is sent, repeats too. It can be stopped and started again."""

    def __init__(self, **options: Any) -> None:
        self.port, self.status, self._options = 0, 0, options
        self.received: list[pydicom.Dataset] = []
        self.entity = pynetdicom.AE("ARCHIVE")
        self.entity.supported_contexts = pynetdicom.StoragePresentationContexts
        self._changed = threading.Condition()

    def start(self) -> None:
        handlers: Any = [(pynetdicom.evt.EVT_C_STORE, self._store)]
        address = (HOST, self.port)
        server = self.entity.start_server(address, False, evt_handlers=handlers, **self._options)
        assert server
        self.port = server.server_address[1]

    def stop(self) -> None:
        self.entity.shutdown()

    @property
    def address(self) -> str:
        return f"ARCHIVE@{HOST}:{self.port}"

    def reports(self, count: int = 0, seconds: float = 120) -> list[pydicom.Dataset]:
        """Waits until there are `count`."""

        def found() -> list[pydicom.Dataset]:
            return [each for each in self.received if each.Modality == "SR"]

        with self._changed:
            if not self._changed.wait_for(lambda: len(found()) >= count, seconds):
                raise TimeoutError(f"{len(found())} of {count} reports came")
            return found()

    def _store(self, event: pynetdicom.evt.Event) -> int:
        with self._changed:
            if not self.status:
                event.dataset.file_meta = event.file_meta
                self.received.append(event.dataset)
            self._changed.notify_all()
        return self.status


class Listening(NamedTuple):
    process: subprocess.Popen[str]
    port: int
    health: str  # its URL


@contextmanager
def listening(model: str | Path, *options: str | Path) -> Iterator[Listening]:
    """`keras-covid listen` in a process of its own, on free ports unless `options` name some."""
    command = [sys.executable, "-m", "keras_covid.listen", model, "--port=0", "--http-port=0"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as node:
        try:
            assert node.stdout
            if not (address := node.stdout.readline()):
                raise RuntimeError("the node did not start")
            yield Listening(node, int(address.rsplit(":")[-1]), node.stdout.readline().strip())
        finally:
            node.terminate()
