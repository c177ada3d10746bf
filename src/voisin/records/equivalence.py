"""Rules under which a span of one text and a span of another say the same thing."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from voisin.records.language_rules import (
    OPAQUE_PREFIX,
    Phrase,
    PhraseIndex,
    load_language_rules,
    load_wordnet,
)
from voisin.records.quantities import parse_quantity
from voisin.records.spelling import SpellChecker, differ_only_in_accents
from voisin.records.words import NUMBER, WORD, ParsedText
from voisin.storage.lexicon import Lexicon
from voisin.text.normalization import fold_accents
from voisin.text.stopwords import get_negations, get_number_words, get_stopwords

# SPELLING keeps the same words. AMBIGUOUS_ACCENT holds only if a whole text lacks its accents.
# AMBIGUOUS_SENSE makes two texts similar, but never equal.
SPELLING, ACCENT, AMBIGUOUS_ACCENT, AMBIGUOUS_SENSE, WORDING = range(5)
MAX_JOINED_WORDS = 6
MIN_PHONE_DIGITS = 7


class SpanMatch(NamedTuple):
    left_length: int
    right_length: int
    kind: int


class EquivalenceRules:
    """Finds equivalent spans. Every rule rests on a dictionary or a list, never on a cosine."""

    def __init__(self, lang: str | None, lexicon: Lexicon | None) -> None:
        self.lang, self.rules = lang, load_language_rules(lang)
        self.speller = SpellChecker(lang, lexicon)
        self.negations = get_negations(lang)
        self.stopwords = get_stopwords(lang or "en") - {"s"}  # Here it is never a possessive.
        self._quantity_words = {*get_number_words(lang or "en"), *self.rules.ordinals}
        self._month_prefixes = {month[:3] for month in self.rules.months}
        self._is_typo = lru_cache(1 << 16)(self.speller.is_typo)
        self.get_lemma = lru_cache(1 << 17)(self._look_up_lemma)
        self._get_labels = lru_cache(1 << 17)(self._build_labels)
        self.get_relations = lru_cache(1 << 16)(self._look_up_relations)

    def match_spans(self, left: ParsedText, i: int, right: ParsedText, j: int) -> SpanMatch | None:
        """Return the lengths of equivalent spans that start at `left[i]` and `right[j]`."""
        if self._get_labels(left.keys[i]).isdisjoint(self._get_labels(right.keys[j])):
            return None
        if match := self._match_quantity(left, i, right, j) or self._match_spacing(
            left, i, right, j
        ):
            return match
        matches = self._match_listed(left.keys, i, right.keys, j, self.rules.abbreviations)
        # "Rock Road" is not "Stone Road".
        allows_synonyms = not (_may_be_name(left, i) and _may_be_name(right, j))
        if allows_synonyms:
            matches += self._match_synonyms(left.keys, i, right.keys, j)
        if matches:
            return max(matches)
        if left.keys[i] == right.keys[j] or {left.words[i].kind, right.words[j].kind} != {WORD}:
            return None
        if length := self._match_shortening(left, i, right, j):
            return SpanMatch(1, length, WORDING)
        if length := self._match_shortening(right, j, left, i):
            return SpanMatch(length, 1, WORDING)
        left_key, right_key = left.keys[i], right.keys[j]
        is_synonym = (
            allows_synonyms and self.get_lemma(right_key) in self.get_relations(left_key)[0]
        )
        if is_synonym and self._have_same_inflection(left_key, right_key):
            return self._check_sense(left.keys, i, right.keys, j, SpanMatch(1, 1, WORDING))
        return self._match_spelling(left, i, right, j)

    def is_optional(self, text: ParsedText, index: int) -> bool:
        """Return whether a word, such as an article, can be omitted without a loss."""
        key = text.keys[index]
        if key == "#":  # "Order #5", but not "C# 5".
            is_prefix = index == 0 or len(text.keys[index - 1]) > 1
            return is_prefix and "".join(text.keys[index + 1 : index + 2]).isdecimal()
        if key == "/":  # A library catalogue ends a title with it.
            return 0 < index == len(text.keys) - 1 and text.text.endswith(" /")
        if key not in self.rules.articles:
            return key in self.rules.optional and not text.words[index].text.isupper()
        if index + 1 < len(text.keys) and text.keys[index + 1] in self.rules.quantifiers:
            return False
        if len(key) > 1:
            return True
        # The letter of "vitamin A" is no article.
        is_letter = text.words[index].text.isupper() and not text.is_sentence_boundary(index)
        follows_number = index > 0 and text.words[index - 1].kind == NUMBER
        is_final = index + 1 == len(text.keys) or bool(text.separators[index + 1])
        return not (is_letter or follows_number or is_final)

    def _look_up_lemma(self, key: str) -> str:
        return (self.speller.get_lemma(key) or key).casefold()

    def _build_labels(self, key: str) -> frozenset[object]:
        """Return labels such that two words can start equivalent spans only if they share one."""
        folded, lemma, rules = fold_accents(key), self.get_lemma(key), self.rules
        # Typos and abbreviations keep the first letter, or transpose the first two.
        labels: set[object] = {folded[:1], key[0], frozenset(key[:2])}
        if key[-1].isdecimal() or key in self._quantity_words or key[:3] in self._month_prefixes:
            labels.add(NUMBER)
        for word in {folded, fold_accents(lemma)}:
            for index in (rules.abbreviations, rules.synonyms, rules.ambiguous_synonyms):
                labels.update(frozenset((word, other[0])) for _, other in index.get(word, ()))
        labels.update(frozenset((lemma, other)) for other in self.get_relations(key)[0])
        return frozenset(labels)

    def _look_up_relations(self, key: str) -> list[list[str]]:
        is_english = self.speller.dictionary_lang == "en"
        return load_wordnet().get_relations(self.get_lemma(key)) if is_english else [[], [], []]

    def _match_quantity(
        self, left: ParsedText, i: int, right: ParsedText, j: int
    ) -> SpanMatch | None:
        for word in (left.words[i], right.words[j]):
            is_named = word.key in self._quantity_words or word.key[:3] in self._month_prefixes
            if word.kind != NUMBER and not is_named:
                return None
        left_value = parse_quantity(left.keys, i, self.lang, self.rules)
        right_value = parse_quantity(right.keys, j, self.lang, self.rules)
        if left_value and right_value and left_value[0] == right_value[0]:
            return SpanMatch(left_value[1] - i, right_value[1] - j, WORDING)
        return None

    def _match_spacing(
        self, left: ParsedText, i: int, right: ParsedText, j: int
    ) -> SpanMatch | None:
        """Match "e-mail" with "email", and "555 0100" with "5550100"."""
        if left.keys[i][0] != right.keys[j][0] or left.keys[i] == right.keys[j]:
            return None
        sides, starts, stops, joined = (left, right), (i, j), [i, j], ["", ""]
        while not joined[0] or joined[0] != joined[1]:
            side = int(len(joined[1]) < len(joined[0]))
            if stops[side] == min(len(sides[side].keys), starts[side] + MAX_JOINED_WORDS):
                return None
            joined[side] += sides[side].keys[stops[side]].replace("'", "")
            stops[side] += 1
            if not (joined[0].startswith(joined[1]) or joined[1].startswith(joined[0])):
                return None
        spans = left.keys[i : stops[0]], right.keys[j : stops[1]]
        if any(character.isdecimal() for character in joined[0]):
            is_grouped = all(len(key) == 3 for span in spans for key in span[1:])
            is_phone = len(joined[0]) >= MIN_PHONE_DIGITS and joined[0].isdecimal()
            is_safe, kind = is_grouped or is_phone, SPELLING
        else:
            # "Not able" is not "notable", nor "a part" "apart". Initials are always joined.
            has_function_word = any(
                len(span) > 1
                and max(map(len, span)) > 1
                and (span[0] in self.negations or span[0] in self.rules.articles)
                for span in spans
            )
            # Nor is "may be" "maybe", or "in formation" "information". "In-patient" has a hyphen.
            has_function_word |= any(
                len(span) == 2
                and min(map(len, span)) > 1
                and span[0] in self.stopwords
                and span[1] not in self.rules.particles
                and not side.separators[start + 1]
                for side, start, span in zip(sides, starts, spans, strict=True)
            )
            is_safe = not (has_function_word and self.speller.is_word(joined[0]))
            is_opaque = not self.rules.closed_compounds.isdisjoint(
                (joined[0], self.get_lemma(joined[0]))
            )
            if any(span[0] == "re" for span in spans):
                is_opaque |= self.speller.has_tag(joined[0], OPAQUE_PREFIX)
            # Joining words must not create a negation, as "n one" would.
            has_negation = [not self.negations.isdisjoint(span) for span in spans]
            is_safe &= joined[0] not in self.negations or all(has_negation)
            kind = AMBIGUOUS_SENSE if is_opaque else SPELLING
        return SpanMatch(len(spans[0]), len(spans[1]), kind) if is_safe else None

    def _match_listed(
        self, left: list[str], i: int, right: list[str], j: int, index: PhraseIndex
    ) -> list[SpanMatch]:
        """Match the pairs of phrases of one list in the language's file."""
        right_word = fold_accents(right[j])
        return [
            SpanMatch(len(left_phrase), len(right_phrase), WORDING)
            for left_phrase, right_phrase in index.get(fold_accents(left[i]), ())
            if right_phrase[0] == right_word
            and _starts_with(right, j, right_phrase)
            and _starts_with(left, i, left_phrase)
        ]

    def _match_synonyms(self, left: list[str], i: int, right: list[str], j: int) -> list[SpanMatch]:
        """Match the listed synonyms. Their first words may be inflected alike."""
        variants = [(left[i : i + MAX_JOINED_WORDS], right[j : j + MAX_JOINED_WORDS])]
        if left[i] != right[j] and self._have_same_inflection(left[i], right[j]):
            left_span, right_span = ([self.get_lemma(keys[0]), *keys[1:]] for keys in variants[0])
            variants.append((left_span, right_span))
        rules = self.rules
        return [
            self._check_sense(left, i, right, j, match._replace(kind=kind))
            for index, kind in (
                (rules.synonyms, WORDING),
                (rules.ambiguous_synonyms, AMBIGUOUS_SENSE),
            )
            for left_span, right_span in variants
            for match in self._match_listed(left_span, 0, right_span, 0, index)
        ]

    def _check_sense(
        self, left: list[str], i: int, right: list[str], j: int, match: SpanMatch
    ) -> SpanMatch:
        """Mark synonyms as ambiguous if only one is in a fixed expression, as in "big sister"."""
        if match.left_length == match.right_length == 1 and (
            self._is_in_collocation(left, i) != self._is_in_collocation(right, j)
        ):
            return match._replace(kind=AMBIGUOUS_SENSE)
        return match

    def _is_in_collocation(self, keys: list[str], index: int) -> bool:
        if self.speller.dictionary_lang != "en":
            return False
        collocations = load_wordnet().get_collocations(self.get_lemma(keys[index]))
        return any(
            f"{first} {self.get_lemma(second)}" in collocations
            for first, second in pairwise(keys[max(index - 1, 0) : index + 2])
        )

    def _match_shortening(self, short: ParsedText, i: int, long: ParsedText, j: int) -> int:
        """Return how many words of `long` the acronym or truncated word `short[i]` stands for."""
        key, first_word = short.keys[i], long.keys[j]
        if key[0] != first_word[0] or len(key) < 2:
            return 0
        if short.words[i].text.isupper() and not short.text.isupper():
            initials = ""
            for index in range(j, min(len(long.keys), j + 2 * len(key))):
                if index > j and long.is_clause_boundary(index):
                    break
                if long.keys[index] not in self.stopwords or long.keys[index] in self.negations:
                    initials += long.keys[index][0]
                if initials == key:
                    return index + 1 - j
        if len(key) < 3 or len(first_word) < len(key) + 2 or not first_word.startswith(key):
            return 0
        # If both are followed by a period, it may just end the sentence.
        is_marked = not long.is_sentence_boundary(j + 1) or not self.speller.is_word(key)
        return int(
            is_marked and short.separators[i + 1].startswith(".") and bool(self.rules.months)
        )

    def _match_spelling(
        self, left: ParsedText, i: int, right: ParsedText, j: int
    ) -> SpanMatch | None:
        left_key, right_key = left.keys[i], right.keys[j]
        is_capitalized = left.words[i].text[0].isupper() and right.words[j].text[0].isupper()
        is_inner_capital = is_capitalized and not left.is_sentence_boundary(i)
        may_be_name = is_inner_capital and not left.is_title_case and self.lang != "de"
        if differ_only_in_accents(left_key, right_key):
            is_name = may_be_name or (is_inner_capital and not self.speller.is_word(left_key))
            is_ambiguous = not is_name and self.speller.do_accents_matter(left_key, right_key)
            return SpanMatch(1, 1, AMBIGUOUS_ACCENT if is_ambiguous else ACCENT)
        if left_key[0] == right_key[0] and self.speller.is_spelling_variant(left_key, right_key):
            return SpanMatch(1, 1, WORDING)
        if self._is_typo(
            left_key, right_key, is_capitalized=is_capitalized, may_be_name=may_be_name
        ):
            return SpanMatch(1, 1, WORDING)
        return None

    def _have_same_inflection(self, left: str, right: str) -> bool:
        """Return whether two forms of different lemmas have the same number and tense."""
        endings = []
        for key in (left, right):
            if key == self.get_lemma(key):
                endings.append("")
            elif self.speller.dictionary_lang == "en":
                is_plural = key.endswith(("s", "men", "children"))
                endings.append("s" if is_plural else "ing" if key.endswith("ing") else "past")
            else:
                endings.append(key[-1])
        return endings[0] == endings[1]


@lru_cache(maxsize=4)
def load_equivalence_rules(lang: str | None, lexicon: Lexicon | None) -> EquivalenceRules:
    """Return shared rules, so that their word caches outlive one call of `dedupe`."""
    return EquivalenceRules(lang, lexicon)


def _may_be_name(text: ParsedText, index: int) -> bool:
    """Return whether a word is capitalized, and not merely because it starts a sentence."""
    is_capitalized = [word.text[0].isupper() for word in text.words[index : index + 2]]
    return is_capitalized[0] and (any(is_capitalized[1:]) or not text.is_sentence_boundary(index))


def _starts_with(keys: list[str], start: int, phrase: Phrase) -> bool:
    return tuple(map(fold_accents, keys[start : start + len(phrase)])) == phrase
