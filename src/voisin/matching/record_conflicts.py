"""Apply the conflict detection of `dedupe` to the plausible pairs of two tables.

The pair network already weighs what differs, but self-training can mistake many siblings for noisy
matches. These penalties do not adapt.
"""

import re
from typing import NamedTuple

import numpy as np
lazy import polars as pl

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.readers.fork_safety import fork_safe
from voisin.records import title_conflicts as conflicts
from voisin.records import title_features as title
from voisin.retrieval.candidates import ScoredPairs
from voisin.storage.lexicon import Lexicon
from voisin.text.stopwords import get_negations
lazy from voisin.records.differences import Conflict, TextComparator
lazy from voisin.records.reference_comparison import cite_different_publications
lazy from voisin.records.references import parse_references

MIN_CHECKED_LOG_ODDS = -3
# The text comparison runs in Python, so it reads at most this many of the penalized titles.
MAX_CHECKED_TITLES = 3_000
MIN_WORD_IDF = 0.35
# Log-odds. Agreement on the other fields can outweigh the first three.
FACT_PENALTY, WORD_PENALTY, MOVED_WORD_PENALTY = 5.0, 4.0, 1.0
OTHER_PUBLICATION_PENALTY = 24.0
NEGATION_PENALTY = 10.0  # The network takes a negation for one more added word.


class ConflictDetector(NamedTuple):
    """The titles of all records, the left ones first, and their fields if they are references."""

    titles: list[str]
    left_count: int
    references: tuple[pl.DataFrame, pl.DataFrame] | None

    def compute_penalties(
        self,
        edges: ScoredPairs,
        posterior_log_odds: FloatArray,
        features: FloatArray,
        lang: str | None,
        lexicon: Lexicon,
        *,
        allows_aliases: bool,
    ) -> FloatArray:
        """Return the log-odds to subtract from each edge. `features` is the comparer's matrix."""
        penalties = np.zeros(len(edges.left))
        is_plausible = posterior_log_odds > MIN_CHECKED_LOG_ODDS
        checked = np.flatnonzero(is_plausible)
        penalties[checked] = _compute_title_penalties(features[:, checked], allows_aliases)
        is_uncertain = edges.scores < 2 * FACT_PENALTY
        checked = np.flatnonzero(is_plausible & is_uncertain & (features[title.IS_EQUAL] == 0))
        negated = checked[self._flag_negations(edges.select_pairs(checked), lang)]
        penalties[negated] = NEGATION_PENALTY
        checked = np.flatnonzero((penalties > 0) & is_uncertain)
        checked = checked[np.argsort(-edges.scores[checked], kind="stable")[:MAX_CHECKED_TITLES]]
        if len(checked):
            compare_texts = TextComparator(lang, lexicon).compare_texts
            for edge in checked.tolist():
                records = edges.left[edge], self.left_count + edges.right[edge]
                difference = compare_texts(*(self.titles[record] for record in records))
                if difference.conflicts & (Conflict.OPPOSITE | Conflict.NEGATION):
                    penalties[edge] = max(penalties[edge], FACT_PENALTY)
                elif difference.is_harmless:  # A synonym, a listed abbreviation or a unit.
                    penalties[edge] = 0
        if self.references is not None:
            checked = np.flatnonzero(is_plausible | (edges.scores > 0))
            rows = edges.left[checked], edges.right[checked]
            checked = checked[_flag_other_publications(self.references, rows)]
            penalties[checked] = OTHER_PUBLICATION_PENALTY
        return penalties

    def _flag_negations(self, pairs: ScoredPairs, lang: str | None) -> BoolArray:
        """Return in which pairs one title negates a word of the other: "non-linear", "linear"."""
        negations = "|".join(sorted(get_negations(lang or "en") | {"non"}))
        negated_word = re.compile(rf"\b(?:{negations})[ -]([^\W\d]{{3,}})")

        def negates(text: str, other: str) -> bool:
            return any(
                word in other.split() and word not in negated_word.findall(other)
                for word in negated_word.findall(text)
            )

        records = zip(pairs.left.tolist(), (self.left_count + pairs.right).tolist(), strict=True)
        texts = ((self.titles[left].lower(), self.titles[right].lower()) for left, right in records)
        return np.array([negates(a, b) or negates(b, a) for a, b in texts], np.bool_)


def _compute_title_penalties(features: FloatArray, allows_aliases: bool) -> FloatArray:
    """Penalize titles that are equal but for a replaced number or word, or an added variant.

    An alias may replace a word, as "Fair Park Arena" does for "Fair Park Coliseum".
    """
    pair = np.expm1(features[title.CONFLICT_START : title.TITLE_FEATURE_COUNT]).round(1)
    short, long = pair, pair[conflicts.SIDE_CONFLICT_COUNT :]
    extra_counts = np.maximum(short[conflicts.ABSENT_TOKENS], long[conflicts.ABSENT_TOKENS] / 2)
    is_two_sided = pair[conflicts.TWO_SIDED_TOKENS] > 0.5
    replaces_fact = pair[conflicts.REPLACED_NUMBERS] + pair[conflicts.REPLACED_CONTRASTS] > 0
    # A word that many rows have, such as "Ltd", is left to self-training.
    word_idf = _get_side_rows(features, title.MAX_ABSENT_WORD_IDF).min(axis=0)
    has_other_word = is_two_sided & (word_idf > MIN_WORD_IDF) & (not allows_aliases)
    additions = [conflicts.ABSENT_VARIANTS, conflicts.ABSENT_SUFFIXES]
    is_extended = (short[additions] + long[additions]).max(axis=0, initial=0) > 0.5
    shares_code_field = _get_side_rows(features, title.FIELD_CODE_FOUND).any(axis=0)
    penalties = {
        0: shares_code_field | (extra_counts > 2),
        FACT_PENALTY: is_two_sided & replaces_fact,
        WORD_PENALTY: (extra_counts <= 1)
        & (is_extended | (has_other_word & (pair[conflicts.REPLACED_WORDS] > 0))),
        MOVED_WORD_PENALTY: (extra_counts <= 1) & has_other_word,
    }
    return np.select(list(penalties.values()), list(penalties))


def _get_side_rows(features: FloatArray, feature: int) -> FloatArray:
    return features[[feature, title.SIDE_FEATURE_COUNT + feature]]


@fork_safe
def _flag_other_publications(
    references: tuple[pl.DataFrame, pl.DataFrame], rows: tuple[IntArray, IntArray]
) -> BoolArray:
    left, right = (
        parse_references(table[side]) for table, side in zip(references, rows, strict=True)
    )
    return np.array(list(map(cite_different_publications, left, right, strict=True)), np.bool_)
