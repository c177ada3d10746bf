"""The collections on which `match` across languages is fitted and measured."""

import re
from functools import cache, partial
from random import Random

import numpy as np
import polars as pl

from benchmarks import match_sets
from benchmarks.common import DATA, read_articles
from benchmarks.match_sets import PairSource, build_distinct_source, perturb_text, split_sentences
from voisin.storage.lexicon import NAME, NUMBER
from voisin.storage.model import find_model
from voisin.text.tokens import Forms

FITTED_TATOEBA, HELD_OUT_TATOEBA = ("pt", "ru", "ar"), ("fr", "es", "ja")
# How often a generated translation takes a word's nearest neighbor, its second, and so on.
NEIGHBOR_WEIGHTS = (60, 14, 9, 7, 5, 5)
DROPPED_WORD_SHARE, KEPT_NAME_SHARE = 0.15, 0.7
TARGET_VOCABULARY_SIZE = 20_000


def load_tatoeba(lang):
    """Sentences in `lang` and their English translations, in the order of gold.csv."""
    directory = DATA / "translations" / f"tatoeba-{lang}-en"
    gold = pl.read_csv(directory / "gold.csv")
    sides = []
    for side in ("left", "right"):
        texts = dict(pl.read_csv(directory / f"{side}.csv").rows())
        sides.append([texts[key] for key in gold[side]])
    return PairSource("en", *sides, perturb_text, lang)


@cache
def join_articles(lang):
    """Articles that have the same title in `lang` and in English, except years and numbers."""
    articles = read_articles(lang).join(read_articles("en"), on="title", maintain_order="left")
    articles = articles.filter(~pl.col("title").str.contains(r"^\d+$"))
    return articles.select("text", "text_right").sample(fraction=1, shuffle=True, seed=0).rows()


def build_article_translations(lang, sentence_count, hides_names=False, start=0, size=1200):
    """An article's first sentences in `lang`, and the English article, written independently.

    `hides_names` removes capitalized words and numbers from the former, so that only translation
    can pair them.
    """
    rng, pairs = Random(4), []
    for text, english_text in join_articles(lang)[start:]:
        lead = " ".join(split_sentences(text)[:sentence_count])
        if hides_names:
            words = [word for word in lead.split() if word == word.lower()]
            lead = " ".join(word for word in words if not re.search(r"\d", word))
        if len(lead) > 50 * sentence_count:
            english_count = rng.choice((2 * sentence_count, 20, 100))
            pairs.append((lead, " ".join(split_sentences(english_text)[:english_count])))
        if len(pairs) == size:
            break
    return build_distinct_source("en", pairs, perturb_text)._replace(left_lang=lang)


def translate_source(load_source, lang, size=800):
    """Replace each English left word with one of its nearest words in `lang`, or drop it."""
    source, rng = load_source(), Random(5)
    texts = [re.findall(r"\w+", text) for text in source.left[:size]]
    words = sorted({word.lower() for text in texts for word in text})
    english, target = find_model("en").lexicon, find_model(lang).lexicon
    term_ids, terms = english.lookup_terms(Forms.from_strings(words))
    target_vectors = target.vectors[:TARGET_VOCABULARY_SIZE].astype(np.float32)
    neighbors = []
    for block in np.array_split(terms.vectors, len(terms.vectors) // 500 + 1):
        products = block.astype(np.float32) @ target_vectors.T
        ranked = []
        for _ in NEIGHBOR_WEIGHTS:
            ranked.append(products.argmax(axis=1))
            products[np.arange(len(block)), ranked[-1]] = -np.inf
        neighbors += np.transpose(ranked).tolist()
    term_by_word = dict(zip(words, term_ids.tolist(), strict=True))
    is_known = dict(zip(words, english.find_rows(Forms.from_strings(words)) >= 0, strict=True))

    def translate_word(word):
        term = term_by_word[word.lower()]
        is_name = terms.flags[term] & NAME or not is_known[word.lower()]
        if terms.flags[term] & NUMBER or (is_name and rng.random() < KEPT_NAME_SHARE):
            return word
        return target.words[rng.choices(neighbors[term], NEIGHBOR_WEIGHTS)[0]]

    left = [
        " ".join(translate_word(word) for word in text if rng.random() > DROPPED_WORD_SHARE)
        for text in texts
    ]
    pairs = zip(left, source.right, strict=False)
    return build_distinct_source("en", pairs, perturb_text)._replace(left_lang=lang)


TRAINING_SOURCES = {
    **{f"tatoeba {lang}": partial(load_tatoeba, lang) for lang in FITTED_TATOEBA},
    "articles es": partial(build_article_translations, "es", 3),
    "definitions es": partial(build_article_translations, "es", 1, start=1500),
    "articles without names es": partial(build_article_translations, "es", 5, True, 3000),
    **{
        f"{name} {lang}": partial(translate_source, match_sets.TRAINING_SOURCES[name], lang)
        for name, lang in (
            ("split_lead en", "de"),
            ("definitions", "ru"),
            ("news paraphrases", "zh"),
            ("cochrane-en", "pt"),
            ("cochrane-en excerpts", "es"),
            ("scitldr-en", "nl"),
        )
    },
}
