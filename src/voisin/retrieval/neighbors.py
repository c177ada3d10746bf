"""Top-k neighbor lists, maintained as min-heaps. Ties in score go to the lower index."""

from typing import NamedTuple, Self

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.retrieval.blocking import BlockingKeys, have_compatible_keys


class Neighbors(NamedTuple):
    """Two arrays of shape (query_count, k), best first. `indices` is padded with -1."""

    indices: IntArray
    scores: FloatArray

    @classmethod
    def create_empty(cls, query_count: int, k: int, min_score: float = -np.inf) -> Self:
        """Return empty heaps, which accept only scores above `min_score`."""
        shape = query_count, max(k, 1)
        return cls(np.full(shape, -1, np.int32), np.full(shape, min_score, np.float64))

    def push_scores(
        self, block: FloatArray, rows: IntArray, columns: IntArray, blocking_keys: BlockingKeys
    ) -> None:
        """Push `block[i, j]`, the score of query `rows[i]` for document `columns[j]`."""
        _push_block(*self, block, rows.astype(np.int64), columns.astype(np.int64), *blocking_keys)

    def sort_by_score(self) -> Self:
        """Sort each heap in place, after the last push."""
        _sort_heaps(*self)
        return self

    def to_pairs(self) -> tuple[IntArray, IntArray, FloatArray]:
        """Return the query indices, document indices and scores as flat arrays."""
        is_filled = self.indices >= 0
        return np.nonzero(is_filled)[0], self.indices[is_filled], self.scores[is_filled]


@kernel(_nrt=False)
def replace_heap_root(
    indices: IntArray, scores: FloatArray, size: int, index: int | np.integer, score: float
) -> None:
    """Replace the worst entry of a heap of `size` entries, unless the new one is no better."""
    if score < scores[0] or (score == scores[0] and index > indices[0]):
        return
    node = 0
    while 2 * node + 1 < size:
        child, sibling = 2 * node + 1, min(2 * node + 2, size - 1)
        if scores[sibling] < scores[child] or (
            scores[sibling] == scores[child] and indices[sibling] > indices[child]
        ):
            child = sibling
        if score < scores[child] or (score == scores[child] and index > indices[child]):
            break
        indices[node], scores[node] = indices[child], scores[child]
        node = child
    indices[node], scores[node] = index, score


@kernel(_nrt=False)
def _push_block(
    indices: IntArray,
    scores: FloatArray,
    block: FloatArray,
    rows: IntArray,
    columns: IntArray,
    row_keys: IntArray,
    column_keys: IntArray,
) -> None:
    for i in range(len(rows)):
        row, min_score = rows[i], scores[rows[i], 0]
        for j in range(len(columns)):
            if block[i, j] >= min_score and have_compatible_keys(
                row_keys, row, column_keys, columns[j]
            ):
                score = np.float64(block[i, j])
                replace_heap_root(indices[row], scores[row], indices.shape[1], columns[j], score)
                min_score = scores[row, 0]


@kernel(_nrt=False)
def _sort_heaps(indices: IntArray, scores: FloatArray) -> None:
    for row in range(len(indices)):
        for last in range(indices.shape[1] - 1, 0, -1):
            index, score = np.int64(indices[row, last]), scores[row, last]
            indices[row, last], scores[row, last] = indices[row, 0], scores[row, 0]
            replace_heap_root(indices[row], scores[row], last, index, score)
