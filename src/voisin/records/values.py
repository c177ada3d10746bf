"""Parse and normalize the cells of a column. Null or NaN stands for a missing value."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
lazy import polars as pl

from voisin.core.arrays import FloatArray
from voisin.core.parallel import map_threaded
from voisin.text.normalization import clean_markup

MISSING_MARKERS = (
    "", "-", "--", "?", "na", "n/a", "#n/a", "n.a.", "n.d.", "nan", "null", "none", "unknown",
    "\\n", "[]",
)  # fmt: skip
MONTH_PREFIXES = {
    prefix: month
    for month, prefixes in enumerate(
        (
            "jan ene", "feb fev", "mar", "apr avr abr", "may mai", "jun juin", "jul juil",
            "aug aou ago", "sep", "oct okt", "nov", "dec dic dez",
        ),
        1,
    )
    for prefix in prefixes.split()
}  # fmt: skip
YEAR_PATTERN = r"(1\d{3}|20\d\d)"
# A column in which this share of the dates is 1 January holds years that a tool wrote as dates.
MIN_PADDED_YEAR_SHARE = 0.8
_MARKUP_PATTERN = r"&#?\w+;|</\w+>|[Â-ÅÐÑ][\x80-¿ŒœŠšŸŽžƒˆ˜–-™]|â€"
_ISBN_PREFIX_SUM = 9 + 3 * 7 + 8
_NUMBER_PATTERN = r"^(?:\p{Sc}|[a-z]{3} )? ?(-?\d[\d.,' ]*?|\.\d+) ?(?:\p{Sc}|%|[a-z]{1,7}\.?)?$"
_DIMENSIONS_PATTERN = r"^[\d.]+(?: ?[x×] ?[\d.]+){1,2} ?[a-z]*$"


def clean_values(column: pl.Series, missing_markers: Sequence[str] = MISSING_MARKERS) -> pl.Series:
    """Return `column` as trimmed strings, without HTML or mojibake, and with placeholders null."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        column = pl.Series(column.name, map(_format_nested, column.to_list()), pl.String)
    values = column.cast(pl.String).str.strip_chars()
    if column.dtype.is_float():
        values = values.str.strip_suffix(".0")
    is_escaped = values.str.contains(_MARKUP_PATTERN)
    values = rewrite_rows(values, is_escaped, lambda escaped: list(map(clean_markup, escaped)))
    return values.set(values.str.to_lowercase().is_in(missing_markers).fill_null(False), None)


