"""Kernels that align the tokens of two cells by spelling: typos, abbreviations and spacing."""

from typing import NamedTuple, Self

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.records.cell_tokens import MAX_CELL_TOKENS, CellTokens
from voisin.records.listed_words import MAX_ALTERNATIVES, NUMBER, STOPWORD

# The similarity given to each kind of inexact match.
RESPACED, ACRONYM, ABBREVIATION, INITIAL = 0.95, 0.8, 0.6, 0.5
MIN_TYPO_SIMILARITY = 0.74
MASK_TABLE_SIZE = 256


class AlignmentBuffers(NamedTuple):
    """One thread's scratch arrays. The kernels count no references, so they cannot allocate."""

    similarities: FloatArray  # A row for each of the two cells, with an item for each token.
    term_marks: IntArray  # By term. Zero between calls.
    masks: IntArray  # Zero between calls.

    @classmethod
    def from_tokens(cls, tokens: CellTokens) -> Self:
        similarities = np.empty((2, MAX_CELL_TOKENS + 1))
        term_marks = np.zeros(len(tokens.idf), np.uint8)
        return cls(similarities, term_marks, np.zeros(MASK_TABLE_SIZE, np.int64))


@kernel(_nrt=False)
def align_cells(
    tokens: CellTokens,
    first_cell: int,
    second_cell: int,
    allows_inexact: bool,
    buffers: AlignmentBuffers,
) -> None:
    """Write each token's similarity to its best counterpart in `buffers.similarities`."""
    similarities, term_marks, masks = buffers
    offsets, term_ids = tokens.cell_offsets, tokens.term_ids
    cells = first_cell, second_cell
    for side in range(2):
        for token in range(offsets[cells[side]], offsets[cells[side] + 1]):
            term_marks[term_ids[token]] |= 1 << side
    for side in range(2):
        start = offsets[cells[side]]
        for token in range(start, offsets[cells[side] + 1]):
            similarities[side, token - start] = term_marks[term_ids[token]] == 3
    for side in range(2):
        for token in range(offsets[cells[side]], offsets[cells[side] + 1]):
            term_marks[term_ids[token]] = 0
    for side in range(2 * allows_inexact):
        _align_inexact(tokens, cells[side], cells[1 - side], side, similarities, masks)


@kernel(_nrt=False)
def _align_inexact(
    tokens: CellTokens,
    cell: int,
    other_cell: int,
    side: int,
    similarities: FloatArray,
    masks: IntArray,
) -> None:
    """Match each unmatched token of `cell` with a token of `other_cell`, or with a run of them."""
    letters, bounds, flags = tokens.letters, tokens.letter_offsets, tokens.flags
    first, other_first = tokens.cell_offsets[cell], tokens.cell_offsets[other_cell]
    other_stop = tokens.cell_offsets[other_cell + 1]
    for token in range(first, tokens.cell_offsets[cell + 1]):
        start, length = bounds[token], bounds[token + 1] - bounds[token]
        if similarities[side, token - first] == 1:
            continue
        for other in range(other_first, other_stop):
            other_start, other_length = bounds[other], bounds[other + 1] - bounds[other]
            is_same_initial = letters[start] == letters[other_start]
            is_near_length = min(length, other_length) >= 4 and abs(length - other_length) <= 2
            if not (is_same_initial or is_near_length):
                continue
            contrast = tokens.contrast_ids[tokens.term_ids[token]]
            other_contrast = tokens.contrast_ids[tokens.term_ids[other]]
            is_same_set = contrast // MAX_ALTERNATIVES == other_contrast // MAX_ALTERNATIVES
            if is_same_set and contrast != other_contrast:
                continue  # "Northern" is no typo of "southern".
            similarity, last = 0.0, other
            is_free = similarities[1 - side, other - other_first] < 1
            are_words = not (flags[token] | flags[other]) & NUMBER
            prefix_length = count_common_prefix(
                letters, start, start + length, other_start, bounds[other_stop]
            )
            if prefix_length == length > other_length and (are_words or length > 3):
                while bounds[last + 1] < other_start + length:
                    last += 1
                similarity = RESPACED * (bounds[last + 1] == other_start + length)
            if not similarity and are_words and is_free:
                last = other
                is_plural = length == 3 and letters[other_start + other_length - 1] == ord("s")
                if prefix_length == length == other_length - 1 < 4 and not is_plural:
                    similarity = 0.0  # Short codes such as "AA" and "AAA".
                elif prefix_length == length < other_length:
                    similarity = ABBREVIATION + 0.35 * length / other_length
                    similarity = INITIAL if length == 1 else similarity
                elif is_near_length or (1 < length < other_length and length <= 6):
                    common = compute_lcs_length(
                        letters, start, length, other_start, other_length, masks
                    )
                    ratio = 2 * common / (length + other_length)
                    # Two added letters at the start are a prefix: "unsalted", "inorganic".
                    has_prefix = abs(length - other_length) == 2 and not is_same_initial
                    if is_near_length and ratio >= MIN_TYPO_SIMILARITY and not has_prefix:
                        similarity = 0.97 * ratio
                    elif common == length and is_same_initial:
                        similarity = ABBREVIATION
            if not similarity and are_words and is_same_initial and 1 < length <= 8:
                letter_count, last = 1, other
                while letter_count < length and last + 1 < other_stop:
                    last += 1
                    if letters[bounds[last]] == letters[start + letter_count]:
                        letter_count += 1
                    elif not flags[last] & STOPWORD:
                        break
                similarity = ACRONYM * (letter_count == length and (is_free or length > 2))
            if similarity:
                index = token - first
                similarities[side, index] = max(similarities[side, index], similarity)
                for index in range(other - other_first, last + 1 - other_first):
                    similarities[1 - side, index] = max(similarities[1 - side, index], similarity)


