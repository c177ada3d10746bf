"""The cached path of `encode` and `compare` gives the bytes of the general one."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import voisin
from voisin.api.model import Model
from voisin.core.parallel import limit_workers
from voisin.encoders import static, term_cache
from voisin.encoders.analysis import analyze_tokens
from voisin.measures import alignment, default
from voisin.measures.settings import Settings
from voisin.storage import lexicon
from voisin.storage.model import StoredModel
from voisin.text.tokens import tokenize_texts

WORDS = "the not cat cats kitten run running Paris 12 twelve 3.5 tokenizers ﬁn café 北京 ?! zqx"


def generate_texts(seed, count=200):
    rng = random.Random(seed)
    words = [*WORDS.split() * 20, *voisin.load("en").stored.lexicon.words[:300]]
    words += [f"blorp{number}" for number in range(100)]
    return [" ".join(rng.choices(words, k=rng.choice([0, 1, 1, 5, 20, 150]))) for _ in range(count)]


@pytest.fixture
def model():
    """The English model, with an empty cache."""
    return Model(StoredModel(voisin.load("en").stored.snapshot))


def compute_uncached(texts, model):
    half = len(texts) // 2
    scorer = default.create_alignment_scorer(
        texts[:half], texts[half:], Settings(lang="en", model=model.stored)
    )
    return scorer.analysis.compute_vectors(), scorer.pairs(np.arange(half), np.arange(half))


@pytest.mark.parametrize("capacity", [term_cache.MAX_CACHED_TERMS, 600, 1])
def test_results_do_not_depend_on_earlier_calls_or_on_eviction(model, monkeypatch, capacity):
    monkeypatch.setattr(term_cache, "MAX_CACHED_TERMS", capacity)
    monkeypatch.setattr(static, "CACHED_BATCH_CHARACTERS", 1_000)
    for seed in range(3):
        texts = generate_texts(seed)
        vectors, scores = compute_uncached(texts, model)
        np.testing.assert_array_equal(model.encode(texts), vectors)
        np.testing.assert_array_equal(voisin.compare(texts[:100], texts[100:], model=model), scores)
        single_scores = [
            voisin.compare(a, b, model=model) for a, b in zip(texts[:100], texts[100:], strict=True)
        ]
        assert single_scores == scores.tolist()


def test_threads_share_a_model(model):
    batches = [generate_texts(seed, 20) for seed in range(40)]
    with ThreadPoolExecutor(4) as pool:
        for texts, vectors in zip(batches, pool.map(model.encode, batches), strict=True):
            np.testing.assert_array_equal(vectors, compute_uncached(texts, model)[0])


def test_a_cache_is_discarded_after_an_interrupt(model):
    def interrupt(bags, scratch):
        raise KeyboardInterrupt

    model.encode("a cat")
    assert len(model.stored.idle_caches) == 1
    with pytest.raises(KeyboardInterrupt):
        term_cache.apply_to_bags(interrupt, ["a dog"], model.stored)
    assert not model.stored.idle_caches


def test_a_lookup_in_blocks_equals_a_single_one(model, monkeypatch):
    forms = tokenize_texts(generate_texts(0), "en").forms
    term_ids, terms = model.stored.lexicon.lookup_terms(forms)
    monkeypatch.setattr(lexicon, "_MIN_BLOCK_FORMS", 1)
    with limit_workers(7):
        block_term_ids, block_terms = model.stored.lexicon.lookup_terms(forms)
    np.testing.assert_equal([block_term_ids, *block_terms], [term_ids, *terms])


def test_aligning_with_an_empty_text_matches_nothing(model):
    tokens = tokenize_texts(["a cat", ""], "en")
    analysis = analyze_tokens(tokens, Settings(lang="en", model=model.stored))
    np.testing.assert_equal(alignment.align_terms(analysis, 0, 1), ([-1, -1], [0, 0]))
