"""What text comparison knows about a language: function words, abbreviations and synonyms."""

import tomllib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
lazy from compression import zstd

from voisin.text.normalization import fold_accents

RULES_DIRECTORY = Path(__file__).with_name("languages")
WORDNET_PATH = RULES_DIRECTORY / "wordnet.tsv.zst"

# The tags of WordNet lemmas.
MAY_BE_VERB, USUALLY_VERB = "v", "V"
OPAQUE_PREFIX = "p"  # It starts with "re", but does not mean "again": resign is not re-sign.
NAME_HOMOGRAPH = "n"  # A capital makes a frequent, unrelated name of it: polish and Polish.

type Phrase = tuple[str, ...]
type PhraseIndex = dict[str, list[tuple[Phrase, Phrase]]]
type WordSet = frozenset[str]


@dataclass(frozen=True, eq=False)
class LanguageRules:
    """The content of `languages/LANG.toml`. A language with no file has no rules."""

    articles: WordSet = frozenset()
    gendered_articles: bool = False  # Whether a change of article may change the noun's meaning.
    optional: WordSet = frozenset()  # Other words that may be omitted.
    quantifiers: WordSet = frozenset()  # An article matters before these: "a few" and "few".
    closed_compounds: WordSet = frozenset()  # A hyphen makes another word of these: co-op.
    accented_words: WordSet = frozenset()  # If set, the only words whose accents matter.
    copulas: Phrase = ()  # The present tense forms come first.
    auxiliaries: WordSet = frozenset()
    future: WordSet = frozenset()  # Equal to the present tense in a text that has a time word.
    time_words: WordSet = frozenset()
    agent_markers: WordSet = frozenset()  # These introduce the agent of a passive verb.
    genitive_markers: WordSet = frozenset()
    conjunctions: WordSet = frozenset()
    infinitive_suffixes: Phrase = ()  # A lemma with one of these may be a verb.
    prepositions: WordSet = frozenset()  # The word after one of these is no verb.
    adjunct_starts: WordSet = frozenset()  # The first words of phrases that may be moved.
    movable: WordSet = frozenset()  # Adverbs that may be moved.
    adverb_suffixes: Phrase = ()
    focus_words: WordSet = frozenset()  # Adverbs whose position matters.
    particles: WordSet = frozenset()
    verb_second: bool = False
    question_starts: WordSet = frozenset()
    months: Phrase = ()
    ordinals: Phrase = ()
    ordinal_suffixes: WordSet = frozenset()
    # Replacements that always apply. A key that ends with an apostrophe is an elided prefix.
    expansions: dict[str, Phrase] = field(default_factory=dict)
    clitics: dict[str, Phrase] = field(default_factory=dict)  # The same for suffixes.
    # Symmetric but not transitive: "st" is "street" or "saint". Keyed by unaccented first word.
    abbreviations: PhraseIndex = field(default_factory=dict)
    synonyms: PhraseIndex = field(default_factory=dict)
    # One of these words has another common sense, so they never justify a drop: fee and charge.
    ambiguous_synonyms: PhraseIndex = field(default_factory=dict)


class WordNet:
    """Relations between English lemmas, from the file that `scripts/build_wordnet.py` writes."""

    def __init__(self) -> None:
        lines = zstd.decompress(WORDNET_PATH.read_bytes()).decode().splitlines()
        self._entries = dict(line.split("\t", 1) for line in lines)

    def __contains__(self, lemma: str) -> bool:
        return lemma in self._entries

    def get_relations(self, lemma: str) -> list[list[str]]:
        """Return the lemma's synonyms in its dominant sense, in any sense, and its antonyms."""
        return self._get_columns(lemma)[:3]

    def get_tags(self, lemma: str) -> list[str]:
        """Return the lemma's tags, such as MAY_BE_VERB."""
        return self._get_columns(lemma)[3]

    def get_collocations(self, lemma: str) -> list[str]:
        """Return the fixed two-word expressions that contain the lemma, such as "big sister"."""
        return self._get_columns(lemma)[4]

    def _get_columns(self, lemma: str) -> list[list[str]]:
        columns = self._entries.get(lemma, "\t" * 4).split("\t")
        return [column.split(",") if column else [] for column in columns]


@cache
def load_wordnet() -> WordNet:
    return WordNet()


@cache
def load_language_rules(lang: str | None) -> LanguageRules:
    """Return the rules of `lang`. Texts too short for detection (None) get the English ones."""
    path = RULES_DIRECTORY / f"{lang or 'en'}.toml"
    values: dict[str, Any] = tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
    for name, value in values.items():
        if name in ("expansions", "clitics"):
            values[name] = {key: tuple(words.split()) for key, words in _parse_entries(value)}
        elif name == "abbreviations":
            entries = _parse_entries(value)
            values[name] = _index_pairs(
                [(short, long) for short, forms in entries for long in forms.split("/")]
            )
        elif name.endswith("synonyms"):
            groups = [group.split("/") for group in value.split(",")]
            values[name] = _index_pairs(
                [(a, b) for group in groups for index, a in enumerate(group) for b in group[:index]]
            )
        elif name in ("copulas", "adverb_suffixes", "infinitive_suffixes", "months", "ordinals"):
            values[name] = tuple(value.split())
        elif isinstance(value, str):
            values[name] = frozenset(value.split())
    return LanguageRules(**values)


def _parse_entries(text: str) -> list[tuple[str, str]]:
    entries = (entry.partition(" = ") for entry in text.split(","))
    return [(key.strip(), value.strip()) for key, _, value in entries]


def _index_pairs(pairs: list[tuple[str, str]]) -> PhraseIndex:
    index = defaultdict(list)
    for pair in pairs:
        left, right = (tuple(fold_accents(phrase).split()) for phrase in pair)
        index[left[0]].append((left, right))
        index[right[0]].append((right, left))
    return dict(index)
