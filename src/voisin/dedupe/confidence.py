"""The probability that two texts say the same thing, from their score and their difference."""

import json
import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

from voisin.records.differences import Conflict, Difference

WEIGHTS_PATH = Path(__file__).with_name("confidence.json")
# The confidence of a harmless difference: of typography alone, or of wording too.
TYPOGRAPHY_CONFIDENCE, WORDING_CONFIDENCE = 0.999, 0.98
# By default a pair is dropped from MIN_DROP_CONFIDENCE on, which no other difference reaches.
MIN_DROP_CONFIDENCE, MAX_UNCERTAIN_CONFIDENCE = 0.95, 0.94
MIN_FLAG_CONFIDENCE = 0.4
MIN_AMBIGUOUS_CONFIDENCE = 0.5  # Of texts that are equal under one of two readings.
# In a longer text, each differing word counts proportionally less.
SENTENCE_WORD_COUNT = 40
FEATURE_NAMES = (
    "bias",
    "similarity",
    "high_similarity",
    "competition",
    "competition_by_distance",
    "magnitude_by_distance",
    "min_unrelated",
    "max_unrelated",
    "substitution",
    "same_content",
    "insertion",
    "unrelated_share",
    "shortness",
    *(str(conflict.name).lower() for conflict in Conflict),
)
_CONFLICT_BITS = [conflict.value for conflict in Conflict]


class PairContext(NamedTuple):
    """What is known about a pair before its words are compared."""

    similarity: float  # The default score, with no credit for boilerplate.
    competition: float  # log(1 + the number of other texts that resemble either text).
    magnitude: float  # log10 of the number of texts that the later text could be paired with.
    token_count: int  # Of the longer text, without boilerplate.


def compute_features(context: PairContext, difference: Difference) -> list[float]:
    """Return the FEATURE_NAMES of a pair whose difference is not harmless."""
    similarity, competition, magnitude, token_count = context
    scale = min(1, SENTENCE_WORD_COUNT / max(token_count, 1))
    min_unrelated, max_unrelated = sorted(difference.unrelated_counts)
    changed_count = len(difference.removed) + len(difference.added)
    # A word replaced in an otherwise identical text is rarely a paraphrase.
    is_substitution = min_unrelated > 0 and changed_count <= 2 * min_unrelated + 1 <= 5
    conflicts = difference.conflicts.value
    return [
        1,
        similarity,
        max(similarity - 0.8, 0),
        competition * scale,
        competition * (1 - similarity),
        magnitude * (1 - similarity),
        math.log1p(min_unrelated * scale),
        math.log1p(max_unrelated * scale),
        is_substitution * scale,
        max_unrelated == 0,
        bool(difference.removed) != bool(difference.added),
        min(max_unrelated / max(token_count, 1), 1),
        4 / (4 + min(token_count, SENTENCE_WORD_COUNT)),
        *[scale if conflicts & bit else 0 for bit in _CONFLICT_BITS],
    ]


def estimate_confidence(context: PairContext, difference: Difference, has_model: bool) -> float:
    """Return the probability that the two texts say the same thing."""
    if difference.is_harmless:
        return WORDING_CONFIDENCE if difference.is_reworded else TYPOGRAPHY_CONFIDENCE
    log_odds = math.sumprod(_load_weights(has_model), compute_features(context, difference))
    confidence = min(round(1 / (1 + math.exp(-log_odds)), 3), MAX_UNCERTAIN_CONFIDENCE)
    return max(confidence, MIN_AMBIGUOUS_CONFIDENCE * difference.is_ambiguous)


@cache
def _load_weights(has_model: bool) -> list[float]:
    """Read the logistic regression that `scripts/fit_dedupe.py` fits."""
    weights = json.loads(WEIGHTS_PATH.read_text("utf-8"))["model" if has_model else "no_model"]
    return [weights[name] for name in FEATURE_NAMES]
