"""Greedy word alignment between two texts, and the pair features derived from it."""

import numpy as np

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.core.lanes import LANE_COUNT, create_zero_lanes, load_lanes, sum_lanes
from voisin.core.parallel import map_blocks
from voisin.encoders.analysis import Analysis
from voisin.encoders.bags import WeightedBags, pool_vectors
from voisin.encoders.dot_product import compute_dot_product
from voisin.measures.blend import CROSS_LANGUAGE_BLEND, DEFAULT_BLEND, Blend
from voisin.storage.lexicon import (
    DIMENSIONS,
    NAME,
    NEGATION,
    NUMBER,
    STOPWORD,
    UNKNOWN,
    VECTOR_LENGTH,
)

# The columns of `compute_features`. `Blend` reads them by index.
FEATURE_NAMES = (
    "cosine",  # The cosine of the two text vectors.
    "coverage",  # The share of a text's weight that is aligned, averaged over both texts.
    "least_coverage",  # The lower of the two shares.
    "negation",  # Only one text has a negation. It decays with text length.
    "numbers",  # Each text has numbers that the other lacks.
    "names",  # Each text has names that the other lacks.
    "disorder",  # The share of equal terms that are out of order.
    "shortness",  # From 1 for one word to 0 for a very long text.
)
# Exact matches are found anywhere in a text. Inexact ones are sought only among this many terms
# of highest weight, so that the cost is linear in text length.
MAX_CANDIDATE_TERMS = 64
MAX_INEXACT_SIMILARITY = 0.95
# The vectors of unknown words rest on spelling, which often overlaps by chance.
UNKNOWN_TERM_PENALTY = 0.2
# The discount for a target term that already has an exact match.
ALREADY_ALIGNED_FACTOR = 0.4
# Each of the following has a value within a language, then one across languages.
# Cosines between these two map to similarities from 0 to MAX_INEXACT_SIMILARITY.
UNRELATED_COSINES, SYNONYM_COSINES = (0.1, 0.15), (0.55, 0.65)
# The discount for two different names. Across languages, they may be transliterations.
NAME_PAIR_FACTORS = (0.5, 1.0)
# Terms with these flags align only with themselves.
_EXACT_ONLY_FLAGS = (STOPWORD | NUMBER | NEGATION, 0)
_SQUARED_LENGTH = VECTOR_LENGTH**2
_MAX_STORED_PRODUCTS, _NOT_COMPUTED = 4096, -(2**31)


def score_pairs(
    analysis: Analysis, left: IntArray, right: IntArray, blend: Blend = DEFAULT_BLEND
) -> FloatArray:
    """Return the default score of each pair of text indices. `blend` applies within a language."""
    features = compute_features(analysis, left, right)
    scores = blend.score_features(features)
    if analysis.language_ids is not None:
        is_cross_language = _flag_cross_language(analysis, left, right)
        scores[is_cross_language] = CROSS_LANGUAGE_BLEND.score_features(features[is_cross_language])
    return scores


def compute_features(analysis: Analysis, left: IntArray, right: IntArray) -> FloatArray:
    """Return an array of shape (pair_count, len(FEATURE_NAMES)). It is symmetric in the sides."""
    bags = analysis.get_weighted_bags()

    def compute_block(start: int, stop: int) -> FloatArray:
        pairs = np.stack((left[start:stop], right[start:stop]), axis=1, dtype=np.int64)
        is_cross_language = _flag_cross_language(analysis, left[start:stop], right[start:stop])
        scratch = np.zeros(len(bags.term_flags), np.int32)
        return compute_bag_features(bags, pairs, is_cross_language, scratch)

    return np.concatenate(map_blocks(compute_block, len(left), 1024, "Aligning words"))


def compute_bag_features(
    bags: WeightedBags, pairs: IntArray, is_cross_language: BoolArray, scratch: IntArray
) -> FloatArray:
    """Return the features of each row of `pairs`, which holds two text indices.

    `scratch` has an int32 zero for each term id, and is left so.
    """
    features = np.zeros((len(pairs), len(FEATURE_NAMES)))
    _fill_features(pairs, is_cross_language, *bags, scratch, *_allocate_buffers(bags), features)
    return features


def align_terms(
    analysis: Analysis, source_index: int, target_index: int
) -> tuple[IntArray, FloatArray]:
    """Return each source term's index in the target text's bag (or -1), and their similarity."""
    # `_fill_features` aligns the right text last, so that alignment remains in the buffers.
    bags, pairs = analysis.get_weighted_bags(), np.array([[target_index, source_index]])
    is_cross_language = _flag_cross_language(analysis, pairs[:, 0], pairs[:, 1])
    scratch, buffers = np.zeros(len(bags.term_flags), np.int32), _allocate_buffers(bags)
    term_count = bags.offsets[source_index + 1] - bags.offsets[source_index]
    aligned_indices, similarities = buffers[0][:term_count], buffers[1][:term_count]
    aligned_indices[:], similarities[:] = -1, 0
    features = np.zeros((1, len(FEATURE_NAMES)))
    _fill_features(pairs, is_cross_language, *bags, scratch, *buffers, features)
    return aligned_indices, similarities


