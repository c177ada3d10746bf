"""The term types that two texts can share: words, stems, names, numbers and n-grams."""

from collections.abc import Callable, Collection

import numpy as np

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.core.parallel import map_threaded
from voisin.matching.overlap_features import OverlapFeatures
from voisin.text.counts import count_term_ids
from voisin.text.hashing import factorize_keys, hash_letters, hash_strings
from voisin.text.scanner import AFTER_PAUSE, CAPITALIZED
from voisin.text.stems import compute_stem_keys, strip_accents
from voisin.text.tokens import Forms, Tokens

# Bigrams are of stems, without stopwords. Phrases are bigrams of words, with stopwords.
TERM_TYPES = ("words", "stems", "names", "numbers", "bigrams", "phrases", "trigrams")
# Character trigrams are robust to typos and spacing. They are read from this long a prefix.
TRIGRAM_LETTERS = 160
# N-grams are hashed to buckets. With few spare ones, collisions would pass for shared phrases.
SPARE_BUCKET_BITS, MAX_BUCKET_BITS = 12, 22
THREADED_TOKENS = 100_000


def build_overlap_features(
    tokens: Tokens,
    is_content: BoolArray,
    prior_shares: FloatArray,
    long_texts: slice,
    term_types: Collection[str],
) -> dict[str, OverlapFeatures]:
    """Index the texts by each of `term_types`.

    For each form, `is_content` is false if it is a stopword, and `prior_shares` is the share of
    typical texts that contain it.
    """
    forms = tokens.forms
    letters, digits = strip_accents(forms.letters), _extract_digits(forms)
    is_numeric = np.diff(digits[1]) > 0
    words = factorize_keys(hash_strings(letters, forms.offsets))
    stems = factorize_keys(compute_stem_keys(forms, is_numeric))
    numbers = factorize_keys(hash_strings(*digits))
    form_ids, offsets = (
        np.empty(len(tokens.form_ids) + 1, np.int32),
        np.zeros(len(tokens) + 1, np.int64),
    )
    capital_votes = np.zeros(len(forms), np.int32)
    _remove_stopwords(
        tokens.form_ids, tokens.flags, tokens.offsets, is_content, form_ids, offsets, capital_votes
    )
    form_ids = form_ids[: offsets[-1]]

    def index_forms(
        factorized: tuple[IntArray, IntArray], is_kept: BoolArray | bool = True
    ) -> OverlapFeatures:
        terms = np.where(is_kept, factorized[0], np.int32(-1))
        rows = count_term_ids(terms.take(form_ids), offsets, len(factorized[1]))
        return OverlapFeatures.from_counts(rows, prior_shares[factorized[1]], long_texts)

    def index_ngrams(
        sequence: IntArray, sequence_offsets: IntArray, ngram_size: int, prior_share: float
    ) -> OverlapFeatures:
        bits = min(len(sequence).bit_length() + SPARE_BUCKET_BITS, MAX_BUCKET_BITS)
        bucket_ids = np.zeros(1 << bits, np.int32)
        ngram_ids = np.full(len(sequence), -1, np.int32)
        id_count = _number_ngrams(sequence, sequence_offsets, ngram_size, bucket_ids, ngram_ids)
        return OverlapFeatures.from_counts(
            count_term_ids(ngram_ids, sequence_offsets, id_count),
            np.full(id_count, prior_share, np.float32),
            long_texts,
        )

    builders: dict[str, Callable[[], OverlapFeatures]] = {
        "phrases": lambda: index_ngrams(words[0].take(tokens.form_ids), tokens.offsets, 2, 0.003),
        "trigrams": lambda: index_ngrams(*_extract_prefixes(tokens, letters), 3, 0.02),
        "bigrams": lambda: index_ngrams(stems[0].take(form_ids), offsets, 2, 0.001),
        "words": lambda: index_forms(words),
        "stems": lambda: index_forms(stems),
        "names": lambda: index_forms(words, (capital_votes > 0) & ~is_numeric),
        "numbers": lambda: index_forms(numbers, is_numeric),
    }
    builders = {name: build for name, build in builders.items() if name in term_types}
    map_function = map_threaded if len(form_ids) > THREADED_TOKENS else map
    return dict(zip(builders, map_function(lambda build: build(), builders.values()), strict=True))


