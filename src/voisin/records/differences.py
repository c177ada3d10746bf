"""The difference between two texts, after every harmless variation is accounted for."""

import re
from enum import IntFlag, auto
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from voisin.records.equivalence import (
    AMBIGUOUS_SENSE,
    WORDING,
    EquivalenceRules,
    load_equivalence_rules,
)
from voisin.records.typography import find_case_conflicts, find_punctuation_conflict
from voisin.records.word_alignment import MAX_UNMATCHED_WORDS, WordAlignment
from voisin.records.word_order import keeps_roles
from voisin.records.word_relations import relate_words
from voisin.records.words import NUMBER, WORD, ParsedText
from voisin.storage.lexicon import Lexicon
from voisin.text.normalization import clean_markup
from voisin.text.stopwords import get_number_words

MAX_DESCRIBED_WORDS = 12
_CAPITALIZABLE = re.compile(r"[A-Za-z][a-z]{3,}")  # Such as "Polish", but no unit or acronym.


class Conflict(IntFlag):
    """Kinds of difference that usually change a fact."""

    NUMBER = auto()
    NEGATION = auto()
    NAME = auto()
    SYMBOL = auto()  # Also a unit's case, or meaningful punctuation.
    OPPOSITE = auto()
    ORDER = auto()


class Difference(NamedTuple):
    """The words of each text that have no equivalent in the other."""

    removed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    conflicts: Conflict = Conflict(0)
    is_reworded: bool = False  # A typo, an abbreviation, a synonym or a new order was accepted.
    # The content words of each text that have no inflection or near-synonym in the other.
    unrelated_counts: tuple[int, int] = (0, 0)
    word_count: int = 0  # Of the longer text.
    variants: tuple[tuple[str, str], ...] = ()  # The spans that were accepted as equivalent.
    is_ambiguous: bool = False  # The texts are equal under one reading of what differs.

    @property
    def is_harmless(self) -> bool:
        return not (self.removed or self.added or self.conflicts)

    def __str__(self) -> str:
        if self.is_harmless:
            changes = [f"{a} → {b}" for a, b in self.variants[: MAX_DESCRIBED_WORDS // 2] if a != b]
            return "; ".join(changes) or "word order or function words" * self.is_reworded
        if not (self.removed or self.added):
            return "word order"
        return " → ".join(
            " ".join(words[:MAX_DESCRIBED_WORDS]) + " …" * (len(words) > MAX_DESCRIBED_WORDS) or "∅"
            for words in (self.removed, self.added)
        )


class TextComparator:
    """Compares texts of one language. `lexicon` supplies word frequencies for typo detection."""

    def __init__(self, lang: str | None, lexicon: Lexicon | None = None) -> None:
        self.equivalence = load_equivalence_rules(lang, lexicon)
        self._parse_text = lru_cache(64)(lambda text: ParsedText(clean_markup(text), lang))

    def compare_texts(self, kept: str, copy: str) -> Difference:
        """Return what would be lost or changed if `kept` stood for `copy`."""
        left, right = self._parse_text(kept), self._parse_text(copy)
        if not left.keys and not right.keys:  # Such as "?" and "!".
            is_equal = left.separators == right.separators
            return Difference() if is_equal else Difference((kept,), (copy,), Conflict.SYMBOL)
        return _describe_alignment(WordAlignment(left, right, self.equivalence))


def _describe_alignment(alignment: WordAlignment) -> Difference:
    left, right, (removed, added) = alignment.left, alignment.right, alignment.unmatched
    conflicts = Conflict(0)
    if not (removed or added):
        for i, j in find_case_conflicts(left, right, alignment.equal_pairs, alignment.equivalence):
            removed.append(i)
            added.append(j)
            conflicts = Conflict.SYMBOL
    word_count = max(len(left.keys), len(right.keys))
    if removed or added:
        difference = _describe_unmatched(alignment, conflicts, word_count)
        if conflicts and all(map(_CAPITALIZABLE.fullmatch, difference.removed + difference.added)):
            return difference._replace(is_ambiguous=True)
        return difference
    if alignment.is_reordered:
        arguments = *alignment.build_sequences(), alignment.pivot, alignment.equivalence
        if not keeps_roles(*arguments):
            return Difference(
                conflicts=Conflict.ORDER,
                word_count=word_count,
                is_ambiguous=keeps_roles(*arguments, ignores_steps=True),
            )
    if left.separators != right.separators and (
        marks := find_punctuation_conflict(
            left, right, alignment.equal_pairs, alignment.equivalence
        )
    ):
        return Difference((marks[0],), (marks[1],), Conflict.SYMBOL, word_count=word_count)
    matches = sorted(alignment.matches)
    if ambiguous := [entry for entry in matches if entry[2].kind == AMBIGUOUS_SENSE]:
        return Difference(
            tuple([_join_words(left, i, match.left_length) for i, _, match in ambiguous]),
            tuple([_join_words(right, j, match.right_length) for _, j, match in ambiguous]),
            word_count=word_count,
            is_ambiguous=True,
        )
    variants = tuple(
        (_join_words(left, i, match.left_length), _join_words(right, j, match.right_length))
        for i, j, match in matches
    )
    is_reworded = alignment.is_reordered or alignment.has_omission
    is_reworded |= any(match.kind == WORDING for _, _, match in alignment.matches)
    return Difference(is_reworded=is_reworded, word_count=word_count, variants=variants)


def _describe_unmatched(
    alignment: WordAlignment, conflicts: Conflict, word_count: int
) -> Difference:
    left, right = alignment.left, alignment.right
    removed, added = map(sorted, alignment.unmatched)
    left_kinds, right_kinds = (
        _find_kinds(text, indices, alignment.equivalence)
        for text, indices in ((left, removed), (right, added))
    )
    kinds = (left_kinds & right_kinds) - {Conflict.NEGATION}
    kinds |= (left_kinds ^ right_kinds) & {Conflict.NEGATION}
    is_opposite, counts = relate_words(
        [left.keys[i] for i in removed], [right.keys[j] for j in added], alignment.equivalence
    )
    if is_opposite:
        kinds.add(Conflict.OPPOSITE)
    if not any(counts):
        kinds |= (left_kinds | right_kinds) & {Conflict.SYMBOL}
    return Difference(
        tuple([left.words[i].text for i in removed]),
        tuple([right.words[j].text for j in added]),
        reduce(or_, kinds, conflicts),
        unrelated_counts=counts,
        word_count=word_count,
    )


def _find_kinds(
    text: ParsedText, indices: list[int], equivalence: EquivalenceRules
) -> set[Conflict]:
    """Return which kinds of fact the words at `indices` include."""
    number_words, kinds = get_number_words(equivalence.lang or "en"), set()
    for index in indices[:MAX_UNMATCHED_WORDS]:
        key, surface, kind = text.words[index]
        is_code = len(key) == 1 and surface.isupper() and index > 0 and key != "i"  # "Type B".
        if kind == NUMBER or key in number_words or is_code:
            kinds.add(Conflict.NUMBER)
        elif key in equivalence.negations:
            kinds.add(Conflict.NEGATION)
        elif kind != WORD:
            kinds.add(Conflict.SYMBOL)
        elif (
            surface[0].isupper()
            and index
            and not (text.is_title_case or text.is_sentence_boundary(index))
        ):
            kinds.add(Conflict.NAME)
    return kinds


def _join_words(text: ParsedText, start: int, length: int) -> str:
    return " ".join(word.text for word in text.words[start : start + length])
