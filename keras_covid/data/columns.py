"""What is known of an item beside its label: a table's other columns, and DICOM's tags."""

import re
from collections.abc import Collection, Sequence

from keras_covid.data.dataset import plain_name

SYNONYMS = {"sex": ("gender",), "site": ("hospital", "centre", "center", "institution")}
BLANK = ("", "?", "na", "n/a", "#n/a", "nan", "null", "unknown")
IDENTIFYING = re.compile(
    r"name|birth|^dob|date|address|street|zip|postc|phone|mail|ssn|insur|initials"
)


def column_named(name: str, known: Collection[str]) -> str | None:
    """`age` is also `Age (years)`, and `site` also `Hospital`."""
    for wanted in (plain_name(name), *SYNONYMS.get(plain_name(name), ())):
        for heading in known:
            if wanted in (plain_name(heading), plain_name(re.split(r"[(\[]", heading)[0])):
                return heading
    return None


def is_identifying(heading: str) -> bool:
    return bool(IDENTIFYING.search(plain_name(heading)))


def one_spelling(values: Sequence[str]) -> list[str]:
    """`F` and `f` are one value, spelt as it first comes, and `n/a` is none."""
    spellings: dict[str, str] = {}
    given = ("" if each.casefold() in BLANK else each for each in values)
    return [spellings.setdefault(each.casefold(), each) for each in given]
