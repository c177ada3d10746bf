"""Features of a pair of records from their main fields, and from their words and codes anywhere."""

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.records.cell_tokens import CellTokens
from voisin.records.listed_words import ATTACHED, BRACKETED, NUMBER, QUALIFIER, STOPWORD
from voisin.records.title_conflicts import CONFLICT_FEATURE_COUNT, TermWords, describe_conflicts
from voisin.records.token_alignment import (
    INITIAL,
    AlignmentBuffers,
    align_cells,
    compute_lcs_length,
    count_common_prefix,
)

# How a slot is read. Slot 0 holds the title. A SKIPPED slot counts as empty.
SKIPPED, WORDS, CODE, LONG_TEXT = range(4)
MIN_CODE_LENGTH = 4

# Features of one record against the other. A token is "missing" if the other title lacks it, and
# "absent" if the whole other record does.
(
    EXACT_COVERAGE, COVERAGE, COVERAGE_ANYWHERE, HEAD_COVERAGE, RECORD_COVERAGE, FIRST_SIMILARITY,
    LAST_SIMILARITY, MAX_ABSENT_WORD_IDF, MAX_ABSENT_NUMBER_IDF, TITLE_CODE_PREFIX,
    FIELD_CODE_PREFIX, TOTAL_IDF, TOKEN_COUNT, ABSENT_IDF, ABSENT_BRACKETED_IDF, ABSENT_WORDS,
    ABSENT_NUMBERS, MISSING_LETTERS, MISSING_STOPWORDS, MISSING_CONTRASTS, TITLE_CODE_FOUND,
    TITLE_CODES_ABSENT, FIELD_CODE_FOUND, FIELD_CODES_ABSENT, SIDE_FEATURE_COUNT,
) = range(25)  # fmt: skip
# Features of the pair. They follow those of the shorter title's record, then of the longer's.
(
    IS_EQUAL, LCS_RATIO, LCS_CONTAINMENT, PREFIX_RATIO, BIGRAM_RATIO, MAX_SHARED_IDF, HAS_NO_TITLE,
    SHARED_IDF, SHARED_NUMBERS, CONFLICT_START,
) = range(2 * SIDE_FEATURE_COUNT, 2 * SIDE_FEATURE_COUNT + 10)  # fmt: skip
TITLE_FEATURE_COUNT = CONFLICT_START + CONFLICT_FEATURE_COUNT


def compute_title_features(
    tokens: CellTokens,
    words: TermWords,
    slot_modes: IntArray,
    left_records: IntArray,
    right_records: IntArray,
) -> tuple[FloatArray, IntArray]:
    """Return a matrix of features × pairs, and each pair's two masks of absent title tokens."""
    features = np.zeros((len(left_records), TITLE_FEATURE_COUNT))
    absent_masks = np.zeros((len(left_records), 2), np.int64)
    buffers = AlignmentBuffers.from_tokens(tokens)
    _fill_title_features(
        tokens, words, slot_modes, left_records, right_records, buffers, features, absent_masks
    )
    features = np.ascontiguousarray(features.T, np.float32)
    for counts in (
        features[TOTAL_IDF:SIDE_FEATURE_COUNT],
        features[SIDE_FEATURE_COUNT + TOTAL_IDF : 2 * SIDE_FEATURE_COUNT],
        features[SHARED_IDF:],
    ):
        np.log1p(counts, out=counts)
    return features, absent_masks


@kernel(_nrt=False)
def _fill_title_features(
    tokens: CellTokens,
    words: TermWords,
    slot_modes: IntArray,
    left_records: IntArray,
    right_records: IntArray,
    buffers: AlignmentBuffers,
    features: FloatArray,
    absent_masks: IntArray,
) -> None:
    offsets, bounds = tokens.cell_offsets, tokens.letter_offsets
    similarities, term_marks, masks = buffers
    for pair in range(len(left_records)):
        short = left_records[pair] * tokens.slot_count
        long = right_records[pair] * tokens.slot_count
        short_length = bounds[offsets[short + 1]] - bounds[offsets[short]]
        is_swapped = short_length > bounds[offsets[long + 1]] - bounds[offsets[long]]
        if is_swapped:
            short, long = long, short
        row = features[pair]
        align_cells(tokens, short, long, True, buffers)
        for side in range(2):
            cell, other_cell = (long, short) if side else (short, long)
            side_row = row[side * SIDE_FEATURE_COUNT :]
            _mark_record_terms(tokens, slot_modes, other_cell, term_marks, 1)
            absent_masks[pair, side ^ is_swapped] = _describe_coverage(
                tokens, slot_modes, cell, other_cell, similarities[side], term_marks, side_row
            )
            _mark_record_terms(tokens, slot_modes, other_cell, term_marks, 0)
            _describe_codes(tokens, slot_modes, cell, other_cell, side_row)
        _describe_pair(tokens, short, long, similarities, masks, row)
        side_masks = absent_masks[pair, int(is_swapped)], absent_masks[pair, 1 - is_swapped]
        conflict_row = row[CONFLICT_START:]
        describe_conflicts(tokens, words, (short, long), similarities, side_masks, conflict_row)


