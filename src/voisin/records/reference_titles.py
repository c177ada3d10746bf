"""Compare the titles of two bibliographic references."""

import re
from difflib import SequenceMatcher
from enum import Enum, auto
from typing import NamedTuple, Self

from voisin.text.typos import is_typo_of

MIN_DISTINCTIVE_WORDS = 4
MIN_SIMILAR_SHARE = 0.5
MIN_TYPO_WORD_LENGTH = 5
MIN_MISSPELLING_RATIO = 0.7
# Titles that differ only by replacing this many words are about different things.
MAX_SUBSTITUTED_WORDS = 3

# What databases append to a title: "[Review] [12 refs]", "[Erratum appears in ...]", "LA: Chi".
_ANNOTATION = re.compile(
    r"(?<=\S)[ .]*\[(?:published )?(?:errat\w+|corrections?|retraction|comments?) "
    r"(?:appears? )?in\b.*|(?<=\S)[ .]*(?:\[[^\[\]]{1,40}\][ .]*)+$| (?:la|to): .*|<original>.*"
)
_POINTER_TO_NOTICE = re.compile(r"\[[^\[\]]* in\b.*")
# A reference with one of these markers is another publication than a reference without it.
_MARKERS = {
    "erratum": r"\b(?:errat(?:um|a)|corrigend\w+|berichtigung)\b|^\W*(?:author |publisher )?"
    r"corrections?(?: to\b|\W*[:.\"])|[:.\[(] ?correction\W*$|\(vol\.? \d+, pg? ",
    "retraction": r"^\W*(?:notice of )?retraction(?: note| notice)?(?: to\b|\W*[:.\"])"
    r"|\bexpression of concern\b|\(retraction of\b",
    "reply": r"^\W*(?:re|comment|commentary|response|letter|editorial)\W*:|\b(?:reply|rejoinder)\b"
    r"|^\W*(?:comments?|commentary) on\b|^\W*(?:response|letter) to(?: the editor|\W*[:\"'])",
    "protocol": r"\b(?:protocol[eo]?|protokoll)\b",
    "addendum": r"\baddend(?:um|a)\b",
}
_MARKER_PATTERN = re.compile("|".join(f"(?P<{name}>{rule})" for name, rule in _MARKERS.items()))
_PART = re.compile(r"\b(?:part|partie|parte|teil|pt)\.? ?(\d+|[ivx]+|[a-d]|one|two|three|four)\b")
_NUMBER_VALUES = {
    word: str(value)
    for words in (
        "i ii iii iv v vi vii viii ix x",
        "one two three four five six seven eight nine ten",
    )
    for value, word in enumerate(words.split(), 1)
}
# Embase spells out the Greek letters that PubMed keeps.
_GREEK_NAMES = {
    ord(letter): f" {name} "
    for letter, name in zip(
        "αβγδεκλω",
        ("alpha", "beta", "gamma", "delta", "epsilon", "kappa", "lambda", "omega"),
        strict=True,
    )
}
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
# An ideograph, a word, a number with its decimals, or a sign as in "CD4+" and "CD4- cells".
_WORD = re.compile(rf"[{_IDEOGRAPHS}]|[^\W\d_{_IDEOGRAPHS}]+|\d+(?:\.\d+)?|[+#≤≥]|(?<=\d)-(?= \w)")
# "a" is an article only in some positions: it is none in "vitamin A".
_FILLER = re.compile(
    r"\b(?:an|and|the|of)\b|^\W*a |(?:(?<=[^\w ] )|(?<=\b(?:in|of|on|as|to) )|(?<=\bwith ))a "
)
# The letters by which British and American spellings differ: randomised, haemorrhage, tumour.
_SPELLING_VARIANT = re.compile(r"(?<=\w{3}[iy])[sz](?=e|ation|ing)|a(?=e\w{3})|(?<=\w{3}o)u(?=r)")


class TitleRelation(Enum):
    EQUAL = auto()  # Apart from case, punctuation, spacing and annotations.
    MISSPELLED = auto()
    EQUAL_SHORT = auto()  # Such as "Editorial", which many publications share.
    CONTAINED = auto()  # One has all the words of the other, in order, and more.
    REWORDED = auto()
    SUBSTITUTED = auto()
    OTHER_PUBLICATION = auto()  # An erratum, a reply, a protocol or another part.
    DIFFERENT = auto()


