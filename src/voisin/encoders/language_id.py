"""Language identification by word frequencies: a naive Bayes classifier over installed models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.core.lanes import LANE_COUNT, load_lanes, store_lanes
from voisin.core.parallel import map_blocks
from voisin.storage.language_table import (
    BUNDLED_LANGUAGES,
    compute_log_likelihoods,
    look_up_log_likelihoods,
)
from voisin.storage.model import StoredModel
from voisin.text.characters import DIGIT, SYMBOL
from voisin.text.scanner import CAPITALIZED, SENTENCE_START
from voisin.text.tokens import Forms, tokenize_texts

# A capitalized word inside a sentence is often a name, which belongs to no language.
CAPITALIZED_WEIGHT = 0.25
# All margins are in nats. A collection leaves the default language with this lead, plus the
# second value for each word.
COLLECTION_MARGIN, MARGIN_PER_WORD = 2.0, 0.3
# A text with this lead establishes its language in a collection.
CLEAR_MARGIN = 15.0
# Another text needs MIN_TEXT_MARGIN, plus PRIOR_STRENGTH × the log of its language's rarity.
MIN_TEXT_MARGIN, PRIOR_STRENGTH, UNSEEN_LANGUAGE_COUNT = 2.0, 2.0, 0.02
# Any word of these scripts, listed or not, adds SCRIPT_EVIDENCE to the languages that use it.
SCRIPT_EVIDENCE = 4.0
_SCRIPT_LANGUAGES = {  # By the first code point of a range.
    0x0000: (),
    0x0400: ("ru", "uk"),
    0x0530: (),
    0x0600: ("ar", "fa"),
    0x0700: (),
    0x0900: ("hi",),
    0x0980: (),
    0x3040: ("ja",),
    0x3100: (),
    0x4E00: ("zh", "ja"),
    0xA000: (),
    0xAC00: ("ko",),
    0xD7B0: (),
}
_SCRIPT_STARTS = np.array(list(_SCRIPT_LANGUAGES))
_SCRIPT_SCORES = np.float32(SCRIPT_EVIDENCE) * np.array(
    [[lang in languages for lang in BUNDLED_LANGUAGES] for languages in _SCRIPT_LANGUAGES.values()]
)
_TEXTS_PER_BLOCK = 2048


@dataclass(frozen=True)
class LanguageScores:
    """The evidence that each text is in each of `languages`."""

    languages: Sequence[str]
    log_likelihoods: FloatArray  # Shape (text_count, language_count).
    known_counts: FloatArray  # The same shape: weighted words that the language lists.
    word_counts: FloatArray  # Weighted words of each text.

    def select_texts(self, indices: slice) -> LanguageScores:
        arrays = self.log_likelihoods, self.known_counts, self.word_counts
        return LanguageScores(self.languages, *(array[indices] for array in arrays))

    def choose_language(self, default_lang: str | None = None) -> str:
        """Return the language of all texts together, which is `default_lang` if in doubt."""
        totals = self.log_likelihoods.sum(axis=0)
        if default_lang in self.languages:
            margin = COLLECTION_MARGIN + MARGIN_PER_WORD * self.word_counts.sum()
            totals[self.languages.index(default_lang)] += margin
        return self.languages[int(totals.argmax())]

    def assign_languages(self, main_lang: str) -> IntArray:
        """Return each text's index in `languages`. Short and ambiguous texts get `main_lang`."""
        main_index = self.languages.index(main_lang)
        leads = self.log_likelihoods - self.log_likelihoods[:, main_index, None]
        # Long texts collect a lead by chance, from names and borrowed words.
        leads -= MARGIN_PER_WORD * self.word_counts[:, None]
        best_indices = leads.argmax(axis=1)[leads.max(axis=1) >= CLEAR_MARGIN]
        counts = np.bincount(best_indices, minlength=len(self.languages))
        main_count = max(1, len(leads) - len(best_indices))
        rarities = np.maximum(main_count / (counts + UNSEEN_LANGUAGE_COUNT), 1)
        leads -= MIN_TEXT_MARGIN + PRIOR_STRENGTH * np.log(rarities)
        leads[:, main_index] = 0
        return leads.argmax(axis=1)

    def compute_coverage(self, language_indices: IntArray) -> float:
        """Return the share of words that are listed in the language of their text."""
        known_counts = self.known_counts[np.arange(len(language_indices)), language_indices]
        return float(known_counts.sum()) / max(float(self.word_counts.sum()), 1e-9)


