from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_array

from voisin.retrieval.blocking import BlockingKeys
from voisin.retrieval.dense import IVFIndex, QuantizedVectors, find_dense_top_k
from voisin.retrieval.generator import CandidateConfig, TextVectors, generate_bidirectional_pairs
from voisin.retrieval.inverted_index import InvertedIndex, find_sparse_top_k
from voisin.retrieval.top_k import find_exact_top_k


def find_top_k_naively(matrix, k, min_score=-np.inf, blocking_keys=None):
    if blocking_keys:
        matrix = np.where(blocking_keys.are_compatible(*np.indices(matrix.shape)), matrix, -np.inf)
    order = np.argsort(-matrix, axis=1, kind="stable")[:, :k]
    return np.where(np.take_along_axis(matrix, order, 1) > min_score, order, -1)


def generate_zipf_rows(rng, row_count, term_count=60):
    """Weights are small integers, so that sums are exact and ties are frequent."""
    ranks = np.arange(1, term_count + 1)
    is_present = rng.random((row_count, term_count)) < 0.9 / ranks
    return (is_present * rng.integers(1, 4, is_present.shape) * ranks).astype(np.float32)


def generate_blocking_keys(rng, *row_counts):
    return BlockingKeys(*(rng.integers(-1, 3, (count, 2)).astype(np.int32) for count in row_counts))


@pytest.mark.parametrize("seed", range(24))
def test_maxscore_equals_the_full_product(seed):
    rng = np.random.default_rng(seed)
    queries, documents = generate_zipf_rows(rng, 40), generate_zipf_rows(rng, rng.integers(1, 900))
    k, min_score = int(rng.integers(1, 12)), (0, 0, 500)[seed % 3]
    keys = generate_blocking_keys(rng, 40, len(documents)) if seed % 2 else None
    index = InvertedIndex.from_rows(csr_array(documents), np.linalg.norm(documents, axis=1).max())
    neighbors = find_sparse_top_k(
        csr_array(queries), index, k, min_score=min_score, blocking_keys=keys
    )
    matrix = queries @ documents.T
    assert (neighbors.indices == find_top_k_naively(matrix, k, min_score, keys)).all()
    rows, columns, scores = neighbors.to_pairs()
    assert (scores == matrix[rows, columns]).all()


@pytest.mark.parametrize("min_score", [0, 0.5])
def test_sparse_search_is_exact_across_many_windows(min_score):
    rng = np.random.default_rng(0)
    queries, documents = generate_zipf_rows(rng, 60), generate_zipf_rows(rng, 30_000)
    index = InvertedIndex.from_rows(csr_array(documents))
    matrix = queries @ documents.T
    min_score *= matrix.max()
    neighbors = find_sparse_top_k(csr_array(queries), index, 5, min_score=min_score)
    assert (neighbors.indices == find_top_k_naively(matrix, 5, min_score)).all()


def test_sparse_search_is_exact_where_nearly_all_documents_tie():
    rng = np.random.default_rng(0)
    documents = np.ones((60_000, 8), np.float32)
    documents[:, 5:] = rng.random((60_000, 3)) < 0.0001
    queries = rng.integers(0, 3, (40, 8)).astype(np.float32)
    index = InvertedIndex.from_rows(csr_array(documents))
    neighbors = find_sparse_top_k(csr_array(queries), index, 30)
    assert (neighbors.indices == find_top_k_naively(queries @ documents.T, 30, 0)).all()


def test_max_postings_keeps_the_rarest_terms():
    documents = np.array([[1, 1, 1], [0, 1, 1], [0, 0, 4], [0, 0, 1]], np.float32)
    index = InvertedIndex.from_rows(csr_array(documents))
    neighbors = find_sparse_top_k(csr_array(np.ones((1, 3))), index, 3, max_postings=3)
    assert neighbors.indices.tolist() == [[0, 1, -1]]
    assert neighbors.scores[0, :2].tolist() == [2, 1]


@pytest.mark.parametrize("seed", range(6))
def test_exact_top_k_returns_the_neighbors_of_both_sides(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(-5, 5, rng.integers(1, 70, 2)).astype(np.float32)
    keys = generate_blocking_keys(rng, *matrix.shape)
    scorer = SimpleNamespace(block=lambda start, stop: matrix[start:stop])
    left, right = find_exact_top_k(scorer, matrix.shape, 4, keys)
    assert (left.indices == find_top_k_naively(matrix, 4, blocking_keys=keys)).all()
    assert (right.indices == find_top_k_naively(matrix.T, 4, blocking_keys=keys.swap_sides())).all()


def test_self_join_sees_only_earlier_documents():
    documents = generate_zipf_rows(np.random.default_rng(0), 300)
    index = InvertedIndex.from_rows(csr_array(documents))
    neighbors = find_sparse_top_k(csr_array(documents[100:]), index, 4, self_join_start=100)
    matrix = np.tril(documents @ documents.T, -1)[100:]
    assert (neighbors.indices == find_top_k_naively(matrix, 4, 0)).all()


def test_dense_search_is_exact_without_ivf_and_finds_near_duplicates_with_it():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(2500, 32))
    documents = QuantizedVectors.from_vectors(vectors)
    queries = QuantizedVectors.from_vectors(vectors[:600] + rng.normal(scale=0.2, size=(600, 32)))
    expected = find_top_k_naively(queries.compute_cosine_matrix(documents), 5)
    assert (find_dense_top_k(queries, documents, 5).indices == expected).all()
    ivf_index = IVFIndex.from_vectors(documents)
    neighbors = find_dense_top_k(queries, documents, 5, ivf_index=ivf_index, probe_count=4)
    assert (neighbors.indices[:, 0] == np.arange(600)).mean() > 0.98


def test_bidirectional_pairs_are_the_union_of_sparse_and_dense_neighbors():
    rng = np.random.default_rng(0)
    sparse = [generate_zipf_rows(rng, count) for count in (30, 50)]
    dense = [QuantizedVectors.from_vectors(rng.normal(size=(count, 8))) for count in (30, 50)]
    keys = generate_blocking_keys(rng, 30, 50)
    expected = set()
    for matrix, k, min_score in (
        (sparse[0] @ sparse[1].T, 3, 0),
        (dense[0].compute_cosine_matrix(dense[1]), 2, -np.inf),
    ):
        forward = find_top_k_naively(matrix, k, min_score, keys)
        backward = find_top_k_naively(matrix.T, k, min_score, keys.swap_sides())
        expected |= {(i, j) for i, row in enumerate(forward) for j in row if j >= 0}
        expected |= {(i, j) for j, row in enumerate(backward) for i in row if i >= 0}
    left, right = map(TextVectors, map(csr_array, sparse), dense, strict=True)
    pairs = generate_bidirectional_pairs(left, right, CandidateConfig(sparse_k=3, dense_k=2), keys)
    assert list(zip(pairs.left, pairs.right, strict=True)) == sorted(expected)


def test_dense_search_gives_the_same_result_for_few_and_for_many_queries():
    rng = np.random.default_rng(0)
    documents = QuantizedVectors.from_vectors(rng.normal(size=(600, 48)))
    keys = generate_blocking_keys(rng, 100, 600)
    few, many = (
        find_dense_top_k(documents.select_rows(slice(count)), documents, 5, blocking_keys=keys)
        for count in (3, 100)
    )
    assert (few.indices == many.indices[:3]).all()
    assert (few.scores == many.scores[:3]).all()
