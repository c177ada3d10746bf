"""Commands on a few pages of text skip Numba, whose first compilation takes seconds."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any
lazy import zipfile

from voisin.core.kernels import interpret_if_small

# The size of such a file bounds the length of its texts.
_UNCOMPRESSED_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".md", ".json", ".jsonl", ".html", ".xml"),
    *(".ris", ".bib", ".nbib", ".enw", ".ciw"),
)
_OFFICE_TEXT_MEMBER = re.compile(r"xl/(worksheets/[^/]+|sharedStrings)\.xml|word/document\.xml")


def interpret_small_inputs(
    inputs: Iterable[Path | str], options: Mapping[str, Any], relative_cost: float = 1
) -> AbstractContextManager[None]:
    """Interpret kernels if the files and strings in `inputs` are small, under the default model.

    `relative_cost` is the job's interpreted time per character, where that of `compare` is 1.
    """
    is_default = options.get("model") is None and options.get("measure") in (None, "default")
    size = sum(map(estimate_size, inputs)) if is_default else math.inf
    return interpret_if_small(relative_cost * size)


def estimate_size(source: Path | str) -> float:
    """Return an upper bound on the characters of a string or a file, or infinity."""
    if isinstance(source, str):
        return len(source)
    suffix = source.suffix.lower() if source.is_file() else None
    if suffix in _UNCOMPRESSED_SUFFIXES:
        return source.stat().st_size
    if suffix in (".xlsx", ".docx"):
        # The reader reports a damaged file.
        with suppress(Exception), zipfile.ZipFile(source) as archive:
            members = (m for m in archive.infolist() if _OFFICE_TEXT_MEMBER.fullmatch(m.filename))
            return sum(member.file_size for member in members) or math.inf
    return math.inf