def score_languages(texts: Sequence[str], extra_models: Sequence[StoredModel]) -> LanguageScores:
    """Score `texts` in the bundled languages, and in those of `extra_models`."""
    blocks = map_blocks(
        lambda start, stop: _score_block(texts[start:stop], extra_models),
        len(texts),
        _TEXTS_PER_BLOCK,
        "Detecting languages",
    )
    languages = [*BUNDLED_LANGUAGES, *(model.lang for model in extra_models)]
    return LanguageScores(languages, *map(np.concatenate, zip(*blocks, strict=True)))


def compute_lexicon_coverage(texts: Sequence[str], model: StoredModel) -> float:
    """Return the share of the words of `texts` that `model` knows, frequent or not."""
    tokens = tokenize_texts(texts, model.lang)
    word_ids = tokens.form_ids[_flag_words(tokens.forms)[tokens.form_ids]]
    return np.count_nonzero(model.lexicon.find_rows(tokens.forms)[word_ids] >= 0) / max(
        1, len(word_ids)
    )


def _score_block(
    texts: Sequence[str], extra_models: Sequence[StoredModel]
) -> tuple[FloatArray, FloatArray, FloatArray]:
    tokens = tokenize_texts(texts, None)
    forms, bundled_count = tokens.forms, len(BUNDLED_LANGUAGES)
    language_count = bundled_count + len(extra_models)
    # A form's row: a log-likelihood for each language, whether each lists it, a 1, and padding.
    column_count = (2 * language_count // LANE_COUNT + 1) * LANE_COUNT
    rows = np.zeros((len(forms), column_count), np.float32)
    look_up_log_likelihoods(forms.keys, rows)
    for column, model in enumerate(extra_models, bundled_count):
        rows[:, column] = _estimate_log_likelihoods(forms, model)
    rows[:, language_count : 2 * language_count] = rows[:, :language_count] > 0
    rows[:, 2 * language_count] = 1
    scripts = _SCRIPT_STARTS.searchsorted(forms.letters[forms.offsets[:-1]], "right") - 1
    if len(indices := scripts.nonzero()[0]):
        script_scores = _SCRIPT_SCORES[scripts[indices]]
        rows[indices, :bundled_count] += script_scores
        # A model that is not bundled gets the evidence of the script for the words that it knows.
        extra_cells = indices, slice(bundled_count, language_count)
        rows[extra_cells] += (rows[extra_cells] > 0) * script_scores.max(axis=1, keepdims=True)
    rows[~_flag_words(forms)] = 0
    sums, last_texts = np.zeros((len(texts), column_count), np.float32), np.full(len(forms), -1)
    _sum_rows(tokens.form_ids, tokens.flags, tokens.offsets, rows, last_texts, sums)
    log_likelihoods, known_counts = sums[:, :language_count], sums[:, language_count:]
    return log_likelihoods, known_counts[:, :language_count], known_counts[:, language_count]


@kernel(_nrt=False)
def _sum_rows(
    form_ids: IntArray,
    flags: IntArray,
    offsets: IntArray,
    rows: FloatArray,
    last_texts: IntArray,
    sums: FloatArray,
) -> None:
    """Add the weighted row of each token's form to its text's row of `sums`."""
    column_count = rows.shape[1]
    for text in range(len(sums)):
        for token in range(offsets[text], offsets[text + 1]):
            form = int(form_ids[token])
            is_name = flags[token] & (CAPITALIZED | SENTENCE_START) == CAPITALIZED
            # Repeats of a word in one text ("ha, ha, ha") are no further evidence.
            weight = (CAPITALIZED_WEIGHT if is_name else 1.0) * int(last_texts[form] != text)
            last_texts[form] = text
            for column in range(0, column_count, LANE_COUNT):
                total = load_lanes(sums, text * column_count + column, np.float32)
                total += load_lanes(rows, form * column_count + column, np.float32) * np.float32(
                    weight
                )
                store_lanes(sums, text * column_count + column, total)


def _estimate_log_likelihoods(forms: Forms, model: StoredModel) -> FloatArray:
    """Estimate word probabilities from the order of a lexicon's rows, by Zipf's law."""
    rows = model.lexicon.find_rows(forms)
    return compute_log_likelihoods((rows >= 0) * 0.05 / (rows + 20)).astype(np.float32)


def _flag_words(forms: Forms) -> IntArray:
    character_classes = forms.character_classes
    return (character_classes != DIGIT) & (character_classes != SYMBOL)