def _flag_cross_language(analysis: Analysis, left: IntArray, right: IntArray) -> BoolArray:
    if analysis.language_ids is None:
        return np.zeros(len(left), np.bool_)
    return analysis.language_ids[left] != analysis.language_ids[right]


def _allocate_buffers(bags: WeightedBags) -> tuple[IntArray, FloatArray, IntArray, FloatArray]:
    max_term_count = min(int(bags.offsets[-1]), len(bags.term_flags))
    return (
        np.empty(max_term_count, np.int64),
        np.empty(max_term_count, np.float64),
        np.empty(MAX_CANDIDATE_TERMS + _MAX_STORED_PRODUCTS, np.int32),
        np.empty((2, DIMENSIONS), np.float32),
    )


@kernel(_nrt=False)
def _fill_features(
    pairs: IntArray,
    is_cross_language: BoolArray,
    term_ids: IntArray,
    offsets: IntArray,
    weights: FloatArray,
    flags: IntArray,
    term_vectors: IntArray,
    scratch: IntArray,
    aligned_indices: IntArray,
    similarities: FloatArray,
    workspace: IntArray,
    text_vectors: FloatArray,
    features: FloatArray,
) -> None:
    candidates, products = workspace[:MAX_CANDIDATE_TERMS], workspace[MAX_CANDIDATE_TERMS:]
    tables, outputs = (flags, term_vectors, scratch, candidates), (aligned_indices, similarities)
    for pair_index in range(len(pairs)):
        left = slice(offsets[pairs[pair_index, 0]], offsets[pairs[pair_index, 0] + 1])
        right = slice(offsets[pairs[pair_index, 1]], offsets[pairs[pair_index, 1] + 1])
        left_terms, right_terms = term_ids[left], term_ids[right]
        if len(left_terms) == 0 or len(right_terms) == 0:
            continue
        pool_vectors(pairs[pair_index], term_ids, offsets, weights, term_vectors, text_vectors)
        # Both directions need mostly the same products, so those of a short pair are stored.
        is_stored = int(len(left_terms) * len(right_terms) <= _MAX_STORED_PRODUCTS)
        for index in range(is_stored * len(left_terms) * len(right_terms)):
            products[index] = _NOT_COMPUTED
        left_stride, mode = is_stored * len(right_terms), int(is_cross_language[pair_index])
        store = products, left_stride, is_stored
        align_bags(left_terms, right_terms, weights[right], mode, tables, store, outputs)
        left_summary = _summarize_side(left_terms, weights[left], flags, *outputs)
        store = products, is_stored, left_stride
        align_bags(right_terms, left_terms, weights[left], mode, tables, store, outputs)
        right_summary = _summarize_side(right_terms, weights[right], flags, *outputs)
        shortness = 4 / (4 + (left_summary[0] + right_summary[0]))
        row = features[pair_index]
        row[0] = _compute_cosine(text_vectors)
        row[1] = (left_summary[1] + right_summary[1]) / 2
        row[2] = min(left_summary[1], right_summary[1])
        row[3] = abs(left_summary[2] - right_summary[2]) * np.sqrt(shortness)
        row[4] = min(left_summary[3], right_summary[3])
        row[5] = min(left_summary[4], right_summary[4])
        row[6] = (left_summary[5] + right_summary[5]) / 2
        row[7] = shortness


