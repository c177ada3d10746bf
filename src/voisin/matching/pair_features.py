"""The features of pairs of texts. Texts are numbered across the two sides, left first."""

from collections.abc import Sequence

import numpy as np

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.encoders.analysis import Analysis, analyze_tokens
from voisin.encoders.multilingual import analyze_texts
from voisin.matching import alignment_features, overlap_features, semantic_features
from voisin.matching.background_features import compute_backgrounds
from voisin.matching.overlap_features import BM25_ROW, COSINE_ROW, LIKELIHOOD_ROW, SHARED_ROW
from voisin.matching.semantic_features import SemanticFeatures
from voisin.matching.term_types import TERM_TYPES, build_overlap_features
from voisin.measures.settings import Settings
from voisin.retrieval.candidates import ScoredPairs
from voisin.storage.lexicon import STOPWORD
from voisin.text.stopwords import flag_stopwords
from voisin.text.tokens import Tokens, tokenize_texts

# Trigrams are used where both sides' texts have fewer words than this, on average.
MAX_MEAN_TOKENS_FOR_TRIGRAMS = 40
# Within one language, phrases and vectors give features up to this many tokens.
MAX_TOKENS_FOR_ALL_FEATURES = 8_000_000
# Above this many characters, a small share of texts in other languages is read in the main one.
MAX_CHARACTERS_FOR_RARE_LANGUAGES, RARE_LANGUAGE_SHARE = 50_000_000, 0.02
QUESTION_MARKS = ("?", "؟", "？", "か。")

# The rows of the feature matrix.
OVERLAP_ROWS = {
    term_type: slice(
        index * overlap_features.FEATURE_COUNT, (index + 1) * overlap_features.FEATURE_COUNT
    )
    for index, term_type in enumerate(TERM_TYPES)
}
_OVERLAP_COUNT = len(TERM_TYPES) * overlap_features.FEATURE_COUNT
SHAPE_ROWS = slice(_OVERLAP_COUNT, _OVERLAP_COUNT + 9)
SEMANTIC_ROWS = slice(SHAPE_ROWS.stop, SHAPE_ROWS.stop + semantic_features.FEATURE_COUNT)
ALIGNMENT_ROWS = slice(SEMANTIC_ROWS.stop, SEMANTIC_ROWS.stop + alignment_features.FEATURE_COUNT)
# The features that a text's background averages.
SIMILARITY_ROWS = [
    *(rows.start + COSINE_ROW for name, rows in OVERLAP_ROWS.items() if name != "numbers"),
    *(OVERLAP_ROWS["stems"].start + row for row in (SHARED_ROW, BM25_ROW, LIKELIHOOD_ROW)),
    *(OVERLAP_ROWS["bigrams"].start + row for row in (BM25_ROW, LIKELIHOOD_ROW)),
    *range(SEMANTIC_ROWS.start + 1, SEMANTIC_ROWS.stop),
]
FEATURE_COUNT = ALIGNMENT_ROWS.stop + 2 * (len(SIMILARITY_ROWS) + 1)
BACKGROUND_ROWS = slice(ALIGNMENT_ROWS.stop, FEATURE_COUNT)
SECOND_PASS_ROWS = slice(ALIGNMENT_ROWS.start, FEATURE_COUNT)


