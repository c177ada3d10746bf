"""Features from the model's text vectors: cosines, centered within each side and language."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.encoders.analysis import Analysis
from voisin.encoders.dot_product import compute_dot_product
from voisin.retrieval.dense import QuantizedVectors
from voisin.storage.lexicon import DIMENSIONS
from voisin.text.idf import compute_idf

FEATURE_COUNT = 3
# A text's lead vector weights its terms by position, with a decay over this many terms.
LEAD_TERM_COUNT = 60
PRIOR_TEXT_COUNT = 20
# A group's mean vector is estimated from about this many of its texts.
MEAN_SAMPLE_SIZE = 500


class SemanticFeatures(NamedTuple):
    """Each text's vector under the model's weights, and under `lead_weights`."""

    text_vectors: QuantizedVectors
    lead_vectors: QuantizedVectors
    lead_weights: FloatArray  # For each bag entry: its weight × the collection's IDF × a decay.

    @classmethod
    def from_analysis(cls, analysis: Analysis, group_ids: IntArray) -> Self:
        """`group_ids` numbers each text's combination of side and language."""
        bags, padded_count = analysis.bags, len(analysis) + PRIOR_TEXT_COUNT
        document_frequency = np.bincount(bags.term_ids, minlength=len(analysis.terms.keys))
        idf = compute_idf(
            document_frequency, padded_count, prior_count=2, smoothing=1, base=padded_count
        )
        lead_weights = analysis.weights.copy()
        _apply_lead_weights(bags.term_ids, bags.offsets, idf, lead_weights)
        return cls(
            _compute_centered_vectors(analysis, group_ids),
            _compute_centered_vectors(replace(analysis, weights=lead_weights), group_ids),
            lead_weights,
        )

    def fill_features(self, short: IntArray, long: IntArray, features: FloatArray) -> None:
        """Fill FEATURE_COUNT rows of `features`."""
        features[0] = 1
        _fill_cosines(*self.text_vectors, short, long, features[1])
        _fill_cosines(*self.lead_vectors, short, long, features[2])


def _compute_centered_vectors(analysis: Analysis, group_ids: IntArray) -> QuantizedVectors:
    """Subtract each group's mean, which holds its language and genre, not a text's subject."""
    means = np.zeros((group_ids.max() + 1, DIMENSIONS), np.float32)
    for group_id in np.unique(group_ids):
        members = np.flatnonzero(group_ids == group_id)
        sample = members[:: max(1, len(members) // MEAN_SAMPLE_SIZE)]
        total = analysis.compute_vectors(sample).sum(axis=0)
        means[group_id] = total / (len(sample) + PRIOR_TEXT_COUNT)

    def get_vectors(text_indices: IntArray) -> FloatArray:
        vectors = analysis.compute_vectors(text_indices)
        vectors -= means[group_ids[text_indices]]
        return vectors

    return QuantizedVectors.from_lookup(get_vectors, len(analysis))


@kernel(_nrt=False)
def _apply_lead_weights(
    term_ids: IntArray, offsets: IntArray, idf: FloatArray, weights: FloatArray
) -> None:
    for text in range(len(offsets) - 1):
        for entry in range(offsets[text], offsets[text + 1]):
            decay = LEAD_TERM_COUNT / (LEAD_TERM_COUNT + entry - offsets[text])
            weights[entry] *= np.float64(idf[term_ids[entry]]) * (0.25 + 0.75 * decay * decay)


@kernel(_nrt=False)
def _fill_cosines(
    values: IntArray, scales: FloatArray, short: IntArray, long: IntArray, cosines: FloatArray
) -> None:
    for pair in range(len(short)):
        product = compute_dot_product(values, short[pair], values, long[pair], DIMENSIONS)
        cosines[pair] = np.float64(product) * scales[short[pair]] * scales[long[pair]]
