"""The frequent words of every bundled language in one small file, for language identification.

It lets a job choose its language without opening twenty models.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.storage.model import BUNDLED_DIRECTORY

# Ties between languages go to the earlier one. The table stores indices into this tuple.
BUNDLED_LANGUAGES = (
    *("en", "fr", "es", "de", "it", "pt", "nl", "pl", "ru", "uk"),
    *("tr", "cs", "sv", "ar", "fa", "hi", "id", "zh", "ja", "ko"),
)
TABLE_PATH = BUNDLED_DIRECTORY / "languages.npy"
# The probability of a word that a language's list lacks.
MIN_WORD_PROBABILITY = 1e-6
WORDS_PER_LANGUAGE = 16_000

# An entry is an int64: the high bits of the form's key, a language index, and a log-likelihood.
_FIELD_BITS = 8
_FIELD_MASK = (1 << _FIELD_BITS) - 1
_PAYLOAD_MASK = (1 << 2 * _FIELD_BITS) - 1
_KEY_MASK = (1 << 63) - (1 << 24)
_STEPS_PER_NAT = 4


def compute_log_likelihoods(probabilities: FloatArray) -> FloatArray:
    """Return log-likelihoods in nats, relative to that of an unlisted word."""
    return np.log(np.maximum(probabilities / MIN_WORD_PROBABILITY, 1))


def look_up_log_likelihoods(form_keys: IntArray, out: FloatArray) -> None:
    """Set `out[form, language_index]` for each language that lists the form."""
    _look_up_entries(form_keys, _load_table(), out)


@kernel(_nrt=False)
def _look_up_entries(form_keys: IntArray, table: IntArray, out: FloatArray) -> None:
    last, entries_per_key = len(table) - 1, len(table) / 2.0**63
    for form in range(len(form_keys)):
        prefix, index = int(form_keys[form]) & _KEY_MASK, 0
        for _ in range(3):  # Keys are uniform hashes, which suits interpolation search.
            index = max(0, min(last, index + int((prefix - int(table[index])) * entries_per_key)))
        while index > 0 and table[index - 1] >= prefix:
            index -= 1
        while index <= last and table[index] <= prefix | _PAYLOAD_MASK:
            entry, index = int(table[index]), index + 1
            if entry >= prefix:
                steps = entry & _FIELD_MASK
                out[form, entry >> _FIELD_BITS & _FIELD_MASK] = steps / _STEPS_PER_NAT


def save_language_table(path: Path, word_lists: Mapping[str, tuple[IntArray, FloatArray]]) -> None:
    """Write the table from each language's form keys and their probabilities."""
    entries = []
    for lang, (keys, probabilities) in word_lists.items():
        top_indices = np.argsort(-probabilities, kind="stable")[:WORDS_PER_LANGUAGE]
        steps = np.rint(compute_log_likelihoods(probabilities[top_indices]) * _STEPS_PER_NAT)
        payloads = BUNDLED_LANGUAGES.index(lang) << _FIELD_BITS | steps.astype(np.int64)
        entries.append(keys[top_indices] & _KEY_MASK | payloads)
    np.save(path, np.sort(np.concatenate(entries)).astype("<i8"))


@cache
def _load_table() -> IntArray:
    return np.asarray(np.load(TABLE_PATH, mmap_mode="r"))