class Title(NamedTuple):
    """A title's words, without annotations, and the markers of its publication type."""

    words: tuple[str, ...]
    markers: frozenset[str]

    @classmethod
    def from_text(cls, folded_text: str) -> Self:
        """Parse a title that is in lower case and has no diacritics."""
        marked_text = _POINTER_TO_NOTICE.sub("", folded_text)
        markers = {str(match.lastgroup) for match in _MARKER_PATTERN.finditer(marked_text)}
        markers.update(_NUMBER_VALUES.get(part, part) for part in _PART.findall(marked_text))
        text = _FILLER.sub(" ", _ANNOTATION.sub("", folded_text).translate(_GREEK_NAMES))
        text = _SPELLING_VARIANT.sub("", text)
        words = tuple(_NUMBER_VALUES.get(word, word) for word in _WORD.findall(text))
        return cls(words, frozenset(markers))


def compare_titles(left: Title, right: Title) -> TitleRelation:
    """Return how two titles that both have words relate."""
    left_extra = right_extra = substituted_count = 0
    is_equal = "".join(left.words) == "".join(right.words)
    if not is_equal:
        shared_count = len(set(left.words).intersection(right.words))
        if shared_count < MIN_SIMILAR_SHARE * min(len(set(left.words)), len(set(right.words))):
            return TitleRelation.DIFFERENT
        left_extra, right_extra, substituted_count = _count_unmatched_words(left.words, right.words)
    if left.markers != right.markers:
        return TitleRelation.OTHER_PUBLICATION
    is_distinctive = min(len(left.words), len(right.words)) >= MIN_DISTINCTIVE_WORDS
    if not left_extra and not right_extra:
        if not is_distinctive:
            return TitleRelation.EQUAL_SHORT if is_equal else TitleRelation.SUBSTITUTED
        return TitleRelation.EQUAL if is_equal else TitleRelation.MISSPELLED
    if not is_distinctive:
        return TitleRelation.DIFFERENT
    if not left_extra or not right_extra:
        return TitleRelation.CONTAINED
    if max(left_extra, right_extra) <= MAX_SUBSTITUTED_WORDS and substituted_count:
        return TitleRelation.SUBSTITUTED
    return TitleRelation.REWORDED


def _count_unmatched_words(left: tuple[str, ...], right: tuple[str, ...]) -> tuple[int, int, int]:
    """Return the words that only `left` has, that only `right` has, and the substitutions."""
    left_extra = right_extra = substituted_count = 0
    opcodes = SequenceMatcher(None, left, right, autojunk=False).get_opcodes()
    for operation, left_start, left_stop, right_start, right_stop in opcodes:
        left_span, right_span = left[left_start:left_stop], right[right_start:right_stop]
        if operation == "equal" or _is_spelling_variant(left_span, right_span):
            continue
        left_extra, right_extra = left_extra + len(left_span), right_extra + len(right_span)
        if operation == "replace":
            substituted_count += not _is_misspelling("".join(left_span), "".join(right_span))
    return left_extra, right_extra, substituted_count


def _is_spelling_variant(left: tuple[str, ...], right: tuple[str, ...]) -> bool:
    """Return whether two spans differ only in spacing, or by one typo in each word."""
    if len(left) != len(right):
        left, right = ("".join(left),), ("".join(right),)
    return "".join(left) == "".join(right) or all(
        min(map(len, words)) >= MIN_TYPO_WORD_LENGTH
        and is_typo_of(*words)
        and words[1].isalpha()
        and not _differ_in_prefix(*words)
        for words in zip(left, right, strict=True)
    )


def _is_misspelling(left: str, right: str) -> bool:
    has_same_stem = left[-4:] == right[-4:] and left[:5] != right[:5]  # hypo-, hypertension
    if has_same_stem or not (left + right).isalpha():
        return False
    return SequenceMatcher(None, left, right).ratio() >= MIN_MISSPELLING_RATIO


def _differ_in_prefix(left: str, right: str) -> bool:
    """Return whether an early letter is replaced, as in "microvascular" and "macrovascular"."""
    return (
        len(left) == len(right) and sorted(left[:3]) != sorted(right[:3]) and left[3:] == right[3:]
    )
