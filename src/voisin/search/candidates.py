"""Candidate documents from sparse and dense retrieval, and their reranking features."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.core.prefetch import prefetch_item
from voisin.encoders.dot_product import compute_dot_product
from voisin.encoders.protocol import Encoder
from voisin.retrieval.dense import QuantizedVectors
from voisin.retrieval.generator import CandidateConfig, CandidateGenerator
from voisin.search.features import LEXICAL_FEATURES, compute_lexical_features
from voisin.search.queries import (
    MIN_CANDIDATE_COUNT,
    QueryBatch,
    QueryTerms,
    WeightedQueries,
)
from voisin.search.search_index import SearchIndex
from voisin.search.searcher import Searcher, look_up_keys
from voisin.storage.lexicon import NAME, NUMBER, UNKNOWN
from voisin.text.counts import expand_offsets

FEATURES = (*LEXICAL_FEATURES, "cosine", "short_query_cosine")

MIN_DENSE_CANDIDATE_COUNT = 10
PROBE_COUNT = 4
SHORT_QUERY_TERMS = 4  # The term count at which `short_query_cosine` is half the cosine.
LONG_QUERY_TERMS = 6  # Above this, a query may skip dense retrieval.
# A rarer language gets no dense retrieval of its own, which would scan all the other documents.
MIN_DENSE_LANGUAGE_SHARE = 0.05


class Translation(NamedTuple):
    """Query terms in the language `lang`, to be searched in that language's documents alone."""

    lang: str
    terms: QueryTerms


@dataclass(frozen=True)
class SearchCandidates:
    """Each query's candidate documents, and the inputs of their features."""

    searcher: Searcher
    queries: WeightedQueries
    query_vectors: QuantizedVectors
    document_ids: IntArray  # Sparse candidates, then dense ones, padded with -1.
    query_weights: FloatArray  # The sum of each query's term weights.
    cosine_weights: FloatArray  # From 0 to 1, with one column for each cosine feature.

    @classmethod
    def from_batch(
        cls,
        batch: QueryBatch,
        searcher: Searcher,
        k: int,
        encoder: Encoder,
        translation: Translation | None = None,
    ) -> SearchCandidates:
        lang, terms = translation or (None, batch.terms)
        document_count = searcher.language_counts.get(lang, 0) if lang else searcher.document_count
        queries = WeightedQueries.from_terms(terms, searcher, document_count)
        config = CandidateConfig(
            sparse_k=max(k, MIN_CANDIDATE_COUNT),
            dense_k=max(k, MIN_DENSE_CANDIDATE_COUNT),
            min_dense_score=encoder.min_related_cosine,
            probe_count=PROBE_COUNT,
        )
        sparse_ids = _find_sparse_candidates(queries, searcher, config, lang)

        term_counts, has_no_match = np.diff(batch.terms.offsets), sparse_ids[:, 0] < 0
        needs_dense = batch.vectors.scales > 0
        needs_dense &= document_count >= MIN_DENSE_LANGUAGE_SHARE * searcher.document_count
        if encoder.pools_terms:
            # The vector of an unknown word would retrieve arbitrary documents.
            is_known = batch.terms.flags & (UNKNOWN | NUMBER) == 0
            needs_dense &= ~has_no_match | (_sum_by_query(is_known, batch.terms) > 0)
            if translation is None and any(
                segment.index.ivf_index for segment in searcher.segments
            ):
                # In a large collection, a long query's best documents share terms with it.
                needs_dense &= (term_counts <= LONG_QUERY_TERMS) | (sparse_ids[:, -1] < 0)
        dense_ids = np.full((len(sparse_ids), config.dense_k), -1)
        for exact in (True, False):
            if len(rows := np.flatnonzero(needs_dense & (has_no_match == exact))):
                vectors = batch.vectors.select_rows(rows)
                ids = _find_dense_candidates(vectors, searcher, config, lang, exact)
                dense_ids[rows] = _remove_repeats(ids, sparse_ids[rows])

        # A name or a number that is in the index must match exactly, not by similarity.
        is_literal = (terms.flags & (NAME | NUMBER | UNKNOWN) > 0) & (
            queries.document_frequencies > 0
        )
        query_weights = np.maximum(_sum_by_query(queries.term_weights, terms), 1e-9)
        literal_shares = _sum_by_query(queries.term_weights * is_literal, terms) / query_weights
        shortness = SHORT_QUERY_TERMS / (SHORT_QUERY_TERMS + term_counts)
        cosine_weights = (1 - 0.95 * literal_shares[:, None]) * shortness[:, None] ** [0, 1]
        document_ids = np.hstack((sparse_ids, dense_ids))
        return cls(searcher, queries, batch.vectors, document_ids, query_weights, cosine_weights)

    def compute_features(self, start: int, stop: int) -> tuple[FloatArray, IntArray]:
        """Return features of shape (queries, FEATURES, candidates), and the best passages."""
        ids, vectors = (
            self.document_ids[start:stop],
            self.query_vectors.select_rows(slice(start, stop)),
        )
        lexical, passage_ranks = compute_lexical_features(self.queries, start, ids, self.searcher)
        lexical /= self.query_weights[start:stop, None, None].astype(np.float32)
        cosines = np.zeros(ids.shape, np.float32)
        for segment in self.searcher.segments:
            _fill_cosines(*vectors, *segment.index.vectors, ids - segment.first_id, cosines)
        factors = self.cosine_weights[start:stop, :, None].astype(np.float32)
        semantic = np.maximum(cosines, 0)[:, None] * factors
        return np.hstack((lexical, semantic)), passage_ranks


