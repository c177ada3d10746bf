"""A cache of a model's word lookups, which takes texts to weighted bags of terms in few steps."""

from collections.abc import Callable, Sequence

import numpy as np

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.kernels import kernel
from voisin.encoders.bags import WeightedBags, fill_entry_weights
from voisin.storage.model import StoredModel
from voisin.text.counts import fill_term_counts
from voisin.text.scanner import ScannedTokens, Scanner

# A full cache takes about 80 MB, and is then emptied. Pages are not allocated before their use.
MAX_CACHED_TERMS = 1 << 18


class TermCache:
    """The terms seen so far, and buffers for the bags of one batch."""

    def __init__(self, model: StoredModel, capacity: int) -> None:
        self.capacity = capacity
        self._term_table = model.lexicon.create_term_table(capacity)
        self._token_ids, self._term_ids, self._counts = np.empty((3, capacity), np.int32)
        self._weights = np.empty(capacity, np.float32)
        self.scratch = np.zeros(capacity, np.int32)

    def has_capacity(self, token_count: int) -> bool:
        return self._term_table.term_count + token_count <= self.capacity

    def create_bags(self, tokens: ScannedTokens) -> WeightedBags:
        """Return the bags of `analyze_tokens` with other term ids, valid until the next call."""
        token_ids, terms = self._token_ids, self._term_table.terms
        self._term_table.add_forms(tokens.keys, tokens.letters, tokens.letter_offsets, token_ids)
        offsets = np.empty_like(tokens.offsets)
        outputs = self._counts, self._term_ids, offsets, self._weights
        _fill_bags(token_ids, tokens.offsets, terms.weights, self.scratch, *outputs)
        return WeightedBags(self._term_ids, offsets, self._weights, terms.flags, terms.vectors)


def apply_to_bags[R](
    function: Callable[[WeightedBags, IntArray], R], texts: Sequence[str], model: StoredModel
) -> R:
    """Return `function(bags, scratch)`, where `scratch` has an int32 zero for each term id.

    The result must not refer to either. A cache is taken from the model for the call, without a
    lock, which is safe in threads and under `fork`. After an exception it is not put back.
    """
    try:
        scanner, cache = model.idle_caches.pop()
    except IndexError:
        scanner, cache = Scanner(), None
    tokens = scanner.scan_texts(texts, model.lang)
    if cache is None or not cache.has_capacity(len(tokens.keys)):
        cache = TermCache(model, max(len(tokens.keys), MAX_CACHED_TERMS))
    result = function(cache.create_bags(tokens), cache.scratch)
    if cache.capacity == MAX_CACHED_TERMS and scanner.capacity <= 4 * MAX_CACHED_TERMS:
        model.idle_caches.append((scanner, cache))
    return result


@kernel(_nrt=False)
def _fill_bags(
    token_ids: IntArray,
    token_offsets: IntArray,
    term_weights: FloatArray,
    scratch: IntArray,
    counts: IntArray,
    term_ids: IntArray,
    offsets: IntArray,
    weights: FloatArray,
) -> None:
    """Fill the last four arrays from the term id of each token."""
    entry_count = fill_term_counts(token_ids, token_offsets, scratch, counts, term_ids, offsets)
    fill_entry_weights(term_ids[:entry_count], counts, term_weights, weights)
