"""Top-k search by cosine over int8 vectors: exact, or approximate with an IVF index.

Products of int8 values are exact in float32, so results do not depend on BLAS or its threads.
"""

import math
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
lazy from scipy.sparse import csr_array
lazy from threadpoolctl import ThreadpoolController

from voisin.core.arrays import FloatArray, IntArray, view_read_only
from voisin.core.kernels import kernel
from voisin.core.parallel import get_worker_count, map_blocks
from voisin.core.prefetch import prefetch_item
from voisin.encoders.dot_product import compute_dot_product
from voisin.encoders.protocol import VectorLookup
from voisin.retrieval.blocking import BlockingKeys, have_compatible_keys
from voisin.retrieval.neighbors import Neighbors, replace_heap_root

TILE_SIZE = 1024
# With fewer queries for each cluster, converting to float32 for BLAS costs more than it saves.
MIN_BLAS_QUERY_COUNT = 64
IVF_QUERY_BLOCK_SIZE = 16_384
SAMPLES_PER_CENTROID = 32
K_MEANS_ITERATIONS = 4


class QuantizedVectors(NamedTuple):
    """Vectors as int8 `values`, and the `scales` that normalize them (0 for a zero vector)."""

    values: IntArray
    scales: FloatArray

    @classmethod
    def from_vectors(cls, vectors: FloatArray) -> Self:
        values = np.empty(vectors.shape, np.int8)
        scales = np.zeros(len(vectors), np.float32)
        for start in range(0, len(vectors), TILE_SIZE):
            rows = slice(start, start + TILE_SIZE)
            tile = vectors[rows].astype(np.float32)
            tile *= 127 / np.maximum(np.abs(tile).max(axis=1, keepdims=True, initial=0), 1e-30)
            values[rows] = np.rint(tile, out=tile)
            norms = np.sqrt(np.einsum("ij,ij->i", tile, tile))
            np.divide(1, norms, out=scales[rows], where=norms > 0)
        return cls(values, scales)

    @classmethod
    def from_lookup(cls, get_vectors: VectorLookup, text_count: int) -> Self:
        """Quantize block by block, so that all the float vectors are never in memory together."""

        def quantize_block(start: int, stop: int) -> QuantizedVectors:
            return cls.from_vectors(get_vectors(np.arange(start, stop)))

        blocks = map_blocks(quantize_block, text_count, 2 * TILE_SIZE, "Encoding")
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))

    def select_rows(self, indices: IntArray | slice) -> Self:
        return type(self)(self.values[indices], self.scales[indices])

    def compute_cosine_matrix(self, other: QuantizedVectors) -> FloatArray:
        """Return the cosine of every vector with every vector of `other`."""
        products = np.asarray(self.values, np.float32) @ np.asarray(other.values, np.float32).T
        products *= other.scales
        products *= self.scales[:, None]
        return products

    def compute_pair_cosines(
        self, indices: IntArray, other: QuantizedVectors, other_indices: IntArray
    ) -> FloatArray:
        """Return the cosine of `self[indices[i]]` with `other[other_indices[i]]` for each i."""
        products = np.empty(len(indices), np.float32)
        for start in range(0, len(indices), TILE_SIZE):
            pairs = slice(start, start + TILE_SIZE)
            sides = self.values[indices[pairs]], other.values[other_indices[pairs]]
            products[pairs] = np.vecdot(*(side.astype(np.float32) for side in sides))
        return products * other.scales[other_indices] * self.scales[indices]


