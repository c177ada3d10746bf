"""`dedupe` on tables of records: references, and tables of any other kind."""

from pathlib import Path

import polars as pl
import pytest

import voisin
from voisin.cli import main

EXPORTS = sorted((Path(__file__).parents[2] / "examples" / "references").iterdir())
TITLE = "Aspirin after hip surgery in patients with hypertension: a randomised trial"
ARTICLE = {
    "title": TITLE,
    "authors": "Doe, Jane; Roe, Richard; Müller, Sam",
    "year": "2020",
    "journal": "Journal of Example Medicine",
    "volume": "12",
    "issue": "3",
    "pages": "201-209",
    "doi": None,
}
COMPANY = {"name": "Alder Books Ltd", "address": "12 Mill Street", "phone": "020 7946 0018"}


def run_dedupe(rows, **options):
    table = pl.DataFrame(rows, schema=dict.fromkeys(rows[0], pl.String))
    return voisin.dedupe(table, lang="en", quiet=True, **options)


def get_keep_flags(rows, **options):
    return run_dedupe(rows, **options)["keep"].to_list()


@pytest.mark.parametrize(
    "changes",
    [
        {"title": TITLE.upper() + "."},
        {"title": f"[{TITLE}]"},
        {"title": TITLE + ". [Review] [12 refs]"},
        {"title": TITLE + ".[Erratum appears in J Example Med. 2020;12(5):480]"},
        {"title": TITLE.replace("randomised", "randomized").replace("Aspirin", "Asprin")},
        {"title": TITLE + ". The Example Study Group"},
        {"authors": "Doe J, Roe R, Muller S"},
        {"authors": "Jane Doe and Richard Roe and Sam Mueller"},
        {"authors": "Doe, J. et al."},
        {"title": TITLE.replace("randomised", "randomized"), "pages": None},
        {"authors": None},
        {"journal": "J. Example Med.", "pages": "201-9"},
        {"journal": "JEM", "pages": None, "volume": None, "issue": None},
        {"journal": "Revue de médecine fictive", "year": "2019"},
        {"pages": "01-Sep"},
        {"volume": "12 (Pt 3)", "doi": "https://doi.org/10.5555/JEM.201"},
    ],
    ids=str,
)
def test_reference_as_another_database_writes_it_is_dropped(changes):
    assert get_keep_flags([ARTICLE, ARTICLE | changes]) == [True, False]


@pytest.mark.parametrize(
    "changes",
    [
        {"title": f"Erratum: {TITLE}"},
        {"title": f"Correction to: {TITLE}", "pages": None},
        {"title": f"{TITLE} (vol 12, pg 201, 2020)"},
        {"title": f"{TITLE} [Corrigendum]"},
        {"title": f"Re: {TITLE}"},
        {"title": TITLE.replace("a rand", "study protocol for a rand"), "pages": None},
        {"title": f"{TITLE}. Part 2"},
        {"title": f"{TITLE}: five-year follow-up", "pages": None},
        {"title": TITLE.replace("hypertension", "hypotension")},
        {"title": TITLE.replace("hip", "knee")},
        {"pages": "S44", "issue": "Suppl 1"},
        {"pages": None, "issue": None, "volume": "12 Suppl 2"},
        {"journal": "Example Society Annual Meeting", "pages": None, "volume": None},
        {"journal": "Journal of Example Medicine Reports", "pages": None, "volume": None},
        {"year": "2018", "pages": None, "volume": None},
        {"authors": "Poe, Alex; Loe, Kim"},
    ],
    ids=str,
)
@pytest.mark.parametrize("step", [1, -1])
def test_related_publication_is_kept(changes, step):
    assert get_keep_flags([ARTICLE, ARTICLE | changes][::step]) == [True, True]


@pytest.mark.parametrize(
    "words",
    [
        ("CD4+ cells", "CD4- cells"),
        ("vitamin A", "vitamin"),
        ("1.5 mg", "15 mg"),
        ("microvascular disease", "macrovascular disease"),
        ("grain", "groin"),
        ("肺癌筛查", "胃癌筛查"),
    ],
    ids=str,
)
def test_titles_that_differ_in_one_sign_or_letter_are_kept(words):
    incomplete = ARTICLE | {"pages": None}
    rows = [incomplete | {"title": f"Outcomes with {word} in older adults"} for word in words]
    assert get_keep_flags(rows) == [True, True]


