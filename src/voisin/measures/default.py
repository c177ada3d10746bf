"""The default measure: word alignment, blended with the cosine of the two texts' vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.parallel import map_blocks
from voisin.encoders.analysis import Analysis, analyze_tokens
from voisin.encoders.bags import WeightedBags
from voisin.encoders.multilingual import analyze_texts, create_pair_bags, find_equivalent_terms
from voisin.encoders.static import choose_batch_size
from voisin.encoders.term_cache import apply_to_bags
from voisin.measures import alignment
from voisin.measures.blend import CROSS_LANGUAGE_BLEND, Blend, select_blend
from voisin.measures.cosine import CosineScorer
from voisin.measures.settings import Settings
from voisin.retrieval.scorer import Scorer
from voisin.storage.model import StoredModel
from voisin.text.tokens import tokenize_texts

# The share of the score that goes to an external model. Word alignment gets the rest.
EXTERNAL_WEIGHT = 0.6
_MAX_BLOCK_TERMS = 200_000


@dataclass(frozen=True)
class AlignmentScorer:
    """Scores pairs by blending their alignment features."""

    left: Sequence[str]
    right: Sequence[str]
    analysis: Analysis  # Of the left texts, then the right ones.
    blend: Blend

    def pairs(self, left: IntArray, right: IntArray) -> FloatArray:
        scores = alignment.score_pairs(self.analysis, left, right + len(self.left), self.blend)
        if np.count_nonzero(scores) < len(scores):
            offsets = self.analysis.bags.offsets
            _score_wordless_pairs(scores, offsets, left, self.left, self.right, right)
        return scores

    def block(self, start: int, stop: int) -> FloatArray:
        return _score_block(self, start, stop, len(self.right))


@dataclass(frozen=True)
class MultilingualScorer:
    """Analyzes each pair of languages apart, so that no score depends on a third language."""

    left: Sequence[str]
    right: Sequence[str]
    settings: Settings

    def pairs(self, left: IntArray, right: IntArray) -> FloatArray:
        sides = (self.left, left), (self.right, right)
        left_languages, right_languages = (
            np.array(self.settings.get_languages(texts), str)[indices] for texts, indices in sides
        )
        language_pairs = left_languages + " " + right_languages
        scores = np.empty(len(left))
        for language_pair in np.unique(language_pairs):
            is_selected = language_pairs == language_pair
            (left_texts, left_indices), (right_texts, right_indices) = (
                _select_texts(texts, indices[is_selected]) for texts, indices in sides
            )
            analysis = analyze_texts([*left_texts, *right_texts], self.settings, merges_terms=False)
            if analysis.language_ids is None:
                blend = select_blend(self.settings.model)
                scorer = AlignmentScorer(left_texts, right_texts, analysis, blend)
                scores[is_selected] = scorer.pairs(left_indices, right_indices)
            else:
                pairs = np.column_stack((left_indices, right_indices + len(left_texts)))
                scores[is_selected] = _score_cross_language_pairs(analysis, pairs)
        return scores

    def block(self, start: int, stop: int) -> FloatArray:
        return _score_block(self, start, stop, len(self.right))


@dataclass(frozen=True)
class MixedScorer:
    """An external model's cosine, averaged with the score of word alignment."""

    external_scorer: Scorer
    word_scorer: Scorer

    def pairs(self, left: IntArray, right: IntArray) -> FloatArray:
        return mix_scores(
            self.external_scorer.pairs(left, right), self.word_scorer.pairs(left, right)
        )

    def block(self, start: int, stop: int) -> FloatArray:
        return mix_scores(
            self.external_scorer.block(start, stop), self.word_scorer.block(start, stop)
        )


def prepare(left: Sequence[str], right: Sequence[str], settings: Settings) -> Scorer:
    word_scorer: Scorer
    if settings.is_multilingual:
        word_scorer = MultilingualScorer(left, right, settings)
    else:
        word_scorer = create_alignment_scorer(left, right, settings)
    if settings.encoder.pools_terms:
        return word_scorer
    vectors = settings.encoder.encode_texts([*left, *right])
    return MixedScorer(CosineScorer(vectors[: len(left)], vectors[len(left) :]), word_scorer)


def score_rows(left: Sequence[str], right: Sequence[str], settings: Settings) -> FloatArray:
    """Score each pair `(left[i], right[i])`. A batch goes from text to scores on one worker."""
    if settings.external_encoder is not None:  # It runs threads of its own.
        return _score_batch(left, right, settings)
    if not (foreign_texts := settings.foreign_texts):
        return _score_batches(left, right, settings)
    # Pairs in the main language, usually nearly all, take the faster path of a single model.
    is_foreign = np.array(
        [a in foreign_texts or b in foreign_texts for a, b in zip(left, right, strict=True)]
    )
    scores, main_settings = np.empty(len(left)), replace(settings, foreign_texts={})
    for is_selected, group_settings in (is_foreign, settings), (~is_foreign, main_settings):
        if is_selected.any():
            left_texts, right_texts = (
                list(compress(side, is_selected.tolist())) for side in (left, right)
            )
            scores[is_selected] = _score_batches(left_texts, right_texts, group_settings)
    return scores


