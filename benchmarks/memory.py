"""`predict`'s memory on one long DICOM scan, and over many short ones. It needs Linux.

python benchmarks/memory.py MODEL [--slices 1000] [--scans 100]
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pydicom
from pydicom import uid

from keras_covid.data.phantom import phantom_scan

SHORT = 20  # slices


def write_scan(folder: Path, slices: int) -> Path:
    folder.mkdir()
    pixels = phantom_scan("covid", 0, SHORT, 512)[0]
    for index in range(slices):
        data = pydicom.Dataset()
        data.SOPClassUID, data.Modality, data.SeriesInstanceUID = uid.CTImageStorage, "CT", "1.2.3"
        data.ImagePositionPatient, data.RescaleIntercept = [0, 0, -index], 0
        data.set_pixel_data(pixels[index * SHORT // slices], "MONOCHROME2", 16)
        data.save_as(folder / f"{index}.dcm", enforce_file_format=True)
    return folder


def watch(model: str, scans: list[Path]) -> tuple[list[int], int]:
    """The resident MiB as each record but the last comes, and at the peak."""
    line = [sys.executable, "-m", "keras_covid.predict", model, *map(str, scans), "--json"]
    process, resident = subprocess.Popen(line, stdout=subprocess.PIPE), []
    assert process.stdout
    for _ in scans[1:]:
        process.stdout.readline()
        status = Path(f"/proc/{process.pid}/status").read_text()
        resident.append(int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) >> 10)
    if b'"label"' not in process.stdout.read():
        raise SystemExit("the scan was not classified")
    return resident, os.wait4(process.pid, 0)[2].ru_maxrss >> 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--slices", type=int, default=1000)
    parser.add_argument("--scans", type=int, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        _, peak = watch(options.model, [write_scan(Path(folder, "long"), options.slices)])
        print(f"one scan of {options.slices} slices: {peak} MiB at the peak")
        short = write_scan(Path(folder, "short"), SHORT)
        resident, peak = watch(options.model, [short] * options.scans)
        print(f"MiB after every tenth of {options.scans} scans: {resident[::10]}; peak {peak}")


if __name__ == "__main__":
    main()
