"""Selection and scoring of the candidate pairs that are worth a word-by-word comparison."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.core.parallel import run_in_background
from voisin.dedupe import candidates
from voisin.dedupe.boilerplate import strip_boilerplate
from voisin.dedupe.result import DedupeConfig
from voisin.dedupe.signatures import Signatures
from voisin.encoders.analysis import Analysis
from voisin.measures import alignment
from voisin.measures.cosine import CosineScorer
from voisin.measures.default import create_alignment_scorer, mix_scores
from voisin.measures.protocol import Measure
from voisin.measures.registry import resolve_measure
from voisin.measures.settings import Settings
from voisin.retrieval.blocking import BlockingKeys
from voisin.retrieval.candidates import ScoredPairs
from voisin.retrieval.dense import QuantizedVectors
from voisin.retrieval.scorer import Scorer
from voisin.retrieval.top_k import find_exact_top_k

# The default thresholds: of the default measure, and of any other measure or external model.
DEFAULT_THRESHOLD, OTHER_THRESHOLD = 0.75, 0.9
# Below these, a pair is compared only if its letters nearly agree.
MIN_OVERLAP, MIN_SIMILARITY = 0.35, 0.5
# Chance neighbors are closer in a larger collection, so MIN_SIMILARITY rises with its log10.
SIMILARITY_PER_MAGNITUDE = 0.04
LONG_TEXT_TOKENS = 100
MAX_EXHAUSTIVE_PAIRS = 2_000  # With so few candidates, MIN_SIMILARITY does not apply.
COSINE_MARGIN = 0.15  # How far below the threshold a dense candidate's cosine may be.
# Up to these sizes, every candidate is scored; dense candidates are added; and another measure
# finds its own candidates among all pairs.
MAX_UNFILTERED_PAIRS, MAX_DENSE_TEXTS, MAX_EXHAUSTIVE_TEXTS = 100_000, 4_000, 1_000
# A pair follows a template if this many pairs of either text are about as similar, and also differ
# in a number or a name or have equal lengths. Above MAX_TEMPLATE_TOKENS, they are versions instead.
MIN_TEMPLATE_NEIGHBORS, MAX_TEMPLATE_TOKENS, SIMILARITY_TOLERANCE = 3, 400, 0.12
_NUMBERS, _NAMES = map(alignment.FEATURE_NAMES.index, ("numbers", "names"))


class CandidatePairs(NamedTuple):
    """Parallel arrays, sorted by `rows` and then by priority."""

    rows: IntArray
    earlier_rows: IntArray
    scores: FloatArray  # Of the user's measure.
    similarities: FloatArray  # Of the default measure, with no credit for shared templates.
    competitions: FloatArray  # See PairContext.
    magnitudes: FloatArray
    token_counts: IntArray
    is_close: BoolArray  # Whether the letters nearly agree, so the difference may be harmless.


class PairScorer:
    """Scores pairs of one collection's texts."""

    def __init__(self, texts: Sequence[str], measure: str | Measure, settings: Settings) -> None:
        self.texts, self.measure, self.settings = texts, measure, settings
        self.aligner = create_alignment_scorer([], texts, settings)
        self.analysis = self.aligner.analysis
        self.is_default = measure == "default" and settings.encoder.pools_terms
        self.default_threshold = DEFAULT_THRESHOLD if self.is_default else OTHER_THRESHOLD

    @cached_property
    def body_analysis(self) -> Analysis:
        return strip_boilerplate(self.analysis, self.settings)

    @cached_property
    def external_vectors(self) -> FloatArray:
        return self.settings.encoder.encode_texts(self.texts)

    @cached_property
    def measure_scorer(self) -> Scorer:
        if self.measure == "default":
            return CosineScorer(self.external_vectors, self.external_vectors)
        return resolve_measure(self.measure).prepare(self.texts, self.texts, self.settings)

    def score_pairs(self, rows: IntArray, earlier_rows: IntArray) -> FloatArray:
        """Return the scores of the user's measure."""
        if self.measure != "default" and len(rows):
            return self.measure_scorer.pairs(rows, earlier_rows)
        scores = alignment.score_pairs(self.analysis, rows, earlier_rows, self.aligner.blend)
        if self.is_default or not len(rows):
            return scores
        return mix_scores(self.measure_scorer.pairs(rows, earlier_rows), scores)

    def select_pairs(
        self, keys: IntArray, reference_count: int, config: DedupeConfig
    ) -> CandidatePairs:
        """Return the pairs that may be dropped or flagged."""
        threshold = self.default_threshold if config.threshold is None else config.threshold
        pairs, signatures = self._generate_pairs(keys, reference_count, threshold, config.loose)
        rows, earlier_rows, _ = pairs
        is_close = signatures.are_close(rows, earlier_rows)
        features = alignment.compute_features(self.analysis, rows, earlier_rows)
        default_scores = self.aligner.blend.score_features(features)
        scores = default_scores if self.is_default else self.score_pairs(rows, earlier_rows)
        similarities = self._discount_boilerplate(rows, earlier_rows, default_scores)

        lengths = np.diff(self.body_analysis.tokens.offsets)
        token_counts = np.maximum(lengths[rows], lengths[earlier_rows])
        competitions = _measure_competition(pairs, (similarities >= MIN_SIMILARITY) & ~is_close)
        magnitudes = np.log10(_count_block_rows(keys))[rows]
        has_conflict = features[:, [_NUMBERS, _NAMES]].any(axis=1)
        is_template = _find_template_pairs(pairs, similarities, lengths, has_conflict, is_close)
        is_explained = is_template | (similarities < np.minimum(default_scores, MIN_SIMILARITY))
        similarities[is_template] = 0

        min_similarities = MIN_SIMILARITY + SIMILARITY_PER_MAGNITUDE * (magnitudes - 1).clip(0)
        is_selected = (similarities >= min_similarities) | (len(rows) <= MAX_EXHAUSTIVE_PAIRS)
        if config.threshold is not None or not self.is_default:
            is_selected |= scores >= threshold
        is_selected &= ~is_explained
        if config.loose:
            is_selected |= scores >= threshold
        indices = np.flatnonzero(is_selected | is_close)
        priorities = scores if config.loose or not self.is_default else similarities
        indices = indices[np.lexsort((-priorities[indices], rows[indices]))]
        columns: tuple[np.ndarray, ...] = (
            rows,
            earlier_rows,
            scores,
            similarities,
            competitions,
            magnitudes,
            token_counts,
            is_close,
        )
        return CandidatePairs(*(column[indices] for column in columns))

    def _generate_pairs(
        self,
        keys: IntArray,
        reference_count: int,
        threshold: float,
        loose: bool,
    ) -> tuple[ScoredPairs, Signatures]:
        analysis, text_count = self.analysis, len(keys)
        # Another measure has a scale of its own, which says nothing about cosines or overlaps.
        min_score = threshold if self.measure == "default" else DEFAULT_THRESHOLD - COSINE_MARGIN
        # Each side has serial steps, which the other's work fills.
        with run_in_background(self._summarize_texts, keys) as get_summaries:
            sparse = candidates.find_sparse_candidates(analysis, keys, reference_count)
        signatures, equal_pairs, body_analysis = get_summaries()

        def filter_by_overlap(pairs: ScoredPairs, is_exempt: BoolArray | bool) -> ScoredPairs:
            overlaps = candidates.compute_overlaps(analysis if loose else body_analysis, pairs)
            is_near = is_exempt | (overlaps >= min(MIN_OVERLAP, min_score / 2))
            return pairs.select_pairs(is_near | signatures.are_close(pairs.left, pairs.right))

        if len(sparse.left) > MAX_UNFILTERED_PAIRS:
            sparse = filter_by_overlap(sparse, False)
        parts = [sparse, equal_pairs]
        if loose or not self.is_default or text_count <= MAX_DENSE_TEXTS:
            vectors = (
                QuantizedVectors.from_lookup(analysis.compute_vectors, text_count)
                if self.settings.encoder.pools_terms
                else QuantizedVectors.from_vectors(self.external_vectors)
            )
            min_cosine = min_score - COSINE_MARGIN if text_count > MAX_DENSE_TEXTS else 0.0
            parts.append(
                candidates.find_dense_candidates(vectors, keys, reference_count, min_cosine)
            )
        if self.measure != "default" and text_count <= MAX_EXHAUSTIVE_TEXTS:
            shape, k = (text_count, text_count), candidates.NEIGHBOR_COUNT + 1
            neighbors, _ = find_exact_top_k(self.measure_scorer, shape, k, BlockingKeys(keys, keys))
            parts.append(candidates.orient_pairs(ScoredPairs(*neighbors.to_pairs())))
        pairs = ScoredPairs.from_union(*parts)
        is_short = np.diff(analysis.tokens.offsets) < LONG_TEXT_TOKENS
        if self.is_default and not (loose or is_short.all()):
            # Any two long texts score high, and comparing their words is slow.
            pairs = filter_by_overlap(pairs, is_short[pairs.left] & is_short[pairs.right])
        return pairs.select_pairs(pairs.left >= reference_count), signatures

    def _summarize_texts(self, keys: IntArray) -> tuple[Signatures, ScoredPairs, Analysis]:
        lang = self.settings.lang
        signatures = Signatures.from_tokens(self.analysis.tokens, lang)
        pairs = candidates.find_equal_signatures(self.texts, signatures.text_hashes, keys, lang)
        return signatures, pairs, self.body_analysis

    def _discount_boilerplate(
        self, rows: IntArray, earlier_rows: IntArray, scores: FloatArray
    ) -> FloatArray:
        """Cap the score of each pair that has boilerplate by the score of its two bodies."""
        lengths, body_lengths = (
            np.diff(analysis.tokens.offsets) for analysis in (self.analysis, self.body_analysis)
        )
        has_boilerplate = body_lengths < lengths
        pairs = np.flatnonzero(has_boilerplate[rows] & has_boilerplate[earlier_rows])
        body_scores = alignment.score_pairs(
            self.body_analysis, rows[pairs], earlier_rows[pairs], self.aligner.blend
        )
        similarities = scores.copy()
        similarities[pairs] = np.minimum(scores[pairs], body_scores)
        return similarities


