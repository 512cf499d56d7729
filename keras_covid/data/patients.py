"""Patient IDs that tables and DICOM headers state."""

import hashlib
import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from keras_covid.data.dataset import Item

MOST_STUDIES = 3  # under a site's only ID, if that is to pass for one patient
PLACEHOLDERS = re.compile(
    r"[\W_]*|anon(ym\w*?)?[\W_]*(patient|id)?|unknown|none|null|nan|#?n/?a|#\S+[!?]|removed|de-?identified|x+",
    re.IGNORECASE,
)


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
        if name and not item.patient:
            item.patient, item.patient_rule = name, "DICOM's Patient ID"
        item.ties += tuple(filter(None, (name, study)))
