import os
import subprocess
import sys

import numpy as np
import pytest

from voisin.core.kernels import INTERPRETED
from voisin.encoders.dot_product import compute_dot_product


@pytest.mark.parametrize("is_interpreted", [False, True])
@pytest.mark.parametrize("dimension_count", [3, 256, 384, 768])
def test_products_are_exact(dimension_count, is_interpreted):
    vectors = np.random.default_rng(0).integers(-127, 128, (3, dimension_count), np.int8)
    vectors[0] = -127
    expected = vectors.astype(np.int64) @ vectors.T
    with INTERPRETED.set(is_interpreted):
        for left, right in np.ndindex(3, 3):
            product = compute_dot_product(vectors, left, vectors, right, dimension_count)
            assert product == expected[left, right]


def test_products_are_exact_on_a_processor_without_avx2():
    script = f"import runpy; runpy.run_path({__file__!r})['test_products_are_exact'](384, False)"
    environment = os.environ | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
