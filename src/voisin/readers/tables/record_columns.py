"""Select the columns of a table that is read as a set of records."""

import re
from typing import NamedTuple

lazy import polars as pl

from voisin.core.errors import VoisinError
from voisin.readers.bibliography.column_names import list_metadata_columns
from voisin.readers.config import ReadConfig
from voisin.readers.tables import columns

SAMPLE_ROWS = 1_000
# A column that counts at least this many rows from 0 or 1 is a row number, and no evidence.
MIN_NUMBERED_ROWS = 5
_PRODUCT_CODE_NAME = re.compile(r"model|code|codigo|mpn|^part")


class ColumnRoles(NamedTuple):
    """The columns that give a Collection its ids, its texts and its fields."""

    id_column: str | None
    text_columns: tuple[str, ...]
    field_columns: tuple[str, ...] = ()


def select_record_columns(
    table: pl.DataFrame, name: str, config: ReadConfig, id_column: str | None
) -> ColumnRoles:
    """Return the column named text with its title or, if there is none, every column but the id."""
    ignored = {columns.match_column(table, column) for column in config.ignored_columns}
    usable = pl.DataFrame([c for c in table if c.name not in ignored])
    if text_column := columns.match_column(usable, *columns.TEXT_NAMES):
        title = columns.match_column(usable, *columns.HEADING_NAMES)
        titles = [title] if title and title != id_column and _holds_words(usable[title]) else []
        id_column = id_column or columns.detect_id_column(table, [text_column])
        return ColumnRoles(id_column, (*titles, text_column))
    title = columns.match_column(usable, *columns.TITLE_NAMES)
    excluded = id_column
    may_have_id = usable.width > 1 or columns.match_column(usable, *columns.ID_NAMES)
    if id_column is None and config.infer_id and may_have_id:
        id_column = columns.detect_id_column(table, [title] if title else [])
        excluded = None if id_column and _is_shared_identifier(id_column) else id_column
    fields = [c for c in usable if c.name != excluded and not _is_row_number(c)]
    if not fields:
        raise VoisinError(
            f"{name} has no column to compare among {columns.format_names(table.columns)}. "
            "Check --id-column and --ignore-column, or choose one with --text-column."
        )
    metadata_columns = list_metadata_columns(table.columns)
    text_columns = [c.name for c in fields if c.name not in metadata_columns and _holds_words(c)]
    text_columns = text_columns or [c.name for c in fields]
    text_columns.sort(key=lambda column: column != title)
    return ColumnRoles(id_column, tuple(text_columns), tuple(column.name for column in fields))


def _holds_words(column: pl.Series) -> bool:
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum, pl.List(pl.String)):
        return False
    values = column.drop_nulls()
    values = columns.cast_to_text(values.gather_every(len(values) // SAMPLE_ROWS + 1), "")
    has_letters = values.str.contains(r"\p{L}") & ~values.str.contains(r"^(https?://|10\.\d+/)\S+$")
    return 2 * has_letters.sum() > (values != "").sum()


def _is_shared_identifier(column: str) -> bool:
    """Return whether a column's values would mean the same in another table, as a DOI does."""
    name = columns.normalize_name(column)
    return name in columns.IDENTIFIER_NAMES or bool(_PRODUCT_CODE_NAME.search(name))


def _is_row_number(column: pl.Series) -> bool:
    if len(column) < MIN_NUMBERED_ROWS or not (
        column.dtype.is_integer() or column.dtype == pl.String
    ):
        return False
    numbers = column.cast(pl.Int64, strict=False)
    return numbers[0] in (0, 1) and (numbers.diff() == 1).sum() == len(column) - 1
