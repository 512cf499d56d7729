"""Patient IDs in the names of files and folders."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from keras_covid.data.config import PatientRule
from keras_covid.data.dataset import FILE_NAME, Item

# The forms of COVIDx CT's sources. Each captures the ID as that data set's metadata spells it.
SOURCE_NAMES = re.compile(
    r"""
    ((?:CP|NCP|Normal)_\d+)_\d+_\d+\.      # CNCB
  | (?:\d+covid|[a-z]*normal\w*?)_(patient\d+)_  # COVID-CTset, whose prefixes vary within a patient
  | (volume-covid19-A-\d+(?:_\d+)?)[_-]
  | (LIDC-IDRI-\d+)-
  | (coronacases_\d+)[-_.]
  | (radiopaedia_\d+_\d+|radiopaedia-\d+)[-_.]
  | (HUST-Patient\d+)[-_.]
  | (COVIDCTMD-[A-Za-z]+\d+)[-_.]
  | (STOIC-\d+)[-_.]
  | (study_\d+)[-_.]                       # MosMedData
  | (A\d{6})[-_]                           # Stony Brook
    """,
    re.VERBOSE,
)
# A lone `p12.png` may be picture 12, so a short prefix counts only with more of a name after it.
EVERYDAY_NAMES = re.compile(
    r"(?:^|[-_ ])((?:patient|case|subject)[-_ ]?\d+(?=[-_ .])|(?:pat|pt|p|sub)[-_ ]?\d+(?=[-_ ]))",
    re.IGNORECASE,
)
WHOLE_WORDS = ("patient", "case", "subject")
FOLDER = "its folder's name"
Placed = tuple[Item, tuple[str, ...]]  # with the parts of its path


class Named(NamedTuple):
    patient: str
    typed: str
    rule: str


def patient_in_name(path: str) -> str:
    return found.patient if (found := _named(os.path.basename(path))) else ""


def identify_from_paths(
    placed: Sequence[Placed], rule: PatientRule | None, folders_are_patients: bool
) -> None:
    """Names the patients of one class's items.

    Without `folders_are_patients`, a folder counts only if its name or its files' names show it.
    """
    shared = _shared_levels(placed)
    names = [_named(parts[-1]) for _, parts in placed]
    tops = [parts[shared] if len(parts) > shared + 1 else "" for _, parts in placed]
    spelt_folders = [_spelt_folder(parts[shared:-1]) for _, parts in placed]
    # A number that comes again in most folders counts their slices or scans, not patients.
    counter = _most_folders(names, tops) > max(2, len(set(tops)) / 2)
    numbers = {each.patient for each in spelt_folders if each}
    scans = _most_folders(spelt_folders, tops) > max(1, len(set(tops)) / 2, len(numbers) - 1)
    for (item, parts), name, top, own in zip(placed, names, tops, spelt_folders, strict=True):
        folder = Named(top.casefold(), top, FOLDER) if top else None
        spelt, anywhere = folder if scans else own, _spelt_folder(parts[:-1])
        public = name if SOURCE_NAMES.match(parts[-1]) else None
        sure = name if name and name.patient.startswith(WHOLE_WORDS) and not counter else None
        if rule == "name":
            ranked = [name, anywhere, folder] if folders_are_patients else [name]
        elif rule:
            ranked = [spelt, folder] if rule == "folder" else []
        elif folders_are_patients:
            ranked = [public, spelt, sure, folder, anywhere, name]
        else:
            ranked = [public, spelt, folder if counter else None, name]
        if chosen := next(filter(None, ranked), None):
            item.patient, item.typed_id, item.patient_rule = chosen
        if sure and not rule:  # a patient's two cases may have a folder each
            item.ties += (sure.patient,)


def _named(name: str, rule: str = FILE_NAME) -> Named | None:
    if found := SOURCE_NAMES.match(name):
        typed = next(filter(None, found.groups()))
        return Named(typed, typed, rule)
    if found := EVERYDAY_NAMES.search(name):
        return Named(re.sub(r"[-_ ]?0*(?=\d)", "", found[1].casefold(), count=1), found[1], rule)
    return None


def _most_folders(names: Sequence[Named | None], tops: Sequence[str]) -> int:
    """The most top folders that share one number."""
    pairs = {(name.patient, top) for name, top in zip(names, tops, strict=True) if name}
    return max(Counter(patient for patient, _ in pairs).values(), default=0)


def _spelt_folder(folders: Sequence[str]) -> Named | None:
    return next(filter(None, (_named(f"{folder}.", FOLDER) for folder in folders)), None)


def _shared_levels(placed: Sequence[Placed]) -> int:
    """A folder that holds all of a class, as in `covid/images/`, tells no patient from another."""
    levels = zip(*(parts[:-1] for _, parts in placed if len(parts) > 1), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
