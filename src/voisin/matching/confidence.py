"""The probability that a pair is correct, from its score and its competing candidates.

A fitted network reads each pair's margins over the runners-up on both sides, the belief
propagation messages of the one-to-one constraint, the estimated share of texts that have a
partner, and other statistics of the whole collection.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.parallel import map_blocks, map_threaded
from voisin.matching.beliefs import (
    MAX_LOG_ODDS,
    MAX_OVERLAP,
    MIN_LOG_ODDS,
    NEUTRAL_OVERLAP,
    Beliefs,
)
from voisin.matching.network import Network
from voisin.retrieval.candidates import ScoredPairs

# Keyed by `ProblemShape.has_log_odds`: the default measure's network, and that of any other.
WEIGHT_PATHS = {
    True: Path(__file__).with_name("confidence_default.json"),
    False: Path(__file__).with_name("confidence_other.json"),
}
COMPETITOR_COUNT = 5
# An edge is weighed if it has this probability when nearly all texts have a partner.
MIN_PLAUSIBLE_PROBABILITY = 0.003
# Priors for the score of a runner-up and the scale of the tail, which stabilize small collections.
PRIOR_COSINE_TAIL, PRIOR_LOG_ODDS_TAIL = (0.08, 0.04), (-6.0, 1.5)
MIN_TAIL_SCALE = 0.2
# Competing scores are counted above a pair's own plus these multiples of the tail's scale.
TAIL_OFFSETS = np.array([0.5, -0.5, -1.5, -2.5, -3.5])
# In open matching, a lack of competitors adds at most this to a pair's log-odds.
MAX_OPEN_GAIN = 6.0
PAIRS_PER_BLOCK = 32_768


class Review(NamedTuple):
    """The texts that a reviewer has settled. They have no edges, but inform the statistics."""

    accepted_scores: FloatArray = np.empty(0)
    alone_counts: tuple[int, int] = (0, 0)


class ProblemShape(NamedTuple):
    """The sizes and constraints of a matching problem."""

    left_count: int
    right_count: int
    closed: bool
    reuse: bool
    has_log_odds: bool
    review: Review = Review()


def compute_confidences(
    edges: ScoredPairs, shape: ProblemShape, required_edges: IntArray
) -> FloatArray:
    """Return each edge's probability. An implausible one gets 0 unless in `required_edges`."""
    confidences = np.zeros(len(edges.left))
    if len(confidences):
        competition, network = (
            CompetitionFeatures(edges, shape),
            Network.from_file(WEIGHT_PATHS[shape.has_log_odds]),
        )
        edge_indices = competition.select_plausible_edges(required_edges)

        def score_block(start: int, stop: int) -> FloatArray:
            return network(competition.compute_features(edge_indices[start:stop]))

        log_odds = np.concatenate(
            map_blocks(score_block, len(edge_indices), PAIRS_PER_BLOCK, "Weighing pairs")
        )
        if shape.has_log_odds and not shape.closed:
            log_odds = np.minimum(log_odds, edges.scores[edge_indices] + MAX_OPEN_GAIN)
        confidences[edge_indices] = 0.5 + 0.5 * np.tanh(log_odds / 2)
    return confidences


