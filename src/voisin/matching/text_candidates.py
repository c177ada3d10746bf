"""Candidate pairs of texts: BM25 over several term types, and the nearest text vectors."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, hstack

from voisin.core.arrays import IntArray
from voisin.core.parallel import map_threaded
from voisin.matching.pair_features import PairFeatures
from voisin.retrieval.blocking import BlockingKeys
from voisin.retrieval.candidates import ScoredPairs
from voisin.retrieval.dense import QuantizedVectors
from voisin.retrieval.generator import (
    MAX_EXACT_PAIRS,
    CandidateConfig,
    CandidateGenerator,
    TextVectors,
    generate_bidirectional_pairs,
)

# Up to this many pairs, all are candidates.
MAX_EXHAUSTIVE_PAIRS = 400
# Above this many texts on the two sides, a text's search reads only its rarest terms' postings.
LARGE_TEXT_COUNT = 30_000
MAX_POSTINGS = 5_000
# The term types that retrieve candidates, and the weight of each.
RETRIEVAL_WEIGHTS = {"words": 1.0, "stems": 1.0, "bigrams": 0.7, "trigrams": 1.0}
LARGE_RETRIEVAL_WEIGHTS = {"words": 1.0, "trigrams": 1.0}
# Within one language, the model's vectors give candidates up to this many pairs.
MAX_PAIRS_FOR_VECTORS = 100_000_000
# A collection counts as one language if no more than this share of its pairs are in two.
MAX_CROSS_LANGUAGE_SHARE = 0.1
IVF_PROBE_COUNT = 16


def find_candidate_pairs(
    features: PairFeatures, rows: IntArray, columns: IntArray, k: int, blocking_keys: BlockingKeys
) -> ScoredPairs:
    """Return the pairs to be scored, as indices in `rows` and `columns`."""
    if len(rows) * len(columns) <= MAX_EXHAUSTIVE_PAIRS or min(len(rows), len(columns)) <= 2:
        left, right = np.indices((len(rows), len(columns))).reshape(2, -1)
        pairs = ScoredPairs(left, right, np.zeros(len(left)))
        return pairs.select_pairs(blocking_keys.are_compatible(left, right))
    texts = rows.astype(np.int64), columns.astype(np.int64) + features.sides[1].start
    short, long = texts if features.long_side else texts[::-1]
    blocking_keys = blocking_keys if features.long_side else blocking_keys.swap_sides()
    parts = [
        *_find_lexical_pairs(features, short, long, k, blocking_keys),
        *_find_vector_pairs(features, short, long, k, blocking_keys),
    ]
    return ScoredPairs.from_union(
        *(pairs if features.long_side else pairs.swap_sides() for pairs in parts)
    )


def _find_lexical_pairs(
    features: PairFeatures, short: IntArray, long: IntArray, k: int, blocking_keys: BlockingKeys
) -> list[ScoredPairs]:
    is_large = len(short) + len(long) > LARGE_TEXT_COUNT
    weights = LARGE_RETRIEVAL_WEIGHTS if is_large else RETRIEVAL_WEIGHTS

    def build_rows(texts: IntArray) -> TextVectors:
        parts: list[csr_array] = [
            features.overlap[term_type].build_bm25_rows(texts, texts is long, weight)
            for term_type, weight in weights.items()
            if term_type in features.overlap
        ]
        return TextVectors(hstack(parts, format="csr") if len(parts) > 1 else parts[0])

    short_rows, long_rows = map_threaded(build_rows, (short, long))
    config = CandidateConfig(sparse_k=k, max_postings=MAX_POSTINGS if is_large else None)
    # The reverse search is slow. The vectors find most of what it adds, if there is a model.
    if len(short) > 2 * len(long) or not (features.has_model or is_large):
        return [generate_bidirectional_pairs(short_rows, long_rows, config, blocking_keys)]
    generator = CandidateGenerator.from_documents(long_rows, config)
    return [generator.generate_pairs(short_rows, blocking_keys)]


def _find_vector_pairs(
    features: PairFeatures, short: IntArray, long: IntArray, k: int, blocking_keys: BlockingKeys
) -> list[ScoredPairs]:
    """Return pairs that may share no word. Across languages, these are the main candidates."""
    if features.semantic is None or not features.has_model:
        return []
    pair_count, language_count = len(short) * len(long), features.language_ids.max() + 1
    short_counts, long_counts = (
        np.bincount(features.language_ids[texts], minlength=language_count)
        for texts in (short, long)
    )
    is_cross_language = short_counts @ long_counts < (1 - MAX_CROSS_LANGUAGE_SHARE) * pair_count
    if not is_cross_language and pair_count > MAX_PAIRS_FOR_VECTORS:
        return []
    use_ivf = pair_count > MAX_EXACT_PAIRS
    config = CandidateConfig(dense_k=k // 3 + 1, use_ivf=use_ivf, probe_count=IVF_PROBE_COUNT)

    def select_sides(vectors: QuantizedVectors) -> list[TextVectors]:
        return [TextVectors(dense=vectors.select_rows(side)) for side in (short, long)]

    queries, documents = select_sides(features.semantic.lead_vectors)
    generator = CandidateGenerator.from_documents(documents, config)
    parts = [generator.generate_pairs(queries, blocking_keys)]
    if is_cross_language:
        queries, documents = select_sides(features.semantic.text_vectors)
        config = replace(config, dense_k=k + k // 2)
        parts.append(generate_bidirectional_pairs(queries, documents, config, blocking_keys))
    return parts
