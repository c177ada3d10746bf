"""A read-only hash table from the keys of a lexicon's spellings to its rows."""

import numpy as np

from voisin.core.arrays import IntArray
from voisin.core.kernels import kernel

ABSENT = -(2**31)  # The row of a key that the table lacks.
_MAX_KEY = 2**63 - 1


def build_spelling_table(sorted_keys: IntArray, rows: IntArray) -> IntArray:
    """Return slots of (key, row), for linear probing. Keys keep their order.

    Probes start in the first half of the slots. The second half is only for overflow.
    """
    table = np.empty((4 * len(sorted_keys) + 4, 2), np.int64)
    ranks = np.arange(len(sorted_keys))
    slots = np.maximum.accumulate(((sorted_keys >> 32) * len(table) >> 32) - ranks) + ranks
    used_slots = table[: max(len(table) // 2, slots.max(initial=0) + 2)]
    used_slots[:, 0], used_slots[:, 1] = _MAX_KEY, ABSENT
    table[slots, 0], table[slots, 1] = sorted_keys, rows
    return table


@kernel(_nrt=False)
def find_first_slot(table: IntArray, key: int) -> int:
    return (key >> 32) * len(table) >> 32


@kernel(_nrt=False, forceinline=True)
def find_row(table: IntArray, key: int) -> int:
    """Return the row of `key`, `~row` if it is only a stem of that row, or ABSENT."""
    slot = find_first_slot(table, key)
    # These two steps have no branch to mispredict, and few keys need a third.
    slot += int(table[np.uint64(slot), 0] < key)
    slot += int(table[np.uint64(slot), 0] < key)
    while table[np.uint64(slot), 0] < key:
        slot += 1
    return int(table[np.uint64(slot), 1]) if table[np.uint64(slot), 0] == key else ABSENT
