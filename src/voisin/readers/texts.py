"""The entry point of the readers: convert any supported source to a Collection."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

lazy import polars as pl

from voisin.core.errors import VoisinError
from voisin.core.notices import log_notice
from voisin.readers import limits
from voisin.readers.collection import Collection
from voisin.readers.config import ReadConfig
from voisin.readers.files import (
    BIBLIOGRAPHY_FORMATS,
    COMPRESSED_FORMATS,
    DOCUMENT_FORMATS,
    FORMAT_ALIASES,
    MARKDOWN_FORMATS,
    TABLE_FORMATS,
    InputFile,
    get_format_extension,
    load_file,
)
from voisin.readers.splitting import find_source_lines, split_collection, split_text
from voisin.readers.tables.columns import format_names
from voisin.readers.tables.conversion import build_collection, check_ids
from voisin.readers.values import to_polars_table, to_python_list, to_strings
lazy from voisin.readers.documents.directories import list_documents, path_to_id, read_documents
lazy from voisin.readers.documents.reader import extract_document_text
lazy from voisin.readers.tables.json_records import build_table_from_records
lazy from voisin.readers.tables.merging import read_table_files
lazy from voisin.readers.tables.reader import is_table

type Texts = Iterable[Any] | os.PathLike[str] | Collection | pl.DataFrame

DEFAULT_READ_CONFIG = ReadConfig()
_FILE_EXTENSIONS = (
    *TABLE_FORMATS,
    *DOCUMENT_FORMATS,
    *MARKDOWN_FORMATS,
    *COMPRESSED_FORMATS,
    *FORMAT_ALIASES,
    ".txt",
)
_PATH_PATTERN = re.compile(r"\w[/\\]|[./\\]\w")


def read_texts(
    source: Texts,
    name: str,
    config: ReadConfig = DEFAULT_READ_CONFIG,
    *,
    default_split: str = "lines",
    lang: str | None = None,
    unique_ids: bool = True,
) -> Collection:
    """Read a sequence, mapping, column, table, path or list of paths.

    `name` identifies an in-memory source in messages. `default_split` applies to a single text
    file if `config.split` is None. `lang` is used for sentence splitting.
    """
    if isinstance(source, Collection):
        return source
    config = config if unique_ids else replace(config, unique_ids=False)
    if isinstance(source, os.PathLike):
        return _read_paths([Path(source)], name, config, default_split, lang)
    if (table := to_polars_table(source)) is not None:
        collection = build_collection(table, name, config)
    elif isinstance(source, Mapping):
        ids = to_python_list(source.keys())
        check_ids(ids, name)
        collection = Collection(name=name, texts=to_strings(source.values(), name), ids=ids)
    else:
        items = _list_items(source, name)
        if items and all(isinstance(item, PurePath) for item in items):
            return _read_paths(list(map(Path, items)), name, config, default_split, lang)
        if items and isinstance(items[0], Mapping):
            collection = build_collection(build_table_from_records(items, name), name, config)
        else:
            collection = Collection(name=name, texts=to_strings(items, name), ids=range(len(items)))
    return _apply_split(collection, config, lang)


def looks_like_path(text: str) -> bool:
    """Return whether `text` is more likely a file path than a text to score."""
    if len(text) > 1_000 or "\n" in text:
        return False
    if text.lower().endswith(_FILE_EXTENSIONS) and (" " not in text or os.path.isfile(text)):  # noqa: PTH113
        return True
    # A single word is not a path, even if a directory has that name.
    return bool(_PATH_PATTERN.search(text)) and os.path.exists(text)  # noqa: PTH110


def _list_items(source: object, name: str) -> list[Any]:
    """Convert a one-dimensional iterable to a list. Reject sources that are likely mistakes."""
    if isinstance(source, str):
        if looks_like_path(source) or os.path.isdir(source):  # noqa: PTH112
            raise VoisinError(
                f"{name} is the string {source!r}, and a file name is never scored as a text. "
                f"To read the file, pass Path({source!r})."
            )
        raise VoisinError(f"{name} is one string. Pass a list of texts, or a Path to read.")
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise VoisinError(
            f"{name} is {type(source).__name__}. Pass a list, a mapping, a DataFrame or a Path."
        )
    if isinstance(source, set | frozenset):
        raise VoisinError(f"{name} is a set, so its items have no stable indices. Pass a list.")
    shape: tuple[int, ...] = getattr(source, "shape", (0,))
    if len(shape) == 2 and shape[1] == 1:
        return [row[0] for row in to_python_list(source)]
    if len(shape) != 1:
        raise VoisinError(f"{name} has the shape {shape}. Pass one column of texts.")
    items = to_python_list(source)
    if items and all(map(_is_existing_file_name, items)):
        raise VoisinError(
            f"{name} lists files, such as {items[0]!r}, and a file name is never scored as a "
            "text. To read the files, pass each as a Path; to score the names, pass a mapping."
        )
    return items


def _is_existing_file_name(item: object) -> bool:
    return isinstance(item, str) and looks_like_path(item) and os.path.isfile(item)  # noqa: PTH113


def _apply_split(collection: Collection, config: ReadConfig, lang: str | None) -> Collection:
    if config.split in (None, "none"):
        return collection
    return split_collection(collection, config.split, lang)


def _read_paths(
    paths: list[Path], name: str, config: ReadConfig, default_split: str, lang: str | None
) -> Collection:
    if len(paths) == 1 and not paths[0].is_dir():
        file = load_file(paths[0])
        if not is_table(file, config.requested_columns):
            return _read_single_document(file, config, default_split, lang)
        collection = read_table_files([file], file.name, config)
    elif all(map(_is_table_path, paths)):
        collection = read_table_files(list(map(load_file, paths)), name, config)
    else:
        is_directory = len(paths) == 1
        name = str(paths[0]) if is_directory else name
        paths_by_id = list_documents(paths[0]) if is_directory else _expand_directories(paths)
        file_paths = paths_by_id.values()
        if all(map(_is_table_path, file_paths)) and any(map(_is_bibliography_path, file_paths)):
            files = [load_file(path, file_id) for file_id, path in paths_by_id.items()]
            collection = read_table_files(files, name, config)
        else:
            collection = read_documents(paths_by_id, name, config.verbatim)
    collection = _apply_split(collection, config, lang)
    _log_summary(collection, collection.name if len(paths) == 1 else f"{len(paths):,} paths")
    return collection


def _is_table_path(path: Path) -> bool:
    has_table_extension = get_format_extension(path) in TABLE_FORMATS
    return not path.is_dir() and (has_table_extension or _is_bibliography_path(path))


def _is_bibliography_path(path: Path) -> bool:
    """Return whether `path` is a bibliography. Databases often name their exports .txt."""
    try:
        is_loadable = path.is_file() and path.stat().st_size <= limits.MAX_DOCUMENT_BYTES
        return is_loadable and load_file(path).format in BIBLIOGRAPHY_FORMATS
    except VoisinError:  # `read_documents` reports it in a note.
        return False


def _expand_directories(paths: list[Path]) -> dict[str, Path]:
    """Map document ids to paths, replacing each directory with its documents."""
    paths_by_id: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            load_file(path)  # Raises: a missing file is an error, a corrupt one only gets a note.
        document_paths = list_documents(path).values() if path.is_dir() else [path]
        paths_by_id |= {
            path_to_id(document_path): document_path for document_path in document_paths
        }
    return paths_by_id


def _read_single_document(
    file: InputFile, config: ReadConfig, default_split: str, lang: str | None
) -> Collection:
    text = extract_document_text(file, verbatim=config.verbatim)
    split = config.split or ("none" if file.format in DOCUMENT_FORMATS else default_split)
    if split == "none":
        limits.check_text_length(file.name, len(text))
        log_notice(f"Read {file.name} as one text. --split divides it into several.")
        return Collection(name=file.name, texts=[text], ids=[PurePath(file.name).name])
    texts = to_strings(split_text(text, split, lang), file.name)
    hint = "" if config.split else " --split changes that."
    log_notice(
        f"Read {_format_text_count(len(texts))} from {file.name}, one per {split[:-1]}.{hint}"
    )
    has_source_lines = config.verbatim and split == "lines" and file.format not in DOCUMENT_FORMATS
    source_lines = find_source_lines(file.text, texts) if has_source_lines else None
    return Collection(name=file.name, texts=texts, ids=range(len(texts)), source_lines=source_lines)


def _log_summary(collection: Collection, source: str) -> None:
    details = []
    if collection.table is not None:
        id_column = collection.id_column
        details.append(f"text in {format_names(collection.text_columns)}")
        details.append(f'ids in "{id_column}"' if id_column else "numbered from 0")
    if unreadable_count := sum(map(bool, collection.notes or ())):
        details.append(f"{unreadable_count:,} unreadable")
    if (empty_count := collection.texts.count("") - unreadable_count) > 0:
        details.append(
            f'{empty_count:,} empty, such as "{collection.ids[collection.texts.index("")]}"'
        )
    suffix = f" ({', '.join(details)})" if details else ""
    log_notice(f"Read {_format_text_count(len(collection))} from {source}{suffix}.")


def _format_text_count(count: int) -> str:
    return f"{count:,} text{'s' * (count != 1)}"