def test_title_without_spaces_is_distinctive():
    reference = ARTICLE | {"title": "中国肺癌筛查的随机对照研究", "pages": None, "volume": None}
    assert get_keep_flags([reference, reference | {"journal": "J Example Med"}]) == [True, False]


def test_references_with_different_dois_are_kept():
    assert get_keep_flags([ARTICLE | {"doi": f"10.5555/{n}"} for n in "ab"]) == [True, True]


def test_online_first_version_with_the_same_doi_is_dropped():
    final = ARTICLE | {"doi": "10.5555/jem.201"}
    online = final | {"doi": "DOI:10.5555/JEM.201", "year": "2019", "pages": "1-9", "volume": None}
    assert get_keep_flags([final, online]) == [True, False]


def test_incomplete_reference_does_not_link_an_abstract_to_its_article():
    incomplete = ARTICLE | dict.fromkeys(["volume", "issue", "pages"])
    abstract = ARTICLE | {"pages": "S44", "issue": "Suppl 1"}
    groups = run_dedupe([incomplete, ARTICLE, abstract])["group"].to_list()
    assert len(set(groups)) == 2
    assert groups[1] != groups[2]


def test_doubtful_reference_is_flagged_with_its_difference():
    result = run_dedupe([ARTICLE, ARTICLE | {"pages": "203-211"}], explain=True).row(1, named=True)
    assert (result["keep"], result["group"], result["possible_duplicate_of"]) == (True, 1, 0)
    assert result["difference"] == "pages: 201-209 → 203-211"
    assert result["contribution_pages"] < 0 < result["contribution_title"]
    assert result["contribution_doi"] is None


def test_min_confidence_drops_flagged_references():
    rows = [ARTICLE, ARTICLE | {"pages": "203-211"}]
    assert get_keep_flags(rows, min_confidence=0.5) == [True, False]


def test_issue_column_that_holds_record_numbers_is_ignored():
    rows = [
        ARTICLE | {"title": f"{TITLE} in region {n}", "pages": pages, "issue": str(2 * n + copy)}
        for n in range(1, 31)
        for copy, pages in enumerate([f"{n}1-{n}9", None if n == 30 else f"{n}1-9"])
    ]
    assert get_keep_flags(rows) == [True, False] * 30


def test_extraction_sheet_keeps_a_row_for_each_outcome():
    rows = [ARTICLE | {"outcome": outcome, "database": "A"} for outcome in ("bleeding", "death")]
    rows.append(rows[0] | {"database": "B"})
    assert get_keep_flags(rows) == [True, True, False]
    assert get_keep_flags(rows, ignore_column="outcome") == [True, False, False]


def test_most_complete_row_is_named_and_can_be_kept():
    rows = [ARTICLE | {"issue": None}, ARTICLE | {"doi": "10.5555/a"}, ARTICLE]
    assert run_dedupe(rows).select("keep", "most_complete").rows() == [(True, 1), *[(False, 1)] * 2]
    result = run_dedupe(rows, keep="most-complete")
    assert result.select("keep", "group").rows() == [(False, 1), (True, 1), (False, 1)]
    assert result["confidence"].is_null().to_list() == [False, True, False]


def test_exports_in_three_formats_give_one_clean_file(tmp_path):
    kept_path, groups_path = tmp_path / "kept.ris", tmp_path / "groups.csv"
    main(["dedupe", *map(str, EXPORTS), "--kept", str(kept_path), "-o", str(groups_path)])
    groups = pl.read_csv(groups_path)
    assert groups.filter(~pl.col("keep")).select("source", "group").rows() == [
        ("second.bib", "first.ris#2"),
        ("third.csv", "first.ris#1"),
    ]
    assert voisin.dedupe(kept_path, quiet=True)["keep"].to_list() == [True] * 7


def test_against_drops_the_references_of_an_earlier_search():
    result = voisin.dedupe(EXPORTS[2], against=EXPORTS[0], quiet=True)
    assert result.select("keep", "against").rows() == [(False, 0), (True, None), (True, None)]


@pytest.mark.parametrize(
    ("changes", "is_kept"),
    [
        ({}, False),
        ({"name": "ALDER BOOKS LIMITED", "address": "12 Mill St."}, False),
        ({"phone": "(020) 7946-0018"}, False),
        ({"phone": None}, False),
        ({"phone": "020 7946 0019"}, True),
        ({"address": "21 Mill Street"}, True),
        ({"name": "Elder Books Ltd"}, True),
        ({"name": None}, True),
        ({"address": None, "phone": None}, True),
    ],
    ids=str,
)
def test_record_is_dropped_only_if_every_field_differs_harmlessly(changes, is_kept):
    assert get_keep_flags([COMPANY, COMPANY | changes]) == [True, is_kept]


