"""Word-by-word comparison of many pairs. It is pure Python, so it uses processes, not threads."""

from collections.abc import Sequence
from itertools import chain

from voisin.core.arrays import IntArray
from voisin.core.parallel import get_worker_count
from voisin.core.processes import map_blocks_forked
from voisin.records.differences import Difference, TextComparator
from voisin.storage.lexicon import Lexicon

_PAIRS_PER_BLOCK = 32


class PairComparator:
    """Compares texts by index. The results of `prefetch_pairs` are each used once."""

    def __init__(self, texts: Sequence[str], lang: str | None, lexicon: Lexicon | None) -> None:
        self.texts, self._comparator = texts, TextComparator(lang, lexicon)
        self._prefetched: dict[tuple[int, int], Difference] = {}

    def compare_pair(self, kept_row: int, row: int) -> Difference:
        difference = self._prefetched.pop((kept_row, row), None)
        return difference or self._comparator.compare_texts(self.texts[kept_row], self.texts[row])

    def prefetch_pairs(self, kept_rows: IntArray, rows: IntArray) -> None:
        """Compare these pairs on all workers. One worker compares only those that are needed."""
        if get_worker_count() == 1:
            return
        pairs = list(zip(kept_rows.tolist(), rows.tolist(), strict=True))

        def compare_block(start: int, stop: int) -> list[Difference]:
            return [self.compare_pair(*pair) for pair in pairs[start:stop]]

        blocks = map_blocks_forked(compare_block, len(pairs), _PAIRS_PER_BLOCK, "Comparing words")
        self._prefetched.update(zip(pairs, chain.from_iterable(blocks), strict=True))
