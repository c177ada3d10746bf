"""Compare one field on pairs of records, in the way that its type calls for."""

from typing import NamedTuple

import numpy as np
lazy import polars as pl

from voisin.core.arrays import FloatArray, IntArray
from voisin.records.cell_tokens import PRIOR_RECORD_COUNT, CellTokens
from voisin.records.field_types import FieldType
from voisin.records.token_alignment import AlignmentBuffers, compare_cells
from voisin.records.values import parse_dates, parse_numbers, parse_page_ranges
from voisin.text.idf import compute_idf

# A comparison falls in one of this many levels, from no resemblance (0) to equality.
LEVEL_COUNT = 8
_LEVEL_THRESHOLDS = np.array([0.15, 0.35, 0.55, 0.75, 0.87, 0.945, 0.9999], np.float32)
# Fields of one group share their features. A real-valued number has the last group to itself.
GROUP_COUNT = len(FieldType) + 1
FEATURES_PER_GROUP = 4
# A column of integers in which fewer than this share are above 999 holds counts or ordinals.
MAX_LARGE_INTEGER_SHARE = 0.5

_PARSERS = {
    FieldType.NUMBER: parse_numbers,
    FieldType.DATE: parse_dates,
    FieldType.PAGES: parse_page_ranges,
}
NUMERIC_TYPES = tuple(_PARSERS)


class FieldValues(NamedTuple):
    """One field's values for the records of both tables."""

    type: FieldType
    group: int
    value_ids: IntArray  # Equal for equal values, and -1 where the value is missing.
    value_idf: FloatArray  # By record, from 0 to 1.
    numbers: FloatArray | None  # The parsed values of a numeric type.
    slot: int  # Where `CellTokens` holds the values of any other type.


def parse_field(values: pl.Series, field_type: FieldType, slot: int) -> FieldValues:
    """Parse the cleaned strings of a field."""
    group, numbers = list(FieldType).index(field_type), None
    if field_type in _PARSERS:
        numbers = _PARSERS[field_type](values).reshape(len(values), -1)
        stated = numbers[np.isfinite(numbers[:, 0]), 0]
        if field_type == FieldType.NUMBER and (
            (stated % 1).any() or (stated > 999).sum() > MAX_LARGE_INTEGER_SHARE * len(stated)
        ):
            # Exports write 0 for a price or a weight that is not known.
            group, numbers = GROUP_COUNT - 1, np.where(numbers == 0, np.nan, numbers)
        keys = np.nan_to_num(numbers) @ 1e4 ** np.arange(numbers.shape[1])
        is_missing = np.isnan(numbers[:, 0])
    else:
        keys = values.str.to_lowercase().hash().to_numpy()
        is_missing = values.is_null().to_numpy()
    _, first_rows, value_ids, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    padded_count = len(values) + PRIOR_RECORD_COUNT
    idf = compute_idf(counts, padded_count, smoothing=1, base=padded_count).astype(np.float32)
    # Numbering by first row keeps the ids independent of the hash function.
    stable_ids = np.where(is_missing, -1, first_rows[value_ids])
    return FieldValues(field_type, group, stable_ids, idf[value_ids], numbers, slot)


def compare_field(
    field: FieldValues, tokens: CellTokens, left_records: IntArray, right_records: IntArray
) -> FloatArray:
    """Return each pair's similarity: 1 for equal values, NaN if either is missing."""
    if field.numbers is not None:
        left, right = field.numbers[left_records], field.numbers[right_records]
        compare = {FieldType.DATE: _compare_dates, FieldType.PAGES: _compare_pages}
        similarities = compare.get(field.type, _compare_numbers)(left, right)
        is_missing = np.isnan(left[:, 0] + right[:, 0])
        return np.where(is_missing, np.nan, similarities).astype(np.float32)
    results = np.full((4, len(left_records)), np.nan)
    is_fuzzy = field.type in (FieldType.NAME, FieldType.PEOPLE)
    buffers = AlignmentBuffers.from_tokens(tokens)
    compare_cells(tokens, field.slot, is_fuzzy, left_records, right_records, buffers, results)
    min_coverage, max_coverage, letter_ratio, letter_containment = results.astype(np.float32)
    if field.type == FieldType.IDENTIFIER:
        similarities = 0.6 * letter_ratio**4
    elif field.type == FieldType.CODE:
        similarities = 0.5 * (letter_ratio**2 + np.maximum(letter_containment**4, max_coverage))
    elif field.type == FieldType.TEXT:
        similarities = np.sqrt(0.5 * (min_coverage + max_coverage))
    else:
        # One source often states less than the other: initials, the first author, a short name.
        similarities = 0.75 * max_coverage + 0.25 * min_coverage
    return np.where(letter_ratio == 1, 1, np.minimum(similarities, np.float32(0.99)))


def compute_levels(similarities: FloatArray) -> IntArray:
    """Return each similarity's level, or -1 for NaN."""
    levels = np.searchsorted(_LEVEL_THRESHOLDS, similarities).astype(np.int8)
    return np.where(np.isnan(similarities), np.int8(-1), levels)


def add_group_features(similarities: FloatArray, idf: FloatArray, features: FloatArray) -> None:
    """Add one field to the FEATURES_PER_GROUP rows of its group. A missing value adds nothing."""
    is_present = ~np.isnan(similarities)
    similarities = np.where(is_present, similarities, 0)
    features[0] += (similarities == 1) * idf
    features[1] += np.square(similarities) * idf
    features[2] += is_present * np.sqrt(1 - similarities)
    features[3] += is_present * np.maximum(1 - 2 * similarities, 0)


def _compare_numbers(left: FloatArray, right: FloatArray) -> FloatArray:
    scale = np.maximum(np.abs(left[:, 0]), np.abs(right[:, 0]))
    relative_gap = np.abs(left[:, 0] - right[:, 0]) / np.maximum(scale, 1e-12)
    return np.where(relative_gap < 1e-9, 1, np.clip(1 - relative_gap, 0, 0.99))


def _compare_dates(left: FloatArray, right: FloatArray) -> FloatArray:
    """Dates are compared on the parts that both state."""
    gaps = np.abs(left - right)
    difference_count, is_complete = (gaps > 0).sum(axis=1), np.isfinite(gaps[:, 2])
    is_swapped = (left[:, [0, 2, 1]] == right).all(axis=1)
    day_gap = np.abs(np.nan_to_num(left - right) @ [365.25, 30.4, 1])
    conditions = {
        1.0: difference_count == 0,
        0.9: is_complete & (is_swapped | (day_gap <= 3)),
        0.8: is_complete & (difference_count == 1),
        0.6: day_gap < 200,
        0.4: day_gap < 400,
        0.2: day_gap < 1200,
    }
    return np.select(list(conditions.values()), list(conditions), 0)


def _compare_pages(left: FloatArray, right: FloatArray) -> FloatArray:
    is_same_start = left[:, 0] == right[:, 0]
    overlaps = np.maximum(left[:, 0], right[:, 0]) <= np.minimum(left[:, 1], right[:, 1]) + 1
    is_equal = is_same_start & ~(np.abs(left[:, 1] - right[:, 1]) > 0)
    return np.select([is_equal, is_same_start, overlaps], [1, 0.85, 0.4], 0)