class IVFIndex(NamedTuple):
    """An inverted file index: cluster c holds the vectors `members[offsets[c]:offsets[c + 1]]`."""

    centroids: QuantizedVectors
    offsets: IntArray
    members: IntArray

    @classmethod
    def from_vectors(cls, vectors: QuantizedVectors, cluster_count: int | None = None) -> Self:
        """Run spherical k-means on an evenly spaced sample, with √n clusters by default."""
        vector_count = len(vectors.scales)
        cluster_count = max(1, min(cluster_count or math.isqrt(vector_count), vector_count))
        step = max(1, vector_count // (cluster_count * SAMPLES_PER_CENTROID))
        sample = vectors.select_rows(slice(None, None, step))
        sample_size = len(sample.scales)
        centroids = sample.select_rows(np.arange(cluster_count) * sample_size // cluster_count)
        for _ in range(K_MEANS_ITERATIONS):
            cluster_ids = find_dense_top_k(sample, centroids, 1).indices[:, 0]
            membership = csr_array(
                (sample.scales, (cluster_ids, np.arange(sample_size))),
                shape=(cluster_count, sample_size),
            )
            centroids = QuantizedVectors.from_vectors(membership @ sample.values.astype(np.float32))
        return cls.from_centroids(centroids, vectors)

    @classmethod
    def from_centroids(cls, centroids: QuantizedVectors, vectors: QuantizedVectors) -> Self:
        """Assign each vector to its nearest centroid."""
        cluster_ids = find_dense_top_k(vectors, centroids, 1).indices[:, 0]
        return cls(centroids, *_group_by_cluster(cluster_ids, len(centroids.scales)))


def find_dense_top_k(
    queries: QuantizedVectors,
    documents: QuantizedVectors,
    k: int,
    *,
    min_score: float = -np.inf,
    blocking_keys: BlockingKeys | None = None,
    ivf_index: IVFIndex | None = None,
    probe_count: int = 8,
) -> Neighbors:
    """Return each query's `k` documents with the highest cosines above `min_score`.

    The result is exact unless `ivf_index` is set: a query then searches only its `probe_count`
    nearest clusters.
    """
    query_count, document_count = len(queries.scales), len(documents.scales)
    neighbors = Neighbors.create_empty(query_count, min(k, document_count), min_score)
    keys = blocking_keys or BlockingKeys.create_empty()

    query_values, query_scales, values, scales = (
        view_read_only(np.ascontiguousarray(array)) for array in (*queries, *documents)
    )
    members: IntArray = np.arange(document_count if ivf_index is None else 0, dtype=np.int32)
    member_offsets: IntArray = np.array([0, document_count])
    probes: IntArray = np.zeros((query_count, 1), np.int32)
    if ivf_index is not None:
        centroids, member_offsets, members = ivf_index
        probes = find_dense_top_k(queries, centroids, probe_count).indices
    arrays = query_values, query_scales, values, scales
    clusters = view_read_only(member_offsets), view_read_only(members)
    max_block_size = 2 * TILE_SIZE if ivf_index is None else IVF_QUERY_BLOCK_SIZE
    # Several blocks for each worker balance the load, unless each must read all the clusters.
    block_count = get_worker_count() * (4 if ivf_index is None else 1)
    block_size = max(TILE_SIZE // 4, min(max_block_size, -(-query_count // block_count)))
    probe_total = min(block_size, query_count) * probes.shape[1]
    uses_blas = probe_total >= MIN_BLAS_QUERY_COUNT * (len(member_offsets) - 1)

    def score_tiles(rows: IntArray, columns: IntArray) -> None:
        for column_start in range(0, len(columns), TILE_SIZE):
            tile_columns = columns[column_start : column_start + TILE_SIZE]
            values, scales = documents.select_rows(tile_columns)
            tile = QuantizedVectors(values.astype(np.float32), scales)
            row_count = TILE_SIZE * TILE_SIZE // 4 // max(len(tile_columns), TILE_SIZE // 4)
            for row_start in range(0, len(rows), row_count):
                tile_rows = rows[row_start : row_start + row_count]
                cosines = queries.select_rows(tile_rows).compute_cosine_matrix(tile)
                neighbors.push_scores(cosines, tile_rows, tile_columns, keys)

    def search_block(start: int, stop: int) -> None:
        offsets, probe_ids = _group_by_cluster(probes[start:stop].ravel(), len(member_offsets) - 1)
        rows = start + probe_ids.astype(np.int64) // probes.shape[1]
        if not uses_blas:
            _push_cosines(*neighbors, *arrays, offsets, rows, *clusters, *keys)
            return
        for cluster in np.flatnonzero(np.diff(offsets)):
            score_tiles(
                rows[offsets[cluster] : offsets[cluster + 1]],
                members[member_offsets[cluster] : member_offsets[cluster + 1]],
            )

    with limit_blas_threads() if uses_blas else nullcontext():
        map_blocks(search_block, query_count, block_size, "Finding neighbors")
    return neighbors.sort_by_score()


def limit_blas_threads() -> AbstractContextManager[object]:
    """Keep BLAS on the calling thread inside the block."""
    return _find_blas().limit(limits=1)


@cache
def _find_blas() -> Any:
    """Listing the loaded libraries takes milliseconds, and NumPy's never changes."""
    return ThreadpoolController().select(user_api="blas")


@kernel(_nrt=False)
def _push_cosines(
    indices: IntArray,
    scores: FloatArray,
    query_values: IntArray,
    query_scales: FloatArray,
    values: IntArray,
    scales: FloatArray,
    row_offsets: IntArray,
    rows: IntArray,
    member_offsets: IntArray,
    members: IntArray,
    row_keys: IntArray,
    column_keys: IntArray,
) -> None:
    """Push the cosine of each of a cluster's `rows` with each of its `members`."""
    dimension_count = values.shape[1]
    for cluster in range(len(row_offsets) - 1):
        if row_offsets[cluster] == row_offsets[cluster + 1]:
            continue
        for member in range(member_offsets[cluster], member_offsets[cluster + 1]):
            column, next_column = int(members[member]), members[min(member + 4, len(members) - 1)]
            scale = scales[column]
            prefetch_item(scales, next_column)
            for axis in range(0, dimension_count, 64):
                prefetch_item(values, int(next_column) * dimension_count + axis)
            for entry in range(row_offsets[cluster], row_offsets[cluster + 1]):
                row = np.uint64(rows[np.uint64(entry)])
                product = compute_dot_product(query_values, row, values, column, dimension_count)
                cosine = np.float64(np.float32(product) * scale * query_scales[row])
                if cosine >= scores[row, 0] and have_compatible_keys(
                    row_keys, row, column_keys, column
                ):
                    replace_heap_root(indices[row], scores[row], indices.shape[1], column, cosine)


def _group_by_cluster(cluster_ids: IntArray, cluster_count: int) -> tuple[IntArray, IntArray]:
    """Return the offset of each cluster, and the item indices sorted by cluster."""
    sizes = np.bincount(cluster_ids, minlength=cluster_count)
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    # NumPy has a radix sort for 16 bits.
    sort_keys = cluster_ids.astype(np.uint16) if cluster_count <= 1 << 16 else cluster_ids
    return offsets, np.argsort(sort_keys, kind="stable").astype(np.int32)
