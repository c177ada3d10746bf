"""Okapi BM25 (Robertson and Zaragoza 2009): length normalization and term frequency saturation.

A score is the dot product of a query's IDF weights with a document's row of saturated term
frequencies. The constant factor k1 + 1 is omitted, so that each document weight is below 1.
"""

import numpy as np
lazy from scipy.sparse import csr_array

from voisin.core.arrays import FloatArray, IntArray, compute_offsets
from voisin.core.kernels import kernel
from voisin.retrieval.inverted_index import InvertedIndex
from voisin.text.counts import TermCounts

K1 = 1.2


def compute_length_norms(
    lengths: IntArray | FloatArray, mean_length: float, b: float
) -> FloatArray:
    """Return 1 − b + b × length / mean_length for each document, as float32."""
    return (1 - b + b * lengths / (mean_length or 1)).astype(np.float32)


@kernel(_nrt=False, forceinline=True)
def saturate_frequency(term_frequency: float, length_norm: float, k1: float) -> float:
    """Return tf / (tf + k1 × length_norm). Kernels in other modules may call this."""
    return term_frequency / (term_frequency + k1 * length_norm)


def build_document_matrix(
    counts: TermCounts, length_norms: FloatArray, term_count: int, rows: IntArray | None = None
) -> csr_array:
    """Return the saturated term frequencies of the documents in `rows` (by default, all).

    The shape is (len(rows), term_count). `length_norms` has one item per row of `counts`.
    """
    rows = np.arange(len(length_norms)) if rows is None else rows.astype(np.int64, copy=False)
    offsets = np.concatenate(([0], np.cumsum(np.diff(counts.offsets)[rows])))
    weights, term_ids = np.empty(offsets[-1], np.float32), np.empty(offsets[-1], np.int32)
    _saturate_rows(*counts, length_norms, rows, weights, term_ids)
    # With int64 offsets, SciPy would copy `term_ids` to int64 as well.
    offsets = offsets.astype(np.int32) if offsets[-1] < 2**31 else offsets
    return csr_array((weights, term_ids, offsets), shape=(len(rows), term_count))


def build_inverted_index(
    counts: TermCounts, length_norms: FloatArray, term_count: int
) -> InvertedIndex:
    """Return the transpose of `build_document_matrix`, in one pass and without importing SciPy."""
    offsets = compute_offsets(np.bincount(counts.term_ids, minlength=term_count))
    postings = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    max_weights = np.zeros(term_count, np.float32)
    _scatter_postings(*counts, length_norms, offsets.copy(), *postings, max_weights)
    return InvertedIndex(offsets, *postings, max_weights, len(length_norms))


@kernel(_nrt=False)
def _scatter_postings(
    term_frequencies: IntArray,
    term_ids: IntArray,
    offsets: IntArray,
    length_norms: FloatArray,
    next_postings: IntArray,
    document_ids: IntArray,
    weights: FloatArray,
    max_weights: FloatArray,
) -> None:
    for row in range(len(length_norms)):
        for entry in range(offsets[row], offsets[row + 1]):
            term = np.uint32(term_ids[entry])
            posting = np.uint64(next_postings[term])
            weight = saturate_frequency(term_frequencies[entry], np.float64(length_norms[row]), K1)
            document_ids[posting], weights[posting] = row, weight
            max_weights[term] = max(max_weights[term], np.float32(weight))
            next_postings[term] += 1


@kernel(_nrt=False)
def _saturate_rows(
    term_frequencies: IntArray,
    term_ids: IntArray,
    offsets: IntArray,
    length_norms: FloatArray,
    rows: IntArray,
    weights: FloatArray,
    columns: IntArray,
) -> None:
    output_index = 0
    for row in rows:
        for entry in range(offsets[row], offsets[row + 1]):
            weight = saturate_frequency(term_frequencies[entry], np.float64(length_norms[row]), K1)
            weights[output_index], columns[output_index] = weight, term_ids[entry]
            output_index += 1
