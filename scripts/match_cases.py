"""Draw the samples on which `match` is fitted, and cache their candidates and features."""

import pickle
from random import Random
from typing import NamedTuple

import numpy as np

from benchmarks import common, match_sets, translation_sets
from voisin.matching.four_phase import NEIGHBOR_COUNT
from voisin.matching.pair_features import MAX_TOKENS_FOR_ALL_FEATURES, SIMILARITY_ROWS, PairFeatures
from voisin.matching.text_candidates import find_candidate_pairs
from voisin.measures import compression, euclidean, hellinger, tfidf
from voisin.measures.settings import Settings
from voisin.retrieval.blocking import BlockingKeys
from voisin.retrieval.candidates import MatrixScorer, ScoredPairs, generate_candidates
from voisin.storage.model import find_model

CACHE_DIRECTORY = common.WORK / "match"
SOURCES = match_sets.TRAINING_SOURCES | translation_sets.TRAINING_SOURCES
# The number of samples of each size from every source. Real data gives twice as many.
SAMPLE_COUNTS = {1: 30, 2: 16, 3: 16, 5: 10, 10: 10, 25: 7, 80: 5, 250: 3}
OVERLAPS = (0, 0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1, 1)
# The overlaps of the samples that use a whole source of real data.
WHOLE_SOURCE_OVERLAPS = (1, 0.75, 0.75, 0.2, 0.02)
# The pair generator, language, pair count, and the overlap.
LARGE_SAMPLES = [
    (match_sets.split_first_sentence, "en", 60_000, 1),
    (match_sets.split_first_sentence, "en", 40_000, 0.3),
    (match_sets.split_first_sentence, "es", 10_000, 0.8),
    (match_sets.split_title, "en", 32_000, 0.02),
    (match_sets.perturb_title, "en", 24_000, 0.6),
]
# More samples of each match set, for the confidence alone: (pairs drawn from, overlap).
LOW_OVERLAP_SUFFIX = " low overlap"
LOW_OVERLAP_SAMPLES = [(400, 0.02), (500, 0.1), (600, 0), (600, 0.03), (1000, 0.05), (2000, 0.015)]
LOW_OVERLAP_SAMPLES += [(2000, 0.02), (2000, 0.02), (2000, 0.04), (2000, 0.2)]
NOISE_CASE_COUNT = 300
# This share of the derived sources also gives a sample with the features of a huge collection.
REDUCED_FEATURE_SHARE = 0.4
NO_MODEL_SHARE, OTHER_MEASURE_SHARE, SINGLE_TOPIC_SHARE = 0.12, 0.6, 0.3


class Case(NamedTuple):
    """One sample's candidates and `features`. `other_edges` has another measure's candidates."""

    gold: np.ndarray
    right_count: int
    reuse: bool
    edges: ScoredPairs
    features: np.ndarray | slice
    other_edges: ScoredPairs | None


def is_real_source(name):
    return name in match_sets.MATCH_SETS or name.startswith("tatoeba")


def generate_samples(source, rng, is_real):
    """Yield samples of many sizes and overlaps: some on one topic, unbalanced or disjoint."""
    total = len(source.left)
    topics = tfidf.prepare(source.right, [""], Settings(lang=source.lang, terms="forms")).left
    for size, count in SAMPLE_COUNTS.items():
        for _ in range(count * (1 + is_real)):
            overlap = rng.choice(OVERLAPS)
            side_size = min(size, int(total / (2 - overlap)))
            pair_count = int(side_size * overlap + rng.random())
            spare_count = max(total - 2 * side_size + pair_count, 0)
            extra_count = min(spare_count, side_size * rng.choice((0, 0, 0, 0, 1, 4, 30)), 200)
            unpaired = [side_size - pair_count, side_size - pair_count + extra_count]
            unpaired = unpaired[::-1] if rng.random() < 0.3 else unpaired
            order = rng.sample(range(total), min(pair_count + sum(unpaired), total))
            if rng.random() < SINGLE_TOPIC_SHARE:
                similar_rows = np.argsort(-(topics @ topics[[order[0]]].toarray()[0]), stable=True)
                row_count = (pair_count + sum(unpaired)) * rng.choice((1, 3, 10))
                order = similar_rows[:row_count].tolist()
                rng.shuffle(order)
            repeats = pair_count * rng.choice((1, 3)) if rng.random() < 0.15 else 0
            sample = match_sets.draw_sample(source, order, pair_count, *unpaired, rng, repeats)
            yield sample, repeats > 0
    overlaps = (
        WHOLE_SOURCE_OVERLAPS
        if is_real
        else (rng.choice((1, 0.8, 0.6)), rng.choice((0.05, 0.1, 0.2)), rng.choice((0, 0.01, 0.03)))
    )
    for overlap in overlaps:
        yield match_sets.draw_overlap_sample(source, rng.randrange(100), overlap), False


