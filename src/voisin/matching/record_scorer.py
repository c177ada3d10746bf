"""Score pairs of records as log-odds, with weights that adapt to the two tables at hand."""

from pathlib import Path

import numpy as np
lazy from threadpoolctl import threadpool_limits

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.core.parallel import map_blocks
from voisin.matching import record_weights
from voisin.matching.network import Network
from voisin.matching.record_candidates import CANDIDATE_COUNT, generate_record_candidates
from voisin.matching.record_posterior import (
    CLOSED_OVERLAP,
    Posterior,
    TableShape,
    compute_class_weights,
    compute_posterior,
)
from voisin.matching.record_review import ReviewedPairs, fit_correction
from voisin.matching.record_tables import RecordTables
from voisin.matching.record_weights import AdaptedWeights, Observations
from voisin.records.title_conflicts import TermWords, load_bundled_lexicon
from voisin.records.title_features import IS_EQUAL
from voisin.retrieval.blocking import BlockingKeys
from voisin.retrieval.candidates import ScoredPairs
from voisin.storage.lexicon import Lexicon

PAIR_WEIGHTS_PATH = Path(__file__).with_name("record_pairs.json")
SELF_TRAINING_ROUNDS = 2
PAIRS_PER_BLOCK = 8_192
# In a list of names, those equal but for case, accents and punctuation score at least this.
EQUAL_NAME_LOG_ODDS = 11


