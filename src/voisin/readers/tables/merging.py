"""Read one or several table files, of any formats, as one Collection."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

lazy import polars as pl

from voisin.core.errors import VoisinError
from voisin.readers.bibliography.column_names import map_columns_to_fields
from voisin.readers.bibliography.reference import Reference
from voisin.readers.collection import Collection
from voisin.readers.config import ReadConfig
from voisin.readers.files import BIBLIOGRAPHY_FORMATS, InputFile
from voisin.readers.fork_safety import fork_safe
from voisin.readers.tables import columns
from voisin.readers.tables.conversion import build_file_collection
from voisin.readers.tables.reader import parse_table
lazy from voisin.readers.bibliography.reader import build_reference_table, parse_references


@fork_safe
def read_table_files(files: Sequence[InputFile], name: str, config: ReadConfig) -> Collection:
    """Concatenate the rows of `files`. With several files, add a column of file names."""
    tables: list[pl.DataFrame] = []
    references: list[Reference | None] = []
    for file in files:
        if file.format in BIBLIOGRAPHY_FORMATS:
            references += (file_references := parse_references(file))
            tables.append(build_reference_table(file_references))
        else:
            tables.append(parse_table(file, config.sheet, config.requested_columns))
            references += [None] * len(tables[-1])
    has_references = any(references)
    source_names = _list_source_names(files)
    if len(files) > 1:
        tables = _align_columns(tables, has_references, config)
        tables = _make_ids_unique(tables, source_names, has_references, config)
    table = pl.concat(tables, how="diagonal_relaxed")
    if has_references:
        config = _configure_for_references(table, config)
    collection, row_indices = build_file_collection(table, name, config)
    if has_references:
        collection = replace(collection, references=[references[i] for i in row_indices])
    if len(files) > 1:
        row_sources = [
            source
            for source, part in zip(source_names, tables, strict=True)
            for _ in range(len(part))
        ]
        collection = _add_source_column(collection, [row_sources[i] for i in row_indices])
    return collection


def _list_source_names(files: Sequence[InputFile]) -> list[str]:
    """Return each file's base name, with as few parent directories as make all names distinct."""
    path_parts = [PurePath(file.name).parts for file in files]
    for part_count in range(1, max(map(len, path_parts)) + 1):
        names = [PurePath(*parts[-part_count:]).as_posix() for parts in path_parts]
        if len(set(names)) == len(names):
            return names
    repeated_name = next(name for name in names if names.count(name) > 1)
    raise VoisinError(f"{repeated_name} is listed twice. Pass each file once.")


def _align_columns(
    tables: list[pl.DataFrame], has_references: bool, config: ReadConfig
) -> list[pl.DataFrame]:
    """Rename the columns so that those with the same meaning have the same name."""
    if len({frozenset(table.columns) for table in tables}) == 1:
        return tables
    has_exports = all(
        {"title", "authors"} <= {*map_columns_to_fields(t.columns).values()} for t in tables
    )
    if has_references or has_exports:
        tables = [_standardize_export(table, config) for table in tables]
    spellings: dict[str, str] = {}
    aligned_tables = []
    for table in tables:
        new_names: dict[str, str] = {}
        for column in table.columns:
            key = columns.normalize_name(column) or column
            spelling = spellings.setdefault("text" if key in columns.TEXT_NAMES else key, column)
            if spelling not in table.columns and spelling not in new_names.values():
                new_names[column] = spelling
        aligned_tables.append(table.rename(new_names))
    return aligned_tables


def _standardize_export(table: pl.DataFrame, config: ReadConfig) -> pl.DataFrame:
    """Give standard names to the bibliographic columns of `table` that `config` does not name."""
    requested_names = set(map(columns.normalize_name, config.requested_columns))
    table = table.rename(
        {
            column: field
            for column, field in map_columns_to_fields(table.columns).items()
            if columns.normalize_name(column) not in requested_names and field not in table.columns
        }
    )
    if {"pages", "last_page"} <= set(table.columns):
        page_range = pl.concat_str("pages", "last_page", separator="-")
        table = table.with_columns(pages=pl.coalesce(page_range, "pages")).drop("last_page")
    number = columns.match_column(table, "artno", "articlenumber")
    if number and "pages" in table.columns:  # Other formats give it as the first page.
        table = table.with_columns(pages=pl.coalesce("pages", number)).drop(number)
    return table


def _make_ids_unique(
    tables: list[pl.DataFrame], source_names: list[str], has_references: bool, config: ReadConfig
) -> list[pl.DataFrame]:
    """If ids collide between files, or a file has none, replace each id with "FILE#ID".

    In a file without ids, ID is the row number from 1.
    """
    id_names = (config.id_column,) if config.id_column else columns.ID_NAMES
    id_column = next(filter(None, (columns.match_column(t, *id_names) for t in tables)), None)
    if id_column is None and has_references and not config.id_column:
        id_column = "id"
    if id_column is None:
        return tables
    if all(id_column in table.columns for table in tables):
        ids = pl.concat(
            [
                columns.cast_to_text(t[id_column], name).unique()
                for t, name in zip(tables, source_names, strict=True)
            ]
        )
        if not config.unique_ids or ids.drop_nulls().is_unique().all():
            return tables
    prefixed_tables = []
    for table, source_name in zip(tables, source_names, strict=True):
        local_id = (
            pl.col(id_column) if id_column in table.columns else pl.int_range(1, pl.len() + 1)
        )
        new_id = pl.concat_str(pl.lit(f"{source_name}#"), local_id).alias(id_column)
        prefixed_tables.append(table.select(new_id, pl.exclude(id_column)))
    return prefixed_tables


def _configure_for_references(table: pl.DataFrame, config: ReadConfig) -> ReadConfig:
    """Never infer an id from a DOI or a URL. A job that needs texts gets titles and abstracts."""
    id_column = config.id_column or columns.match_column(table, "id")
    config = replace(config, id_column=id_column, infer_id=False)
    if config.text_columns or (config.records and config.split in (None, "none")):
        return config
    return replace(config, text_column=[c for c in ("title", "abstract") if c in table.columns])


def _add_source_column(collection: Collection, row_sources: list[str]) -> Collection:
    table = collection.to_table()
    source_column = "source"
    while columns.match_column(table, source_column):  # Scopus exports have a "Source" column.
        source_column += "_file"
    table = table.with_columns(pl.Series(source_column, row_sources, pl.String))
    return replace(collection, table=table, source_column=source_column)
