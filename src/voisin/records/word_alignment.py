"""Alignment of the words of two texts, in which equivalent spans count as equal."""

from bisect import bisect_right
from functools import cached_property

lazy from rapidfuzz.distance import Levenshtein

from voisin.records.equivalence import (
    ACCENT,
    AMBIGUOUS_ACCENT,
    WORDING,
    EquivalenceRules,
    SpanMatch,
)
from voisin.records.rewrites import MAX_MARKER_WORDS, find_rewrite
from voisin.records.typography import WordPair
from voisin.records.word_order import WordSequence
from voisin.records.words import ParsedText
from voisin.text.normalization import fold_accents

# With more unmatched words than this, moved words are not searched for.
MAX_UNMATCHED_WORDS = 100
# A phrase may start this many words before the first word that differs.
MAX_SHARED_PREFIX = 2
# A minimal diff takes time in proportion to the length times the number of edits.
MAX_MINIMAL_EDITS, WINDOW_WORDS = 10_000, 2_000

type _Block = tuple[int, int, int]  # Its start in each text, and its length.


def find_common_blocks(left: list[str], right: list[str]) -> list[_Block]:
    """Return the runs of equal words in a minimal diff or, if it is long, in a windowed one."""
    is_short = max(len(left), len(right)) <= MAX_MINIMAL_EDITS
    if is_short or (
        Levenshtein.distance(left, right, score_cutoff=MAX_MINIMAL_EDITS) <= MAX_MINIMAL_EDITS
    ):
        return _find_minimal_blocks(left, right)
    blocks: list[_Block] = []
    i = j = 0
    while i < len(left) and j < len(right):
        window = _find_minimal_blocks(left[i : i + WINDOW_WORDS], right[j : j + WINDOW_WORDS])
        # The end of a window is aligned by force, so the next one starts in the middle.
        kept = [(i + a, j + b, n) for a, b, n in window if n and a + b < WINDOW_WORDS]
        blocks += kept
        a, b, size = kept[-1] if kept else (i, j, 0)
        skipped = max(WINDOW_WORDS // 4 - max(a - i, b - j) - size, 0)
        i, j = a + size + skipped, b + size + skipped
    return blocks


def _find_minimal_blocks(left: list[str], right: list[str]) -> list[_Block]:
    opcodes = Levenshtein.opcodes(left, right, score_hint=64)
    return [(a, b, size) for a, b, size in opcodes.as_matching_blocks()]


class WordAlignment:
    """Aligns the words of two texts from left to right, then pairs the words that moved."""

    def __init__(self, left: ParsedText, right: ParsedText, equivalence: EquivalenceRules) -> None:
        self.left, self.right, self.equivalence = left, right, equivalence
        self.equal_pairs: list[WordPair] = []
        self.matches: list[tuple[int, int, SpanMatch]] = []
        self.unmatched: tuple[list[int], list[int]] = [], []
        self.is_reordered = self.has_omission = False
        self.pivot: str | None = None
        self.ignored: tuple[set[int], set[int]] = set(), set()  # Markers of passives and genitives.
        self._align_in_order()
        if 0 < sum(map(len, self.unmatched)) <= MAX_UNMATCHED_WORDS:
            self._match_moved_words()
            self._match_tense_and_voice()
        self._reject_ambiguous_accents()

    def _align_in_order(self) -> None:
        left, right, equivalence = self.left, self.right, self.equivalence
        left_keys, right_keys = left.keys, right.keys
        i = j = run_length = 0
        while i < len(left_keys) or j < len(right_keys):
            has_both = i < len(left_keys) and j < len(right_keys)
            if has_both and left_keys[i] == right_keys[j]:
                self.equal_pairs.append((i, j))
                i, j, run_length = i + 1, j + 1, run_length + 1
                continue
            if end := self._match_at(i, j, min(run_length, MAX_SHARED_PREFIX)):
                i, j = end
            elif has_both and self._is_gender_change(i, j):
                self.unmatched[0].append(i)
                self.unmatched[1].append(j)
                i, j = i + 1, j + 1
            elif i < len(left_keys) and equivalence.is_optional(left, i):
                i, self.has_omission = i + 1, True
            elif j < len(right_keys) and equivalence.is_optional(right, j):
                j, self.has_omission = j + 1, True
            else:
                next_i, next_j = self._find_next_anchor(i, j)
                self.unmatched[0].extend(self._select_required(left, i, next_i))
                self.unmatched[1].extend(self._select_required(right, j, next_j))
                i, j = next_i, next_j
            run_length = 0

    def _match_at(self, i: int, j: int, max_prefix: int) -> WordPair | None:
        """Record equivalent spans that cover a difference at (i, j), and return their ends."""
        for prefix in range(max_prefix + 1):
            start_i, start_j = i - prefix, j - prefix
            if start_i == len(self.left.keys) or start_j == len(self.right.keys):
                continue
            match = self.equivalence.match_spans(self.left, start_i, self.right, start_j)
            if match and min(match[:2]) >= prefix < max(match[:2]):
                del self.equal_pairs[len(self.equal_pairs) - prefix :]
                self.matches.append((start_i, start_j, match))
                return start_i + match.left_length, start_j + match.right_length
        return None

    def _is_gender_change(self, i: int, j: int) -> bool:
        rules, left, right = self.equivalence.rules, self.left.keys, self.right.keys
        is_same_noun = left[i + 1 : i + 2] == right[j + 1 : j + 2]
        return rules.gendered_articles and is_same_noun and {left[i], right[j]} <= rules.articles

    def _select_required(self, text: ParsedText, start: int, stop: int) -> list[int]:
        return [i for i in range(start, stop) if not self.equivalence.is_optional(text, i)]

    @cached_property
    def _common_blocks(self) -> list[_Block]:
        return find_common_blocks(self.left.keys, self.right.keys)

    def _find_next_anchor(self, i: int, j: int) -> WordPair:
        """Return the next pair of equal words in the diff, or the ends of the texts."""
        blocks = self._common_blocks
        first = bisect_right(blocks, i, key=lambda block: block[0] + block[2])
        for index in range(first, len(blocks)):
            a, b, size = blocks[index]
            if (offset := max(i - a, j - b, 0)) < size:
                return a + offset, b + offset
        return len(self.left.keys), len(self.right.keys)

    def _match_moved_words(self) -> None:
        left, right, (removed, added) = self.left, self.right, self.unmatched
        for i in removed.copy():
            for j in added:
                if left.keys[i] == right.keys[j]:
                    self.equal_pairs.append((i, j))
                    removed.remove(i)
                    added.remove(j)
                    self.is_reordered = True
                    break
        for i in removed.copy():
            if i not in removed:
                continue
            for j in added:
                match = self.equivalence.match_spans(left, i, right, j)
                if match and self._remove_spans(i, j, match):
                    self.is_reordered = True
                    break
            else:
                if left.keys[i] not in self.equivalence.stopwords:
                    return  # The texts differ, whatever the other words are.

    def _remove_spans(self, i: int, j: int, match: SpanMatch) -> bool:
        spans = {*range(i, i + match.left_length)}, {*range(j, j + match.right_length)}
        if not all(map(set.issubset, spans, self.unmatched, strict=True)):
            return False
        for indices, span in zip(self.unmatched, spans, strict=True):
            indices[:] = [index for index in indices if index not in span]
        self.matches.append((i, j, match))
        return True

    def _match_tense_and_voice(self) -> None:
        """Accept a genitive, a passive or a dated future, if nothing else differs."""
        if sum(map(len, self.unmatched)) > MAX_MARKER_WORDS:
            return
        left, right, (removed, added) = self.left, self.right, self.unmatched
        rewrite = find_rewrite(left, right, removed, added, self.equivalence)
        if rewrite is None:
            rewrite = find_rewrite(right, left, added, removed, self.equivalence)
            if rewrite is None:
                return
            rewrite = rewrite.swap_sides()
        (i, j), self.ignored = rewrite.pair, rewrite.markers
        self.equal_pairs = [pair for pair in self.equal_pairs if pair != (i, j)]
        self.matches.append((i, j, SpanMatch(1, 1, WORDING)))
        self.pivot = left.keys[i] if rewrite.swaps_arguments else None
        self.is_reordered = True
        removed.clear()
        added.clear()

    def _reject_ambiguous_accents(self) -> None:
        """Keep "sur" and "sûr" apart, unless one text has evidently lost all its accents."""
        kinds = [match.kind for _, _, match in self.matches]
        if AMBIGUOUS_ACCENT not in kinds:
            return
        for text in (self.left, self.right):
            is_stripped = all(fold_accents(key) == key for key in text.keys)
            has_evidence = ACCENT in kinds or kinds.count(AMBIGUOUS_ACCENT) > 2
            if is_stripped and (has_evidence or text.text.isupper()):
                return
        for i, j, match in self.matches:
            if match.kind == AMBIGUOUS_ACCENT:
                self.unmatched[0].append(i)
                self.unmatched[1].append(j)

    def build_sequences(self) -> tuple[WordSequence, WordSequence]:
        """Return the aligned words in each text's order, under the keys of the left text."""
        pairs = [
            (i, j)
            for i, j in (*self.equal_pairs, *((i, j) for i, j, _ in self.matches))
            if i not in self.ignored[0]
            and j not in self.ignored[1]
            and not (
                self.equivalence.is_optional(self.left, i)
                and self.equivalence.is_optional(self.right, j)
            )
        ]
        sequences = []
        for side, text in enumerate((self.left, self.right)):
            pairs.sort(key=lambda pair: pair[side])
            keys = [self.left.keys[i] for i, _ in pairs]
            sequences.append(WordSequence(text, keys, [pair[side] for pair in pairs]))
        return sequences[0], sequences[1]
