"""Parse a table of bibliographic references into comparable fields."""

import re
from typing import NamedTuple

lazy import polars as pl

from voisin.readers.bibliography.column_names import map_columns_to_fields
from voisin.records.reference_titles import Title
from voisin.records.values import clean_values, fold_text, normalize_identifiers, parse_page_ranges

COMPARED_FIELDS = (
    "title", "authors", "year", "journal", "volume", "issue", "pages", "doi", "pmid", "isbn",
    "edition", "type",
)  # fmt: skip
# Besides a title, these mark a table of references. A catalogue of books has none of them.
ARTICLE_FIELDS = frozenset(["journal", "doi", "pmid"])

_AUTHOR_SEPARATOR = re.compile(r";| and | & |\n|//")
_NAME_WORD = re.compile(r"[^\W\d_]+")
# Words of author lists that identify nobody.
_NAME_FILLERS = frozenset(
    [
        "anonymous",
        "anon",
        "et",
        "al",
        "others",
        "no",
        "authors",
        "author",
        "listed",
        "name",
        "available",
        "jr",
        "sr",
        "van",
        "von",
        "der",
        "den",
        "de",
        "del",
        "della",
        "di",
        "da",
        "dos",
        "du",
        "la",
        "le",
        "st",
    ]
)
_JOURNAL_QUALIFIER = re.compile(r"\(.*?\)|\[.*?\]")
_JOURNAL_STOPWORDS = frozenset(
    [
        "the",
        "of",
        "and",
        "in",
        "for",
        "on",
        "de",
        "des",
        "du",
        "la",
        "le",
        "et",
        "y",
        "d",
        "l",
        "fur",
        "und",
        "der",
        "di",
        "e",
    ]
)
_SUPPLEMENT = r"supp|\bs\d|abstract"
# A spreadsheet turns the pages "1-10" into "01-Oct" or a full date, and an import that split
# "Pt 1):833-6" in the wrong position leaves "t-6".
_CORRUPT_PAGES = r"^\d+-[a-z]{3}$|^[a-z]+-\d+$|^\d{1,4}[-/]\d\d?[-/]\d.*"


class ParsedReference(NamedTuple):
    """The fields of one reference. A missing field is None or empty."""

    title: Title
    surnames: tuple[str, ...]  # In order. A surname of several words gives several items.
    year: int | None
    journal_names: tuple[tuple[str, ...], ...]  # The words of each alternative name.
    volume: str | None
    issue: str | None
    first_page: float | None
    last_page: float | None
    doi: str | None
    pmid: str | None
    isbn: str | None
    edition: str | None
    is_conference_item: bool

    @property
    def has_page_range(self) -> bool:
        """Whether it spans more pages than an abstract, which shares its page with others."""
        return bool(self.first_page and self.last_page and self.last_page > self.first_page + 1)


def select_reference_fields(table: pl.DataFrame) -> pl.DataFrame:
    """Return the columns of `table` that hold one of COMPARED_FIELDS, under that name."""

    def clean_field(column: pl.Series) -> pl.Series:
        """A spreadsheet may have given a page or a year a thousands separator."""
        values = clean_values(column)
        is_numeric = values.str.contains(r"^(-?\d{1,2}[,.\s]\d{3}){1,2}$").fill_null(False)
        return values.str.replace_all(r"[,.\s]", "").zip_with(is_numeric, values)

    fields_by_column = map_columns_to_fields(table.columns)
    return pl.DataFrame(
        {f: clean_field(table[c]) for c, f in fields_by_column.items() if f in COMPARED_FIELDS}
    )


def parse_references(table: pl.DataFrame) -> list[ParsedReference]:
    """Parse each row. `table` has cleaned string columns, named as in COMPARED_FIELDS."""
    missing = pl.Series([None] * len(table), dtype=pl.String)
    values = {field: table.get_column(field, default=missing) for field in COMPARED_FIELDS}
    folded = {field: fold_text(column) for field, column in values.items()}
    pages = folded["pages"].str.replace(_CORRUPT_PAGES, "")
    page_ranges = pl.DataFrame(parse_page_ranges(pages), orient="row").fill_nan(None)
    is_conference_item = (
        folded["type"].str.contains("conference|meeting|proceeding|abstract")
        | folded["title"].str.contains(r"\[(meeting |conference )?abstract")
        | folded["volume"].str.contains(_SUPPLEMENT)
        | folded["issue"].str.contains(_SUPPLEMENT)
        | folded["pages"].str.contains(r"^supp|^[a-df-z]\d|^\d+[as]\b")
    )
    field_values = (
        map(Title.from_text, folded["title"].fill_null("")),
        map(_parse_surnames, folded["authors"].fill_null("")),
        folded["year"].str.extract(r"(1\d{3}|20\d\d)").cast(pl.Int64),
        map(_parse_journal_names, folded["journal"].fill_null("")),
        *(folded[field].str.extract(r"0*(\d+)") for field in ("volume", "issue")),
        *page_ranges.get_columns(),
        *(normalize_identifiers(values[field]) for field in ("doi", "pmid", "isbn")),
        folded["edition"].str.extract(r"(\d+|\w+)"),
        is_conference_item.fill_null(False),
    )
    return [ParsedReference(*row) for row in zip(*field_values, strict=True)]


def _parse_surnames(authors: str) -> tuple[str, ...]:
    """Return the surnames in "Doe, J.; Roe, A.", "Doe J, Roe A" or "Jane Doe and Al Roe".

    Where the format does not set given names apart, they are returned too.
    """
    surnames: list[str] = []
    for name in _AUTHOR_SEPARATOR.split(authors):
        before_comma, _, after_comma = name.partition(",")
        is_inverted = "," not in after_comma and not re.search(r" \w{1,3}$", before_comma)
        words = _NAME_WORD.findall(before_comma if is_inverted else name)
        surnames += (word for word in words if len(word) > 1 and word not in _NAME_FILLERS)
    return tuple(surnames)


def _parse_journal_names(journal: str) -> tuple[tuple[str, ...], ...]:
    """Return the words of each name in, for example, "Ai zheng = Chinese journal of cancer"."""
    names = re.split(r"[=/:]", _JOURNAL_QUALIFIER.sub("", journal))
    word_lists = (
        tuple(word for word in _NAME_WORD.findall(name) if word not in _JOURNAL_STOPWORDS)
        for name in (*names, *([journal] if len(names) > 1 else []))
    )
    return tuple(filter(None, word_lists))
