"""SIMD vectors of LANE_COUNT numbers, for kernels that work on word vectors.

Interpreted kernels call these functions. `lanes_codegen` gives compiled ones the same results.
`lanes + lanes` and `lanes * (lanes or scalar)` need operands of one dtype. An array must be
C-contiguous, its offset is flat, and its bounds are not checked.
"""

import numpy as np

LANE_COUNT = 64  # One cache line of int8, or half of the AVX2 registers in float32.


def create_zero_lanes(dtype: type) -> np.ndarray:
    return np.zeros(LANE_COUNT, dtype)


def load_lanes(array: np.ndarray, offset: int, dtype: type) -> np.ndarray:
    """Return the items from `offset`, converted to `dtype`."""
    return array.ravel()[offset : offset + LANE_COUNT].astype(dtype)


def store_lanes(array: np.ndarray, offset: int, lanes: np.ndarray) -> None:
    """Write `lanes` at `offset`. Their values must fit the array's dtype."""
    array.ravel()[offset : offset + LANE_COUNT] = lanes


def round_lanes(lanes: np.ndarray, limit: float) -> np.ndarray:
    """Round float lanes to integers from `-limit` to `limit`."""
    return np.rint(lanes).clip(-limit, limit)


def sum_lanes(lanes: np.ndarray) -> float:
    """Return the float64 sum of float lanes. Halves are added until one lane is left."""
    sums = lanes.astype(np.float64)
    while half := len(sums) // 2:
        sums = sums[:half] + sums[half:]
    return float(sums[0])
