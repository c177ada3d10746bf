"""Decide whether two collections are matched as records, and prepare their tables if so."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
lazy import polars as pl

from voisin.core.arrays import IntArray
from voisin.core.errors import VoisinError
from voisin.core.parallel import map_threaded
from voisin.matching.copies import number_common_texts
from voisin.readers.collection import Collection
from voisin.readers.fork_safety import fork_safe
from voisin.readers.tables.columns import (
    TITLE_NAMES,
    find_prose_columns,
    format_names,
    match_column,
)
from voisin.retrieval.blocking import BlockingKeys
lazy from voisin.matching.record_conflicts import ConflictDetector
lazy from voisin.readers.bibliography.column_names import map_columns_to_fields
lazy from voisin.records.alignment import Field, align_fields
lazy from voisin.records.comparer import RecordComparer
lazy from voisin.records.field_types import FieldType
lazy from voisin.records.references import ARTICLE_FIELDS, select_reference_fields
lazy from voisin.records.values import clean_columns, fold_text

type FieldOverrides = str | Iterable[str] | Mapping[str, str]

SAMPLE_SIZE = 500
MAX_NAME_LENGTH = 160
MAX_SENTENCE_SHARE = 0.3
MIN_NAME_SHARE = 0.5
_ABBREVIATION = re.compile(r"(?i)(\w\.)+|(inc|ltd|corp|co|cie|llc|plc|jr|sr|st|rd|ave|ed|vol)\.")
_SEPARATOR = "\x1f"


class RecordTables(NamedTuple):
    """Two tables' distinct records, parsed for comparison."""

    comparer: RecordComparer
    conflict_detector: ConflictDetector
    common_ids: tuple[IntArray, IntArray]  # As in `number_common_texts`.
    record_indices: tuple[IntArray, IntArray]  # Each input row's distinct record, or -1 if blank.


def parse_overrides(field: FieldOverrides, sides: Sequence[Collection]) -> list[tuple[str, str]]:
    """Return the (left column, right column) pairs that `--field LEFT=RIGHT` names."""
    if isinstance(field, Mapping):
        field = [f"{left}={right}" for left, right in field.items()]
    overrides = []
    for value in map(str, [field] if isinstance(field, str) else field):
        left, right = (side.table for side in sides)
        if left is None or right is None:
            raise VoisinError(f'--field "{value}" needs a table on each side.')
        splits = [(value[: sign.start()], value[sign.end() :]) for sign in re.finditer("=", value)]
        columns = [(match_column(left, a), match_column(right, b)) for a, b in splits]
        if not (valid := [(a, b) for a, b in columns if a and b]):
            raise VoisinError(
                f'--field "{value}" must be LEFT=RIGHT, a column of each side. '
                + " ".join(f"{s.name} has {format_names(s.to_table().columns)}." for s in sides)
            )
        overrides.append(valid[0])
    return overrides


def prepare_record_tables(
    sides: Sequence[Collection], overrides: Sequence[tuple[str, str]], blocking_keys: BlockingKeys
) -> RecordTables | None:
    """Return None if the collections are prose, which the words of their texts match better.

    Tables of fields are records. So are two lists of names, such as products, titles or firms.
    """
    samples = [_sample_texts(side.texts) for side in sides]
    if not all(samples):
        return None
    if not overrides:
        plain_samples = [
            s for s, side in zip(samples, sides, strict=True) if len(side.field_columns) < 2
        ]
        if any(map(_is_prose, plain_samples)):
            return None
        if not any(side.field_columns for side in sides) and not _has_names(
            [*samples[0], *samples[1]]
        ):
            return None
    return _build_tables(sides, overrides, blocking_keys)


