"""Blocking (`--same`): two rows may be paired only if they agree on the blocking columns."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from voisin.core.arrays import BoolArray, IntArray
from voisin.core.kernels import kernel
from voisin.readers.collection import Collection

MISSING_KEY = -1
# Spreadsheets turn 2020 into 2020.0, and a date into a midnight timestamp.
_ZERO_SUFFIX = re.compile(r"(?<=\d)[.,]0{1,2}$| 00:00:00$")


class BlockingKeys(NamedTuple):
    """For each side, int32 keys of shape (row_count, column_count). MISSING_KEY matches any key."""

    left: IntArray
    right: IntArray

    @classmethod
    def from_columns(
        cls, left: Collection, right: Collection, columns: str | Iterable[str]
    ) -> Self:
        """Encode the values of `columns`, ignoring case, whitespace and numeric type."""
        names = [columns] if isinstance(columns, str) else list(columns)
        sides = [np.empty((len(side), len(names)), np.int32) for side in (left, right)]
        for column_index, name in enumerate(names):
            key_by_text = {"": MISSING_KEY}
            for keys, collection in zip(sides, (left, right), strict=True):
                values = _read_column_values(collection, name)
                key_by_value = {
                    value: key_by_text.setdefault(_normalize_value(value), len(key_by_text))
                    for value in dict.fromkeys(values)
                }
                keys[:, column_index] = [key_by_value[value] for value in values]
        return cls(*sides)

    @classmethod
    def create_empty(cls) -> Self:
        """Return keys that allow every pair."""
        return cls(np.empty((0, 0), np.int32), np.empty((0, 0), np.int32))

    def swap_sides(self) -> Self:
        return type(self)(self.right, self.left)

    def select_rows(self, left: IntArray, right: IntArray) -> Self:
        """Return the keys of the rows at these indices."""
        return type(self)(self.left[left], self.right[right]) if self.left.shape[1] else self

    def are_compatible(self, left: IntArray, right: IntArray) -> BoolArray:
        """Return whether the rows at these indices may be paired. The two arrays broadcast."""
        is_compatible = np.ones(np.broadcast_shapes(left.shape, right.shape), np.bool_)
        for column in range(self.left.shape[1]):
            left_keys, right_keys = self.left[left, column], self.right[right, column]
            is_missing = (left_keys == MISSING_KEY) | (right_keys == MISSING_KEY)
            is_compatible &= (left_keys == right_keys) | is_missing
        return is_compatible


@kernel(_nrt=False, forceinline=True)
def have_compatible_keys(
    left_keys: IntArray,
    left_row: int | np.integer,
    right_keys: IntArray,
    right_row: int | np.integer,
) -> bool:
    """The scalar form of `BlockingKeys.are_compatible`, for kernels."""
    is_compatible = True
    for column in range(left_keys.shape[1]):
        left_key, right_key = left_keys[left_row, column], right_keys[right_row, column]
        is_compatible &= (left_key == right_key) | (left_key < 0) | (right_key < 0)
    return is_compatible


def _read_column_values(collection: Collection, name: str) -> Sequence[object]:
    column = collection.get_column(name)
    values = column.to_list()
    if column.dtype.is_nested():  # Lists and structs are not hashable.
        return [str(value) if value else None for value in values]
    return values


def _normalize_value(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    words = unicodedata.normalize("NFKC", str(value)).casefold().split()
    return _ZERO_SUFFIX.sub("", " ".join(words))
