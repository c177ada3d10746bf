"""Belief propagation over one-to-one assignments, under an estimated share of paired texts."""

from typing import NamedTuple, Self

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.matching.overlap import estimate_overlap
from voisin.retrieval.candidates import ScoredPairs

PROPAGATION_ROUNDS = 12
MIN_LOG_ODDS, MAX_LOG_ODDS = -14.0, 28.0
NEUTRAL_OVERLAP, MAX_OVERLAP = 0.5, 0.96


class Beliefs(NamedTuple):
    """The result of belief propagation if the share `overlap` of the left texts is paired."""

    overlap: float
    odds: FloatArray
    left_messages: FloatArray
    right_messages: FloatArray

    @classmethod
    def from_edges(
        cls, edges: ScoredPairs, sizes: tuple[int, int], overlap: float, reuse: bool = False
    ) -> Self:
        """`edges.scores` are log-odds, and `sizes` the number of texts on each side."""
        overlap = min(overlap, MAX_OVERLAP)
        prior = compute_prior(overlap, sizes, reuse)
        odds = np.exp(edges.scores.clip(MIN_LOG_ODDS, MAX_LOG_ODDS) + prior)
        return cls(overlap, odds, *propagate_beliefs(edges.left, edges.right, odds, *sizes, reuse))

    @property
    def probabilities(self) -> FloatArray:
        return self.odds / (self.odds + self.left_messages * self.right_messages)

    def estimate_overlap(
        self, left: IntArray, left_count: int, paired_count: int = 0, unpaired_count: int = 0
    ) -> float:
        """Return the share of left texts that have a partner. The counts are reviewed texts."""
        posterior_odds = np.bincount(left, self.odds / self.right_messages, left_count)
        likelihood_ratios = posterior_odds * (1 - self.overlap) / self.overlap
        return estimate_overlap(likelihood_ratios, paired_count, unpaired_count)


def compute_prior(overlap: float, sizes: tuple[int, int], reuse: bool = False) -> float:
    """Return the prior log-odds of an edge if the share `overlap` of the left texts is paired.

    A scorer's log-odds are for a left text with even odds of having a partner, among right texts
    that are all free.
    """
    taken_share = 0 if reuse else overlap * min(sizes[0] / sizes[1], 1)
    return float(np.log(overlap / (1 - overlap) / (1 - taken_share)))


def infer_probabilities(edges: ScoredPairs, sizes: tuple[int, int]) -> FloatArray:
    """Return each edge's probability in a one-to-one assignment of unknown overlap."""
    if sizes[0] > sizes[1]:
        edges, sizes = edges.swap_sides(), sizes[::-1]
    beliefs = Beliefs.from_edges(edges, sizes, NEUTRAL_OVERLAP)
    overlap = beliefs.estimate_overlap(edges.left, sizes[0])
    return Beliefs.from_edges(edges, sizes, overlap).probabilities


def propagate_beliefs(
    left: IntArray,
    right: IntArray,
    odds: FloatArray,
    left_count: int,
    right_count: int,
    reuse: bool,
) -> tuple[FloatArray, FloatArray]:
    """Return, for each pair, the odds that its left text, and its right text, have another outcome.

    This is belief propagation over one-to-one assignments. A pair's posterior odds are its `odds`
    divided by both messages, which discounts hubs: texts that are similar to many others.
    """
    left_messages, right_messages = np.ones((2, len(odds)))
    for _ in range(PROPAGATION_ROUNDS):
        _update_messages(left, odds, right_messages, left_messages, np.zeros(left_count))
        if reuse:
            break
        _update_messages(right, odds, left_messages, right_messages, np.zeros(right_count))
    return left_messages, right_messages


@kernel(_nrt=False)
def _update_messages(
    text_indices: IntArray,
    odds: FloatArray,
    incoming: FloatArray,
    outgoing: FloatArray,
    totals: FloatArray,
) -> None:
    for edge in range(len(odds)):
        outgoing[edge] = odds[edge] / incoming[edge]
        totals[text_indices[edge]] += outgoing[edge]
    for edge in range(len(odds)):
        outgoing[edge] = 1 + max(totals[text_indices[edge]] - outgoing[edge], 0.0)
