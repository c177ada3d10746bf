"""Infer the type of a column from its name and its values."""

import re
from enum import StrEnum

import numpy as np
lazy import polars as pl

from voisin.readers.tables.columns import IDENTIFIER_NAMES, normalize_name
from voisin.records.values import clean_values, parse_dates, parse_numbers, parse_page_ranges

SAMPLE_SIZE = 1_000
# A column has a type if this share of its values parses as that type.
MIN_PARSED_SHARE = 0.8
MAX_NAME_WORDS = 25
MAX_CODE_WORDS = 2.2

_PEOPLE_NAME = re.compile(
    r"^(co)?(authors?|auteurs?|autor(es|en|i)?|editors?|creators?|inventors?|directors?|actors?"
    r"|cast|contributors?|au)(full)?(names?|list)?$"
)
_TEXT_NAME = re.compile(
    r"abstract|descri|summary|resume|synopsis|overview|body|conten|comment|notes"
)
_CODE_NAME = re.compile(r"code|zip|postal|^plz$|model|^mpn$|^part(no|num)|^ref(erence)?$|issn")
_CONTACT_NAME = re.compile(r"phone|^tel$|mobile|e?mail$")
_DATE_NAME = re.compile(r"year|date|annee|^ano$|^anno$|jahr|fecha|^dob$|born|^py$")
_PAGES_NAME = re.compile(r"^(pages?|pp|pagination|pagerange|paginas?|seiten)$")
_IDENTIFIER_VALUE = r"(?i)\b10\.\d{4,9}/\S+$|^https?://\S+$|^\S+@\S+\.\w+$|^(\d[- ]?){9,13}[\dx]$"
_PERSON_LIST_VALUE = r"^(\p{Lu}[\p{L}'-]+,? (\p{Lu}\.? ?){1,3}(;|,| and) ?){2}"


class FieldType(StrEnum):
    """What a field holds, which decides how two of its values are compared."""

    NAME = "name"
    TEXT = "free text"
    PEOPLE = "people"
    CODE = "code"
    IDENTIFIER = "identifier"
    NUMBER = "number"
    DATE = "date"
    PAGES = "pages"


def infer_field_type(column: pl.Series) -> FieldType:
    """Return the type of `column`, from its name and a sample of its values."""
    filled = column.drop_nulls()
    values = clean_values(filled.gather_every(len(filled) // SAMPLE_SIZE + 1)).drop_nulls()
    name = normalize_name(column.name)
    if values.is_empty():
        return FieldType.NAME

    def get_share(pattern: str) -> float:
        return float(values.str.contains(pattern).sum()) / len(values)

    word_count = values.str.count_matches(r"\S+").sum() / len(values)
    if name in IDENTIFIER_NAMES or _CONTACT_NAME.search(name):
        return FieldType.IDENTIFIER
    if _PEOPLE_NAME.search(name) or get_share(_PERSON_LIST_VALUE) > 0.4:
        return FieldType.PEOPLE
    if get_share(r"\d") > 0.5 and word_count < 7:
        if numeric_type := _infer_numeric_type(name, values):
            return numeric_type
        if get_share(_IDENTIFIER_VALUE) >= MIN_PARSED_SHARE:
            return FieldType.IDENTIFIER
        if word_count <= MAX_CODE_WORDS and get_share(r"\p{L}{4}.* |[^\x00-\u024f]{3}") < 0.5:
            return FieldType.CODE
    if get_share(_IDENTIFIER_VALUE) >= MIN_PARSED_SHARE:
        return FieldType.IDENTIFIER
    max_words = MAX_NAME_WORDS / 2 if _TEXT_NAME.search(name) else MAX_NAME_WORDS
    is_long = word_count > max_words or values.str.len_chars().sum() > 10 * max_words * len(values)
    return FieldType.TEXT if is_long else FieldType.NAME


def _infer_numeric_type(name: str, values: pl.Series) -> FieldType | None:
    if _PAGES_NAME.search(name):
        is_page_count = not values.str.contains(r"\p{Pd}").any()
        return FieldType.NUMBER if is_page_count else FieldType.PAGES
    if _CODE_NAME.search(name) and not _DATE_NAME.search(name):
        return None
    min_count = MIN_PARSED_SHARE * len(values)
    years = parse_dates(values)[:, 0]
    if np.count_nonzero(years >= (1000 if _DATE_NAME.search(name) else 1800)) >= min_count:
        return FieldType.DATE
    page_counts = np.diff(parse_page_ranges(values))
    is_range = values.str.contains(r"^\D?\d{1,5} ?\p{Pd}+ ?\D?\d{1,5}$").to_numpy()[:, None]
    if np.count_nonzero(is_range & (page_counts > 0) & (page_counts < 100)) >= 0.75 * min_count:
        return FieldType.PAGES
    # Long or zero-padded integers are labels, for which a near value means nothing.
    is_label = values.str.contains(r"^(0\d+|\d{8,})$").sum() > 0.05 * len(values)
    if not is_label and np.isfinite(parse_numbers(values)).sum() >= min_count:
        return FieldType.NUMBER
    return None