def _find_template_pairs(
    pairs: ScoredPairs,
    similarities: FloatArray,
    lengths: IntArray,
    has_conflict: BoolArray,
    is_close: BoolArray,
) -> BoolArray:
    """Return the pairs whose texts seem to fill the slots of one template differently."""
    rows, earlier_rows, _ = pairs
    is_similar = (similarities >= MIN_SIMILARITY) & (lengths[rows] <= MAX_TEMPLATE_TOKENS)
    is_template = np.zeros(len(rows), np.bool_)
    for is_sibling in (has_conflict, ~is_close & (lengths[rows] == lengths[earlier_rows])):
        siblings = np.flatnonzero(is_sibling & is_similar)
        ends = np.stack((rows[siblings], earlier_rows[siblings]))
        links = ScoredPairs(ends.ravel(), ends[::-1].ravel(), np.tile(similarities[siblings], 2))
        last_scores = links.to_neighbors(len(lengths), MIN_TEMPLATE_NEIGHBORS).scores[:, -1]
        rival_scores = np.maximum(last_scores[rows], last_scores[earlier_rows])
        is_tied = similarities <= rival_scores + SIMILARITY_TOLERANCE
        is_template |= is_tied & is_similar & (is_sibling | is_close)
    return is_template


def _measure_competition(pairs: ScoredPairs, is_similar: BoolArray) -> FloatArray:
    """Return log(1 + the number of other similar pairs that involve either text) for each pair."""
    ends = np.concatenate((pairs.left[is_similar], pairs.right[is_similar]))
    degrees = np.bincount(ends, minlength=pairs.left.max(initial=0) + 1)
    return np.log1p(degrees[pairs.left] + degrees[pairs.right] - 2 * is_similar)


def _count_block_rows(keys: IntArray) -> IntArray:
    """Return, for each row, how many rows have exactly its blocking keys."""
    block_ids = candidates.combine_keys(np.zeros(len(keys), np.int64), keys)[0]
    return np.bincount(block_ids)[block_ids]
