"""Train a lexicon from articles, or fold new terms into an existing one."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.encoders.vocabulary import LISTED_WEIGHTS
from voisin.storage.lexicon import NAME, STOPWORD, VECTOR_LENGTH, Lexicon
from voisin.text.counts import count_term_ids
from voisin.text.idf import compute_idf
from voisin.text.lemmas import Lemmatizer
from voisin.text.tokens import Forms, Tokens
from voisin.training.contrastive import train_contrastive
from voisin.training.cooccurrence import (
    TokenStream,
    compute_ppmi,
    compute_svd_vectors,
    normalize_rows,
)
from voisin.training.vocabulary import (
    Vocabulary,
    add_spelling_variants,
    count_forms,
    select_vocabulary,
)
from voisin.training.word_families import add_relative_vectors

MAX_TOKENS = 60_000_000
MAX_TERMS = 50_000
MIN_TERM_FREQUENCY = 2
# The rest were chosen on the SemEval 2012 and 2013 sets.
SPELLING_WEIGHT = 0.45  # The norm of a spelling vector, where the semantic vector has norm 1.
SHRINKAGE_FREQUENCY = 30  # At this term frequency, the semantic vector is halved.
RARE_WEIGHT = 1.45
EVIDENCE_TOKEN_COUNT = 2_000_000
IDF_POWER, NORM_POWER, WORD_LENGTH_POWER = 0.55, 2.6, 0.1
CONTEXT_SHRINKAGE_FREQUENCY = 3  # At this frequency, a folded-in term's context vector is halved.


def train_lexicon(articles: Tokens, lang: str, lemmatizer: Lemmatizer | None = None) -> Lexicon:
    """Train a lexicon. The result is byte-identical for any number of workers."""
    empty = Lexicon.create_empty()
    statistics = count_forms(articles, lang, infers_stopwords=True)
    vocabulary = select_vocabulary(
        statistics, lang, lemmatizer, MAX_TERMS, MIN_TERM_FREQUENCY, empty
    )
    flags = vocabulary.flags
    stream = _build_content_stream(articles, vocabulary.form_rows, flags).remove_template_sentences(
        flags == 0
    )
    idf = _compute_scaled_idf(stream, len(flags))
    with threadpool_limits(1):
        initial_vectors = compute_svd_vectors(stream, len(flags))
        trained_vectors = train_contrastive(initial_vectors, idf**0.7, stream)
    has_context = initial_vectors.any(axis=1)
    weights = (
        RARE_WEIGHT
        * idf**IDF_POWER
        * _compute_weight_factors(vocabulary, trained_vectors, has_context)
    )
    semantic_vectors = add_relative_vectors(
        vocabulary.words, _shrink_rare_vectors(trained_vectors, vocabulary) * has_context[:, None]
    )
    semantic_vectors /= np.maximum(np.linalg.norm(semantic_vectors, axis=1, keepdims=True), 1)
    vectors = semantic_vectors + SPELLING_WEIGHT * look_up_vectors(empty, vocabulary.words)
    return extend_lexicon(empty, vocabulary, vectors, _apply_listed_weights(vocabulary, weights))


def compute_vector_weight(token_count: int) -> float:
    """Return the trust in vectors trained on `token_count` tokens, from 0.5 for none towards 1."""
    return round(0.5 + 0.5 * token_count / (token_count + EVIDENCE_TOKEN_COUNT), 3)


def fold_in_terms(
    lexicon: Lexicon,
    articles: Tokens,
    lang: str,
    lemmatizer: Lemmatizer | None = None,
    *,
    min_frequency: int = 1,
    is_distilled: bool = False,
) -> Lexicon:
    """Add the articles' new terms, each near the mean of its known contexts. No other changes.

    If `lexicon` `is_distilled`, its stems are better evidence than a few contexts. A new term then
    starts from the vector that it has as an unknown word, and moves as its frequency grows.
    """
    statistics = count_forms(articles, lang, infers_stopwords=False)
    # The lexicon has already decided which of the listed words are stopwords.
    statistics.flags[statistics.flags == STOPWORD] = 0
    vocabulary = select_vocabulary(statistics, lang, lemmatizer, MAX_TERMS, min_frequency, lexicon)
    flags = np.concatenate((lexicon.flags, vocabulary.flags))
    stream = _build_content_stream(articles, vocabulary.form_rows, flags)
    term_frequency = stream.count_term_frequency(len(flags))
    ppmi = compute_ppmi(stream, term_frequency, len(lexicon), first_term=len(lexicon))
    vectors = normalize_rows(ppmi @ (lexicon.vectors * lexicon.weights[:, None]))
    term_ids, terms = lexicon.lookup_terms(Forms.from_strings(vocabulary.words))
    if is_distilled:
        frequency = vocabulary.term_frequency[:, None]
        vectors *= frequency / (frequency + CONTEXT_SHRINKAGE_FREQUENCY)
        vectors += terms.vectors[term_ids] / VECTOR_LENGTH
    else:
        vectors += SPELLING_WEIGHT * look_up_vectors(Lexicon.create_empty(), vocabulary.words)
    weights = _apply_listed_weights(vocabulary, terms.weights[term_ids])
    return extend_lexicon(lexicon, vocabulary, vectors, weights)


def look_up_vectors(lexicon: Lexicon, words: Sequence[str]) -> FloatArray:
    """Return each word's unit vector. In an empty lexicon, that is its spelling vector."""
    term_ids, terms = lexicon.lookup_terms(Forms.from_strings(words))
    return terms.vectors[term_ids] / np.float32(VECTOR_LENGTH)