class RecordScorer:
    """A scorer of two tables' distinct records. It trains itself on its candidates when created."""

    def __init__(
        self,
        records: RecordTables,
        shape: TableShape,
        blocking_keys: BlockingKeys,
        reviewed: ReviewedPairs,
        *,
        closed: bool,
        lang: str | None,
    ) -> None:
        self.comparer, self.conflict_detector = records.comparer, records.conflict_detector
        self.shape, self.reviewed, self.closed = shape, reviewed, closed
        lexicon = load_bundled_lexicon(lang)
        self.words = TermWords.from_tokens(self.comparer.tokens, lexicon)
        vectors = self.comparer.build_retrieval_rows()
        self.vectors = vectors[: shape.left_count], vectors[shape.left_count :]
        del vectors
        candidates = generate_record_candidates(*self.vectors, shape, blocking_keys)
        self.edges = ScoredPairs.from_union(candidates, reviewed.accepted, reviewed.rejected)
        self.adapted_weights: AdaptedWeights | None = None
        self.correction: FloatArray | None = None
        self.class_weights = np.zeros((2, len(self.edges.left)), np.float32)
        self.penalties: FloatArray = np.zeros(len(self.edges.left))
        # BLAS rounds differently with each thread count.
        with threadpool_limits(1, "blas"):
            self._train_on_edges(lang, lexicon)

    def pairs(self, left: IntArray, right: IntArray) -> FloatArray:
        edge_indices = _find_edges(self.edges, left, right)
        scores, is_new = np.append(self.edges.scores, 0)[edge_indices], edge_indices < 0
        if is_new.any():
            scores[is_new] = self._score_pairs(left[is_new], right[is_new])
        return scores

    def block(self, start: int, stop: int) -> FloatArray:
        left, right = np.indices((stop - start, self.shape.right_count))
        return self.pairs(start + left.ravel(), right.ravel()).reshape(left.shape)

    def generate_candidates(
        self, rows: IntArray, columns: IntArray, k: int, blocking_keys: BlockingKeys
    ) -> ScoredPairs:
        """Return the scored candidates among `rows` and `columns`, as indices in those two."""
        subset_indices = [np.full(count, -1) for count in self.shape[:2]]
        subset_indices[0][rows], subset_indices[1][columns] = (
            np.arange(len(rows)),
            np.arange(len(columns)),
        )
        edges = self.edges.map_indices(*subset_indices)
        edges = edges.select_pairs((edges.left >= 0) & (edges.right >= 0))
        edges = ScoredPairs.from_union(edges.select_pairs(blocking_keys.are_compatible(*edges[:2])))
        # The rows that closed matching has left over need new candidates among themselves.
        if k > CANDIDATE_COUNT or (self.closed and len(edges.left) < min(len(rows), len(columns))):
            shape = TableShape(len(rows), len(columns), reuse=True)
            vectors = self.vectors[0][rows], self.vectors[1][columns]
            left, right, _ = generate_record_candidates(*vectors, shape, blocking_keys, k)
            edges = ScoredPairs.from_union(
                edges, ScoredPairs(left, right, self.pairs(rows[left], columns[right]))
            )
        return edges

    def estimate_confidences(self, pairs: ScoredPairs) -> FloatArray:
        """Return the probability of each pair, given all rows, including those already settled."""
        edges, posterior = self._compute_posterior(ScoredPairs.from_union(self.edges, pairs))
        return posterior.probabilities[_find_edges(edges, pairs.left, pairs.right)]

    def explain_pairs(self, left: IntArray, right: IntArray) -> dict[str, FloatArray]:
        """Return each field's contribution to the log-odds of each pair. They sum to the log-odds.

        The title's contribution is the log-odds on the title alone. That of each other field is
        the change when it is added to the fields before it.
        """
        fields = self.comparer.fields
        is_enabled = np.array([field.is_title for field in fields])
        log_odds = self._score_pairs(left, right, is_enabled)
        title_shares = self.comparer.title_shares[:, left]
        contributions = {
            field.name: log_odds * share for field, share in zip(fields, title_shares, strict=False)
        }
        for index, field in enumerate(fields):
            if not field.is_title and field.is_used:
                is_enabled[index] = True
                previous, log_odds = log_odds, self._score_pairs(left, right, is_enabled)
                contributions[field.name] = contributions.get(field.name, 0) + log_odds - previous
        return contributions

    def _train_on_edges(self, lang: str | None, lexicon: Lexicon) -> None:
        """Score the edges, detect conflicts, self-train, then learn from the reviewed pairs."""
        observations = self._observe_pairs(self.edges.left, self.edges.right)
        is_equal = (observations.features[IS_EQUAL] > 0) & self.comparer.is_name_list
        log_odds, adapted_features = self._compute_log_odds(observations, self.class_weights)
        self._set_scores(log_odds, is_equal)
        self.penalties = self.conflict_detector.compute_penalties(
            self.edges,
            self._compute_posterior(self.edges)[1].log_odds,
            observations.features,
            lang,
            lexicon,
            allows_aliases=self.shape.reuse,
        )
        self._set_scores(log_odds, is_equal)
        for _ in range(SELF_TRAINING_ROUNDS):
            edges, posterior = self._compute_posterior(self.edges)
            self.class_weights = compute_class_weights(edges, posterior, self.shape)
            self.adapted_weights = AdaptedWeights.from_observations(
                observations, self.class_weights
            )
            log_odds, adapted_features = self._compute_log_odds(observations, self.class_weights)
            self._set_scores(log_odds, is_equal)

        def get_inputs(pairs: IntArray) -> FloatArray:
            return self._stack_inputs(observations.features[:, pairs], adapted_features[:, pairs])

        self.correction = fit_correction(self.edges, self.reviewed, self.shape, get_inputs)
        if self.correction is not None:
            self._set_scores(self._compute_log_odds(observations, self.class_weights)[0], is_equal)

    def _set_scores(self, log_odds: FloatArray, is_equal: BoolArray) -> None:
        """Subtract the penalties from `log_odds`. Equal names get a negative one, as a floor."""
        self.penalties[is_equal] = np.minimum(log_odds[is_equal] - EQUAL_NAME_LOG_ODDS, 0)
        self.edges = self.edges._replace(scores=log_odds - self.penalties)

    def _compute_posterior(self, edges: ScoredPairs) -> tuple[ScoredPairs, Posterior]:
        """Return `edges` with the excluded ones lowered, and the posterior under all decisions."""
        decided = self.reviewed.apply_decisions(edges)
        posterior = compute_posterior(decided, self.shape, CLOSED_OVERLAP if self.closed else None)
        # Accepted pairs keep their scores, which are part of the tables' statistics.
        return edges._replace(scores=np.minimum(edges.scores, decided.scores)), posterior

    def _score_pairs(
        self, left: IntArray, right: IntArray, is_enabled: BoolArray | None = None
    ) -> FloatArray:
        edge_indices = _find_edges(self.edges, left, right)
        own_weights = np.pad(self.class_weights, ((0, 0), (0, 1)))[:, edge_indices]
        observations = self._observe_pairs(left, right, is_enabled)
        log_odds, _ = self._compute_log_odds(observations, own_weights)
        return log_odds - np.append(self.penalties, 0)[edge_indices]

    def _observe_pairs(
        self, left: IntArray, right: IntArray, is_enabled: BoolArray | None = None
    ) -> Observations:
        def observe_block(start: int, stop: int) -> Observations:
            rows = left[start:stop], right[start:stop]
            comparison = self.comparer.compare_pairs(self.words, *rows, is_enabled)
            records = rows[0], rows[1] + self.shape.left_count
            return Observations.from_comparison(comparison, self.comparer.tokens, records)

        return Observations.from_blocks(
            map_blocks(observe_block, len(left), PAIRS_PER_BLOCK, "Comparing records")
        )

    def _compute_log_odds(
        self, observations: Observations, own_weights: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return each pair's log-odds, and the features that self-training gives it."""
        network, pair_count = Network.from_file(PAIR_WEIGHTS_PATH), own_weights.shape[1]
        log_odds = np.empty(pair_count)
        adapted = np.zeros((record_weights.FEATURE_COUNT, pair_count), np.float32)

        def score_block(start: int, stop: int) -> None:
            block, pairs = observations.select_block(start, stop), slice(start, stop)
            if self.adapted_weights is not None:
                adapted[:, pairs] = self.adapted_weights.compute_features(
                    block, own_weights[:, pairs]
                )
            inputs = self._stack_inputs(block.features, adapted[:, pairs])
            log_odds[pairs] = network(inputs)
            if self.correction is not None:
                coefficients, intercept = self.correction[:-1], self.correction[-1]
                log_odds[pairs] += np.einsum("f,fp->p", coefficients, inputs) + intercept

        map_blocks(score_block, pair_count, PAIRS_PER_BLOCK, "Scoring")
        return log_odds, adapted

    def _stack_inputs(self, features: FloatArray, adapted_features: FloatArray) -> FloatArray:
        """Return the network's inputs: a float32 matrix of features × pairs."""
        constants = np.repeat(self.shape.features[:, None], features.shape[1], axis=1)
        return np.vstack([features, constants, adapted_features], dtype=np.float32)


def _find_edges(edges: ScoredPairs, left: IntArray, right: IntArray) -> IntArray:
    """Return the index of each pair in the sorted `edges`, or -1."""
    keys, requested_keys = np.append(edges.pair_keys, -1), left.astype(np.int64) << 32 | right
    indices = np.searchsorted(keys[:-1], requested_keys)
    return np.where(keys[indices] == requested_keys, indices, -1)
