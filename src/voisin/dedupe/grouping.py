"""The decision for each text: dropped, flagged or distinct."""

from collections.abc import Iterator, Sequence
from itertools import count, groupby
from operator import itemgetter

import numpy as np

from voisin.core.arrays import IntArray
from voisin.core.progress import track_progress
from voisin.dedupe.comparisons import PairComparator
from voisin.dedupe.confidence import (
    MIN_DROP_CONFIDENCE,
    MIN_FLAG_CONFIDENCE,
    PairContext,
    estimate_confidence,
)
from voisin.dedupe.result import DedupeConfig, Duplicates
from voisin.dedupe.scoring import LONG_TEXT_TOKENS, MIN_SIMILARITY, PairScorer
from voisin.measures.protocol import Measure
from voisin.measures.settings import Settings
from voisin.records.differences import Difference
from voisin.retrieval.blocking import MISSING_KEY
from voisin.text.language import detect_language
from voisin.text.normalization import clean_texts

# Each text is compared word by word with this many kept texts, plus those whose letters are close.
MAX_COMPARISON_COUNT = 2
# Long texts this similar are flagged whatever their confidence, as versions of one document.
MIN_VERSION_SIMILARITY = 0.9

type _Candidate = tuple[int, int, float, float, float, float, int, bool]  # A row of CandidatePairs.


def find_duplicate_texts(
    texts: Sequence[str],
    keys: IntArray,
    reference_count: int,
    config: DedupeConfig,
    measure: str | Measure,
    settings: Settings,
) -> Duplicates:
    """Group `texts`, which must agree on `keys`. The first `reference_count` are all kept.

    Every dropped text is compared with the text that its group keeps, so no chain can form.
    """
    rows, distinct_ids = _find_distinct_texts(texts, keys)
    distinct_reference_count = int(np.searchsorted(rows, reference_count))
    distinct = Duplicates.create_distinct(len(rows))
    if len(rows) > max(distinct_reference_count, 1):
        scorer = PairScorer(clean_texts([texts[row] for row in rows.tolist()]), measure, settings)
        grouper = _Grouper(scorer, keys[rows], config, distinct)
        grouper.group_texts(distinct_reference_count)

    # An identical text shares the outcome of its first occurrence, or is dropped in its favor.
    duplicates = Duplicates(
        np.append(rows[distinct.kept_indices], -1)[distinct_ids],
        np.full(len(texts), -1),
        np.append(distinct.scores, np.nan)[distinct_ids],
        np.append(distinct.confidences, np.nan)[distinct_ids],
        list(map([*distinct.differences, None].__getitem__, distinct_ids.tolist())),
    )
    duplicates.flagged_indices[rows] = np.append(rows, -1)[distinct.flagged_indices]
    first_rows = np.append(rows, len(texts))[distinct_ids]
    is_copy = (first_rows < np.arange(len(texts))) & (duplicates.kept_indices == first_rows)
    duplicates.confidences[is_copy] = 1
    for row in np.flatnonzero(is_copy).tolist():
        duplicates.differences[row] = None
    duplicates.kept_indices[:reference_count] = np.arange(reference_count)
    return duplicates


def _find_distinct_texts(texts: Sequence[str], keys: IntArray) -> tuple[IntArray, IntArray]:
    """Return each distinct text's first row, and each row's index among those (-1 if blank)."""
    identities = zip(texts, map(bytes, keys), strict=True) if keys.shape[1] else texts
    first_row_by_identity: dict[object, int] = {}
    first_rows = np.fromiter(map(first_row_by_identity.setdefault, identities, count()), np.int64)
    is_distinct = first_rows == np.arange(len(texts))
    is_distinct &= np.fromiter(map(bool, map(str.lstrip, texts)), np.bool_, len(texts))
    distinct_ids = np.where(is_distinct, is_distinct.cumsum() - 1, -1)
    return np.flatnonzero(is_distinct), distinct_ids[first_rows]


