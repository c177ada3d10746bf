"""Weighted bags of terms, and the pooling of their vectors."""

from typing import NamedTuple

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.core.lanes import LANE_COUNT, create_zero_lanes, load_lanes, store_lanes, sum_lanes
from voisin.core.prefetch import prefetch_item
from voisin.storage.lexicon import DIMENSIONS
from voisin.text.counts import TermCounts

# A term's weight is multiplied by 1 + TERM_FREQUENCY_WEIGHT × (√term_frequency − 1).
TERM_FREQUENCY_WEIGHT = 0.7
_PREFETCH_DISTANCE = 16


class WeightedBags(NamedTuple):
    """Each text's distinct terms as a ragged array, and the tables that their ids index."""

    term_ids: IntArray
    offsets: IntArray
    weights: FloatArray  # One for each entry of `term_ids`.
    term_flags: IntArray
    term_vectors: IntArray

    def pool_vectors(self, text_indices: IntArray, out: FloatArray) -> None:
        """Write the unit vector of each of `text_indices` to a row of `out`."""
        pool_vectors(
            text_indices, self.term_ids, self.offsets, self.weights, self.term_vectors, out
        )


def compute_entry_weights(counts: TermCounts, term_weights: FloatArray) -> FloatArray:
    """Return the weight of each entry of `counts`."""
    weights = np.empty(len(counts.term_ids), np.float32)
    fill_entry_weights(counts.term_ids, counts.counts, term_weights, weights)
    return weights


@kernel(_nrt=False)
def fill_entry_weights(
    term_ids: IntArray, counts: IntArray, term_weights: FloatArray, weights: FloatArray
) -> None:
    for entry in range(len(term_ids)):
        factor = np.float32(1 + TERM_FREQUENCY_WEIGHT * (np.sqrt(float(counts[entry])) - 1))
        weights[entry] = term_weights[np.uint32(term_ids[entry])] * factor


@kernel(_nrt=False)
def pool_vectors(
    text_indices: IntArray,
    term_ids: IntArray,
    offsets: IntArray,
    weights: FloatArray,
    term_vectors: IntArray,
    text_vectors: FloatArray,
) -> None:
    for row in range(len(text_indices)):
        start, stop = offsets[text_indices[row]], offsets[text_indices[row] + 1]
        squares = create_zero_lanes(np.float32)
        for axis in range(0, DIMENSIONS, LANE_COUNT):
            total = create_zero_lanes(np.float32)
            for entry in range(start, stop):
                next_id = term_ids[np.uint64(min(entry + _PREFETCH_DISTANCE, len(term_ids) - 1))]
                prefetch_item(term_vectors, int(next_id) * DIMENSIONS + axis)
                offset = int(term_ids[np.uint64(entry)]) * DIMENSIONS + axis
                total += load_lanes(term_vectors, offset, np.float32) * weights[np.uint64(entry)]
            store_lanes(text_vectors, row * DIMENSIONS + axis, total)
            squares += total * total
        squared_norm = sum_lanes(squares)
        scale = np.float32(1 / np.sqrt(squared_norm) if squared_norm else 0.0)
        for offset in range(row * DIMENSIONS, (row + 1) * DIMENSIONS, LANE_COUNT):
            store_lanes(text_vectors, offset, load_lanes(text_vectors, offset, np.float32) * scale)
