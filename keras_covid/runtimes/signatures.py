"""A model that is called through an export's signatures, here or on a server."""

import io
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

from keras_covid.runtimes.classifier import Classifier, HeatMap, Slice

Arrays = dict[str, np.ndarray]


class SignatureClassifier(Classifier):
    calls_at_once = 1

    @abstractmethod
    def call(self, signature: str, inputs: Arrays) -> Arrays: ...

    def packs(self, one: Slice) -> bool:
        """Whether to send the slice as a string. If not, it goes to `serving_default`."""
        return False

    def classify_batch(self, slices: Sequence[Slice]) -> np.ndarray:
        alike: dict[Hashable, list[int]] = defaultdict(list)
        for index, each in enumerate(slices):
            alike[each.hounsfield if self.packs(each) else each.pixels.shape].append(index)
        rows = np.empty((len(slices), len(self.card.classes)), np.float32)

        def fill(indices: list[int]) -> None:
            own = [slices[index] for index in indices]
            request = pack(own) if self.packs(own[0]) else _as_images(own)
            rows[indices] = self.call(*request)["probabilities"]

        with ThreadPoolExecutor(self.calls_at_once) as pool:
            list(pool.map(fill, alike.values()))
        return rows

    def gradcam(self, one: Slice, target: int) -> HeatMap:
        form, inputs = pack([one])
        found = self.call(f"gradcam_{form}", inputs | {"target": np.array([target], np.int32)})
        return HeatMap(found["heat_map"][0], found["box"][0])


def pack(slices: Sequence[Slice]) -> tuple[str, Arrays]:
    """The string signature that suits slices of one kind, and its inputs. Greys are rounded."""
    planes = [each.pixels for each in slices]
    if not slices[0].hounsfield:
        return "encoded", {"image_bytes": np.array([_png(each) for each in planes], object)}
    raw = [each.astype("<i2" if each.dtype == np.int16 else "<f4").tobytes() for each in planes]
    shapes = np.array([each.shape for each in planes], np.int32)
    return "hounsfield", {"pixels": np.array(raw, object), "shape": shapes}


def _as_images(slices: Sequence[Slice]) -> tuple[str, Arrays]:
    return "serving_default", {"images": np.stack([each.windowed() for each in slices])[..., None]}


def _png(pixels: np.ndarray) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(np.round(pixels).astype(np.uint8)).save(stream, "PNG", compress_level=0)
    return stream.getvalue()
