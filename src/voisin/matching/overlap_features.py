"""Lexical overlap features between a short text and a long one, for one term type."""

from math import log
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.retrieval.bm25 import (
    K1,
    build_document_matrix,
    compute_length_norms,
    saturate_frequency,
)
from voisin.text.counts import TermCounts
from voisin.text.idf import compute_idf

FEATURE_COUNT = 14
# Some of the rows. SHARED_ROW is the share of the short text's weight that the long text has.
COSINE_ROW, SHARED_ROW, BM25_ROW, LIKELIHOOD_ROW = 0, 1, 3, 6
# Document frequencies of a small collection are padded with this many typical texts.
PRIOR_TEXT_COUNT = 20
# A term's position weight halves if this many distinct terms precede its first occurrence.
POSITION_HALF_LIFE = 15
BM25_B = 0.75

# The columns of `term_weights`. A term's recurrence estimates the probability that it is in the
# long text of a pair if it is in the short one, and its summary rate estimates the reverse.
_IDF, _INVERSE_PROBABILITY, _RECURRENCE, _ABSENCE_COST, _SUMMARY_RATE = range(5)
# The columns of `totals`: sums over a text's terms.
_LENGTH, _WEIGHT_SUM, _NORM, _KEYWORD_SUM = range(4)
_MAX_PRODUCT = 1e200  # Ratios are multiplied up to this, which saves a logarithm for each.
_FREQUENCIES = np.arange(256)
# Indexed by term frequency: its sublinear weight, and how likely the term is to be a keyword.
_FREQUENCY_WEIGHTS = np.column_stack(
    [1 + np.log(np.maximum(_FREQUENCIES, 1)), (_FREQUENCIES / (_FREQUENCIES + 2)) ** 2]
).astype(np.float32)


class OverlapFeatures(NamedTuple):
    """Each text's terms in order of first occurrence, with term and text weights."""

    counts: IntArray
    term_ids: IntArray
    offsets: IntArray
    term_weights: FloatArray
    totals: FloatArray
    length_norms: FloatArray

    @classmethod
    def from_counts(cls, counts: TermCounts, prior_shares: FloatArray, long_texts: slice) -> Self:
        """`prior_shares` is the expected share of texts that contain each term.

        The IDF is computed on `long_texts` alone, since a term must discriminate among those.
        """
        start, stop = counts.offsets[long_texts.start], counts.offsets[long_texts.stop]
        frequencies = np.zeros((len(prior_shares), 3), np.int32)
        _count_document_frequencies(*counts[:2], start, stop, frequencies)
        padded_frequency = frequencies[:, 0].astype(np.float32) + PRIOR_TEXT_COUNT * prior_shares
        padded_count = long_texts.stop - long_texts.start + PRIOR_TEXT_COUNT
        term_weights = np.empty((len(prior_shares), 5), np.float32)
        term_weights[:, _IDF] = compute_idf(
            padded_frequency, padded_count, prior_count=2, smoothing=1, base=padded_count
        )
        term_weights[:, _INVERSE_PROBABILITY] = (
            np.float32(stop - start + 50 * PRIOR_TEXT_COUNT) / padded_frequency
        )
        _fill_recurrences(frequencies, int(stop - start), term_weights)
        totals = np.empty((len(counts.offsets) - 1, 4), np.float32)
        _compute_text_totals(*counts, term_weights, _FREQUENCY_WEIGHTS, totals)
        mean_length = float(totals[long_texts, _LENGTH].mean()) + 1e-3
        length_norms = compute_length_norms(totals[:, _LENGTH], mean_length, BM25_B)
        return cls(*counts, term_weights, totals, length_norms)

    def build_bm25_rows(self, texts: IntArray, are_long: bool, weight: float) -> csr_array:
        """Return document rows for long texts, else query rows that sum to `weight`."""
        counts = TermCounts(self.counts, self.term_ids, self.offsets)
        term_count = len(self.term_weights)
        if are_long:
            return build_document_matrix(counts, self.length_norms, term_count, texts)
        sizes = np.diff(self.offsets)[texts]
        offsets = np.cumulative_sum(sizes, include_initial=True)
        entries = np.arange(offsets[-1]) + np.repeat(self.offsets[texts] - offsets[:-1], sizes)
        term_ids = self.term_ids[entries]
        weights = _FREQUENCY_WEIGHTS[np.minimum(self.counts[entries], 255), 0]
        weights *= self.term_weights[term_ids, _IDF]
        weights *= weight / np.repeat(self.totals[texts, _WEIGHT_SUM], sizes)
        return csr_array((weights, term_ids, offsets.astype(np.int32)), (len(texts), term_count))

    def fill_features(self, short: IntArray, long: IntArray, features: FloatArray) -> None:
        """Fill FEATURE_COUNT rows of `features`. It is fastest when pairs are sorted by `long`."""
        ranks = np.zeros(len(self.term_weights), np.uint16)
        _fill_overlap_features(*self, _FREQUENCY_WEIGHTS, short, long, features, ranks)
        np.sqrt(features[:6], out=features[:6])
        features[6:12] += 1
        np.log(features[6:12], out=features[6:12])  # Several times as fast as log1p.


