"""Group records from pairwise comparisons, without chaining through incomplete records."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, product
from typing import Protocol

import numpy as np

from voisin.core.arrays import IntArray
from voisin.core.processes import map_blocks_forked
from voisin.dedupe.confidence import MIN_FLAG_CONFIDENCE
from voisin.dedupe.result import Duplicates
from voisin.records.comparison import RecordComparison
from voisin.retrieval.blocking import BlockingKeys
from voisin.retrieval.candidates import ScoredPairs

# Before two groups merge, this many members of each are checked against each other.
MAX_CHECKED_MEMBERS = 6


class RecordClassifier(Protocol):
    """Compares the rows of one table. It holds no polars object, so it is safe after a fork."""

    column_names: dict[str, str]  # By field.

    @property
    def retrieval_texts(self) -> list[str]:
        """The words by which each row finds its candidates."""

    @property
    def exact_keys(self) -> list[Sequence[object]]:
        """Columns of keys. Rows with an equal key are candidates, whatever their words."""

    def describe_fields(self) -> str:
        """Return a notice that says how the columns are used."""

    def compare_rows(self, kept_row: int, row: int, /) -> RecordComparison:
        """Return the evidence that `row` repeats `kept_row`."""

    def describe_difference(self, kept_row: int, row: int, /) -> str | None:
        """Return the fields in which the rows differ, with their values."""


def group_records(
    classifier: RecordClassifier,
    pairs: ScoredPairs,
    first_copies: IntArray,
    keys: IntArray,
    reference_count: int,
    min_confidence: float,
) -> Duplicates:
    """Merge the most confident pairs first, then flag the best pair left between two groups.

    `pairs` holds (later row, earlier row) candidates. `first_copies` gives each row's first
    identical row, or -1 if it is blank. The first `reference_count` rows are all kept.
    """
    groups = _Groups(classifier, keys, reference_count, min_confidence)
    min_useful_confidence = min(min_confidence, MIN_FLAG_CONFIDENCE)
    rows, earlier_rows = pairs.left.tolist(), pairs.right.tolist()

    def compare_block(start: int, stop: int) -> list[tuple[float, int, int]]:
        return [
            (-confidence, row, earlier_row)
            for row, earlier_row in zip(rows[start:stop], earlier_rows[start:stop], strict=True)
            if (confidence := classifier.compare_rows(earlier_row, row).confidence)
            >= min_useful_confidence
        ]

    blocks = map_blocks_forked(compare_block, len(rows), 128, "Comparing records")
    ranked_pairs = sorted(chain.from_iterable(blocks))
    result = Duplicates.create_distinct(len(keys))
    for negated_confidence, row, earlier_row in ranked_pairs:
        if -negated_confidence >= min_confidence:
            dropped_row = groups.merge_groups(row, earlier_row)
            if dropped_row is not None:
                result.confidences[dropped_row] = -negated_confidence
    result.kept_indices[:] = groups.kept_rows
    for negated_confidence, row, earlier_row in ranked_pairs:
        kept_row, later_row = sorted((groups.kept_rows[row], groups.kept_rows[earlier_row]))
        is_open = later_row >= reference_count and result.flagged_indices[later_row] < 0
        if is_open and kept_row != later_row and -negated_confidence >= MIN_FLAG_CONFIDENCE:
            result.flagged_indices[later_row] = kept_row
            # The groups stayed apart because some of their members conflict.
            result.confidences[later_row] = min(
                -negated_confidence, groups.compare_rows(kept_row, later_row).confidence
            )
    is_copy = first_copies != np.arange(len(keys))
    is_copy[:reference_count] = False
    result.kept_indices[is_copy] = np.append(result.kept_indices, -1)[first_copies[is_copy]]
    result.confidences[is_copy] = np.append(result.confidences, np.nan)[first_copies[is_copy]]
    result.confidences[is_copy & (first_copies >= 0) & (result.kept_indices == first_copies)] = 1
    return result


class _Groups:
    """Disjoint sets of rows. Each keeps its first row."""

    def __init__(
        self,
        classifier: RecordClassifier,
        keys: IntArray,
        reference_count: int,
        min_confidence: float,
    ) -> None:
        self.compare_rows = cache(classifier.compare_rows)
        self.blocking_keys = BlockingKeys(keys, keys)
        self.reference_count, self.min_confidence = reference_count, min_confidence
        self.kept_rows = list(range(len(keys)))
        self.members: dict[int, list[int]] = {}

    def merge_groups(self, left_row: int, right_row: int) -> int | None:
        """Merge the rows' groups unless they conflict. Return the row that is no longer kept."""
        kept_row, dropped_row = sorted((self.kept_rows[left_row], self.kept_rows[right_row]))
        if kept_row == dropped_row or dropped_row < self.reference_count:
            return None
        kept_members, dropped_members = (self.members.get(r, [r]) for r in (kept_row, dropped_row))
        if self._have_conflict(kept_members, dropped_members):
            return None
        for row in dropped_members:
            self.kept_rows[row] = kept_row
        self.members.pop(dropped_row, None)
        self.members.setdefault(kept_row, kept_members).extend(dropped_members)
        return dropped_row

    def _have_conflict(self, kept_members: list[int], dropped_members: list[int]) -> bool:
        if self.blocking_keys.left.shape[1] and not (
            self.blocking_keys.are_compatible(
                np.array(kept_members)[:, None], np.array(dropped_members)
            ).all()
        ):
            return True
        checked_pairs = [
            *product(kept_members[:1], dropped_members),
            *product(kept_members[1:MAX_CHECKED_MEMBERS], dropped_members[:MAX_CHECKED_MEMBERS]),
        ]
        comparisons = (self.compare_rows(*sorted(pair)) for pair in checked_pairs)
        return any(c.conflicts and c.confidence < self.min_confidence for c in comparisons)
