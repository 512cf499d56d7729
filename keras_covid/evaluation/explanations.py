"""Writes the heat maps of scans: a numbered folder each, since their names may be patients'."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import matplotlib
import numpy as np

from keras_covid import storage
from keras_covid.errors import UserError
from keras_covid.evaluation import sheets
from keras_covid.evaluation.overlay import overlay, placed
from keras_covid.evaluation.plots import STYLE
from keras_covid.inference.attention_maps import attention_maps
from keras_covid.inference.predictor import Record, Result, explained_class, telling_slices
from keras_covid.inference.preprocess import body_box, compile_preprocess
from keras_covid.inference.saliency import saliency
from keras_covid.inference.stored import RunModel
from keras_covid.inference.taps import tapped
from keras_covid.layers.window import windowed

INDEX = "index.csv"
HEADER = "folder,input,status,label,reason\n"


class Explainer:
    def __init__(
        self, model: RunModel, methods: Sequence[str], target: str | None, count: int
    ) -> None:
        self.model = model
        self.network = tapped(model.classifier)
        self.methods = methods
        self.target = target
        self.count = count

    def write(self, results: Iterable[Result], out: Path) -> Iterator[tuple[Path | None, Record]]:
        """Numbers go on from those in `out`, so nothing that is there is lost."""
        out.mkdir(parents=True, exist_ok=True)
        if (out / INDEX).exists() and not (out / INDEX).read_bytes().startswith(HEADER.encode()):
            raise UserError(f"{out / INDEX}: is not from `explain`; choose another --out")
        taken = [each.name.removeprefix("scan-") for each in out.glob("scan-*")]
        number = max((int(each) for each in taken if each.isdecimal()), default=0)
        with (out / INDEX).open("a", encoding="utf-8", errors="replace") as index:
            if not index.tell():
                index.write(HEADER)
            for result in results:
                record, folder = result.record, None
                if result.scan:
                    folder = out / f"scan-{(number := number + 1):03}"
                    with storage.atomic(folder) as partial, matplotlib.rc_context(STYLE):
                        partial.mkdir()
                        self._scan(result.scan.pixels, result.scan.hounsfield, record, partial)
                fields = [record.get(key) for key in ("input", "status", "label", "reason")]
                storage.write_csv(index, [(folder and folder.name, *fields)])
                yield folder, record

    def _scan(self, pixels: np.ndarray, hounsfield: bool, record: Record, folder: Path) -> None:
        card = self.model.card
        target = self.target or explained_class(record, card)
        crop = compile_preprocess(card.network["image_size"]).crop
        pictures = {}
        for index in telling_slices(record, target, self.count):
            image, stem = windowed(pixels[index], hounsfield), f"slice-{index:04}"
            box, number = body_box(image), card.classes.index(target)
            maps = saliency(self.network, crop(image[None])[0], number, self.methods)
            pictures[index] = overlay(image, maps[self.methods[0]]["combined"], box)
            pictures[index].save(folder / f"{stem}-overlay.png")
            arrays = {
                f"{method}_{branch}": placed(heat, box, image.shape).astype(np.float16)
                for method in maps
                for branch, heat in maps[method].items()
            }
            np.savez_compressed(folder / f"{stem}.npz", **arrays, allow_pickle=False)
            probability = record["slices"][index]["probabilities"][target]
            title = f"Slice {index}: evidence for {target} (probability {probability:.2f})"
            sheets.methods_sheet(image, box, maps, title).savefig(folder / f"{stem}.png")
            if len(pictures) == 1 and (found := attention_maps(self.model.classifier, image)).maps:
                sheet = sheets.attention_sheet(
                    image, box, found, f"Slice {index}: tokens and attention"
                )
                sheet.savefig(folder / f"{stem}-attention.png")
        if len(pixels) > 1:
            label, unsure = record["label"], ", uncertain" * (record["status"] == "uncertain")
            title = (
                f"Scan: {label} ({record['probabilities'][label]:.2f}{unsure}). "
                f"{sheets.METHODS[self.methods[0]]} for {target}"
            )
            sheets.contact_sheet(record, pictures, target, title).savefig(folder / "overview.png")