def _sample_texts(texts: Sequence[str]) -> list[str]:
    return [text for text in texts[:: len(texts) // SAMPLE_SIZE + 1] if text.strip()]


def _holds_prose(table: pl.DataFrame) -> bool:
    """Return whether a table has no title, and one column of sentences with some metadata."""
    columns = find_prose_columns(table)
    if len(columns) != 1 or match_column(table, *TITLE_NAMES):
        return False
    return _is_prose(_sample_texts(table[columns[0]].drop_nulls().to_list()))


def _is_prose(texts: Sequence[str]) -> bool:
    if sum(map(len, texts)) > MAX_NAME_LENGTH * len(texts):
        return True
    endings = [text.rstrip(" \"'»”)").rsplit(maxsplit=2) for text in texts]
    sentence_count = sum(
        bool(words)
        and words[-1].endswith((".", "!", "?", "。", "？"))
        and (len(words) > 2 or not words[-1].isascii())
        and not _ABBREVIATION.fullmatch(words[-1])
        for words in endings
    )
    return sentence_count > MAX_SENTENCE_SHARE * len(texts)


def _has_names(texts: Sequence[str]) -> bool:
    """Return whether most texts have a digit, or a capital on most of their longer words."""
    name_count = 0
    for text in texts:
        words = [word for word in text.split() if len(word) > 3] or text.split()
        capital_count = sum(not word.islower() and word.lower() != word for word in words)
        name_count += (
            any(map(str.isdigit, text))
            or capital_count > 0.75 * len(words)
            or (capital_count > 0 and len(words) < 3)
        )
    return name_count >= MIN_NAME_SHARE * len(texts)


@fork_safe
def _build_tables(
    sides: Sequence[Collection], overrides: Sequence[tuple[str, str]], blocking_keys: BlockingKeys
) -> RecordTables | None:
    left, right = (
        _select_fields(side, [pair[index] for pair in overrides])
        for index, side in enumerate(sides)
    )
    if not overrides and (_holds_prose(left) or _holds_prose(right)):
        return None
    # Sorting keeps the order of the rows from affecting the samples that alignment reads.
    fields = align_fields(left.sort(left.columns), right.sort(right.columns), overrides)
    if not (fields and fields[0].is_title) or (fields[0].type == FieldType.TEXT and not overrides):
        return None
    joined_rows = [_join_fields(table, fields, side) for side, table in enumerate((left, right))]
    left_indices, right_indices = map_threaded(
        lambda side: _find_distinct_records(joined_rows[side], blocking_keys[side]), range(2)
    )
    keys = [side.texts for side in sides]
    if left.width + right.width > 2:
        keys = [rows.fill_null("").to_list() for rows in joined_rows]
    common_ids = number_common_texts(*keys)
    left, right = left[find_first_rows(left_indices)], right[find_first_rows(right_indices)]
    comparer = RecordComparer(left, right, fields)
    detector = ConflictDetector(comparer.titles, left.height, _select_references(left, right))
    return RecordTables(comparer, detector, common_ids, (left_indices, right_indices))


def _select_references(*tables: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame] | None:
    """Return the bibliographic fields of the two tables, or None if they hold no references."""
    names = [{*map_columns_to_fields(table.columns).values()} for table in tables]
    if "title" not in names[0] & names[1] or ARTICLE_FIELDS.isdisjoint(names[0] | names[1]):
        return None
    left, right = map(select_reference_fields, tables)
    return left, right


def find_first_rows(record_indices: IntArray) -> IntArray:
    """Return the first input row of each distinct record."""
    indices, first_rows = np.unique(record_indices, return_index=True)
    return first_rows[indices >= 0]


def _select_fields(side: Collection, named_columns: Sequence[str]) -> pl.DataFrame:
    if side.table is None or not (side.field_columns or named_columns):
        return clean_columns([pl.Series("text", side.texts, pl.String)])
    columns = dict.fromkeys([*(side.field_columns or side.text_columns), *named_columns])
    return clean_columns(side.table[column] for column in columns)


def _join_fields(table: pl.DataFrame, fields: Sequence[Field], side: int) -> pl.Series:
    """Return each row's values as one string, or null if the row has none."""
    parts = [
        pl.concat_str([table[column] for column in columns], separator=" ", ignore_nulls=True)
        if (columns := field.right_columns if side else field.left_columns)
        else pl.lit("")
        for field in fields
        if field.is_used
    ]
    joined = pl.select(pl.concat_str(parts, separator=_SEPARATOR)).to_series()
    return joined.set(joined.str.len_bytes() < len(parts), None)


def _find_distinct_records(joined_rows: pl.Series, blocking_keys: IntArray) -> IntArray:
    """Return each row's index among the sorted distinct records, or -1 if it is blank.

    Rows that differ only in case or accents are copies of one record, since no feature tells them
    apart: as competing candidates, they would halve each other's confidence.
    """
    indices = fold_text(joined_rows).rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1
    if blocking_keys.shape[1]:
        is_filled = indices >= 0
        keys = np.column_stack([indices, blocking_keys])[is_filled]
        indices[is_filled] = np.unique(keys, axis=0, return_inverse=True)[1]
    return indices
