"""Decide which columns of two tables hold the same field: by name, else by content."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

lazy import polars as pl

from voisin.core.parallel import map_threaded
from voisin.readers.tables.columns import TITLE_NAMES, normalize_name
from voisin.records.column_agreement import measure_column_agreement
from voisin.records.field_types import FieldType, infer_field_type

GIVEN_NAMES = ("firstname", "givenname", "forename", "first", "prenom", "vorname")
FAMILY_NAMES = ("lastname", "surname", "familyname", "last", "nomdefamille", "apellido", "nachname")
# Each tuple lists the usual names of one field, as `normalize_name` spells them.
SYNONYMS = (
    TITLE_NAMES,
    GIVEN_NAMES,
    FAMILY_NAMES,
    ("author", "authors", "auteur", "auteurs", "autor", "autores", "creator", "authorfullnames"),
    ("journal", "venue", "sourcetitle", "publicationtitle", "containertitle", "revue", "revista"),
    ("year", "publicationyear", "pubyear", "annee", "ano", "anno", "jahr"),
    ("issue", "number"),
    ("abstract", "abstractnote", "description", "summary", "resume", "resumen", "descripcion"),
    ("brand", "manufacturer", "maker", "make", "marque", "marca", "hersteller"),
    ("price", "cost", "unitprice", "prix", "precio", "preis"),
    ("zip", "zipcode", "postcode", "postalcode", "codepostal", "plz"),
    ("city", "town", "ville", "ciudad"),
    ("phone", "telephone", "tel", "phonenumber"),
    ("dob", "birthdate", "dateofbirth", "datedenaissance"),
)
# Agreement on seed pairs, above that of unrelated rows, from which two columns are one field.
MIN_AGREEMENT = 0.25
MIN_PART_AGREEMENT = 0.5
# Two columns that are filled together in less than this share of rows replace each other.
MAX_FALLBACK_OVERLAP = 0.2
_WORD_TYPES = (FieldType.NAME, FieldType.TEXT, FieldType.PEOPLE)
_CODE_TYPES = (FieldType.CODE, FieldType.IDENTIFIER)


@dataclass(frozen=True)
class Field:
    """The columns that hold one field. Several columns on a side are joined with spaces."""

    type: FieldType
    left_columns: tuple[str, ...]
    right_columns: tuple[str, ...]
    is_title: bool = False  # The field that names the record, or a part of it.

    @property
    def name(self) -> str:
        return (*self.left_columns, *self.right_columns)[0]

    @property
    def is_shared(self) -> bool:
        return bool(self.left_columns and self.right_columns)

    @property
    def is_used(self) -> bool:
        """Whether the field is compared or, on one side only, searched for words and codes."""
        return self.is_shared or self.type in (*_WORD_TYPES, *_CODE_TYPES)


def align_fields(
    left: pl.DataFrame, right: pl.DataFrame, overrides: Sequence[tuple[str, str]] = ()
) -> list[Field]:
    """Return a field for every non-empty column, the title first. Some are on one side only.

    The tables hold cleaned strings. `overrides` lists (left column, right column) pairs that the
    user has aligned.
    """
    left, right = (pl.DataFrame([c for c in table if c.count()]) for table in (left, right))
    inferred_types = iter(list(map_threaded(infer_field_type, [*left, *right])))
    types = [{name: next(inferred_types) for name in side.columns} for side in (left, right)]
    groups = _ColumnGroups(left.columns, right.columns)
    for left_column, right_column in overrides:
        if left_column in left.columns and right_column in right.columns:
            groups.add_pair(left_column, right_column)
    for get_key in (normalize_name, _get_synonym_key):
        groups.add_pairs_by_key(*({c: get_key(c) for c in side} for side in groups.free_columns))
    if any(groups.free_columns) and left.width and right.width and left.width + right.width > 2:
        _align_by_content(
            groups, measure_column_agreement(left, right, types, groups.free_columns), types
        )
    _align_by_type(groups, (left, right), types)
    fields = [
        Field(
            _merge_types(types[0][lefts[0]], types[1][rights[0]]),
            tuple(sorted(lefts, key=left.columns.index)),
            tuple(sorted(rights, key=right.columns.index)),
        )
        for lefts, rights in groups.groups
    ]
    fields.sort(key=lambda field: left.columns.index(field.name))
    fields += [Field(types[0][column], (column,), ()) for column in groups.free_columns[0]]
    fields += [Field(types[1][column], (), (column,)) for column in groups.free_columns[1]]
    titles = _select_title_fields([field for field in fields if field.is_shared], left, right)
    return [replace(f, is_title=True) for f in titles] + [f for f in fields if f not in titles]


def describe_fields(fields: Sequence[Field]) -> str:
    """Return one or two sentences for stderr that say how each column is used."""

    def describe_field(field: Field) -> str:
        sides = dict.fromkeys(
            " + ".join(side) for side in (field.left_columns, field.right_columns)
        )
        return f"{' = '.join(sides)} ({'main field, ' * field.is_title}{field.type})"

    def list_columns(is_searched: bool) -> str:
        return ", ".join(
            f"{field.name} ({'left' if field.left_columns else 'right'})"
            for field in fields
            if not field.is_shared and field.is_used == is_searched
        )

    sentences = {
        "Compared": ", ".join(describe_field(field) for field in fields if field.is_shared),
        "On one side only, and searched for the other side's words and codes": list_columns(True),
        "On one side only, and not used": list_columns(False),
    }
    description = " ".join(
        f"{label}: {columns}." for label, columns in sentences.items() if columns
    )
    return re.sub(r"\s+", " ", description)


class _ColumnGroups:
    """The groups of columns aligned so far, and the columns of each side that are still free."""

    def __init__(self, left_columns: Sequence[str], right_columns: Sequence[str]) -> None:
        self.free_columns = list(left_columns), list(right_columns)
        self.groups: list[tuple[list[str], list[str]]] = []

    def are_free(self, left_column: str, right_column: str) -> tuple[bool, bool]:
        return left_column in self.free_columns[0], right_column in self.free_columns[1]

    def add_pair(self, left_column: str, right_column: str) -> None:
        """Align two columns. If one is already in a group, the other joins that group."""
        group = next((g for g in self.groups if left_column in g[0] or right_column in g[1]), None)
        if group is None:
            self.groups.append(group := ([], []))
        for side, column in enumerate((left_column, right_column)):
            if column in self.free_columns[side]:
                self.free_columns[side].remove(column)
                group[side].append(column)

    def add_pairs_by_key(self, left_keys: Mapping[str, str], right_keys: Mapping[str, str]) -> None:
        for left_column, left_key in left_keys.items():
            for right_column, right_key in right_keys.items():
                if left_key == right_key != "" and all(self.are_free(left_column, right_column)):
                    self.add_pair(left_column, right_column)


def _get_synonym_key(column: str) -> str:
    name = normalize_name(column)
    return next((synonyms[0] for synonyms in SYNONYMS if name in synonyms), "")


def _align_by_content(
    groups: _ColumnGroups,
    agreements: Mapping[tuple[str, str], float],
    types: Sequence[Mapping[str, FieldType]],
) -> None:
    ranked = sorted(agreements, key=lambda columns: -agreements[columns])
    for left_column, right_column in ranked:
        field_types = {types[0][left_column], types[1][right_column]}
        # A code that occurs in the other side's title is searched there, and stays a code.
        is_code_in_words = bool(field_types & {*_CODE_TYPES} and field_types & {*_WORD_TYPES})
        if (
            agreements[left_column, right_column] >= MIN_AGREEMENT
            and all(groups.are_free(left_column, right_column))
            and not is_code_in_words
        ):
            groups.add_pair(left_column, right_column)
    # One side may split a field, such as a name into given name and family name.
    for left_column, right_column in ranked:
        if (
            agreements[left_column, right_column] >= MIN_PART_AGREEMENT
            and sum(groups.are_free(left_column, right_column)) == 1
            and types[0][left_column] == types[1][right_column] == FieldType.NAME
        ):
            groups.add_pair(left_column, right_column)


def _align_by_type(
    groups: _ColumnGroups,
    tables: tuple[pl.DataFrame, pl.DataFrame],
    types: Sequence[Mapping[str, FieldType]],
) -> None:
    """Align the columns that best name each side's rows, if nothing else has aligned them."""
    has_words = any(types[0][lefts[0]] in _WORD_TYPES for lefts, _ in groups.groups)
    candidates = [table.columns for table in tables] if has_words else groups.free_columns
    left_column, right_column = (
        max(columns, key=lambda c: _rank_as_title(table[c], side_types[c]), default=None)
        for columns, table, side_types in zip(candidates, tables, types, strict=True)
    )
    if left_column is None or right_column is None:
        return
    are_words = {types[0][left_column], types[1][right_column]} <= {*_WORD_TYPES}
    if all(groups.are_free(left_column, right_column)) and (are_words or not groups.groups):
        groups.add_pair(left_column, right_column)


