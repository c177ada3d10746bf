"""Tokenize the cells of records for comparison.

Unlike the prose tokenizer, this one cuts between letters and digits and stores tokens without
separators, so "DSC-W55" and "dscw55" are the same run of letters.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy import polars as pl

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.core.parallel import map_blocks
from voisin.records.listed_words import (
    ATTACHED,
    BRACKETED,
    NUMBER,
    QUALIFIER,
    STOPWORD,
    build_word_table,
)
from voisin.records.values import fold_text, rewrite_rows
from voisin.text.characters import (
    CHARACTER_CLASSES,
    COMBINING,
    DIGIT,
    HAN,
    LETTER,
    SPACE,
    SYMBOL,
    to_code_points,
)
from voisin.text.counts import count_term_ids
from voisin.text.hashing import factorize_keys, hash_strings
from voisin.text.idf import compute_idf

MAX_CELL_TOKENS = 63
MAX_CELL_LENGTH = 400
RECORDS_PER_BLOCK = 8_192
# Document frequencies of a small table are padded with this many typical records.
PRIOR_RECORD_COUNT = 20
BALANCE_SMOOTHING = 2
_REWRITES = {
    r"['’ʼ`]": "",
    r"(\pL)[?\x{fffd}]+(\pL)": "$1$2",  # A letter lost in a change of encoding.
    r"&": " and ",
    r"^a (\pL\pL)": "$1",  # Elsewhere it may be a letter: "vitamin A".
    r"(\w)\++(\s|$)": "$1 plus ",
    r"(\d),(\d{3})\b": "$1$2",
    r"(\d)(\.0+|st|nd|rd|th)\b": "$1",
    r"\b(par?t|partie|parte|teil|vol|volume|tome|book|phase|type|class)(\.? )i\b": "${1}${2}1",
}
# Every cell that a rewrite changes has one of these.
_REWRITTEN_PATTERN = r"['’ʼ`?\x{fffd}&+]|\d(,\d|\.0|st|nd|rd|th)| i(?-u:\b)|^a "


class CellTokens(NamedTuple):
    """The tokens of a grid of cells. Cell `slot` of record `i` is `i * slot_count + slot`."""

    letters: IntArray  # The tokens' characters, end to end.
    letter_offsets: IntArray  # By token.
    term_ids: IntArray  # By token.
    flags: IntArray  # By token: the bits of `listed_words`.
    cell_offsets: IntArray  # The first token of each cell.
    idf: FloatArray  # By term, from 0 to 1, multiplied by its balance.
    balance: FloatArray  # By term: near 0 if it is frequent in one table only, and up to 1.
    contrast_ids: IntArray  # By term, as in `WordTable`.
    term_keys: IntArray  # By term: the hash of its letters.
    slot_count: int


def tokenize_cells(columns: Sequence[pl.Series], left_count: int) -> CellTokens:
    """Tokenize one series for each slot. The first `left_count` records are the left table."""
    slot_count, record_count = len(columns), len(columns[0])

    def tokenize_block(start: int, stop: int) -> tuple[IntArray, ...]:
        cells = pl.concat([column[start:stop] for column in columns])
        cells = fold_text(cells.fill_null("").str.slice(0, MAX_CELL_LENGTH))
        cells = rewrite_rows(cells, cells.str.contains(_REWRITTEN_PATTERN), _apply_rewrites)
        cells = cells.gather(np.arange(len(cells)).reshape(slot_count, -1).T.ravel())
        ends = cells.str.len_chars().to_numpy().cumsum(dtype=np.int64)
        points = to_code_points(cells.str.join().item())
        letters, offsets, flags, cell_sizes = _scan_cells(points, ends, CHARACTER_CLASSES)
        keys = hash_strings(letters, offsets)
        return letters.astype(np.uint16), np.diff(offsets).astype(np.int32), keys, flags, cell_sizes

    blocks = map_blocks(tokenize_block, record_count, RECORDS_PER_BLOCK, "Reading fields")
    letters, lengths, keys, flags, cell_sizes = map(np.concatenate, zip(*blocks, strict=True))
    letter_offsets, cell_offsets = (
        np.concatenate([[0], sizes.cumsum(dtype=np.int64)]) for sizes in (lengths, cell_sizes)
    )
    form_ids, first_tokens = factorize_keys(keys)
    word_table, form_keys = build_word_table(), keys[first_tokens]
    word_indices = word_table.find_words(form_keys)
    form_keys = np.where(word_indices >= 0, word_table.canonical_keys[word_indices], form_keys)
    form_terms, first_forms = factorize_keys(form_keys)
    term_ids = form_terms[form_ids]
    flags |= word_table.flags[word_indices][form_ids]
    term_tokens = first_tokens[first_forms]
    # Zipf's law: short words are the common ones.
    prior_shares = 0.5 ** np.clip(lengths[term_tokens] - 1, 2, 9)
    prior_shares[flags[term_tokens] & STOPWORD > 0] = 0.5
    idf, balance = _weigh_terms(
        term_ids, cell_offsets[::slot_count].copy(), prior_shares, left_count
    )
    return CellTokens(
        letters,
        letter_offsets,
        term_ids,
        flags,
        cell_offsets,
        idf,
        balance,
        word_table.contrast_ids[word_indices[first_forms]],
        form_keys[first_forms],
        slot_count,
    )


def _apply_rewrites(cells: pl.Series) -> pl.Series:
    for pattern, replacement in _REWRITES.items():
        cells = cells.str.replace_all(pattern, replacement)
    return cells


def _weigh_terms(
    term_ids: IntArray, record_offsets: IntArray, prior_shares: FloatArray, left_count: int
) -> tuple[FloatArray, FloatArray]:
    """Return each term's IDF and balance. A term of one table only is that table's boilerplate."""
    _, term_ids, offsets = count_term_ids(term_ids, record_offsets, len(prior_shares))
    side_terms = np.split(term_ids, [offsets[left_count]])
    frequencies = np.array(
        [np.bincount(terms, minlength=len(prior_shares)) for terms in side_terms]
    )
    sizes = np.array([[left_count], [len(offsets) - 1 - left_count]])
    scaled = frequencies * (sizes.min() / np.maximum(sizes, 1)) + BALANCE_SMOOTHING
    balance = np.sqrt(np.minimum(2 * scaled.min(axis=0) / scaled.max(axis=0), 1))
    padded_count = len(offsets) - 1 + PRIOR_RECORD_COUNT
    padded_frequency = frequencies.sum(axis=0) + PRIOR_RECORD_COUNT * prior_shares
    idf = compute_idf(padded_frequency, padded_count, prior_count=2, smoothing=1, base=padded_count)
    return idf * balance, balance


@kernel
def _scan_cells(
    points: IntArray, ends: IntArray, classes: IntArray
) -> tuple[IntArray, IntArray, IntArray, IntArray]:
    """Return the tokens' letters, offsets and flags, and the token count of each cell."""
    letters, offsets = np.empty(len(points), np.int32), np.empty(len(points) + 1, np.int64)
    flags, cell_sizes = np.empty(len(points), np.uint8), np.zeros(len(ends), np.int32)
    letter_count = token_count = 0
    for cell in range(len(ends)):
        context, previous_class, is_attached = 0, -1, False
        for index in range(ends[cell - 1] if cell else 0, ends[cell]):
            point, character_class = points[index], int(classes[points[index]])
            is_decimal_point = (
                previous_class == DIGIT
                and (point == ord(".") or point == ord(","))
                and index + 1 < ends[cell]
                and classes[points[index + 1]] == DIGIT
            )
            if is_decimal_point or (character_class == COMBINING and previous_class >= 0):
                letters[letter_count] = ord(".") if is_decimal_point else point
                letter_count += 1
            elif character_class < LETTER:
                previous_class = -1
                is_attached &= character_class != SPACE and point != ord(",")
                if point == ord("(") or point == ord("["):
                    context, is_attached = context | BRACKETED, False
                elif point == ord(")") or point == ord("]"):
                    context, is_attached = context & ~BRACKETED, False
                elif point == ord(","):
                    context |= QUALIFIER
            else:
                if character_class != previous_class or character_class in (HAN, SYMBOL):
                    if cell_sizes[cell] == MAX_CELL_TOKENS:
                        break
                    offsets[token_count] = letter_count
                    flags[token_count] = (
                        context | ATTACHED * is_attached | NUMBER * (character_class == DIGIT)
                    )
                    token_count += 1
                    cell_sizes[cell] += 1
                elif letter_count - offsets[token_count - 1] == 1 and (
                    letters[letter_count - 1] == ord("0")
                ):
                    letter_count -= 1  # Leading zeros are padding.
                letters[letter_count] = point
                letter_count += 1
                previous_class, is_attached = character_class, True
    offsets[token_count] = letter_count
    return (
        letters[:letter_count],
        offsets[: token_count + 1],
        flags[:token_count].copy(),
        cell_sizes,
    )