class CompetitionFeatures:
    """Features of the competition among candidates. Side 0 is the one that `closed` fully pairs."""

    def __init__(self, edges: ScoredPairs, shape: ProblemShape) -> None:
        sizes, alone_count = (shape.left_count, shape.right_count), shape.review.alone_counts[0]
        if sizes[0] > sizes[1] and not shape.reuse:
            edges, sizes, alone_count = (
                edges.swap_sides(),
                sizes[::-1],
                shape.review.alone_counts[1],
            )
        self.text_indices = edges.left.astype(np.int64), edges.right.astype(np.int64)
        self.top_edges = (
            edges.find_top_pairs(sizes[0], COMPETITOR_COUNT + 1),
            edges.swap_sides().find_top_pairs(sizes[1], COMPETITOR_COUNT + 1),
        )
        scores: FloatArray = edges.scores.astype(np.float64)
        has_cosine_range = not shape.has_log_odds and _has_cosine_range(scores)
        # An absolute score is informative only on the scale of a cosine.
        self.cosines = scores.clip(0, 1) if has_cosine_range else np.zeros_like(scores)
        if not shape.has_log_odds:
            unit_scores = (
                scores
                if has_cosine_range
                else 0.8 * (scores - scores.min()) / (np.ptp(scores) or 1)
            )
            scores = _estimate_log_odds(unit_scores, self.top_edges)
        self.log_odds = scores.clip(MIN_LOG_ODDS, MAX_LOG_ODDS)
        self.top_log_odds = [
            np.append(self.log_odds, MIN_LOG_ODDS)[top_edges] for top_edges in self.top_edges
        ]
        # On a new kind of text the log-odds are off in scale, which the tail reveals.
        self.tail_center, tail_scale = _fit_tail(self.log_odds, self.top_edges, PRIOR_LOG_ODDS_TAIL)
        self.tail_scale = max(tail_scale, MIN_TAIL_SCALE)
        self.sorted_top_log_odds = np.sort(self.top_log_odds[0][:, :2].T)
        edges = ScoredPairs(*self.text_indices, self.log_odds)
        reviewed_counts = len(shape.review.accepted_scores), alone_count

        def propagate(overlap: float) -> Beliefs:
            return Beliefs.from_edges(edges, sizes, overlap, shape.reuse)

        map_function = map_threaded if len(scores) > PAIRS_PER_BLOCK else map
        neutral, highest = map_function(propagate, (NEUTRAL_OVERLAP, MAX_OVERLAP))
        estimated = propagate(neutral.estimate_overlap(edges.left, sizes[0], *reviewed_counts))
        self.beliefs = neutral, estimated, highest
        overlaps = np.array(
            [item.estimate_overlap(edges.left, sizes[0], *reviewed_counts) for item in self.beliefs]
        )
        # The shape of the whole problem, so that a review does not change it.
        total_sizes = np.array(sizes) + reviewed_counts[0]
        accepted_log_odds = shape.review.accepted_scores if shape.has_log_odds else np.empty(0)
        self.collection_features = [
            *np.log([*total_sizes, total_sizes[1] / total_sizes[0]]),
            *1 / total_sizes,
            shape.closed,
            shape.reuse,
            has_cosine_range,
            np.log(self.tail_scale),
            *np.arcsinh(np.log(overlaps / (1 - overlaps)) / 3),
            *self._compute_collection_features(sizes[0] + alone_count, accepted_log_odds),
        ]

    def select_plausible_edges(self, required_edges: IntArray) -> IntArray:
        """Return the indices of edges with a non-negligible belief, and `required_edges`."""
        is_plausible = self.beliefs[-1].probabilities > MIN_PLAUSIBLE_PROBABILITY
        is_plausible[required_edges] = True
        for top_edges in self.top_edges:
            is_plausible[top_edges[top_edges[:, 0] >= 0, 0]] = True
        return np.flatnonzero(is_plausible)

    def compute_features(self, edge_indices: IntArray) -> FloatArray:
        """Return a matrix of features × edges."""
        log_odds = self.log_odds[edge_indices]
        rows = [log_odds, log_odds - self.mean_pair_log_odds, log_odds - self.mean_runner_up]
        rows.append((log_odds - self.tail_center) / self.tail_scale)
        # How many best candidates and runners-up score about as high. Runners-up are decoys: all
        # wrong. A few true pairs show as a bend in the first count's exponential decay.
        thresholds = log_odds + self.tail_scale * TAIL_OFFSETS[:, None]
        best_counts, decoy_counts = (
            np.log(len(ranked) - np.searchsorted(ranked, thresholds) + 0.5)
            for ranked in self.sorted_top_log_odds
        )
        rows += [best_counts[0] - np.log(len(self.top_edges[0])), best_counts[0]]
        rows += [*3 * np.diff(best_counts, axis=0), *2 * (best_counts - decoy_counts)]
        for text_indices, top_edges, ranked in zip(
            self.text_indices, self.top_edges, self.top_log_odds, strict=True
        ):
            texts = text_indices[edge_indices]
            top_log_odds, is_top = ranked[texts], top_edges[texts, 0] == edge_indices
            competitor = np.where(is_top, top_log_odds[:, 1], top_log_odds[:, 0])
            second_competitor = np.where(
                is_top | (top_edges[texts, 1] == edge_indices),
                top_log_odds[:, 2],
                top_log_odds[:, 1],
            )
            background = top_log_odds[:, 2:].mean(axis=1)
            rows += [
                competitor - self.mean_runner_up,
                log_odds - competitor,
                log_odds - second_competitor,
                log_odds - background,
                (log_odds - competitor) / self.tail_scale,
                (log_odds - background) / self.tail_scale,
            ]
        for beliefs in self.beliefs:
            odds, left_messages, right_messages = (
                np.log(values[edge_indices]) for values in beliefs[1:]
            )
            rows += [left_messages, right_messages, odds - left_messages - right_messages]
        features = np.empty(
            (len(rows) + 2 + len(self.collection_features), len(edge_indices)), np.float32
        )
        features[: len(rows)] = rows
        features[: len(rows)] = np.arcsinh(features[: len(rows)] / 3)
        features[len(rows) : len(rows) + 2] = (
            self.cosines[edge_indices],
            np.sqrt(self.cosines[edge_indices]),
        )
        features[len(rows) + 2 :] = np.array(self.collection_features)[:, None]
        return features

    def _compute_collection_features(self, text_count: int, accepted: FloatArray) -> list[float]:
        """Estimate the share of paired texts, and the log-odds of their pairs and runners-up."""
        ranked, top_edges = self.top_log_odds[0], self.top_edges[0][:, 0]
        ranked, top_edges = ranked[top_edges >= 0], top_edges[top_edges >= 0]
        top, beliefs = ranked[:, 0], self.beliefs[0].probabilities[top_edges]
        is_reciprocal = self.top_edges[1][self.text_indices[1][top_edges], 0] == top_edges
        margins = top - np.maximum(
            ranked[:, 1], self.top_log_odds[1][self.text_indices[1][top_edges], 1]
        )
        level_weights = is_reciprocal * self._compute_clarity(margins)
        # An accepted pair is taken to have had the competitors of a typical pair.
        accepted = accepted.clip(MIN_LOG_ODDS, MAX_LOG_ODDS)
        text_count += len(accepted)
        accepted_margins = np.maximum(accepted - (top - margins).mean(), 0)
        clarity = np.append(level_weights, self._compute_clarity(accepted_margins))
        beliefs = np.append(beliefs, 1 / (1 + np.exp(-accepted) + np.exp(-accepted_margins)))
        is_reciprocal = np.append(is_reciprocal, accepted_margins > 0)
        top = np.append(top, accepted)
        self.mean_pair_log_odds = float(((clarity * top).sum() + 2) / (clarity.sum() + 0.5))
        self.mean_runner_up = float(ranked[:, 1].mean())
        deviation = np.sqrt(
            ((clarity * np.square(top - self.mean_pair_log_odds)).sum() + 9) / (clarity.sum() + 1)
        )
        odds = np.array(
            [
                self.mean_pair_log_odds,
                self.mean_runner_up,
                top.mean(),
                deviation,
                ranked[:, 1].std(),
            ]
        )
        shares = np.array([beliefs.sum(), is_reciprocal.sum(), clarity.sum()]) / text_count
        level = (level_weights * self.cosines[top_edges]).sum() / (level_weights.sum() + 0.1)
        return [*np.arcsinh(odds / 3), *shares, np.log(shares[2] + 0.01), level]

    def _compute_clarity(self, margins: FloatArray) -> FloatArray:
        """Map each pair's margin over its runner-up to a weight from 0 to 1."""
        return 1 - np.exp(-np.square(margins / (3.5 * self.tail_scale)))


