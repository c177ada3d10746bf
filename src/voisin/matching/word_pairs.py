"""How two words relate, when each of two similar texts has one and lacks the other."""

import re
from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, LCSseq

from voisin.core.arrays import FloatArray
from voisin.measures.settings import Settings
from voisin.records.equivalence import load_equivalence_rules
from voisin.records.listed_words import MAX_ALTERNATIVES, build_word_table
from voisin.records.word_relations import relate_words
from voisin.storage.lexicon import UNKNOWN, VECTOR_LENGTH, Lexicon
from voisin.storage.model import find_bundled_model
from voisin.text.normalization import fold_accents
from voisin.text.tokens import Forms

MIN_SPELLING_SIMILARITY, MIN_MISSPELLED_LENGTH = 0.6, 4
# Two names or months have cosines near 0.55, and "oak" and "pine" 0.3.
MIN_SYNONYM_COSINE = 0.6
# The vectors of all languages share one space, so these identify an attribute in any of them.
# Each set of alternatives has the minimum cosine with one of its words.
_ATTRIBUTE_SETS = {
    "red blue green yellow black white brown grey pink orange purple": 0.5,
    "small large": 0.35,
    "january february march april may june july august september october november december": 0.5,
    "monday tuesday wednesday thursday friday saturday sunday": 0.5,
}
_ENUMERATOR = re.compile(r"[a-z]|x{0,2}(ix|iv|v?i{0,3})")


class Relation(Enum):
    RESPELLED = auto()  # A misspelling, an abbreviation or an inflection.
    SYNONYM = auto()
    OPPOSITE = auto()  # Antonyms, or alternatives such as two colors.
    ENUMERATED = auto()  # Letters or Roman numerals, as in "size M" and "size L".
    OTHER = auto()


class _WordEntry(NamedTuple):
    vector: FloatArray | None
    alternatives: dict[int, int]  # The word's index in each set of alternatives that has it.


class WordPairClassifier:
    """Adds spelling, attributes and the model's vectors to the word relations of `dedupe`."""

    def __init__(self, settings: Settings) -> None:
        self.lexicon = None if settings.model is None else settings.model.lexicon
        self.equivalence = load_equivalence_rules(settings.lang, self.lexicon)
        self.find_relation = lru_cache(1 << 18)(self._classify_words)
        self._get_entry = lru_cache(1 << 14)(self._build_entry)

    def _classify_words(self, left: str, right: str) -> Relation:
        if _ENUMERATOR.fullmatch(left) and _ENUMERATOR.fullmatch(right):
            return Relation.ENUMERATED
        is_respelled = are_spelled_alike(fold_accents(left), fold_accents(right))
        if not self.equivalence.stopwords.isdisjoint((left, right)):
            return Relation.RESPELLED if is_respelled else Relation.OTHER
        (left_vector, left_sets), (right_vector, right_sets) = map(self._get_entry, (left, right))
        is_opposite, unrelated_counts = relate_words([left], [right], self.equivalence)
        if is_opposite or any(right_sets.get(key, i) != i for key, i in left_sets.items()):
            return Relation.OPPOSITE
        if is_respelled:
            return Relation.RESPELLED
        is_synonym = not all(unrelated_counts) or (
            left_vector is not None
            and right_vector is not None
            and (left_vector * right_vector).sum() >= MIN_SYNONYM_COSINE
        )
        return Relation.SYNONYM if is_synonym else Relation.OTHER

    def _build_entry(self, word: str) -> _WordEntry:
        table, vector = build_word_table(), _look_up_vector(self.lexicon, word)
        contrast_id = table.contrast_ids[table.find_words(Forms.from_strings([word]).keys)[0]]
        alternatives = dict([divmod(int(contrast_id), MAX_ALTERNATIVES)])
        if vector is not None:
            for index, (words, min_cosine) in enumerate(_ATTRIBUTE_SETS.items(), 1):
                cosines = (_load_english_vectors(words) * vector).sum(axis=1)
                if cosines.max() >= min_cosine:
                    alternatives[-index] = int(cosines.argmax())
        return _WordEntry(vector, alternatives)


@cache
def _load_english_vectors(words: str) -> FloatArray:
    model = find_bundled_model("en")
    assert model is not None
    return np.array([_look_up_vector(model.lexicon, word) for word in words.split()])


def _look_up_vector(lexicon: Lexicon | None, word: str) -> FloatArray | None:
    if lexicon is None:
        return None
    terms = lexicon.lookup_terms(Forms.from_strings([word]))[1]
    return None if terms.flags[0] & UNKNOWN else terms.vectors[0] / VECTOR_LENGTH


def are_spelled_alike(left: str, right: str) -> bool:
    """Return whether one word may be a misspelling or an abbreviation of the other."""
    short, long = sorted((left, right), key=len)
    if short[:1] != long[:1]:
        return len(long) >= MIN_MISSPELLED_LENGTH and OSA.distance(short, long) == 1
    if LCSseq.similarity(short, long) == len(short) < len(long) - 1:
        return True
    is_similar = OSA.normalized_similarity(short, long) >= MIN_SPELLING_SIMILARITY
    return is_similar and len(long) >= MIN_MISSPELLED_LENGTH