@kernel(_nrt=False)
def _count_document_frequencies(
    counts: IntArray, term_ids: IntArray, start: int, stop: int, frequencies: IntArray
) -> None:
    """Count each term's long texts, long texts that repeat it, and short texts.

    The entries from `start` to `stop` are those of the long texts.
    """
    for entry in range(len(term_ids)):
        term = np.uint32(term_ids[entry])
        if start <= entry < stop:
            frequencies[term, 0] += 1
            frequencies[term, 1] += counts[entry] > 1
        else:
            frequencies[term, 2] += 1


def _fill_recurrences(frequencies: IntArray, entry_count: int, term_weights: FloatArray) -> None:
    """A term that is repeated within texts is topical, so it should recur in a partner.

    This is the adaptation of Church (2000), smoothed toward the mean of the long texts' entries.
    """
    repeat_share = (int(frequencies[:, 1].sum()) + 0.1) / (entry_count + 1)
    in_long, repeated, in_short = frequencies.T.astype(np.float32, order="C")
    recurrence = (repeated + 2 * repeat_share) / (in_long + 2) * (in_long > 0)
    recurrence *= np.minimum(1, (in_long + 1) / np.maximum(in_short, 1))
    idf = term_weights[:, _IDF]
    term_weights[:, _RECURRENCE] = recurrence * idf
    term_weights[:, _ABSENCE_COST] = -np.log(1 - 0.9 * recurrence)
    term_weights[:, _SUMMARY_RATE] = np.minimum(1, in_short / np.maximum(in_long, 1)) * idf


@kernel(_nrt=False)
def _compute_text_totals(
    counts: IntArray,
    term_ids: IntArray,
    offsets: IntArray,
    term_weights: FloatArray,
    frequency_weights: FloatArray,
    totals: FloatArray,
) -> None:
    for text in range(len(totals)):
        length = weight_sum = square_sum = keyword_sum = np.float64(0)
        for entry in range(offsets[text], offsets[text + 1]):
            term, frequency = np.uint32(term_ids[entry]), np.uint32(min(counts[entry], 255))
            weight = term_weights[term, _IDF] * frequency_weights[frequency, 0]
            length += counts[entry]
            weight_sum += weight
            square_sum += weight * weight
            keyword_sum += term_weights[term, _SUMMARY_RATE] * frequency_weights[frequency, 1]
        totals[text, _LENGTH], totals[text, _WEIGHT_SUM] = length, weight_sum
        totals[text, _NORM], totals[text, _KEYWORD_SUM] = np.sqrt(square_sum), keyword_sum


