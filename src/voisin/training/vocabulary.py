"""Select the terms of a lexicon, and the spellings that map to them."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.encoders.vocabulary import canonicalize_forms, get_listed_flags
from voisin.storage.lexicon import (
    NAME,
    NUMBER,
    STOPWORD,
    Lexicon,
)
from voisin.storage.unknown_words import MIN_STEM_LENGTH
from voisin.text.characters import DIGIT
from voisin.text.hashing import factorize_keys
from voisin.text.lemmas import Lemmatizer
from voisin.text.scanner import CAPITALIZED, SENTENCE_START
from voisin.text.stopwords import get_stopwords, infer_stopwords
from voisin.text.tokens import Forms, Tokens

TYPO_FREQUENCY_RATIO = 10
NAME_CAPITALIZATION_RATE = 0.7  # Measured away from the start of a sentence.


@dataclass(frozen=True)
class Vocabulary:
    """A corpus's terms: first those in the language's word lists, then by frequency."""

    words: list[str]
    flags: IntArray
    term_frequency: FloatArray
    spellings: dict[str, int]  # Spelling -> row.
    form_rows: IntArray  # The row of each form of the statistics, or -1.


class FormStatistics(NamedTuple):
    """What a corpus or a word list says of each distinct form."""

    forms: list[str]
    frequency: FloatArray
    flags: IntArray
    name_evidence: FloatArray  # Positive for a name. It adds up over the forms of a term.


def count_forms(articles: Tokens, lang: str, *, infers_stopwords: bool) -> FormStatistics:
    """Describe the forms of `articles` in their order, then the other listed forms of `lang`."""
    listed_flags = get_listed_flags(lang)
    forms = list(dict.fromkeys([*articles.forms.strings, *listed_flags]))
    frequency, document_frequency, mid_sentence_counts, capitalized_counts = _count_form_statistics(
        articles.form_ids, articles.flags, articles.offsets, len(forms)
    )
    flags = np.array([listed_flags.get(form, 0) for form in forms], np.uint8)
    if infers_stopwords and not get_stopwords(lang):
        token_count = len(articles.form_ids)
        is_stopword = infer_stopwords(frequency, document_frequency, token_count, len(articles))
        flags[is_stopword & (flags == 0)] = STOPWORD
    numeric_forms = np.flatnonzero(articles.forms.character_classes == DIGIT)
    flags[numeric_forms] &= NUMBER
    frequency[numeric_forms] = 0
    name_evidence = capitalized_counts - NAME_CAPITALIZATION_RATE * mid_sentence_counts
    return FormStatistics(forms, frequency, flags, name_evidence)


def select_vocabulary(
    statistics: FormStatistics,
    lang: str,
    lemmatizer: Lemmatizer | None,
    max_terms: int,
    min_frequency: int,
    base_lexicon: Lexicon,
) -> Vocabulary:
    """Select up to `max_terms` terms of at least `min_frequency` that `base_lexicon` lacks.

    Their rows are numbered from `len(base_lexicon)`.
    """
    forms, form_frequency, flags, name_evidence = statistics
    terms = _assign_terms(forms, flags, name_evidence > 0, lang, lemmatizer)
    for typo_index, correct_index in _find_accent_typos(forms, form_frequency, flags):
        terms[typo_index] = terms[correct_index]
    term_forms = Forms.from_strings(terms)
    term_of_form, first_indices = factorize_keys(term_forms.keys)
    known_form_rows = base_lexicon.find_rows(Forms.from_strings(forms))
    row_of_term = base_lexicon.find_rows(term_forms)[first_indices]
    np.maximum.at(row_of_term, term_of_form, known_form_rows)
    term_frequency = np.bincount(term_of_form, form_frequency, len(first_indices))
    term_flags = np.zeros(len(first_indices), np.uint8)
    np.maximum.at(term_flags, term_of_form, flags)
    selected = np.lexsort((-term_frequency, term_flags == 0))
    is_eligible = ((term_frequency >= min_frequency) | (term_flags > 0)) & (row_of_term < 0)
    selected = selected[is_eligible[selected]][:max_terms]
    is_name = np.bincount(term_of_form, name_evidence, len(first_indices)) > 0
    term_flags[is_name & (term_flags == 0)] = NAME

    row_of_term[selected] = len(base_lexicon) + np.arange(len(selected))
    rows = np.where(known_form_rows >= 0, known_form_rows, row_of_term[term_of_form])
    lemmas = [terms[index] for index in first_indices[selected]]
    words = _select_display_words(
        lemmas, forms, form_frequency * (flags == 0), rows - len(base_lexicon)
    )
    spellings = {lemma: row for row, lemma in enumerate(lemmas, len(base_lexicon))}
    spellings |= {form: row for form, row in zip(forms, rows.tolist(), strict=True) if row >= 0}
    return Vocabulary(words, term_flags[selected], term_frequency[selected], spellings, rows)


def add_spelling_variants(spellings: dict[str, int], words: Sequence[str]) -> dict[str, int]:
    """Add unaccented Latin spellings, and each word's stem as `~row`."""
    variants: dict[str, int] = {}
    for spelling, row in sorted(spellings.items(), key=lambda item: item[1]):
        variants.setdefault(_strip_latin_accents(spelling), row)
    for word in words:
        if len(word) - 2 >= MIN_STEM_LENGTH and word in spellings:
            variants.setdefault(word[:-2], ~spellings[word])
    return variants | spellings


