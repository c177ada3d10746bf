"""`voisin match`."""

from pathlib import Path
from typing import Any, Literal

from voisin.api import match as api
from voisin.cli.options import forward_options
from voisin.cli.output import OutputConfig
from voisin.cli.small_inputs import interpret_small_inputs


@forward_options(
    api.match,
    assign=Literal["optimal", "four-phase", "nearest"],
    closed=bool,
    min_confidence=float,
    known=Path,
    same=list[str],
    field=list[str],
    explain=bool,
    candidates=int,
    with_text=bool,
)
def match(
    left: Path, right: Path, /, *, output: OutputConfig = OutputConfig(), **options: Any
) -> None:
    """Pair two collections' texts or records one to one, with a confidence for each pair.

    Example: `voisin match abstracts.xlsx papers/ -o pairs.csv`

    `-o review.html` writes a page on which to check the pairs, whose decisions come back through
    `--known`. `--measure consensus` puts three measures to a vote.

    Parameters
    ----------
    left
        A file, a directory, or - for stdin.
    right
        The texts among which to find the partners.
    """
    output.check_path(left, right, options.get("known"), extra_suffixes=(".html",))
    review_path = output.get_path_with_suffix(".html")
    with interpret_small_inputs([left, right], options, relative_cost=4):
        table = api.match(left, right, review=review_path, **options)
    if review_path is None:
        output.emit_table(table)
