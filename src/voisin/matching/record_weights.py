"""Self-training: learn from the two tables at hand which differences separate pairs from non-pairs.

As in Fellegi and Sunter's model, an observation weighs log(m / u): its rate among matches over its
rate among non-matches. Matches are the candidate pairs, weighted by their current probability.
Non-matches are each row's best other candidates, since those are what a match must be told from.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.parallel import map_threaded, run_in_background
from voisin.records import title_conflicts as conflicts
from voisin.records import title_features as title
from voisin.records.cell_tokens import CellTokens
from voisin.records.comparer import Comparison
from voisin.records.field_comparison import LEVEL_COUNT

TITLE_PATTERN_COUNT = 4
FEATURE_COUNT = TITLE_PATTERN_COUNT + 14
# Rates are shrunk toward the pooled rate with this many pseudo-observations.
PRIOR_PAIR_COUNT = 8
# One token replaces another only in pairs that lack at most this many tokens on each side.
MAX_REPLACED_TOKENS = 3
MAX_DISCRIMINANT_PAIRS = 20_000


class Observations(NamedTuple):
    """What is counted on some pairs."""

    features: FloatArray  # Features × pairs.
    levels: IntArray  # Title patterns, then compared fields, × pairs. -1 is missing.
    term_pairs: IntArray  # For each title token that the other record lacks, its pair...
    term_keys: IntArray  # ...and twice its term id, plus its side.
    replacement_pairs: IntArray  # For each absent left token × absent right token, the pair...
    replacement_keys: IntArray  # ...and the two term ids.

    @classmethod
    def from_comparison(
        cls, comparison: Comparison, tokens: CellTokens, records: tuple[IntArray, IntArray]
    ) -> Self:
        """`records` has the left and right record numbers of the compared pairs."""
        masks = np.ascontiguousarray(comparison.absent_masks.T)
        bits = np.unpackbits(masks.view(np.uint8), bitorder="little").view(np.bool_)
        title_indices, token_indices = np.divmod(np.flatnonzero(bits), 64)
        cells = np.column_stack(records).ravel()[title_indices] * tokens.slot_count
        terms = tokens.term_ids[tokens.cell_offsets[cells] + token_indices].astype(np.int64)
        counts = np.bitwise_count(masks).astype(np.int64)
        sizes = counts.prod(axis=1) * (counts.max(axis=1) <= MAX_REPLACED_TOKENS)
        replacement_pairs = np.repeat(np.arange(len(sizes)), sizes)
        ranks = np.arange(len(replacement_pairs)) - (sizes.cumsum() - sizes)[replacement_pairs]
        starts = (counts.cumsum().reshape(-1, 2) - counts)[replacement_pairs]
        left_ranks, right_ranks = np.divmod(ranks, counts[replacement_pairs, 1])
        return cls(
            comparison.features,
            np.vstack([_classify_titles(comparison.features), comparison.field_levels]),
            title_indices // 2,
            2 * terms + title_indices % 2,
            replacement_pairs,
            terms[starts[:, 0] + left_ranks] << 32 | terms[starts[:, 1] + right_ranks],
        )

    @classmethod
    def from_blocks(cls, blocks: Sequence[Self]) -> Self:
        """Concatenate the observations of consecutive pairs."""
        starts = np.cumsum([0, *(block.levels.shape[1] for block in blocks[:-1])])
        shifted = map(cls._shift_pairs, blocks, starts, strict=True)
        return cls(*map_threaded(np.hstack, zip(*shifted, strict=True)))

    def select_block(self, start: int, stop: int) -> Self:
        """Return the observations of the pairs from `start` to `stop`."""
        terms, replacements = (
            slice(*np.searchsorted(pairs, [start, stop]))
            for pairs in (self.term_pairs, self.replacement_pairs)
        )
        return type(self)(
            self.features[:, start:stop],
            self.levels[:, start:stop],
            self.term_pairs[terms],
            self.term_keys[terms],
            self.replacement_pairs[replacements],
            self.replacement_keys[replacements],
        )._shift_pairs(-start)

    def _shift_pairs(self, offset: int) -> Self:
        return self._replace(
            term_pairs=self.term_pairs + offset, replacement_pairs=self.replacement_pairs + offset
        )


class KeyCounts(NamedTuple):
    """The weighted number of matches and of non-matches in which each key occurs."""

    keys: IntArray  # Sorted, and followed by one that matches nothing.
    counts: FloatArray  # Shape (2, len(keys)).

    @classmethod
    def from_keys(cls, keys: IntArray, weights: FloatArray) -> Self:
        is_counted = weights.sum(axis=0) > 0.01
        distinct_keys, indices = np.unique(keys[is_counted], return_inverse=True)
        counts = [np.bincount(indices, row[is_counted], len(distinct_keys) + 1) for row in weights]
        return cls(np.append(distinct_keys, -1), np.array(counts, np.float32))

    def get_counts(self, keys: IntArray, own_weights: FloatArray) -> FloatArray:
        """Return the counts of `keys`, without the `own_weights` of the pairs that ask."""
        indices = np.searchsorted(self.keys[:-1], keys)
        counts = self.counts[:, np.where(self.keys[indices] == keys, indices, -1)]
        return np.maximum(counts - own_weights, 0)


class AdaptedWeights(NamedTuple):
    """Counts of observations among the matches (row 0) and the non-matches (row 1)."""

    totals: FloatArray
    level_counts: FloatArray  # Shape (patterns and fields, 2, LEVEL_COUNT).
    term_counts: KeyCounts
    replacement_counts: KeyCounts
    discriminant: FloatArray  # A coefficient for each feature, then the intercept.

    @classmethod
    def from_observations(cls, observations: Observations, weights: FloatArray) -> Self:
        """`weights` has shape (2, pair_count): each pair's weight as a match and as a non-match."""
        with run_in_background(_fit_discriminant, observations.features, weights) as get_result:
            level_counts = [
                [np.bincount(levels + 1, row, LEVEL_COUNT + 1)[1:] for row in weights]
                for levels in observations.levels
            ]
            return cls(
                weights.sum(axis=1),
                np.array(level_counts, np.float32),
                KeyCounts.from_keys(observations.term_keys, weights[:, observations.term_pairs]),
                KeyCounts.from_keys(
                    observations.replacement_keys, weights[:, observations.replacement_pairs]
                ),
                get_result(),
            )

    def compute_features(self, observations: Observations, own_weights: FloatArray) -> FloatArray:
        """Return a matrix of FEATURE_COUNT × pairs. No pair's own weights count as its evidence."""
        pair_count = own_weights.shape[1]
        weights = np.zeros((len(observations.levels) + 1, pair_count), np.float32)
        match_rates = np.zeros_like(weights)
        for row, (levels, counts) in enumerate(
            zip(observations.levels, self.level_counts, strict=True)
        ):
            others = np.maximum(counts[:, levels] - own_weights, 0)
            totals = np.maximum(counts.sum(axis=1, keepdims=True) - own_weights, 0)
            pooled = (others.sum(axis=0) + 1) / (totals.sum(axis=0) + LEVEL_COUNT)
            rates = (others + PRIOR_PAIR_COUNT * pooled) / (totals + PRIOR_PAIR_COUNT)
            weights[row] = np.where(levels < 0, 0, np.log(rates[0] / rates[1]))
            match_rates[row] = np.where(levels < 0, 0, np.log(rates[0] / pooled))
        field_weights = weights[TITLE_PATTERN_COUNT:]

        def sum_by_pair(pairs: IntArray, values: FloatArray) -> FloatArray:
            return np.bincount(pairs, values, pair_count)

        def max_by_pair(pairs: IntArray, values: FloatArray) -> FloatArray:
            maxima = np.zeros(pair_count, np.float32)
            np.maximum.at(maxima, pairs, values.astype(np.float32))
            return maxima

        shares = ((self.totals + 1) / (self.totals + 1).sum())[:, None]
        pairs = observations.term_pairs
        term_counts = self.term_counts.get_counts(observations.term_keys, own_weights[:, pairs])
        term_weights = np.subtract(*np.log(term_counts / shares + 3))
        replacement_pairs = observations.replacement_pairs
        replacement_counts = self.replacement_counts.get_counts(
            observations.replacement_keys, own_weights[:, replacement_pairs]
        )
        replacement_weights = np.subtract(*np.log(replacement_counts / shares + 1))
        rows = [
            *weights[:TITLE_PATTERN_COUNT],
            np.maximum(field_weights, 0).sum(axis=0),
            np.minimum(field_weights, 0).sum(axis=0),
            field_weights.sum(axis=0),
            field_weights.min(axis=0),
            match_rates[TITLE_PATTERN_COUNT:].sum(axis=0),
            sum_by_pair(pairs, np.maximum(term_weights, 0)),
            sum_by_pair(pairs, np.minimum(term_weights, 0)),
            max_by_pair(pairs, -term_weights),
            sum_by_pair(pairs, term_counts[0] / (term_counts[0] + 2)),
            max_by_pair(replacement_pairs, replacement_weights),
            max_by_pair(replacement_pairs, -replacement_weights),
            max_by_pair(replacement_pairs, np.log1p(replacement_counts[0])),
            self.discriminant[:-1] @ observations.features + self.discriminant[-1],
            np.full(pair_count, np.log1p(min(self.totals[0], 100))),
        ]
        return np.arcsinh(np.array(rows, np.float32))


