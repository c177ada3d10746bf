"""Candidate generation for `match`, `search` and `dedupe`: sparse and dense top-k search."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
lazy from scipy.sparse import csr_array

from voisin.retrieval.blocking import BlockingKeys
from voisin.retrieval.candidates import ScoredPairs
from voisin.retrieval.dense import IVFIndex, QuantizedVectors, find_dense_top_k
from voisin.retrieval.inverted_index import InvertedIndex, SparseRows, find_sparse_top_k
from voisin.retrieval.neighbors import Neighbors

# Exact dense search is affordable up to this many query-document pairs.
MAX_EXACT_PAIRS = 400_000_000

type TermWeights = csr_array  # A field annotation would import SciPy; an alias is evaluated lazily.


class TextVectors(NamedTuple):
    """The sparse and dense representations of some texts. Either may be omitted."""

    sparse: TermWeights | None = None  # Texts × terms, with non-negative weights.
    dense: QuantizedVectors | None = None


@dataclass(frozen=True, kw_only=True)
class CandidateConfig:
    """How many neighbors each query gets, and which approximations are allowed."""

    sparse_k: int = 0
    min_sparse_score: float = 0.0
    max_postings: int | None = None  # Per query, rarest terms first. None gives exact results.
    max_norm: float = np.inf  # An upper bound on a sparse document's norm, used for pruning.
    self_join_start: int = -1  # See `find_sparse_top_k`.
    dense_k: int = 0
    min_dense_score: float = -np.inf
    use_ivf: bool = False
    probe_count: int = 8


@dataclass(frozen=True)
class CandidateGenerator:
    """The indexes of a set of documents, and the top-k queries that they answer."""

    config: CandidateConfig
    inverted_index: InvertedIndex | None = None
    vectors: QuantizedVectors | None = None
    ivf_index: IVFIndex | None = None

    @classmethod
    def from_documents(cls, documents: TextVectors, config: CandidateConfig) -> Self:
        """Index each representation that `documents` has."""
        sparse, dense = documents
        return cls(
            config,
            None if sparse is None else InvertedIndex.from_rows(sparse, config.max_norm),
            dense,
            IVFIndex.from_vectors(dense) if dense is not None and config.use_ivf else None,
        )

    def find_sparse_neighbors(
        self, queries: TermWeights | SparseRows, blocking_keys: BlockingKeys | None = None
    ) -> Neighbors:
        """Return each query's `sparse_k` documents with the highest dot products."""
        assert self.inverted_index is not None
        return find_sparse_top_k(
            queries,
            self.inverted_index,
            self.config.sparse_k,
            min_score=self.config.min_sparse_score,
            blocking_keys=blocking_keys,
            max_postings=self.config.max_postings,
            self_join_start=self.config.self_join_start,
        )

    def find_dense_neighbors(
        self,
        queries: QuantizedVectors,
        blocking_keys: BlockingKeys | None = None,
        *,
        exact: bool = False,
    ) -> Neighbors:
        """Return each query's `dense_k` nearest documents. `exact` bypasses the IVF index."""
        assert self.vectors is not None
        return find_dense_top_k(
            queries,
            self.vectors,
            self.config.dense_k,
            min_score=self.config.min_dense_score,
            blocking_keys=blocking_keys,
            ivf_index=None if exact else self.ivf_index,
            probe_count=self.config.probe_count,
        )

    def generate_pairs(
        self, queries: TextVectors, blocking_keys: BlockingKeys | None = None
    ) -> ScoredPairs:
        """Return distinct (query, document) pairs. A pair found twice has its sparse score."""
        neighbors = []
        if queries.sparse is not None:
            neighbors.append(self.find_sparse_neighbors(queries.sparse, blocking_keys))
        if queries.dense is not None:
            neighbors.append(self.find_dense_neighbors(queries.dense, blocking_keys))
        return ScoredPairs.from_union(*(ScoredPairs(*part.to_pairs()) for part in neighbors))


def generate_bidirectional_pairs(
    left: TextVectors, right: TextVectors, config: CandidateConfig, blocking_keys: BlockingKeys
) -> ScoredPairs:
    """Return the union of each left text's right neighbors and each right text's left neighbors."""
    forward = CandidateGenerator.from_documents(right, config).generate_pairs(left, blocking_keys)
    backward = CandidateGenerator.from_documents(left, config).generate_pairs(
        right, blocking_keys.swap_sides()
    )
    return ScoredPairs.from_union(forward, backward.swap_sides())
