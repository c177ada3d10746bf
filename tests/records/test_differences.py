import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.dedupe_sets import load_labelled_pairs
from voisin.records.differences import Conflict, TextComparator
from voisin.storage.model import find_model


def compare_texts(left, right, lang="en"):
    model = find_model(lang) if lang else None
    return TextComparator(lang, model and model.lexicon).compare_texts(left, right)


def test_no_labelled_change_of_meaning_is_harmless():
    pairs = [pair for pair in load_labelled_pairs() if pair.label == "different"]
    assert len(pairs) > 150
    assert [
        pair
        for pair in pairs
        for texts in (pair[:2], pair[1::-1])
        if compare_texts(*texts, pair.lang).is_harmless
    ] == []


def test_nearly_all_labelled_variants_are_harmless():
    pairs = [pair for pair in load_labelled_pairs() if pair.label == "harmless"]
    harmless_count = sum(compare_texts(*pair[:2], pair.lang).is_harmless for pair in pairs)
    assert harmless_count >= 0.9 * len(pairs)


@pytest.mark.parametrize(
    ("left", "right", "conflict", "description"),
    [
        ("The fee is 120 euros.", "The fee is 150 euros.", Conflict.NUMBER, "120 → 150"),
        ("The drug is safe.", "The drug isn't safe.", Conflict.NEGATION, "∅ → not"),
        ("Please write to Paul today.", "Please write to Tom today.", Conflict.NAME, "Paul → Tom"),
        ("Type O+ donors", "Type O- donors", Conflict.SYMBOL, "+ → -"),
        ("Output of 5 mW", "Output of 5 MW", Conflict.SYMBOL, "mW → MW"),
        ("The drug is safe.", "The drug is unsafe.", Conflict.OPPOSITE, "safe → unsafe"),
        ("Ann pays Tom.", "Tom pays Ann.", Conflict.ORDER, "word order"),
    ],
)
def test_difference_names_the_conflict_and_the_words(left, right, conflict, description):
    difference = compare_texts(left, right)
    assert (difference.conflicts, str(difference)) == (conflict, description)


def test_several_harmless_changes_combine():
    difference = compare_texts(
        "The physician cannot see patients at 4 Elm Street on Mondays.",
        "On Mondays, the doctor can't see patinets at 4 Elm St",
    )
    assert difference.is_harmless
    assert str(difference) == "physician → doctor; patients → patinets; Street → St"


@pytest.mark.parametrize("lang", ["en", None])
def test_accents_that_separate_words_matter_in_a_misdetected_language(lang):
    assert not compare_texts("Il est sur", "Il est sûr", lang).is_harmless
    assert compare_texts("Lettre de Søren Muñoz", "Lettre de Soren Munoz", lang).is_harmless


FRAGMENTS = st.lists(
    st.sampled_from(
        "the a A of by 's was will be is on and not , . ? - / 5 12 .5 March two million mW MW "  # noqa: SIM905
        "St Street Ann paid e mail email sûr sur été <b> & $ ( ) + 猫 ' \" quickly today".split()
    ),
    max_size=8,
).map(" ".join)


@settings(max_examples=500, deadline=None)
@given(FRAGMENTS, FRAGMENTS, st.sampled_from(["en", "fr", None]))
def test_any_texts_compare_and_numbers_are_never_lost(left, right, lang):
    assert compare_texts(left, left, lang).is_harmless
    str(compare_texts(left, right, lang))
    assert not compare_texts(f"{left} ; 987", f"{left} ; 978", lang).is_harmless


def test_windowed_diff_of_long_texts_finds_the_same_differences(monkeypatch):
    words = [f"{first}{second}x" for first in "bcdfghjklm" for second in "npqrstvwxz"] * 5
    left = " ".join(words)
    right = " ".join(word for index, word in enumerate(words) if index % 9)
    expected = compare_texts(left, right)
    assert (expected.removed, expected.added) == (tuple(words[::9]), ())
    monkeypatch.setattr("voisin.records.word_alignment.MAX_MINIMAL_EDITS", 10)
    monkeypatch.setattr("voisin.records.word_alignment.WINDOW_WORDS", 40)
    assert compare_texts(left, right) == expected
    assert compare_texts(left, "zzz " * 300).added == ("zzz",) * 300
