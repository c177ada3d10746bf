"""Dictionary evidence that two spellings are the same word: typos, accents, variants and case."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

lazy from rapidfuzz.distance import OSA
lazy from simplemma.strategies.dictionaries.stream_dictionary_factory import StreamDictionaryFactory

from voisin.records.language_rules import MAY_BE_VERB, load_language_rules, load_wordnet
from voisin.storage.lexicon import Lexicon
from voisin.text.contrasts import find_negated_roots
from voisin.text.lemmas import get_dictionary_code
from voisin.text.normalization import fold_accents
from voisin.text.stopwords import get_negations, get_stopwords
from voisin.text.tokens import Forms

# A substituted letter is a typo only in a word this frequent: "sulfite" is no typo of "sulfate".
MAX_COMMON_RANK = 15_000
# Elsewhere one letter inside a word can negate it (Turkish geliyor, gelmiyor), and dictionaries
# lack many inflected forms. There, only transposed and doubled letters count as typos.
_ANY_EDIT_LANGUAGES = ("en", "fr", "es", "de", "nl", "it", "pt", "ca", "sv", "da", "no")
_DOUBLED_LETTER = re.compile(r"(.)\1+")
_TRANSLITERATIONS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
# British spellings, with their American forms.
_VARIANT_PATTERNS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=\w{3}[iy])s(?=e|ing|ation|able)", "z"),
        (r"(?<=\w\w)our", "or"),
        (r"(?<=[tb])re(?=s?$)", "er"),
        (r"[ao]e(?=\w{3})", "e"),
        (r"(?<=\w\w[aeio])ll", "l"),
        (r"(?<=log)ue|(?<=gram)me|(?<=dg)e(?=ment)|(?<=ag)e(?=ing)", ""),
        (r"(?<=en)ce", "se"),
        (r"(?<=sul)ph", "f"),
    )
]


@cache
def load_dictionary(lang: str | None) -> Mapping[str, str]:
    """Return the lemma of every known form of `lang`. It is empty if there is no dictionary."""
    code = get_dictionary_code(lang) if lang else None
    return StreamDictionaryFactory().get_dictionary(code) if code else {}


def fold_spelling_variants(word: str) -> str:
    """Return a form that the British and American spellings of `word` share."""
    for pattern, replacement in _VARIANT_PATTERNS:
        word = pattern.sub(replacement, word)
    return word


class SpellChecker:
    """Answers questions about case-folded words. The dictionary is loaded on first use."""

    def __init__(self, lang: str | None, lexicon: Lexicon | None) -> None:
        self.lang, self.lexicon, self.rules = lang, lexicon, load_language_rules(lang)
        self.dictionary_lang = lang or "en"
        self.get_lemma = cache(self._look_up_lemma)

    def is_word(self, word: str) -> bool:
        return self.get_lemma(word) is not None

    def is_common_noun(self, word: str) -> bool:
        """Return whether the dictionary lists `word` in lower case, and so not just as a name."""
        return load_dictionary(self.dictionary_lang).get(word, "A").islower()

    def is_also_name(self, word: str) -> bool:
        """Return whether a capital makes another word of it, as with "turkey" and "Turkey"."""
        lemma = load_dictionary(self.dictionary_lang).get(word.capitalize(), "")
        return lemma.istitle() and self.is_common_noun(word)

    def has_tag(self, word: str, tag: str) -> bool:
        """Return whether an English word or its lemma has a tag of `language_rules`."""
        lemmas = (word, self.get_lemma(word) or word) if self.dictionary_lang == "en" else ()
        return any(tag in load_wordnet().get_tags(lemma) for lemma in lemmas)

    def may_be_verbs(self, words: Sequence[str]) -> bool:
        """Return whether all of `words` can be verbs or, outside English, any of them."""
        if self.dictionary_lang == "en":
            return all(self.has_tag(word, MAY_BE_VERB) for word in words)
        # The dictionary gives one lemma, which is the noun's if a form is both: "firma".
        suffixes = self.rules.infinitive_suffixes
        lemmas = [self.get_lemma(word) or "" for word in words]
        return any(lemma.endswith(suffixes) for lemma in lemmas)

    def is_spelling_variant(self, left: str, right: str) -> bool:
        if self.dictionary_lang != "en":
            return False
        if fold_spelling_variants(left) != fold_spelling_variants(right):
            return False
        left_lemma, right_lemma = self.get_lemma(left), self.get_lemma(right)
        if left_lemma is None or right_lemma is None:
            return (
                min(len(left), len(right)) >= 7 and not (left_lemma or right_lemma or "").istitle()
            )
        related = load_wordnet().get_relations(left_lemma)[1]
        is_suffix_variant = left.replace("z", "s") == right.replace("z", "s")
        return left_lemma == right_lemma or right_lemma in related or is_suffix_variant

    def is_typo(self, left: str, right: str, *, is_capitalized: bool, may_be_name: bool) -> bool:
        """Return whether one spelling is a word, and the other a non-word one edit away from it."""
        is_doubling = _DOUBLED_LETTER.sub(r"\1", left) == _DOUBLED_LETTER.sub(r"\1", right)
        if not (is_doubling or OSA.distance(left, right, score_cutoff=1) == 1):
            return False
        if not (left + right).isalpha() or left == left.upper():  # Caseless scripts are excluded.
            return False
        is_transposition = sorted(left) == sorted(right)
        typo, word = (right, left) if self.is_word(left) else (left, right)
        if self.is_word(typo) or len(word) < 3:
            return False
        if not self.is_word(word):
            return is_transposition and len(word) >= 6 and not is_capitalized
        is_date = word in self.rules.months or word in self.rules.time_words
        if not (is_date or self.lang == "de" or self.is_common_noun(word)):
            return False
        is_substitution = len(typo) == len(word) and not is_transposition
        if is_capitalized and (may_be_name or is_substitution) and len(word) < 7:
            return False
        return is_transposition or is_doubling or self._is_letter_typo(typo, word)

    def do_accents_matter(self, left: str, right: str) -> bool:
        """Return whether two spellings that differ only in accents may be different words."""
        plain, accented = sorted((left, right), key=lambda word: fold_accents(word) != word)
        if accented in self.rules.accented_words:
            return True
        if accented.replace("œ", "oe").replace("æ", "ae") == plain:
            return False
        # A short French or Spanish text is often taken for English, or for no language.
        for lang in ("en", "fr", "es") if self.dictionary_lang == "en" else (self.lang,):
            dictionary = load_dictionary(lang)
            if accented in dictionary:
                lemma = dictionary.get(plain, accented)
                if lang == "ru":  # The dots of ё are usually omitted.
                    return lemma != dictionary[accented] and plain in dictionary
                is_misspelling = plain not in dictionary or (plain.isascii() and lemma == accented)
                return lang != "en" and not is_misspelling and lemma.islower()
        return self.lang != "en" and (self.lang is None or not load_dictionary(self.lang))

    def _is_letter_typo(self, typo: str, word: str) -> bool:
        """Check an inserted, deleted or substituted letter."""
        if self.dictionary_lang not in _ANY_EDIT_LANGUAGES or typo[0] != word[0]:
            return False
        if word in find_negated_roots(typo) or word in get_negations(self.lang):
            return False
        # A different last letter is usually an inflection that the dictionary lacks.
        is_truncation = self.dictionary_lang == "en" and word[:-1] == typo and word[-1] != "s"
        if typo[-1] != word[-1] and not is_truncation:
            return False
        # One vowel tells chemicals apart: -ate and -ite, -ane and -ene, -ase and -ose.
        if typo[:-3] == word[:-3] and typo[-2:] == word[-2:] and word[-2:] in ("te", "ne", "se"):
            return False
        if self.lexicon is None:
            return len(word) >= 6
        typo_rank, word_rank = self.lexicon.find_rows(Forms.from_strings([typo, word])).tolist()
        if 0 <= typo_rank < 2 * MAX_COMMON_RANK:
            return False
        if 0 <= word_rank < MAX_COMMON_RANK:
            return len(word) >= 5 or (len(word) == 4 and word in get_stopwords(self.lang))
        return len(typo) != len(word) and len(word) >= 7

    def _look_up_lemma(self, word: str) -> str | None:
        dictionary = load_dictionary(self.dictionary_lang)
        lemma = dictionary.get(word) or dictionary.get(word.capitalize())
        if self.dictionary_lang != "en":
            return lemma
        # The dictionary lacks many technical terms, and has wrong lemmas for some participles.
        wordnet, stems = load_wordnet(), [lemma] if lemma else [word, word.removesuffix("s")]
        if lemma and word.endswith("ed") and len(word) > 4:
            stems = [lemma, word[:-1], word[:-2], word[:-3]][lemma == word :]
        return next((stem for stem in stems if stem in wordnet), lemma)


def differ_only_in_accents(left: str, right: str) -> bool:
    """Return whether accents, ligatures or their transliterations (ü as ue) are all that differ."""
    if left.isascii() and right.isascii():
        return False
    if fold_accents(left) == fold_accents(right):
        return True
    left, right = left.translate(_TRANSLITERATIONS), right.translate(_TRANSLITERATIONS)
    return fold_accents(left) == fold_accents(right)
