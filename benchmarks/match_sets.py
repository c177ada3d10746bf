"""The collections on which `match` is fitted and measured.

Beside the five match sets, pairs are derived from Wikipedia, from SemEval 2012 and 2013, and from
generated product names, so that the weights also suit titles, product names and other languages.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, partial
from random import Random
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.common import DATA, read_articles
from benchmarks.match_products import generate_product_pairs

MATCH_SETS = ("taln-fr", "acl-en", "cochrane-en", "orangesum-fr", "scitldr-en")
SENTENCE_END = re.compile(r"(?<=[^\W\d_A-Z]{2}[.!?]|[\d)\"»][\w)\"»][.!?])\s+|(?<=[。।])|\n+")


class PairSource(NamedTuple):
    """`left[i]` goes with `right[i]`. `make_variant` returns another left text for it."""

    lang: str
    left: list[str]
    right: list[str]
    make_variant: Callable[[str, str, Random], str]
    left_lang: str | None = None  # If the left texts are in another language than `lang`.


class Sample(NamedTuple):
    """Two shuffled lists. `gold` is each left text's partner, or -1."""

    left: list[str]
    right: list[str]
    gold: np.ndarray


def draw_sample(
    source, order, pair_count, unpaired_left_count, unpaired_right_count, rng, repeats=0
):
    """Use the first items of `order` as pairs, then as texts with no partner on each side."""
    order = list(order)
    shared, rest = order[:pair_count], order[pair_count:]
    lefts = [(source.left[i], i) for i in shared + rest[:unpaired_left_count]]
    for i in rng.choices(shared, k=repeats) if shared else ():
        lefts.append((source.make_variant(source.left[i], source.right[i], rng), i))
    rights = shared + rest[unpaired_left_count : unpaired_left_count + unpaired_right_count]
    rng.shuffle(lefts)
    rng.shuffle(rights)
    right_indices = {item: index for index, item in enumerate(rights)}
    gold = np.array([right_indices.get(item, -1) for _, item in lefts])
    return Sample([text for text, _ in lefts], [source.right[i] for i in rights], gold)


def draw_closed_sample(source, seed=0):
    return draw_sample(source, range(len(source.left)), len(source.left), 0, 0, Random(seed))


def draw_open_sample(source, seed, unpaired_share=0.2):
    """Remove `unpaired_share` of the texts from each side, different pairs on each."""
    rng, size = Random(seed), len(source.left)
    unpaired_count = int(size * unpaired_share)
    return draw_sample(
        source,
        rng.sample(range(size), size),
        size - 2 * unpaired_count,
        unpaired_count,
        unpaired_count,
        rng,
    )


def draw_overlap_sample(source, seed, overlap):
    """Return the largest sides of equal size in which the share `overlap` has a partner."""
    rng, total = Random(seed), len(source.left)
    size = int(total / (2 - overlap))
    unpaired_count = size - int(size * overlap)
    order = rng.sample(range(total), total)
    return draw_sample(source, order, size - unpaired_count, unpaired_count, unpaired_count, rng)


def split_sentences(text):
    return [part.strip() for part in SENTENCE_END.split(text) if part.strip()]


def sample_sentences(left, right, rng):
    parts = split_sentences(left)
    start = rng.randrange(len(parts))
    return " ".join(parts[start : start + 2]) if len(parts) > 2 else perturb_text(left, right, rng)


@cache
def load_match_set(name):
    """One of the five sets, in the order of its gold.csv."""
    directory = DATA / "match" / name
    gold = pl.read_csv(directory / "gold.csv", infer_schema=False)
    sides = []
    for side in ("left", "right"):
        texts = dict(pl.read_ndjson(directory / f"{side}.jsonl.zst").select("id", "text").rows())
        sides.append([texts[key] for key in gold[side]])
    return PairSource(name[-2:], *sides, sample_sentences)


def build_excerpts(name):
    """A set with each short text cut down to one or two of its sentences."""
    source, rng = load_match_set(name), Random(1)
    pairs = [
        (sample_sentences(a, b, rng), b) for a, b in zip(source.left, source.right, strict=True)
    ]
    return build_distinct_source(source.lang, pairs, perturb_text)


def build_abstract_sentences(name):
    """One sentence of each abstract or news article of a set, and the rest of that text."""
    source, rng, pairs = load_match_set(name), Random(6), []
    for text in source.left if name in MATCH_SETS[:2] else source.right:
        parts = split_sentences(text)
        if len(parts) > 3 and len(sentence := parts.pop(rng.choice((0, 1, -1)))) > 60:
            pairs.append((sentence, " ".join(parts)))
    return build_distinct_source(source.lang, pairs, perturb_text)


