"""The few differences of case and punctuation that change what a text says."""

import re

from voisin.records.equivalence import EquivalenceRules
from voisin.records.language_rules import NAME_HOMOGRAPH
from voisin.records.words import NUMBER, SYMBOL, URL, ParsedText

# Correctly cased unit symbols. Two of them that differ only in case are different units.
_UNIT = re.compile(
    r"[pnμmkMGTP]?(?:W|Wh|V|A|Ah|J|N|Pa|Hz|Ω|eV|Sv|Gy|Bq|F|B|b|bit|bps|Bps)"
    r"|[nμm]?[mM]|[mM]g|[ck]al|Cal"
)
_OPERATORS = frozenset("+*=^<>")
_BRACKETS = re.compile(r"[^()\[\]]")

# The index of a word in the left text, and that of the same word in the right text.
type WordPair = tuple[int, int]


def find_case_conflicts(
    left: ParsedText, right: ParsedText, pairs: list[WordPair], equivalence: EquivalenceRules
) -> list[WordPair]:
    """Return the `pairs` of equal words that have a meaningful difference of case."""
    pairs = [
        (i, j) for i, j in pairs if left.words[i] != right.words[j] and left.words[i].kind != NUMBER
    ]
    unit_pairs = [pair for pair in pairs if _are_distinct_units(left, right, *pair)]
    # If any word was recased for no reason, the others may have been too.
    if all(_may_be_distinct_words(left, right, *pair, equivalence) for pair in pairs):
        return pairs
    return unit_pairs


def find_punctuation_conflict(
    left: ParsedText, right: ParsedText, pairs: list[WordPair], equivalence: EquivalenceRules
) -> tuple[str, str] | None:
    """Return the punctuation of each text if it changes the meaning of their common words."""
    # In accounts, "(500)" is a negative amount.
    is_amount = [word.kind for word in left.words if word.kind != SYMBOL] == [NUMBER]
    is_code = not _OPERATORS.isdisjoint(left.keys) or "()" in left.text or "()" in right.text
    if is_amount or is_code:
        return _compare_brackets(left, right, pairs)
    if not pairs or not any(left.separators) or not any(right.separators):
        return None
    endings = left.separators[-1], right.separators[-1]
    is_worded_question = left.keys[0] in equivalence.rules.question_starts
    if all(endings) and ("?" in endings[0]) != ("?" in endings[1]) and not is_worded_question:
        return endings
    for i, j in pairs:
        # "No, more cake", and "Time to eat, children."
        follows_negation = left.keys[i] in equivalence.negations
        is_vocative = (
            0 < i == len(left.keys) - 2
            and all(endings)
            and left.words[i].text.islower()
            and left.keys[-1] not in equivalence.rules.movable | equivalence.stopwords
        )
        if (follows_negation or is_vocative) and (
            left.is_clause_boundary(i + 1) != right.is_clause_boundary(j + 1)
        ):
            return left.keys[i] + left.separators[i + 1], right.keys[j] + right.separators[j + 1]
    return None


def _compare_brackets(
    left: ParsedText, right: ParsedText, pairs: list[WordPair]
) -> tuple[str, str] | None:
    for i, j in pairs:
        if _BRACKETS.sub("", left.separators[i]) != _BRACKETS.sub("", right.separators[j]):
            return left.separators[i] + left.keys[i], right.separators[j] + right.keys[j]
    return None


def _are_distinct_units(left: ParsedText, right: ParsedText, i: int, j: int) -> bool:
    symbols = left.words[i].text, right.words[j].text
    if i == 0 or not (left.words[i - 1].kind == NUMBER or left.keys[i - 1] in ("/", "in")):
        return False
    # Recasing a whole text turns "5 m" into "5 M", and "5 mg" into "5 Mg".
    is_recased = any(
        text.text.isupper() or (text.text.istitle() and symbol.istitle())
        for text, symbol in zip((left, right), symbols, strict=True)
    )
    if is_recased and any(map(str.islower, symbols)) and len(left.keys) > 2:
        return False
    return all(map(_UNIT.fullmatch, symbols))


def _may_be_distinct_words(
    left: ParsedText, right: ParsedText, i: int, j: int, equivalence: EquivalenceRules
) -> bool:
    key, forms = left.keys[i], (left.words[i].text, right.words[j].text)
    if left.words[i].kind == URL:
        paths = [form.split("//")[-1].partition("/")[2].rstrip("/") for form in forms]
        return paths[0] != paths[1]
    if _are_distinct_units(left, right, i, j):
        return True
    if len(key) == 1:  # A variable or a command-line option.
        return i > 0 and (left.keys[i - 1] == "-" or not _OPERATORS.isdisjoint(left.keys))
    if i > 0 and left.words[i - 1].kind == NUMBER and any(map(str.islower, forms)):
        return False
    if not any(map(str.islower, forms)):  # "CO" and "Co", or a case-sensitive code.
        is_mixed = not any(map(str.isupper, forms)) and not all(map(str.istitle, forms))
        return len(key) <= 2 or (is_mixed and not equivalence.speller.is_word(key))
    if any(map(str.isupper, forms)):  # "US" and "us".
        return len(key) <= 4 and equivalence.speller.is_common_noun(key)
    text, index = (left, i) if forms[1].islower() else (right, j)
    if text.is_sentence_boundary(index):
        is_lowercased = text.text[1:] != text.text[1:].lower() and any(
            side.text.islower() for side in (left, right)
        )
        return not is_lowercased and equivalence.speller.has_tag(key, NAME_HOMOGRAPH)
    if index > 1 and text.words[index - 1].text.istitle():
        return False
    return equivalence.speller.is_also_name(key)
