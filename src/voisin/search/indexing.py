"""Building the arrays of a segment, with the analysis that queries share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from voisin.core.arrays import BoolArray, IntArray, compute_offsets
from voisin.core.kernels import kernel
from voisin.core.parallel import run_in_background
from voisin.encoders.analysis import Analysis, analyze_tokens
from voisin.encoders.multilingual import analyze_texts
from voisin.encoders.protocol import Role
from voisin.measures.settings import Settings
from voisin.readers.collection import Collection
from voisin.retrieval import bm25
from voisin.retrieval.dense import IVFIndex, QuantizedVectors
from voisin.retrieval.inverted_index import InvertedIndex
from voisin.search.search_index import BM25_B, SearchIndex
from voisin.storage.documents import DocumentStore
from voisin.storage.lexicon import NUMBER, STOPWORD
from voisin.text.counts import count_term_ids
from voisin.text.passages import split_passages
from voisin.text.scanner import CAPITALIZED, SENTENCE_START
from voisin.text.stems import compute_stem_keys
from voisin.text.stopwords import get_stopwords
from voisin.text.tokens import gather_rows, tokenize_texts

MIN_IVF_DOCUMENT_COUNT = 20_000  # Below this, dense search is exact.
# Other languages' stopword lists contain long words that users do search for.
_CURATED_STOPWORD_LANGUAGES, _MAX_STOPWORD_LENGTH = ("en", "fr", "es"), 4


def build_search_index(
    rows: Collection,
    settings: Settings,
    mean_length: float | None = None,
    encode_texts: Callable[[list[str]], QuantizedVectors] | None = None,
) -> tuple[DocumentStore, SearchIndex]:
    """Index `rows`. By default, BM25's `mean_length` and the vectors are computed here.

    Each serial step runs beside a parallel one: the texts are analyzed in input order while they
    are sorted, and the postings are built while the vectors are clustered.
    """
    passages, passage_offsets = split_passages(rows.texts)
    language_codes, language_ids = _assign_language_ids(rows.texts, settings)
    with run_in_background(
        DocumentStore.from_collection, rows, passages, passage_offsets
    ) as get_documents:
        analysis, token_offsets = _analyze_documents(
            passages, passage_offsets, language_codes, language_ids, settings
        )
    documents = get_documents()
    order = documents.row_indices
    if encode_texts is None:
        vectors = encode_quantized(analysis, rows.texts, settings, "document", order)
    else:
        vectors = encode_texts(documents.texts)

    def build_lexical_arrays() -> dict[str, Any]:
        passage_ids, _ = gather_rows(np.arange(len(passages)), passage_offsets, order)
        tokens = select_content_tokens(analysis, token_offsets, settings.lang)
        return _build_lexical_arrays(
            analysis, *gather_rows(*tokens, passage_ids), documents.passage_offsets, mean_length
        )

    with run_in_background(build_lexical_arrays) as get_lexical_arrays:
        ivf_index = _build_ivf_index(vectors)
    return documents, SearchIndex(
        **get_lexical_arrays(),
        language_codes=np.array(language_codes, np.bytes_),
        document_language_ids=language_ids[order],
        vector_values=vectors.values,
        vector_scales=vectors.scales,
        centroid_values=ivf_index.centroids.values,
        centroid_scales=ivf_index.centroids.scales,
        cluster_offsets=ivf_index.offsets,
        cluster_members=ivf_index.members,
    )


def select_content_tokens(
    analysis: Analysis, offsets: IntArray, lang: str | None
) -> tuple[IntArray, IntArray]:
    """Return the form ids without stopwords, and the updated `offsets`.

    A stopword that is capitalized inside a sentence, such as "May" or "WHO", is kept.
    """
    tokens = analysis.tokens
    is_stopword = analysis.terms.flags[analysis.form_term_ids] & STOPWORD > 0
    if lang not in _CURATED_STOPWORD_LANGUAGES:
        is_stopword &= np.diff(tokens.forms.offsets) <= _MAX_STOPWORD_LENGTH
        # Without a list, the flag is inferred from these texts, and would differ for queries.
        is_stopword &= bool(get_stopwords(lang))
    form_ids, new_offsets = np.empty_like(tokens.form_ids), np.zeros(len(offsets), np.int64)
    _remove_stopwords(tokens.form_ids, tokens.flags, offsets, is_stopword, form_ids, new_offsets)
    return form_ids[: new_offsets[-1]], new_offsets


def compute_form_stem_keys(analysis: Analysis) -> IntArray:
    """Return a hash of each form's unaccented prefix. A number is hashed whole."""
    is_number = analysis.terms.flags[analysis.form_term_ids] & NUMBER > 0
    return compute_stem_keys(analysis.tokens.forms, is_number)


def encode_quantized(
    analysis: Analysis, texts: Sequence[str], settings: Settings, role: Role, rows: IntArray
) -> QuantizedVectors:
    """Return the vectors of the texts at `rows`, with zero dimensions if there is no model."""
    if settings.encoder.name is None:
        return QuantizedVectors.from_vectors(np.empty((len(rows), 0), np.float32))
    get_vectors = settings.encoder.create_lookup(texts, analysis, role)
    return QuantizedVectors.from_lookup(lambda indices: get_vectors(rows[indices]), len(rows))


def _assign_language_ids(texts: list[str], settings: Settings) -> tuple[list[str], IntArray]:
    if not settings.is_multilingual:
        return [settings.lang or ""], np.zeros(len(texts), np.uint16)
    languages = settings.get_languages(texts)
    id_by_code = {code: index for index, code in enumerate(sorted(set(languages)))}
    return list(id_by_code), np.array([id_by_code[code] for code in languages], np.uint16)


