"""Type aliases for NumPy arrays."""

from collections.abc import Sequence

lazy import numpy as np
lazy from numpy.typing import NDArray

type IntArray = NDArray[np.integer]
type FloatArray = NDArray[np.floating]
type BoolArray = NDArray[np.bool_]

_CACHE_LINE_BYTES = 64


def compute_offsets(lengths: Sequence[int] | IntArray) -> IntArray:
    """Return the start of each row of a ragged array, followed by the end of the last row."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def allocate_aligned_rows(row_count: int, row_bytes: int) -> IntArray:
    """Return an empty int8 matrix that starts on a cache line, which NumPy's arrays do not."""
    buffer = np.empty(row_count * row_bytes + _CACHE_LINE_BYTES, np.int8)
    start = -buffer.ctypes.data % _CACHE_LINE_BYTES
    return buffer[start : start + row_count * row_bytes].reshape(row_count, row_bytes)


def view_read_only(array: np.ndarray) -> np.ndarray:
    """Return a view typed like a memory-mapped array, so that one compiled kernel serves both."""
    view = array.view()
    view.flags.writeable = False
    return view
