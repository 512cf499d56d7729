"""The pictures that `explain` draws. They show no name or path."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from keras_covid.imaging.scan import slice_title
from keras_covid.saliency.attention import Attention
from keras_covid.saliency.methods import Maps
from keras_covid.saliency.overlay import overlay

METHODS = {"gradcam": "Grad-CAM", "gradcam++": "Grad-CAM++", "scorecam": "Score-CAM"}
BRANCHES = {"combined": "combined", "cnn": "CNN branch", "transformer": "Transformer branch"}
PANEL = 2.6  # inches
COLUMNS = 4


def methods_sheet(
    image: np.ndarray, box: np.ndarray, maps: Mapping[str, Maps], title: str
) -> Figure:
    """A row for each method: the slice, the combined map, and each branch's if there are two."""
    first = next(iter(maps.values()))
    shown = list(first) if len(first) > 2 else ["combined"]
    figure = _figure(len(maps), 1 + len(shown), image.shape, title)
    rows = figure.subplots(len(maps), 1 + len(shown), squeeze=False)
    for row, (method, heat) in zip(rows, maps.items(), strict=True):
        _show(row[0], overlay(image, 0 * heat["combined"], box), "slice")
        for axes, name in zip(row[1:], shown, strict=True):
            _show(axes, overlay(image, heat[name], box), f"{METHODS[method]}, {BRANCHES[name]}")
    return figure


def attention_sheet(image: np.ndarray, box: np.ndarray, found: Attention, title: str) -> Figure:
    panels = len(found.maps) + (found.fct is not None)
    rows, columns = -(-panels // COLUMNS), min(panels, COLUMNS)
    figure = _figure(rows, columns, image.shape, title)
    for place, (name, heat) in enumerate(found.maps.items(), start=1):
        _show(figure.add_subplot(rows, columns, place), overlay(image, heat, box), name)
    if found.fct is not None:
        axes = figure.add_subplot(rows, columns, panels)
        axes.imshow(found.fct, cmap="Blues", vmin=0, vmax=2 * found.fct.max())
        axes.set(title="FCT attention", xlabel="answers", ylabel="asks")
        if len(found.fct) == 2:
            axes.set_xticks((0, 1), ("CNN", "Transformer"))
            axes.set_yticks((0, 1), ("CNN", "Transformer"), rotation=90, va="center")
            for (row, column), weight in np.ndenumerate(found.fct):
                axes.text(column, row, f"{weight:.2f}", ha="center", va="center")
    return figure


def contact_sheet(
    record: Mapping[str, Any], pictures: Mapping[int, Image.Image], target: str, title: str
) -> Figure:
    """The most suspicious slices, head to foot, above each class's probability along the body."""
    rows, size = -(-len(pictures) // 3), next(iter(pictures.values())).size
    figure = _figure(rows + 1, 3, size[::-1], title)
    grid, slices = figure.add_gridspec(rows + 1, 3), record["slices"]
    for place, index in enumerate(sorted(pictures)):
        own = slices[index]
        caption = f"{slice_title(index, own['instance'])}: {own['probabilities'][target]:.2f}"
        _show(figure.add_subplot(grid[divmod(place, 3)]), pictures[index], caption)
    axes, lung = figure.add_subplot(grid[-1, :]), [each for each in slices if each["lung"]]
    for index in pictures:
        axes.axvline(index, color="#cccccc", linewidth=1)
    lines = {
        name: axes.plot([e["index"] for e in lung], [e["probabilities"][name] for e in lung], ".-")[
            0
        ]
        for name in record["probabilities"]
    }
    axes.set(xlim=(-0.5, len(slices) - 0.5), ylim=(-0.03, 1.03), ylabel="probability")
    axes.set_xlabel("slice, head to foot (blank where there is no lung)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(lines.values(), lines, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5)
    return figure


def _figure(rows: int, columns: int, shape: tuple[int, ...], title: str) -> Figure:
    height = PANEL * min(shape[0] / shape[1], 2) + 0.25
    figure = Figure((PANEL * max(columns, 2), rows * height + 0.6), dpi=130, layout="constrained")
    figure.suptitle(title, fontweight="bold")
    figure.supxlabel(
        "Heat runs from purple (weak) to yellow (strong). Research output, not for diagnosis",
        fontsize=8,
        color="#5b6675",
    )
    return figure


def _show(axes: Axes, picture: Image.Image, title: str) -> None:
    axes.imshow(picture, interpolation="hanning")
    axes.set_title(title, fontsize=9)
    patch = {"color": "black", "pad": 1.5}
    for side, x in (("R", 0.04), ("L", 0.96)):
        axes.text(x, 0.5, side, color="white", ha="center", bbox=patch, transform=axes.transAxes)
    axes.axis("off")
