import numpy as np
import pytest

from voisin.storage.spelling_table import ABSENT, build_spelling_table, find_row


@pytest.mark.parametrize("key_count", [0, 1, 2, 1_000])
@pytest.mark.parametrize(("low", "high"), [(0, 2**63 - 1), (0, 5_000), (2**63 - 5_000, 2**63 - 1)])
def test_every_key_is_found_even_if_all_collide(key_count, low, high):
    rng = np.random.default_rng(0)
    keys = np.unique(rng.integers(low, high, key_count))
    rows = rng.integers(-100, 100, len(keys), np.int32)
    expected = dict(zip(keys.tolist(), rows.tolist(), strict=True))
    table = build_spelling_table(keys, rows)
    for key in [*expected, *rng.integers(low, high, 200).tolist(), 0, 2**63 - 1]:
        assert find_row(table, key) == expected.get(key, ABSENT)