def _score_batches(left: Sequence[str], right: Sequence[str], settings: Settings) -> FloatArray:
    def score_batch(start: int, stop: int) -> FloatArray:
        if model := settings.cacheable_model:
            return score_with_model(left[start:stop], right[start:stop], model)
        return _score_batch(left[start:stop], right[start:stop], settings)

    batch_size = choose_batch_size(settings, left, right)
    return np.concatenate(map_blocks(score_batch, len(left), batch_size, "Comparing"))


def _score_batch(left: Sequence[str], right: Sequence[str], settings: Settings) -> FloatArray:
    indices = np.arange(len(left))
    return np.asarray(prepare(left, right, settings).pairs(indices, indices), np.float64)


def score_with_model(left: Sequence[str], right: Sequence[str], model: StoredModel) -> FloatArray:
    """Like `score_rows` in one batch, for texts in the language of `model`."""
    texts = [""] * (2 * len(left))
    texts[::2], texts[1::2] = left, right
    pairs, is_cross_language = np.arange(len(texts)).reshape(-1, 2), np.zeros(len(left), np.bool_)

    def score_bags(bags: WeightedBags, scratch: IntArray) -> FloatArray:
        features = alignment.compute_bag_features(bags, pairs, is_cross_language, scratch)
        scores = select_blend(model).score_features(features)
        if np.count_nonzero(scores) < len(scores):
            _score_wordless_pairs(scores, bags.offsets, pairs[:, 0], texts, texts, pairs[:, 1])
        return scores

    return apply_to_bags(score_bags, texts, model)


def _score_cross_language_pairs(analysis: Analysis, pairs: IntArray) -> FloatArray:
    """Score each row of `pairs`, which holds two text indices, as if it were the only one."""
    equivalent_ids = find_equivalent_terms(analysis.terms)

    def score_block(start: int, stop: int) -> FloatArray:
        bags = create_pair_bags(analysis, equivalent_ids, pairs[start:stop])
        bag_pairs = np.arange(2 * (stop - start)).reshape(-1, 2)
        is_cross_language, scratch = (
            np.ones(stop - start, bool),
            np.zeros(len(equivalent_ids), np.int32),
        )
        features = alignment.compute_bag_features(bags, bag_pairs, is_cross_language, scratch)
        return CROSS_LANGUAGE_BLEND.score_features(features)

    block_size = _MAX_BLOCK_TERMS // (int(np.diff(analysis.bags.offsets).max()) + 1) + 1
    return np.concatenate(map_blocks(score_block, len(pairs), block_size, "Aligning words"))


def _score_wordless_pairs(
    scores: FloatArray,
    offsets: IntArray,
    left: IntArray,
    left_texts: Sequence[str],
    right_texts: Sequence[str],
    right: IntArray,
) -> None:
    """Set the score of two equal texts with no word, such as "?!", to 1."""
    for index in np.flatnonzero(offsets[left] == offsets[left + 1]):
        scores[index] = "" != left_texts[left[index]] == right_texts[right[index]]


def create_alignment_scorer(
    left: Sequence[str], right: Sequence[str], settings: Settings
) -> AlignmentScorer:
    """Return the scorer that reads every text in `settings.lang`."""
    analysis = analyze_tokens(tokenize_texts([*left, *right], settings.lang), settings)
    return AlignmentScorer(left, right, analysis, select_blend(settings.model))


def create_multilingual_scorer(
    left: Sequence[str], right: Sequence[str], settings: Settings
) -> AlignmentScorer:
    """Return the scorer that reads each text in its own language."""
    analysis = analyze_texts([*left, *right], settings)
    return AlignmentScorer(left, right, analysis, select_blend(settings.model))


def _select_texts(texts: Sequence[str], indices: IntArray) -> tuple[list[str], IntArray]:
    """Return the distinct texts at `indices`, and `indices` renumbered to match."""
    distinct_indices, new_indices = np.unique(indices, return_inverse=True)
    return [texts[index] for index in distinct_indices.tolist()], new_indices


def _score_block(scorer: Scorer, start: int, stop: int, right_count: int) -> FloatArray:
    left, right = np.mgrid[start:stop, :right_count]
    return scorer.pairs(left.ravel(), right.ravel()).reshape(left.shape)


def mix_scores(cosines: FloatArray, word_scores: FloatArray) -> FloatArray:
    """Return the default score under an external model."""
    return word_scores + EXTERNAL_WEIGHT * (cosines - word_scores)