@kernel(_nrt=False, forceinline=True)
def count_common_prefix(
    letters: IntArray, start: int, stop: int, other_start: int, other_stop: int
) -> int:
    length, limit = 0, min(stop - start, other_stop - other_start)
    while length < limit and letters[start + length] == letters[other_start + length]:
        length += 1
    return length


@kernel(_nrt=False)
def compute_lcs_length(
    letters: IntArray, start: int, length: int, other_start: int, other_length: int, masks: IntArray
) -> int:
    """Return the length of the longest common subsequence of two runs (Hyyrö 2004).

    Only the first 62 letters of the first run are read, so that its bits fit in one integer.
    """
    length = min(length, 62)
    for index in range(length):
        masks[letters[start + index] % MASK_TABLE_SIZE] |= 1 << index
    unmatched = all_bits = (1 << length) - 1
    for index in range(other_start, other_start + other_length):
        matches = unmatched & masks[letters[index] % MASK_TABLE_SIZE]
        unmatched = ((unmatched + matches) | (unmatched - matches)) & all_bits
    for index in range(length):
        masks[letters[start + index] % MASK_TABLE_SIZE] = 0
    while unmatched:
        unmatched &= unmatched - 1
        length -= 1
    return length


@kernel(_nrt=False)
def compare_cells(
    tokens: CellTokens,
    slot: int,
    allows_inexact: bool,
    left_records: IntArray,
    right_records: IntArray,
    buffers: AlignmentBuffers,
    results: FloatArray,
) -> None:
    """Fill four rows of `results` for the cells in `slot`, and skip a pair with an empty cell.

    The rows are the lower and the higher IDF-weighted coverage of one cell by the other, the
    similarity of their letters (1 if equal), and the share of the shorter that is in the longer.
    """
    offsets, bounds = tokens.cell_offsets, tokens.letter_offsets
    similarities, _, masks = buffers
    for pair in range(len(left_records)):
        left = left_records[pair] * tokens.slot_count + slot
        right = right_records[pair] * tokens.slot_count + slot
        start, other_start = bounds[offsets[left]], bounds[offsets[right]]
        length = bounds[offsets[left + 1]] - start
        other_length = bounds[offsets[right + 1]] - other_start
        if not length or not other_length:
            continue
        prefix_length = count_common_prefix(
            tokens.letters, start, start + length, other_start, other_start + other_length
        )
        if prefix_length == length == other_length:
            for row in range(4):
                results[row, pair] = 1
            continue
        align_cells(tokens, left, right, allows_inexact, buffers)
        results[0, pair], results[1, pair] = 1, 0
        for side in range(2):
            cell, covered, total = right if side else left, 0.0, 1e-9
            for token in range(offsets[cell], offsets[cell + 1]):
                weight = tokens.idf[tokens.term_ids[token]]
                covered += weight * similarities[side, token - offsets[cell]]
                total += weight
            results[0, pair] = min(results[0, pair], covered / total)
            results[1, pair] = max(results[1, pair], covered / total)
        length, other_length = min(length, 62), min(other_length, 62)
        common = compute_lcs_length(tokens.letters, start, length, other_start, other_length, masks)
        results[2, pair] = min(2 * common / (length + other_length), 0.99)
        results[3, pair] = common / min(length, other_length)
