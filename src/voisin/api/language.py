"""The languages of a job's texts.

Word frequencies decide among the languages that have a model. The general detector is slow to
load, and is consulted only if those languages cover too few of the words.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from voisin.core.errors import VoisinError
from voisin.core.notices import log_notice
from voisin.encoders.language_id import LanguageScores, compute_lexicon_coverage, score_languages
from voisin.storage.language_table import BUNDLED_LANGUAGES
from voisin.storage.model import StoredModel, find_model, get_user_model_directory
from voisin.text.language import (
    count_languages,
    detect_language,
    get_excerpt,
    is_detectable,
    sample_excerpts,
)
from voisin.text.language_codes import to_wikipedia_code

# If no text of a sample of this size is in another language, the others are not examined.
SAMPLE_SIZE = 1024
# Frequent words cover this share of ordinary text, and less of a related language.
CLEAR_COVERAGE = 0.8
# A model that knows this share of the words is used whatever the detector says.
CLEAR_LEXICON_COVERAGE = 0.9
# If the detector is unsure, a model must know this share of the words.
MIN_LEXICON_COVERAGE = 0.6
# It wins close calls, and its lexicon has the most rare words and names.
FALLBACK_LANGUAGE = "en"
_DETECTOR_SAMPLE_SIZE = 64

_CODE = re.compile(r"([a-z]{2,3}|simple)([-_][a-z0-9]+)*")
_REGION = re.compile(r"([a-z]{2,3})[-_]([a-z]{2}|\d{3}|han[st])")


class JobLanguages(NamedTuple):
    """The main language of a job, or None if it is unsure, and the language of each other text."""

    main_lang: str | None
    foreign_texts: dict[str, str]


@lru_cache(maxsize=64)
def normalize_language_code(lang: str) -> str:
    """Return Wikipedia's form of the code: fr for FR or fr-CA."""
    code = lang.strip().lower()
    if not _CODE.fullmatch(code):
        raise VoisinError(f"{lang!r} is not a language code. Give one such as en, fr or br.")
    return to_wikipedia_code(
        regional_match[1] if (regional_match := _REGION.fullmatch(code)) else code
    )


def resolve_language(collections: Sequence[Sequence[str]]) -> str | None:
    """Return the language of most texts, or None if it is unsure."""
    return resolve_languages(collections).main_lang


def resolve_languages(
    collections: Sequence[Sequence[str]],
    declared_languages: Sequence[str | None] = (),
    main_model: StoredModel | None = None,
) -> JobLanguages:
    """Find the language of each text of `collections`.

    `declared_languages` may fix that of each collection. `main_model` fixes the main language.
    Texts whose language has no vectors in the shared space are read in the main language.
    """
    declared_languages = [*declared_languages, *[None] * len(collections)][: len(collections)]
    assignments = _assign_collections(collections, declared_languages, main_model)
    counts = Counter[str | None]()
    for texts, assignment in zip(collections, assignments, strict=True):
        counts.update(assignment.foreign_texts.values())
        counts[assignment.main_lang] += max(0, len(texts) - len(assignment.foreign_texts))
    languages = [lang for lang in counts if lang]
    if main_model is not None and main_model.lang not in languages and not any(declared_languages):
        return JobLanguages(main_model.lang, {})
    # The order does not depend on which collection is the left one.
    languages.sort(
        key=lambda lang: (
            -counts[lang],
            not _is_multilingual(lang),
            lang != FALLBACK_LANGUAGE,
            lang,
        )
    )
    main_lang = main_model.lang if main_model else next(iter(languages), None)
    if not (other_languages := [lang for lang in languages if lang != main_lang]):
        return JobLanguages(main_lang, {})
    is_comparable = main_model.is_multilingual if main_model else _is_multilingual(main_lang)
    supported = {lang for lang in other_languages if is_comparable and _is_multilingual(lang)}
    if unsupported := [lang for lang in other_languages if lang not in supported]:
        _report_unsupported(main_lang, unsupported)
    foreign_texts: dict[str, str] = {}
    for texts, assignment in zip(collections, assignments, strict=True):
        if assignment.main_lang in supported:
            foreign_texts |= dict.fromkeys(texts, assignment.main_lang)
        foreign_texts |= assignment.foreign_texts
    return JobLanguages(
        main_lang, {text: lang for text, lang in foreign_texts.items() if lang in supported}
    )


def detect_text_languages(texts: Sequence[str], default_lang: str | None) -> list[str]:
    """Return the language of each text. Ambiguous texts get `default_lang`, or "" if None."""
    scores = score_languages([get_excerpt(text) for text in texts], list_extra_models(None))
    if default_lang not in scores.languages:
        return [default_lang or ""] * len(texts)
    indices = scores.assign_languages(scores.choose_language(default_lang))
    return [scores.languages[index] for index in indices.tolist()]


