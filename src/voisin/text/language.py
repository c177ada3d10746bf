"""Language detection."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

lazy from py3langid.langid import MODEL_FILE, LanguageIdentifier

from voisin.text.language_codes import to_wikipedia_code

SAMPLE_TEXT_COUNT = 256
SAMPLE_CHARACTER_COUNT = 240
MIN_PROBABILITY = 0.5  # A prediction with this probability or less is discarded.


def get_excerpt(text: str) -> str:
    """Return the middle of `text`, since a paper may start in another language."""
    if len(text) <= SAMPLE_CHARACTER_COUNT:
        return text
    start = (len(text) - SAMPLE_CHARACTER_COUNT) // 2
    return text[start : start + SAMPLE_CHARACTER_COUNT]


def sample_excerpts(texts: Sequence[str], max_count: int = SAMPLE_TEXT_COUNT) -> list[str]:
    """Return the excerpts of at most `max_count` evenly spaced texts."""
    if len(texts) > max_count:
        texts = [texts[index * len(texts) // max_count] for index in range(max_count)]
    return [get_excerpt(text) for text in texts if text]


def detect_language(text: str) -> str | None:
    """Return the language code of `text`, or None if the prediction is not confident."""
    lang, probability = _load_detector().classify(text)
    return to_wikipedia_code(lang) if probability > MIN_PROBABILITY and lang != "zxx" else None


def count_languages(texts: Sequence[str]) -> Counter[str]:
    """Count the texts in each language, skipping those with no confident prediction."""
    return Counter(filter(None, map(detect_language, texts)))


def is_detectable(lang: str) -> bool:
    return to_wikipedia_code(lang) in map(to_wikipedia_code, _load_detector().labels)


@cache
def _load_detector() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
