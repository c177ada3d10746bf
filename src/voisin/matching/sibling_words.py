"""The words of a short text, with numbers and codes normalized, and those that another lacks."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple, Self

from voisin.records.language_rules import load_language_rules
from voisin.records.listed_words import VARIANT_WORDS
from voisin.records.quantities import parse_quantity
from voisin.text.normalization import fold_accents
from voisin.text.scanner import AFTER_PAUSE, CAPITALIZED
from voisin.text.stopwords import get_number_words
from voisin.text.tokens import Tokens

_CODE_PART = re.compile(r"\d+(?:\.\d+)?|[^\d.-]+")
# The letter of "Pixel 8a", but not a unit, a French ordinal or the plural of "1990s".
_MODEL_SUFFIX = re.compile(r"(?i)(\d)([abcdfinrtuz]|(?<!0)s)\b")
_SENTENCE_END = re.compile(r"[.!?。！？।؟]\W{0,3}$")
_AFTERNOON_HOURS = {str(hour): str(hour + 12) for hour in range(1, 12)}
_ROMAN_NUMERALS = "ii iii iv v vi vii viii ix x xi xii"
_ROMAN_VALUES = {numeral: str(n) for n, numeral in enumerate(_ROMAN_NUMERALS.split(), 2)}


class Word(NamedTuple):
    text: str  # In digits if it is a number.
    key: str  # Without accents.
    form_id: int
    is_name: bool
    previous_key: str
    next_key: str

    @property
    def is_number(self) -> bool:
        return self.key[:1].isdecimal()


class ShortText(NamedTuple):
    words: list[Word]
    keys: set[str]
    other_spellings: set[str]  # Adjacent words joined, and the initials of the names.
    numbers_by_context: dict[tuple[str, str], set[str]]  # By the previous and the next key.
    source: str

    @classmethod
    def from_tokens(cls, tokens: Tokens, index: int, source: str, lang: str | None) -> Self:
        """Parse text `index` of `tokens`, whose string is `source`."""
        span = slice(tokens.offsets[index], tokens.offsets[index + 1])
        form_ids, flags = tokens.form_ids[span].tolist(), tokens.flags[span].tolist()
        forms = [tokens.forms.strings[form_id] for form_id in form_ids]
        lang = lang or "en"
        number_words, parts, start = get_number_words(lang).keys(), [], 0
        while start < len(forms):
            form, stop = forms[start], start + 1
            is_name = flags[start] & (CAPITALIZED | AFTER_PAUSE) == CAPITALIZED
            if not number_words.isdisjoint(forms[start : start + 2]):
                quantity = parse_quantity(forms, start, lang, load_language_rules(lang))
                if quantity and isinstance(quantity[0], str):
                    form, stop, is_name = quantity[0], quantity[1], False
            elif forms[stop : stop + 1] == ["pm"] and form in _AFTERNOON_HOURS:
                form = _AFTERNOON_HOURS[form]
            elif is_name and len(form) > 1:
                form = _ROMAN_VALUES.get(form, form)
            pieces = [form] if form.isalpha() else _CODE_PART.findall(form)
            is_name &= len(pieces) == 1
            parts += [(piece.lstrip("0") or "0", form_ids[start], is_name) for piece in pieces]
            start = stop
        keys = ["", *(fold_accents(part[0]) or part[0] for part in parts), ""]
        words = [
            Word(text, keys[i + 1], form_id, is_name, keys[i], keys[i + 2])
            for i, (text, form_id, is_name) in enumerate(parts)
        ]
        spellings = {a.key + b.key for a, b in pairwise(words) if not a.is_number}
        spellings.add("".join(word.key[0] for word in words if word.is_name))
        numbers = defaultdict(set)
        for word in words:
            if word.is_number:
                numbers[word.previous_key, word.next_key].add(word.key)
        return cls(words, set(keys), spellings, numbers, source)

    @property
    def is_label(self) -> bool:
        return not _SENTENCE_END.search(self.source)

    def find_unshared_words(self, other: ShortText) -> list[Word]:
        return [word for word in self.words if not other.has_word(word)]

    def has_word(self, word: Word) -> bool:
        """Return whether this text has another's `word`, however either is spaced."""
        if word.is_number:  # "Part 1 of 2" lacks the first 2 of "Part 2 of 2".
            context = word.previous_key, word.next_key
            return word.key in self.numbers_by_context.get(context, self.keys)
        spellings = word.key, word.previous_key + word.key, word.key + word.next_key
        return word.key in self.other_spellings or not self.keys.isdisjoint(spellings)

    def has_variant(self, unshared_words: list[Word], other: ShortText) -> bool:
        """Return whether one of `unshared_words` qualifies a word that `other` has."""
        return any(
            self._is_variant(word) and word.previous_key and word.previous_key in other.keys
            for word in unshared_words
        )

    def _is_variant(self, word: Word) -> bool:
        """Return whether `word` makes another model of what precedes it: "Pro", "XL" or "II"."""
        if word.is_number:
            return word.is_name
        if word.key in VARIANT_WORDS:
            return word.is_name or word.previous_key[:1].isdecimal() or self.is_label
        return (word.previous_key[-1:], word.key) in _MODEL_SUFFIX.findall(self.source.lower())


def may_be_variant(form: str) -> bool:
    """Return whether adding `form` to a text can make a sibling of it."""
    return form in VARIANT_WORDS or form in _ROMAN_VALUES or len(form) == 1 or not form.isalpha()
