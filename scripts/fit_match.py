"""Fit the networks of `match` on prose: `python -m scripts.fit_match [final] [folds]`.

`final` writes the package's weights. `folds` fits each match set's weights without that set, for
benchmarks/match.py. Features are cached in build/bench/match: delete that directory when they or
the bundled models change.
"""

import copy
from collections import defaultdict
from functools import cache
from operator import methodcaller

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import common, match_sets, translation_sets
from scripts.match_cases import CACHE_DIRECTORY, LOW_OVERLAP_SUFFIX, load_cases
from scripts.network_training import ChoiceLists, NetworkTrainer
from voisin.core.notices import suppress_notices
from voisin.core.parallel import limit_workers
from voisin.matching import confidence, pair_scorer
from voisin.matching.beliefs import Beliefs, compute_prior, infer_probabilities
from voisin.matching.pair_features import SECOND_PASS_ROWS
from voisin.matching.self_training import MIN_CLASS_WEIGHT, Discriminant
from voisin.retrieval.candidates import ScoredPairs

MONOLINGUAL_SOURCES = (*match_sets.TRAINING_SOURCES, "large")
CROSS_LANGUAGE_SOURCES = tuple(translation_sets.TRAINING_SOURCES)
LOW_OVERLAP_SOURCES = tuple(name + LOW_OVERLAP_SUFFIX for name in match_sets.MATCH_SETS)
LIST_SIZE = 5
# For the pair networks, a smaller case weighs as much as one with this many texts a side.
MIN_CASE_SIZE = 10
PRIOR_TEXT_COUNT = 10
INPUT_NOISE, CROSS_LANGUAGE_NOISE = 0.2, 0.1
# The (steps, learning rate) of each round that follows the pretraining.
FULL_SCHEDULE, SHORT_SCHEDULE = ((900, 0.01), (3000, 0.006)), ((1500, 0.008),)
# The deviations of the scale and the shift by which a case's log-odds are perturbed.
SCALE_NOISE, SHIFT_NOISE = 0.18, 0.6
REAL_WEIGHT = 8
MAX_EXAMPLES_PER_CASE = 3000


def get_weight_paths(fold):
    """Return the paths of the pair network and both confidence networks, fitted without `fold`."""
    paths = [
        pair_scorer.WEIGHT_PATHS[False],
        confidence.WEIGHT_PATHS[True],
        confidence.WEIGHT_PATHS[False],
    ]
    return [CACHE_DIRECTORY / f"without-{fold}-{path.name}" if fold else path for path in paths]


@cache
def load_features(names):
    """Return the features of some sources in one matrix, and their cases with their rows in it."""
    sources = {name: load_cases(name) for name in names}
    matrices = [case.features for cases in sources.values() for case in cases]
    features, start = np.concatenate(matrices, dtype=np.float32), 0
    for cases in sources.values():
        for index, case in enumerate(cases):
            cases[index] = case._replace(features=slice(start, start := start + len(case.features)))
    return features, sources


def weigh_cases(name, cases, power, min_size=1):
    """Pair each case with its weight. Real data weighs more than derived pairs."""
    sizes = np.array([min(len(case.gold), case.right_count, 2000) for case in cases])
    sizes = np.maximum(sizes, min_size) ** power
    weight = 3 if name.startswith(("passages", "large", "tatoeba", "noise")) else 1
    weight = REAL_WEIGHT if name in match_sets.MATCH_SETS + LOW_OVERLAP_SOURCES else weight
    return list(zip(cases, weight * sizes / (sizes.sum() or 1), strict=True))


def join_sources(items_by_source, excluded_sets):
    """Concatenate the lists of the sources whose names do not start with `excluded_sets`."""
    names = [name for name in items_by_source if not name.startswith(excluded_sets)]
    return [item for name in names for item in items_by_source[name]]


def build_choice_lists(weighted_cases, log_odds):
    """Return each text's candidates, offset by the prior and by the messages of its competitors."""
    lists = []
    for case, weight in weighted_cases:
        sizes = len(case.gold), case.right_count
        edges = case.edges._replace(scores=log_odds[case.features])
        is_correct = case.gold[edges.left] == edges.right
        if sizes[0] > sizes[1]:
            edges, sizes = edges.swap_sides(), sizes[::-1]
        # Smoothed, since the true overlap of a tiny collection would give its answer away.
        overlap = ((case.gold >= 0).sum() + PRIOR_TEXT_COUNT / 2) / (sizes[0] + PRIOR_TEXT_COUNT)
        beliefs = Beliefs.from_edges(edges, sizes, overlap)
        prior = compute_prior(beliefs.overlap, sizes)
        for side, messages in enumerate((beliefs.right_messages, beliefs.left_messages)):
            offsets = prior - np.log(messages)
            ranked = ScoredPairs(edges[side], edges[side], edges.scores + offsets + 99 * is_correct)
            top_edges = ranked.find_top_pairs(sizes[side], LIST_SIZE)
            top_edges = top_edges[top_edges[:, 0] >= 0]
            rows = np.where(top_edges < 0, -1, top_edges + case.features.start)
            answers = np.where(is_correct[top_edges[:, 0]], 0, LIST_SIZE)
            lists.append(
                (rows, offsets[top_edges], answers, np.full(len(rows), weight / sizes[side]))
            )
    return ChoiceLists(*map(np.concatenate, zip(*lists, strict=True)))


