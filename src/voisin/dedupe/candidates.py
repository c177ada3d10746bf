"""Candidate pairs of texts, each of a later text and an earlier one, found in linear time."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.sparse import csr_array

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.core.parallel import map_blocks
from voisin.encoders.analysis import Analysis
from voisin.records.words import WORD, ParsedText
from voisin.retrieval.blocking import BlockingKeys
from voisin.retrieval.candidates import ScoredPairs
from voisin.retrieval.dense import QuantizedVectors
from voisin.retrieval.generator import CandidateConfig, CandidateGenerator, TextVectors
from voisin.storage.lexicon import STOPWORD
from voisin.text.counts import count_term_ids, expand_offsets
from voisin.text.hashing import factorize_keys
from voisin.text.idf import compute_idf

NEIGHBOR_COUNT = 6
# A text scans at least MIN_POSTINGS postings, rarest terms first, and more in a small collection.
MIN_POSTINGS, TOTAL_POSTINGS = 300, 50_000_000
# A short text may have only common words, so its bigrams are indexed too.
MAX_BIGRAM_TEXT_TERMS = 16
MAX_BUCKET_COMPARISONS = 3  # Texts with one hash may still differ, as in a unit's case.
PRIOR_TEXT_COUNT = 30
MIN_IVF_TEXT_COUNT, PROBE_COUNT = 10_000, 2


def combine_keys(hashes: IntArray, keys: IntArray) -> tuple[IntArray, IntArray]:
    """Number the distinct (hash, blocking keys) rows. Return the numbers, and their first rows."""
    for column in keys.T:
        hashes = factorize_keys(hashes)[0].astype(np.int64) << 32 | column + 1
    return factorize_keys(hashes)


def find_equal_signatures(
    texts: Sequence[str], hashes: IntArray, keys: IntArray, lang: str | None
) -> ScoredPairs:
    """Pair each text with the first that has its hash and blocking keys, at any collection size."""
    bucket_ids, first_rows = combine_keys(hashes, keys)
    rows = np.arange(len(texts))
    parts = [ScoredPairs(rows, first_rows[bucket_ids], np.ones(len(rows)))]
    # The hash ignores symbols and the boundaries of numbers, so large buckets are split by those.
    rows = np.flatnonzero(np.bincount(bucket_ids)[bucket_ids] > 2)
    members_by_symbols: dict[tuple[object, ...], list[int]] = {}
    for row, bucket_id in zip(rows.tolist(), bucket_ids[rows].tolist(), strict=True):
        symbols = [word.key for word in ParsedText(texts[row], lang).words if word.kind != WORD]
        members_by_symbols.setdefault((bucket_id, *symbols), []).append(row)
    pairs = [
        (row, earlier_row)
        for members in members_by_symbols.values()
        for row in members[1:]
        for earlier_row in members[:MAX_BUCKET_COMPARISONS]
    ]
    rows, earlier_rows = np.array(pairs, np.int64).reshape(-1, 2).T
    parts.append(ScoredPairs(rows, earlier_rows, np.ones(len(pairs))))
    return ScoredPairs.from_union(*(part.select_pairs(part.right < part.left) for part in parts))


def find_sparse_candidates(analysis: Analysis, keys: IntArray, reference_count: int) -> ScoredPairs:
    """Pair each text from `reference_count` on with the earlier ones that share its rare terms."""
    matrix = _build_term_matrix(analysis)
    config = CandidateConfig(
        sparse_k=NEIGHBOR_COUNT,
        max_postings=max(MIN_POSTINGS, TOTAL_POSTINGS // len(analysis)),
        max_norm=1.0,
        self_join_start=reference_count,
    )
    generator = CandidateGenerator.from_documents(TextVectors(matrix), config)
    neighbors = generator.find_sparse_neighbors(
        matrix[reference_count:] if reference_count else matrix,
        BlockingKeys(keys[reference_count:], keys),
    )
    rows, earlier_rows, scores = neighbors.to_pairs()
    return ScoredPairs(rows + reference_count, earlier_rows.astype(np.int64), scores)


def find_dense_candidates(
    vectors: QuantizedVectors, keys: IntArray, reference_count: int, min_cosine: float
) -> ScoredPairs:
    """Pair each text from `reference_count` on with its nearest vectors."""
    config = CandidateConfig(
        dense_k=NEIGHBOR_COUNT + 1,  # A text finds itself.
        min_dense_score=min_cosine,
        use_ivf=len(keys) > MIN_IVF_TEXT_COUNT,
        probe_count=PROBE_COUNT,
    )
    generator = CandidateGenerator.from_documents(TextVectors(dense=vectors), config)
    rows, other_rows, cosines = generator.find_dense_neighbors(
        vectors.select_rows(slice(reference_count, None)),
        BlockingKeys(keys[reference_count:], keys),
    ).to_pairs()
    return orient_pairs(ScoredPairs(rows + reference_count, other_rows, cosines))


def orient_pairs(pairs: ScoredPairs) -> ScoredPairs:
    """Put the later text of each pair on the left, and remove the pairs of a text with itself."""
    left, right, scores = pairs.select_pairs(pairs.left != pairs.right)
    return ScoredPairs(np.maximum(left, right), np.minimum(left, right), scores)


def compute_overlaps(analysis: Analysis, pairs: ScoredPairs) -> FloatArray:
    """Return the share of a text's term weight that the other contains: the lower of the two."""
    bags, overlaps = analysis.bags, np.empty(len(pairs.left), np.float32)

    def fill_block(start: int, stop: int) -> None:
        block, scratch = slice(start, stop), np.zeros(len(analysis.terms.keys), np.float32)
        arrays = analysis.weights, bags.term_ids, bags.offsets, scratch
        _fill_overlaps(*arrays, pairs.left[block], pairs.right[block], overlaps[block])

    map_blocks(fill_block, len(overlaps), 65_536, "Filtering pairs")
    return overlaps


