"""Fit the network of `match` on records: `python -m scripts.fit_records [final] [folds]`.

`final` writes the package's weights. `folds` fits four more networks, each without one
link set and a quarter of the lookups, for benchmarks/records.py. Features are cached in
build/bench/records: delete that directory when they change.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import common
from benchmarks.record_sets import DEDUPE_SETS, FOLD_COUNT, LINK_SETS, get_fold
from scripts.network_training import ChoiceLists, NetworkTrainer
from scripts.record_cases import CACHE_DIRECTORY, SYNTHETIC_TYPES, load_cases
from voisin.core.notices import suppress_notices
from voisin.matching import record_weights
from voisin.matching.record_posterior import (
    compute_class_weights,
    compute_posterior,
)
from voisin.matching.record_scorer import PAIR_WEIGHTS_PATH
from voisin.matching.record_weights import AdaptedWeights
from voisin.retrieval.candidates import ScoredPairs

LIST_SIZE = 4
HIDDEN_SIZES = (48, 16)
# Noise and a short training keep the network from memorizing the few real sets.
INPUT_NOISE = 0.5
# The steps and learning rate of each round. Self-training features are updated between rounds.
ROUNDS = ((400, 0.01), (500, 0.008), (1800, 0.004))
# A case's weight grows with this power of its row count.
SIZE_EXPONENT = 0.6
# The share of cases whose self-training features are zero, as in the first pass of a job.
FIRST_PASS_PERIOD = 5
SYNTHETIC_WEIGHTS = {"variants": 2, "variant-names": 3, "products": 3, "product-names": 2}


def get_weights_path(fold):
    """Return the path of the network fitted without `fold`, or the package's if it is None."""
    return PAIR_WEIGHTS_PATH if fold is None else CACHE_DIRECTORY / f"weights-{fold}.json"


def get_source_weight(name):
    if name in SYNTHETIC_TYPES:
        return SYNTHETIC_WEIGHTS.get(name, 1.5)
    return 5 if name in LINK_SETS else 1 if name in DEDUPE_SETS else 0.6


class TrainingSet:
    """The features of all cases in one matrix, with each case's rows and weight."""

    def __init__(self, cases_by_source):
        self.cases, self.weights = [], []
        for name, cases in cases_by_source.items():
            sizes = np.array([case.shape.query_count for case in cases]) ** SIZE_EXPONENT
            # Where few rows have a partner, those few decide the result, so they need more weight.
            overlaps = np.array([case.pair_count / case.shape.query_count for case in cases])
            sizes *= np.where(sizes > 10, (overlaps + 0.03) ** -0.4, 1)
            self.cases += cases
            self.weights += list(get_source_weight(name) * sizes / sizes.sum())
        ends = np.cumsum([len(case.is_correct) for case in self.cases])
        self.rows = [
            slice(end - len(c.is_correct), end) for c, end in zip(self.cases, ends, strict=True)
        ]
        self.base_count = self.cases[0].observations.features.shape[0] + 2
        self.features = np.zeros(
            (ends[-1], self.base_count + record_weights.FEATURE_COUNT), np.float32
        )
        for case, rows in zip(self.cases, self.rows, strict=True):
            self.features[rows, : self.base_count - 2] = case.observations.features.T
            self.features[rows, self.base_count - 2 : self.base_count] = case.shape.features

    def iter_edges(self, log_odds):
        for case, rows, weight in zip(self.cases, self.rows, self.weights, strict=True):
            yield case, case.edges._replace(scores=log_odds[rows]), rows, weight

    def update_adapted_features(self, log_odds, skips_some=True):
        """Run one step of self-training on each case."""
        for index, (case, edges, rows, _) in enumerate(self.iter_edges(log_odds)):
            if index % FIRST_PASS_PERIOD or not skips_some:
                weights = compute_class_weights(
                    edges, compute_posterior(edges, case.shape), case.shape
                )
                adapted = AdaptedWeights.from_observations(case.observations, weights)
                features = adapted.compute_features(case.observations, weights)
                self.features[rows, self.base_count :] = features.T

    def build_choice_lists(self, log_odds):
        """Return each query row's candidates, offset by the true overlap and by competition."""
        lists = []
        for case, edges, rows, weight in self.iter_edges(log_odds):
            shape, pair_count = case.shape, case.is_correct.sum()
            overlap = (pair_count + 1) / (shape.query_count + 2)
            messages = compute_posterior(edges, shape, min(overlap, 0.97)).target_messages
            queries = edges[shape.query_side]
            ranking = ScoredPairs(queries, queries, edges.scores - messages + 99 * case.is_correct)
            top_edges = ranking.find_top_pairs(shape.query_count, LIST_SIZE)
            top_edges = top_edges[top_edges[:, 0] >= 0]
            is_paired = case.is_correct[top_edges[:, 0]]
            # A row's prior comes from the other rows alone, or it would reveal the answer.
            priors = [
                shape.compute_prior(
                    min((max(pair_count - own, 0) + 1) / (shape.query_count + 1 + 1e-9), 0.97)
                )
                for own in (0, 1)
            ]
            lists.append(
                (
                    np.where(top_edges < 0, -1, top_edges + rows.start),
                    np.where(is_paired, priors[1], priors[0])[:, None] - messages[top_edges],
                    np.where(is_paired, 0, LIST_SIZE),
                    np.where(is_paired, 1, case.unpaired_weight) * weight / shape.query_count,
                )
            )
        return ChoiceLists(*map(np.concatenate, zip(*lists, strict=True)))


def fit_pair_network(training_set):
    features = training_set.features
    # Until there is a network, the retrieval cosine stands in for it.
    log_odds = np.concatenate([20 * case.edges.scores - 12 for case in training_set.cases])
    training_set.update_adapted_features(log_odds)
    trainer = NetworkTrainer(features[::7], HIDDEN_SIZES, lambda _: np.float32(INPUT_NOISE))
    trainer.input_min, trainer.input_max = features.min(axis=0), features.max(axis=0)
    for steps, learning_rate in ROUNDS:
        lists = training_set.build_choice_lists(log_odds)
        log_odds = trainer.train(features, lists, steps, 1024, learning_rate, log_odds)(features)
        training_set.update_adapted_features(log_odds, (steps, learning_rate) != ROUNDS[-1])
    return trainer


def fit_network(fold):
    cases = {
        name: cases
        for name, cases in load_cases().items()
        if fold is None or get_fold(name) != fold
    }
    with threadpool_limits(1):
        fit_pair_network(TrainingSet(cases)).write_weights(get_weights_path(fold))


if __name__ == "__main__":
    with suppress_notices():
        common.run_parts(
            final=lambda: fit_network(None), folds=lambda: [*map(fit_network, range(FOLD_COUNT))]
        )