class PairFeatures:
    """The indexes of two collections, from which any pair's features are computed."""

    def __init__(
        self,
        left: Sequence[str],
        right: Sequence[str],
        settings: Settings,
        max_tokens: int = MAX_TOKENS_FOR_ALL_FEATURES,
    ) -> None:
        self.texts = texts = [*left, *right]
        self.sides = slice(0, len(left)), slice(len(left), len(texts))
        self.analysis: Analysis | None = None
        if _uses_languages(texts, settings):
            self.analysis = analysis = analyze_texts(texts, settings)
            tokens = analysis.tokens
            is_content = analysis.terms.flags[analysis.form_term_ids] & STOPWORD == 0
        else:
            tokens = tokenize_texts(texts, settings.lang)
            is_content = ~flag_stopwords(tokens, settings.lang)
            if len(tokens.form_ids) <= max_tokens:
                self.analysis = analyze_tokens(tokens, settings)
        self.tokens, self.is_content = tokens, is_content
        self.language_ids: IntArray = np.zeros(len(texts), np.int32)
        if self.analysis is not None and self.analysis.language_ids is not None:
            self.language_ids = self.analysis.language_ids
        self._mode_count = 2 if self.language_ids.any() else 1
        self.lengths = np.diff(tokens.offsets)
        mean_lengths = [float(self.lengths[side].mean()) for side in self.sides]
        self.long_side = int(mean_lengths[1] >= mean_lengths[0])
        self.has_model = settings.model is not None and self.analysis is not None
        is_used = {
            "trigrams": max(mean_lengths) < MAX_MEAN_TOKENS_FOR_TRIGRAMS,
            "phrases": self.analysis is not None,
        }
        self.overlap = build_overlap_features(
            tokens,
            is_content,
            _estimate_prior_shares(tokens, self.analysis if self.has_model else None),
            self.sides[self.long_side],
            [term_type for term_type in TERM_TYPES if is_used.get(term_type, True)],
        )
        group_ids = 2 * self.language_ids + (np.arange(len(texts)) >= len(left))
        self.semantic = None
        if self.analysis is not None:
            self.semantic = SemanticFeatures.from_analysis(self.analysis, group_ids)
        self._log_lengths = np.log1p(self.lengths).astype(np.float32)
        self._relative_sizes = _compute_relative_sizes(texts, group_ids)
        self._is_question = np.array([text.endswith(QUESTION_MARKS) for text in texts])

    def order_by_length(self, left: IntArray, right: IntArray) -> tuple[IntArray, IntArray]:
        """Return the index of the shorter text of each pair, then of the longer."""
        left, right = left.astype(np.int64), right.astype(np.int64) + self.sides[1].start
        short, long = (left, right) if self.long_side else (right, left)
        is_ordered = self.lengths[short] <= self.lengths[long]
        return np.where(is_ordered, short, long), np.where(is_ordered, long, short)

    def flag_cross_language(self, short: IntArray, long: IntArray) -> BoolArray:
        return self.language_ids[short] != self.language_ids[long]

    def compute_features(
        self, short: IntArray, long: IntArray, backgrounds: FloatArray | None = None
    ) -> FloatArray:
        """Return a matrix of features × pairs. Features that are not computed are 0.

        SECOND_PASS_ROWS are computed only if `backgrounds` is given.
        """
        features = np.zeros((FEATURE_COUNT, len(short)), np.float32)
        for term_type, overlap in self.overlap.items():
            overlap.fill_features(short, long, features[OVERLAP_ROWS[term_type]])
        side_sizes = sorted(side.stop - side.start for side in self.sides)
        shape_features = (
            self._log_lengths[short],
            self._log_lengths[long],
            np.abs(self._relative_sizes[short] - self._relative_sizes[long]),
            self._is_question[short] != self._is_question[long],
            self._is_question[short] & self._is_question[long],
            *np.log(side_sizes),
            self.has_model,
            "trigrams" in self.overlap,
        )
        for row, values in zip(features[SHAPE_ROWS], shape_features, strict=True):
            row[:] = values
        if self.analysis is not None and self.semantic is not None:
            self.semantic.fill_features(short, long, features[SEMANTIC_ROWS])
            if backgrounds is not None:
                alignment_features.fill_alignment_features(
                    self.analysis,
                    self.semantic.lead_weights,
                    (short, long, self.flag_cross_language(short, long)),
                    features[ALIGNMENT_ROWS],
                )
        if backgrounds is not None:
            columns = self._get_background_indices(short, long)
            features[BACKGROUND_ROWS] = np.vstack([backgrounds[:, side] for side in columns])
        return features

    def compute_backgrounds(self, edges: ScoredPairs, similarities: FloatArray) -> FloatArray:
        """Return the `backgrounds` of `compute_features`, from the SIMILARITY_ROWS of `edges`."""
        left_count, text_count = self.sides[0].stop, len(self.texts)
        left, right = self._get_background_indices(edges.left, edges.right + left_count)
        sizes = left_count * self._mode_count, (text_count - left_count) * self._mode_count
        return compute_backgrounds(
            ScoredPairs(left, right - sizes[0], edges.scores), sizes, similarities
        )

    def _get_background_indices(self, *texts: IntArray) -> list[IntArray]:
        """A text has one background within its language, and one across languages."""
        is_cross_language = self.flag_cross_language(*texts)
        return [indices * self._mode_count + is_cross_language for indices in texts]


def _uses_languages(texts: Sequence[str], settings: Settings) -> bool:
    if not settings.is_multilingual or settings.model is None:
        return False
    is_rare = len(settings.foreign_texts) < RARE_LANGUAGE_SHARE * len(texts)
    return not is_rare or sum(map(len, texts)) <= MAX_CHARACTERS_FOR_RARE_LANGUAGES


def _estimate_prior_shares(tokens: Tokens, analysis: Analysis | None) -> FloatArray:
    """Return the share of typical texts that contain each form: the IDF of a small collection."""
    if analysis is None:
        rarity_bits = np.diff(tokens.forms.offsets) - 1  # Zipf's law: short words are common.
    else:
        # A model's weight rises from 0.4 for the 20th most frequent word to 1.3 for a rare one.
        rarity_bits = 8 * analysis.terms.weights[analysis.form_term_ids] - 1.4
    return (0.5 ** np.clip(rarity_bits, 2, 9)).astype(np.float32)


def _compute_relative_sizes(texts: Sequence[str], group_ids: IntArray) -> FloatArray:
    """Return each text's log length in characters, minus the mean of its side and language."""
    sizes = np.log(np.fromiter(map(len, texts), np.float32, len(texts)) + 5)
    means = np.bincount(group_ids, sizes) / np.maximum(np.bincount(group_ids), 1)
    return (sizes - means[group_ids]).astype(np.float32)