def _build_content_stream(articles: Tokens, form_rows: IntArray, flags: IntArray) -> TokenStream:
    is_content = (flags == 0) | (flags == NAME)
    is_content_form = np.append(is_content, False)[form_rows]
    return TokenStream.from_tokens(articles, np.where(is_content_form, form_rows, -1))


def _compute_scaled_idf(stream: TokenStream, term_count: int) -> FloatArray:
    """Return the IDF scaled to [0.05, 1], where 1 is a term of one article in 7,000."""
    article_count = len(stream.article_offsets)
    document_frequency = np.bincount(
        count_term_ids(stream.rows, stream.article_offsets, term_count).term_ids,
        minlength=term_count,
    )
    base = min(article_count + 10, 7000)
    idf = compute_idf(document_frequency, article_count, prior_count=10, smoothing=1, base=base)
    return np.clip(idf, 0.05, 1).astype(np.float32)


def _compute_weight_factors(
    vocabulary: Vocabulary, trained_vectors: FloatArray, has_context: BoolArray
) -> FloatArray:
    """Return factors near 1, from the norms: training lengthens discriminative words' vectors."""
    log_factors = np.zeros(len(trained_vectors))
    if has_context.any():
        word_lengths = np.array([len(word) for word in vocabulary.words])[has_context]
        norms = np.linalg.norm(trained_vectors[has_context], axis=1)
        raw_logs = NORM_POWER * np.log(norms) + WORD_LENGTH_POWER * np.log(word_lengths)
        log_factors[has_context] = raw_logs - np.average(
            raw_logs, weights=np.sqrt(vocabulary.term_frequency[has_context])
        )
    return np.exp(log_factors)


def _shrink_rare_vectors(vectors: FloatArray, vocabulary: Vocabulary) -> FloatArray:
    """Scale vectors to norm 1 for frequent terms, and less for rare ones."""
    shrinkage = vocabulary.term_frequency / (vocabulary.term_frequency + SHRINKAGE_FREQUENCY)
    return normalize_rows(vectors) * shrinkage.astype(np.float32)[:, None]


def _apply_listed_weights(vocabulary: Vocabulary, weights: FloatArray) -> FloatArray:
    for flag, weight in LISTED_WEIGHTS.items():
        weights[vocabulary.flags == flag] = weight
    return weights


def extend_lexicon(
    base_lexicon: Lexicon, vocabulary: Vocabulary, vectors: FloatArray, weights: FloatArray
) -> Lexicon:
    """Return `base_lexicon` followed by the terms of `vocabulary`. `vectors` have any norm."""
    forms = Forms.from_strings(vocabulary.words)
    vectors = np.clip(np.rint(normalize_rows(vectors) * VECTOR_LENGTH), -127, 127).astype(np.int8)
    words = [*base_lexicon.words, *vocabulary.words]
    spellings = add_spelling_variants(vocabulary.spellings, vocabulary.words)
    return Lexicon(
        *_merge_spelling_table(
            base_lexicon, list(spellings), np.fromiter(spellings.values(), np.int32)
        ),
        np.concatenate((base_lexicon.keys, forms.keys)),
        np.concatenate((base_lexicon.weights, weights), dtype=np.float32),
        np.concatenate((base_lexicon.flags, vocabulary.flags)),
        np.concatenate((base_lexicon.vectors, vectors)),
        np.frombuffer("\n".join(words).encode(), np.uint8),
    )


def _merge_spelling_table(
    base_lexicon: Lexicon, spellings: Sequence[str], rows: IntArray
) -> tuple[IntArray, IntArray]:
    """Return sorted keys and their rows. On a tie, a word beats a stem, then the base wins."""
    keys = np.concatenate((base_lexicon.spelling_keys, Forms.from_strings(spellings).keys))
    rows = np.concatenate((base_lexicon.spelling_rows, rows))
    order = np.argsort(rows < 0, kind="stable")
    keys, first_indices = np.unique(keys[order], return_index=True)
    return keys, rows[order][first_indices]