class _Grouper:
    """Visits the texts in order, and writes each one's outcome to `result`."""

    def __init__(
        self, scorer: PairScorer, keys: IntArray, config: DedupeConfig, result: Duplicates
    ) -> None:
        self.scorer, self.config, self.result = scorer, config, result
        self.keys, self.group_keys = keys, keys.copy()  # A group adopts the keys of its members.
        model = scorer.settings.model
        lexicon = model.lexicon if model else None
        self.comparator = PairComparator(scorer.texts, scorer.settings.lang, lexicon)
        self.has_model = model is not None
        self.threshold = scorer.default_threshold if config.threshold is None else config.threshold
        # Otherwise only harmless differences are dropped, and their scores are computed at the end.
        self.needs_exact_scores = config != DedupeConfig()
        self.unscored_rows: list[int] = []

    def group_texts(self, reference_count: int) -> None:
        pairs = self.scorer.select_pairs(self.keys, reference_count, self.config)
        # A row's first candidates are compared unless they turn out to have been dropped.
        ranks = np.arange(len(pairs.rows)) - np.searchsorted(pairs.rows, pairs.rows)
        is_likely = (ranks == 0) | ((ranks < MAX_COMPARISON_COUNT) & ~pairs.is_close)
        self.comparator.prefetch_pairs(pairs.earlier_rows[is_likely], pairs.rows[is_likely])
        with track_progress("Comparing words", len(pairs.rows)) as advance:
            for row, group in groupby(_iterate_rows(pairs), itemgetter(0)):
                candidates = list(group)
                self._classify_text(row, candidates)
                advance(len(candidates))
        rows = np.array(self.unscored_rows, np.int64)
        self.result.scores[rows] = self.scorer.score_pairs(rows, self.result.kept_indices[rows])

    def _classify_text(self, row: int, candidates: list[_Candidate]) -> None:
        result = self.result
        compared: set[int] = set()
        best_flag: tuple[float, int, Difference] | None = None
        for (
            _,
            earlier_row,
            score,
            similarity,
            competition,
            magnitude,
            length,
            is_close,
        ) in candidates:
            kept_row = int(result.kept_indices[earlier_row])
            is_over_limit = len(compared) >= MAX_COMPARISON_COUNT and not self.config.loose
            if kept_row in compared or (is_over_limit and not is_close):
                continue
            if self.keys.shape[1] and _have_conflict(self.group_keys[kept_row], self.keys[row]):
                continue
            compared.add(kept_row)
            difference = self.comparator.compare_pair(kept_row, row)
            is_exact = kept_row == earlier_row
            if difference.is_harmless and not difference.is_reworded:
                score, is_exact = 1.0, True
            elif self.needs_exact_scores and not is_exact:
                score = float(self.scorer.score_pairs(np.array([row]), np.array([kept_row]))[0])
                similarity, is_exact = min(similarity, score), True
            context = PairContext(similarity, competition, magnitude, length)
            confidence = estimate_confidence(context, difference, self.has_model)
            if self._should_drop(score, confidence, difference) and (
                difference.is_harmless or not self._is_translation(kept_row, row, difference)
            ):
                result.kept_indices[row], result.scores[row] = kept_row, score
                result.confidences[row], result.differences[row] = (
                    confidence,
                    str(difference) or None,
                )
                self.unscored_rows += [] if is_exact else [row]
                if self.keys.shape[1]:
                    self.group_keys[kept_row] = np.maximum(
                        self.group_keys[kept_row], self.keys[row]
                    )
                return
            is_best = best_flag is None or confidence > best_flag[0]
            if is_best and self._should_flag(score, context, confidence, difference):
                best_flag = confidence, kept_row, difference
        if best_flag is not None:
            result.confidences[row], result.flagged_indices[row], difference = best_flag
            result.differences[row] = str(difference) or "case, punctuation or spacing"

    def _should_drop(self, score: float, confidence: float, difference: Difference) -> bool:
        config = self.config
        if config.threshold is not None and score < config.threshold:
            return difference.is_harmless and not difference.is_reworded
        if config.min_confidence is not None:
            return confidence >= config.min_confidence
        return confidence >= MIN_DROP_CONFIDENCE or (config.loose and score >= self.threshold)

    def _should_flag(
        self, score: float, context: PairContext, confidence: float, difference: Difference
    ) -> bool:
        if self.config.threshold is not None or self.config.loose:
            return score >= self.threshold
        similarity = context.similarity
        if context.token_count >= LONG_TEXT_TOKENS and similarity >= MIN_VERSION_SIMILARITY:
            return True
        if not self.scorer.is_default and score >= self.threshold and not difference.conflicts:
            return True
        return confidence >= MIN_FLAG_CONFIDENCE and (
            similarity >= MIN_SIMILARITY or difference.is_harmless or difference.is_ambiguous
        )

    def _is_translation(self, kept_row: int, row: int, difference: Difference) -> bool:
        """Return whether the two texts may be in different languages."""
        changed_share = max(len(difference.removed), len(difference.added)) / difference.word_count
        if changed_share < 0.5:
            return False
        texts = self.scorer.texts[kept_row], self.scorer.texts[row]
        left_lang, right_lang = map(detect_language, texts)
        if left_lang and right_lang:
            return left_lang != right_lang
        left_words, right_words = ({*filter(str.islower, text.split())} for text in texts)
        return left_words.isdisjoint(right_words)


def _iterate_rows(columns: Sequence[np.ndarray]) -> Iterator[_Candidate]:
    """Convert to Python values block by block, which bounds memory."""
    for start in range(0, len(columns[0]), 65_536):
        yield from zip(
            *(column[start : start + 65_536].tolist() for column in columns), strict=True
        )


def _have_conflict(left_keys: IntArray, right_keys: IntArray) -> bool:
    is_present = (left_keys != MISSING_KEY) & (right_keys != MISSING_KEY)
    return bool(((left_keys != right_keys) & is_present).any())
