"""The classifier of any table of records: every field must differ harmlessly."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Self

lazy import polars as pl

from voisin.dedupe.confidence import TYPOGRAPHY_CONFIDENCE, WORDING_CONFIDENCE
from voisin.records.alignment import align_fields
from voisin.records.comparison import RecordComparison
from voisin.records.differences import Conflict, Difference, TextComparator
from voisin.records.field_types import FieldType, infer_field_type
from voisin.records.values import (
    clean_columns,
    clean_values,
    fold_text,
    normalize_identifiers,
    parse_numbers,
)
from voisin.storage.model import StoredModel

# A small table says little about how rare a value is, so it counts this many more rows.
PRIOR_ROW_COUNT = 30
# Log-odds. Equal values add their IDF, and a bonus for each word, since long ones rarely coincide.
WORD_BONUS, MAX_BONUS_WORDS = 0.8, 6
DISAGREEMENT_WEIGHT, KEY_DISAGREEMENT_WEIGHT = -2.0, -6.0
# With more of their words unmatched than this, two values disagree.
MAX_CHANGED_SHARE = 0.5
# If the main field disagrees, the others are compared only if this many of them are equal.
MIN_EQUAL_VALUES = 2
_DOTTED_DATE, _MIDNIGHT = r"^(\d\d?)\.(\d\d?)\.(\d{4})$", r"[ T]00:00:00(\.0+)?$"
# With one or two decimals, the decimal separator is unambiguous: "1.250,5", but not "1.250".
_AMOUNT = r"^-?(\d{1,12}|\d{1,3}([.,' \u00a0\u202f]\d{3}){1,3})[.,]\d{1,2}$"
# In these columns, 1.10 is not 1.1.
_NUMBERING_NAME = re.compile(r"(?i)vers|rel|rev|sec|chap|item|step|clause|art|para|^n[or°]|num")


class FieldClassifier:
    """Implements `RecordClassifier`. `table` has string columns, the main field first."""

    def __init__(self, table: pl.DataFrame, lang: str | None, model: StoredModel | None) -> None:
        self.lang, self.model = lang, model
        self.column_names = {name: name for name in table.columns}
        self.types = {column.name: infer_field_type(column) for column in table}
        table = pl.DataFrame(list(map(self._normalize_values, table)))
        self.values = table.to_dict(as_series=False)
        self.frequencies = {name: Counter(values) for name, values in self.values.items()}
        self.prior = -math.log(len(table) + PRIOR_ROW_COUNT)
        texts = table.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()
        self.retrieval_texts: list[str] = texts.to_list()
        self.exact_keys: list[Sequence[object]] = [
            fold_text(column).str.replace_all(r"\W", "").to_list()
            for column in (texts, table.to_series())
        ]

    @classmethod
    def from_tables(
        cls, tables: Sequence[pl.DataFrame], lang: str | None, model: StoredModel | None
    ) -> Self:
        """Return the classifier of the concatenated `tables`, under the last one's column names."""
        *others, table = tables
        parts = [_rename_like(other, table) for other in others]
        return cls(pl.concat([*parts, table], how="diagonal").select(table.columns), lang, model)

    @cached_property
    def _compare_values(self) -> Callable[[str, str], Difference]:
        comparator = TextComparator(self.lang, self.model.lexicon if self.model else None)

        @lru_cache(1 << 16)
        def compare_values(left: str, right: str) -> Difference:
            # In a sentence, "TRUE" might be an acronym. Two letters might be a unit: "mW".
            is_upper_cased = left.isalpha() and {left, right} == {left.lower(), left.upper()}
            if is_upper_cased and len(left) > 2:
                return Difference()
            return comparator.compare_texts(left, right)

        return compare_values

    def describe_fields(self) -> str:
        return f"Compared: {', '.join(f'{name} ({kind})' for name, kind in self.types.items())}."

    def compare_rows(self, kept_row: int, row: int, /) -> RecordComparison:
        contributions, conflicts, is_reworded = {}, [], False
        for index, (name, values) in enumerate(self.values.items()):
            kept_value, value = values[kept_row], values[row]
            if kept_value is None or value is None:
                # Dropping `row` would lose its value. Without the main field, it may be any record.
                if value is not None or (index == 0 and kept_value is not None):
                    conflicts.append(name)
                continue
            difference = (
                Difference() if kept_value == value else self._compare_values(kept_value, value)
            )
            is_key = index == 0 or self.types[name] == FieldType.IDENTIFIER
            contributions[name] = self._weigh_field(name, kept_value, difference, is_key)
            is_reworded |= difference.is_reworded
            if not difference.is_harmless:
                conflicts.append(name)
            if index == 0 and Conflict.NUMBER in difference.conflicts:  # Another volume or model.
                return RecordComparison(0, contributions, (name,))
            is_main_conflict = index == 0 and contributions[name] == KEY_DISAGREEMENT_WEIGHT
            if is_main_conflict and self._count_equal_values(kept_row, row) < MIN_EQUAL_VALUES:
                return RecordComparison(0, contributions, (name,))
        if len(contributions) == 1 and self._count_equal_values(kept_row, kept_row) > 1:
            conflicts += contributions  # A name alone may be a namesake's.
        if conflicts or not contributions:
            return RecordComparison.from_log_odds(self.prior, contributions, tuple(conflicts))
        confidence = WORDING_CONFIDENCE if is_reworded else TYPOGRAPHY_CONFIDENCE
        return RecordComparison(confidence, contributions, ())

    def describe_difference(self, kept_row: int, row: int, /) -> str | None:
        descriptions = []
        for name, values in self.values.items():
            kept_value, value = values[kept_row], values[row]
            if value is not None and kept_value is None:
                descriptions.append(f"{name}: ∅ → {value}")
            elif value is not None and (text := str(self._compare_values(kept_value, value))):
                is_prose = self.types[name] in (FieldType.NAME, FieldType.TEXT, FieldType.PEOPLE)
                descriptions.append(f"{name}: {text if is_prose else f'{kept_value} → {value}'}")
        return "; ".join(descriptions) or None

    def _count_equal_values(self, left_row: int, right_row: int) -> int:
        return sum(
            None is not values[left_row] == values[right_row] for values in self.values.values()
        )

    def _weigh_field(self, name: str, value: str, difference: Difference, is_key: bool) -> float:
        idf = -self.prior - math.log(max(self.frequencies[name][value] - 1, 1))
        agreement = idf + WORD_BONUS * min(value.count(" "), MAX_BONUS_WORDS)
        if difference.is_harmless:
            return agreement
        changed_count = len(difference.removed) + len(difference.added)
        changed_share = changed_count / (2 * max(difference.word_count, 1))
        is_substitution = bool(difference.removed and difference.added)
        if changed_share >= MAX_CHANGED_SHARE or (difference.conflicts and is_substitution):
            return KEY_DISAGREEMENT_WEIGHT if is_key else DISAGREEMENT_WEIGHT
        return agreement * (1 - changed_share / MAX_CHANGED_SHARE) ** (1 + is_substitution)

    def _normalize_values(self, column: pl.Series) -> pl.Series:
        """Remove the formatting of dates, amounts, phone numbers and ISBNs."""
        field_type = self.types[column.name]
        if field_type == FieldType.DATE:
            return column.str.replace(_DOTTED_DATE, "$3-$2-$1").str.replace(_MIDNIGHT, "")
        if field_type == FieldType.NUMBER and not _NUMBERING_NAME.search(column.name):
            amounts = clean_values(pl.Series(column.name, parse_numbers(column)))
            return amounts.zip_with(column.str.contains(_AMOUNT).fill_null(False), column)
        if field_type != FieldType.IDENTIFIER:
            return column
        is_numeric = column.str.contains(r"^[\d\s().+xX-]+$").fill_null(False)
        return normalize_identifiers(column).zip_with(is_numeric, column)


def _rename_like(other: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """Return the columns of `other` that align with a column of `table`, under that name."""
    columns = [
        pl.concat_str(field.left_columns, separator=" ", ignore_nulls=True)
        .replace("", None)
        .alias(field.right_columns[0])
        for field in align_fields(clean_columns(other), clean_columns(table))
        if field.is_shared
    ]
    return other.select(
        columns or [pl.repeat(None, pl.len(), dtype=pl.String).alias(table.columns[0])]
    )