@kernel(_nrt=False)
def _fill_overlap_features(
    counts: IntArray,
    term_ids: IntArray,
    offsets: IntArray,
    term_weights: FloatArray,
    totals: FloatArray,
    length_norms: FloatArray,
    frequency_weights: FloatArray,
    short: IntArray,
    long: IntArray,
    features: FloatArray,
    ranks: IntArray,
) -> None:
    zero = np.float64(0)  # When interpreted, a Python float would not widen a float32.
    for pair in range(len(short)):
        short_text, long_text = short[pair], long[pair]
        start = offsets[long_text]
        stop = min(offsets[long_text + 1], start + 65_535)
        if pair == 0 or long[pair - 1] != long_text:
            for entry in range(start, stop):
                ranks[np.uint32(term_ids[np.uint64(entry)])] = entry - start + 1
        length, length_norm = zero + totals[long_text, _LENGTH], zero + length_norms[long_text]
        product = shared = covered = bm25 = position_score = likelihood_ratio = zero
        max_idf = absence_cost = max_absence = shared_keywords = shared_recurrence = zero
        ratio_product = zero + 1
        for entry in range(offsets[short_text], offsets[short_text + 1]):
            term = np.uint32(term_ids[np.uint64(entry)])
            rank = int(ranks[term])
            if not rank:
                absence_cost += term_weights[term, _ABSENCE_COST]
                max_absence = max(max_absence, term_weights[term, _RECURRENCE])
                continue
            term_frequency, idf = counts[np.uint64(start + rank - 1)], term_weights[term, _IDF]
            frequency = np.uint32(min(term_frequency, 255))
            short_weight = np.float64(
                idf * frequency_weights[np.uint32(min(counts[entry], 255)), 0]
            )
            long_weight = idf * frequency_weights[frequency, 0]
            product += short_weight * long_weight
            shared += short_weight
            covered += long_weight
            bm25 += short_weight * saturate_frequency(term_frequency, length_norm, K1)
            position_score += short_weight * POSITION_HALF_LIFE / (POSITION_HALF_LIFE - 1 + rank)
            ratio_product *= 1 + term_frequency / length * term_weights[term, _INVERSE_PROBABILITY]
            if ratio_product > _MAX_PRODUCT:
                likelihood_ratio, ratio_product = likelihood_ratio + log(ratio_product), zero + 1
            max_idf = max(max_idf, idf)
            shared_keywords += term_weights[term, _SUMMARY_RATE] * frequency_weights[frequency, 1]
            shared_recurrence += term_weights[term, _RECURRENCE] * frequency_weights[frequency, 0]
        likelihood_ratio += log(ratio_product)
        weight_sum = np.float64(totals[short_text, _WEIGHT_SUM]) + 1e-9
        long_weight_sum = np.float64(totals[long_text, _WEIGHT_SUM]) + 1e-9
        norm_product = np.float64(totals[short_text, _NORM] * totals[long_text, _NORM])
        features[0, pair] = product / (norm_product + 1e-9)
        features[1, pair] = shared / weight_sum
        features[2, pair] = covered / long_weight_sum
        features[3, pair] = bm25 / weight_sum
        features[4, pair] = position_score / weight_sum
        features[5, pair] = likelihood_ratio / max(offsets[short_text + 1] - offsets[short_text], 1)
        features[6, pair] = likelihood_ratio
        features[7, pair] = 4 * max(weight_sum - shared, 0.0)
        features[8, pair] = 4 * max(long_weight_sum - covered, 0.0)
        features[9, pair] = absence_cost
        features[10, pair] = max(totals[long_text, _KEYWORD_SUM] - shared_keywords, 0.0)
        features[11, pair] = shared_recurrence
        features[12, pair] = max_idf
        features[13, pair] = max_absence
        if pair + 1 == len(short) or long[pair + 1] != long_text:
            for entry in range(start, stop):
                ranks[np.uint32(term_ids[np.uint64(entry)])] = 0
