"""The part of a model that the default measure reads: words, weights and vectors."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from voisin.core.arrays import (
    FloatArray,
    IntArray,
    allocate_aligned_rows,
    compute_offsets,
    view_read_only,
)
from voisin.core.parallel import get_worker_count, map_blocks
from voisin.storage.spelling_table import build_spelling_table
from voisin.text.hashing import factorize_keys
from voisin.text.tokens import Forms
lazy from voisin.storage import term_lookup

DIMENSIONS = 256
# The norm of every word vector. Its components then fit in int8, and dot products in float32.
VECTOR_LENGTH = 480
# A term's flags.
STOPWORD, NUMBER, NEGATION, NAME, UNKNOWN = 1, 2, 4, 8, 16

NUMBER_WEIGHT = 1.6
UNKNOWN_WEIGHT = 1.3
_MIN_BLOCK_FORMS = 10_000

# Field name -> file name. The file names are part of the file format.
_STORED_NAMES = {
    "spelling_keys": "spelling_keys",
    "spelling_rows": "spelling_rows",
    "keys": "keys",
    "weights": "weights",
    "flags": "flags",
    "vectors": "vectors",
    "encoded_words": "spelled",
}


class Terms(NamedTuple):
    """Distinct terms. A term is a lemma, which several forms may share."""

    keys: IntArray
    weights: FloatArray  # Informativeness: about 1 for a rare word.
    flags: IntArray
    vectors: IntArray  # int8, of VECTOR_LENGTH: the semantic and spelling vectors summed.


@dataclass(frozen=True, eq=False)
class Lexicon:
    """One row for each term, by decreasing frequency, and a table from spellings to rows."""

    spelling_keys: IntArray  # Sorted.
    spelling_rows: IntArray  # `~row` where the spelling is only the term's stem.
    keys: IntArray
    weights: FloatArray
    flags: IntArray
    vectors: IntArray
    encoded_words: IntArray  # The terms in UTF-8, one a line.

    @staticmethod
    @cache
    def create_empty() -> Lexicon:
        """Return a lexicon with no terms, in which every word gets only a spelling vector."""
        keys, no_bytes = np.empty(0, np.int64), np.empty(0, np.uint8)
        rows, weights = np.empty(0, np.int32), np.empty(0, np.float32)
        vectors = np.empty((0, DIMENSIONS), np.int8)
        return Lexicon(keys, rows, keys, weights, no_bytes, vectors, no_bytes)

    def __len__(self) -> int:
        return len(self.keys)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Lexicon:
        return cls(**{field: arrays[name] for field, name in _STORED_NAMES.items()})

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, field) for field, name in _STORED_NAMES.items()}

    @cached_property
    def words(self) -> list[str]:
        return self.encoded_words.tobytes().decode().splitlines()

    def find_rows(self, forms: Forms) -> IntArray:
        """Return each form's row, or -1."""
        return self.find_key_rows(forms.keys)

    def find_key_rows(self, keys: IntArray) -> IntArray:
        """Return the row of the spelling that has each hash, or -1."""
        if not len(self.spelling_keys):
            return np.full(len(keys), -1, np.int32)
        indices = np.searchsorted(self.spelling_keys[:-1], keys)
        rows = np.where(self.spelling_keys[indices] == keys, self.spelling_rows[indices], -1)
        return np.maximum(rows, -1)

    def lookup_terms(self, forms: Forms) -> tuple[IntArray, Terms]:
        """Return each form's term id and the distinct terms, including out-of-vocabulary ones."""

        def lookup_block(start: int, stop: int) -> tuple[IntArray, Terms]:
            table, term_ids = self.create_term_table(stop - start), np.empty(stop - start, np.int32)
            table.add_forms(forms.keys[start:stop], forms.letters, forms.offsets[start:], term_ids)
            return term_ids, Terms._make(array[: table.term_count] for array in table.terms)

        block_size = max(_MIN_BLOCK_FORMS, -(-len(forms) // get_worker_count()))
        blocks = map_blocks(lookup_block, len(forms), block_size, "Looking up words")
        return blocks[0] if len(blocks) == 1 else _merge_lookups(blocks)

    def create_term_table(self, capacity: int) -> term_lookup.TermTable:
        """Return an empty table in which up to `capacity` forms can be looked up."""
        return term_lookup.TermTable(self._kernel_arrays, capacity)

    def truncate_vocabulary(self, term_count: int) -> Lexicon:
        """Return the lexicon of the `term_count` most frequent terms."""
        is_kept = (self.spelling_rows < term_count) & (self.spelling_rows >= -term_count)
        encoded_words = np.frombuffer("\n".join(self.words[:term_count]).encode(), np.uint8)
        term_arrays = (
            self.keys[:term_count],
            self.weights[:term_count],
            self.flags[:term_count],
            self.vectors[:term_count],
        )
        return Lexicon(
            self.spelling_keys[is_kept], self.spelling_rows[is_kept], *term_arrays, encoded_words
        )

    @cached_property
    def _kernel_arrays(self) -> list[np.ndarray]:
        """Plain read-only views, so that one compiled kernel serves every lexicon."""
        arrays = self.keys, self.weights, self.flags, self.vectors
        table = build_spelling_table(self.spelling_keys, self.spelling_rows)
        return [table, *(view_read_only(np.asarray(array)) for array in arrays)]


def _merge_lookups(blocks: list[tuple[IntArray, Terms]]) -> tuple[IntArray, Terms]:
    """Return what one lookup of the forms of all `blocks` would."""
    ids, first_indices = factorize_keys(np.concatenate([terms.keys for _, terms in blocks]))
    columns = [np.empty(len(first_indices), array.dtype) for array in blocks[0][1][:-1]]
    merged = Terms._make([*columns, allocate_aligned_rows(len(first_indices), DIMENSIONS)])
    offsets = compute_offsets([len(terms.keys) for _, terms in blocks])
    merged_offsets = first_indices.searchsorted(offsets)

    def copy_new_terms(block: int, _: int) -> None:
        rows = slice(*merged_offsets[block : block + 2])
        indices = first_indices[rows] - offsets[block]
        for merged_array, array in zip(merged, blocks[block][1], strict=True):
            array.take(indices, axis=0, out=merged_array[rows], mode="clip")

    map_blocks(copy_new_terms, len(blocks), 1, "Looking up words")
    term_ids = [
        ids[offset:][block_ids] for (block_ids, _), offset in zip(blocks, offsets, strict=False)
    ]
    return np.concatenate(term_ids), merged