@kernel(_nrt=False)
def align_bags(
    source_terms: IntArray,
    target_terms: IntArray,
    target_weights: FloatArray,
    mode: int,
    tables: tuple[IntArray, IntArray, IntArray, IntArray],
    store: tuple[IntArray, int, int],
    outputs: tuple[IntArray, FloatArray],
) -> None:
    """Fill `outputs` with each source term's target index and similarity.

    `mode` is 1 if the two texts are in different languages, else 0. `store` holds the dot products
    computed so far, then the strides of a source and a target index in them, or 0 to store none.
    """
    flags, vectors, scratch, candidates = tables
    (products, source_stride, target_stride), (aligned_indices, similarities) = store, outputs
    exact_only_flags, name_pair_factor = _EXACT_ONLY_FLAGS[mode], NAME_PAIR_FACTORS[mode]
    min_cosine = UNRELATED_COSINES[mode]
    cosine_range = SYNONYM_COSINES[mode] - min_cosine
    slope = 1 / cosine_range
    for target_index in range(len(target_terms)):
        scratch[np.uint32(target_terms[target_index])] = target_index + 1
    for source_index in range(len(source_terms)):
        term = np.uint32(source_terms[source_index])
        aligned_indices[source_index] = int(scratch[term]) - 1
        similarities[source_index], scratch[term] = scratch[term] > 0, 0
    min_weight = find_weight_cutoff(target_weights, MAX_CANDIDATE_TERMS)
    candidate_count = 0
    for target_index in range(len(target_terms)):  # Branch-free, to avoid mispredictions.
        candidates[candidate_count] = target_index
        is_inexact = flags[np.uint32(target_terms[target_index])] & exact_only_flags == 0
        is_candidate = (target_weights[target_index] > min_weight) & is_inexact
        candidate_count = min(candidate_count + int(is_candidate), MAX_CANDIDATE_TERMS - 1)
    for source_index in range(len(source_terms)):
        term = np.uint32(source_terms[source_index])
        if (aligned_indices[source_index] >= 0) | (flags[term] & exact_only_flags != 0):
            continue
        best_similarity, best_index, min_product = 0.0, -1, int(min_cosine * _SQUARED_LENGTH)
        for candidate_index in range(candidate_count):
            target_index = int(candidates[candidate_index])
            target_term = np.uint32(target_terms[np.uint32(target_index)])
            position = np.uint64(source_index * source_stride + target_index * target_stride)
            if source_stride == 0 or products[position] == _NOT_COMPUTED:
                products[position] = compute_dot_product(
                    vectors, term, vectors, target_term, DIMENSIONS
                )
            if products[position] < min_product:  # Most pairs of terms are unrelated.
                continue
            shared_flags = flags[term] & flags[target_term]
            cosine = float(products[position]) * (1 / _SQUARED_LENGTH)
            cosine -= UNKNOWN_TERM_PENALTY * int(shared_flags & UNKNOWN > 0)
            similarity = MAX_INEXACT_SIMILARITY * min(1.0, (cosine - min_cosine) * slope)
            similarity *= 1 - (1 - ALREADY_ALIGNED_FACTOR) * int(scratch[target_term] == 0)
            similarity *= 1 - (1 - name_pair_factor) * int(shared_flags & NAME > 0)
            similarity *= int(shared_flags & NUMBER == 0)
            best_index += (target_index - best_index) * int(similarity > best_similarity)
            best_similarity = max(best_similarity, similarity)
            best_cosine = min_cosine + best_similarity * cosine_range / MAX_INEXACT_SIMILARITY
            min_product = int(best_cosine * _SQUARED_LENGTH)
        similarities[source_index], aligned_indices[source_index] = best_similarity, best_index
    for target_index in range(len(target_terms)):
        scratch[np.uint32(target_terms[target_index])] = 0


@kernel(_nrt=False)
def find_weight_cutoff(weights: FloatArray, count: int) -> float:
    """Return, by bisection, a value that about `count` of the weights exceed."""
    low, high = 0.0, 64.0
    for _ in range(16 if len(weights) >= count else 0):
        middle, above_count = (low + high) / 2, 0
        for weight in weights:
            above_count += int(weight > middle)
        low, high = (middle, high) if above_count >= count else (low, middle)
    return np.float64(low)


@kernel(_nrt=False)
def _summarize_side(
    term_ids: IntArray,
    weights: FloatArray,
    flags: IntArray,
    aligned_indices: IntArray,
    similarities: FloatArray,
) -> tuple[float, float, float, float, float, float]:
    """Return a text's weight, coverage, negation, unmatched numbers and names, and disorder."""
    total_weight = covered_weight = np.float64(0)
    has_negation = number_count = unmatched_numbers = name_count = unmatched_names = match_count = (
        inversion_count
    ) = 0
    previous_index = -1
    for index in range(len(term_ids)):
        total_weight += weights[index]
        covered_weight += weights[index] * similarities[index]
        flag, is_unmatched = int(flags[term_ids[index]]), int(similarities[index] < 1)
        if flag & NEGATION:
            has_negation = 1
        elif flag & NUMBER:
            number_count, unmatched_numbers = number_count + 1, unmatched_numbers + is_unmatched
        elif flag & (NAME | UNKNOWN) and not flag & STOPWORD:
            name_count, unmatched_names = name_count + 1, unmatched_names + is_unmatched
        if not is_unmatched and not flag & STOPWORD:
            match_count, inversion_count, previous_index = (
                match_count + 1,
                inversion_count + int(aligned_indices[index] < previous_index),
                aligned_indices[index],
            )
    return (
        total_weight,
        covered_weight / total_weight,
        float(has_negation),
        np.sqrt(unmatched_numbers / max(1, number_count)),
        np.sqrt(unmatched_names / max(1, name_count)),
        inversion_count / max(1, match_count),
    )


@kernel(_nrt=False)
def _compute_cosine(vectors: FloatArray) -> float:
    """Normalize again, since equal float32 unit vectors do not have a product of exactly 1."""
    product, left_square = create_zero_lanes(np.float32), create_zero_lanes(np.float32)
    right_square = create_zero_lanes(np.float32)
    for axis in range(0, DIMENSIONS, LANE_COUNT):
        left = load_lanes(vectors, axis, np.float32)
        right = load_lanes(vectors, DIMENSIONS + axis, np.float32)
        product += left * right
        left_square += left * left
        right_square += right * right
    norms = np.sqrt(sum_lanes(left_square) * sum_lanes(right_square))
    return max(0.0, min(1.0, sum_lanes(product) / norms))
