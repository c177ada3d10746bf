"""The classifier of tables of bibliographic references."""

import re
from collections.abc import Sequence
from itertools import combinations
from typing import Self

lazy import polars as pl

from voisin.dedupe.confidence import MIN_FLAG_CONFIDENCE
from voisin.readers.bibliography.column_names import map_columns_to_fields
from voisin.readers.tables.columns import normalize_name
from voisin.records.comparison import RecordComparison
from voisin.records.reference_comparison import compare_references
from voisin.records.references import (
    ARTICLE_FIELDS,
    COMPARED_FIELDS,
    parse_references,
    select_reference_fields,
)

# The issue column is ignored if most of at least this many certain duplicates disagree on it.
MIN_PAIRS_TO_IGNORE_ISSUE = 20
# The normalized names of columns that say where a record came from.
_PROVENANCE_NAME = re.compile(
    r"source|database|^db|origin|provider|catalog|search|query|file|accession|record|id$|key$|^ut$"
    r"|url|link|cit(ed|ation)|date|added|modified|import|export|unnamed"
)


class ReferenceClassifier:
    """Implements `RecordClassifier`. `table` has a string column for each standard field."""

    def __init__(
        self, table: pl.DataFrame, column_names: dict[str, str], user_columns: pl.DataFrame
    ) -> None:
        self.column_names = column_names
        self.values = table.to_dict(as_series=False)
        self.user_values = user_columns.to_dict(as_series=False)
        self.row_hashes = table.hash_rows().to_list()
        self.references = parse_references(table)
        if self._is_issue_unreliable():
            del self.values["issue"]
            self.references = [reference._replace(issue=None) for reference in self.references]

    @classmethod
    def from_tables(cls, tables: Sequence[pl.DataFrame], is_bibliography: bool) -> Self | None:
        """Return the classifier of the concatenated `tables`, or None if they are no references."""
        parts, user_parts, column_names = [], [], dict[str, str]()
        for table in tables:
            fields_by_column = map_columns_to_fields(table.columns)
            columns = {f: c for c, f in fields_by_column.items() if f in COMPARED_FIELDS}
            parts.append(select_reference_fields(table))
            column_names |= columns
            user_parts.append(_select_user_columns(table, fields_by_column))
            if "title" not in columns:
                return None
        if not is_bibliography and ARTICLE_FIELDS.isdisjoint(column_names):
            return None
        return cls(
            pl.concat(parts, how="diagonal"), column_names, pl.concat(user_parts, how="diagonal")
        )

    def describe_fields(self) -> str:
        names = ", ".join(self.column_names[field] for field in self.values)
        description = f"Compared as bibliographic references, by {names}."
        if "issue" in self.column_names.keys() - self.values.keys():
            description += f" Ignored, as duplicates differ in it: {self.column_names['issue']}."
        return description

    @property
    def retrieval_texts(self) -> list[str]:
        return [
            " ".join((*r.title.words, *r.surnames[:3], r.doi or "", r.pmid or ""))
            + (f" v{r.volume}p{r.first_page:.0f}" if r.first_page else "")
            for r in self.references
        ]

    @property
    def exact_keys(self) -> list[Sequence[object]]:
        references = self.references
        return [
            [reference.doi for reference in references],
            [reference.pmid for reference in references],
            [r.first_page and (r.volume, r.first_page, r.surnames[:1]) for r in references],
            [(r.title.words, r.year) if r.title.words else None for r in references],
        ]

    def compare_rows(self, kept_row: int, row: int, /) -> RecordComparison:
        comparison = compare_references(self.references[kept_row], self.references[row])
        if self.row_hashes[kept_row] != self.row_hashes[row]:
            return comparison
        # A data extraction sheet repeats a reference verbatim, with a row for each outcome.
        conflicts = tuple(
            name
            for name, values in self.user_values.items()
            if values[row] not in (None, values[kept_row]) and values[kept_row] is not None
        )
        if not conflicts:
            return comparison
        return RecordComparison(MIN_FLAG_CONFIDENCE, comparison.contributions, conflicts)

    def describe_difference(self, kept_row: int, row: int, /) -> str | None:
        comparison = self.compare_rows(kept_row, row)
        fields = {*comparison.conflicts, *(f for f, w in comparison.contributions.items() if w < 0)}
        if self.references[kept_row].title != self.references[row].title:
            fields.add("title")
        descriptions = [
            f"{self.column_names.get(field, field)}: "
            f"{values[kept_row] or '∅'} → {values[row] or '∅'}"
            for field, values in (self.values | self.user_values).items()
            if field in fields
        ]
        if "type" in fields and "type" not in self.values:
            descriptions.append("one is a conference abstract")
        return "; ".join(descriptions) or None

    def _is_issue_unreliable(self) -> bool:
        """Some exports hold a record number under the name of the issue."""
        issues_by_article: dict[object, list[str]] = {}
        for r in self.references:
            if r.issue and r.has_page_range:
                key = r.title, r.year, r.volume, r.first_page
                issues_by_article.setdefault(key, []).append(r.issue)
        agreements = [
            left == right
            for issues in issues_by_article.values()
            for left, right in combinations(issues[:3], 2)
        ]
        return len(agreements) >= MIN_PAIRS_TO_IGNORE_ISSUE and 2 * sum(agreements) < len(
            agreements
        )


def _select_user_columns(table: pl.DataFrame, fields_by_column: dict[str, str]) -> pl.DataFrame:
    """Return the columns that are neither bibliographic nor about provenance."""
    placeholder = pl.Series("", [None] * len(table), pl.String)  # It keeps the row count.
    return pl.DataFrame(
        [placeholder]
        + [
            column
            for column in table
            if column.name not in fields_by_column
            and not _PROVENANCE_NAME.search(normalize_name(column.name))
        ]
    )