def _extract_digits(forms: Forms) -> tuple[IntArray, IntArray]:
    """Return each form's digits alone, so that "iphone12" and "12" hold the same number."""
    is_digit = (forms.letters >= ord("0")) & (forms.letters <= ord("9"))
    return forms.letters[is_digit], np.searchsorted(np.flatnonzero(is_digit), forms.offsets)


@kernel(_nrt=False)
def _remove_stopwords(
    form_ids: IntArray,
    flags: IntArray,
    offsets: IntArray,
    is_content: BoolArray,
    kept_ids: IntArray,
    kept_offsets: IntArray,
    capital_votes: IntArray,
) -> None:
    """Copy the tokens that are not stopwords. `capital_votes` ends positive for a name."""
    size = 0
    for text in range(len(offsets) - 1):
        for token in range(offsets[text], offsets[text + 1]):
            form, flag = np.uint32(form_ids[token]), int(flags[token])
            kept_ids[size] = form
            size += int(is_content[form])
            capital_votes[form] += (
                2 * (flag & (CAPITALIZED | AFTER_PAUSE) == CAPITALIZED) + (flag & CAPITALIZED) - 1
            )
        if size == kept_offsets[text]:  # "The Who" consists of stopwords only.
            for token in range(offsets[text], offsets[text + 1]):
                kept_ids[size] = form_ids[token]
                size += 1
        kept_offsets[text + 1] = size


def _extract_prefixes(tokens: Tokens, letters: IntArray) -> tuple[IntArray, IntArray]:
    """Return each text's first letters, without spaces, between two zeros, and their offsets."""
    prefixes = np.zeros(len(tokens) * (TRIGRAM_LETTERS + 2), np.int32)
    ends = np.zeros(len(tokens) + 1, np.int64)
    _fill_prefixes(tokens.form_ids, tokens.offsets, letters, tokens.forms.offsets, prefixes, ends)
    return prefixes[: ends[-1]], ends


@kernel(_nrt=False)
def _fill_prefixes(
    form_ids: IntArray,
    offsets: IntArray,
    letters: IntArray,
    form_offsets: IntArray,
    prefixes: IntArray,
    ends: IntArray,
) -> None:
    for text in range(len(offsets) - 1):
        size, last = ends[text] + 1, ends[text] + 1 + TRIGRAM_LETTERS
        for token in range(offsets[text], offsets[text + 1]):
            start, stop = form_offsets[form_ids[token]], form_offsets[form_ids[token] + 1]
            for index in range(start, min(stop, start + last - size)):
                prefixes[size] = letters[index]
                size += 1
        ends[text + 1] = size + 1


@kernel(_nrt=False)
def _number_ngrams(
    sequence: IntArray,
    offsets: IntArray,
    ngram_size: int,
    bucket_ids: IntArray,
    ngram_ids: IntArray,
) -> int:
    """Fill `ngram_ids` at each index where an n-gram ends, and return the id count.

    `bucket_ids` is a zeroed hash table.
    """
    id_count = 1
    for text in range(len(offsets) - 1):
        for stop in range(offsets[text] + ngram_size, offsets[text + 1] + 1):
            bucket = hash_letters(sequence, stop - ngram_size, stop) >> 40 & len(bucket_ids) - 1
            is_new = int(bucket_ids[bucket] == 0)
            bucket_ids[bucket] += id_count * is_new
            ngram_ids[stop - 1], id_count = bucket_ids[bucket], id_count + is_new
    return id_count
