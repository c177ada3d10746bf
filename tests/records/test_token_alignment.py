from random import Random

import numpy as np
import polars as pl
import pytest
from rapidfuzz.distance import LCSseq

from voisin.records import title_conflicts as conflicts
from voisin.records import title_features as title
from voisin.records.alignment import Field
from voisin.records.comparer import RecordComparer
from voisin.records.field_types import FieldType
from voisin.records.token_alignment import MASK_TABLE_SIZE, compute_lcs_length

FIRST = np.array([0])


def compare_titles(left, right):
    tables = pl.DataFrame({"name": [left]}), pl.DataFrame({"name": [right]})
    comparer = RecordComparer(*tables, [Field(FieldType.NAME, ("name",), ("name",), True)])
    words = conflicts.TermWords.from_tokens(comparer.tokens, conflicts.load_bundled_lexicon("en"))
    return comparer.compare_pairs(words, FIRST, FIRST).features[:, 0]


def test_the_bit_parallel_lcs_equals_rapidfuzz():
    rng, masks = Random(0), np.zeros(MASK_TABLE_SIZE, np.int64)
    for _ in range(300):
        a, b = ("".join(rng.choices("abcd", k=rng.randint(1, 62))) for _ in range(2))
        letters = np.array(list(map(ord, a + b)), np.uint16)
        assert compute_lcs_length(letters, 0, len(a), len(a), len(b), masks) == LCSseq.similarity(
            a, b
        )


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("DSC-W55", "dscw55"),
        ("Café Müller", "CAFE MULLER"),
        ("2,000 Guineas", "2000 guineas"),
        ("Salt & Stone v7.0", "salt and stone V7"),
        ("Part 007", "part 7"),
        ("A Long Walk, Part I", "Long walk part 1"),
    ],
)
def test_spellings_of_one_title_are_equal(left, right):
    assert compare_titles(left, right)[title.IS_EQUAL] == 1


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Harbour Museum", "Museum Harbor"),
        ("Intl Mgmt Review", "International Management Review"),
        ("RHM Trust", "Royal Harbour Museum Trust"),
        ("California kingsnake", "California king snake"),
        ("Rocky II", "Rocky 2"),
        ("Six cups", "6 cup"),
    ],
)
def test_typos_abbreviations_and_spacing_leave_no_token_absent(left, right):
    features = compare_titles(left, right)
    assert features[title.ABSENT_IDF] == features[title.SIDE_FEATURE_COUNT + title.ABSENT_IDF] == 0


def test_a_longer_code_is_another_code():
    assert compare_titles("Camera DSC-W55", "Camera DSC-W550")[title.TITLE_CODES_ABSENT] > 0


LONGER = conflicts.SIDE_CONFLICT_COUNT


@pytest.mark.parametrize(
    ("name", "sibling", "restatement", "feature"),
    [
        ("Drill 18V", "Drill 12V", "18 V drill", conflicts.REPLACED_NUMBERS),
        ("Kettle 1.7 L", "17 L kettle", "1.7L kettle", conflicts.REPLACED_QUANTITIES),
        ("Odo I", "Odo II", "ODO I", conflicts.REPLACED_NUMBERS),
        ("Lamp grey", "White lamp", "Gray lamp", conflicts.REPLACED_CONTRASTS),
        ("Northern Mill", "Southern Mill", "Nothern Mill", conflicts.REPLACED_CONTRASTS),
        ("Phone Pro", "Phone Mini", "Phone Professional", conflicts.REPLACED_CONTRASTS),
        ("Bank of Oslo", "Bank of Bergen", "Oslo Bank", conflicts.SUBSTITUTIONS),
        ("Salted butter", "Unsalted butter", "Slated butter", conflicts.TWO_SIDED_TOKENS),
        ("Gold medal", "Gold metal", "Gold medl", conflicts.SIMILAR_WORDS),
        ("Oak Road", "Oak Roar", "Oak Rd", conflicts.SIMILAR_WORDS),
        ("Phone 7", "Phone 7 Pro", "Phone 7 handset", LONGER + conflicts.ABSENT_VARIANTS),
        ("Ink 305", "Ink 305B", "Ink 305ml", LONGER + conflicts.ABSENT_SUFFIXES),
        ("Oak desk", "Oak corner desk", "Oak desk offer", LONGER + conflicts.INSERTED_TOKENS),
    ],
)
def test_a_sibling_has_a_conflict_that_a_restatement_lacks(name, sibling, restatement, feature):
    assert compare_titles(name, sibling)[title.CONFLICT_START + feature] > 0
    assert compare_titles(name, restatement)[title.CONFLICT_START + feature] == 0
