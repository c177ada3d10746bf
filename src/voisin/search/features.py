"""Reranking features: which query terms each candidate contains, where and how often."""

from typing import NamedTuple

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.core.prefetch import prefetch_item
from voisin.retrieval.bm25 import K1, saturate_frequency
from voisin.search.queries import MIN_CANDIDATE_COUNT, WeightedQueries
from voisin.search.searcher import Searcher
from voisin.text.idf import compute_idf

LEXICAL_FEATURES = (
    "term_bm25",  # On lemmas, with a high k1, so that a document's main topic stands out.
    "stem_bm25",
    "form_bm25",  # On the exact forms of the query.
    "first_position",  # Higher if the terms occur early.
    "local_term_bm25",  # With the IDF among the top candidates.
    "local_bigram_bm25",  # The same for bigrams of stems.
)
_TERM, _STEM, _FORM, _FIRST_POSITION, _LAST_PASSAGE, _NEXT_SLOT, _FIRST_BIGRAM = range(7)
_TERM_K1, _POSITION_SCALE = 6.0, 15.0
# Weights in a passage's score: of a match on the stem alone, and of a repeated match.
_STEM_MATCH_WEIGHT, _REPEAT_WEIGHT = 0.4, 0.05
# Tokens are first filtered by groups of 2^5 consecutive form ids, whose flags fit the L1 cache.
_FORM_GROUP_BITS = 5
_PREFETCHED_TOKENS = 256
# Indexed by document frequency among the top candidates.
_LOCAL_IDF = compute_idf(
    np.maximum(np.arange(MIN_CANDIDATE_COUNT + 1), 1),
    MIN_CANDIDATE_COUNT,
    prior_count=1,
    smoothing=0.5,
)

type _ArrayTuple = tuple[np.ndarray, ...]


class _Matches(NamedTuple):
    """What the segments report for a block of queries. The last axis is the candidate's rank."""

    features: FloatArray  # One row for each query and lexical feature.
    passage_ranks: IntArray  # One row for each query.
    term_scores: FloatArray  # Saturated frequencies, with one row for each query term.
    bigram_scores: FloatArray  # The same, for the bigram that ends at each query token.


def compute_lexical_features(
    queries: WeightedQueries, start: int, candidates: IntArray, searcher: Searcher
) -> tuple[FloatArray, IntArray]:
    """Return features of shape (queries, LEXICAL_FEATURES, candidates), and the best passages.

    `candidates` has a row of global document ids for each query from `start` on. A passage is given
    by its rank in the document, or -1 if the document contains no stem of the query.
    """
    terms, (query_count, width) = queries.terms, candidates.shape
    offsets = terms.offsets[start : start + query_count + 1]
    token_offsets = terms.token_offsets[start : start + query_count + 1]
    matches = _Matches(
        np.zeros((query_count, len(LEXICAL_FEATURES), width), np.float32),
        np.full(candidates.shape, -1, np.int64),
        np.zeros((offsets[-1] - offsets[0], width), np.float32),
        np.zeros((token_offsets[-1] - token_offsets[0], width), np.float32),
    )
    entries = terms.form_keys, queries.term_weights, queries.stem_weights
    for segment, ids in zip(searcher.segments, queries.segment_ids, strict=True):
        index, local_ids = segment.index, candidates - segment.first_id
        members = local_ids[(local_ids >= 0) & (local_ids < len(index))]
        lengths = segment.token_offsets[members + 1] - segment.token_offsets[members]
        _match_segment(
            local_ids,
            (offsets, token_offsets, terms.token_entries),
            (*ids, *entries),
            (
                index.token_form_ids,
                index.passage_offsets,
                index.document_offsets,
                segment.length_norms,
            ),
            (index.form_keys, index.form_term_ids, index.form_stem_ids, index.stem_form_offsets),
            np.zeros(len(index.stem_keys), np.int32),
            np.zeros((len(index.form_keys) >> _FORM_GROUP_BITS) + 1, np.uint8),
            np.empty(lengths.max(initial=0) + 1, np.int64),
            np.zeros((len(matches.term_scores) + query_count, _FIRST_BIGRAM + 1), np.int64),
            np.zeros((len(matches.bigram_scores) + query_count, 3), np.int64),
            tuple(matches),
        )
    _add_local_bm25(matches.term_scores, offsets, matches.features, 4)
    _add_local_bm25(matches.bigram_scores, token_offsets, matches.features, 5)
    return matches.features, matches.passage_ranks