@cache
def load_wikipedia(lang, held_out=False):
    """(title, text) rows. Those `held_out` never serve in fitting."""
    rows = read_articles(lang).select("title", "text").sample(fraction=1, shuffle=True, seed=0)
    split_index = min(len(rows) // 2, 65_000)
    return (rows[split_index:] if held_out else rows[:split_index]).rows()


def build_article_pairs(make_pair, lang, size=2000, held_out=False):
    """Pairs made by `make_pair(title, text, rng)`, which may give None."""
    rng, pairs = Random(2), []
    for title, text in load_wikipedia(lang, held_out):
        if len(pairs) < size and (pair := make_pair(title, text, rng)):
            pairs.append(pair)
    return build_distinct_source(lang, pairs, perturb_text)


def build_passage_pairs(lang, size=2000):
    """A sentence and the passage it was taken from. An article's other passages are hard
    negatives, like other news reports of one event."""
    rng, pairs = Random(3), []
    for _, text in load_wikipedia(lang):
        parts, step = split_sentences(text) if len(pairs) < size else [], rng.choice((6, 10, 16))
        for start in range(0, min(len(parts), 6 * step) - step + 1, step):
            passage = parts[start : start + step]
            sentence = passage.pop(rng.randrange(step))
            if len(sentence) > 80:
                pairs.append((sentence, " ".join(passage)))
    return build_distinct_source(lang, pairs, perturb_text)


def split_first_sentence(title, text, rng):
    parts = SENTENCE_END.split(text, maxsplit=1)
    return parts if len(parts) == 2 and len(parts[0]) > 12 and len(parts[1]) > 30 else None


def split_lead(title, text, rng):
    parts = split_sentences(text)
    size = min(rng.randint(2, 7), len(parts) // 4)
    return (" ".join(parts[:size]), " ".join(parts[size:])) if size >= 2 else None


def split_halves(title, text, rng):
    parts = split_sentences(text)[: rng.choice((6, 12, 40, 200))]
    half = len(parts) // 2
    return (" ".join(parts[:half]), " ".join(parts[half:])) if half >= 3 else None


def split_title(title, text, rng):
    return title, " ".join(split_sentences(text)[: rng.choice((1, 2, 5, 100))])


def perturb_title(title, text, rng):
    return perturb_text(title, title, rng), title


def perturb_sentence(title, text, rng):
    sentence = rng.choice(split_sentences(text) or [title])
    return (
        (perturb_text(perturb_text(sentence, "", rng), "", rng), sentence)
        if len(sentence) > 20
        else None
    )


def sample_two_versions(title, text, rng):
    parts = split_sentences(text)[:30]
    versions = [" ".join(part for part in parts if rng.random() < 0.7) for _ in range(2)]
    return versions if len(parts) > 5 else None


def perturb_text(text, other, rng):
    """Return `text` with random typos, omissions, abbreviations and changes of order or case."""
    words = text.split()
    for _ in range(rng.choice((0, 1, 1, 2, 3)) if len(words) > 1 else rng.randrange(2)):
        index, change = rng.randrange(len(words)), rng.random()
        word = words[index]
        if change < 0.45 and len(word) > 3 and word.isalpha():
            offset = rng.randrange(1, len(word) - 1)
            typos = ("", word[offset] * 2, rng.choice(word))
            words[index] = word[:offset] + rng.choice(typos) + word[offset + 1 :]
        elif change < 0.6 and len(words) > 2:
            del words[index : index + 1 + len(words) // 8]
        elif change < 0.7 and len(word) > 4 and word.isalpha() and len(words) > 1:
            words[index] = word[: rng.choice((1, 3, 4))] + "."
        elif change < 0.82:
            words = words[index:] + words[:index]
        elif change < 0.9:
            words.append(
                rng.choice(("(new)", "Inc.", "ed.", "2nd", "The", str(rng.randint(1950, 2025))))
            )
        elif index and len(words) > 2:
            words[index - 1 : index + 1] = [words[index - 1] + word]
    text = " ".join(words)
    if rng.random() < 0.3:
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    return rng.choice((str, str, str.lower, str.upper))(text)


def load_paraphrases(*names):
    """SemEval pairs rated 3.6 or more, without those that stsb-test shares."""
    tested = pl.read_csv(DATA / "sts/en/stsb-test.csv")
    tested = {_normalize_letters(text) for text in (*tested["text1"], *tested["text2"])}
    rows = pl.concat(pl.read_csv(DATA / f"sts/en/{name}.csv") for name in names).rows()
    pairs = [
        (a, b)
        for a, b, gold in rows
        if gold >= 3.6 and not {_normalize_letters(a), _normalize_letters(b)} & tested
    ]
    return build_distinct_source("en", pairs, perturb_text)


def generate_products(lang, seed=0, size=2000):
    return build_distinct_source(lang, generate_product_pairs(lang, seed, size), perturb_text)


def _normalize_letters(text):
    return re.sub(r"\W", "", text.lower())


def build_distinct_source(lang, pairs, make_variant):
    """Drop pairs that repeat a text, since their partner would be ambiguous."""
    kept, seen = [], (set(), set())
    for left, right in pairs:
        keys = left.lower().strip(), right.lower().strip()
        if all(keys) and keys[0] not in seen[0] and keys[1] not in seen[1]:
            kept.append((left, right))
            seen[0].add(keys[0])
            seen[1].add(keys[1])
    return PairSource(lang, *map(list, zip(*kept, strict=True)), make_variant)


# A name that starts with a match set's is left out when that set is reported.
TRAINING_SOURCES = {
    **{name: partial(load_match_set, name) for name in MATCH_SETS},
    **{f"{name} excerpts": partial(build_excerpts, name) for name in MATCH_SETS[:3]},
    **{f"{name} sentences": partial(build_abstract_sentences, name) for name in MATCH_SETS},
    **{
        f"{make_pair.__name__} {lang}": partial(build_article_pairs, make_pair, lang)
        for make_pair, langs in {
            split_first_sentence: "en fr ar ja ig",
            split_lead: "en fr es zh ar ig",
            split_halves: "en ig",
            split_title: "en fr",
            perturb_title: "en fr ar",
            perturb_sentence: "es zh",
            sample_two_versions: "fr",
        }.items()
        for lang in langs.split()
    },
    **{f"passages {lang}": partial(build_passage_pairs, lang) for lang in ("en", "fr", "es")},
    "news paraphrases": partial(
        load_paraphrases, "sts12-MSRpar-train", "sts12-MSRpar", "sts13-headlines"
    ),
    "definitions": partial(load_paraphrases, "sts12-OnWN", "sts13-OnWN", "sts13-FNWN"),
    "catalogue en": partial(generate_products, "en", 0, 1000),
    "catalogue fr": partial(generate_products, "fr", 1, 1000),
}