def _merge_types(left_type: FieldType, right_type: FieldType) -> FieldType:
    """Return the type that can compare the values of both columns."""
    precedence = (
        FieldType.IDENTIFIER, FieldType.PAGES, FieldType.PEOPLE, FieldType.TEXT, FieldType.NAME,
        FieldType.CODE, FieldType.NUMBER, FieldType.DATE,
    )  # fmt: skip
    return min(left_type, right_type, key=precedence.index)


def _rank_as_title(values: pl.Series, field_type: FieldType) -> tuple[bool, bool, bool, float]:
    """Return a sort key that is highest for the column that best names the rows."""
    distinct_share = values.drop_nulls().n_unique() / len(values)
    mean_length = float(values.str.len_chars().sum()) / values.count()
    is_informative = distinct_share > 0.2  # "Mr" and "Dr" are titles too.
    return (
        is_informative and normalize_name(values.name) in (*TITLE_NAMES, *FAMILY_NAMES),
        is_informative and field_type == FieldType.NAME,
        is_informative and field_type in (*_WORD_TYPES, FieldType.CODE),
        distinct_share * min(mean_length, 40) ** 0.5,
    )


def _select_title_fields(
    fields: Sequence[Field], left: pl.DataFrame, right: pl.DataFrame
) -> list[Field]:
    def find_field(names: Sequence[str]) -> Field | None:
        return next(
            (
                field
                for field in fields
                if {*map(normalize_name, (*field.left_columns, *field.right_columns))} & {*names}
            ),
            None,
        )

    family_name = find_field(FAMILY_NAMES) or find_field(("nom", "name"))
    if (given_name := find_field(GIVEN_NAMES)) and family_name:
        return list(dict.fromkeys([given_name, family_name]))
    ranks = {
        field: max(
            _rank_as_title(left[field.left_columns[0]], field.type),
            _rank_as_title(right[field.right_columns[0]], field.type),
        )
        for field in fields
    }
    titles = sorted(fields, key=ranks.__getitem__, reverse=True)[:1]
    # A table of several kinds of record may name some in one column and the rest in another.
    for field in fields:
        is_filled = left[field.name].is_not_null()
        overlap = left[titles[0].name].filter(is_filled).count() / left[field.name].count()
        is_distinct = left[field.name].n_unique() > is_filled.sum() / 2
        if field.type == FieldType.NAME and is_distinct and overlap < MAX_FALLBACK_OVERLAP:
            titles.append(field)
    return titles
