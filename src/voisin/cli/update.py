"""`voisin update`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from voisin.api import update as api
from voisin.cli.options import forward_options, get_help_group
from voisin.cli.small_inputs import estimate_size
from voisin.core.kernels import INTERPRETED, MAX_INTERPRETED_CHARACTERS
from voisin.readers.articles import parse_source_argument
from voisin.storage.manifest import read_kind


@forward_options(
    api.update,
    remove=Path,
    allow_truncated=Annotated[bool, Parameter(group=get_help_group("Reading"))],
)
def update(
    model: str,
    /,
    *,
    add: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    **options: Any,
) -> None:
    """Add texts to a model or an index, or remove some.

    Example: `voisin update my-model --add new.jsonl --remove titles.txt`

    Parameters
    ----------
    model
        A model's name or directory, or an index's directory.
    remove
        A file of keys, one on each line.
    """
    sources = [parse_source_argument(argument) for argument in add] if add else None
    paths = [*map(Path, add or ()), *filter(None, [options.get("remove")])]
    is_index = read_kind(Path(model).expanduser()) == "index"
    with INTERPRETED.set(is_index and sum(map(estimate_size, paths)) <= MAX_INTERPRETED_CHARACTERS):
        api.update(model, sources, **options)
