"""A labelled data set, before any pixel is read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from keras_covid.errors import UserError
from keras_covid.imaging.files import natural_order
from keras_covid.imaging.scan import LeftOut, Scan, ScanSource

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")
SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
COVIDX_CLASSES = ("normal", "pneumonia", "covid")
# From the surest to the least sure: a set may hold both `normal` and `non_covid`.
HEALTHY_NAMES = ("normal", "healthy", "nofinding", "control", "ct0", "nct", "negative", "noncovid")


@dataclass(slots=True)
class Item:
    """One labelled slice, or one labelled scan."""

    source: ScanSource
    label: str
    patient: str = ""  # empty if unknown
    split: Split | None = None
    box: tuple[int, int, int, int] | None = None  # xmin, ymin, xmax, ymax
    ties: tuple[str, ...] = ()  # items that share one stay in one split, whatever their IDs

    def inside_box(self, scan: Scan) -> Scan:
        if self.box is None:
            return scan
        left, top, right, bottom = self.box
        _, rows, columns = scan.pixels.shape
        if right > columns + 1 or bottom > rows + 1 or left >= columns or top >= rows:
            raise UserError(f"its box {self.box} does not fit its {columns}x{rows} pixels")
        return replace(scan, pixels=scan.pixels[:, top:bottom, left:right], geometry=None)


@dataclass
class Dataset:
    layout: str
    items: list[Item]
    left_out: list[LeftOut] = field(default_factory=list)
    hu_offset: float | None = None
    classes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        """Makes `COVID` and `covid` one class, spelt as it first comes, and orders the classes."""
        spellings: dict[str, str] = {}
        for item in self.items:
            item.label = spellings.setdefault(item.label.casefold(), item.label)
        known = [spellings[name] for name in COVIDX_CLASSES if name in spellings]
        by_name = sorted(spellings.values(), key=natural_order)
        self.classes = tuple(known if len(known) == len(spellings) else by_name)


def plain_name(name: str) -> str:
    """What is left of a class's name however it is typed."""
    return re.sub(r"[\W_]", "", name.casefold())


def healthy_class(classes: Iterable[str], chosen: str | None) -> str | None:
    """The class that shows no disease, if the user chose one or a name gives it away."""
    plain = {plain_name(name): name for name in classes}
    if chosen is None:
        return next((plain[name] for name in HEALTHY_NAMES if name in plain), None)
    for name in plain.values():
        if name.casefold() == chosen.casefold():
            return name
    raise UserError(f"--healthy-class {chosen}: the classes are {', '.join(plain.values())}")
