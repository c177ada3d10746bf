"""Selection by concept coverage (after Gillick and Favre 2009). A concept is a term or a bigram."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.core.parallel import map_threaded
from voisin.storage.lexicon import STOPWORD
from voisin.summarization.greedy import SentenceGains, select_greedily
from voisin.summarization.sentences import BASE_RELEVANCE, Sentences
from voisin.text.counts import count_term_ids
from voisin.text.hashing import factorize_keys

# These values were tuned on news and reviews together.
UNIGRAM_WEIGHT = 0.3  # Relative to a bigram.
SINGLETON_DISCOUNT = 0.5  # Subtracted from each weight: a single occurrence is rarely central.
LENGTH_OFFSET = 3  # Added to a sentence's word count, which penalizes fragments.

# Concepts are partitioned by their last term, so that threads count them independently. The
# shard count is a power of two, and does not depend on `workers`.
SHARD_COUNT, MIN_SHARDED_TOKENS = 4, 100_000
_LAST_TERM_BITS = 32  # A bigram's key has its first term's id, plus one, above these bits.


class _ConceptShard(NamedTuple):
    concept_ids: IntArray  # Each sentence's distinct concepts, as a ragged array.
    offsets: IntArray
    weights: FloatArray  # By concept id. Set to 0 once the summary covers the concept.


def select_by_coverage(sentences: Sentences, max_words: int) -> SentenceGains:
    """Maximize the weight of covered concepts per word."""
    analysis = sentences.analysis
    is_stopword = analysis.terms.flags & STOPWORD > 0
    is_stopword &= not is_stopword[analysis.form_term_ids].all()
    shard_count = SHARD_COUNT if len(analysis.tokens.form_ids) >= MIN_SHARDED_TOKENS else 1
    map_shards: Any = map_threaded if shard_count > 1 else map
    count_shard = partial(_count_concepts, sentences, is_stopword, shard_count)
    shards = list(map_shards(count_shard, range(shard_count)))
    multipliers = (BASE_RELEVANCE + sentences.relevance) * (1 + sentences.compute_centrality())
    multipliers /= sentences.lengths + LENGTH_OFFSET

    def update_gains(last_selected: int | None) -> FloatArray:
        def update_shard(shard: _ConceptShard) -> FloatArray:
            concept_ids, offsets, weights = shard
            if last_selected is not None:
                weights[concept_ids[offsets[last_selected] : offsets[last_selected + 1]]] = 0
            sums = np.zeros(len(multipliers))
            _sum_weights(concept_ids, offsets, weights, sums)
            return sums

        return multipliers * sum(map_shards(update_shard, shards))

    selected = select_greedily(sentences, max_words, update_gains)
    max_gain = max(selected.values(), default=1.0)
    return {sentence: gain / max_gain for sentence, gain in selected.items()}


def _count_concepts(
    sentences: Sentences, is_stopword: BoolArray, shard_count: int, shard_index: int
) -> _ConceptShard:
    tokens, form_term_ids = sentences.analysis.tokens, sentences.analysis.form_term_ids
    keys, offsets = np.empty(2 * len(tokens.form_ids) + 1, np.int64), np.zeros_like(tokens.offsets)
    token_arrays = tokens.form_ids, tokens.offsets, form_term_ids, is_stopword
    _list_concept_keys(*token_arrays, shard_count - 1, shard_index, keys, offsets)
    ids, first_indices = factorize_keys(keys[: offsets[-1]])
    _, concept_ids, offsets = count_term_ids(ids, offsets, len(first_indices))
    totals = np.zeros((len(first_indices), 4))
    sentence_weights = 1 + sentences.position_weights, BASE_RELEVANCE + sentences.relevance
    _weigh_concepts(concept_ids, offsets, sentences.document_ids, *sentence_weights, totals)
    is_bigram = keys[first_indices] >> _LAST_TERM_BITS > 0
    weights = totals[:, 0] * np.where(is_bigram, 1, UNIGRAM_WEIGHT)
    return _ConceptShard(concept_ids, offsets, weights)


@kernel(_nrt=False)
def _list_concept_keys(
    form_ids: IntArray,
    token_offsets: IntArray,
    form_term_ids: IntArray,
    is_stopword: BoolArray,
    shard_mask: int,
    shard_index: int,
    keys: IntArray,
    key_offsets: IntArray,
) -> None:
    """List one shard's concepts that are not all stopwords, with no branch to mispredict."""
    key_count = 0
    for sentence in range(len(token_offsets) - 1):
        previous_id, follows_content = -1, False
        for token in range(token_offsets[sentence], token_offsets[sentence + 1]):
            term_id = int(form_term_ids[form_ids[token]])
            is_in_shard, is_content = term_id & shard_mask == shard_index, not is_stopword[term_id]
            keys[key_count] = term_id
            key_count += is_in_shard & is_content
            keys[key_count] = previous_id + 1 << _LAST_TERM_BITS | term_id
            key_count += is_in_shard & (previous_id >= 0) & (is_content | follows_content)
            previous_id, follows_content = term_id, is_content
        key_offsets[sentence + 1] = key_count


@kernel(_nrt=False)
def _weigh_concepts(
    concept_ids: IntArray,
    offsets: IntArray,
    document_ids: IntArray,
    position_weights: FloatArray,
    relevance: FloatArray,
    totals: FloatArray,
) -> None:
    """Sum each concept's weight over documents, into column 0 of `totals`.

    A document adds the square root of its occurrences' position weights, which favors concepts
    that many documents share, times their mean relevance. Columns 1 to 3 accumulate those
    weights, their relevance and their count within one document.
    """
    start = 0
    for sentence in range(len(document_ids)):
        for entry in range(offsets[sentence], offsets[sentence + 1]):
            concept = concept_ids[entry]
            totals[concept, 1] += position_weights[sentence]
            totals[concept, 2] += relevance[sentence]
            totals[concept, 3] += 1
        is_last = sentence + 1 == len(document_ids)
        if is_last or document_ids[sentence + 1] != document_ids[sentence]:
            for entry in range(offsets[start], offsets[sentence + 1]):
                concept = concept_ids[entry]
                if totals[concept, 3]:
                    weight = np.sqrt(totals[concept, 1]) - SINGLETON_DISCOUNT
                    totals[concept, 0] += weight * (totals[concept, 2] / totals[concept, 3])
                    totals[concept, 1] = totals[concept, 2] = totals[concept, 3] = 0
            start = sentence + 1


@kernel(_nrt=False)
def _sum_weights(
    concept_ids: IntArray, offsets: IntArray, weights: FloatArray, sums: FloatArray
) -> None:
    for sentence in range(len(sums)):
        total = 0.0
        for entry in range(offsets[sentence], offsets[sentence + 1]):
            total += weights[concept_ids[entry]]
        sums[sentence] = total
