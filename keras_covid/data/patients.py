"""Who a slice belongs to, from its file name or its DICOM header."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Hashable

from keras_covid.data.dataset import Item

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
PLACEHOLDERS = re.compile(
    r"[\W_]*|anon(ym\w*?)?[\W_]*(patient|id)?|unknown|none|null|nan|n/?a|removed|de-?identified|x+",
    re.IGNORECASE,
)


def patient_in_name(path: str) -> str:
    name = os.path.basename(path)
    if found := SOURCE_NAMES.match(name):
        return next(filter(None, found.groups()))
    found = EVERYDAY_NAMES.search(name)
    return found[1].casefold() if found else ""


def person_of(patient: str) -> str:
    """COVIDx CT lists one person's second scan from TCIA under an ID of its own."""
    found = re.match(r"volume-covid19-A-\d+", patient)
    return found[0] if found else ""


def pseudonym(*identifiers: str) -> str:
    """Slow to compute, since hospital IDs are short enough to be tried one by one."""
    secret = "\0".join(identifiers).encode()
    return "anon-" + hashlib.scrypt(secret, salt=b"keras_covid", n=1024, r=8, p=1, dklen=8).hex()


def usable_ids(stated: list[tuple[str, str, Hashable]]) -> list[str]:
    """The ID of each (site, ID, case), or "" for a placeholder or a constant.

    A constant is the only ID that its site uses, although the cases there (labels, say) differ.
    """
    ids, cases = defaultdict(set), defaultdict(set)
    for site, value, case in stated:
        if not PLACEHOLDERS.fullmatch(value):
            ids[site].add(value)
            cases[site].add(case)
    constant = {site for site in ids if len(ids[site]) == 1 and len(cases[site]) > 1}
    return [
        "" if site in constant or PLACEHOLDERS.fullmatch(value) else value
        for site, value, _ in stated
    ]


def identify_from_headers(items: list[Item]) -> None:
    """Gives items their DICOM patient's pseudonym, or ties them to others that share it."""
    items = [item for item in items if item.source.acquisition.tags]
    headers = [item.source.acquisition for item in items]
    labelled = list(zip(headers, (item.label for item in items), strict=True))
    patients = usable_ids([(h.site, h.patient, (h.study, label)) for h, label in labelled])
    studies = usable_ids([("", header.study, label) for header, label in labelled])
    known: dict[tuple[str, str], str] = {}
    for item, header, patient, study in zip(items, headers, patients, studies, strict=True):
        if patient and (header.site, patient) not in known:
            known[header.site, patient] = pseudonym(header.site, patient)
        item.tie = item.tie or (known[header.site, patient] if patient else study)
        if patient and not item.patient:
            item.patient = item.tie
