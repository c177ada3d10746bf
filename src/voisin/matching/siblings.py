"""Tell siblings from restatements, among nearly equal texts.

Siblings differ in a number, a name, a variant or an attribute. A restatement differs only in case,
spelling or format. Among texts from one template, the pair network can separate neither.
"""

from functools import cached_property, lru_cache
from itertools import product

import numpy as np

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.matching.pair_features import PairFeatures
from voisin.measures.settings import Settings
from voisin.text.stopwords import get_stopwords
lazy from voisin.matching.sibling_words import ShortText, Word, may_be_variant
lazy from voisin.matching.word_pairs import Relation, WordPairClassifier, are_spelled_alike
lazy from voisin.records.differences import TextComparator

# In a longer text, a changed figure is more often a revision than another subject.
MAX_SIBLING_TOKENS = 40
# Texts that differ in more than this share or number of their words are paraphrases, not siblings.
MAX_DIFFERING_SHARE, MAX_DIFFERING_WORDS = 0.6, 7
# The same for the shorter text's content words.
MAX_REMOVED_WORDS = 4
# A replaced or added word counts only if neither text has more than this many that the other lacks.
MAX_REPLACED_WORDS = 3
MAX_ABBREVIATION_LENGTH = 3
# A word belongs to a template if each side has it this many times, and in this share of its texts.
MIN_TEMPLATE_COUNT, MIN_TEMPLATE_SHARE = 2, 0.01
# A sibling's log-odds are at most this, plus a slope that keeps their order. In closed
# matching, a sibling must still rank above an unrelated text.
OPEN_LOG_ODDS, CLOSED_LOG_ODDS, LIMIT_SLOPE = -8.0, -3.0, 0.1
RESTATEMENT_LOG_ODDS = 8.0
# The rules of `dedupe` verify restatements, slowly. More than this many need no help to be paired.
MAX_VERIFIED_PAIRS = 2_000
SIBLING, UNDECIDED, RESTATEMENT, _UNVERIFIED = -1, 0, 1, 2


