"""Who a slice belongs to, from its file name or its DICOM header."""

import hashlib
import os
import re
from collections import defaultdict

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
EVERYDAY_NAMES = re.compile(
    r"(?:^|[-_ ])((?:patient|pat|pt|p|case|subject|sub)[-_ ]?\d+)[-_ .]", re.IGNORECASE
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


def usable_ids(stated: list[tuple[str, str]]) -> list[str]:
    """Each (site, ID)'s ID, or "" if it is a placeholder or the only one that its site uses."""
    by_site = defaultdict(list)
    for site, value in stated:
        if not PLACEHOLDERS.fullmatch(value):
            by_site[site].append(value)
    constant = {site for site, ids in by_site.items() if len(ids) > 1 and len(set(ids)) == 1}
    return [
        "" if site in constant or PLACEHOLDERS.fullmatch(value) else value for site, value in stated
    ]


def identify_from_headers(items: list[Item]) -> None:
    """Gives items their DICOM patient's pseudonym, or ties them to others that share it."""
    headers = [item.source.acquisition for item in items]
    patients = usable_ids([(header.site, header.patient) for header in headers])
    studies = usable_ids([("", header.study) for header in headers])
    known: dict[tuple[str, str], str] = {}
    for item, header, patient, study in zip(items, headers, patients, studies, strict=True):
        if patient and (header.site, patient) not in known:
            known[header.site, patient] = pseudonym(header.site, patient)
        item.tie = item.tie or (known[header.site, patient] if patient else study)
        if patient and not item.patient:
            item.patient = item.tie
