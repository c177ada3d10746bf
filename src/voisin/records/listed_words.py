"""The words that record comparison knows by list: numbers, stopwords and exclusive alternatives."""

from functools import cache
from typing import NamedTuple

import numpy as np
lazy import polars as pl

from voisin.core.arrays import IntArray
from voisin.records.values import fold_text
from voisin.text import contrasts
from voisin.text.stopwords import get_number_words, get_stopwords
from voisin.text.tokens import Forms

# Bits of a token's flags. ATTACHED: no space precedes the token. QUALIFIER: it follows a comma.
NUMBER, ATTACHED, BRACKETED, QUALIFIER, STOPWORD, VARIANT, UNIT = (1 << bit for bit in range(7))
# A contrast id is the set's index, from 1, times this, plus the alternative's index.
MAX_ALTERNATIVES = 256

_ROMAN_NUMERALS = "ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
# One of these makes another product of a name, whether it is added or replaces another.
_VARIANT_WORDS = """
    pro/professional plus max mini lite ultra air slim nano mega maxi se fe gt ti xt xr
    premium deluxe advanced enterprise elite ultimate turbo mark/mk kit bundle refill
    upgrade refurbished zero diet decaf xs xl xxl kids
"""
VARIANT_WORDS = frozenset(_VARIANT_WORDS.replace("/", " ").split())
# Attributes that the contrast sets for prose do not list. A line's words exclude each other.
_ATTRIBUTE_SETS = """
    small medium large
    silver gold beige navy violet cyan magenta chrome teal red blue green yellow black white brown \
grey/gray pink orange purple
    jr/junior sr/senior
    men/mens/man/male women/womens/woman/female/ladies boys girls
    front rear/back
"""
_UNITS = """
    mg g gr kg mcg μg lb lbs oz ml cl l ltr mm cm m km in inch ft kb mb gb tb go mo to w kw v a ah
    mah hz khz mhz ghz mp k p x pc pcs pk pack ct iu
"""


class WordTable(NamedTuple):
    """An item for each listed word, by increasing key, then one that stands for any other word."""

    keys: IntArray
    canonical_keys: IntArray  # "2" for "two", and "pro" for "professional".
    flags: IntArray
    contrast_ids: IntArray  # 0 if the word is in no set.

    def find_words(self, keys: IntArray) -> IntArray:
        """Return the index of each key, or -1."""
        indices = np.searchsorted(self.keys[:-1], keys)
        return np.where(self.keys[indices] == keys, indices, -1)


@cache
def build_word_table() -> WordTable:
    """Return the words of all languages that have lists, since a table often mixes languages."""
    languages = contrasts.CONTRAST_LANGUAGES
    numbers = {
        word: digits for lang in languages for word, digits in get_number_words(lang).items()
    }
    numbers |= {word: str(n) for n, word in enumerate(_ORDINALS.split(), 1)}
    numbers |= {word: str(n) for n, word in enumerate(_ROMAN_NUMERALS.split(), 2) if len(word) > 1}
    stopwords = {word for lang in languages for word in get_stopwords(lang) if 1 < len(word) < 4}
    lines = [_VARIANT_WORDS, *_ATTRIBUTE_SETS.strip().splitlines()]
    synonyms, contrast_ids = dict(numbers), {}
    for set_index, line in enumerate(lines, 1):
        for alternative_index, alternative in enumerate(line.split()):
            for word in alternative.split("/"):
                contrast_ids[word] = set_index * MAX_ALTERNATIVES + alternative_index
                synonyms[word] = alternative.split("/")[0]
    variants = {word for word, key in contrast_ids.items() if key < 2 * MAX_ALTERNATIVES}
    first_set = len(lines) + 1
    for lang in languages:
        for word, set_index, alternative_index in contrasts.get_contrast_words(lang):
            if word not in stopwords:
                key = (first_set + set_index) * MAX_ALTERNATIVES + alternative_index
                contrast_ids.setdefault(word, key)
        first_set += set_index + 1
    flag_sets = {NUMBER: numbers, STOPWORD: stopwords - variants - {*numbers}, VARIANT: variants}
    flag_sets[UNIT] = set(_UNITS.split())
    words = sorted({*synonyms, *contrast_ids}.union(*flag_sets.values()))
    keys, canonical_keys = (
        Forms.from_strings(fold_text(pl.Series(strings)).to_list()).keys
        for strings in (words, [synonyms.get(word, word) for word in words])
    )
    flags = [sum(flag for flag, members in flag_sets.items() if w in members) for w in words]
    columns = (
        keys,
        canonical_keys,
        np.array(flags, np.uint8),
        np.array([contrast_ids.get(word, 0) for word in words], np.int32),
    )
    order = np.argsort(keys, kind="stable")
    return WordTable(*(np.pad(column[order], (0, 1)) for column in columns))
