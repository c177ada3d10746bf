"""`voisin dedupe`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from voisin.api import dedupe as api
from voisin.cli.options import forward_options
from voisin.cli.output import IN_OUTPUT_GROUP, STANDARD_STREAM, OutputConfig
from voisin.cli.small_inputs import interpret_small_inputs
from voisin.core.errors import VoisinError


@forward_options(
    api.dedupe,
    threshold=float,
    min_confidence=float,
    known=Path,
    same=list[str],
    against=Path,
    loose=bool,
    keep=Literal["first", "most-complete"],
    explain=bool,
    kept=Annotated[Path, IN_OUTPUT_GROUP],
)
def dedupe(texts: list[Path], /, *, output: OutputConfig = OutputConfig(), **options: Any) -> None:
    """Drop the rows that certainly repeat an earlier row, and flag those that may.

    Example: `voisin dedupe reviews.csv --kept unique.csv -o groups.xlsx`

    `-o review.html` writes a page on which to review the result. Pass its export as `--known`.

    Parameters
    ----------
    texts
        Files, directories, or - for stdin.
    """
    against, kept = options.get("against"), options.get("kept")
    output.check_path(texts, against, options.get("known"), extra_suffixes=(".html",))
    if kept is not None and kept.resolve() == (output.out or STANDARD_STREAM).resolve():
        raise VoisinError(f"--kept and -o would both write to {kept}. Name two files.")
    if against == STANDARD_STREAM and against in texts:
        raise VoisinError("Stdin can hold the texts or --against, but not both.")
    review_path = output.get_path_with_suffix(".html")
    with interpret_small_inputs([*texts, *filter(None, [against])], options, relative_cost=3):
        table = api.dedupe(texts, review=review_path, separator=output.separator, **options)
    if review_path is None:
        output.emit_table(table)
