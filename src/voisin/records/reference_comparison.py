"""Decide whether two references cite the same publication, by Fellegi–Sunter weights.

Each field adds log-odds for agreement or disagreement, and nothing if a value is missing.
"""

from functools import lru_cache

from voisin.records.comparison import RecordComparison
from voisin.records.reference_titles import MIN_TYPO_WORD_LENGTH, TitleRelation, compare_titles
from voisin.records.references import ParsedReference
from voisin.text.typos import is_typo_of

PRIOR_LOG_ODDS = -7.0
TITLE_WEIGHTS = {
    TitleRelation.EQUAL: 6.5,
    TitleRelation.MISSPELLED: 6.0,
    TitleRelation.EQUAL_SHORT: 3.0,
    TitleRelation.CONTAINED: 2.5,
    TitleRelation.REWORDED: 0.0,
    TitleRelation.SUBSTITUTED: -2.0,
    TitleRelation.OTHER_PUBLICATION: -3.0,
    TitleRelation.DIFFERENT: -5.0,
}
# For agreement and for disagreement.
FIELD_WEIGHTS = {
    "authors": (3.0, -5.0),
    "year": (1.0, -3.0),
    "journal": (2.0, -2.5),
    "volume": (1.5, -4.0),
    "issue": (0.0, -3.0),
    "pages": (4.0, -4.0),
    "doi": (8.0, -8.0),
    "pmid": (8.0, -8.0),
    "isbn": (3.0, -5.0),
    "edition": (0.0, -5.0),
    "type": (0.0, -3.0),
}
TOLERATED_DISAGREEMENT_WEIGHT = -0.5
MIN_SHARED_SURNAME_SHARE = 0.5


def compare_references(left: ParsedReference, right: ParsedReference) -> RecordComparison:
    """Weigh each field that both references have."""
    agreements = {
        field: agrees
        for field, agrees in _compare_fields(left, right).items()
        if agrees is not None
    }
    contributions = {
        field: FIELD_WEIGHTS[field][not agrees] for field, agrees in agreements.items()
    }
    conflicts = {field for field, agrees in agreements.items() if not agrees}
    has_same_identifier = agreements.get("doi") or agreements.get("pmid")
    has_same_position = agreements.get("pages") and agreements.get(
        "volume", agreements.get("journal") and agreements.get("year")
    )
    if has_same_position:
        # Journals change and translate their names, and a volume may span two years.
        conflicts -= {"journal", "type", "issue"}
        if abs((left.year or 0) - (right.year or 0)) == 1:
            conflicts.discard("year")
        for field in agreements.keys() - conflicts:
            contributions[field] = max(contributions[field], TOLERATED_DISAGREEMENT_WEIGHT)
    if left.title.words and right.title.words:
        relation = compare_titles(left.title, right.title)
        contributions["title"] = TITLE_WEIGHTS[relation]
        if has_same_identifier and relation is TitleRelation.EQUAL:
            conflicts &= {"doi", "pmid"}  # Such as an article and its online-first version.
        # Abstracts share pages, and sometimes the DOI of their supplement.
        is_unique_position = has_same_position and left.has_page_range and right.has_page_range
        is_tolerated = {
            TitleRelation.EQUAL: True,
            TitleRelation.EQUAL_SHORT: True,
            TitleRelation.MISSPELLED: has_same_position or has_same_identifier,
            TitleRelation.CONTAINED: has_same_position or has_same_identifier,
            TitleRelation.REWORDED: is_unique_position or agreements.get("pmid"),
        }
        if not is_tolerated.get(relation):
            conflicts.add("title")
    elif not has_same_identifier:
        conflicts.add("title")
    return RecordComparison.from_log_odds(PRIOR_LOG_ODDS, contributions, tuple(sorted(conflicts)))


def cite_different_publications(left: ParsedReference, right: ParsedReference) -> bool:
    """Return whether two similar references have more conflicts than an error would explain.

    They may cite an article and its erratum, its conference abstract or its second part.
    """
    comparison = compare_references(left, right)
    conflicts = {*comparison.conflicts}
    if sum(comparison.contributions.values()) + PRIOR_LOG_ODDS > 0 and len(conflicts) < 2:
        return False
    if left.title.markers != right.title.markers or conflicts & {"doi", "pmid", "type"}:
        return True
    return "pages" in conflicts and bool(conflicts - {"pages", "issue"})


def _compare_fields(left: ParsedReference, right: ParsedReference) -> dict[str, bool | None]:
    """Return whether each field but the title agrees, or None where a value is missing."""
    return {
        "authors": _compare_surnames(left.surnames, right.surnames),
        "year": _compare_values(left.year, right.year),
        "journal": _compare_journals(left.journal_names, right.journal_names),
        "volume": _compare_values(left.volume, right.volume),
        "issue": _compare_values(left.issue, right.issue),
        "pages": _compare_pages(left, right),
        "doi": _compare_values(left.doi, right.doi),
        "pmid": _compare_values(left.pmid, right.pmid),
        "isbn": _compare_values(left.isbn, right.isbn),
        "edition": _compare_values(left.edition, right.edition),
        "type": False if _is_abstract_of(left, right) or _is_abstract_of(right, left) else None,
    }


def _compare_values(left: object, right: object) -> bool | None:
    return None if left is None or right is None else left == right


def _compare_pages(left: ParsedReference, right: ParsedReference) -> bool | None:
    if (agrees := _compare_values(left.first_page, right.first_page)) is not False:
        return agrees
    for ranged, other in ((left, right), (right, left)):
        # An electronic article is paginated from 1, or cited by a number or by its last page.
        is_electronic = ranged.first_page == 1 or ranged.last_page == other.first_page
        if is_electronic and ranged.has_page_range and other.last_page is None:
            return None
    return False


def _is_abstract_of(abstract: ParsedReference, article: ParsedReference) -> bool:
    return abstract.is_conference_item and not article.is_conference_item and article.has_page_range


def _compare_surnames(left: tuple[str, ...], right: tuple[str, ...]) -> bool | None:
    """A list may be cut short, so only the shorter one must be found in the other."""
    if not left or not right:
        return None
    shorter, longer = sorted((left, right), key=len)
    shared_count = len(set(shorter).intersection(longer))
    if shared_count >= MIN_SHARED_SURNAME_SHARE * len(set(shorter)):
        return True
    return left[0] == right[0] or (
        len(left[0]) >= MIN_TYPO_WORD_LENGTH and is_typo_of(left[0], right[0])
    )


@lru_cache(maxsize=1 << 16)
def _compare_journals(
    left: tuple[tuple[str, ...], ...], right: tuple[tuple[str, ...], ...]
) -> bool | None:
    if not left or not right:
        return None
    return any(
        _is_abbreviation("".join(left_words), right_words)
        or _is_abbreviation("".join(right_words), left_words)
        for left_words in left
        for right_words in right
    )


@lru_cache(maxsize=1 << 12)
def _is_abbreviation(letters: str, words: tuple[str, ...]) -> bool:
    """Return whether `letters` joins a prefix of each word, as "archinternmed" or "bmj" does."""
    if not words or not letters:
        return not words and not letters
    for length in range(1, min(len(letters), len(words[0])) + 1):
        if letters[length - 1] != words[0][length - 1]:
            break
        if _is_abbreviation(letters[length:], words[1:]):
            return True
    return False
