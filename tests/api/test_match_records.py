from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import pytest

from voisin import VoisinError, match
from voisin.readers.decisions import compute_digest

EXAMPLES = Path(__file__).parents[2] / "examples" / "en"
STOCK, SUPPLIER = EXAMPLES / "stock.csv", EXAMPLES / "supplier.csv"
EXPECTED = {("s1", "A4"), ("s3", "A2"), ("s4", "A7"), ("s5", "A6"), ("s6", "A1"), ("s8", "A5")}
SIBLINGS = [
    ("Pixa Phone 7 64GB blue", "Pixa Phone 8 128GB green"),
    ("Trail Runner 40 size 8", "Trail Runner 45 size 10"),
    ("Makler sander 240W", "Makler sander 300W"),
    ("Ibuprofen 200 mg capsules", "Ibuprofen 400 mg capsules"),
    ("Nora Finch and the Silver Key", "Nora Finch and the Winter Palace"),
    ("Canter EOS R6 body", "Canter EOS R5 body"),
]


def get_pairs(result):
    return set(result.select("left", "right").drop_nulls().rows())


def match_english(left, right, **options):
    return match(left, right, lang="en", **options)


def generate_names(rng, count, word_count=2):
    def generate_word():
        return "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(3)).title()

    return [" ".join(generate_word() for _ in range(word_count)) for _ in range(count)]


def test_tables_with_different_columns_are_linked_without_options(capsys):
    assert get_pairs(match_english(STOCK, SUPPLIER)) == EXPECTED
    assert "title = product (main field, name), brand = maker (name)" in capsys.readouterr().err


@pytest.mark.parametrize("assign", ["optimal", "nearest"])
def test_sibling_products_stay_unpaired(assign):
    left, right = map(list, zip(*SIBLINGS, strict=True))
    assert not get_pairs(match_english(left, right, assign=assign))


@pytest.mark.parametrize(("left", "right"), SIBLINGS[:4])
def test_a_single_sibling_stays_unpaired(left, right):
    assert not get_pairs(match_english([left], [right]))


def test_opposites_are_detected_as_in_dedupe():
    names = generate_names(Random(4), 20)
    left = [*names, "Ludova Regional Office for Imports", "Ludova Regional Office for Harbors"]
    right = [
        *map(str.upper, names),
        "Ludova Regional Office for Exports",
        "The Ludova Regional Office for Harbours",
    ]
    assert get_pairs(match_english(left, right)) == {(row, row) for row in [*range(20), 21]}


def test_true_pairs_are_found_among_siblings():
    left, right = map(list, zip(*SIBLINGS[:4], strict=True))
    left += ["Halden steel kettle 1.7 L", "Orlo desk lamp DL-40B"]
    right += ["HALDEN Kettle, steel, 1.7l", "Desk lamp Orlo DL40B"]
    assert get_pairs(match_english(left, right)) == {(4, 4), (5, 5)}


@pytest.mark.parametrize(
    ("name", "sibling"),
    [
        ("Halden tomato soup 400g", "Halden Chicken Soup, 400 g"),
        ("Pixa Phone 7 64GB blue", "Pixa Phone 7 Pro (64 GB) - Blue"),
        ("Ibuprofen 200 mg tablets x 24", "IBUPROFEN 400MG 24 TABLETS"),
        ("The Lantern Keeper Part I", "The Lantern Keeper, Part II"),
        ("Orlo salted butter 250g", "Orlo Butter Unsalted 250 g"),
        ("Linear Circuit Design", "Non-Linear Circuit Design"),
        ("Orlo Grammar Workbook with Answers", "Orlo Grammar Workbook without Answers"),
        ("14 Alder Road, Leeds", "41 Alder Rd, Leeds"),
    ],
)
@pytest.mark.parametrize("pair_count", [0, 8, 200])
def test_a_sibling_stays_unpaired_where_all_other_rows_are_paired(name, sibling, pair_count):
    names = generate_names(Random(5), pair_count, 3)
    result = match_english([*names, name], [*map(str.upper, names), sibling])
    assert get_pairs(result) == {(row, row) for row in range(pair_count)}


