"""An inverted index, and top-k search by dot product with windowed MaxScore.

Documents are scored one window of ids at a time, so that the accumulators stay in the CPU cache and
the k-th score so far can prune later windows (Turtle and Flood 1995).
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
lazy from scipy.sparse import csr_array

from voisin.core.arrays import FloatArray, IntArray, view_read_only
from voisin.core.kernels import kernel
from voisin.core.parallel import map_blocks
from voisin.core.prefetch import prefetch_item
from voisin.retrieval.blocking import BlockingKeys, have_compatible_keys
from voisin.retrieval.neighbors import Neighbors, replace_heap_root

QUERIES_PER_BLOCK = 512
WINDOW_SIZE = 8192
# Windows are widened until an average list has this many postings in each.
MIN_POSTINGS_PER_WINDOW = 16
# Skipping a list saves its scan, but adds candidates that must each be looked up in it. This pays
# if the skipped lists' bound is a small fraction of the k-th score, or the list is very long.
MAX_SKIPPED_FRACTION, MIN_SKIPPED_LENGTH_RATIO = 0.2, 2
# Zeroing this many accumulators in a row costs about as much as zeroing one through its posting.
CLEAR_COST_RATIO = 24
# Sums of float32 are rounded, so upper bounds are widened by this factor before pruning.
BOUND_TOLERANCE = 1.0001

type _ArrayTuple = tuple[np.ndarray, ...]


class SparseRows(NamedTuple):
    """The arrays of a `csr_array`, for a job that need not spend 0.1 s on importing SciPy."""

    data: FloatArray
    indices: IntArray
    indptr: IntArray


@dataclass(frozen=True)
class InvertedIndex:
    """One posting list per term: document ids in ascending order, with non-negative weights."""

    offsets: IntArray  # int64
    document_ids: IntArray  # int32
    weights: FloatArray  # float32
    max_weights: FloatArray  # float32, one per term
    document_count: int
    max_norm: float = np.inf  # An upper bound on a document's Euclidean norm, used for pruning.

    @classmethod
    def from_rows(cls, rows: csr_array, max_norm: float = np.inf) -> Self:
        """Invert a matrix of documents × terms."""
        columns = rows.tocsc()
        offsets = columns.indptr.astype(np.int64)
        weights = columns.data.astype(np.float32, copy=False)
        max_weights = np.zeros(rows.shape[1], np.float32)
        nonempty_terms = np.flatnonzero(np.diff(offsets))
        max_weights[nonempty_terms] = np.maximum.reduceat(weights, offsets[nonempty_terms])
        document_ids = columns.indices.astype(np.int32, copy=False)
        return cls(offsets, document_ids, weights, max_weights, rows.shape[0], max_norm)


def find_sparse_top_k(
    queries: csr_array | SparseRows,
    index: InvertedIndex,
    k: int,
    *,
    min_score: float = 0.0,
    blocking_keys: BlockingKeys | None = None,
    max_postings: int | None = None,
    self_join_start: int = -1,
) -> Neighbors:
    """Return each query's `k` documents with the highest dot products above `min_score`.

    The result is exact unless `max_postings` is set. A query then uses only its rarest terms, up to
    that many postings. If `self_join_start` is not -1, query i is document `self_join_start + i`.
    It then sees only earlier documents, and at most the first `max_postings` of each list.
    """
    query_count = len(queries.indptr) - 1
    neighbors = Neighbors.create_empty(query_count, min(k, index.document_count), min_score)
    query_arrays = (
        queries.indptr.astype(np.int64, copy=False),
        queries.indices.astype(np.int32, copy=False),
        queries.data.astype(np.float32, copy=False),
    )
    index_arrays = tuple(
        view_read_only(array)
        for array in (index.offsets, index.document_ids, index.weights, index.max_weights)
    )
    max_norm = min(float(index.max_norm), 1e30)
    limits = index.document_count, max_postings or 1 << 62, max_norm, self_join_start
    keys: _ArrayTuple = tuple(blocking_keys or BlockingKeys.create_empty())

    def search_block(start: int, stop: int) -> None:
        capacity = 1 + int(np.diff(query_arrays[0][start : stop + 1]).max(initial=0))
        lists = (
            *np.empty((4, capacity), np.int64),
            *np.empty((2, capacity), np.float32),
            *np.empty((2, capacity), np.float64),
        )
        accumulators = np.zeros(index.document_count, np.float32)
        candidates = np.empty(index.document_count + 1, np.int32)
        inputs = start, stop, query_arrays, index_arrays, limits, keys
        _search_maxscore(
            neighbors.indices, neighbors.scores, *inputs, lists, accumulators, candidates
        )

    map_blocks(search_block, query_count, QUERIES_PER_BLOCK, "Finding neighbors")
    return neighbors.sort_by_score()


@kernel(_nrt=False)
def _search_maxscore(
    indices: IntArray,
    scores: FloatArray,
    start: int,
    stop: int,
    queries: _ArrayTuple,
    index: _ArrayTuple,
    limits: tuple[int, int, float, int],
    keys: _ArrayTuple,
    lists: _ArrayTuple,
    accumulators: FloatArray,
    candidates: IntArray,
) -> None:
    for row in range(start, stop):
        term_count = _open_posting_lists(queries, row, index, limits, lists)
        _search_windows(
            indices[row], scores[row], lists, term_count, index, accumulators, candidates, keys, row
        )


@kernel(_nrt=False)
def _search_windows(
    heap_ids: IntArray,
    heap_scores: FloatArray,
    lists: _ArrayTuple,
    term_count: int,
    index: _ArrayTuple,
    accumulators: FloatArray,
    candidates: IntArray,
    keys: _ArrayTuple,
    row: int,
) -> None:
    """Fill one query's heap. `accumulators` is all zeros before and after."""
    _, starts, stops, ends, query_weights, max_scores, bounds, skip_scores = lists
    _, document_ids, weights, _ = index
    document_count, posting_count = len(accumulators), 1
    for term in range(term_count):
        posting_count += ends[term] - starts[term]
    max_size = max(
        WINDOW_SIZE, document_count * term_count * MIN_POSTINGS_PER_WINDOW // posting_count
    )
    # The first windows are small, since they have no k-th score to filter candidates with.
    window_start, window_size, scanned_count = 0, max_size // 8, term_count
    while window_start < document_count and bounds[0] >= heap_scores[0]:
        window_stop = min(document_count, window_start + window_size)
        # This bound is summed like a score, so it is exact, and skips the ties of repetitive texts.
        max_score = np.float32(0)
        for term in range(term_count):
            if stops[term] < ends[term] and document_ids[stops[term]] < window_stop:
                max_score += max_scores[term]
        if max_score <= heap_scores[0]:
            for term in range(term_count):
                stops[term] = _seek_posting(document_ids, stops[term], ends[term], window_stop)
            window_start = window_stop
            continue
        while scanned_count and skip_scores[scanned_count - 1] < heap_scores[0]:
            scanned_count -= 1
        # A document becomes a candidate when its partial score crosses this value.
        cutoff = np.float32(max(0.0, heap_scores[0] / BOUND_TOLERANCE - bounds[scanned_count]))
        candidate_count = posting_count = 0
        for term in range(scanned_count):
            posting = starts[term] = stops[term]
            end, query_weight = ends[term], query_weights[term]
            while posting < end and document_ids[np.uint64(posting)] < window_stop:
                slot = np.uint64(document_ids[np.uint64(posting)] - window_start)
                old_score = accumulators[slot]
                new_score = old_score + query_weight * weights[np.uint64(posting)]
                accumulators[slot] = new_score
                if new_score > cutoff:
                    candidates[np.uint64(candidate_count)] = slot
                    candidate_count += old_score <= cutoff
                posting += 1
            stops[term], length = posting, posting - starts[term]
            posting_count += length
            for next_posting in range(posting, posting + min(256, length + 16), 16):
                prefetch_item(document_ids, next_posting)
                prefetch_item(weights, next_posting)
        for term in range(scanned_count, term_count if candidate_count else 0):
            starts[term] = _seek_posting(document_ids, stops[term], ends[term], window_start)
            stops[term] = _seek_posting(document_ids, starts[term], ends[term], window_stop)
        for rank in range(candidate_count):
            candidate = candidates[rank]
            document, score = window_start + candidate, accumulators[np.uint32(candidate)]
            for term in range(scanned_count, term_count):
                if score * BOUND_TOLERANCE + bounds[term] < heap_scores[0]:
                    break
                posting = _seek_posting(document_ids, starts[term], stops[term], document)
                if posting < stops[term] and document_ids[posting] == document:
                    score += query_weights[term] * weights[posting]
            if score >= heap_scores[0] and have_compatible_keys(keys[0], row, keys[1], document):
                replace_heap_root(heap_ids, heap_scores, len(heap_ids), document, np.float64(score))
        if posting_count * CLEAR_COST_RATIO > window_stop - window_start:
            for offset in range(window_stop - window_start):
                accumulators[offset] = 0
        else:
            for term in range(scanned_count):
                for posting in range(starts[term], stops[term]):
                    accumulators[np.uint64(document_ids[np.uint64(posting)] - window_start)] = 0
        window_start, window_size = window_stop, min(2 * window_size, max_size)


