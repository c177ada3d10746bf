"""Compiled lanes give the bytes of their NumPy definitions."""

import numpy as np
import pytest

from voisin.core.kernels import INTERPRETED, kernel
from voisin.core.lanes import (
    LANE_COUNT,
    create_zero_lanes,
    load_lanes,
    round_lanes,
    store_lanes,
    sum_lanes,
)


@kernel(_nrt=False)
def pool_rows(rows, weights, pooled, quantized):
    total = create_zero_lanes(np.float32)
    for row in range(len(rows)):
        total += load_lanes(rows, row * LANE_COUNT, np.float32) * weights[row]
    store_lanes(pooled, 0, total)
    store_lanes(quantized, 0, round_lanes(load_lanes(pooled, 0, np.float64), 127.0))
    return sum_lanes(total * total)


def run_kernel(rows, weights, is_interpreted):
    pooled, quantized = np.empty(LANE_COUNT, np.float32), np.empty(LANE_COUNT, np.int8)
    with INTERPRETED.set(is_interpreted):
        return pool_rows(rows, weights, pooled, quantized), pooled, quantized


@pytest.mark.parametrize("seed", range(5))
def test_lanes_match_numpy_and_round_alike_when_interpreted(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(-128, 128, (9, LANE_COUNT), np.int8)
    weights = rng.random(9, np.float32) if seed else np.full(9, 0.5, np.float32)
    squared_norm, pooled, quantized = results = run_kernel(rows, weights, False)
    np.testing.assert_allclose(pooled, weights @ rows, atol=1e-4)
    np.testing.assert_array_equal(quantized, np.rint(pooled).clip(-127, 127))
    assert squared_norm == pytest.approx(pooled @ pooled)
    np.testing.assert_equal(run_kernel(rows, weights, True), results)