def train_pair_network(trainer, names, excluded_sets, schedule):
    """`schedule` has (steps, learning rate) for each round. A round ranks the competitors again."""
    features, sources = load_features(names)
    weighted_cases = {
        name: weigh_cases(name, [case for case in cases if not case.reuse], 0.9, MIN_CASE_SIZE)
        for name, cases in sources.items()
    }
    cases = join_sources(weighted_cases, excluded_sets)
    for steps, learning_rate in schedule:
        log_odds = trainer(features)
        trainer.train(
            features, build_choice_lists(cases, log_odds), steps, 384, learning_rate, log_odds
        )
    return trainer


@cache
def pretrain_pair_network():
    """Return the initial weights of every fit, trained without the match sets."""
    features = load_features(MONOLINGUAL_SOURCES)[0]
    trainer = NetworkTrainer(features[::20], (48, 16), lambda _: INPUT_NOISE, SECOND_PASS_ROWS)
    return train_pair_network(
        trainer, MONOLINGUAL_SOURCES, match_sets.MATCH_SETS, [(400, 0.01), (800, 0.01)]
    )


@cache
def fit_pair_network(excluded_sets, schedule):
    trainer = copy.deepcopy(pretrain_pair_network())
    return train_pair_network(trainer, MONOLINGUAL_SOURCES, excluded_sets, schedule)


@cache
def fit_cross_language_network():
    features = load_features(CROSS_LANGUAGE_SOURCES)[0]
    trainer = NetworkTrainer(
        features[::5], (32, 16), lambda _: CROSS_LANGUAGE_NOISE, SECOND_PASS_ROWS
    )
    schedule = [(400, 0.01), (600, 0.01), (1400, 0.006)]
    return train_pair_network(trainer, CROSS_LANGUAGE_SOURCES, (), schedule)


def score_case(case, features, trainer, is_cross_language):
    """Return a case's edges after the two passes and the self-training of `PairFeatureScorer`."""
    first_features, sizes = features.copy(), (len(case.gold), case.right_count)
    first_features[:, SECOND_PASS_ROWS] = 0
    edges = case.edges._replace(scores=trainer(first_features))
    mask = pair_scorer.select_shortlist(edges, sizes, np.full(len(features), is_cross_language))
    edges.scores[mask] = trainer(features[mask])
    if MIN_CLASS_WEIGHT <= min(sizes) <= 5000:
        beliefs = infer_probabilities(edges.select_pairs(mask), sizes)
        arguments = features[mask].T, edges.scores[mask]
        if discriminant := Discriminant.from_beliefs(*arguments, beliefs):
            edges.scores[mask] = discriminant.adjust_log_odds(*arguments)
    return edges


def collect_examples(names, trainer=None, is_selected=bool):
    """Return the batches of (features, is_wrong, weights) of each source that `is_selected`.

    Without the `trainer` of a pair network, the examples are those of the other measures.
    """
    (features, sources), batches = load_features(names), defaultdict(list)
    for name in filter(is_selected, sources):
        cases = [case for case in sources[name] if trainer or case.other_edges]
        for case, weight in weigh_cases(name, cases, 0.4):
            edges = case.other_edges
            if trainer:
                is_cross_language = name in CROSS_LANGUAGE_SOURCES
                edges = score_case(case, features[case.features], trainer, is_cross_language)
            for rows, is_wrong, row_weight in iter_examples(case, edges, trainer is not None):
                batches[name].append((rows, is_wrong, np.full(len(rows), weight * row_weight)))
    return batches


