"""Score pairs of texts as log-odds: cheap features for all candidates, costly ones for the best."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.core.parallel import map_blocks
from voisin.matching.beliefs import infer_probabilities
from voisin.matching.four_phase import NEIGHBOR_COUNT
from voisin.matching.network import Network
from voisin.matching.pair_features import SIMILARITY_ROWS, PairFeatures
from voisin.matching.self_training import Discriminant
from voisin.matching.siblings import SiblingDetector
from voisin.matching.text_candidates import MAX_EXHAUSTIVE_PAIRS, find_candidate_pairs
from voisin.measures.settings import Settings
from voisin.retrieval.blocking import BlockingKeys
from voisin.retrieval.candidates import ScoredPairs

# Keyed by whether a pair's texts are in two languages.
WEIGHT_PATHS = {
    False: Path(__file__).with_name("pair_scorer.json"),
    True: Path(__file__).with_name("pair_scorer_cross_language.json"),
}
PAIRS_PER_BLOCK = 4_096
# A candidate is scored again, with all features, if its first log-odds are above the minimum and
# within the margin of the best of one of its texts. The second values are for two languages.
SHORTLIST_MARGINS, SHORTLIST_MIN_LOG_ODDS = (3.5, 6.0), (-7.0, -12.0)
# Texts that hold this share of all pairs keep the candidates of the whole collections.
MIN_REUSED_SHARE = 0.8
MAX_SELF_TRAINING_PAIRS = 30_000
LOG_ODDS_PER_SCORE = 4


class PairFeatureScorer:
    """A scorer of log-odds. The first `generate_candidates` call also runs the self-training."""

    def __init__(self, left: Sequence[str], right: Sequence[str], settings: Settings) -> None:
        self.features = PairFeatures(left, right, settings)
        self.siblings = SiblingDetector(self.features, settings)
        # A reviewer's pairs, with the score 1 if accepted and 0 if rejected.
        self.labels = ScoredPairs.create_empty()
        self.discriminants: dict[bool, Discriminant | None] | None = None
        # The backgrounds come from the whole collections, so that no review or option changes them.
        self.sizes = len(left), len(right)
        self.all_edges, similarities = self._run_first_pass(
            np.arange(len(left)), np.arange(len(right)), NEIGHBOR_COUNT, BlockingKeys.create_empty()
        )
        self.backgrounds = self.features.compute_backgrounds(self.all_edges, similarities)

    def pairs(self, left: IntArray, right: IntArray) -> FloatArray:
        return self._run_second_pass(*self.features.order_by_length(left, right))

    def block(self, start: int, stop: int) -> FloatArray:
        left, right = np.indices((stop - start, self.sizes[1]))
        return self.pairs(start + left.ravel(), right.ravel()).reshape(left.shape)

    def generate_candidates(
        self, rows: IntArray, columns: IntArray, k: int, blocking_keys: BlockingKeys
    ) -> ScoredPairs:
        sizes = len(rows), len(columns)
        is_nearly_all = np.prod(sizes) >= MIN_REUSED_SHARE * np.prod(self.sizes)
        if is_nearly_all and k == NEIGHBOR_COUNT and not blocking_keys.left.size:
            edges = self.all_edges.map_indices(
                _invert_indices(rows, self.sizes[0]), _invert_indices(columns, self.sizes[1])
            )
            edges = edges.select_pairs((edges.left >= 0) & (edges.right >= 0))
        else:
            edges = self._run_first_pass(rows, columns, k, blocking_keys)[0]
        short, long = self.features.order_by_length(rows[edges.left], columns[edges.right])
        is_cross_language = self.features.flag_cross_language(short, long)
        is_checked = select_shortlist(edges, sizes, is_cross_language)
        is_pending = is_checked.copy()
        if self.discriminants is None:
            is_pending[self._self_train(edges, sizes, short, long, is_pending)] = False
        edges.scores[is_pending] = self._run_second_pass(short[is_pending], long[is_pending])
        # Once the shortlist's siblings have lost their scores, one outside it could win.
        while (is_new := select_shortlist(edges, sizes, is_cross_language) & ~is_checked).any():
            verdicts = self.siblings.classify_pairs(
                short[is_new], long[is_new], edges.scores[is_new]
            )
            edges.scores[is_new] = self.siblings.limit_log_odds(edges.scores[is_new], verdicts)
            is_checked |= is_new
        return edges

    def _run_first_pass(
        self, rows: IntArray, columns: IntArray, k: int, blocking_keys: BlockingKeys
    ) -> tuple[ScoredPairs, FloatArray]:
        """Return the candidates, scored on the cheap features, and their SIMILARITY_ROWS."""
        edges = find_candidate_pairs(self.features, rows, columns, k, blocking_keys)
        short, long = self.features.order_by_length(rows[edges.left], columns[edges.right])
        similarities = np.empty((len(SIMILARITY_ROWS), len(short)), np.float16)

        def score_block(indices: IntArray) -> FloatArray:
            pair = short[indices], long[indices]
            features = self.features.compute_features(*pair)
            similarities[:, indices] = features[SIMILARITY_ROWS]
            is_cross_language = self.features.flag_cross_language(*pair)
            return _apply_by_language(_apply_network, features, is_cross_language)

        return edges._replace(scores=self._score_blocks(score_block, long)), similarities

    def _run_second_pass(self, short: IntArray, long: IntArray) -> FloatArray:
        def score_block(indices: IntArray) -> FloatArray:
            pair = short[indices], long[indices]
            features = self.features.compute_features(*pair, self.backgrounds)
            is_cross_language = self.features.flag_cross_language(*pair)
            return _apply_by_language(self._apply_adapted_network, features, is_cross_language)

        log_odds = self._score_blocks(score_block, long)
        return self.siblings.limit_log_odds(
            log_odds, self.siblings.classify_pairs(short, long, log_odds)
        )

    def _score_blocks(
        self, score_block: Callable[[IntArray], FloatArray], long: IntArray
    ) -> FloatArray:
        """Score the pairs in blocks of indices, in the order of their `long` texts."""
        order, log_odds = np.argsort(long, kind="stable"), np.empty(len(long))

        def fill_block(start: int, stop: int) -> None:
            log_odds[order[start:stop]] = score_block(order[start:stop])

        # A block allocates tables as large as the vocabulary, so large inputs get larger blocks.
        block_size = max(PAIRS_PER_BLOCK, min(len(self.features.texts) // 16, 32_768))
        map_blocks(fill_block, len(order), block_size, "Scoring")
        return log_odds

    def _self_train(
        self,
        edges: ScoredPairs,
        sizes: tuple[int, int],
        short: IntArray,
        long: IntArray,
        is_shortlisted: BoolArray,
    ) -> IntArray:
        """Fit `discriminants` on a sample of the shortlist. Update its scores and return it."""
        shortlist = np.flatnonzero(is_shortlisted)
        sample = shortlist[
            edges.left[shortlist] % (len(shortlist) // MAX_SELF_TRAINING_PAIRS + 1) == 0
        ]
        sample = sample[np.argsort(long[sample], kind="stable")]
        labelled_short, labelled_long = self.features.order_by_length(*self.labels[:2])
        short, long = (
            np.append(short[sample], labelled_short),
            np.append(long[sample], labelled_long),
        )

        def compute_block(start: int, stop: int) -> FloatArray:
            pair = short[start:stop], long[start:stop]
            return self.features.compute_features(*pair, self.backgrounds)

        features = np.hstack(map_blocks(compute_block, len(short), PAIRS_PER_BLOCK // 4, "Scoring"))
        is_cross_language = self.features.flag_cross_language(short, long)
        log_odds = _apply_by_language(_apply_network, features, is_cross_language)
        verdicts = self.siblings.classify_pairs(short, long, log_odds)
        edges.scores[sample] = self.siblings.limit_log_odds(log_odds, verdicts)[: len(sample)]
        beliefs = np.zeros(len(edges.left))
        beliefs[shortlist] = infer_probabilities(edges.select_pairs(shortlist), sizes)
        beliefs = np.append(beliefs[sample], self.labels.scores)
        self.discriminants = fit_discriminants(features, log_odds, beliefs, is_cross_language)
        log_odds = _apply_by_language(self._apply_adapted_network, features, is_cross_language)
        edges.scores[sample] = self.siblings.limit_log_odds(log_odds, verdicts)[: len(sample)]
        return sample

    def _apply_adapted_network(self, features: FloatArray, is_cross_language: bool) -> FloatArray:
        log_odds = _apply_network(features, is_cross_language)
        discriminant = (self.discriminants or {}).get(is_cross_language)
        return (
            log_odds if discriminant is None else discriminant.adjust_log_odds(features, log_odds)
        )


def select_shortlist(
    edges: ScoredPairs, sizes: tuple[int, int], is_cross_language: BoolArray
) -> BoolArray:
    """Flag the edges that may be selected, or may compete with one that is."""
    if len(edges.left) <= MAX_EXHAUSTIVE_PAIRS:
        return np.ones(len(edges.left), np.bool_)
    best_scores = []
    for text_indices, size in zip(edges[:2], sizes, strict=True):
        maxima = np.full(size, -np.inf)
        np.maximum.at(maxima, text_indices, edges.scores)
        best_scores.append(maxima[text_indices])
    modes = is_cross_language.astype(np.intp)
    min_scores = np.minimum(*best_scores) - np.take(SHORTLIST_MARGINS, modes)
    return edges.scores >= np.maximum(min_scores, np.take(SHORTLIST_MIN_LOG_ODDS, modes))


def fit_discriminants(
    features: FloatArray, log_odds: FloatArray, beliefs: FloatArray, is_cross_language: BoolArray
) -> dict[bool, Discriminant | None]:
    return {
        mode: Discriminant.from_beliefs(features[:, mask], log_odds[mask], beliefs[mask])
        for mode, mask in ((False, ~is_cross_language), (True, is_cross_language))
    }


def log_odds_to_scores(log_odds: FloatArray) -> FloatArray:
    """Map `log_odds` to the scale from 0 to 1 that users see."""
    return 0.5 + 0.5 * np.tanh(log_odds / (2 * LOG_ODDS_PER_SCORE))


def _invert_indices(indices: IntArray, count: int) -> IntArray:
    """Return the position in `indices` of each number below `count`, or -1."""
    positions = np.full(count, -1)
    positions[indices] = np.arange(len(indices))
    return positions


def _apply_network(features: FloatArray, is_cross_language: bool) -> FloatArray:
    return Network.from_file(WEIGHT_PATHS[is_cross_language])(features)


def _apply_by_language(
    apply: Callable[[FloatArray, bool], FloatArray],
    features: FloatArray,
    is_cross_language: BoolArray,
) -> FloatArray:
    if not is_cross_language.any():
        return apply(features, False)
    log_odds = np.empty(len(is_cross_language))
    for mode, mask in ((False, ~is_cross_language), (True, is_cross_language)):
        log_odds[mask] = apply(features[:, mask], mode)
    return log_odds
