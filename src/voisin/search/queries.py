"""Queries as weighted terms, and their ids in each segment of an index."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.encoders.analysis import Analysis, analyze_tokens
from voisin.measures.settings import Settings
from voisin.retrieval.dense import QuantizedVectors
from voisin.retrieval.inverted_index import SparseRows
from voisin.search.indexing import compute_form_stem_keys, encode_quantized, select_content_tokens
from voisin.search.search_index import SearchIndex
from voisin.search.searcher import Searcher, look_up_keys
from voisin.text.counts import count_term_ids, expand_offsets
from voisin.text.hashing import factorize_keys
from voisin.text.idf import compute_idf
from voisin.text.tokens import tokenize_texts

# Sparse retrieval returns at least this many candidates, among which the local IDF is computed.
MIN_CANDIDATE_COUNT = 30
BM25_K3 = 8.0  # The saturation of a term's frequency in the query.
EXPANSION_WEIGHT = 0.3  # The weight of a term that is added because it shares a query term's stem.


class QueryTerms(NamedTuple):
    """One entry for each distinct term of each query. It does not depend on an index."""

    offsets: IntArray
    term_keys: IntArray
    stem_keys: IntArray
    form_keys: IntArray  # The first form of the term in the query.
    flags: IntArray
    weights: FloatArray
    token_offsets: IntArray
    token_entries: IntArray  # The entry of each token, in order, without stopwords.
    source_term_ids: IntArray  # In the queries' analysis.

    @classmethod
    def from_analysis(cls, analysis: Analysis, settings: Settings) -> Self:
        tokens, terms = analysis.tokens, analysis.terms
        form_ids, token_offsets = select_content_tokens(analysis, tokens.offsets, settings.lang)
        token_term_ids = analysis.form_term_ids[form_ids]
        frequencies, term_ids, offsets = count_term_ids(
            token_term_ids, token_offsets, len(terms.keys)
        )
        # `count_term_ids` and `factorize_keys` both number by first occurrence.
        entry_keys = expand_offsets(token_offsets) * len(terms.keys) + token_term_ids
        token_entries, first_tokens = factorize_keys(entry_keys)
        weights = frequencies * (BM25_K3 + 1) / (frequencies + BM25_K3)
        if settings.model is not None:
            weights *= np.sqrt(terms.weights[term_ids])
        return cls(
            offsets,
            terms.keys[term_ids],
            compute_form_stem_keys(analysis)[form_ids[first_tokens]],
            tokens.forms.keys[form_ids[first_tokens]],
            terms.flags[term_ids],
            weights,
            token_offsets,
            token_entries,
            term_ids,
        )


@dataclass(frozen=True)
class QueryBatch:
    """Queries that are read in one language."""

    terms: QueryTerms
    term_vectors: IntArray  # Indexed by `terms.source_term_ids`.
    vectors: QuantizedVectors  # Zero for a query with no token.

    @classmethod
    def from_texts(cls, texts: Sequence[str], settings: Settings) -> Self:
        analysis = analyze_tokens(tokenize_texts(texts, settings.lang), settings)
        vectors = encode_quantized(analysis, texts, settings, "query", np.arange(len(texts)))
        vectors.scales[np.diff(analysis.tokens.offsets) == 0] = 0
        return cls(QueryTerms.from_analysis(analysis, settings), analysis.terms.vectors, vectors)


class SegmentIds(NamedTuple):
    """The ids in one segment of each entry's term and stem, or -1."""

    term_ids: IntArray
    stem_ids: IntArray


@dataclass(frozen=True)
class WeightedQueries:
    """Query terms with their IDF in an index, and their ids in each of its segments."""

    terms: QueryTerms
    segment_ids: list[SegmentIds]
    document_frequencies: IntArray
    term_weights: FloatArray
    stem_weights: FloatArray

    @classmethod
    def from_terms(cls, terms: QueryTerms, searcher: Searcher, document_count: int) -> Self:
        """`document_count` is the number of documents in the language of `terms`."""
        # Binary searches are several times faster on sorted, distinct keys.
        term_keys = np.unique_inverse(terms.term_keys)
        stem_keys = np.unique_inverse(terms.stem_keys)
        segment_ids = []
        term_frequencies, stem_frequencies = np.zeros((2, len(terms.weights)), np.int64)
        for segment in searcher.segments:
            index = segment.index
            term_ids = look_up_keys(index.term_keys, term_keys.values)[term_keys.inverse_indices]
            stem_ids = look_up_keys(index.stem_keys, stem_keys.values)[stem_keys.inverse_indices]
            stem_ids = np.where(term_ids < 0, stem_ids, index.term_stem_ids[term_ids])
            segment_ids.append(SegmentIds(term_ids, stem_ids))
            term_frequencies += segment.term_document_frequencies[term_ids]
            stem_frequencies += segment.stem_document_frequencies[stem_ids]
        count = np.maximum(term_frequencies, document_count)
        return cls(
            terms,
            segment_ids,
            term_frequencies,
            terms.weights * _compute_search_idf(term_frequencies, count),
            terms.weights * _compute_search_idf(np.minimum(stem_frequencies, count), count),
        )

    def build_matrix(self, index: SearchIndex, ids: SegmentIds) -> SparseRows:
        """Return queries × a segment's terms. A rare term is expanded with its stem's top two."""
        is_expanded = (self.document_frequencies < MIN_CANDIDATE_COUNT) & (ids.stem_ids >= 0)
        expansions = np.where(is_expanded[:, None], index.stem_top_term_ids[ids.stem_ids], -1)
        expansions[expansions == ids.term_ids[:, None]] = -1
        term_ids = np.column_stack((ids.term_ids, expansions)).ravel()
        weights = np.column_stack((self.term_weights, *[EXPANSION_WEIGHT * self.stem_weights] * 2))
        cells = np.flatnonzero(term_ids >= 0)
        offsets = cells.searchsorted(weights.shape[1] * self.terms.offsets)
        return SparseRows(weights.ravel()[cells], term_ids[cells], offsets)


def _compute_search_idf(document_frequencies: IntArray, document_counts: IntArray) -> FloatArray:
    return compute_idf(
        np.maximum(document_frequencies, 1),
        document_counts,
        prior_count=MIN_CANDIDATE_COUNT + 1,
        smoothing=0.5,
    )
