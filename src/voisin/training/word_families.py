"""Smooth vectors across morphological relatives, such as "play" and "playing".

This covers what a lemmatizer misses, and languages that have none.
"""

from collections.abc import Sequence

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.text.tokens import Forms

MIN_ROOT_LENGTH = 3
MAX_SUFFIX_LENGTH = 4
MIN_COSINE = 0.15  # "Car" and "card" only look alike.
RELATIVE_WEIGHT = 0.6


def add_relative_vectors(words: Sequence[str], vectors: FloatArray) -> FloatArray:
    """Return each word's vector plus RELATIVE_WEIGHT times the vector of each relative."""
    order = np.array(sorted(range(len(words)), key=words.__getitem__), np.int64)
    forms = Forms.from_strings(words).select_forms(order)
    return _add_relatives(order, forms.letters, forms.offsets, vectors)


@kernel
def _add_relatives(
    order: IntArray, letters: IntArray, offsets: IntArray, vectors: FloatArray
) -> FloatArray:
    sums = vectors.copy()
    for left in range(len(order)):
        # In alphabetical order, relatives are near.
        for right in range(left + 1, min(left + 40, len(order))):
            lengths = offsets[left + 1] - offsets[left], offsets[right + 1] - offsets[right]
            root_length = 0
            while (
                root_length < min(*lengths)
                and letters[offsets[left] + root_length] == letters[offsets[right] + root_length]
            ):
                root_length += 1
            if root_length < MIN_ROOT_LENGTH:
                break
            max_short_suffix = 2 if root_length > MIN_ROOT_LENGTH else 0
            if (
                min(*lengths) - root_length > max_short_suffix
                or max(*lengths) - root_length > MAX_SUFFIX_LENGTH
            ):
                continue
            left_vector, right_vector = vectors[order[left]], vectors[order[right]]
            product = left_square = right_square = 0.0
            for axis in range(len(left_vector)):
                product += left_vector[axis] * right_vector[axis]
                left_square += left_vector[axis] * left_vector[axis]
                right_square += right_vector[axis] * right_vector[axis]
            if product > MIN_COSINE * np.sqrt(left_square * right_square):
                for axis in range(len(left_vector)):
                    sums[order[left], axis] += RELATIVE_WEIGHT * right_vector[axis]
                    sums[order[right], axis] += RELATIVE_WEIGHT * left_vector[axis]
    return sums