@kernel(_nrt=False)
def _mark_record_terms(
    tokens: CellTokens, slot_modes: IntArray, first_cell: int, term_marks: IntArray, mark: int
) -> None:
    for slot in range(len(slot_modes)):
        if slot_modes[slot] != SKIPPED:
            cell = first_cell + slot
            for token in range(tokens.cell_offsets[cell], tokens.cell_offsets[cell + 1]):
                term_marks[tokens.term_ids[token]] = mark


@kernel(_nrt=False)
def _describe_coverage(
    tokens: CellTokens,
    slot_modes: IntArray,
    cell: int,
    other_cell: int,
    similarities: FloatArray,
    term_marks: IntArray,
    row: FloatArray,
) -> int:
    """Describe how much of a record the other one covers. Return the mask of its absent tokens."""
    offsets, bounds = tokens.cell_offsets, tokens.letter_offsets
    absent_mask, head_total = 0, 1e-9
    for index in range(offsets[cell + 1] - offsets[cell]):
        token, similarity = offsets[cell] + index, similarities[index]
        term, flags = tokens.term_ids[token], tokens.flags[token]
        weight = tokens.idf[term]
        row[TOTAL_IDF] += weight
        row[TOKEN_COUNT] += 1
        row[EXACT_COVERAGE] += weight * (similarity > 0.94)
        row[COVERAGE] += weight * similarity
        row[COVERAGE_ANYWHERE] += weight * max(similarity, term_marks[term])
        if index == 0:
            row[FIRST_SIMILARITY] = max(similarity, 0.9 * term_marks[term])
        if not flags & (BRACKETED | QUALIFIER):
            head_total += weight
            row[HEAD_COVERAGE] += weight * similarity
            row[LAST_SIMILARITY] = similarity
        if similarity >= INITIAL:
            continue
        is_letter = bounds[token + 1] - bounds[token] == 1 and not flags & NUMBER
        row[MISSING_LETTERS] += is_letter
        row[MISSING_STOPWORDS] += flags & STOPWORD > 0
        row[MISSING_CONTRASTS] += tokens.contrast_ids[term] != 0
        if term_marks[term]:
            continue
        absent_mask |= 1 << index
        row[ABSENT_BRACKETED_IDF if flags & BRACKETED else ABSENT_IDF] += weight
        if flags & NUMBER:
            row[ABSENT_NUMBERS] += tokens.balance[term] * tokens.balance[term]
            row[MAX_ABSENT_NUMBER_IDF] = max(row[MAX_ABSENT_NUMBER_IDF], weight)
        elif not is_letter and not flags & STOPWORD:
            row[ABSENT_WORDS] += tokens.balance[term] * tokens.balance[term]
            row[MAX_ABSENT_WORD_IDF] = max(row[MAX_ABSENT_WORD_IDF], weight)
    covered, total = row[COVERAGE_ANYWHERE], row[TOTAL_IDF] + 1e-9
    for feature in (EXACT_COVERAGE, COVERAGE, COVERAGE_ANYWHERE):
        row[feature] /= total
    row[HEAD_COVERAGE] /= head_total
    for slot in range(1, len(slot_modes)):
        if slot_modes[slot] == WORDS or slot_modes[slot] == CODE:
            is_missing = offsets[other_cell + slot] == offsets[other_cell + slot + 1]
            for token in range(offsets[cell + slot], offsets[cell + slot + 1]):
                term = tokens.term_ids[token]
                covered += tokens.idf[term] * term_marks[term]
                total += tokens.idf[term] * (term_marks[term] or not is_missing)
    row[RECORD_COVERAGE] = covered / total
    return absent_mask