def _fit_discriminant(features: FloatArray, weights: FloatArray) -> FloatArray:
    """Fit Fisher's linear discriminant, with a ridge that keeps it near zero on few pairs."""
    covariance, means = np.zeros((len(features),) * 2), []
    for class_weights in weights:
        rows = np.flatnonzero(class_weights > 0.02)
        rows = rows[:: len(rows) // MAX_DISCRIMINANT_PAIRS + 1]
        sample, shares = features[:, rows].T, class_weights[rows]
        shares = shares / (shares.sum() + 1e-6)
        means.append(shares @ sample)
        centered = (sample - means[-1]) * np.sqrt(shares[:, None])
        covariance += centered.T @ centered / 2
    support = weights.sum(axis=1).min()
    ridge = 0.02 + 10 / (support + 1e-3)
    covariance += ridge * np.eye(len(covariance))
    coefficients = np.linalg.solve(covariance, means[0] - means[1])
    return np.append(coefficients, -coefficients @ (means[0] + means[1]) / 2).astype(np.float32)


def _classify_titles(features: FloatArray) -> IntArray:
    """Return TITLE_PATTERN_COUNT levels for each pair: of coverage, words, numbers and codes."""
    short, long = features, features[title.SIDE_FEATURE_COUNT :]
    pair = features[title.CONFLICT_START :]

    def pack_bits(*rows: FloatArray) -> IntArray:
        return np.packbits(np.array(rows) > 0, axis=0, bitorder="little")[0]

    coverage = np.searchsorted(
        [0.4, 0.6, 0.75, 0.85, 0.93, 0.999],
        short[title.COVERAGE] * 0.6 + long[title.COVERAGE] * 0.4,
    )
    codes = [
        short[feature] + long[feature]
        for feature in (title.FIELD_CODE_FOUND, title.FIELD_CODES_ABSENT, title.TITLE_CODE_FOUND)
    ]
    levels = [
        np.where(features[title.IS_EQUAL] > 0, LEVEL_COUNT - 1, coverage),
        pack_bits(
            short[title.ABSENT_WORDS], long[title.ABSENT_WORDS], pair[conflicts.REPLACED_WORDS]
        ),
        pack_bits(
            short[title.ABSENT_NUMBERS],
            long[title.ABSENT_NUMBERS],
            pair[conflicts.REPLACED_NUMBERS],
        ),
        pack_bits(*codes),
    ]
    return np.where(features[title.HAS_NO_TITLE] > 0, -1, np.array(levels, np.int8)).astype(np.int8)
