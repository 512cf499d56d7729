"""Who a slice belongs to, from its file name or its DICOM header."""

import hashlib
import os
import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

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
MOST_STUDIES = 3  # under a site's only ID, if that is to pass for one patient
PLACEHOLDERS = re.compile(
    r"[\W_]*|anon(ym\w*?)?[\W_]*(patient|id)?|unknown|none|null|nan|#?n/?a|#\S+[!?]|removed|de-?identified|x+",
    re.IGNORECASE,
)


def patient_in_name(path: str) -> str:
    name = os.path.basename(path)
    if found := SOURCE_NAMES.match(name):
        return next(filter(None, found.groups()))
    found = EVERYDAY_NAMES.search(name)
    return re.sub(r"[-_ ]?0*(?=\d)", "", found[1].casefold(), count=1) if found else ""


def person_ties(patient: str) -> tuple[str, ...]:
    """COVIDx CT lists one person's second scan from TCIA under an ID of its own."""
    return tuple(re.findall(r"^volume-covid19-A-\d+", patient))


def pseudonym(*identifiers: str) -> str:
    """Slow to compute, since hospital IDs are short enough to be tried one by one."""
    secret = "\0".join(identifiers).encode()
    return "anon-" + hashlib.scrypt(secret, salt=b"keras_covid", n=1024, r=8, p=1, dklen=8).hex()


class Stated(NamedTuple):
    """An ID as a header or a table gives it, and what came with it."""

    id: str
    label: str
    site: str = ""
    study: str = ""


def usable_ids(stated: list[Stated]) -> list[str]:
    """Each ID, or "" for a placeholder or a constant.

    A constant is the only ID that its site uses, for more labels or studies than one patient has.
    """
    sites = defaultdict(set)
    for each in stated:
        if not PLACEHOLDERS.fullmatch(each.id):
            sites[each.site].add(each)
    usable = set()
    for entries in sites.values():
        ids, labels, _, studies = (len(set(column)) for column in zip(*entries, strict=True))
        if ids > 1 or (labels == 1 and studies <= MOST_STUDIES):
            usable |= entries
    return [each.id if each in usable else "" for each in stated]


def identify_from_headers(items: list[Item]) -> None:
    """Ties the items of one DICOM patient or study, and names those without an ID by pseudonym."""
    pairs = [(item, item.source.acquisition) for item in items if item.source.acquisition.tags]
    patients = usable_ids([Stated(h.patient, item.label, h.site, h.study) for item, h in pairs])
    studies = usable_ids([Stated(h.study, item.label) for item, h in pairs])
    remembered = cache(pseudonym)
    for (item, header), patient, study in zip(pairs, patients, studies, strict=True):
        name = remembered(header.site, patient) if patient else ""
        item.patient = item.patient or name
        item.ties += tuple(filter(None, (name, study)))
