"""Initial word vectors from co-occurrence counts: PPMI, then a randomized SVD."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.core.parallel import map_blocks
from voisin.storage.lexicon import DIMENSIONS
from voisin.text.counts import count_term_ids
from voisin.text.hashing import factorize_keys
from voisin.text.scanner import LINE_START, SENTENCE_START
from voisin.text.tokens import Tokens, gather_rows

WINDOW_SIZE = 4  # Content words on each side.
MAX_CONTEXTS = 10_000  # Only the most frequent terms serve as contexts.
MAX_OCCURRENCES = 5_000  # Further occurrences of a term barely change its vector.
_OVERSAMPLING = 32
_CONTEXT_GROUP_SIZE = 64


class TokenStream(NamedTuple):
    """A corpus's content words as lexicon rows, with -1 between paragraphs."""

    rows: IntArray
    sentence_offsets: IntArray
    article_offsets: IntArray

    @classmethod
    def from_tokens(cls, articles: Tokens, form_rows: IntArray) -> TokenStream:
        return cls(*_build_stream(articles.form_ids, articles.flags, articles.offsets, form_rows))

    def count_term_frequency(self, term_count: int) -> FloatArray:
        """Return the number of occurrences of each lexicon row."""
        counts = count_term_ids(self.rows, self.sentence_offsets[[0, -1]], term_count)
        return np.bincount(counts.term_ids, counts.counts, term_count)

    def remove_template_sentences(self, is_common: BoolArray) -> TokenStream:
        """Return the stream without the sentences that repeat an earlier one except for names.

        Bots write thousands of these, which would associate "woman" with water polo.
        """
        codes = np.random.default_rng(0).integers(1, 1 << 40, len(is_common)) * is_common
        _, first_indices = factorize_keys(_hash_sentences(self.rows, self.sentence_offsets, codes))
        rows, sentences = gather_rows(self.rows, self.sentence_offsets, first_indices)
        articles = sentences[
            np.searchsorted(self.sentence_offsets[first_indices], self.article_offsets)
        ]
        return TokenStream(np.append(rows, np.int32(-1)), sentences, articles)


def compute_svd_vectors(stream: TokenStream, term_count: int) -> FloatArray:
    """Return a unit vector for each term, or zeros for a term with no context."""
    term_frequency = stream.count_term_frequency(term_count)
    matrix = compute_ppmi(stream, term_frequency, MAX_CONTEXTS)
    transposed = matrix.T.tocsr()
    shape = (matrix.shape[1], DIMENSIONS + _OVERSAMPLING)
    rng = np.random.default_rng(0)
    basis = rng.standard_normal(shape, np.float32)
    basis, _ = _compute_left_singular(
        _multiply_sparse(transposed, _compute_left_singular(_multiply_sparse(matrix, basis))[0])
    )
    singular_vectors, singular_values = _compute_left_singular(_multiply_sparse(matrix, basis))
    # A random rotation spreads each vector over all axes, so that int8 clips none.
    rotation, _ = np.linalg.qr(rng.standard_normal((DIMENSIONS, DIMENSIONS), np.float32))
    vectors = normalize_rows(
        singular_vectors[:, :DIMENSIONS] * singular_values[:DIMENSIONS] ** 0.25 @ rotation
    )
    mean_weights = np.sqrt(term_frequency, dtype=np.float32)
    return (
        normalize_rows(vectors - mean_weights @ vectors / max(mean_weights.sum(), 1))
        * vectors.any(axis=1)[:, None]
    )


def compute_ppmi(
    stream: TokenStream, term_frequency: FloatArray, context_count: int, first_term: int = 0
) -> csr_array:
    """Return the terms × contexts PPMI matrix from the row `first_term`.

    Each row is divided by the root of its norm.
    """
    starts, positions = _sample_occurrences(
        stream.rows, np.ceil(term_frequency / MAX_OCCURRENCES).astype(np.int64)
    )
    starts = starts[first_term:]
    expected = term_frequency[:context_count] ** 0.75
    expected /= max(expected.sum(), 1)

    def compute_block(start: int, stop: int) -> csr_array:
        csr_arrays = _compute_ppmi_rows(stream.rows, starts[start : stop + 1], positions, expected)
        return csr_array(csr_arrays, shape=(stop - start, len(expected)))

    return vstack(map_blocks(compute_block, len(starts) - 1, 512, "Counting contexts"), "csr")


def normalize_rows(vectors: FloatArray) -> FloatArray:
    """Scale rows to unit norm. Zero rows stay zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def _compute_left_singular(vectors: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the left singular vectors and the singular values, largest first."""
    eigenvalues, eigenvectors = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    # A tiny corpus fills few dimensions: the others get zeros.
    singular_values = np.sqrt(np.where(eigenvalues > 1e-6 * eigenvalues[-1], eigenvalues, 0))[::-1]
    scaled = eigenvectors[:, ::-1] / np.where(singular_values > 0, singular_values, np.inf)
    return vectors @ scaled.astype(np.float32), singular_values.astype(np.float32)


