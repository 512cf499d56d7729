"""Writes the heat maps of scans."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from PIL.Image import Image

from keras_covid.errors import UserError
from keras_covid.evaluation.plots import STYLE
from keras_covid.imaging.scan import Scan
from keras_covid.inference.predictor import Result
from keras_covid.inference.records import Record, explained_class, top_slices
from keras_covid.lungs.masks import Lungs
from keras_covid.results import explanation_sheets as sheets
from keras_covid.results.folders import ScanFolders
from keras_covid.results.scan_page import PAGE, Heat, scan_page
from keras_covid.runtimes.classifier import Classifier, Slice
from keras_covid.saliency.attention import Attention, attention_maps
from keras_covid.saliency.methods import Maps, saliency
from keras_covid.saliency.overlay import overlay, placed

COLUMNS = ("input", "status", "label", "reason")


class Explainer:
    def __init__(
        self, classifier: Classifier, methods: Sequence[str], target: str | None, count: int
    ) -> None:
        classes = {name.casefold(): name for name in classifier.card.classes}
        if target and target.casefold() not in classes:
            raise UserError(f"--class {target}: the classes are {', '.join(classes.values())}")
        if classifier.local is None and set(methods) != {"gradcam"}:
            raise UserError("a server draws Grad-CAM only; for other methods, give its export")
        self.methods = methods
        self.target = target and classes[target.casefold()]
        self.count = count

    def write(self, results: Iterable[Result], out: Path) -> Iterator[tuple[Path | None, Record]]:
        folders = ScanFolders(out, "index.csv", COLUMNS)
        for result in results:
            record, folder = result.record, None
            if result.scan and result.lungs and result.classifier:
                with folders.new() as (folder, partial), matplotlib.rc_context(STYLE):
                    self._scan(result.scan, result.lungs, record, result.classifier, partial)
            folders.list(folder, *map(record.get, COLUMNS))
            yield folder, record

    def _scan(
        self, scan: Scan, lungs: Lungs, record: Record, classifier: Classifier, folder: Path
    ) -> None:
        target = self.target or explained_class(record, classifier.card)
        pictures: dict[int, Image] = {}
        heat_maps, method = {}, sheets.METHODS[self.methods[0]]
        for index in top_slices(record, target, self.count):
            one, stem = Slice(scan.pixels[index], scan.hounsfield), f"slice-{index:04}"
            image, number = one.windowed(), classifier.card.classes.index(target)
            maps, box, attention = self._maps(classifier, one, number, with_attention=not pictures)
            pictures[index] = overlay(image, maps[self.methods[0]]["combined"], box)
            pictures[index].save(folder / f"{stem}-overlay.png")
            heat_maps[index] = placed(maps[self.methods[0]]["combined"], box, image.shape)
            arrays = {
                f"{name}_{branch}": placed(heat, box, image.shape).astype(np.float16)
                for name in maps
                for branch, heat in maps[name].items()
            }
            np.savez_compressed(folder / f"{stem}.npz", **arrays, allow_pickle=False)
            probability = record["slices"][index]["probabilities"][target]
            name = scan.slice_title(index).capitalize()
            title = f"{name}: evidence for {target} (probability {probability:.2f})"
            sheets.methods_sheet(image, box, maps, title).savefig(folder / f"{stem}.png")
            if attention.maps:
                title = f"{name}: tokens and attention"
                sheet = sheets.attention_sheet(image, box, attention, title)
                sheet.savefig(folder / f"{stem}-attention.png")
        page = scan_page(
            scan, lungs, record, classifier.card, Heat(f"{method} for {target}", heat_maps)
        )
        (folder / PAGE).write_text(page, encoding="utf-8")
        if len(scan.pixels) > 1:
            label, unsure = record["label"], ", uncertain" * (record["status"] == "uncertain")
            title = (
                f"Scan: {label} ({record['probabilities'][label]:.2f}{unsure}). "
                f"{method} for {target}"
            )
            sheets.contact_sheet(record, pictures, target, title).savefig(folder / "overview.png")

    def _maps(
        self, classifier: Classifier, one: Slice, target: int, with_attention: bool
    ) -> tuple[dict[str, Maps], np.ndarray, Attention]:
        if (local := classifier.local) is None:
            heat, box = classifier.gradcam(one, target)
            return {"gradcam": {"combined": heat}}, box, Attention()
        config, network = classifier.card.config, local.network
        crop, box = local.crop.one(one.windowed())
        attention = attention_maps(network, config, crop) if with_attention else Attention()
        return saliency(network, config, crop, target, self.methods), box, attention