def test_record_with_a_new_value_is_flagged():
    result = run_dedupe([COMPANY | {"phone": None}, COMPANY]).row(1, named=True)
    assert (result["keep"], result["possible_duplicate_of"]) == (True, 0)
    assert result["difference"].startswith("phone: ∅ → ")


@pytest.mark.parametrize("amounts", [("500", "(500)"), ("$12.50", "($12.50)"), ("500", "-500")])
def test_credit_is_not_a_copy_of_its_debit(amounts):
    rows = [{"customer": "Alder Books", "amount": amount} for amount in amounts]
    assert get_keep_flags(rows) == [True, True]


def test_repeat_purchases_on_other_dates_are_kept():
    rows = [{"customer": "Alder Books", "item": "Toner", "date": f"2024-03-{d}"} for d in (10, 24)]
    assert get_keep_flags(rows) == [True, True]


def test_placeholder_words_are_compared_as_values():
    rows = [{"patient": "Jane Doe", "allergy": allergy} for allergy in ("unknown", "none")]
    assert get_keep_flags(rows) == [True, True]


def test_blank_records_are_kept_without_a_group():
    blank = dict.fromkeys(COMPANY)
    result = run_dedupe([blank, COMPANY, blank, COMPANY])
    assert result.select("keep", "group").rows() == [
        (True, None),
        (True, 1),
        (True, None),
        (False, 1),
    ]


def test_same_column_separates_references():
    rows = [ARTICLE | {"database": name} for name in "ABA"]
    assert get_keep_flags(rows, same="database") == [True, True, False]


@pytest.mark.parametrize("name", ["review-respiratory", "review-cytology"])
def test_review_exports_lose_no_study(shared, name):
    directory = shared / "records" / "dedupe" / name
    kept_ids = voisin.dedupe(directory / "records.csv", quiet=True).filter("keep")["id"]
    gold = pl.read_csv(directory / "gold.csv")
    study_count = gold["group"].n_unique()
    assert gold.filter(pl.col("id").is_in(kept_ids.to_list()))["group"].n_unique() == study_count
    assert (len(gold) - len(kept_ids)) / (len(gold) - study_count) > 0.96


@pytest.mark.parametrize(
    ("column", "values", "is_dropped"),
    [
        ("amount", ["1250.50", "1250.5"], True),
        ("amount", ["1250.50", "1.250,50"], True),
        ("amount", ["1.25", "1.250"], False),
        ("version", ["1.10", "1.1"], False),
        ("born", ["1984-03-05", "05.03.1984"], True),
        ("born", ["1984-03-05", "03.05.1984"], False),
        ("active", ["true", "TRUE"], True),
    ],
)
def test_format_of_a_cell_is_no_difference(column, values, is_dropped):
    table = pl.DataFrame({"name": ["Ana Ruiz"] * 2, "city": ["Cork"] * 2, column: values})
    assert voisin.dedupe(table, lang="en")["keep"].to_list() == [True, not is_dropped]


def test_thousands_separator_in_pages_is_no_difference():
    reference = {"title": "Soil erosion in pastures", "authors": "Lind M.", "journal": "Geo"}
    rows = [reference | {"year": "2015", "pages": pages} for pages in ("1001", "1,001")]
    assert voisin.dedupe(rows, lang="en")["keep"].to_list() == [True, False]


def test_greek_letter_equals_its_name_in_a_title():
    reference = {"authors": "Lind M.", "journal": "Geo", "year": "2015", "pages": "10-19"}
    rows = [
        reference | {"title": f"Vitamin D and {letter}-cell function in adults"}
        for letter in ("β", "beta", "α")
    ]
    assert voisin.dedupe(rows, lang="en")["keep"].to_list() == [True, False, True]


def test_catalogue_drops_a_title_with_its_slash_and_leaves_other_volumes_distinct():
    book = {"author": "Hugo, Victor", "year": "1862", "publisher": "Lacroix"}
    titles = ("Les Misérables. Tome 1", "Les Misérables. Tome 1 /", "Les Misérables. Tome 2")
    result = voisin.dedupe([{"title": title} | book for title in titles], lang="fr")
    assert result["keep"].to_list() == [True, False, True]
    assert result["possible_duplicate_of"].null_count() == 3
