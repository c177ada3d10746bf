"""Features from the word alignment of two texts, in both directions."""

from math import log

import numpy as np

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.encoders.analysis import Analysis
from voisin.measures.alignment import MAX_CANDIDATE_TERMS, align_bags, find_weight_cutoff
from voisin.storage.lexicon import NEGATION

_FEATURES_PER_TEXT = 6
FEATURE_COUNT = 2 + 2 * _FEATURES_PER_TEXT
# Only a text's highest-weighted terms are aligned, which bounds the cost of a long text.
MAX_SOURCE_TERMS = 24
SYNONYM_SIMILARITY = 0.75


def fill_alignment_features(
    analysis: Analysis,
    lead_weights: FloatArray,
    pairs: tuple[IntArray, IntArray, BoolArray],
    features: FloatArray,
) -> None:
    """Fill FEATURE_COUNT rows. `pairs` has the short texts, the long ones, and which pairs are in
    two languages."""
    bags, terms = analysis.bags, analysis.terms
    features[0] = 1
    _fill_features(
        *pairs,
        bags.term_ids,
        bags.offsets,
        analysis.weights,
        lead_weights,
        terms.flags,
        terms.vectors,
        (np.zeros(len(terms.flags), np.int32), np.empty(MAX_CANDIDATE_TERMS + 1, np.int32)),
        (np.empty(MAX_SOURCE_TERMS, np.int64), np.empty(MAX_SOURCE_TERMS, np.int32)),
        (np.empty(MAX_SOURCE_TERMS, np.int64), np.empty(MAX_SOURCE_TERMS)),
        features[1:],
    )


@kernel(_nrt=False)
def _fill_features(
    short: IntArray,
    long: IntArray,
    is_cross_language: BoolArray,
    term_ids: IntArray,
    offsets: IntArray,
    weights: FloatArray,
    lead_weights: FloatArray,
    flags: IntArray,
    vectors: IntArray,
    scratch: tuple[IntArray, IntArray],
    sources: tuple[IntArray, IntArray],
    outputs: tuple[IntArray, FloatArray],
    features: FloatArray,
) -> None:
    (entries, source_terms), similarities = sources, outputs[1]
    tables = flags, vectors, scratch[0], scratch[1][1:]
    # The directions align different terms, so strides of 0 store no dot product.
    store = scratch[1][:1], 0, 0
    for pair in range(len(short)):
        negation_count = 0
        for side in range(2):
            source, target = (long[pair], short[pair]) if side else (short[pair], long[pair])
            start, stop = offsets[source], offsets[source + 1]
            min_weight = find_weight_cutoff(lead_weights[start:stop], MAX_SOURCE_TERMS)
            size = source_flags = 0
            for entry in range(start, stop):
                source_flags |= int(flags[term_ids[entry]])
                if lead_weights[entry] > min_weight and size < MAX_SOURCE_TERMS:
                    entries[size], source_terms[size] = entry, term_ids[entry]
                    size += 1
            negation_count += source_flags & NEGATION > 0
            align_bags(
                source_terms[:size],
                term_ids[offsets[target] : offsets[target + 1]],
                lead_weights[offsets[target] : offsets[target + 1]],
                int(is_cross_language[pair]),
                tables,
                store,
                outputs,
            )
            total = lead_total = 1e-9
            covered = lead_covered = synonyms = max_missing = similarity_sum = 0.0
            for index in range(size):
                weight = np.float64(weights[entries[index]])
                lead_weight = np.float64(
                    lead_weights[entries[index]] * lead_weights[entries[index]]
                )
                similarity = similarities[index]
                total += weight
                covered += weight * similarity
                lead_total += lead_weight
                lead_covered += lead_weight * similarity
                synonyms += lead_weight * (similarity > SYNONYM_SIMILARITY)
                max_missing = max(max_missing, lead_weight * (1 - similarity) * (1 - similarity))
                similarity_sum += similarity
            row = 1 + side * _FEATURES_PER_TEXT
            features[row, pair] = covered / total
            features[row + 1, pair] = lead_covered / lead_total
            features[row + 2, pair] = np.sqrt(synonyms / lead_total)
            features[row + 3, pair] = np.sqrt(max_missing)
            features[row + 4, pair] = similarity_sum / max(size, 1)
            features[row + 5, pair] = log(0.5 + total)
        features[0, pair] = negation_count == 1