def _multiply_sparse(matrix: csr_array, dense: FloatArray) -> FloatArray:
    product = np.zeros((matrix.shape[0], dense.shape[1]), np.float32)

    def multiply_block(start: int, stop: int) -> None:
        row_offsets = matrix.indptr[start : stop + 1]
        _multiply_rows(matrix.data, matrix.indices, row_offsets, dense, product[start:stop])

    map_blocks(multiply_block, len(product), 512, "Reducing contexts")
    return product


@kernel
def _multiply_rows(
    values: FloatArray,
    columns: IntArray,
    row_offsets: IntArray,
    dense: FloatArray,
    product: FloatArray,
) -> None:
    """Multiply like SciPy, but with SIMD instructions and without the GIL."""
    for row in range(len(product)):
        total = product[row]
        for entry in range(row_offsets[row], row_offsets[row + 1]):
            value, vector = values[entry], dense[columns[entry]]
            for axis in range(len(total)):
                total[axis] += value * vector[axis]


@kernel
def _build_stream(
    form_ids: IntArray, token_flags: IntArray, offsets: IntArray, form_rows: IntArray
) -> tuple[IntArray, IntArray, IntArray]:
    rows = np.empty(2 * len(form_ids) + 1, np.int32)
    sentences = np.empty(len(form_ids) + 1, np.int64)
    articles = np.zeros(len(offsets), np.int64)
    size = sentence_count = 0
    for text in range(len(offsets) - 1):
        for token in range(offsets[text], offsets[text + 1]):
            if token_flags[token] & SENTENCE_START:
                sentences[sentence_count] = size
                sentence_count += 1
            if token_flags[token] & LINE_START:
                rows[size] = -1
                size += 1
            rows[size] = form_rows[form_ids[token]]
            size += rows[size] >= 0
        articles[text + 1] = size
    sentences[sentence_count], rows[size] = size, -1
    return rows[: size + 1], sentences[: sentence_count + 1], articles


@kernel
def _hash_sentences(rows: IntArray, sentences: IntArray, codes: IntArray) -> IntArray:
    """Return the sum of each sentence's codes, or a unique key if it has fewer than two."""
    keys = np.empty(len(sentences) - 1, np.int64)
    for sentence in range(len(keys)):
        key = code_count = 0
        for row in rows[sentences[sentence] : sentences[sentence + 1]]:
            if row >= 0 and codes[row]:
                key, code_count = key + codes[row], code_count + 1
        keys[sentence] = key if code_count >= 2 else -1 - sentence
    return keys


@kernel
def _sample_occurrences(rows: IntArray, strides: IntArray) -> tuple[IntArray, IntArray]:
    """Return offsets and stream positions for each row, keeping one occurrence per stride."""
    counts = np.zeros(len(strides), np.int32)
    for row in rows:
        if row >= 0:
            counts[row] += 1
    starts = np.zeros(len(strides) + 1, np.int64)
    for row in range(len(strides)):
        starts[row + 1] = starts[row] + counts[row] // max(1, strides[row])
        counts[row] = 0
    positions = np.empty(starts[-1], np.int32)
    cursors = starts.copy()
    for position, row in enumerate(rows):
        if row >= 0:
            counts[row] += 1
            if counts[row] >= strides[row]:
                positions[cursors[row]] = position
                counts[row] = 0
                cursors[row] += 1
    return starts, positions


@kernel
def _compute_ppmi_rows(
    rows: IntArray, starts: IntArray, positions: IntArray, expected: FloatArray
) -> tuple[FloatArray, IntArray, IntArray]:
    capacity = min(2 * WINDOW_SIZE * (starts[-1] - starts[0]), len(starts) * len(expected))
    values, columns = np.empty(capacity, np.float32), np.empty(capacity, np.int32)
    row_offsets = np.zeros(len(starts), np.int32)
    cooccurrences = np.zeros(len(expected), np.int32)
    # A rare term touches few of the contexts, so only the groups that it touches are scanned.
    is_touched = np.zeros(len(expected) // _CONTEXT_GROUP_SIZE + 1, np.int32)
    size = 0
    for term in range(len(starts) - 1):
        total = 0
        for position in positions[starts[term] : starts[term + 1]]:
            for direction in (-1, 1):
                for distance in range(1, WINDOW_SIZE + 1):
                    context = rows[position + direction * distance]
                    if context < 0:
                        break
                    if context < len(cooccurrences):
                        cooccurrences[context] += WINDOW_SIZE + 1 - distance
                        total += WINDOW_SIZE + 1 - distance
                        is_touched[context // _CONTEXT_GROUP_SIZE] = 1
        squared_norm = 0.0
        for group in range(len(is_touched)):
            if not is_touched[group]:
                continue
            is_touched[group], first_context = 0, group * _CONTEXT_GROUP_SIZE
            for context in range(
                first_context, min(first_context + _CONTEXT_GROUP_SIZE, len(expected))
            ):
                if cooccurrences[context] > total * expected[context]:
                    values[size] = np.log(cooccurrences[context] / (total * expected[context]))
                    columns[size] = context
                    squared_norm += values[size] ** 2
                    size += 1
                cooccurrences[context] = 0
        for entry in range(row_offsets[term], size):
            values[entry] /= np.sqrt(np.sqrt(squared_norm)) + 1e-9
        row_offsets[term + 1] = size
    return values[:size], columns[:size], row_offsets
