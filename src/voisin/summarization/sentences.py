"""The sentences of a collection, with what every selection method needs to know about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voisin.core.arrays import BoolArray, FloatArray, IntArray, compute_offsets
from voisin.core.parallel import map_blocks, run_in_background
from voisin.core.processes import map_blocks_forked
from voisin.encoders.analysis import Analysis
from voisin.text.counts import expand_offsets
from voisin.text.sentences import split_texts
from voisin.text.tokens import Tokens, compute_block_size, tokenize_texts
from voisin.text.word_counts import count_words

MIN_SENTENCE_WORDS = 4  # Applies only if most sentences that fit are this long.
BASE_RELEVANCE = 0.02  # The weight of a sentence that is unrelated to the query.
_VECTORS_PER_BLOCK = 2_048


class SplitDocuments(NamedTuple):
    """The sentences of all documents, in order."""

    texts: list[str]
    document_ids: IntArray
    positions: IntArray  # In their document.
    lengths: IntArray  # In words.
    tokens: Tokens


@dataclass(frozen=True)
class Sentences:
    """`SplitDocuments`, with weighted terms and with relevance to the query."""

    texts: list[str]
    document_ids: IntArray
    positions: IntArray
    lengths: IntArray
    analysis: Analysis
    relevance: FloatArray  # From 0 to 1. All 1 if there is no query.

    @property
    def position_weights(self) -> FloatArray:
        """Decreasing from 1, since documents usually begin with their main content."""
        return 2 / (2 + self.positions)

    def get_eligible_mask(self, max_words: int) -> BoolArray:
        """Return which sentences have tokens and fit in `max_words`."""
        fits = (self.lengths <= max_words) & (np.diff(self.analysis.tokens.offsets) > 0)
        is_long = fits & (self.lengths >= MIN_SENTENCE_WORDS)
        return is_long if 2 * np.count_nonzero(is_long) > np.count_nonzero(fits) else fits

    def compute_centrality(self) -> FloatArray:
        """Return each sentence's cosine with the centroid, clipped at 0.

        Vectors are pooled once for the centroid and again for the cosines, which takes about as
        long as storing them, and no memory.
        """
        relevance = self.relevance.astype(np.float32)

        def sum_vectors(start: int, stop: int) -> FloatArray:
            vectors = self.analysis.compute_vectors(np.arange(start, stop))
            return np.einsum("i,ij->j", relevance[start:stop], vectors)

        def compute_cosines(start: int, stop: int) -> FloatArray:
            vectors = self.analysis.compute_vectors(np.arange(start, stop))
            return np.einsum("ij,j->i", vectors, centroid)

        sentence_count = len(self.texts)
        sums = map_blocks(sum_vectors, sentence_count, _VECTORS_PER_BLOCK, "Encoding")
        centroid = np.sum(sums, axis=0)
        centroid /= np.linalg.norm(centroid) or 1
        cosines = map_blocks(compute_cosines, sentence_count, _VECTORS_PER_BLOCK, "Scoring")
        return np.maximum(np.concatenate(cosines), 0).astype(np.float64)


def split_documents(documents: Sequence[str], lang: str | None) -> SplitDocuments:
    """Split `documents` into sentences, and tokenize those."""

    def split_block(start: int, stop: int) -> dict[int, list[str]]:
        """Most rows of a table are one sentence, and need not be sent between processes."""
        split = enumerate(split_texts(documents[start:stop], lang), start)
        return {row: texts for row, texts in split if len(texts) != 1 or texts[0] != documents[row]}

    texts: list[str] = []
    sentence_counts, next_row = np.ones(len(documents), np.int64), 0
    block_size = max(compute_block_size(documents) // 4, 1)
    for block in map_blocks_forked(split_block, len(documents), block_size, "Splitting"):
        for row, sentences in block.items():
            texts += documents[next_row:row]
            texts += sentences
            sentence_counts[row], next_row = len(sentences), row + 1
    texts += documents[next_row:]
    with run_in_background(_count_all_words, texts) as get_lengths:
        tokens = tokenize_texts(texts, lang)
    offsets = compute_offsets(sentence_counts)
    document_ids = expand_offsets(offsets)
    positions = np.arange(len(document_ids)) - offsets[document_ids]
    return SplitDocuments(texts, document_ids, positions, get_lengths(), tokens)


def _count_all_words(texts: list[str]) -> IntArray:
    def count_block(start: int, stop: int) -> IntArray:
        return count_words(texts[start:stop])

    return np.concatenate(map_blocks(count_block, len(texts), 4_096, "Counting words"))
