"""Features of the tokens in which two titles differ, which tell a sibling from a restatement.

A restatement reorders, abbreviates and adds. A sibling replaces a number or a word, adds a word
such as "Pro", or extends a code.
"""

from typing import NamedTuple, Self

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.encoders.dot_product import compute_dot_product
from voisin.records.cell_tokens import CellTokens
from voisin.records.listed_words import (
    ATTACHED,
    MAX_ALTERNATIVES,
    NUMBER,
    STOPWORD,
    UNIT,
    VARIANT,
)
from voisin.records.token_alignment import (
    ABBREVIATION,
    INITIAL,
    RESPACED,
)
from voisin.storage.lexicon import DIMENSIONS, VECTOR_LENGTH, Lexicon
from voisin.storage.model import find_bundled_model

# Common misspellings enter the lexicon above this rank.
MAX_CORRECT_RANK = 30_000
UNKNOWN_RANK = 200_000

# Features of one title against the other.
(
    ABSENT_TOKENS, ABSENT_VARIANTS, ABSENT_SUFFIXES, INSERTED_TOKENS, MAX_ABSENT_RARITY,
    MIN_ABSENT_RARITY, SEMANTIC_COVERAGE, SIDE_CONFLICT_COUNT,
) = range(8)  # fmt: skip
# Features of the pair. They follow those of the shorter title, then of the longer.
(
    REPLACED_WORDS, REPLACED_NUMBERS, REPLACED_CONTRASTS, REPLACED_QUANTITIES, SUBSTITUTIONS,
    SIMILAR_WORDS, TWO_SIDED_TOKENS, TWO_SIDED_NUMBERS, MAX_REPLACED_COSINE, CONFLICT_FEATURE_COUNT,
) = range(2 * SIDE_CONFLICT_COUNT, 2 * SIDE_CONFLICT_COUNT + 10)  # fmt: skip


class TermWords(NamedTuple):
    """What a language's bundled model knows about the terms of two tables."""

    ranks: IntArray  # By term: its frequency rank and row in `vectors`, or -1.
    rarities: FloatArray  # By term: from 0 to 1, which is unknown.
    vectors: IntArray

    @classmethod
    def from_tokens(cls, tokens: CellTokens, lexicon: Lexicon) -> Self:
        ranks = lexicon.find_key_rows(tokens.term_keys)
        rarities = np.log(np.where(ranks < 0, UNKNOWN_RANK, ranks + 1)) / np.log(UNKNOWN_RANK)
        return cls(ranks, rarities, np.asarray(lexicon.vectors))


def load_bundled_lexicon(lang: str | None) -> Lexicon:
    """Return the lexicon of `lang`, else of English. No weight is fitted on a user's model."""
    model = find_bundled_model(lang or "en") or find_bundled_model("en")
    return Lexicon.create_empty() if model is None else model.lexicon


@kernel(_nrt=False)
def describe_conflicts(
    tokens: CellTokens,
    words: TermWords,
    cells: tuple[int, int],
    similarities: FloatArray,
    absent_masks: tuple[int, int],
    row: FloatArray,
) -> None:
    """Fill `row` for the titles in `cells`, the shorter first, given their token alignment."""
    for side in range(2):
        first, stop = tokens.cell_offsets[cells[side]], tokens.cell_offsets[cells[side] + 1]
        start, total_weight, number_count = side * SIDE_CONFLICT_COUNT, 1e-9, 0.0
        row[start + MIN_ABSENT_RARITY] = absent_masks[side] != 0
        for token in range(first, stop):
            term, flags = tokens.term_ids[token], tokens.flags[token]
            similarity = similarities[side, token - first]
            if absent_masks[side] >> token - first & 1 and not flags & STOPWORD:
                weight = tokens.balance[term] * tokens.balance[term]
                row[start + ABSENT_TOKENS] += weight
                row[start + ABSENT_VARIANTS] += weight * (flags & VARIANT > 0)
                if flags & ATTACHED and not flags & UNIT and token > first:
                    is_in_code = (flags | tokens.flags[token - 1]) & NUMBER > 0
                    is_after_match = similarities[side, token - first - 1] >= RESPACED
                    row[start + ABSENT_SUFFIXES] += weight * (is_in_code and is_after_match)
                row[start + INSERTED_TOKENS] += weight * _is_inserted(tokens, cells, side, token)
                if flags & NUMBER:
                    number_count += weight
                else:
                    rarity = words.rarities[term]
                    row[start + MAX_ABSENT_RARITY] = max(row[start + MAX_ABSENT_RARITY], rarity)
                    row[start + MIN_ABSENT_RARITY] = min(row[start + MIN_ABSENT_RARITY], rarity)
            if similarity < 1:
                cosine = _compare_token(tokens, words, cells, side, token, similarities, row)
                similarity = max(similarity, cosine)
            row[start + SEMANTIC_COVERAGE] += tokens.idf[term] * similarity
            total_weight += tokens.idf[term]
        row[start + SEMANTIC_COVERAGE] /= total_weight
        row[TWO_SIDED_NUMBERS] = min(row[TWO_SIDED_NUMBERS], number_count) if side else number_count
    row[TWO_SIDED_TOKENS] = min(row[ABSENT_TOKENS], row[SIDE_CONFLICT_COUNT + ABSENT_TOKENS])


