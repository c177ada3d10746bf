import polars as pl

from voisin.records.alignment import align_fields, describe_fields
from voisin.records.values import clean_columns

PEOPLE = [
    "Mara Quill",
    "Tobias Wren",
    "Ines Okafor",
    "Pavel Drummond",
    "Yuki Halloran",
    "Omar Fenn",
]
BORN = [1951, 1987, 1962, 1990, 1974, 1945]
JOINED = [2001, 2019, 2004, 2015, 1999, 2010]


def get_column_pairs(left, right, overrides=()):
    fields = align_fields(*(clean_columns(pl.DataFrame(side)) for side in (left, right)), overrides)
    return [(field.left_columns, field.right_columns) for field in fields if field.is_shared]


def test_columns_correspond_by_name_or_synonym_and_the_title_comes_first():
    left = {"Maker": ["Acme"], "Title": ["Steel kettle"], "YEAR": [2020]}
    right = {"year": [2020], "name": ["Kettle"], "brand": ["Acme"]}
    assert get_column_pairs(left, right) == [
        (("Title",), ("name",)),
        (("Maker",), ("brand",)),
        (("YEAR",), ("year",)),
    ]


def test_columns_of_one_type_are_told_apart_by_content():
    left = {"a": PEOPLE, "b": BORN, "c": JOINED}
    right = {"x": JOINED[::-1], "y": BORN[::-1], "z": PEOPLE[::-1]}
    assert get_column_pairs(left, right) == [(("a",), ("z",)), (("b",), ("y",)), (("c",), ("x",))]


def test_a_field_split_on_one_side_is_joined():
    given_names, family_names = zip(*map(str.split, PEOPLE), strict=True)
    pairs = get_column_pairs({"who": PEOPLE}, {"p": given_names, "q": family_names})
    assert pairs == [(("who",), ("p", "q"))]


def test_an_override_wins_over_the_names():
    left, right = {"name": PEOPLE, "year": BORN}, {"name": PEOPLE, "year": JOINED, "born": BORN}
    assert get_column_pairs(left, right, [("year", "born")])[1:] == [(("year",), ("born",))]


def test_the_description_names_every_column():
    left = pl.DataFrame({"title": ["Kettle KX200"], "stock": [3]})
    right = pl.DataFrame({"name": ["Kettle"], "model": ["KX200"]})
    assert describe_fields(align_fields(clean_columns(left), clean_columns(right))) == (
        "Compared: title = name (main field, name). On one side only, and searched for the other "
        "side's words and codes: model (right). On one side only, and not used: stock (left)."
    )
