"""The 63-bit keys of strings, and a hash table that numbers keys."""

from typing import Any

import numpy as np
lazy from numba import types

from voisin.core.arrays import IntArray
from voisin.core.intrinsics import Intrinsic
from voisin.core.kernels import kernel
from voisin.core.prefetch import prefetch_item

# A key is started, updated with each letter, and finished. Stored models rely on its value.
_MULTIPLIER = 0x2545F4914F6CDD1D
_MASK = (1 << 63) - 1


def _define_scramble(typing_context: Any, value_type: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (value,) = arguments
        return builder.and_(builder.mul(value, value.type(_MULTIPLIER)), value.type(_MASK))

    return types.int64(types.int64), generate


# Numba's `*` lets LLVM assume that no overflow occurs, and so drop the mask. This product wraps.
_scramble = Intrinsic(lambda value: value * _MULTIPLIER & _MASK, _define_scramble)


def factorize_keys(keys: IntArray) -> tuple[IntArray, IntArray]:
    """Number int64 `keys` by first occurrence. Return each key's id, and each id's first index."""
    ids, first_indices = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64)
    id_count = insert_keys(keys, *create_key_table(len(keys)), 0, ids, first_indices)
    return ids, first_indices[:id_count]


def create_key_table(capacity: int) -> tuple[IntArray, IntArray]:
    """Return the slots of an empty table, and the array that will hold each id's key.

    A slot holds one more than a key's id, or 0 if it is free.
    """
    slots = np.zeros(1 << (capacity + capacity // 2).bit_length(), np.int32)
    return slots, np.empty(capacity, np.int64)


def hash_strings(letters: IntArray, offsets: IntArray) -> IntArray:
    """Return the key of each row of a ragged array of code points."""
    keys = np.empty(len(offsets) - 1, np.int64)
    _hash_strings(letters, offsets, keys)
    return keys


@kernel(_nrt=False)
def start_hash() -> int:
    return int(np.int64(1))  # Numba would specialize `update_hash` for a literal.


@kernel(_nrt=False)
def update_hash(state: int, letter: int) -> int:
    return _scramble(state ^ state >> 31 ^ letter)


@kernel(_nrt=False)
def finish_hash(state: int) -> int:
    return state ^ state >> 31


@kernel(_nrt=False)
def hash_letters(letters: IntArray, start: int, stop: int) -> int:
    """Return the key of `letters[start:stop]`."""
    state = start_hash()
    for index in range(start, stop):
        state = update_hash(state, int(letters[np.uint64(index)]))
    return finish_hash(state)


@kernel(_nrt=False)
def _hash_strings(letters: IntArray, offsets: IntArray, keys: IntArray) -> None:
    for row in range(len(keys)):
        keys[row] = hash_letters(letters, offsets[row], offsets[row + 1])


@kernel(_nrt=False)
def insert_keys(
    keys: IntArray,
    slots: IntArray,
    table_keys: IntArray,
    old_count: int,
    ids: IntArray,
    first_indices: IntArray,
) -> int:
    """Add `keys` to a table of `old_count` keys, and return its new count.

    Fill `ids` for every key, and `first_indices` with the index of each key that is new.
    """
    count = old_count
    for index in range(len(keys)):
        prefetch_item(slots, find_key_slot(int(keys[min(index + 16, len(keys) - 1)]), len(slots)))
        ids[index] = insert_key(int(keys[index]), slots, table_keys, count)
        if ids[index] == count:
            first_indices[count - old_count] = index
            count += 1
    return count


@kernel(_nrt=False, forceinline=True)
def insert_key(key: int, slots: IntArray, table_keys: IntArray, count: int) -> int:
    """Return the id of `key`, by linear probing. A new key gets the id `count`."""
    slot = find_key_slot(key, len(slots))
    while slots[np.uint64(slot)]:
        key_id = int(slots[np.uint64(slot)]) - 1
        if table_keys[np.uint64(key_id)] == key:
            return key_id
        slot = slot + 1 & len(slots) - 1
    slots[slot], table_keys[count] = count + 1, key
    return count


@kernel(_nrt=False)
def find_key_slot(key: int, slot_count: int) -> int:
    # The top bits of the product, since a key may be a pair of small ids and not a hash.
    return (_scramble(key) >> 32) * slot_count >> 31
