"""What a PyTorch user would write to classify a DICOM folder.

python -m benchmarks.speed.pytorch_scan WEIGHTS FOLDER
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pydicom
import torch

from benchmarks.speed.pytorch_networks import FCFRes

BATCH = 4  # on a CPU, faster than 16


def autocast() -> torch.autocast:
    """bfloat16 where the CPU computes in it. Emulated, it is many times slower."""
    return torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported())


def batches(folder: str, size: int) -> Iterator[tuple[torch.Tensor, int]]:
    """Each is whole, so that the last one is not compiled anew. With how many slices are real."""
    files = [pydicom.dcmread(path) for path in Path(folder).rglob("*") if path.is_file()]
    files.sort(key=lambda each: -float(each.ImagePositionPatient[2]))
    for first in range(0, len(files), BATCH):
        hounsfield = [
            each.pixel_array * np.float32(each.RescaleSlope) + np.float32(each.RescaleIntercept)
            for each in files[first : first + BATCH]
        ]
        batch = np.resize(hounsfield, (BATCH, 1, *hounsfield[0].shape))
        images = ((torch.from_numpy(batch) + 1350) / 1500).clamp(0, 1)
        images = torch.nn.functional.interpolate(images, size, mode="bilinear", antialias=True)
        yield images, len(hounsfield)


def classify_scan(network: Callable, folder: str) -> list[float]:
    with torch.inference_mode(), autocast():
        rows = [network(x)[0][:n].float().softmax(1) for x, n in batches(folder, FCFRes.size)]
    return torch.cat(rows).mean(0).tolist()


if __name__ == "__main__":
    with torch.device("meta"):
        empty = FCFRes()
    empty.load_state_dict(torch.load(sys.argv[1], mmap=True), assign=True)
    print(classify_scan(empty.eval().to(memory_format=torch.channels_last), sys.argv[2]))