@kernel(_nrt=False)
def _match_segment(
    candidates: IntArray,
    queries: _ArrayTuple,
    entries: _ArrayTuple,
    documents: _ArrayTuple,
    forms: _ArrayTuple,
    stem_slots: IntArray,
    group_flags: IntArray,
    positions: IntArray,
    all_slots: IntArray,
    all_bigrams: IntArray,
    matches: _ArrayTuple,
) -> None:
    """Fill `matches` for the candidates that are in this segment, given by their local ids.

    A slot is a term of one query, numbered from 1. The slots of one stem form a linked list that
    starts at `stem_slots[stem_id]`. The bigrams that end with one slot form another.
    """
    offsets, token_offsets, token_entries = queries
    token_form_ids, passage_offsets, document_offsets, length_norms = documents
    stem_ids, stem_form_offsets = entries[1], forms[3]
    for row in range(len(candidates)):
        for rank in range(candidates.shape[1]):
            document = candidates[row, rank]
            if 0 <= document < len(length_norms):
                start = passage_offsets[document_offsets[document]]
                prefetch_item(length_norms, document)
                prefetch_item(token_form_ids, start)
                prefetch_item(token_form_ids, start + 15)
        first_entry, first_token = offsets[row], token_offsets[row]
        term_row, bigram_row = first_entry - offsets[0], first_token - token_offsets[0]
        slots = all_slots[term_row + row : offsets[row + 1] - offsets[0] + row + 1]
        for slot in range(1, len(slots)):
            stem = stem_ids[first_entry + slot - 1]
            if stem >= 0:
                slots[slot, _NEXT_SLOT], stem_slots[stem] = stem_slots[stem], slot
                _flag_form_groups(group_flags, stem_form_offsets, stem, np.uint8(1))
        # For each bigram: its left slot, the next bigram with the same right slot, and its count.
        bigrams = all_bigrams[
            bigram_row + row : token_offsets[row + 1] - token_offsets[0] + row + 1
        ]
        for bigram in range(1, len(bigrams) - 1):
            left = stem_ids[token_entries[first_token + bigram - 1]]
            right = stem_ids[token_entries[first_token + bigram]]
            if left >= 0 and right >= 0:
                right_slot = stem_slots[right]
                bigrams[bigram, 0], bigrams[bigram, 1] = (
                    stem_slots[left],
                    slots[right_slot, _FIRST_BIGRAM],
                )
                slots[right_slot, _FIRST_BIGRAM] = bigram
        output_rows = row, term_row, bigram_row
        query = first_entry, slots, bigrams, stem_slots, group_flags
        _match_query(
            candidates[row], query, entries, documents, forms, positions, matches, output_rows
        )
        for entry in range(first_entry, offsets[row + 1]):
            stem = stem_ids[entry]
            if stem >= 0:
                stem_slots[stem] = 0
                _flag_form_groups(group_flags, stem_form_offsets, stem, np.uint8(0))


@kernel(_nrt=False)
def _flag_form_groups(
    flags: IntArray, stem_form_offsets: IntArray, stem: int, flag: np.uint8
) -> None:
    last_group = stem_form_offsets[stem + 1] - 1 >> _FORM_GROUP_BITS
    for group in range(stem_form_offsets[stem] >> _FORM_GROUP_BITS, last_group + 1):
        flags[group] = flag


