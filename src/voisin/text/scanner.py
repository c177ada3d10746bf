"""The kernel that splits code points into tokens, in any script."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from voisin.core.arrays import IntArray
from voisin.core.kernels import kernel
from voisin.text.characters import (
    APOSTROPHE,
    CAPITAL,
    CASE_FOLDS,
    CHARACTER_CLASSES,
    COMBINING,
    DIGIT,
    FOLD_BITS,
    HAN,
    HYPHEN,
    IGNORED,
    LETTER,
    LINE,
    PAUSE,
    STOP,
    SYMBOL,
    to_nfc_code_points,
)
from voisin.text.hashing import finish_hash, hash_letters, start_hash, update_hash

# Token flags. LINE_START implies SENTENCE_START, which implies AFTER_PAUSE.
CAPITALIZED, AFTER_PAUSE, SENTENCE_START, LINE_START = 1, 2, 4, 8
# Language-specific scanner rules.
ELIDES, POSSESSIVE, DECIMAL_COMMA = 1, 2, 4

# Languages in which an apostrophe separates tokens. In others, such as Ukrainian, it is a letter.
_ELIDING = "br ca co de fr fur ga gd ht it lb lij lmo nap nrm oc pcd pms rm sc scn tr vec wa"
_DECIMAL_POINT = "ar bn en fa ga ha he hi ig ja kn ko ml mr ms mt sco sw ta te th tl ur yo zh"
_NEW_SENTENCE = AFTER_PAUSE | SENTENCE_START
_NEW_LINE = _NEW_SENTENCE | LINE_START
# The flags that a separator gives the next token, in four bits for each character class.
_SEPARATOR_FLAGS = AFTER_PAUSE << 4 * PAUSE | _NEW_SENTENCE << 4 * STOP | _NEW_LINE << 4 * LINE
_FOLD_MASK = (1 << FOLD_BITS) - 1
_COMMA, _POINT, _MINUS, _QUOTE, _SPACE, _C, _D, _H, _S, _ZERO = map(ord, ",.-' cdhs0")
_NO_BREAK_SPACE, _THIN_SPACE, _NARROW_SPACE = 0xA0, 0x2009, 0x202F


class ScannedTokens(NamedTuple):
    """One entry per token. The arrays after `keys` are longer than needed."""

    offsets: IntArray  # The index of each text's first token.
    keys: IntArray
    letters: IntArray  # Case-folded, as a ragged array.
    letter_offsets: IntArray
    flags: IntArray
    spans: IntArray  # In the code points of the concatenated texts.


@cache
def get_scanner_rules(lang: str | None) -> int:
    """Return the bit mask of rules for apostrophes and numbers in `lang`."""
    if lang is None:
        return ELIDES | POSSESSIVE
    return (
        ELIDES * (lang in _ELIDING.split())
        | POSSESSIVE * (lang in ("en", "sco", "nl"))
        | DECIMAL_COMMA * (lang not in _DECIMAL_POINT.split())
    )


class Scanner:
    """Splits texts into tokens, on one thread.

    It reuses its buffers, since faulting in new pages would take as long as the scan. A result is
    therefore valid only until the next call.
    """

    def __init__(self) -> None:
        self.capacity = -1  # In code points.
        self._buffers: tuple[IntArray, ...] = ()

    def scan_texts(self, texts: Sequence[str], lang: str | None) -> ScannedTokens:
        """Return the tokens of the NFC form of `texts`."""
        code_points, text_ends = to_nfc_code_points(texts)
        if len(code_points) > self.capacity:
            self._allocate_buffers(len(code_points) * 5 // 4)
        offsets, buffers = np.empty(len(texts) + 1, np.int64), self._buffers
        tables = CHARACTER_CLASSES, CASE_FOLDS, get_scanner_rules(lang)
        token_count = _scan_tokens(code_points, text_ends, *tables, offsets, *buffers)
        return ScannedTokens(offsets, buffers[0][:token_count], *buffers[1:])

    def _allocate_buffers(self, capacity: int) -> None:
        # A Han character starts a unigram and a bigram, and a ligature has up to three letters.
        self.capacity, token_capacity = capacity, 2 * capacity + 1
        self._buffers = (
            np.empty(token_capacity, np.int64),
            np.empty(3 * capacity + 1, np.int32),
            np.empty(token_capacity, np.int64),
            np.empty(token_capacity, np.uint8),
            np.empty((token_capacity, 2), np.int32),
        )


@kernel(_nrt=False)
def _scan_tokens(
    code_points: IntArray,
    text_ends: IntArray,
    classes: IntArray,
    folds: IntArray,
    rules: int,
    offsets: IntArray,
    keys: IntArray,
    letters: IntArray,
    letter_offsets: IntArray,
    flags: IntArray,
    spans: IntArray,
) -> int:
    """Fill the fields of `ScannedTokens`, and return the token count."""
    offsets[0] = letter_offsets[0] = token_count = 0
    # Initialized from a literal, these would make Numba compile each callee a second time.
    letter_count = index = int(letter_offsets[0])
    for text_index in range(len(text_ends)):
        end, token_flags, bigram_end = int(text_ends[text_index]), int(_NEW_LINE), 0
        while index < end:
            start, first_letter = index, letter_count
            character_class = int(classes[np.uint32(code_points[np.uint64(index)])])
            if LETTER <= character_class <= CAPITAL:
                index, letter_count, key = _scan_word(
                    code_points, classes, folds, rules, index, end, letters, letter_count
                )
                stop = index
            elif character_class == DIGIT or (
                character_class == HYPHEN
                and _is_minus_sign(code_points, classes, index, end, token_flags)
            ):
                index, letter_count = _scan_number(
                    code_points, classes, folds, rules, index, end, letters, letter_count
                )
                stop, key = index, hash_letters(letters, first_letter, letter_count)
            elif character_class < LETTER:
                token_flags |= _SEPARATOR_FLAGS >> 4 * character_class & 15
                index += 1
                continue
            else:
                index = stop = _skip_character(code_points, classes, index, end)
                has_bigram = index < end and classes[code_points[index]] == character_class
                if character_class == SYMBOL:
                    pass
                elif not has_bigram:
                    if bigram_end == index:  # The previous bigram includes this character.
                        continue
                elif character_class != HAN:
                    stop = bigram_end = _skip_character(code_points, classes, index, end)
                elif bigram_end != -index:
                    bigram_end, index = -index, start  # Emit the unigram, then scan the bigram.
                else:
                    stop = _skip_character(code_points, classes, index, end)
                for position in range(start, stop):
                    letters[letter_count] = int(folds[code_points[position]]) & _FOLD_MASK
                    letter_count += int(classes[code_points[position]] != IGNORED)
                key = hash_letters(letters, first_letter, letter_count)
            keys[token_count], letter_offsets[token_count + 1] = key, letter_count
            flags[token_count] = token_flags | CAPITALIZED * (character_class == CAPITAL)
            spans[token_count, 0], spans[token_count, 1] = start, stop
            token_count, token_flags = token_count + 1, 0
            # Skipping the usual space here saves an iteration, and a branch to predict.
            index += index < end and code_points[np.uint64(index)] == _SPACE
        offsets[text_index + 1] = token_count
    return token_count


@kernel(_nrt=False, forceinline=True)
def _scan_word(
    code_points: IntArray,
    classes: IntArray,
    folds: IntArray,
    rules: int,
    index: int,
    end: int,
    letters: IntArray,
    letter_count: int,
) -> tuple[int, int, int]:
    """Append a case-folded word to `letters`. Return the new index, letter count and its key."""
    start, state = index, start_hash()
    while index < end:
        code_point = np.uint32(code_points[np.uint64(index)])
        character_class, fold = int(classes[code_point]), int(folds[code_point])
        if not COMBINING <= character_class <= DIGIT:
            if character_class == IGNORED:
                index += 1
                continue
            if character_class != APOSTROPHE or index + 1 == end:
                break
            if rules & POSSESSIVE and _is_possessive(code_points, classes, folds, index, end):
                index += 2
                break
            if not _is_inner_apostrophe(code_points, classes, folds, rules, start, index):
                break
            fold = _QUOTE
        while fold > _FOLD_MASK:  # A ligature folds to several letters.
            letter = fold & _FOLD_MASK
            letters[np.uint64(letter_count)], state = letter, update_hash(state, letter)
            letter_count += 1
            fold >>= FOLD_BITS
        letters[np.uint64(letter_count)], state = fold, update_hash(state, fold)
        index, letter_count = index + 1, letter_count + 1
    return index, letter_count, finish_hash(state)


@kernel(_nrt=False)
def _skip_character(code_points: IntArray, classes: IntArray, index: int, end: int) -> int:
    index += 1
    while index < end and IGNORED <= classes[code_points[index]] <= COMBINING:
        index += 1
    return index


@kernel(_nrt=False)
def _is_possessive(
    code_points: IntArray, classes: IntArray, folds: IntArray, index: int, end: int
) -> bool:
    return folds[code_points[index + 1]] == _S and (
        index + 2 == end or classes[code_points[index + 2]] < COMBINING
    )


@kernel(_nrt=False)
def _is_inner_apostrophe(
    code_points: IntArray, classes: IntArray, folds: IntArray, rules: int, start: int, index: int
) -> bool:
    """Return whether the apostrophe is inside a word: always in c'h and in aujourd'hui."""
    if not LETTER <= classes[code_points[index + 1]] <= CAPITAL:
        return False
    before, after = folds[code_points[index - 1]], folds[code_points[index + 1]]
    if not rules & ELIDES or (rules & POSSESSIVE and index - start > 2):
        return True
    return after == _H and (before == _C or (before == _D and index - start > 1))


@kernel(_nrt=False)
def _is_minus_sign(
    code_points: IntArray, classes: IntArray, index: int, end: int, token_flags: int
) -> bool:
    if index + 1 == end or classes[code_points[index + 1]] != DIGIT:
        return False
    return token_flags == _NEW_LINE or classes[code_points[index - 1]] <= PAUSE


@kernel(_nrt=False)
def _scan_number(
    code_points: IntArray,
    classes: IntArray,
    folds: IntArray,
    rules: int,
    index: int,
    end: int,
    letters: IntArray,
    letter_count: int,
) -> tuple[int, int]:
    """Append a number to `letters`, with a decimal point and no thousands separator."""
    if classes[code_points[index]] == HYPHEN:
        letters[letter_count] = _MINUS
        index, letter_count = index + 1, letter_count + 1
    is_integer_part = code_points[index] != _ZERO
    while True:
        group_start = index
        while index < end and classes[code_points[index]] == DIGIT:
            letters[letter_count] = folds[code_points[index]]
            index, letter_count = index + 1, letter_count + 1
        next_digit_count = 0
        while (
            next_digit_count < 4
            and index + next_digit_count + 1 < end
            and classes[code_points[index + next_digit_count + 1]] == DIGIT
        ):
            next_digit_count += 1
        if next_digit_count == 0:
            return index, letter_count
        separator = code_points[index]
        is_grouping = separator in (_THIN_SPACE, _NARROW_SPACE) or (
            separator in (_POINT, _SPACE, _NO_BREAK_SPACE)
            if rules & DECIMAL_COMMA
            else separator == _COMMA
        )
        is_thousands = is_integer_part and next_digit_count == 3 and index - group_start <= 3
        if not (is_grouping and is_thousands):
            if separator != _POINT and separator != _COMMA:
                return index, letter_count
            letters[letter_count] = _POINT
            is_integer_part, letter_count = False, letter_count + 1
        index += 1
