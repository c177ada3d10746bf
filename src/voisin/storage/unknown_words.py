"""The vectors of out-of-vocabulary words.

Such a vector is a hash of the word's spelling, plus the vectors of the known words that it
contains: a stem, the parts of a compound, or the host of an Arabic clitic.
"""

import hashlib

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.core.lanes import (
    LANE_COUNT,
    create_zero_lanes,
    load_lanes,
    round_lanes,
    store_lanes,
    sum_lanes,
)
from voisin.core.prefetch import prefetch_item
from voisin.storage.lexicon import DIMENSIONS, NEGATION, NUMBER, STOPWORD, VECTOR_LENGTH
from voisin.storage.spelling_table import ABSENT, find_first_slot, find_row
from voisin.text.hashing import finish_hash, hash_letters, start_hash, update_hash

MIN_STEM_LENGTH = 4
MAX_SUFFIX_LENGTH = 5
MAX_COMPOUND_LENGTH = 40
_MAX_LINKING_LENGTH = 2  # The "s" of "Arbeitszimmer", the "en" of "Studentenheim".
_MAX_CLITIC_LENGTH = 4
# The norm of a subword that spans the whole word, where the spelling vector has norm 1.
_SUBWORD_WEIGHT = 2.4

# Any 256 consecutive signs form a vector that is nearly orthogonal to the others. Stored vectors
# include sums of these, so the table must never change.
_SIGN_OFFSET_COUNT = 1 << 16
_BITS = hashlib.shake_128(b"voisin").digest((_SIGN_OFFSET_COUNT + DIMENSIONS) // 8)
SIGNS = np.unpackbits(np.frombuffer(_BITS, np.uint8)).astype(np.int8) * 2 - 1
# Signs are summed with these weights. Subword weights are rounded down to 1 / _SIGN_UNIT.
_SIGN_UNIT, _WORD_WEIGHT, _TRIGRAM_WEIGHT = 256, 3, 4
MAX_SPELLING_LENGTH = 1000

# Arabic conjunctions, prepositions, the article and the future marker attach to the next word.
_CLITIC_LETTERS = tuple(map(ord, "وفبلكاس"))


@kernel(_nrt=False)
def compute_spelling_vector(
    key: int,
    letters: IntArray,
    start: int,
    stop: int,
    signs: IntArray,
    sign_offsets: IntArray,
    vector_sum: FloatArray,
) -> None:
    """Set `vector_sum` to the signs of `key` and of each trigram of `letters[start:stop]`."""
    trigram_count = min(stop - start, MAX_SPELLING_LENGTH)
    for index in range(trigram_count):
        middle = start + index
        trigram_key = hash_letters(letters, max(start, middle - 1), min(stop, middle + 2))
        sign_offsets[index] = (trigram_key >> 20 * (index == 0)) % _SIGN_OFFSET_COUNT
    for axis in range(0, DIMENSIONS, LANE_COUNT):
        total = create_zero_lanes(np.int16)
        for index in range(trigram_count):
            total += load_lanes(signs, int(sign_offsets[index]) + axis, np.int16)
        word_signs = load_lanes(signs, key % _SIGN_OFFSET_COUNT + axis, np.int16)
        word_signs += load_lanes(signs, (key >> 20) % _SIGN_OFFSET_COUNT + axis, np.int16)
        total = total * np.int16(_TRIGRAM_WEIGHT) + word_signs * np.int16(_WORD_WEIGHT)
        store_lanes(vector_sum, axis, total)


@kernel(_nrt=False)
def add_subword_vectors(
    word: IntArray,
    length: int,
    table: IntArray,
    flags: IntArray,
    vectors: IntArray,
    vector_sum: FloatArray,
) -> None:
    """Add to `vector_sum` the known parts of `word[:length]`, each weighted by its length."""
    if not 0 < length <= MAX_COMPOUND_LENGTH:
        return
    state = start_hash()
    for index in range(length):  # These loads overlap, whereas those of `_split_word` would not.
        state = update_hash(state, int(word[index]))
        prefetch_item(table, 2 * find_first_slot(table, finish_hash(state)))
    first_row, first_length, second_row, second_length = _split_word(word, length, table, flags)
    if first_row < 0:
        return
    spelling_norm = _compute_norm(vector_sum)
    for row, part_length in ((first_row, first_length), (second_row, second_length)):
        weight = int(_SUBWORD_WEIGHT * part_length * spelling_norm / (length * VECTOR_LENGTH))
        for axis in range(0, DIMENSIONS if row >= 0 else 0, LANE_COUNT):
            part = load_lanes(vectors, row * DIMENSIONS + axis, np.float64) * (weight / _SIGN_UNIT)
            store_lanes(vector_sum, axis, load_lanes(vector_sum, axis, np.float64) + part)


@kernel(_nrt=False)
def quantize_vector(vector_sum: FloatArray, vectors: IntArray, row: int) -> None:
    """Write `vector_sum`, scaled to VECTOR_LENGTH, to `vectors[row]`."""
    scale = VECTOR_LENGTH / _compute_norm(vector_sum) * _SIGN_UNIT
    for axis in range(0, DIMENSIONS, LANE_COUNT):
        scaled = load_lanes(vector_sum, axis, np.float64) * scale
        store_lanes(vectors, row * DIMENSIONS + axis, round_lanes(scaled, 127.0))


@kernel(_nrt=False)
def _split_word(
    word: IntArray, length: int, table: IntArray, flags: IntArray
) -> tuple[int, int, int, int]:
    """Return the row (or -1) and the length of each of at most two known parts of `word[:length]`.

    A known ending counts only after a known word or a clitic. Otherwise "unvaccinated" would
    take the vector of "vaccinated".
    """
    start = length * 0  # A literal 0 would make Numba compile each callee a second time.
    is_hangul, is_arabic = 0xAC00 <= word[0] <= 0xD7A3, 0x620 <= word[0] <= 0x6FF
    min_length = 1 if is_hangul else MIN_STEM_LENGTH - int(is_arabic)
    stem_row, stem_length = -1, 0
    for split in range(length, min_length - 1, -1):
        row = _find_content_row(word, start, split, table, flags)
        if row < 0:
            continue
        if stem_row < 0 and length - split <= MAX_SUFFIX_LENGTH:
            stem_row, stem_length = row, split
        for head_start in range(
            split, min(split + _MAX_LINKING_LENGTH, length - MIN_STEM_LENGTH) + 1
        ):
            head_row = _find_content_row(word, head_start, length, table, flags)
            if head_row >= 0 and stem_length < length - 2:
                return row, split, head_row, length - head_start
    for host_start in range(1, min(_MAX_CLITIC_LENGTH, length - min_length) + 1):
        if not is_arabic or word[host_start - 1] not in _CLITIC_LETTERS:
            break
        row = _find_content_row(word, host_start, length, table, flags)
        if row >= 0 and length - host_start > stem_length:
            return row, length, -1, 0
    # A Korean stem of one syllable carries the meaning of a word of any length.
    return stem_row, length if is_hangul else stem_length, -1, 0


@kernel(_nrt=False)
def _find_content_row(
    word: IntArray, start: int, stop: int, table: IntArray, flags: IntArray
) -> int:
    row = find_row(table, hash_letters(word, start, stop))
    if row == ABSENT:
        return -1
    row = max(row, ~row)
    return -1 if flags[row] & (STOPWORD | NUMBER | NEGATION) else row


@kernel(_nrt=False)
def _compute_norm(vector_sum: FloatArray) -> float:
    """Return the norm of `vector_sum` × _SIGN_UNIT. Its square is an exact integer."""
    squares = create_zero_lanes(np.float64)
    for axis in range(0, DIMENSIONS, LANE_COUNT):
        lanes = load_lanes(vector_sum, axis, np.float64)
        squares += lanes * lanes
    return np.sqrt(1 + sum_lanes(squares) * (_SIGN_UNIT * _SIGN_UNIT))