def _build_term_matrix(analysis: Analysis) -> csr_array:
    """Return texts × (terms and bigrams), with IDF weights and unit rows."""
    tokens, term_count = analysis.tokens, len(analysis.terms.keys)
    term_ids, lengths = analysis.form_term_ids[tokens.form_ids], np.diff(tokens.offsets)
    is_short = np.diff(analysis.bags.offsets) <= MAX_BIGRAM_TEXT_TERMS
    has_bigram = np.repeat(is_short, lengths)
    has_bigram[tokens.offsets[:-1][lengths > 0]] = False
    is_stopword = (analysis.terms.flags & STOPWORD > 0)[term_ids]
    has_bigram[1:] &= ~(is_stopword[1:] | is_stopword[:-1])
    ends = np.flatnonzero(has_bigram)
    bigram_ids, distinct = factorize_keys(
        term_ids[ends - 1].astype(np.int64) << 32 | term_ids[ends]
    )
    feature_ids = np.full((len(term_ids), 2), -1, np.int32)
    feature_ids[:, 0], feature_ids[ends, 1] = term_ids, bigram_ids + term_count
    feature_count = term_count + len(distinct)
    _, columns, offsets = count_term_ids(feature_ids.ravel(), 2 * tokens.offsets, feature_count)
    frequencies = np.maximum(np.bincount(columns, minlength=feature_count), 1)
    idf = compute_idf(frequencies, len(tokens), prior_count=PRIOR_TEXT_COUNT).astype(np.float32)
    idf[:term_count] *= np.minimum(analysis.terms.weights, 1)
    weights, row_ids = idf[columns], expand_offsets(offsets)
    norms = np.sqrt(np.bincount(row_ids, np.square(weights), len(tokens))).astype(np.float32)
    weights /= np.maximum(norms, 1e-9)[row_ids]
    return csr_array((weights, columns, offsets), shape=(len(tokens), feature_count))


@kernel(_nrt=False)
def _fill_overlaps(
    weights: FloatArray,
    term_ids: IntArray,
    offsets: IntArray,
    left_weights: FloatArray,
    left: IntArray,
    right: IntArray,
    overlaps: FloatArray,
) -> None:
    for pair in range(len(left)):
        left_entries = range(offsets[left[pair]], offsets[left[pair] + 1])
        left_total = right_total = 1e-9
        left_shared = right_shared = 0.0
        for entry in left_entries:
            left_weights[term_ids[entry]] = weights[entry]
            left_total += weights[entry]
        for entry in range(offsets[right[pair]], offsets[right[pair] + 1]):
            right_total += weights[entry]
            left_shared += left_weights[term_ids[entry]]
            right_shared += weights[entry] * (left_weights[term_ids[entry]] > 0)
        for entry in left_entries:
            left_weights[term_ids[entry]] = 0
        overlaps[pair] = min(left_shared / left_total, right_shared / right_total)
