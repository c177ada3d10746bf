"""Whether two orders of the same words keep every word's role."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from voisin.records.equivalence import EquivalenceRules
from voisin.records.language_rules import USUALLY_VERB
from voisin.records.words import ParsedText

MAX_MOVED_WORDS = 80
MAX_CONJUNCT_WORDS = 4


@dataclass(frozen=True)
class WordSequence:
    """Some words of a text. Equivalent words of the two texts have been given the same key."""

    text: ParsedText
    keys: list[str]
    indices: list[int]  # The index in `text` of each key.

    def find_gap(self, position: int) -> range:
        """Return the word indices from just after key `position - 1` up to key `position`."""
        start = self.indices[position - 1] + 1 if position else 0
        stop = self.indices[position] if position < len(self.keys) else len(self.text.keys)
        return range(start, stop + 1)

    def is_sentence_boundary(self, position: int) -> bool:
        return any(map(self.text.is_sentence_boundary, self.find_gap(position)))

    def is_clause_boundary(self, position: int) -> bool:
        return any(map(self.text.is_clause_boundary, self.find_gap(position)))


def keeps_roles(
    left: WordSequence,
    right: WordSequence,
    pivot: str | None,
    equivalence: EquivalenceRules,
    *,
    ignores_steps: bool = False,
) -> bool:
    """Return whether each reordered segment follows a pattern that preserves meaning.

    If `pivot` is set, one segment must be mirrored around it, as in a passive or a genitive.
    With `ignores_steps`, coordinated verbs may be reordered like nouns.
    """
    is_pivot_used = pivot is None
    for start, stop in _find_reordered_segments(left.keys, right.keys):
        if stop - start > MAX_MOVED_WORDS:
            return False
        segment = _Segment(left, right, start, stop, equivalence, ignores_steps)
        mirrors = list(segment.find_mirrors())
        if not is_pivot_used and any(left.keys[middle] == pivot for middle in mirrors):
            is_pivot_used = True
        elif not (
            any(map(segment.is_symmetric, mirrors))
            or segment.is_harmless_rotation()
            or segment.is_list_permutation()
        ):
            return False
    return is_pivot_used


def _find_reordered_segments(left: list[str], right: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the shortest ranges in which the two lists are permutations of each other."""
    balance: Counter[str] = Counter()
    start = 0
    for index, (left_key, right_key) in enumerate(zip(left, right, strict=True)):
        if not balance:
            start = index
        if left_key != right_key:
            for key, step in ((left_key, 1), (right_key, -1)):
                balance[key] += step
                if not balance[key]:
                    del balance[key]
            if not balance:
                yield start, index + 1