def _has_cosine_range(scores: FloatArray) -> bool:
    min_score, max_score = scores.min(), scores.max()
    return bool(min_score >= -1.001 and max_score <= 1.001 and (max_score > 0 or min_score == 0))


def _estimate_log_odds(scores: FloatArray, top_edges: tuple[IntArray, IntArray]) -> FloatArray:
    """Return approximate log-odds for the scores of any measure."""
    center, scale = _fit_tail(scores, top_edges, PRIOR_COSINE_TAIL)
    return 10 * np.arcsinh(((scores - center) / scale - 2) / 10)


def _fit_tail(
    scores: FloatArray, top_edges: tuple[IntArray, IntArray], prior: tuple[float, float]
) -> tuple[float, float]:
    """Return the mean score of a runner-up, and the scale of the tail of wrong partners' scores.

    The tail is roughly exponential, so the gap after rank r is 1/r of its scale.
    """
    ranked = np.append(scores, np.nan)[np.concatenate(top_edges)][:, 1:]
    gaps = -np.diff(ranked) * np.arange(2, ranked.shape[1] + 1)
    center = (np.nansum(ranked[:, 0]) + prior[0]) / (np.isfinite(ranked[:, 0]).sum() + 1)
    scale = (np.nansum(gaps) + 4 * prior[1]) / (np.isfinite(gaps).sum() + 4)
    return float(center), max(float(scale), 1e-4)
