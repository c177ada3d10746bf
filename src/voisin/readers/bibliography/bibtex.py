"""Parse BibTeX and BibLaTeX."""

import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from bibtexparser import model
from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares import names

from voisin.core.errors import VoisinError
from voisin.readers import limits
from voisin.readers.bibliography.reference import Reference, TagMap, map_tags, normalize_fields
from voisin.readers.bibliography.types import get_csl_type
from voisin.readers.files import InputFile
from voisin.text.latex import decode_latex

# Syntax errors are raised as VoisinError, so the library's own warnings would be duplicates.
logging.getLogger("bibtexparser").addHandler(logging.NullHandler())

_TAGS: TagMap = {
    "title": ("title",), "authors": ("author",), "year": ("year", "date"),
    "journal": ("journal", "journaltitle", "booktitle"), "volume": ("volume",),
    "issue": ("number", "issue"), "pages": ("pages", "art_number", "article-number", "eid"),
    "doi": ("doi",), "pmid": ("pmid", "pubmed_id"), "issn": ("issn",), "isbn": ("isbn",),
    "publisher": ("publisher", "school", "institution", "organization"), "edition": ("edition",),
    "editors": ("editor",), "language": ("language", "langid"), "url": ("url",),
    "keywords": ("keywords", "author_keywords"), "abstract": ("abstract",), "series": ("series",),
    "place": ("address", "location"), "notes": ("note", "annote", "annotation"),
}  # fmt: skip
_INHERITED_FIELDS = ("year", "volume", "publisher", "editors", "isbn", "series", "place")
_DELIMITER = re.compile(r'(?<!\\)[{}"#]')


def parse_bibtex(file: InputFile) -> Iterator[Reference]:
    """Yield the entries of a BibTeX file, with @string macros and `crossref` resolved."""
    blocks = list(_parse_blocks(file))
    definitions = "\n".join(
        block.raw or "" for block in blocks if isinstance(block, model.String | model.Preamble)
    )
    macros = _MacroTable(file)
    entries: list[tuple[Reference, str]] = []
    for block in blocks:
        if isinstance(block, model.String):
            macros.values[block.key.lower()] = macros.expand_value(block.value)
        elif isinstance(block, model.Entry):
            tags: dict[str, list[str]] = {}
            for field in block.fields:
                tags.setdefault(field.key.lower(), []).append(macros.expand_value(field.value))
            reference = Reference(
                _convert_fields(block, tags), ".bib", block.raw or "", definitions
            )
            entries.append((reference, tags.get("crossref", [""])[0].lower()))
    references_by_key = {entry.fields.get("id", "").lower(): entry for entry, _ in entries}
    for reference, parent_key in entries:
        parent = references_by_key.get(parent_key) if parent_key else None
        yield _inherit_fields(reference, parent) if parent else reference


def _parse_blocks(file: InputFile) -> Iterator[Any]:
    text = re.sub(r"\r+\n|\r", "\n", file.text)
    # Entries and fields that are commented out. bibtexparser would read them.
    text = re.sub(r"(?m)^[ \t]*%[% \t]*(?:@\w+[ \t]*[{(]|[\w-]+[ \t]*=).*", "", text)
    for block in parse_string(text, parse_stack=[]).blocks:
        # Scopus repeats both entry keys and field names, which is harmless here.
        while isinstance(block, model.DuplicateBlockKeyBlock | model.DuplicateFieldKeyBlock):
            block = block.ignore_error_block  # type: ignore[assignment]
        if isinstance(block, model.ParsingFailedBlock):
            raise VoisinError(
                f"{file.name}, line {(block.start_line or 0) + 1}: the entry is not valid BibTeX. "
                "Check its braces, quotes and commas."
            )
        yield block


class _MacroTable:
    """The @string macros of a file. Their total expansion is limited, like decompression."""

    def __init__(self, file: InputFile) -> None:
        self.values: dict[str, str] = {}
        self._file = file
        self._expanded_size = 0

    def expand_value(self, value: str) -> str:
        """Return `value` without its delimiters, with macros and `#` concatenation evaluated."""
        parts = []
        for operand in _split_operands(value):
            if operand.startswith(("{", '"')):
                parts.append(operand[1:-1])
            else:
                parts.append(self.values.get(operand.lower(), operand))
                self._expanded_size += len(parts[-1])
                limits.check_expansion(self._file.name, len(self._file.data), self._expanded_size)
        return "".join(parts)


def _split_operands(value: str) -> list[str]:
    """Split `value` at each # that is outside braces and quotes."""
    operands, start, depth, is_quoted = [], 0, 0, False
    for match in _DELIMITER.finditer(value) if "#" in value else ():
        depth += (match[0] == "{") - (match[0] == "}")
        is_quoted ^= match[0] == '"' and not depth
        if match[0] == "#" and not depth and not is_quoted:
            operands.append(value[start : match.start()].strip())
            start = match.end()
    return [*operands, value[start:].strip()]


def _convert_fields(entry: Any, tags: Mapping[str, list[str]]) -> dict[str, str]:
    values = {"id": [entry.key], "type": [get_csl_type(entry.entry_type)]}
    for field, (value, *_) in map_tags(tags, _TAGS).items():
        if field in ("authors", "editors"):
            people = names.split_multiple_persons_names(" ".join(value.split()))
            values[field] = [_format_name(name) for name in people if name != "others"]
        elif field in ("doi", "url"):
            values[field] = [re.sub(r"\\url\b|[\\{}]", "", value)]
        elif field == "keywords":
            values[field] = decode_latex(value).split(";" if ";" in value else ",")
        else:
            values[field] = [decode_latex(value)]
    if "title" in values and tags.get("subtitle"):
        values["title"][0] += ": " + decode_latex(tags["subtitle"][0])
    return normalize_fields(values)


def _format_name(name: str) -> str:
    """Return "Last, First", the order of the other formats."""
    if "," not in name:
        name = names.parse_single_name_into_parts(name, strict=False).merge_last_name_first
    return decode_latex(name)


def _inherit_fields(reference: Reference, parent: Reference) -> Reference:
    inherited = {
        field: parent.fields[field] for field in _INHERITED_FIELDS if field in parent.fields
    }
    if container_title := parent.fields.get("journal") or parent.fields.get("title"):
        inherited["journal"] = container_title
    return replace(reference, fields=inherited | reference.fields, parent=parent)
