"""Turn two tables with aligned fields into features of pairs of records.

Records are numbered across the tables: the left ones, then the right ones.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy import polars as pl
lazy from scipy.sparse import csr_array

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.core.parallel import map_threaded
from voisin.records import title_features
from voisin.records.alignment import Field
from voisin.records.cell_tokens import MAX_CELL_LENGTH, tokenize_cells
from voisin.records.field_comparison import (
    FEATURES_PER_GROUP,
    GROUP_COUNT,
    NUMERIC_TYPES,
    add_group_features,
    compare_field,
    compute_levels,
    parse_field,
)
from voisin.records.field_types import FieldType
from voisin.records.record_terms import build_retrieval_matrix, build_trigram_matrix
from voisin.records.title_conflicts import TermWords
from voisin.records.title_features import CODE, LONG_TEXT, SKIPPED, WORDS, compute_title_features
from voisin.records.values import normalize_identifiers

# These follow the title's features, and precede those of each group of fields.
_TRIGRAM_COSINE, _TITLE_IDF, _IS_NAME_LIST, _GROUP_START = (
    title_features.TITLE_FEATURE_COUNT + offset for offset in range(4)
)
FEATURE_COUNT = _GROUP_START + GROUP_COUNT * FEATURES_PER_GROUP
_SLOT_MODES = {FieldType.CODE: CODE, FieldType.IDENTIFIER: CODE, FieldType.TEXT: LONG_TEXT}


class Comparison(NamedTuple):
    """The comparison of some pairs. The last axis of each array runs over the pairs."""

    features: FloatArray  # FEATURE_COUNT rows.
    field_levels: IntArray  # A row for each compared field: -1 if a value is missing.
    absent_masks: IntArray  # Left, then right: a bit for each title token that the other lacks.


class RecordComparer:
    """The parsed and tokenized fields of two tables of cleaned strings."""

    def __init__(self, left: pl.DataFrame, right: pl.DataFrame, fields: Sequence[Field]) -> None:
        self.fields, self.left_count = fields, left.height
        self.is_name_list = len(fields) == 1
        values = [_join_sides(field, left, right) for field in fields]
        title_parts = [
            column for column, field in zip(values, fields, strict=True) if field.is_title
        ]
        titles = _join_columns(title_parts)
        self.titles: list[str] = titles.fill_null("").str.slice(0, MAX_CELL_LENGTH).to_list()
        is_filled = np.array([part[: left.height].is_not_null().to_numpy() for part in title_parts])
        is_filled[0] |= ~is_filled.any(axis=0)
        self.title_shares = is_filled / is_filled.sum(axis=0)  # Title fields × left rows.
        has_split_title = sum(part.count() for part in title_parts) > 1.2 * len(titles)
        cells, self.slot_fields = [titles], [0]
        compared: dict[int, tuple[pl.Series, FieldType, int]] = {}
        for index, (field, column) in enumerate(zip(fields, values, strict=True)):
            # A title made of several fields is also compared field by field.
            is_compared = field.is_shared and (has_split_title or not field.is_title)
            if field.type == FieldType.IDENTIFIER:
                column = normalize_identifiers(column)
            if is_compared:
                compared[index] = column, field.type, len(cells)
            if field.type not in NUMERIC_TYPES and (is_compared or not field.is_title):
                cells.append(column)
                self.slot_fields.append(index)
        parsed_title, *parsed = map_threaded(
            lambda arguments: parse_field(*arguments),
            [(titles, FieldType.NAME, 0), *compared.values()],
        )
        self.title_idf = parsed_title.value_idf
        self.field_values = dict(zip(compared, parsed, strict=True))
        self.tokens = tokenize_cells(cells, left.height)
        modes = [_SLOT_MODES.get(fields[index].type, WORDS) for index in self.slot_fields[1:]]
        self.slot_modes = np.array([WORDS, *modes])
        self.trigrams = build_trigram_matrix(self.tokens)

    def build_retrieval_rows(self) -> csr_array:
        """Return a unit vector of term weights for each record."""
        compared_fields = list(self.field_values.values())
        return build_retrieval_matrix(self.tokens, self.slot_modes, self.trigrams, compared_fields)

    def compare_pairs(
        self,
        words: TermWords,
        left_rows: IntArray,
        right_rows: IntArray,
        is_enabled: BoolArray | None = None,
    ) -> Comparison:
        """Compare pairs of rows. Fields for which `is_enabled` is false count as missing."""
        left, right = left_rows.astype(np.int64), right_rows.astype(np.int64) + self.left_count
        is_enabled = np.ones(len(self.fields), np.bool_) if is_enabled is None else is_enabled
        slot_modes = np.where(is_enabled[self.slot_fields], self.slot_modes, SKIPPED)
        features = np.zeros((FEATURE_COUNT, len(left)), np.float32)
        features[:_TRIGRAM_COSINE], absent_masks = compute_title_features(
            self.tokens, words, slot_modes, left, right
        )
        features[_TRIGRAM_COSINE] = (self.trigrams[left] * self.trigrams[right]).sum(axis=1)
        features[_IS_NAME_LIST] = self.is_name_list
        features[_TITLE_IDF] = np.minimum(self.title_idf[left], self.title_idf[right])
        group_features = features[_GROUP_START:].reshape(GROUP_COUNT, FEATURES_PER_GROUP, len(left))
        levels = np.full((len(self.field_values), len(left)), -1, np.int8)
        for row, (index, field) in enumerate(self.field_values.items()):
            if is_enabled[index]:
                similarities = compare_field(field, self.tokens, left, right)
                idf = np.minimum(field.value_idf[left], field.value_idf[right])
                add_group_features(similarities, idf, group_features[field.group])
                levels[row] = compute_levels(similarities)
        np.log1p(group_features, out=group_features)
        return Comparison(features, levels, absent_masks.T)


def _join_sides(field: Field, left: pl.DataFrame, right: pl.DataFrame) -> pl.Series:
    """Return a field's values: the left table's, then the right table's."""
    sides = [
        _join_columns([table[column] for column in columns])
        if columns
        else pl.repeat(None, table.height, dtype=pl.String, eager=True)
        for table, columns in ((left, field.left_columns), (right, field.right_columns))
    ]
    return pl.concat(sides, rechunk=True)


def _join_columns(columns: Sequence[pl.Series]) -> pl.Series:
    if len(columns) == 1:
        return columns[0]
    joined = pl.select(pl.concat_str(columns, separator=" ", ignore_nulls=True)).to_series()
    return joined.replace("", None)