@kernel(_nrt=False)
def _open_posting_lists(
    queries: _ArrayTuple,
    row: int,
    index: _ArrayTuple,
    limits: tuple[int, int, float, int],
    lists: _ArrayTuple,
) -> int:
    """Describe a query's posting lists in `lists`, shortest first, and return their count.

    `starts` and `stops` delimit the current window. `max_scores` is the most that a list can add to
    a score, and `bounds` the same with all longer lists. Above a k-th score of `skip_scores`, the
    list is skipped.
    """
    sort_keys, starts, stops, ends, query_weights, max_scores, bounds, skip_scores = lists
    offsets, document_ids, _, max_weights = index
    _, max_postings, max_norm, self_join_start = limits
    first_entry, term_ids = queries[0][row], queries[1][queries[0][row] : queries[0][row + 1]]
    # A sort key has the list's length in the high bits, and its index in the query in the low 31.
    for i in range(len(term_ids)):
        first, last = int(offsets[term_ids[i]]), int(offsets[term_ids[i] + 1])
        if self_join_start >= 0:
            last = first + min(last - first, max_postings)
            if last > first and document_ids[last - 1] >= self_join_start + row:
                last = _seek_posting(document_ids, first, last, self_join_start + row)
        sort_keys[i] = (last - first) << 31 | i
    _shell_sort(sort_keys, len(term_ids))
    count, posting_count = 0, np.int64(0)
    while count < len(term_ids):
        if posting_count and posting_count + (sort_keys[count] >> 31) > max_postings:
            break
        count, posting_count = count + 1, posting_count + (sort_keys[count] >> 31)
    bounds[count] = weight_sum = squared_norm = 0.0
    for rank in range(count - 1, -1, -1):
        i, length = sort_keys[rank] & 0x7FFFFFFF, sort_keys[rank] >> 31
        starts[rank] = stops[rank] = offsets[term_ids[i]]
        ends[rank], query_weights[rank] = starts[rank] + length, queries[2][first_entry + i]
        max_scores[rank] = query_weights[rank] * max_weights[term_ids[i]]
        weight_sum += np.float64(query_weights[rank]) * max_weights[term_ids[i]]
        squared_norm += np.float64(query_weights[rank]) * np.float64(query_weights[rank])
        bounds[rank] = min(weight_sum, max_norm * np.sqrt(squared_norm)) * BOUND_TOLERANCE
        posting_count -= length
        is_long = length > MIN_SKIPPED_LENGTH_RATIO * posting_count
        skip_scores[rank] = bounds[rank] * (
            BOUND_TOLERANCE if is_long else 1 / MAX_SKIPPED_FRACTION
        )
    return count


@kernel(_nrt=False)
def _seek_posting(document_ids: IntArray, start: int, stop: int, document: int) -> int:
    """Return the first offset in `start:stop` whose id is at least `document`, else `stop`."""
    span = stop - start
    while span > 1:
        half = span >> 1
        start += half * int(document_ids[np.uint64(start + half - 1)] < document)
        span -= half
    return start + int(span > 0 and document_ids[np.uint64(start)] < document)


@kernel(_nrt=False)
def _shell_sort(keys: IntArray, count: int) -> None:
    """Sort the first `count` keys. Numba's built-in sort takes seconds to compile."""
    gap = count
    while gap > 1:
        gap = max(gap * 5 // 16, 1)
        for i in range(gap, count):
            key, j = keys[i], i
            while j >= gap and keys[j - gap] > key:
                keys[j] = keys[j - gap]
                j -= gap
            keys[j] = key
