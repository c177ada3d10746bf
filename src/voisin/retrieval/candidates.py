"""Candidate pairs, and how to get them from any scorer."""

from typing import NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.retrieval.blocking import BlockingKeys
from voisin.retrieval.neighbors import Neighbors
from voisin.retrieval.scorer import Scorer
from voisin.retrieval.top_k import find_exact_top_k


class ScoredPairs(NamedTuple):
    """Parallel arrays of left indices, right indices and scores."""

    left: IntArray
    right: IntArray
    scores: FloatArray

    @classmethod
    def create_empty(cls) -> Self:
        return cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))

    @classmethod
    def from_union(cls, *parts: ScoredPairs) -> Self:
        """Return each pair once, with its first score, sorted by left and then by right index."""
        pairs = cls(*map(np.concatenate, zip(cls.create_empty(), *parts, strict=True)))
        keys = pairs.pair_keys
        order = np.argsort(keys, kind="stable")
        return pairs.select_pairs(order[np.diff(keys[order], prepend=-1) > 0])

    @classmethod
    def from_neighbors(cls, left_neighbors: Neighbors, right_neighbors: Neighbors) -> Self:
        """Return the union of both sides' neighbor lists."""
        backward = cls(*right_neighbors.to_pairs()).swap_sides()
        return cls.from_union(cls(*left_neighbors.to_pairs()), backward)

    @property
    def pair_keys(self) -> IntArray:
        """One int64 per pair, which sorts by left and then by right index."""
        return self.left.astype(np.int64) << 32 | self.right

    def select_pairs(self, selector: IntArray | BoolArray) -> Self:
        return type(self)(self.left[selector], self.right[selector], self.scores[selector])

    def swap_sides(self) -> Self:
        return type(self)(self.right, self.left, self.scores)

    def map_indices(self, rows: IntArray, columns: IntArray) -> Self:
        """Replace each left index i with `rows[i]` and each right index j with `columns[j]`."""
        return type(self)(rows[self.left], columns[self.right], self.scores)

    def find_top_pairs(self, left_count: int, k: int) -> IntArray:
        """Return each left text's `k` best pair indices, padded with -1. Ties are stable."""
        top_pairs = np.full((left_count, k), -1, np.int64)
        _insert_top_pairs(self.left.astype(np.int64), self.scores.astype(np.float64), top_pairs)
        return top_pairs

    def to_neighbors(self, left_count: int, k: int) -> Neighbors:
        top_pairs = self.find_top_pairs(left_count, k)
        indices, scores = np.append(self.right, -1), np.append(self.scores, -np.inf)
        return Neighbors(indices[top_pairs], scores[top_pairs])


@runtime_checkable
class CandidateSource(Protocol):
    """A scorer that can find its best pairs without scoring all of them."""

    def generate_candidates(
        self, rows: IntArray, columns: IntArray, k: int, blocking_keys: BlockingKeys, /
    ) -> ScoredPairs:
        """See the module-level `generate_candidates`."""


class MatrixScorer(NamedTuple):
    """A scorer backed by a precomputed matrix."""

    scores: FloatArray

    def pairs(self, left: IntArray, right: IntArray) -> FloatArray:
        return self.scores[left, right]

    def block(self, start: int, stop: int) -> FloatArray:
        return self.scores[start:stop]


class SubsetScorer(NamedTuple):
    """A view of `scorer` on some rows and columns, whose indices are non-decreasing."""

    scorer: Scorer
    rows: IntArray
    columns: IntArray

    def pairs(self, left: IntArray, right: IntArray) -> FloatArray:
        return self.scorer.pairs(self.rows[left], self.columns[right])

    def block(self, start: int, stop: int) -> FloatArray:
        rows = self.rows[start:stop]
        blocks = []
        for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1):
            block = self.scorer.block(int(run[0]), int(run[-1]) + 1)
            blocks.append(_select_submatrix(block, run - run[0], self.columns))
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def generate_candidates(
    scorer: Scorer, rows: IntArray, columns: IntArray, k: int, blocking_keys: BlockingKeys
) -> ScoredPairs:
    """Return each row's `k` best columns and each column's `k` best rows.

    The result and `blocking_keys` are both indexed by position in `rows` and `columns`.
    """
    if not len(rows) or not len(columns):
        return ScoredPairs.create_empty()
    if isinstance(scorer, CandidateSource):
        return scorer.generate_candidates(rows, columns, k, blocking_keys)
    subset, shape = SubsetScorer(scorer, rows, columns), (len(rows), len(columns))
    return ScoredPairs.from_neighbors(*find_exact_top_k(subset, shape, k, blocking_keys))


def is_full_range(indices: IntArray, count: int) -> bool:
    """Return whether `indices` equals `range(count)`, so that no copy is needed."""
    return len(indices) == count and bool((indices == np.arange(count)).all())


def _select_submatrix(block: FloatArray, rows: IntArray, columns: IntArray) -> FloatArray:
    block = block if is_full_range(rows, len(block)) else block[rows]
    return block if is_full_range(columns, block.shape[1]) else block.take(columns, axis=1)


@kernel(_nrt=False)
def _insert_top_pairs(left: IntArray, scores: FloatArray, top_pairs: IntArray) -> None:
    k = top_pairs.shape[1]
    for pair in range(len(left)):
        row, rank = left[pair], k
        while rank > 0 and (
            top_pairs[row, rank - 1] < 0 or scores[top_pairs[row, rank - 1]] < scores[pair]
        ):
            if rank < k:
                top_pairs[row, rank] = top_pairs[row, rank - 1]
            rank -= 1
        if rank < k:
            top_pairs[row, rank] = pair