@pytest.mark.parametrize(
    ("changes", "is_paired"),
    [
        ({"title": "Hand hygiene in schools, part 1: practice", "journal": "J Ex Med"}, True),
        ({"pages": None, "year": "2021"}, True),
        ({"title": "Hand hygiene in schools. Part II: practice", "pages": "19-27"}, False),
        ({"title": "Erratum: Hand hygiene in schools. Part I: practice", "pages": "99"}, False),
        ({"volume": "10 Suppl 2", "pages": "S41", "year": "2019"}, False),
        ({"title": "Hand hygiene in nurseries. Part I: practice", "pages": "50-58"}, False),
    ],
)
def test_a_reference_is_paired_only_with_the_same_publication(changes, is_paired):
    reference = {
        "title": "Hand hygiene in schools. Part I: practice",
        "authors": "Loe, Kim",
        "year": "2020",
        "journal": "Journal of Example Medicine",
        "volume": "11",
        "pages": "10-18",
    }
    others = [reference | {"title": name, "pages": "1-9"} for name in generate_names(Random(6), 5)]
    left, right = (pl.DataFrame([row, *others]) for row in (reference, reference | changes))
    assert ((0, 0) in get_pairs(match_english(left, right))) == is_paired


def test_rows_that_differ_only_in_case_or_accents_do_not_compete():
    left = pl.DataFrame({"name": ["José Olmo", "JOSE OLMO", "Ada Fenn"], "age": [40, 40, 31]})
    right = left.with_columns(pl.col("name") + ".")
    assert match_english(left, right)["confidence"].min() > 0.9


def test_a_few_true_pairs_are_found_among_many_unpaired_names():
    names = generate_names(Random(0), 1_200)
    left, right = names[:600], [name.upper() for name in names[:6] + names[606:]]
    assert get_pairs(match_english(left, right)) == {(row, row) for row in range(6)}


def test_a_code_in_a_title_is_found_in_the_code_column():
    left = pl.DataFrame({"name": ["Compact camera dscw55", "Compact camera dscw80"]})
    right = pl.DataFrame({"name": ["Compact camera"] * 2, "model": ["DSC-W80", "DSC-W55"]})
    assert get_pairs(match_english(left, right)) == {(0, 1), (1, 0)}


def test_other_fields_separate_equal_titles():
    left = {"title": ["Editorial"] * 2, "authors": ["Ann Lee", "Bo Roe"], "year": [2001, 2007]}
    right = {"title": ["Editorial"] * 2, "author": ["Roe, B.", "Lee, A."], "year": [2007, 2001]}
    assert get_pairs(match_english(pl.DataFrame(left), pl.DataFrame(right))) == {(0, 1), (1, 0)}


def test_contributions_sum_to_the_log_odds_and_a_missing_value_adds_nothing():
    result = match_english(STOCK, SUPPLIER, explain=True).drop_nulls("score")
    contributions = result.select("^contribution_.*$")
    names = [f"contribution_{name}" for name in ("title", "brand", "price", "model")]
    assert contributions.columns == names
    scores = 1 / (1 + np.exp(-contributions.sum_horizontal().to_numpy() / 4))
    assert scores == pytest.approx(result["score"].to_numpy(), abs=1e-3)
    assert result.filter(left="s4")["contribution_price"].item() == 0
    assert result.filter(left="s5")["contribution_model"].item() > 0


def test_self_training_discounts_a_column_that_never_agrees():
    rng = Random(1)
    names, years = generate_names(rng, 300), [rng.randint(1950, 2020) for _ in range(900)]
    left = pl.DataFrame({"name": names, "year": years[:300]})
    contributions = []
    for right_years in (years[:300], years[600:]):
        right_years[0] = years[0] - 30
        right = pl.DataFrame({"name": [name.upper() for name in names], "year": right_years})
        result = match_english(left, right, explain=True, closed=True)
        assert get_pairs(result) == {(row, row) for row in range(300)}
        contributions.append(result["contribution_year"][0])
    assert contributions[0] < contributions[1] - 1