@kernel(_nrt=False)
def _describe_codes(
    tokens: CellTokens, slot_modes: IntArray, first_cell: int, other_cell: int, row: FloatArray
) -> None:
    """Search the other record for each code in a record's title and code fields.

    A code is a run of attached tokens. In a title it needs a digit, and is no quantity like "64gb".
    """
    offsets, bounds, flags = tokens.cell_offsets, tokens.letter_offsets, tokens.flags
    for slot in range(len(slot_modes)):
        if slot and slot_modes[slot] != CODE:
            continue
        token, cell_stop = offsets[first_cell + slot], offsets[first_cell + slot + 1]
        is_only_run = True
        while token < cell_stop:
            first, has_number = token, flags[token] & NUMBER > 0
            token += 1
            while token < cell_stop and flags[token] & ATTACHED:
                has_number |= flags[token] & NUMBER > 0
                token += 1
            is_only_run &= token == cell_stop
            length = bounds[token] - bounds[first]
            is_quantity = flags[first] & NUMBER and token - first <= 2
            if is_quantity and not slot and bounds[first + 1] - bounds[first] < 5:
                continue
            if not (slot and is_only_run) and not (has_number and length >= MIN_CODE_LENGTH):
                continue
            share = _find_code(tokens, slot_modes, bounds[first], length, other_cell)
            found = FIELD_CODE_FOUND if slot else TITLE_CODE_FOUND
            prefix = FIELD_CODE_PREFIX if slot else TITLE_CODE_PREFIX
            if share == 1:
                row[found] = max(row[found], min(length, 12))
            else:
                row[FIELD_CODES_ABSENT if slot else TITLE_CODES_ABSENT] += 1
                row[prefix] = max(row[prefix], share)


@kernel(_nrt=False)
def _find_code(
    tokens: CellTokens, slot_modes: IntArray, start: int, length: int, first_cell: int
) -> float:
    """Return 1 if a run of a record's tokens spells the code, else the longest prefix's share."""
    offsets, bounds, letters = tokens.cell_offsets, tokens.letter_offsets, tokens.letters
    longest_prefix = 0
    for slot in range(len(slot_modes)):
        if slot_modes[slot] == SKIPPED:
            continue
        stop = offsets[first_cell + slot + 1]
        for token in range(offsets[first_cell + slot], stop):
            if letters[bounds[token]] != letters[start]:
                continue
            common = count_common_prefix(
                letters, start, start + length, bounds[token], bounds[stop]
            )
            longest_prefix, last = max(longest_prefix, common), token
            while bounds[last] < bounds[token] + common:
                last += 1
            if common == length and bounds[last] == bounds[token] + length:
                return 1.0
    return 0.99 * longest_prefix / length


@kernel(_nrt=False)
def _describe_pair(
    tokens: CellTokens,
    short: int,
    long: int,
    similarities: FloatArray,
    masks: IntArray,
    row: FloatArray,
) -> None:
    """Describe the order of two titles' letters and tokens, and what they share."""
    offsets, bounds, term_ids = tokens.cell_offsets, tokens.letter_offsets, tokens.term_ids
    first, stop = offsets[short], offsets[short + 1]
    other_first, other_stop = offsets[long], offsets[long + 1]
    if first == stop:
        row[HAS_NO_TITLE] = 1
        return
    start, other_start = bounds[first], bounds[other_first]
    length, other_length = bounds[stop] - start, bounds[other_stop] - other_start
    prefix_length = count_common_prefix(
        tokens.letters, start, bounds[stop], other_start, bounds[other_stop]
    )
    row[IS_EQUAL], row[PREFIX_RATIO] = prefix_length == other_length, prefix_length / length
    common = compute_lcs_length(tokens.letters, start, length, other_start, other_length, masks)
    row[LCS_CONTAINMENT] = common / min(length, 62)
    row[LCS_RATIO] = row[LCS_CONTAINMENT] * 2 * length / (length + other_length)
    for token in range(first, stop):
        term, similarity = term_ids[token], similarities[0, token - first]
        is_number = tokens.flags[token] & NUMBER > 0
        row[SHARED_IDF] += tokens.idf[term] * similarity
        row[MAX_SHARED_IDF] = max(row[MAX_SHARED_IDF], tokens.idf[term] * similarity)
        row[SHARED_NUMBERS] += is_number * similarity
        previous = term_ids[token - 1] if token > first else -1
        for other in range(other_first, other_stop):
            has_same_previous = previous == (term_ids[other - 1] if other > other_first else -1)
            if has_same_previous and term_ids[other] == term:
                row[BIGRAM_RATIO] += 1 / (stop - first)
                break