class SiblingDetector:
    """Compares the words that two texts do not share."""

    def __init__(self, features: PairFeatures, settings: Settings) -> None:
        self.features, self.settings = features, settings
        self.max_log_odds = OPEN_LOG_ODDS
        # These are tokenized as characters and their bigrams.
        self.tokens_per_word = 2 if settings.lang in ("ja", "zh") else 1
        self.max_length = MAX_SIBLING_TOKENS * self.tokens_per_word
        self.stopwords = get_stopwords(settings.lang)
        self._parse_text = lru_cache(1 << 14)(
            lambda i: ShortText.from_tokens(features.tokens, i, features.texts[i], settings.lang)
        )

    def classify_pairs(self, short: IntArray, long: IntArray, log_odds: FloatArray) -> IntArray:
        """Return SIBLING, RESTATEMENT or UNDECIDED for each pair, whose `log_odds` are given."""
        lengths, texts = self.features.lengths, self.features.texts
        is_suspect = (lengths[long] <= self.max_length) | (lengths[long] == lengths[short])
        is_suspect &= lengths[short] >= (1 - MAX_DIFFERING_SHARE) * lengths[long]
        is_suspect &= ~self.features.flag_cross_language(short, long)
        is_suspect &= log_odds > self.max_log_odds
        verdicts = np.full(len(short), UNDECIDED)
        pairs = zip(short[is_suspect].tolist(), long[is_suspect].tolist(), strict=True)
        verdicts[is_suspect] = [self._classify_pair(*pair) for pair in pairs]
        unverified = np.flatnonzero((verdicts == _UNVERIFIED) & (log_odds < RESTATEMENT_LOG_ODDS))
        for pair in unverified.tolist() if len(unverified) <= MAX_VERIFIED_PAIRS else ():
            if self._comparator.compare_texts(texts[short[pair]], texts[long[pair]]).is_harmless:
                verdicts[pair] = RESTATEMENT
        return np.where(verdicts == _UNVERIFIED, UNDECIDED, verdicts)

    def limit_log_odds(self, log_odds: FloatArray, verdicts: IntArray) -> FloatArray:
        """Lower the log-odds of siblings, and raise those of restatements."""
        limits = np.where(verdicts == SIBLING, self.max_log_odds, RESTATEMENT_LOG_ODDS)
        is_limited = verdicts * (limits - log_odds) > 0
        return np.where(is_limited, limits + LIMIT_SLOPE * (log_odds - limits), log_odds)

    @cached_property
    def _word_pairs(self) -> WordPairClassifier:
        return WordPairClassifier(self.settings)

    @cached_property
    def _comparator(self) -> TextComparator:
        return TextComparator(self.settings.lang, self._word_pairs.lexicon)

    def _classify_pair(self, short: int, long: int) -> int:
        """Rule out most pairs by their form ids, before any parsing."""
        tokens, texts = self.features.tokens, self.features.texts
        short_ids = tokens.form_ids[tokens.offsets[short] : tokens.offsets[short + 1]].tolist()
        long_ids = tokens.form_ids[tokens.offsets[long] : tokens.offsets[long + 1]].tolist()
        if short_ids == long_ids:
            return RESTATEMENT if texts[short].casefold() == texts[long].casefold() else _UNVERIFIED
        removed, added = {*short_ids} - {*long_ids}, {*long_ids} - {*short_ids}
        max_count = min(
            MAX_DIFFERING_SHARE * len(long_ids), MAX_DIFFERING_WORDS * self.tokens_per_word
        )
        if len(added) > max_count or len(long_ids) > self.max_length:
            return UNDECIDED
        is_content = self.features.is_content
        if removed:
            content_ids = {form_id for form_id in short_ids if is_content[form_id]}
            max_count = min(
                MAX_DIFFERING_SHARE * len(content_ids), MAX_REMOVED_WORDS * self.tokens_per_word
            )
            is_near = len(removed & content_ids) <= max_count
        else:
            is_near = len(added) <= MAX_REPLACED_WORDS and (
                not added or any(may_be_variant(tokens.forms.strings[i]) for i in added)
            )
        return self._compare_words(short, long) if is_near else UNDECIDED

    def _compare_words(self, short: int, long: int) -> int:
        left, right = self._parse_text(short), self._parse_text(long)
        removed, added = left.find_unshared_words(right), right.find_unshared_words(left)
        if all(any(word.is_number for word in side) for side in (removed, added)):
            return SIBLING
        has_new_names = _has_new_name(removed, added) and _has_new_name(added, removed)
        if has_new_names and self.settings.lang != "de":  # Its capitalized nouns may be synonyms.
            return SIBLING
        relations = {
            (a, b): self._word_pairs.find_relation(a.text, b.text)
            for a, b in product(removed, added)
            if not (a.is_number or b.is_number)
        }
        explained = {
            word
            for pair, relation in relations.items()
            if self._are_equivalent(*pair, relation)
            for word in pair
        }
        removed, added = ([w for w in side if w not in explained] for side in (removed, added))
        counts = [sum(w.text not in self.stopwords for w in side) for side in (removed, added)]
        is_near = max(counts) <= MAX_REPLACED_WORDS * self.tokens_per_word
        are_labels = left.is_label and right.is_label
        for a, b in filter(relations.__contains__, product(removed, added)):
            is_replacement = is_near and _are_in_same_context(a, b, left, right)
            if self._are_alternatives(a, b, relations[a, b], is_replacement, are_labels):
                return SIBLING
        if is_near and (left.has_variant(removed, right) or right.has_variant(added, left)):
            return SIBLING
        return _UNVERIFIED if sum(counts) <= 1 else UNDECIDED

    def _are_equivalent(self, a: Word, b: Word, relation: Relation) -> bool:
        if relation == Relation.RESPELLED:
            return not (a.is_name and b.is_name and self._are_template_words(a, b))
        return relation == Relation.SYNONYM and not self._are_template_words(a, b)

    def _are_alternatives(
        self, a: Word, b: Word, relation: Relation, is_replacement: bool, are_labels: bool
    ) -> bool:
        stopword_count = (a.text in self.stopwords) + (b.text in self.stopwords)
        if relation == Relation.ENUMERATED:
            return is_replacement and (stopword_count < 2 or a.is_name)
        if stopword_count:
            return False
        if relation == Relation.OPPOSITE or (a.is_name and b.is_name):
            return True
        # In a sentence, another word is a rewording. In a label, it is another item.
        return is_replacement and (are_labels or self._are_template_words(a, b))

    def _are_template_words(self, *words: Word) -> bool:
        """Return whether both sides use all of `words` often, and so must mean different things."""
        return all(self._is_frequent[word.form_id] for word in words)

    @cached_property
    def _is_frequent(self) -> BoolArray:
        tokens, lengths = self.features.tokens, self.features.lengths
        is_frequent = np.ones(len(tokens.forms), np.bool_)
        for side in self.features.sides:
            form_ids = tokens.form_ids[tokens.offsets[side.start] : tokens.offsets[side.stop]]
            form_ids = form_ids[np.repeat(lengths[side] <= self.max_length, lengths[side])]
            min_count = max(MIN_TEMPLATE_COUNT, MIN_TEMPLATE_SHARE * (side.stop - side.start))
            is_frequent &= np.bincount(form_ids, minlength=len(is_frequent)) >= min_count
        return is_frequent


def _has_new_name(words: list[Word], others: list[Word]) -> bool:
    return any(
        word.is_name
        and len(word.key) > MAX_ABBREVIATION_LENGTH
        and not any(are_spelled_alike(word.key, other.key) for other in others)
        for word in words
    )


def _are_in_same_context(a: Word, b: Word, left: ShortText, right: ShortText) -> bool:
    """Return whether the words share a neighbor, and their other ones are shared or replaced."""
    neighbors = (a.previous_key, b.previous_key), (a.next_key, b.next_key)
    return any(x == y for x, y in neighbors) and all(
        x == y or (x not in right.keys and y not in left.keys) for x, y in neighbors
    )