def iter_examples(case, edges, has_log_odds):
    """Yield a case's examples in each mode: open, closed if it is, and with partners reused."""
    rng = np.random.default_rng(case.features.start)
    left_count, pair_count = len(case.gold), (case.gold >= 0).sum()
    modes = [(False, case.reuse)]
    if pair_count == (left_count if case.reuse else min(left_count, case.right_count)):
        modes.append((True, case.reuse))
    if not case.reuse and rng.random() < 0.2:
        modes.append((pair_count == left_count and rng.random() < 0.5, True))
    # Large cases are few, so each is perturbed several times.
    repeat_count = 3 if has_log_odds and 250 < left_count < 2000 else 1
    for closed, reuse in modes * repeat_count:
        if has_log_odds:
            # The log-odds are miscalibrated on new data, so the network must learn to correct them.
            scores = edges.scores * rng.lognormal(0, SCALE_NOISE) + rng.normal(0, SHIFT_NOISE)
        else:
            scores = edges.scores - 2 * (rng.random() < 0.1)  # Outside the range of a cosine.
        shape = confidence.ProblemShape(left_count, case.right_count, closed, reuse, has_log_odds)
        competition = confidence.CompetitionFeatures(edges._replace(scores=scores), shape)
        plausible_edges = competition.select_plausible_edges(np.empty(0, int))
        sampled_edges = rng.permutation(plausible_edges)[:MAX_EXAMPLES_PER_CASE]
        is_wrong = case.gold[edges.left[sampled_edges]] != edges.right[sampled_edges]
        text_count = left_count if reuse else min(left_count, case.right_count)
        row_weight = len(plausible_edges) / len(sampled_edges) / text_count / repeat_count
        if has_log_odds:
            # F1 rests on few pairs at a low overlap. A factor that depends on the features alone
            # stresses those pairs without biasing their probabilities.
            size_factor = np.clip(text_count / 10, 1, 100) ** 0.25
            row_weight *= size_factor / np.sqrt(competition.beliefs[1].overlap + 0.02)
        yield competition.compute_features(sampled_edges).T, is_wrong, row_weight


@cache
def fit_other_measure_network(excluded_sets):
    examples = collect_examples(MONOLINGUAL_SOURCES) | collect_examples(CROSS_LANGUAGE_SOURCES)
    examples |= collect_examples(("noise",))
    return fit_confidence_network(join_sources(examples, excluded_sets))


def fit_confidence_network(batches):
    """Fit a classifier of plausible pairs."""
    features, is_wrong, weights = map(np.concatenate, zip(*batches, strict=True))
    rows = np.arange(len(is_wrong))[:, None]
    choice_lists = ChoiceLists(rows, np.zeros(rows.shape), is_wrong.astype(int), weights)
    trainer = NetworkTrainer(features[::5], (32, 16)).train(features, choice_lists, 400, 1024, 0.01)
    return trainer.train(features, choice_lists, 3000, 1024, 0.006, trainer(features))


@cache
def collect_derived_examples():
    """Return the examples of every source but the match sets, which all fits share."""
    # Lists of product names have their own scorer, and their siblings would lower every confidence.
    examples = collect_examples(
        MONOLINGUAL_SOURCES,
        pretrain_pair_network(),
        lambda name: not name.startswith((*match_sets.MATCH_SETS, "catalogue")),
    )
    return examples | collect_examples(CROSS_LANGUAGE_SOURCES, fit_cross_language_network())


def collect_cross_validated_examples(excluded_sets):
    """Score each match set with a network fitted without it, to which it is as new as any input."""
    examples = {}
    for set_name in match_sets.MATCH_SETS:
        if set_name not in excluded_sets:
            trainer = fit_pair_network(tuple(sorted({set_name, *excluded_sets})), SHORT_SCHEDULE)
            for names in (MONOLINGUAL_SOURCES, LOW_OVERLAP_SOURCES):
                examples |= collect_examples(names, trainer, methodcaller("startswith", set_name))
    return examples


def fit_networks(fold):
    excluded_sets = (fold,) if fold else ()
    examples = collect_derived_examples() | collect_cross_validated_examples(excluded_sets)
    trainers = (
        fit_pair_network(excluded_sets, FULL_SCHEDULE),
        fit_confidence_network(join_sources(examples, excluded_sets)),
        fit_other_measure_network(match_sets.MATCH_SETS if fold else ()),  # Folds share one.
    )
    for trainer, path in zip(trainers, get_weight_paths(fold), strict=True):
        trainer.write_weights(path)
        print("Wrote", path.name, flush=True)
    if fold is None:
        fit_cross_language_network().write_weights(pair_scorer.WEIGHT_PATHS[True])


if __name__ == "__main__":
    with suppress_notices(), limit_workers(1), threadpool_limits(1):
        common.run_parts(
            final=lambda: fit_networks(None),
            folds=lambda: [*map(fit_networks, match_sets.MATCH_SETS)],
        )
