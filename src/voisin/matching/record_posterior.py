"""From the log-odds of candidate pairs of records to probabilities, at any overlap."""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import expit

from voisin.core.arrays import FloatArray
from voisin.matching.beliefs import propagate_beliefs
from voisin.matching.overlap import estimate_overlap
from voisin.retrieval.candidates import ScoredPairs

MAX_LOG_ODDS = 24.0
MAX_OVERLAP = 0.97
CLOSED_OVERLAP = 0.99999
# The fewer rows are left over, the less likely two of them are similar by chance. That holds only
# for unrelated rows: siblings are similar by design.
UNRELATED_SHARE = 0.7


class TableShape(NamedTuple):
    """The row counts of two tables. With `reuse`, several left rows may share a right row."""

    left_count: int
    right_count: int
    reuse: bool

    @property
    def query_side(self) -> int:
        """The side whose share of paired rows is the overlap: the smaller one, unless `reuse`."""
        return int(self.left_count > self.right_count and not self.reuse)

    @property
    def query_count(self) -> int:
        return self.right_count if self.query_side else self.left_count

    @property
    def target_count(self) -> int:
        return self.left_count if self.query_side else self.right_count

    @property
    def features(self) -> FloatArray:
        """The pair network's inputs. A lookup (`reuse`) has more aliases than a one-to-one link."""
        return np.array([np.log(self.target_count), self.reuse], np.float32)

    def compute_prior(self, overlap: float) -> float:
        """Return the prior log-odds that `overlap` adds to every pair."""
        taken_share = 0 if self.reuse else overlap * (self.query_count - 1) / self.target_count
        return float(np.log(overlap / (1 - overlap) / (1 - UNRELATED_SHARE * taken_share)))


class Posterior(NamedTuple):
    """The belief in each edge under the one-to-one constraint. All arrays are logarithms."""

    overlap: float
    log_odds: FloatArray
    query_messages: FloatArray
    target_messages: FloatArray

    @property
    def probabilities(self) -> FloatArray:
        probabilities: FloatArray = expit(self.log_odds)
        return probabilities


def compute_posterior(
    edges: ScoredPairs, shape: TableShape, overlap: float | None = None
) -> Posterior:
    """Combine the log-odds in `edges` with their competition. An `overlap` of None is estimated."""
    queries, targets, scores = edges.swap_sides() if shape.query_side else edges
    ratios = np.exp(scores.clip(-MAX_LOG_ODDS, MAX_LOG_ODDS))
    availability: FloatArray | float = 1.0
    for _ in range(2 if overlap is None and not shape.reuse else 1):
        share = overlap or min(
            estimate_overlap(np.bincount(queries, ratios * availability, shape.query_count)),
            MAX_OVERLAP,
        )
        prior_odds = np.exp(shape.compute_prior(share))
        query_messages, target_messages = propagate_beliefs(
            queries,
            targets,
            ratios * prior_odds,
            shape.query_count,
            shape.target_count,
            shape.reuse,
        )
        availability = prior_odds * (1 - share) / share / target_messages
    log_odds = np.log(ratios * prior_odds / (query_messages * target_messages))
    return Posterior(share, log_odds, np.log(query_messages), np.log(target_messages))


def compute_class_weights(
    edges: ScoredPairs, posterior: Posterior, shape: TableShape
) -> FloatArray:
    """Return each edge's weight as a match and as a non-match, in an array of shape (2, edges)."""
    probabilities = posterior.probabilities
    oriented = edges.swap_sides() if shape.query_side else edges
    best, runners_up = oriented.find_top_pairs(shape.query_count, 2).T
    best, runners_up = best[best >= 0], runners_up[runners_up >= 0]
    # A row's best candidate is a non-match only if another row takes it. To count it for its low
    # score alone would confirm the network's mistakes.
    is_beaten = np.zeros(len(probabilities))
    is_beaten[best], is_beaten[runners_up] = -np.expm1(-posterior.target_messages[best]), 1
    return np.array([probabilities, is_beaten * (1 - probabilities)], np.float32)