def _assign_collections(
    collections: Sequence[Sequence[str]],
    declared_languages: Sequence[str | None],
    main_model: StoredModel | None,
) -> list[JobLanguages]:
    """Return the languages of each collection on its own."""
    if all(declared_languages):
        return [JobLanguages(lang, {}) for lang in declared_languages]
    extra_models = list_extra_models(main_model)
    samples = [sample_excerpts(texts, SAMPLE_SIZE) for texts in collections]
    scores = score_languages([text for sample in samples for text in sample], extra_models)
    default_lang = main_model.lang if main_model else scores.choose_language(FALLBACK_LANGUAGE)
    bounds = pairwise(accumulate(map(len, samples), initial=0))
    sample_scores = [scores.select_texts(slice(*bound)) for bound in bounds]
    side_languages = [side.choose_language(default_lang) for side in sample_scores]
    sample_indices = [
        side.assign_languages(lang)
        for side, lang in zip(sample_scores, side_languages, strict=True)
    ]
    # Sides that agree are verified together, since one of them may be a single rare word.
    is_uniform = len(set(side_languages)) == 1
    if is_uniform:
        pooled_sample = sorted(text for sample in samples for text in sample)
        coverage = scores.compute_coverage(np.concatenate(sample_indices))
        pooled_lang = _verify_language(side_languages[0], pooled_sample, coverage, scores)
    assignments = []
    for index, texts in enumerate(collections):
        lang, indices = side_languages[index], sample_indices[index]
        if declared_languages[index]:
            assignments.append(JobLanguages(declared_languages[index], {}))
            continue
        coverage = sample_scores[index].compute_coverage(indices)
        verified_lang = (
            pooled_lang if is_uniform else _verify_language(lang, samples[index], coverage, scores)
        )
        foreign_texts = {}
        if verified_lang == lang and (indices != scores.languages.index(lang)).any():
            if len(indices) < len(texts):  # Only a sample was scored.
                text_scores = score_languages(list(map(get_excerpt, texts)), extra_models)
                indices = text_scores.assign_languages(lang)
            foreign_rows = np.flatnonzero(indices != scores.languages.index(lang)).tolist()
            foreign_texts = {texts[row]: scores.languages[indices[row]] for row in foreign_rows}
        assignments.append(JobLanguages(verified_lang, foreign_texts))
    return assignments


def _verify_language(
    lang: str, sample: Sequence[str], coverage: float, scores: LanguageScores
) -> str | None:
    """Return `lang`, or the language without a model that `sample` is in, or None if unsure."""
    if coverage >= CLEAR_COVERAGE:
        return lang
    if not scores.word_counts.any():
        return None
    model = find_model(lang)
    lexicon_coverage = compute_lexicon_coverage(sample, model) if model else coverage
    if lexicon_coverage >= CLEAR_LEXICON_COVERAGE:
        return lang
    is_plausible = lexicon_coverage >= MIN_LEXICON_COVERAGE
    if is_plausible and not is_detectable(lang):
        return lang
    excerpts = sample_excerpts(sample, _DETECTOR_SAMPLE_SIZE)
    votes = count_languages(excerpts)
    if 4 * votes.total() > len(excerpts):
        detected_lang: str | None = votes.most_common(1)[0][0]
    else:
        detected_lang = detect_language("\n".join(excerpts))
    # Among the languages that have a model, word frequencies are more accurate than the detector.
    if is_plausible and (detected_lang is None or detected_lang in scores.languages):
        return lang
    fallback_model = find_model(FALLBACK_LANGUAGE)
    if detected_lang is None and fallback_model is not None:
        is_known = compute_lexicon_coverage(sample, fallback_model) >= MIN_LEXICON_COVERAGE
        return FALLBACK_LANGUAGE if is_known else None
    return detected_lang


def list_extra_models(main_model: StoredModel | None) -> list[StoredModel]:
    """Return a model for each language that is installed or named, but not bundled."""
    names = sorted(path.name for path in get_user_model_directory().glob("*/"))
    models = [find_model(name) for name in names if name not in BUNDLED_LANGUAGES]
    model_by_language = {model.lang: model for model in (*models, main_model) if model}
    return [model for lang, model in model_by_language.items() if lang not in BUNDLED_LANGUAGES]


def _is_multilingual(lang: str | None) -> bool:
    if lang is None or lang in BUNDLED_LANGUAGES:
        return lang is not None
    model = find_model(lang)
    return model is not None and model.is_multilingual


def _report_unsupported(main_lang: str | None, languages: Sequence[str]) -> None:
    log_notice(
        f'Some texts are in {", ".join(languages)}, and are read as "{main_lang}". Comparing '
        "across languages needs a multilingual --model, or a model from `voisin build --teacher`."
    )