@kernel(_nrt=False)
def _match_query(
    candidates: IntArray,
    query: tuple[int, IntArray, IntArray, IntArray, IntArray],
    entries: _ArrayTuple,
    documents: _ArrayTuple,
    forms: _ArrayTuple,
    positions: IntArray,
    matches: _ArrayTuple,
    output_rows: tuple[int, int, int],
) -> None:
    """Count each slot's term, stem and form in each candidate, and find its best passage."""
    first_entry, slots, bigrams, stem_slots, group_flags = query
    term_ids, _, query_form_keys, weights, stem_weights = entries
    token_form_ids, passage_offsets, document_offsets, length_norms = documents
    form_keys, form_term_ids, form_stem_ids, _ = forms
    features, passage_ranks, term_scores, bigram_scores = matches
    row, term_row, bigram_row = output_rows
    for rank in range(len(candidates)):
        document = candidates[rank]
        if not 0 <= document < len(length_norms):
            continue
        if rank + 1 < len(candidates) and 0 <= candidates[rank + 1] < len(length_norms):
            start = passage_offsets[document_offsets[candidates[rank + 1]]]
            stop = passage_offsets[document_offsets[candidates[rank + 1] + 1]]
            for token in range(start + 31, min(stop, start + _PREFETCHED_TOKENS), 16):
                prefetch_item(token_form_ids, token)
        passage = first_passage = document_offsets[document]
        start, position_count = passage_offsets[passage], 0
        for token in range(start, passage_offsets[document_offsets[document + 1]]):
            positions[np.uint64(position_count)] = token
            group = np.uint32(token_form_ids[np.uint64(token)] >> _FORM_GROUP_BITS)
            position_count += int(group_flags[group])

        score, max_score, previous_slot, previous_token = 0.0, 0.0, np.uint32(0), -2
        for position in range(position_count):
            token = positions[position]
            form = np.uint32(token_form_ids[np.uint64(token)])
            slot = np.uint32(stem_slots[np.uint32(form_stem_ids[form])])
            if not slot:
                continue
            while passage_offsets[passage + 1] <= token:
                passage, score = passage + 1, 0.0
            if token == previous_token + 1:
                bigram = slots[slot, _FIRST_BIGRAM]
                while bigram and bigrams[bigram, 0] != previous_slot:
                    bigram = bigrams[bigram, 1]
                bigrams[bigram, 2] += 1
            previous_slot, previous_token = slot, token
            while slot:
                entry = np.uint64(first_entry + slot - 1)
                is_same_term = form_term_ids[form] == term_ids[entry]
                is_first = is_same_term & (slots[slot, _TERM] == 0)
                slots[slot, _FIRST_POSITION] += is_first * (token - start)
                slots[slot, _TERM] += is_same_term
                slots[slot, _STEM] += 1
                slots[slot, _FORM] += form_keys[form] == query_form_keys[entry]
                factor = (1.0 if is_same_term else _STEM_MATCH_WEIGHT) * (
                    _REPEAT_WEIGHT if slots[slot, _LAST_PASSAGE] == passage + 1 else 1.0
                )
                score += weights[entry] * factor
                slots[slot, _LAST_PASSAGE] = passage + 1
                slot = np.uint32(slots[slot, _NEXT_SLOT])
            if score > max_score:
                passage_ranks[row, rank], max_score = passage - first_passage, score

        norm = np.float64(length_norms[document])
        for i in range(1, len(slots)):
            if slots[i, _STEM]:
                weight, stem_weight = (
                    weights[first_entry + i - 1],
                    stem_weights[first_entry + i - 1],
                )
                earliness = _POSITION_SCALE / (_POSITION_SCALE + slots[i, _FIRST_POSITION])
                features[row, 0, rank] += weight * saturate_frequency(
                    slots[i, _TERM], norm, _TERM_K1
                )
                features[row, 1, rank] += stem_weight * saturate_frequency(
                    slots[i, _STEM], norm, K1
                )
                features[row, 2, rank] += weight * saturate_frequency(slots[i, _FORM], norm, K1)
                features[row, 3, rank] += weight * (slots[i, _TERM] > 0) * earliness
                term_scores[term_row + i - 1, rank] = saturate_frequency(slots[i, _TERM], norm, K1)
                for column in range(_NEXT_SLOT):
                    slots[i, column] = 0
        for i in range(1, len(bigrams) - 1):
            if bigrams[i, 2]:
                bigram_scores[bigram_row + i, rank] = saturate_frequency(bigrams[i, 2], norm, K1)
                bigrams[i, 2] = 0


@kernel(_nrt=False)
def _add_local_bm25(
    scores: FloatArray, offsets: IntArray, features: FloatArray, feature: int
) -> None:
    """Sum each query's rows of `scores`, weighted by their IDF among the top candidates."""
    for row in range(len(features)):
        for entry in range(offsets[row] - offsets[0], offsets[row + 1] - offsets[0]):
            document_frequency = 0
            for rank in range(min(MIN_CANDIDATE_COUNT, scores.shape[1])):
                document_frequency += scores[entry, rank] > 0
            idf = np.float32(_LOCAL_IDF[document_frequency])
            for rank in range(scores.shape[1]):
                features[row, feature, rank] += idf * scores[entry, rank]
