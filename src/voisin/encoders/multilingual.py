"""The analysis of texts in several languages, each read with its own model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voisin.core.arrays import IntArray
from voisin.encoders.analysis import Analysis, analyze_tokens
from voisin.encoders.bags import WeightedBags
from voisin.encoders.config import EncoderConfig
from voisin.storage.lexicon import NUMBER, STOPWORD, UNKNOWN, VECTOR_LENGTH, Terms
from voisin.storage.model import find_model
from voisin.text.counts import TermCounts, expand_offsets
from voisin.text.hashing import factorize_keys
from voisin.text.tokens import Forms, Tokens, gather_rows, tokenize_texts

# Equal spellings in two languages are one term from this cosine: "table", but not "coin".
MIN_COGNATE_COSINE = 0.55


def analyze_texts(
    texts: Sequence[str],
    config: EncoderConfig,
    languages: Sequence[str] | None = None,
    *,
    merges_terms: bool = True,
) -> Analysis:
    """Analyze each text in its language, by default that of `config.get_languages`.

    With several languages, names, numbers and cognates of equal spelling are one term if
    `merges_terms`. Forms, and the keys of false friends, may repeat. A language whose vectors
    cannot be compared with those of `config.model` is read as `config.lang`.
    """
    if languages is None:
        languages = config.get_languages(texts) if config.is_multilingual else ()
    config_by_language = {lang: select_language(config, lang) for lang in set(languages)}
    configs = {item.lang or "": item for item in config_by_language.values()}
    if len(configs) < 2:
        config = next(iter(configs.values()), config)
        return analyze_tokens(tokenize_texts(texts, config.lang), config)
    names = sorted(configs)
    id_by_language = {
        lang: names.index(item.lang or "") for lang, item in config_by_language.items()
    }
    language_ids = np.array([id_by_language[lang] for lang in languages], np.int32)
    parts = []
    for language_id, lang in enumerate(names):
        group = [texts[index] for index in np.flatnonzero(language_ids == language_id).tolist()]
        parts.append(analyze_tokens(tokenize_texts(group, lang), configs[lang]))
    return _merge_analyses(parts, language_ids, merges_terms)


def select_language[Config: EncoderConfig](config: Config, lang: str) -> Config:
    """Return the configuration that reads `lang`, or `config` if it has no comparable model."""
    if lang == config.lang or not (lang and config.model and config.model.is_multilingual):
        return config
    model = find_model(lang)
    if model is None or not model.is_multilingual:
        return config
    return replace(config, lang=lang, model=model, lemmatizer=None)


def _merge_analyses(
    parts: Sequence[Analysis], language_ids: IntArray, merges_terms: bool
) -> Analysis:
    """Join one analysis per language id, and restore the order of the texts."""
    terms = Terms(*map(np.concatenate, zip(*(part.terms for part in parts), strict=True)))
    term_ids = np.arange(len(terms.keys), dtype=np.int32)
    if merges_terms:
        kept_indices, term_ids[:] = np.unique(find_equivalent_terms(terms), return_inverse=True)
        terms = Terms._make(array[kept_indices] for array in terms)
    term_id_maps = np.split(term_ids, np.cumsum([len(part.terms.keys) for part in parts])[:-1])
    form_shifts = np.cumsum([0, *(len(part.tokens.forms) for part in parts)]).tolist()
    text_order = np.argsort(np.argsort(language_ids, kind="stable"))
    token_offsets = _join_offsets([part.tokens.offsets for part in parts])
    bag_offsets = _join_offsets([part.bags.offsets for part in parts])

    def gather(arrays: Sequence[np.ndarray], offsets: IntArray) -> tuple[np.ndarray, IntArray]:
        return gather_rows(np.concatenate(arrays), offsets, text_order)

    forms = Forms(
        np.concatenate([part.tokens.forms.keys for part in parts]),
        np.concatenate([part.tokens.forms.letters for part in parts]),
        _join_offsets([part.tokens.forms.offsets for part in parts]),
    )
    form_ids = [
        part.tokens.form_ids + shift for part, shift in zip(parts, form_shifts, strict=False)
    ]
    tokens = Tokens(
        forms,
        gather(form_ids, token_offsets)[0],
        *gather([part.tokens.flags for part in parts], token_offsets),
    )
    mapped_parts = list(zip(parts, term_id_maps, strict=True))
    bag_term_ids, offsets = gather(
        [ids[part.bags.term_ids] for part, ids in mapped_parts], bag_offsets
    )
    counts = gather([part.bags.counts for part in parts], bag_offsets)[0]
    return Analysis(
        tokens,
        np.concatenate([ids[part.form_term_ids] for part, ids in mapped_parts]),
        terms,
        TermCounts(counts=counts, term_ids=bag_term_ids, offsets=offsets),
        gather([part.weights for part in parts], bag_offsets)[0],
        language_ids,
    )


def create_pair_bags(analysis: Analysis, equivalent_ids: IntArray, pairs: IntArray) -> WeightedBags:
    """Return one bag for each item of `pairs`, whose rows hold two text indices.

    A term becomes its entry of `equivalent_ids` only if the other text of the pair has its
    equivalent. The bags of a pair therefore do not depend on other texts.
    """
    bags = analysis.get_weighted_bags()
    term_ids, offsets = gather_rows(bags.term_ids, bags.offsets, pairs.ravel())
    weights, _ = gather_rows(bags.weights, bags.offsets, pairs.ravel())
    merged_ids = equivalent_ids[term_ids]
    group_ids, _ = factorize_keys(expand_offsets(offsets) // 2 << 32 | merged_ids)
    is_shared = np.bincount(group_ids)[group_ids] > 1
    term_ids[is_shared] = merged_ids[is_shared]
    return bags._replace(term_ids=term_ids, offsets=offsets, weights=weights)


def find_equivalent_terms(terms: Terms) -> IntArray:
    """Return, for each term, the index of the one that stands for it and for its equivalents."""
    # A word that only one of the models knows takes that model's vector.
    order = np.argsort(terms.flags & UNKNOWN, kind="stable")
    key_ids, first_indices = factorize_keys(terms.keys[order])
    targets = np.empty(len(order), np.int64)
    targets[order] = order[first_indices[key_ids]]
    repeats = np.flatnonzero(targets != np.arange(len(targets)))
    flags, target_flags = terms.flags[repeats], terms.flags[targets[repeats]]
    products = np.vecdot(terms.vectors[repeats], terms.vectors[targets[repeats]], dtype=np.int32)
    is_equivalent = (
        (products >= MIN_COGNATE_COSINE * VECTOR_LENGTH**2)
        | (flags & target_flags & NUMBER > 0)
        | ((flags & UNKNOWN > 0) & (target_flags & STOPWORD == 0))
    )
    targets[repeats[~is_equivalent]] = repeats[~is_equivalent]
    return targets


def _join_offsets(parts: Sequence[IntArray]) -> IntArray:
    return np.cumulative_sum(
        np.concatenate([np.diff(part) for part in parts]), include_initial=True
    )