@kernel(_nrt=False)
def _is_inserted(tokens: CellTokens, cells: tuple[int, int], side: int, token: int) -> bool:
    """Return whether the two neighbors of `token` are adjacent in the other title."""
    offsets, term_ids = tokens.cell_offsets, tokens.term_ids
    if offsets[cells[side]] < token < offsets[cells[side] + 1] - 1:
        for other in range(offsets[cells[1 - side]], offsets[cells[1 - side] + 1] - 1):
            if (
                term_ids[other] == term_ids[token - 1]
                and term_ids[other + 1] == term_ids[token + 1]
            ):
                return True
    return False


@kernel(_nrt=False)
def _compare_token(
    tokens: CellTokens,
    words: TermWords,
    cells: tuple[int, int],
    side: int,
    token: int,
    similarities: FloatArray,
    row: FloatArray,
) -> float:
    """Return the best cosine of a token with one that is not matched exactly in the other title.

    For a token of the shorter title, also count in `row` how it is replaced.
    """
    offsets, term_ids, flags = tokens.cell_offsets, tokens.term_ids, tokens.flags
    first, stop = offsets[cells[side]], offsets[cells[side] + 1]
    other_first, other_stop = offsets[cells[1 - side]], offsets[cells[1 - side] + 1]
    term, similarity = term_ids[token], similarities[side, token - first]
    previous = term_ids[token - 1] if token > first else -1
    following = term_ids[token + 1] if token + 1 < stop else -1
    rank, is_number, best_cosine = words.ranks[term], flags[token] & NUMBER > 0, 0.0
    length = tokens.letter_offsets[token + 1] - tokens.letter_offsets[token]
    replaces_number = replaces_word = is_contrasted = is_quantity = is_substituted = False
    spelling_conflict = 0.0
    for other in range(other_first, other_stop):
        other_term, other_similarity = term_ids[other], similarities[1 - side, other - other_first]
        if other_similarity == 1 or (flags[token] | flags[other]) & STOPWORD:
            continue
        other_length = tokens.letter_offsets[other + 1] - tokens.letter_offsets[other]
        other_rank, cosine = words.ranks[other_term], 0.0
        if min(rank, other_rank) >= 0 and not (flags[token] | flags[other]) & NUMBER:
            cosine = compute_dot_product(words.vectors, rank, words.vectors, other_rank, DIMENSIONS)
            cosine /= VECTOR_LENGTH**2
            best_cosine = max(best_cosine, cosine)
            is_typo = similarity == other_similarity and ABBREVIATION < similarity < RESPACED
            is_typo &= abs(length - other_length) <= 1
            if is_typo and max(rank, other_rank) < MAX_CORRECT_RANK:
                spelling_conflict = max(spelling_conflict, 1 - cosine)
        if side or max(similarity, other_similarity) >= INITIAL:
            continue
        has_same_previous = previous == (term_ids[other - 1] if other > other_first else -1)
        has_same_following = following == (term_ids[other + 1] if other + 1 < other_stop else -1)
        # A letter may be a numeral, as in "Elizabeth I" and "Elizabeth II".
        is_other_number = flags[other] & NUMBER > 0
        if is_number == is_other_number or (other_length if is_number else length) == 1:
            is_numeric = is_number or is_other_number
            replaces_number |= is_numeric and (has_same_previous or has_same_following)
            replaces_word |= not is_numeric and (has_same_previous or has_same_following)
            is_substituted |= has_same_previous and has_same_following
            is_quantity |= is_number and has_same_following and following >= 0
        contrast, other_contrast = tokens.contrast_ids[term], tokens.contrast_ids[other_term]
        is_contrasted |= (
            contrast != other_contrast
            and contrast // MAX_ALTERNATIVES == other_contrast // MAX_ALTERNATIVES
        )
        row[MAX_REPLACED_COSINE] = max(row[MAX_REPLACED_COSINE], cosine)
    if not side:
        row[REPLACED_NUMBERS] += replaces_number
        row[REPLACED_WORDS] += replaces_word
        row[REPLACED_CONTRASTS] += is_contrasted
        row[REPLACED_QUANTITIES] += is_quantity
        row[SUBSTITUTIONS] += is_substituted
        row[SIMILAR_WORDS] += spelling_conflict
    return best_cosine