def test_rejections_lower_the_confidence_of_similar_rows_not_yet_reviewed():
    names = generate_names(Random(2), 60, 3)
    right = [f"{name} Annex" for name in names[:40]] + [name.upper() for name in names[40:]]
    known = [(row, row, "reject") for row in range(20)]
    before, after = (
        match_english(names, right, known=decisions, min_confidence=0)["confidence"].to_numpy()
        for decisions in (None, known)
    )
    assert after[20:40].mean() < before[20:40].mean() - 0.2
    assert after[40:60].min() > 0.5


def test_row_order_and_workers_change_nothing():
    tables = [pl.read_csv(path) for path in (STOCK, SUPPLIER)]
    expected = match_english(*tables, workers=1).sort("left", "right")
    assert expected.equals(
        match_english(*(t.reverse() for t in tables), workers=3).sort("left", "right")
    )


@pytest.mark.parametrize(
    "options", [{"closed": True}, {"assign": "four-phase"}, {"candidates": 20}]
)
def test_other_options_work_on_records(options):
    assert get_pairs(match_english(STOCK, SUPPLIER, **options)) >= EXPECTED


def test_closed_matching_pairs_rows_that_share_nothing():
    rng = Random(3)
    left = pl.DataFrame({"name": generate_names(rng, 150)})
    right = pl.DataFrame({"name": [f"{rng.getrandbits(40)} я" for _ in range(150)]})
    assert len(get_pairs(match_english(left, right, closed=True))) == 150


def test_blank_rows_stay_unpaired_and_equal_rows_are_paired():
    left = pl.DataFrame({"name": [None, "Orlo lamp", "Orlo lamp"], "size": [None, 3, 3]})
    result = match_english(left, left, explain=True)
    assert get_pairs(result) == {(1, 1), (2, 2)}
    assert result["confidence"].drop_nulls().to_list() == [1, 1]


def test_field_and_ignore_column_change_the_fields(capsys):
    result = match_english(
        STOCK, SUPPLIER, field="model=product", ignore_column=["price", "unit price"], explain=True
    )
    assert "contribution_price" not in result.columns
    assert "model = product" in capsys.readouterr().err.replace("title + ", "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"field": "title"}, "LEFT=RIGHT"),
        ({"field": {"title": "nope"}}, "unit price"),
        ({"field": "title=product", "measure": "tfidf"}, "default measure"),
        ({"ignore_column": "nope"}, "nope"),
    ],
)
def test_bad_column_options_are_refused(options, message):
    with pytest.raises(VoisinError, match=message):
        match_english(STOCK, SUPPLIER, **options)


def test_sentences_in_a_table_are_matched_as_prose():
    summaries = pl.read_csv(EXAMPLES / "summaries.csv")
    expected = match_english(summaries, EXAMPLES / "articles")
    renamed = summaries.rename({"text": "summary"})
    result = match_english(renamed, EXAMPLES / "articles", explain=True)
    assert result.drop("contribution_text").equals(expected)


def test_a_column_of_prose_with_metadata_is_matched_as_prose():
    summaries = pl.read_csv(EXAMPLES / "summaries.csv")
    paths = sorted((EXAMPLES / "articles").iterdir())
    articles = pl.DataFrame(
        {"id": [p.name for p in paths], "body": [p.read_text("utf-8") for p in paths]}
    )
    left, right = (
        t.with_columns(year=2020) for t in (summaries.rename({"text": "lead"}), articles)
    )
    assert get_pairs(match_english(left, right)) == set(pl.read_csv(EXAMPLES / "gold.csv").rows())


@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1.5, 20.25], "y": [3, 40]},
        {"name": ["N/A", "Orlo"], "note": [None, None]},
        {"name": ["東京タワー", "大阪城"], "tags": [["塔"], ["城", "史跡"]]},
        {"name": ["***", "Orlo " * 500], "open": [True, False]},
    ],
)
def test_unusual_tables_are_paired_with_themselves(columns):
    table = pl.DataFrame(columns)
    assert (1, 0) in get_pairs(match_english(table, table.reverse(), explain=True))


def test_a_decision_made_on_the_title_alone_still_finds_its_row():
    left = pl.read_csv(STOCK).drop("id")
    decision = {"left": 0, "verdict": "alone", "left_digest": compute_digest(left["title"][7])}
    assert match_english(left, SUPPLIER, known=[decision])["right"][7] is None