def clean_columns(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """Return a table of the cleaned `columns`."""
    return pl.DataFrame(list(map_threaded(clean_values, columns)))


def fold_text(values: pl.Series) -> pl.Series:
    """Return strings in lower case, without diacritics or trademark signs."""

    def fold_non_ascii(values: pl.Series) -> pl.Series:
        decomposed = values.str.replace_all("[™®©]", "").str.normalize("NFKD")
        folded = decomposed.str.replace_all("[\u0300-\u036f]", "").str.to_lowercase()
        return folded.str.replace_many(list("ßæœøłđı"), ["ss", "ae", "oe", "o", "l", "d", "i"])

    is_non_ascii = values.str.len_bytes() != values.str.len_chars()
    return rewrite_rows(values, is_non_ascii, fold_non_ascii).str.to_lowercase()


def rewrite_rows(
    values: pl.Series, is_selected: pl.Series, rewrite: Callable[[pl.Series], Iterable[str]]
) -> pl.Series:
    """Apply `rewrite` to the selected strings alone, which saves time if they are few."""
    rows = is_selected.arg_true()
    if rows.is_empty():
        return values
    return values.clone().scatter(rows, pl.Series(rewrite(values[rows]), dtype=pl.String))


def normalize_identifiers(values: pl.Series) -> pl.Series:
    """Return one spelling of each identifier: no URL or "doi:" prefix, punctuation or padding.

    An ISBN-10 and its ISBN-13 give the same string.
    """
    prefix = r"^(https?://)?(www\.|(dx\.)?doi\.org/)?((doi|isbn|pmid|issn)\b[: ]*)?"
    compact = fold_text(values).str.replace(prefix, "").str.replace_all(r"[\W_]", "")
    compact = rewrite_rows(compact, compact.str.contains(r"^[0-9]{9}[0-9x]$"), _convert_to_isbn_13)
    return compact.str.strip_chars_start("0").replace("", None)


def parse_numbers(values: pl.Series) -> FloatArray:
    """Return the number in each string, ignoring a currency or a unit.

    Both "1,200.50" and "1 200,50" are read. Dimensions such as "4 x 9 cm" give their geometric
    mean, which does not depend on their order.
    """
    values = values.str.normalize("NFKC").str.to_lowercase()
    digits = values.str.extract(_NUMBER_PATTERN).str.replace_all("[' ]", "")
    has_decimal_comma = digits.str.contains(r",(\d{1,2}|\d{4,})$|^-?0,|\..*,").fill_null(False)
    with_point = digits.str.replace_all(".", "", literal=True).str.replace(",", ".")
    plain = with_point.zip_with(has_decimal_comma, digits.str.replace_all(",", ""))
    numbers = plain.cast(pl.Float64, strict=False)
    is_dimensions = values.str.contains(_DIMENSIONS_PATTERN).fill_null(False)
    if is_dimensions.any():
        sizes = values.str.extract_all(r"[\d.]+").list.eval(
            pl.element().cast(pl.Float64, strict=False).log()
        )
        numbers = sizes.list.mean().exp().round(6).zip_with(is_dimensions, numbers)
    return numbers.fill_null(np.nan).to_numpy()


def parse_dates(values: pl.Series) -> FloatArray:
    """Return an array of shape (row_count, 3): year, month and day, each NaN if it is not stated.

    "03/04/2020" is read day first, unless another value of the column can only be month first.
    """
    values = fold_text(values)

    def extract_numbers(pattern: str) -> FloatArray:
        groups = values.str.extract_groups(pattern).struct.unnest()
        return groups.cast(pl.Float64, strict=False).fill_null(np.nan).to_numpy(writable=True)

    dates = extract_numbers(rf"^{YEAR_PATTERN}(?:[-/.]([01]?\d)(?:[-/.]([0-3]?\d))?)?(?:$|[t /])")
    compact = extract_numbers(rf"^{YEAR_PATTERN}(0\d|1[0-2])([0-3]\d)$")
    year_last = extract_numbers(rf"^(\d\d?)[-/.](\d\d?)[-/.]{YEAR_PATTERN}(?:$| )")
    is_month_first = (year_last[:, 1] > 12).sum() > (year_last[:, 0] > 12).sum()
    year_last = year_last[:, [2, 0, 1] if is_month_first else [2, 1, 0]]
    for other in (compact, year_last):
        dates = np.where(np.isnan(dates[:, :1]), other, dates)
    month_names = values.str.extract(rf"\b({'|'.join(MONTH_PREFIXES)})[a-z]*\b")
    if month_names.count():
        months = month_names.replace_strict(MONTH_PREFIXES, default=None, return_dtype=pl.Float64)
        years = extract_numbers(rf"^.{{0,24}}\b{YEAR_PATTERN}\b.{{0,12}}$")
        days = extract_numbers(r"\b(\d\d?)(?:st|nd|rd|th|er)?\b")
        spelled = np.column_stack([years, months.fill_null(np.nan).to_numpy(), days])
        dates = np.where(np.isnan(spelled[:, :2]).any(axis=1, keepdims=True), dates, spelled)
    is_new_year = (dates[:, 1] == 1) & (dates[:, 2] == 1)
    if is_new_year.sum() >= MIN_PADDED_YEAR_SHARE * np.isfinite(dates[:, 2]).sum():
        dates[is_new_year, 1:] = np.nan
    return dates


def parse_page_ranges(values: pl.Series) -> FloatArray:
    """Return an array of shape (row_count, 2): first and last page. "123-9" ends at 129."""
    groups = values.str.extract_groups(r"(\d{1,9})[a-zA-Z]?(?:\s*\p{Pd}+\s*[a-zA-Z]*(\d{1,9}))?")
    first, last = (
        groups.struct.unnest().cast(pl.Float64, strict=False).fill_null(np.nan).to_numpy().T
    )
    modulus = 10.0 ** groups.struct[1].str.len_chars().fill_null(0).to_numpy()
    return np.column_stack([first, np.where(last < first, first - first % modulus + last, last)])


def _convert_to_isbn_13(values: pl.Series) -> pl.Series:
    """Convert the ten-character `values` whose checksum is that of an ISBN-10."""
    characters = np.frombuffer(values.str.join().item().encode(), np.uint8).reshape(-1, 10)
    digits = np.minimum(characters - ord("0"), 10).astype(np.int64)
    is_isbn = digits @ np.arange(1, 11) % 11 == 0
    if is_isbn.mean() < 0.5:  # One in eleven phone numbers passes by chance.
        return values
    check_digits = -(_ISBN_PREFIX_SUM + digits[:, :9] @ np.resize([3, 1], 9)) % 10
    converted = "978" + values.str.slice(0, 9) + pl.Series(check_digits).cast(pl.String)
    return converted.zip_with(pl.Series(is_isbn), values)


def _format_nested(value: object) -> str | None:
    if isinstance(value, dict):
        return " ".join(filter(None, map(_format_nested, value.values())))
    if isinstance(value, list | tuple):
        return "; ".join(filter(None, map(_format_nested, value)))
    return None if value is None or isinstance(value, bytes) else str(value)