def _sum_by_query(values: FloatArray | BoolArray, terms: QueryTerms) -> FloatArray:
    return np.bincount(expand_offsets(terms.offsets), values, len(terms.offsets) - 1).astype(float)


def _create_generator(index: SearchIndex, config: CandidateConfig) -> CandidateGenerator:
    return CandidateGenerator(config, index.inverted_index, index.vectors, index.ivf_index)


def _find_sparse_candidates(
    queries: WeightedQueries, searcher: Searcher, config: CandidateConfig, lang: str | None
) -> IntArray:
    parts = []
    for segment, ids in zip(searcher.segments, queries.segment_ids, strict=True):
        matrix = queries.build_matrix(segment.index, ids)
        keys = searcher.create_filter(segment, len(matrix.indptr) - 1, lang)
        parts.append(_create_generator(segment.index, config).find_sparse_neighbors(matrix, keys))
    return searcher.merge_neighbors(parts, config.sparse_k)


def _find_dense_candidates(
    vectors: QuantizedVectors,
    searcher: Searcher,
    config: CandidateConfig,
    lang: str | None,
    exact: bool,
) -> IntArray:
    parts = [
        _create_generator(segment.index, config).find_dense_neighbors(
            vectors, searcher.create_filter(segment, len(vectors.scales), lang), exact=exact
        )
        for segment in searcher.segments
    ]
    return searcher.merge_neighbors(parts, config.dense_k)


def _remove_repeats(ids: IntArray, earlier_ids: IntArray) -> IntArray:
    """Replace with -1 each id that is in the same row of `earlier_ids`."""
    row_keys = np.arange(len(ids))[:, None] << 32
    earlier_keys = (row_keys + np.sort(earlier_ids)).ravel()
    return np.where(look_up_keys(earlier_keys, row_keys + ids) >= 0, -1, ids)


@kernel(_nrt=False)
def _fill_cosines(
    query_values: IntArray,
    query_scales: FloatArray,
    values: IntArray,
    scales: FloatArray,
    candidates: IntArray,
    cosines: FloatArray,
) -> None:
    """Set the cosine of each candidate whose local id is in this segment."""
    dimension_count = values.shape[1]
    for row in range(len(candidates)):
        for rank in range(candidates.shape[1]):
            document = candidates[row, rank]
            next_document = candidates[min(row + 1, len(candidates) - 1), rank]
            if 0 <= next_document < len(scales):
                prefetch_item(scales, next_document)
                for axis in range(0, dimension_count, 64):
                    prefetch_item(values, next_document * dimension_count + axis)
            if 0 <= document < len(scales):
                product = compute_dot_product(query_values, row, values, document, dimension_count)
                cosines[row, rank] = np.float32(product) * scales[document] * query_scales[row]
