"""Cheap summaries of a text's letters, which propose pairs that may differ only harmlessly."""

import re
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from voisin.core.arrays import BoolArray, IntArray
from voisin.core.kernels import kernel
from voisin.core.parallel import map_blocks
from voisin.records.language_rules import load_language_rules
from voisin.text.hashing import update_hash
from voisin.text.normalization import fold_accents
from voisin.text.tokens import Forms, Tokens

BUCKET_COUNT = 32
# Two substituted letters change four counts.
MAX_LETTER_DISTANCE = 4
_ZERO, _NINE = ord("0"), ord("9")
# The tokenizer emits each Han character, and then each pair of them again.
_HAN_BIGRAM = re.compile(r"\n[\u3400-\u9fff]{2}(?=\n)")
_IGNORED = re.compile(r"e(?<=[aou]e)")


class Signatures(NamedTuple):
    """Each field ignores case, punctuation, spacing, accents, articles and abbreviations."""

    text_hashes: IntArray  # Of all the characters, in order.
    digit_hashes: IntArray  # Of the digits, in any order.
    letter_counts: IntArray  # Shape (text_count, BUCKET_COUNT), modulo 256.

    @classmethod
    def from_tokens(cls, tokens: Tokens, lang: str | None) -> Self:
        replacements = _build_replacements(lang)
        strings = [fold_accents(string.casefold()) for string in tokens.forms.strings]
        joined = "\n".join(["", *map(replacements.get, strings, strings, strict=True), ""])
        joined = _IGNORED.sub("", _HAN_BIGRAM.sub("\n", joined)).replace("'", "")
        forms = Forms.from_strings(joined.split("\n")[1:-1])
        hashes = np.zeros((2, len(tokens)), np.int64)
        signatures = cls(hashes[0], hashes[1], np.zeros((len(tokens), BUCKET_COUNT), np.uint8))

        def fill_block(start: int, stop: int) -> None:
            arrays = tokens.form_ids, tokens.offsets, forms.letters, forms.offsets
            _fill_signatures(*arrays, start, stop, *signatures)

        map_blocks(fill_block, len(tokens), 16_384, "Hashing")
        return signatures

    def are_close(self, left: IntArray, right: IntArray) -> BoolArray:
        """Return whether each pair has the same digits and nearly the same letters."""

        def compare_block(start: int, stop: int) -> BoolArray:
            rows, other_rows = left[start:stop], right[start:stop]
            is_close = self.digit_hashes.take(rows) == self.digit_hashes.take(other_rows)
            pairs, counts = np.flatnonzero(is_close), self.letter_counts
            changes = counts.take(rows[pairs], axis=0) - counts.take(other_rows[pairs], axis=0)
            is_close[pairs] = np.abs(changes.view(np.int8)).sum(axis=1) <= MAX_LETTER_DISTANCE
            return is_close

        return np.concatenate(map_blocks(compare_block, len(left), 32_768, "Filtering pairs"))


@cache
def _build_replacements(lang: str | None) -> dict[str, str]:
    """Map articles to nothing, and each word to the shortest abbreviation that is linked to it."""
    rules = load_language_rules(lang)
    links = [
        (left[0], right[0])
        for pairs in rules.abbreviations.values()
        for left, right in pairs
        if len(left) == len(right) == 1
    ]
    shortest = {word: word for word, _ in links}
    for _ in range(3):
        for word, other in links:
            shortest[word] = min(shortest[word], shortest[other], key=lambda key: (len(key), key))
    return shortest | {article: "" for article in rules.articles if len(article) > 1}


@kernel(_nrt=False)
def _fill_signatures(
    form_ids: IntArray,
    text_offsets: IntArray,
    letters: IntArray,
    form_offsets: IntArray,
    start: int,
    stop: int,
    text_hashes: IntArray,
    digit_hashes: IntArray,
    letter_counts: IntArray,
) -> None:
    for text in range(start, stop):
        text_hash, digit_hash = int(np.int64(0)), 0
        for token in range(text_offsets[text], text_offsets[text + 1]):
            for index in range(form_offsets[form_ids[token]], form_offsets[form_ids[token] + 1]):
                letter = int(letters[index])
                text_hash = update_hash(text_hash, letter)
                if _ZERO <= letter <= _NINE:
                    digit_hash += 1 << 6 * (letter - _ZERO) >> 6
                else:
                    bucket = letter % BUCKET_COUNT
                    letter_counts[text, bucket] = int(letter_counts[text, bucket]) + 1 & 255
        text_hashes[text], digit_hashes[text] = text_hash, digit_hash
