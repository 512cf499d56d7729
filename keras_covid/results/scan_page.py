"""One HTML page to scroll through a scan. It names no patient and no path."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from keras_covid import pages
from keras_covid.imaging.scan import Scan
from keras_covid.layers.window import windowed
from keras_covid.lungs.masks import LEFT, LESION, Lungs, lungs_alone
from keras_covid.openvino.engine import in_parallel
from keras_covid.results.segmentation_sheet import COLOURS
from keras_covid.runs.card import ModelCard

PAGE = "scan.html"
MAX_SIDE = 512
MAX_PIXELS = 400 * MAX_SIDE**2  # longer scans are shown smaller, to keep the page near 30 MB


@dataclass(frozen=True)
class Heat:
    """Heat maps for one class, by slice, the likeliest first, each in its slice's own pixels."""

    title: str
    maps: Mapping[int, np.ndarray]


def scan_page(
    scan: Scan,
    lungs: Lungs,
    record: Mapping[str, Any],
    card: ModelCard | None = None,
    heat: Heat | None = None,
    notes: Sequence[str] = (),
) -> str:
    """`record` is `segment`'s, or with `card` it is `predict`'s."""
    count, rows, columns = scan.pixels.shape
    scale = min(1, MAX_SIDE / max(rows, columns), (MAX_PIXELS / scan.pixels.size) ** 0.5)
    size = max(1, round(columns * scale)), max(1, round(rows * scale))
    layers = _heat_layers(heat, size) if heat else {}
    shares = lungs.lesion_areas / np.maximum(lungs.areas, 1)
    rated = record["slices"] if card else [{}] * count

    def described(index: int) -> dict[str, Any]:
        has_lung = bool(lungs.areas[index])
        flags = Image.fromarray(lungs.flags[index]).resize(size, Image.Resampling.NEAREST)
        return {
            "title": scan.slice_title(index).capitalize(),
            "image": pages.inline_picture(_grey(scan, lungs, index, size), quality=80),
            "flags": pages.inline_picture(flags, "png") if has_lung else None,
            "heat": layers.get(index),
            "involvement": round(float(shares[index]), 4) if has_lung else None,
            "probabilities": [*rated[index].get("probabilities", {}).values()],
        }

    lesions, classes = lungs.lesion_areas, list(card.classes if card else ())
    worst = (lesions if lesions.any() else lungs.areas).argmax()
    viewer = {
        "slices": in_parallel(described, range(count)),
        "worst": next(iter(layers), int(worst)),
        "classes": classes,
        "class_colours": [pages.PALETTE[n % len(pages.PALETTE)] for n in range(len(classes))],
        "colours": list(COLOURS.values()),
        "bits": {"lesion": LESION, "left": LEFT},
    }
    return pages.render(
        PAGE,
        viewer=viewer,
        record=record,
        card=card,
        size=size,
        colours=COLOURS,
        heat=heat and {"title": heat.title, "count": len(layers), "key": _heat_key()},
        masked=not scan.hounsfield,
        notes=notes,
    )


def _grey(scan: Scan, lungs: Lungs, index: int, size: tuple[int, int]) -> Image.Image:
    image = windowed(scan.pixels[index], scan.hounsfield)
    if not scan.hounsfield:  # it may be a viewer's screen
        image = lungs_alone(image, lungs.flags[index] > 0)
    return Image.fromarray((image * 255 + 0.5).astype(np.uint8)).resize(size)


def _heat_layers(heat: Heat, size: tuple[int, int]) -> dict[int, str]:
    from keras_covid.saliency.overlay import heat_layer  # `segment` needs no Matplotlib

    layers = {index: heat_layer(each).resize(size) for index, each in heat.maps.items()}
    return {index: pages.inline_picture(each, "png") for index, each in layers.items()}


def _heat_key() -> str:
    from keras_covid.saliency.overlay import heat_layer

    return pages.inline_picture(heat_layer(np.linspace(0, 1, 64)[None]), "png")