@dataclass(frozen=True)
class _Segment:
    left: WordSequence
    right: WordSequence
    start: int
    stop: int
    equivalence: EquivalenceRules
    ignores_steps: bool

    def find_mirrors(self) -> Iterator[int]:
        """Yield each position of m such that the left is X m Y and the right is Y m X."""
        left, right = self.left.keys, self.right.keys[self.start : self.stop]
        for middle in range(self.start + 1, self.stop - 1):
            if [*left[middle + 1 : self.stop], left[middle], *left[self.start : middle]] == right:
                yield middle

    def is_symmetric(self, middle: int) -> bool:
        """Return whether the word at `middle` relates its two sides symmetrically."""
        rules, keys = self.equivalence.rules, self.left.keys
        sides = keys[self.start : middle], keys[middle + 1 : self.stop]
        is_sentence = all(map(self.left.is_sentence_boundary, (self.start, self.stop)))
        if keys[middle] in rules.conjunctions:
            if all(map(self._is_stative, sides)):
                return is_sentence
            is_short = max(map(len, sides)) <= MAX_CONJUNCT_WORDS
            return is_short and self._is_unordered(sides)
        if keys[middle] in rules.copulas and is_sentence:
            # "Paris is the capital", but not "the square is a rectangle".
            has_article = [len(side.find_gap(self.start)) > 1 for side in (self.left, self.right)]
            if has_article[0] != has_article[1]:
                return True
        if not (rules.verb_second and is_sentence):
            return False
        return any(side[0] in rules.adjunct_starts | rules.movable for side in sides)

    def is_harmless_rotation(self) -> bool:
        """Return whether the left is X Y, the right is Y X, and X or Y is free to move."""
        left, right = self.left.keys, self.right.keys[self.start : self.stop]
        return any(
            self._can_move_first_block(self.left, self.right, split)
            or self._can_move_first_block(self.right, self.left, self.start + self.stop - split)
            for split in range(self.start + 1, self.stop)
            if left[split : self.stop] + left[self.start : split] == right
        )

    def is_list_permutation(self) -> bool:
        """Return whether the segment reorders the single-word items of "a, b and c"."""
        conjunctions = self.equivalence.rules.conjunctions
        for side in (self.left, self.right):
            keys = side.keys[self.start : self.stop]
            if len(conjunctions.intersection(keys)) != 1 or keys[-2] not in conjunctions:
                return False
            if not all(map(side.is_clause_boundary, range(self.start + 1, self.stop - 2))):
                return False
        return self.stop - self.start > 3 and self._is_unordered(
            [[key] for key in keys if key not in conjunctions]
        )

    def _is_unordered(self, conjuncts: Sequence[list[str]]) -> bool:
        """Verbs are in chronological order, and "respectively" refers to the order."""
        if any(key.startswith("respectiv") for key in self.left.keys[self.stop :][:30]):
            return False
        if self.ignores_steps:
            return True
        if any(self._is_inflected_verb(key) for keys in conjuncts for key in keys):
            return False
        first_words = [keys[0] for keys in conjuncts]
        speller, ordinals = self.equivalence.speller, self.equivalence.rules.ordinals
        if all(word[-1].isdecimal() or word in ordinals for word in first_words):
            return False  # "They scored 3 and 5."
        if any(speller.has_tag(word, USUALLY_VERB) for word in first_words):
            return False
        return self._starts_noun_phrase() or not speller.may_be_verbs(first_words)

    def _starts_noun_phrase(self) -> bool:
        """Return whether an English article or preposition precedes the segment."""
        rules, index = self.equivalence.rules, self.left.indices[self.start]
        if not rules.prepositions or self.left.text.is_clause_boundary(index):
            return False
        return self.left.text.keys[index - 1] in rules.prepositions | rules.articles

    def _can_move_first_block(self, source: WordSequence, target: WordSequence, split: int) -> bool:
        rules, start, stop = self.equivalence.rules, self.start, self.stop
        block, rest = source.keys[start:split], source.keys[split:stop]
        if any(map(source.is_sentence_boundary, range(start + 1, stop))):
            boundaries = map(source.is_sentence_boundary, (start, split, stop))
            return all(boundaries) and self._is_stative(block) and self._is_stative(rest)
        ends_phrase = target.is_clause_boundary(stop) or target.keys[stop] in rules.adjunct_starts
        if len(block) > 1 and block[0] in rules.adjunct_starts and ends_phrase:
            if source.is_sentence_boundary(start):
                return True
            if len(rest) > 1 and rest[0] in rules.adjunct_starts:
                return True
        if (
            not self.equivalence.negations.isdisjoint(block + rest)
            and block[0] not in rules.movable
        ):
            return False
        if len(block) == 1 and rules.conjunctions.isdisjoint(rest):
            if block[0] in rules.movable:
                return not any(map(source.is_clause_boundary, range(split + 1, stop)))
            is_adverb = block[0].endswith(rules.adverb_suffixes)
            if is_adverb and block[0] not in rules.focus_words and ends_phrase:
                return True
            if block[0] in rules.particles and start > 0 and len(rest) <= 3 and ends_phrase:
                return True
        # An inverted name: "Smith, John" and "John Smith".
        return (
            len(block + rest) <= 5
            and all(map(source.is_clause_boundary, (start, split, stop)))
            and not target.is_clause_boundary(start + stop - split)
        )

    def _is_stative(self, keys: list[str]) -> bool:
        return any(key in self.equivalence.rules.copulas for key in keys[1:])

    def _is_inflected_verb(self, key: str) -> bool:
        return self.equivalence.get_lemma(key) != key and not key.endswith(("s", "x"))
