"""The kernels of language identification against a naive sum."""

import numpy as np

from voisin.encoders import language_id
from voisin.storage.language_table import BUNDLED_LANGUAGES, TABLE_PATH, look_up_log_likelihoods
from voisin.text.tokens import Forms


def look_up_keys(keys):
    log_likelihoods = np.zeros((len(keys), len(BUNDLED_LANGUAGES)), np.float32)
    look_up_log_likelihoods(keys, log_likelihoods)
    return log_likelihoods


def test_a_lookup_equals_a_scan_of_the_table():
    table, rng = np.load(TABLE_PATH), np.random.default_rng(0)
    keys = np.r_[
        rng.choice(table, 100), table[[0, -1]], rng.integers(2**63 - 1, size=20), 0, 2**63 - 1
    ]
    expected = np.zeros((len(keys), len(BUNDLED_LANGUAGES)))
    for row, key in zip(expected, keys, strict=True):
        entries = table[table >> 24 == key >> 24]
        row[entries >> 8 & 255] = (entries & 255) / 4
    np.testing.assert_array_equal(look_up_keys(keys), expected)


def test_names_count_less_and_repeats_and_numbers_not_at_all(monkeypatch):
    monkeypatch.setattr(language_id, "_TEXTS_PER_BLOCK", 2)
    the, paris, house = look_up_keys(Forms.from_strings(["the", "paris", "дом"]).keys)
    scores = language_id.score_languages(["The Paris the 12", "", "the", "дом"], [])
    script = np.isin(BUNDLED_LANGUAGES, ["ru", "uk"]) * language_id.SCRIPT_EVIDENCE
    expected = [the + paris / 4, 0 * the, the, house + script]
    np.testing.assert_array_equal(scores.log_likelihoods, expected)
    np.testing.assert_array_equal(scores.known_counts[0], (the > 0) + (paris > 0) / 4)
    assert scores.word_counts.tolist() == [1.25, 0, 1, 1]
