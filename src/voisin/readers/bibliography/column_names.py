"""The names that databases and reference managers give to the columns of a CSV export."""

import re
from collections.abc import Sequence

from voisin.readers.bibliography.reference import CONVERSION_FIELDS, TABLE_FIELDS
from voisin.readers.tables.columns import normalize_name

# Normalized names, most preferred first, from Scopus, PubMed, Web of Science, Zotero and Embase.
_SYNONYMS = {
    "type": "itemtype entrytype referencetype",
    "title": "articletitle documenttitle primarytitle ti titre titulo titel",
    "authors": "author authorfullnames authornames af au auteurs auteur autores",
    "year": "publicationyear pubyear py annee ano jahr date",
    "journal": "sourcetitle publicationtitle journalbook journaltitle containertitle so booktitle "
    "venue revue revista",
    "volume": "vol vl",
    "issue": "number is",
    "pages": "page pagestart startpage firstpage bp",
    "last_page": "pageend endpage lastpage ep",
    "doi": "di",
    "pmid": "pubmedid pm",
    "editors": "editor",
    "url": "link",
    "keywords": "authorkeywords manualtags",
    "abstract": "abstractnote ab resume resumen",
}
# Columns that describe a record and not its subject, so that their words say nothing about it.
_METADATA_FIELDS = frozenset(
    "type language volume issue pages last_page edition year doi pmid issn isbn url".split()  # noqa: SIM905
)
_METADATA_NAME = re.compile(
    r"(document|publication|item|record|material)type$|^typede|^(language|langue|idioma|sprache)"
    r"|^(format|artno|articlenumber|publicationstage|openaccess|database|librarycatalog|fileattachments|linkattachments|eid"
    r"|pmcid|nihmsid|utuniquewosid|webofscience(index|record)|doilink|(access|create)?date.*)"
    r"|^publicationdate$"
)


def list_metadata_columns(column_names: Sequence[str]) -> set[str]:
    """Return the columns of a bibliography that hold no text to search. Other tables have none."""
    fields_by_column = map_columns_to_fields(column_names)
    fields = set(fields_by_column.values())
    if "title" not in fields or fields.isdisjoint(
        ("authors", "journal", "doi", "abstract", "year")
    ):
        return set()
    return {
        column
        for column in column_names
        if fields_by_column.get(column) in _METADATA_FIELDS
        or _METADATA_NAME.search(normalize_name(column))
        or (column == "Source" and "journal" in fields)  # Scopus writes its own name there.
    }


def map_columns_to_fields(column_names: Sequence[str]) -> dict[str, str]:
    """Map each column that holds a standard bibliographic field to the name of that field."""
    columns_by_name = {normalize_name(column): column for column in reversed(column_names)}
    fields_by_column = {}
    for field in (*TABLE_FIELDS, *CONVERSION_FIELDS, "last_page"):
        for name in (normalize_name(field), *_SYNONYMS.get(field, "").split()):
            if name in columns_by_name:
                fields_by_column[columns_by_name[name]] = field
                break
    return fields_by_column