def _select_display_words(
    lemmas: list[str], forms: list[str], form_frequency: FloatArray, rows: IntArray
) -> list[str]:
    """Return the lemmas, or a term's most frequent form if its lemma is very rare ("playe")."""
    form_indices = np.flatnonzero(rows >= 0)
    frequency_by_form = {forms[index]: form_frequency[index] for index in form_indices}
    top_form_by_row = {
        rows[index]: forms[index]
        for index in form_indices[np.argsort(form_frequency[form_indices], kind="stable")]
    }
    lemma_set, words = set(lemmas), []
    for row, lemma in enumerate(lemmas):
        form = top_form_by_row.get(row, lemma)
        is_rare_lemma = (
            form not in lemma_set
            and 100 * frequency_by_form.get(lemma, 0) < frequency_by_form[form]
        )
        words.append(form if is_rare_lemma else lemma)
    return words


def _strip_latin_accents(form: str) -> str:
    """Strip accents only from European Latin letters, where people often omit them."""
    if form.isascii() or max(form) >= "\u0250":
        return form
    return "".join(c for c in unicodedata.normalize("NFD", form) if not unicodedata.combining(c))


def _find_accent_typos(
    forms: list[str], form_frequency: FloatArray, flags: IntArray
) -> Iterator[tuple[int, int]]:
    """Yield the indices of a form such as "ecole" and of the far more frequent "école"."""
    frequent_indices = np.flatnonzero((form_frequency >= TYPO_FREQUENCY_RATIO) & (flags == 0))
    index_by_unaccented = {
        _strip_latin_accents(forms[index]): index
        for index in frequent_indices[np.argsort(form_frequency[frequent_indices], kind="stable")]
    }
    for index, form in enumerate(forms):
        if (
            form in index_by_unaccented
            and not flags[index]
            and TYPO_FREQUENCY_RATIO * form_frequency[index]
            <= form_frequency[index_by_unaccented[form]]
        ):
            yield index, index_by_unaccented[form]


def _assign_terms(
    forms: list[str], flags: IntArray, is_name: BoolArray, lang: str, lemmatizer: Lemmatizer | None
) -> list[str]:
    """Return lemmas, but never one of another kind: "Paris" is not the plural of "pari"."""
    terms = canonicalize_forms(forms, lang, lemmatizer)
    index_by_form = dict(zip(forms, range(len(forms)), strict=True))
    kinds = np.where(flags > 0, flags, NAME * is_name).tolist()
    for index, term in enumerate(terms):
        term_kind = kinds[index_by_form[term]] if term in index_by_form else kinds[index] & ~NAME
        if kinds[index] != term_kind and (kinds[index], term_kind) != (0, NAME):
            terms[index] = forms[index]
    return terms


@kernel
def _count_form_statistics(
    form_ids: IntArray, token_flags: IntArray, offsets: IntArray, form_count: int
) -> IntArray:
    """Return four rows: term frequency, document frequency, mid-sentence count, and capitals."""
    statistics = np.zeros((form_count, 5), np.int32)
    for text in range(len(offsets) - 1):
        for token in range(offsets[text], offsets[text + 1]):
            form = form_ids[token]
            statistics[form, 0] += 1
            statistics[form, 1] += statistics[form, 4] != text + 1
            statistics[form, 4] = text + 1
            if not token_flags[token] & SENTENCE_START:
                statistics[form, 2] += 1
                statistics[form, 3] += token_flags[token] & CAPITALIZED
    return statistics.T[:4]