def build_case(sample, reuse, lang, left_lang, rng, max_tokens=MAX_TOKENS_FOR_ALL_FEATURES):
    rows, columns = np.arange(len(sample.left)), np.arange(len(sample.right))
    lacks_model = not left_lang and len(rows) < 1000 and rng.random() < NO_MODEL_SHARE
    model = None if lacks_model else find_model(lang)
    lang = None if model is None and len(rows) < 10 and rng.random() < 0.3 else lang
    foreign_texts = {text: left_lang for text in sample.left if left_lang}
    settings = Settings(lang=lang, model=model, foreign_texts=foreign_texts)
    pair_features = PairFeatures(*sample[:2], settings, max_tokens)
    keys = BlockingKeys.create_empty()
    edges = find_candidate_pairs(pair_features, rows, columns, NEIGHBOR_COUNT, keys)
    short, long = pair_features.order_by_length(edges.left, edges.right)
    order = np.argsort(long, kind="stable")
    similarities = pair_features.compute_features(short[order], long[order])[SIMILARITY_ROWS]
    backgrounds = pair_features.compute_backgrounds(edges.select_pairs(order), similarities)
    features = pair_features.compute_features(short[order], long[order], backgrounds)
    other_edges = None
    if len(rows) * len(columns) < 1_000_000 and rng.random() < OTHER_MEASURE_SHARE:
        scores = score_with_random_measure(sample, pair_features, settings, rng)
        scorer = MatrixScorer(scores.astype(float))
        other_edges = generate_candidates(scorer, rows, columns, NEIGHBOR_COUNT, keys)
    features = features.T.astype(np.float16, order="C")[np.argsort(order)]
    return Case(sample.gold, len(columns), reuse, edges, features, other_edges)


def score_with_random_measure(sample, pair_features, settings, rng):
    """Return scores like those of a `--measure` or of a user's matrix, selected at random."""
    shape, choice = (len(sample.left), len(sample.right)), rng.random()
    if choice < 0.08:
        noise = np.random.default_rng(rng.getrandbits(32))
        scores = noise.uniform(0, rng.uniform(0.2, 0.6), shape)
        paired = np.flatnonzero(sample.gold >= 0)
        scores[paired, sample.gold[paired]] = noise.uniform(rng.uniform(0.3, 0.8), 1, len(paired))
    elif (choice < 0.25 or settings.is_multilingual) and pair_features.has_model:
        left, right = map(pair_features.semantic.text_vectors.select_rows, pair_features.sides)
        min_score = rng.choice((0, 0.2, 0.6)) if min(shape) > 4 else 0
        scores = min_score + (1 - min_score) * left.compute_cosine_matrix(right)
    else:
        is_large = shape[0] * shape[1] > 700
        measures = tfidf, tfidf, hellinger, hellinger, euclidean, tfidf if is_large else compression
        terms = rng.choice(("forms", "lemmas")) if settings.model else "forms"
        settings = Settings(lang=settings.lang, model=settings.model, terms=terms)
        scores = rng.choice(measures).prepare(*sample[:2], settings).block(0, shape[0])
    return scores * 100 if rng.random() < 0.1 and scores.size > 4 else scores


def build_noise_case(rng):
    """A user's matrix of random scores on any scale, in which some pairs stand out, or none."""
    noise, size = np.random.default_rng(rng.getrandbits(32)), rng.choice((10, 20, 40, 80, 150))
    scores = rng.choice((noise.exponential, noise.gumbel, noise.normal))(size=(size, size))
    indices = np.arange(size)
    gold = np.where(indices < size * rng.choice((0, 0, *OVERLAPS)), indices, -1)
    paired = gold[gold >= 0]
    scores[paired, paired] += rng.uniform(8, 25) * noise.uniform(0.6, 1.4, len(paired))
    scorer = MatrixScorer(scores * rng.choice((0.02, 1, 100)))
    keys = BlockingKeys.create_empty()
    edges = generate_candidates(scorer, indices, indices, NEIGHBOR_COUNT, keys)
    return Case(gold, size, False, ScoredPairs.create_empty(), np.empty((1, 0)), edges)


def iter_cases(name):
    rng = Random(name)
    if name == "noise":
        yield from (build_noise_case(rng) for _ in range(NOISE_CASE_COUNT))
        return
    if name == "large":
        for make_pair, lang, size, overlap in LARGE_SAMPLES:
            source = match_sets.build_article_pairs(make_pair, lang, size)
            sample = match_sets.draw_overlap_sample(source, 0, overlap)
            yield build_case(sample, False, lang, None, rng)
        return
    source = SOURCES[name.removesuffix(LOW_OVERLAP_SUFFIX)]()
    if name.endswith(LOW_OVERLAP_SUFFIX):
        for size, overlap in LOW_OVERLAP_SAMPLES:
            pairs = list(zip(source.left, source.right, strict=True))
            left, right = zip(*rng.sample(pairs, min(size, len(pairs))), strict=True)
            subset = source._replace(left=left, right=right)
            sample = match_sets.draw_overlap_sample(subset, 0, overlap)
            yield build_case(sample, False, source.lang, None, rng)
        return
    for sample, reuse in generate_samples(source, rng, is_real_source(name)):
        yield build_case(sample, reuse, source.lang, source.left_lang, rng)
    if not source.left_lang and (is_real_source(name) or rng.random() < REDUCED_FEATURE_SHARE):
        sample = match_sets.draw_overlap_sample(source, 0, rng.choice((0.4, 0.6, 0.9)))
        yield build_case(sample, False, source.lang, None, rng, max_tokens=0)


def load_cases(name):
    """Return the cases of a source, or of "large", from the cache if they are there."""
    path = CACHE_DIRECTORY / f"{name}.pickle"
    if not path.exists():
        cases = [tuple(case) for case in iter_cases(name)]
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(cases))
        print(
            f"{name}: {len(cases)} samples, {sum(len(case[4]) for case in cases)} pairs", flush=True
        )
    return [Case(*case) for case in pickle.loads(path.read_bytes())]
