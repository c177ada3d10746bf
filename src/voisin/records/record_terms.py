"""Sparse TF-IDF vectors of records, for candidate generation and the titles' trigram cosine."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.sparse import csr_array, hstack

from voisin.core.arrays import BoolArray, IntArray
from voisin.core.parallel import run_in_background
from voisin.records.cell_tokens import PRIOR_RECORD_COUNT, CellTokens
from voisin.records.field_comparison import FieldValues
from voisin.records.listed_words import ATTACHED
from voisin.records.title_features import CODE, LONG_TEXT
from voisin.text.counts import count_term_ids, expand_offsets
from voisin.text.hashing import factorize_keys
from voisin.text.idf import compute_idf
from voisin.text.tokens import gather_rows

# The norm of each part of a retrieval vector, before the whole is normalized.
TRIGRAM_WEIGHT, WORD_WEIGHT, CODE_WEIGHT, VALUE_WEIGHT = 1.0, 1.0, 0.6, 0.35
MAX_BUCKET_BITS = 20
_MULTIPLIERS = np.array([0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D], np.uint32)


def build_trigram_matrix(tokens: CellTokens) -> csr_array:
    """Return a unit vector of the character trigrams of each record's title, ignoring spaces."""
    cell_bounds = tokens.letter_offsets[tokens.cell_offsets]
    title_cells = np.arange(0, len(cell_bounds) - 1, tokens.slot_count)
    letters, offsets = gather_rows(tokens.letters, cell_bounds, title_cells)
    # A trigram is centered on each letter. A zero stands beyond either end of a title.
    previous, following = np.roll(letters, 1), np.roll(letters, -1)
    is_filled = np.diff(offsets) > 0
    previous[offsets[:-1][is_filled]] = following[offsets[1:][is_filled] - 1] = 0
    hashes = previous * _MULTIPLIERS[0] + letters * _MULTIPLIERS[1] + following * _MULTIPLIERS[2]
    bits = min(len(letters).bit_length() + 4, MAX_BUCKET_BITS)
    return _build_unit_rows((hashes >> 32 - bits).astype(np.int32), offsets, 1 << bits)


def build_retrieval_matrix(
    tokens: CellTokens, slot_modes: IntArray, trigrams: csr_array, fields: Sequence[FieldValues]
) -> csr_array:
    """Return unit vectors of title trigrams, words, code fragments and whole field values."""
    record_count, term_count = trigrams.shape[0], len(tokens.idf)
    record_offsets = tokens.cell_offsets[:: tokens.slot_count].copy()
    token_modes = np.repeat(
        np.tile(slot_modes.astype(np.int8), record_count), np.diff(tokens.cell_offsets)
    )
    words = np.where(token_modes == LONG_TEXT, np.int32(-1), tokens.term_ids)
    # Two attached tokens, or the first of a code field, identify a code however it is punctuated.
    is_fragment: BoolArray = (tokens.flags & ATTACHED > 0) & (token_modes != LONG_TEXT)
    is_fragment |= token_modes == CODE

    def build_fragment_rows() -> csr_array:
        indices = np.flatnonzero(is_fragment)
        previous = np.where(tokens.flags[indices] & ATTACHED, tokens.term_ids[indices - 1], -1)
        fragment_ids, first_indices = factorize_keys(
            previous.astype(np.int64) * term_count + tokens.term_ids[indices]
        )
        offsets = np.searchsorted(indices, record_offsets)
        return _build_unit_rows(fragment_ids, offsets, len(first_indices))

    with run_in_background(build_fragment_rows) as get_fragment_rows:
        parts = [
            trigrams * np.float32(TRIGRAM_WEIGHT),
            _build_unit_rows(words, record_offsets, term_count) * np.float32(WORD_WEIGHT),
            get_fragment_rows() * np.float32(CODE_WEIGHT),
        ]
    for field in fields:
        is_stated = field.value_ids >= 0
        weights = field.value_idf[is_stated] * np.float32(VALUE_WEIGHT)
        offsets = np.concatenate([[0], is_stated.cumsum()]).astype(np.int32)
        entries = weights, field.value_ids[is_stated].astype(np.int32), offsets
        parts.append(csr_array(entries, shape=(record_count, record_count)))
    return _normalize_rows(hstack(parts, format="csr"))


def _build_unit_rows(term_ids: IntArray, offsets: IntArray, term_count: int) -> csr_array:
    """Return unit vectors of binary term frequency times IDF. Negative ids are skipped."""
    _, term_ids, offsets = count_term_ids(term_ids, offsets, term_count)
    document_frequency = np.bincount(term_ids, minlength=term_count)[term_ids].astype(np.float32)
    idf = compute_idf(
        document_frequency, len(offsets) - 1, prior_count=PRIOR_RECORD_COUNT, smoothing=1
    )
    entries = idf, term_ids, offsets.astype(np.int32)
    rows = csr_array(entries, shape=(len(offsets) - 1, term_count))
    rows.sort_indices()
    return _normalize_rows(rows)


def _normalize_rows(rows: csr_array) -> csr_array:
    row_indices = expand_offsets(rows.indptr)
    norms = np.sqrt(np.bincount(row_indices, np.square(rows.data), rows.shape[0]))
    rows.data /= norms.astype(np.float32)[row_indices]
    return rows