def _analyze_documents(
    passages: list[str],
    passage_offsets: IntArray,
    language_codes: list[str],
    language_ids: IntArray,
    settings: Settings,
) -> tuple[Analysis, IntArray]:
    """Return the analysis of whole documents, and the token offsets of their passages."""
    if not settings.is_multilingual:
        tokens = tokenize_texts(passages, settings.lang)
        document_tokens = replace(tokens, offsets=tokens.offsets[passage_offsets])
        return analyze_tokens(document_tokens, settings), tokens.offsets
    passage_language_ids = language_ids.repeat(np.diff(passage_offsets)).tolist()
    languages = [language_codes[language_id] for language_id in passage_language_ids]
    analysis = analyze_texts(passages, settings, languages)
    return analysis.join_texts(passage_offsets), analysis.tokens.offsets


def _build_lexical_arrays(
    analysis: Analysis,
    token_form_ids: IntArray,
    passage_offsets: IntArray,
    document_offsets: IntArray,
    mean_length: float | None,
) -> dict[str, Any]:
    """Return the fields of `SearchIndex` that hold tokens, terms, stems and postings."""
    term_keys, term_ids = np.unique(analysis.terms.keys, return_inverse=True)
    form_term_ids = term_ids.astype(np.int32)[analysis.form_term_ids]
    inverted_index = _build_bm25_index(
        form_term_ids[token_form_ids],
        passage_offsets[document_offsets],
        len(term_keys),
        mean_length,
    )

    # A term takes the stem of its most frequent form. Ties do not depend on the input order.
    form_frequencies = np.bincount(token_form_ids, minlength=len(form_term_ids))
    frequency_order = np.argsort(form_frequencies << 32 | analysis.tokens.forms.keys >> 31)
    top_form_ids = np.empty(len(term_keys), np.int64)
    top_form_ids[form_term_ids[frequency_order]] = frequency_order
    term_stem_keys = compute_form_stem_keys(analysis)[top_form_ids]
    stem_keys, term_stem_ids = np.unique(term_stem_keys, return_inverse=True)
    term_stem_ids = term_stem_ids.astype(np.int32)
    form_stem_ids = term_stem_ids[form_term_ids]
    form_order = np.argsort(form_stem_ids, kind="stable")
    new_form_ids = np.empty(len(form_order), np.int32)
    new_form_ids[form_order] = np.arange(len(form_order))

    document_frequencies = np.diff(inverted_index.offsets)
    return {
        "token_form_ids": new_form_ids[token_form_ids],
        "passage_offsets": passage_offsets,
        "document_offsets": document_offsets,
        "form_keys": analysis.tokens.forms.keys[form_order],
        "form_term_ids": form_term_ids[form_order],
        "form_stem_ids": form_stem_ids[form_order],
        "term_keys": term_keys,
        "term_stem_ids": term_stem_ids,
        "stem_keys": stem_keys,
        "stem_form_offsets": compute_offsets(np.bincount(form_stem_ids, minlength=len(stem_keys))),
        "stem_top_term_ids": _find_top_terms(term_stem_ids, document_frequencies, len(stem_keys)),
        "posting_offsets": inverted_index.offsets,
        "posting_document_ids": inverted_index.document_ids,
        "posting_weights": inverted_index.weights,
        "posting_max_weights": inverted_index.max_weights,
    }


def _build_bm25_index(
    term_ids: IntArray, offsets: IntArray, term_count: int, mean_length: float | None
) -> InvertedIndex:
    lengths = np.diff(offsets)
    mean_length = mean_length or len(term_ids) / max(1, len(lengths))
    length_norms = bm25.compute_length_norms(lengths, mean_length, BM25_B)
    counts = count_term_ids(term_ids, offsets, term_count)
    return bm25.build_inverted_index(counts, length_norms, term_count)


def _find_top_terms(
    term_stem_ids: IntArray, document_frequencies: IntArray, stem_count: int
) -> IntArray:
    """Return the two terms of each stem with the highest document frequencies, or -1."""
    order = np.lexsort((-document_frequencies, term_stem_ids))
    sorted_stem_ids = term_stem_ids[order]
    ranks = np.arange(len(order)) - np.searchsorted(sorted_stem_ids, sorted_stem_ids)
    top_term_ids = np.full((stem_count, 2), -1, np.int32)
    is_top = ranks < top_term_ids.shape[1]
    top_term_ids[sorted_stem_ids[is_top], ranks[is_top]] = order[is_top]
    return top_term_ids


def _build_ivf_index(vectors: QuantizedVectors) -> IVFIndex:
    """Return an index with no clusters if the collection is small or has no vectors."""
    document_count = len(vectors.scales)
    if document_count < MIN_IVF_DOCUMENT_COUNT or not vectors.values.size:
        return IVFIndex(vectors.select_rows(slice(0)), np.zeros(1, np.int64), np.empty(0, np.int32))
    return IVFIndex.from_vectors(vectors, math.isqrt(document_count) // 2)


@kernel(_nrt=False)
def _remove_stopwords(
    form_ids: IntArray,
    token_flags: IntArray,
    offsets: IntArray,
    is_stopword: BoolArray,
    kept_form_ids: IntArray,
    kept_offsets: IntArray,
) -> None:
    kept_count = 0
    for text in range(len(offsets) - 1):
        for token in range(offsets[text], offsets[text + 1]):
            kept_form_ids[kept_count] = form_ids[token]
            is_name = token_flags[token] & (CAPITALIZED | SENTENCE_START) == CAPITALIZED
            kept_count += int(is_name | (not is_stopword[form_ids[token]]))
        kept_offsets[text + 1] = kept_count
