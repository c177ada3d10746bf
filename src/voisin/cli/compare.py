"""`voisin compare`."""

import math
import sys
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
lazy import polars as pl
lazy from rich.console import Console

from voisin.api import compare as api
from voisin.cli.options import forward_options, get_help_group
from voisin.cli.output import OutputConfig
from voisin.core.errors import VoisinError
from voisin.core.notices import log_notice
lazy from voisin.api.explain import explain as explain_texts
lazy from voisin.core.kernels import interpret_if_small
lazy from voisin.readers.pairs import read_pairs
lazy from voisin.readers.texts import looks_like_path

_IN_READING_GROUP = Parameter(group=get_help_group("Reading"))


@forward_options(api.compare)
def compare(
    a: str | None = None,
    b: str | None = None,
    /,
    *,
    pairs: Path | None = None,
    explain: bool = False,
    files: bool = False,
    text: bool = False,
    text_column: Annotated[list[str] | None, _IN_READING_GROUP] = None,
    sheet: Annotated[str | None, _IN_READING_GROUP] = None,
    output: OutputConfig = OutputConfig(),
    **options: Any,
) -> None:
    """Score how close two texts are, from 0 to 1, or each pair in a file.

    Example: `voisin compare "The shop is open" "The store is now open" --explain`

    Parameters
    ----------
    a
        The first text.
    b
        The second text.
    pairs
        A table with two columns of texts, which gets a score column. - reads stdin.
    explain
        Show the aligned words and each one's share of the score.
    files
        A and B name documents.
    text
        A and B are texts, even if they look like the names of files.
    text_column
        With --pairs, the two columns of texts: give it twice.
    sheet
        With --pairs, a workbook's sheet.
    """
    if pairs is not None:
        if a is not None or explain:
            raise VoisinError("--pairs cannot go with two texts or with --explain.")
        output.check_path(pairs)
        output.emit_table(_score_pair_file(pairs, text_column, sheet, options))
        return
    if a is None or b is None:
        raise VoisinError('Give two texts, as in voisin compare "a cat" "a dog", or --pairs FILE.')
    texts = _resolve_texts(a, b, files, text)
    output.check_path(*(texts if files else ()))
    with _interpret_short_texts(math.inf if files else len(a) + len(b), options):
        if explain:
            _print_explanation(texts, options, output)
        elif output.out is None:
            print(round(api.compare(*texts, **options), 6))
        else:
            score = api.compare(*texts, **options)
            output.emit_table(pl.DataFrame({"text1": [a], "text2": [b], "score": [score]}))


def _resolve_texts(a: str, b: str, files: bool, text: bool) -> tuple[str | Path, str | Path]:
    if files and text:
        raise VoisinError("--files and --text contradict each other. Give one.")
    if files:
        return Path(a), Path(b)
    for path_like in () if text else filter(looks_like_path, (a, b)):
        raise VoisinError(
            f"{path_like} looks like a file. Add --files to compare documents, "
            "or --text to score the names themselves."
        )
    return a, b


def _score_pair_file(
    path: Path, text_column: list[str] | None, sheet: str | None, options: dict[str, Any]
) -> pl.DataFrame:
    pairs = read_pairs(path, text_column=text_column, sheet=sheet)
    table, name = pairs.table, "score"
    if name in table.columns:
        while name in table.columns:
            name = f"input_{name}"
        table = table.rename({"score": name})
        log_notice(f'{pairs.name} already has a "score" column, which is kept as "{name}".')
    with _interpret_short_texts(sum(map(len, chain(pairs.text1, pairs.text2))), options):
        return table.with_columns(score=pl.Series(api.compare(pairs.text1, pairs.text2, **options)))


def _interpret_short_texts(
    character_count: float, options: dict[str, Any]
) -> AbstractContextManager[None]:
    is_default = options.get("measure", "default") == "default"  # Others read far more than texts.
    return interpret_if_small(character_count if is_default else math.inf)


def _print_explanation(
    texts: tuple[str | Path, str | Path], options: dict[str, Any], output: OutputConfig
) -> None:
    explanation = explain_texts(*texts, **options)
    if output.out is None and sys.stdout.isatty():
        Console().print(explanation)
    else:
        log_notice(f"Score: {explanation.score:.3f}.")
        output.emit_table(explanation.table)
