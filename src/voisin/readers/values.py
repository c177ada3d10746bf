"""Convert Python, NumPy, pandas and Arrow values to strings and polars objects."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

lazy import polars as pl

from voisin.core.errors import VoisinError
from voisin.readers import limits

_SURROGATES = re.compile("[\ud800-\udfff]")


def is_missing(value: object) -> bool:
    """Return whether `value` is None, NaN, masked, or pandas' NA or NaT."""
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    return hasattr(value, "is_integer") and value != value


def is_library_instance(value: object, module_name: str, class_name: str) -> bool:
    """Like `isinstance`, but without importing `module_name`."""
    return isinstance(value, getattr(sys.modules.get(module_name), class_name, ()))


def to_python_list(values: Iterable[Any]) -> list[Any]:
    """Convert an iterable, array or Series to a list of Python objects."""
    for method_name in ("to_list", "tolist", "to_pylist"):
        if hasattr(values, method_name):
            return getattr(values, method_name)()
    return list(values)


def to_strings(values: Iterable[Any], name: str) -> list[str]:
    """Convert `values` to a list of str, with "" for a missing value."""
    if hasattr(type(values), "columns"):  # Iterating a DataFrame yields its column names.
        raise VoisinError(f"{name} is a whole table. Pass its text column.")
    texts = to_python_list(values.values() if isinstance(values, Mapping) else values)
    if set(map(type, texts)) - {str}:
        texts = [_to_string(value, index, name) for index, value in enumerate(texts)]
    limits.check_text_length(name, max(map(len, texts), default=0))
    return texts


def _to_string(value: object, index: int, name: str) -> str:
    if is_missing(value):
        return ""
    # A spreadsheet column of titles may store 1984 as a number.
    if isinstance(value, str) or hasattr(value, "is_integer"):
        return str(value)
    remedy = "Decode it first." if isinstance(value, bytes) else "Pass one string for each text."
    raise VoisinError(f"{name}[{index}] is {type(value).__name__}, not text. {remedy}")


def escape_column_name(name: str) -> str:
    """Append "_" to a column name that polars would replace or interpret as a pattern."""
    return f"{name}_" if name in ("", "*") or (name[0], name[-1]) == ("^", "$") else name


def build_string_series(name: str, strings: list[str]) -> pl.Series:
    """Like `build_series`, without its passes over the types."""
    try:
        return pl.Series(name, strings, pl.String)
    except UnicodeError, TypeError:  # A string has a lone surrogate.
        return build_series(name, strings)


def build_series(name: str, values: Sequence[Any]) -> pl.Series:
    """Build a Series losslessly: of the values' type if they share one, else of strings."""
    name = escape_column_name(_SURROGATES.sub("\ufffd", name))
    value_types = set(map(type, values)) - {type(None)}
    if value_types - {str, int, bool}:
        values = [None if is_missing(value) else value for value in values]
        value_types = set(map(type, values)) - {type(None)}
    try:
        if (
            len(value_types) == 1
            and not value_types & {list, dict, tuple}
            and _floats_round_trip(values, value_types)
        ):
            series = pl.Series(name, values)
            if series.dtype not in (pl.Object, pl.Int128, pl.UInt128):
                return series
        if value_types == {list} and all(type(item) is str for row in values for item in row or ()):
            return pl.Series(name, values, pl.List(pl.String))
    except TypeError, ValueError, OverflowError, RuntimeError, pl.exceptions.PolarsError:
        pass
    return pl.Series(
        name, [None if value is None else serialize_value(value) for value in values], pl.String
    )


def _floats_round_trip(values: Sequence[Any], value_types: set[type]) -> bool:
    """Return False if storing `values` as Float64 would change a literal such as 1.10."""
    return not issubclass(next(iter(value_types)), float) or all(
        value is None or str(value) == repr(float(value)) for value in values
    )


def serialize_value(value: object) -> str:
    """Convert `value` to a string: JSON for a list, dict or bool, else `str(value)`."""
    is_json = isinstance(value, list | dict | bool)
    text = json.dumps(value, ensure_ascii=False, default=str) if is_json else str(value)
    return _SURROGATES.sub("\ufffd", text)


def to_polars_table(source: Any) -> pl.DataFrame | None:
    """Convert a polars, pandas or Arrow table to a DataFrame. Return None for other types."""
    if is_library_instance(source, "pandas", "DataFrame"):
        return _convert_pandas_frame(source)
    if not type(source).__module__.startswith(("polars", "pyarrow")):
        return None
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if isinstance(source, pl.DataFrame):
        return source
    return pl.DataFrame(source) if hasattr(source, "column_names") else None


def _convert_pandas_frame(frame: Any) -> pl.DataFrame:
    """Convert column by column: `pl.from_pandas` needs pyarrow and rejects mixed types."""
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise VoisinError("The DataFrame has two columns of the same name. Rename one.")
    return pl.DataFrame(
        [build_series(str(name), column.tolist()) for name, column in frame.items()]
    )
