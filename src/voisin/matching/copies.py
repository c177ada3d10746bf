"""Equal texts are scored once, so that a text never competes with its own copy."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.retrieval.candidates import ScoredPairs

# The number of a text's copies that are candidates for one row, which bounds the work.
MAX_OFFERED_COPIES = 8
MAX_SHARING_COPIES = 3


def find_distinct_texts(
    texts: Sequence[str], blocking_keys: IntArray
) -> tuple[list[str], IntArray]:
    """Return the distinct texts in code point order, and each row's index in them (-1 if blank).

    Sorting keeps the input order from breaking ties. Rows with different `blocking_keys` are
    distinct.
    """
    texts = [text.strip() for text in texts]
    keys: Sequence[str | tuple[str, bytes]] = texts
    if blocking_keys.shape[1]:
        keys = list(zip(texts, map(bytes, blocking_keys), strict=True))
    non_empty_rows = [row for row, text in enumerate(texts) if text]
    order = np.array(sorted(non_empty_rows, key=keys.__getitem__), np.int64)
    sorted_keys = [keys[row] for row in order.tolist()]
    is_first = np.array(
        [a != b for a, b in zip(sorted_keys, [None, *sorted_keys], strict=False)], np.bool_
    )
    text_indices = np.full(len(texts), -1, np.int64)
    text_indices[order] = np.cumsum(is_first) - 1
    return [texts[row] for row in order[is_first].tolist()], text_indices


def number_common_texts(left: Sequence[str], right: Sequence[str]) -> tuple[IntArray, IntArray]:
    """Return an id for each row, which is equal for equal texts, or -1 if one side lacks it."""
    max_length = min(max(map(len, side), default=0) for side in (left, right))
    common_texts = set.intersection(
        *({text for text in side if len(text) <= max_length} for side in (left, right))
    )
    ids = {text: index for index, text in enumerate(common_texts)}
    left_ids, right_ids = (
        np.array([ids.get(text, -1) for text in side] if ids else [-1] * len(side), np.int64)
        for side in (left, right)
    )
    return left_ids, right_ids


def find_equal_texts(
    common_ids: tuple[IntArray, IntArray],
    free: tuple[BoolArray, BoolArray],
    blocking_keys: tuple[IntArray, IntArray],
) -> dict[int, deque[int]]:
    """Map each free left row to the free right rows with the same text and keys, in order."""

    def list_keys(side: int) -> Iterable[tuple[int, Hashable]]:
        rows = np.flatnonzero(free[side] & (common_ids[side] >= 0))
        keys = common_ids[side][rows].tolist()
        if blocking_keys[side].shape[1]:
            keys = zip(keys, map(bytes, blocking_keys[side][rows]), strict=True)
        return zip(rows.tolist(), keys, strict=True)

    right_rows: dict[Hashable, deque[int]] = defaultdict(deque)
    for row, key in list_keys(1):
        right_rows[key].append(row)
    return {row: right_rows[key] for row, key in list_keys(0) if key in right_rows}


class CopyGroups(NamedTuple):
    """One side's free rows, grouped by text: text i has `counts[i]` rows from `starts[i]`."""

    rows: IntArray
    text_indices: IntArray  # The scorer's index for each distinct text.
    starts: IntArray
    counts: IntArray

    @classmethod
    def from_text_indices(cls, text_indices: IntArray, free: BoolArray) -> Self:
        rows = np.flatnonzero(free)
        rows = rows[np.argsort(text_indices[rows], kind="stable")]
        return cls(rows, *np.unique(text_indices[rows], return_index=True, return_counts=True))

    @property
    def first_rows(self) -> IntArray:
        return self.rows[self.starts]

    @property
    def group_indices(self) -> IntArray:
        """The index of the group of each item of `rows`."""
        return np.repeat(np.arange(len(self.text_indices)), self.counts)


def expand_to_copies(
    edges: ScoredPairs, left: CopyGroups, right: CopyGroups, all_left_copies: bool = False
) -> ScoredPairs:
    """Convert edges between texts to edges between their copies, as indices in each `rows`."""
    if len(left.rows) == len(left.text_indices) and len(right.rows) == len(right.text_indices):
        return edges
    left_counts, right_counts = left.counts[edges.left], right.counts[edges.right]
    offered_counts = np.minimum(right_counts, MAX_OFFERED_COPIES)
    sizes = (
        left_counts
        if all_left_copies
        else np.minimum(left_counts, right_counts + MAX_OFFERED_COPIES)
    ) * offered_counts
    edge_indices = np.repeat(np.arange(len(sizes)), sizes)
    copy_index, shift = np.divmod(
        np.arange(len(edge_indices)) - (np.cumsum(sizes) - sizes)[edge_indices],
        offered_counts[edge_indices],
    )
    partner = shift if all_left_copies else (copy_index + shift) % right_counts[edge_indices]
    copy_indices = (
        left.starts[edges.left[edge_indices]] + copy_index,
        right.starts[edges.right[edge_indices]] + partner,
    )
    return ScoredPairs.from_union(ScoredPairs(*copy_indices, edges.scores[edge_indices]))


def adjust_for_copies(
    edges: ScoredPairs, confidences: FloatArray, left: CopyGroups, right: CopyGroups, reuse: bool
) -> FloatArray:
    """Raise `confidences` where a text has spare copies, since competing partners each get one."""
    counts = left.counts[edges.left], right.counts[edges.right]
    adjusted = confidences
    for side in () if reuse else (0, 1):
        factors = np.clip(counts[side] - counts[1 - side] + 1, 1, MAX_SHARING_COPIES)
        if (factors > 1).any():
            text_indices = edges.right if side else edges.left
            totals = np.minimum(np.bincount(text_indices, confidences), 1)[text_indices]
            adjusted = np.maximum(adjusted, np.minimum(confidences * factors, totals))
    return adjusted
