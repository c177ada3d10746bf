"""The kernels behind `Lexicon.lookup_terms`."""

from collections.abc import Sequence

import numpy as np

from voisin.core.arrays import FloatArray, IntArray, allocate_aligned_rows
from voisin.core.kernels import kernel
from voisin.core.lanes import LANE_COUNT, load_lanes, store_lanes
from voisin.core.prefetch import prefetch_item
from voisin.storage.lexicon import DIMENSIONS, NUMBER, NUMBER_WEIGHT, UNKNOWN, UNKNOWN_WEIGHT, Terms
from voisin.storage.spelling_table import ABSENT, find_first_slot, find_row
from voisin.storage.unknown_words import (
    MAX_COMPOUND_LENGTH,
    MAX_SPELLING_LENGTH,
    SIGNS,
    add_subword_vectors,
    compute_spelling_vector,
    quantize_vector,
)
from voisin.text.hashing import create_key_table, find_key_slot, hash_letters, insert_key

_UNSPACED_BIGRAM_WEIGHT = 0.25
_ZERO, _NINE = ord("0"), ord("9")
# How many forms ahead to prefetch: in the spelling table, and for the forms that miss the cache.
_FORM_LOOKAHEAD, _MISS_LOOKAHEAD = 16, 4


class TermTable:
    """The terms of one lexicon that have been looked up, with ids in order of first occurrence."""

    def __init__(self, lexicon_arrays: Sequence[np.ndarray], capacity: int) -> None:
        self.term_count = 0
        slots, keys = create_key_table(capacity)
        weights, flags = np.empty(capacity, np.float32), np.empty(capacity, np.uint8)
        self.terms = Terms(keys, weights, flags, allocate_aligned_rows(capacity, DIMENSIONS))
        buffers = (
            np.empty(capacity, np.int32),
            np.empty(MAX_COMPOUND_LENGTH + 1, np.int32),
            np.empty(MAX_SPELLING_LENGTH, np.int32),
            np.empty(DIMENSIONS),
        )
        row_terms = np.zeros(len(lexicon_arrays[-1]) + 1, np.int32)
        self._arrays = *lexicon_arrays, SIGNS, *buffers, row_terms, slots, *self.terms

    def add_forms(
        self, keys: IntArray, letters: IntArray, offsets: IntArray, out: IntArray
    ) -> None:
        """Write the term id of each form to `out`. The table must have room for a term for each."""
        self.term_count = _add_forms(keys, letters, offsets, self.term_count, out, *self._arrays)


@kernel(_nrt=False)
def _add_forms(
    form_keys: IntArray,
    letters: IntArray,
    offsets: IntArray,
    term_count: int,
    term_ids: IntArray,
    table: IntArray,
    known_keys: IntArray,
    known_weights: FloatArray,
    known_flags: IntArray,
    known_vectors: IntArray,
    signs: IntArray,
    misses: IntArray,
    word: IntArray,
    sign_offsets: IntArray,
    vector_sum: FloatArray,
    row_terms: IntArray,
    slots: IntArray,
    keys: IntArray,
    weights: FloatArray,
    flags: IntArray,
    vectors: IntArray,
) -> int:
    """Fill `term_ids`, append new terms to the last four arrays, and return their new length."""
    miss_count = _find_cached_terms(form_keys, table, row_terms, term_ids, misses)
    for miss in range(miss_count):
        next_form = misses[min(miss + _MISS_LOOKAHEAD, miss_count - 1)]
        next_row = int(term_ids[next_form])
        if next_row >= 0:
            prefetch_item(known_keys, next_row)
            for axis in range(0, DIMENSIONS, LANE_COUNT):
                prefetch_item(known_vectors, next_row * DIMENSIONS + axis)
        else:
            prefetch_item(slots, find_key_slot(int(form_keys[next_form]), len(slots)))
        form = misses[miss]
        row, start, stop = int(term_ids[form]), int(offsets[form]), int(offsets[form + 1])
        length = _strip_optional_marks(letters, start, stop, word) if row < 0 else 0
        if row == ABSENT and length < stop - start:
            row = find_row(table, hash_letters(word, length * 0, length))
        key = int(known_keys[row] if row >= 0 else form_keys[form])
        term_ids[form] = term = insert_key(key, slots, keys, term_count)
        if term < term_count:
            continue
        term_count += 1
        if row >= 0:
            row_terms[row + 1] = term + 1
            weights[term], flags[term] = known_weights[row], known_flags[row]
            for axis in range(0, DIMENSIONS, LANE_COUNT):
                lanes = load_lanes(known_vectors, row * DIMENSIONS + axis, np.int8)
                store_lanes(vectors, term * DIMENSIONS + axis, lanes)
            continue
        is_numeric = _contains_digit(letters, start, stop)
        weights[term] = NUMBER_WEIGHT if is_numeric else UNKNOWN_WEIGHT
        flags[term] = NUMBER if is_numeric else UNKNOWN
        # A number gets no trigrams, so that 200 is no nearer to 20 than to 17.
        trigram_stop = start if is_numeric else stop
        compute_spelling_vector(key, letters, start, trigram_stop, signs, sign_offsets, vector_sum)
        if len(known_keys) and _is_unspaced_bigram(letters, start, stop):
            weights[term] = _UNSPACED_BIGRAM_WEIGHT
        elif not is_numeric:
            add_subword_vectors(word, length, table, known_flags, known_vectors, vector_sum)
        quantize_vector(vector_sum, vectors, term)
    return term_count


@kernel(_nrt=False)
def _find_cached_terms(
    form_keys: IntArray, table: IntArray, row_terms: IntArray, term_ids: IntArray, misses: IntArray
) -> int:
    """Fill `term_ids` for the rows that have a term. List the other forms, and return their count.

    Those get the result of `find_row` instead. `row_terms[row + 1]` is a term id + 1, or 0.
    """
    miss_count = 0
    for form in range(len(form_keys)):
        next_key = int(form_keys[np.uint64(min(form + _FORM_LOOKAHEAD, len(form_keys) - 1))])
        prefetch_item(table, 2 * find_first_slot(table, next_key))
        row = find_row(table, int(form_keys[form]))
        term = int(row_terms[np.uint64(max(row + 1, 0))]) - 1
        term_ids[form], misses[np.uint64(miss_count)] = term if term >= 0 else row, form
        miss_count += int(term < 0)
    return miss_count


@kernel(_nrt=False)
def _contains_digit(letters: IntArray, start: int, stop: int) -> bool:
    while start < stop and not _ZERO <= letters[start] <= _NINE:
        start += 1
    return start < stop


@kernel(_nrt=False)
def _strip_optional_marks(letters: IntArray, start: int, stop: int, stripped: IntArray) -> int:
    """Copy a word without Arabic vowel marks or stress accents, and return its new length."""
    length = 0
    for index in range(start, min(stop, start + len(stripped))):
        letter = int(letters[index])
        stripped[length] = letter
        length += int(not (0x64B <= letter <= 0x652 or letter == 0x670 or letter == 0x301))
    return length


@kernel(_nrt=False)
def _is_unspaced_bigram(letters: IntArray, start: int, stop: int) -> bool:
    """Return whether the form is two kana or Han characters, which may straddle two words."""
    return stop - start == 2 and 0x3040 <= letters[start] <= 0x9FFF
