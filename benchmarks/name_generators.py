"""Synthetic tidy names, in families of siblings: products, works, organizations and addresses.

Each name states what tells it from its siblings. Two sources restate it as people do: they reorder,
abbreviate and add words, but seldom replace one.
"""

import re
from collections import defaultdict
from functools import cache

import numpy as np

from benchmarks.record_generators import COLORS, STREET_TYPES, UNITS, Generator, load_titles
from voisin.storage.model import find_bundled_model
from voisin.text.contrasts import get_contrast_words

ADDED_VARIANTS = "Pro Plus Max Mini Lite Ultra XL Deluxe SE Air Kit Diet Premium II III".split()  # noqa: SIM905
SERIES_WORDS = ("Part", "Volume", "Vol.", "Season", "Book", "No.", "Type", "Size", "Phase", "")
STOPWORDS = ("the", "of", "and", "for", "in", "with", "de")
NUMERALS = "I II III IV V VI VII VIII IX".split()  # noqa: SIM905
COMMON_WORD_COUNT = 25_000


@cache
def load_common_words():
    """Return frequent words, their vectors, and the words by each one-letter deletion."""
    lexicon = find_bundled_model("en").lexicon
    rows = [
        row
        for row, word in enumerate(lexicon.words[:COMMON_WORD_COUNT])
        if row > 150 and re.fullmatch("[a-z]{3,}", word)
    ]
    words, words_by_deletion = [lexicon.words[row] for row in rows], defaultdict(list)
    for word in words:
        for deletion in _list_deletions(word):
            words_by_deletion[deletion].append(word)
    return words, lexicon.vectors[rows].astype(np.float32), words_by_deletion


def _list_deletions(word):
    return [word[:index] + word[index + 1 :] for index in range(len(word))] if word[4:] else []


@cache
def find_related_words(word):
    """Return lists of other words: with a similar meaning, and with a similar spelling."""
    words, vectors, words_by_deletion = load_common_words()
    similar = [w for key in _list_deletions(word) for w in words_by_deletion.get(key, ())]
    related = []
    if word in words:
        order = np.argsort(-(vectors @ vectors[words.index(word)]))
        related = [words[row] for row in order[3:25] if words[row][:4] != word[:4]]
    return related, [other for other in similar if other[:-1] != word[:-1]]


@cache
def load_contrast_sets():
    """Return one word for each alternative of each set."""
    sets = defaultdict(dict)
    for word, set_index, alternative_index in get_contrast_words("en"):
        sets[set_index].setdefault(alternative_index, word)
    return [list(words.values()) for words in sets.values() if min(map(len, words.values())) > 2]


class NameGenerator(Generator):
    """A name is a list of (role, text) parts."""

    def generate_variants(self):
        """Yield the records of one family. The columns besides the title seldom tell them apart."""
        rng = self.rng
        draw_name = rng.choice((*[self.draw_product] * 4, *[self.draw_work] * 2, self.draw_street))
        parts, seen = draw_name(), set()
        maker, category = rng.choice(self.brands), rng.choice(self.categories[:12])
        price, year = rng.lognormvariate(3, 1), rng.randint(1990, 2020)
        for _ in range(rng.randint(2, 3)):
            if (key := tuple(text.lower() for _, text in parts)) not in seen:
                seen.add(key)
                yield tuple(
                    {
                        "title": self.restate_name(parts, is_detailed),
                        "maker": self.drop_value(maker, 0.1),
                        "category": category,
                        "price": f"{price * rng.lognormvariate(0, 0.15 * self.noise):.2f}",
                        "year": self.drop_value(str(year), 0.1),
                    }
                    for is_detailed in rng.sample((False, True), 2)
                )
            for _ in range(rng.choice((1, 1, 1, 1, 2))):
                parts = self.draw_sibling(parts)
            price *= rng.choice((1, rng.lognormvariate(0, 0.3)))
            year += rng.choice((0, 0, 1))

    def draw_word(self):
        words = load_common_words()[0]
        return self.rng.choice((self.rng.choice(self.words), self.rng.choice(words[:9_000])))

    def draw_code(self):
        rng = self.rng
        prefix, suffix, infix = (
            "".join(rng.choices("ABCDEFGHKLMNPRSTVWXZ", k=rng.choice(counts)))
            for counts in ((1, 1, 2, 3), (0, 0, 0, 1, 2), (0, 0, 0, 0, 0, 1, 2))
        )
        number = rng.randint(1, rng.choice((9, 99, 999, 9999)))
        tail = f"{infix}{rng.randint(1, 40)}" if infix else suffix
        return f"{prefix}{rng.choice(('', '-'))}{number}{tail}"

    def draw_product(self):
        rng = self.rng
        optional_parts = [
            (0.85, "name", rng.choice(self.family_names)),
            (0.45, "name", rng.choice(self.family_names)),
            (0.35, "number", self.draw_code()),
            (0.2, "number", str(rng.randint(2, rng.choice((15, 99, 999))))),
            (0.15, "variant", rng.choice(ADDED_VARIANTS)),
            (0.5, "word", self.draw_word()),
            (0.15, "contrast", rng.choice(rng.choice(load_contrast_sets()))),
            (1, "word", self.draw_word()),
            (0.4, "word", self.draw_word()),
            (0.6, "number", f"{rng.choice((1, 2, 8, 12, 64, 250, 500))} {rng.choice(UNITS)}"),
            (0.15, "number", f"{self.draw_word()} {rng.randint(2, 50)}"),
            (0.25, "word", rng.choice(COLORS)),
            (0.06, "letter", rng.choice("SMLABC")),
        ]
        parts = [(role, text) for rate, role, text in optional_parts if rng.random() < rate]
        return parts if len(parts) > 2 else self.draw_product()

    def draw_work(self):
        rng, words = self.rng, []
        while not 2 <= len(words) <= 9:
            words = re.findall(r"\w+", rng.choice(load_titles()))
        roles = [
            "number" if word.isdigit() else "stopword" if word.lower() in STOPWORDS else "name"
            for word in words
        ]
        parts = list(zip(roles, words, strict=True))
        for _ in range(rng.choice((0, 0, 1, 2, 6))):
            parts += [("stopword", rng.choice(STOPWORDS))] * rng.randint(0, 1)
            parts.append(("word", self.draw_word()))
        if rng.random() < 0.4:
            index = rng.choice((len(parts), len(parts), rng.randint(1, len(parts))))
            series = rng.choice((("numeral", rng.choice(NUMERALS)), ("letter", rng.choice("ABCD"))))
            series = rng.choice((series, ("number", str(rng.choice((1, 2, 3, 5, 2019))))))
            parts[index:index] = [("stopword", rng.choice(SERIES_WORDS)), series]
        return parts

    def draw_street(self):
        number, street, street_type, city, _ = self.draw_address()
        parts = [("number", str(number)), ("name", street), ("stopword", street_type)]
        if self.rng.random() < 0.3:
            unit = self.rng.choice(("Flat", "Suite", "Unit", "Floor"))
            parts.append(("number", f"{unit} {self.rng.randint(1, 20)}"))
        if self.rng.random() < 0.2:
            parts.insert(1, ("contrast", self.rng.choice(("north", "south", "east", "west"))))
        return [*parts, ("name", city)]

    def draw_sibling(self, parts):
        """Return `parts` with one of them replaced, extended, added or removed."""
        rng = self.rng
        if rng.random() < 0.1:
            index = rng.randint(min(2, len(parts)), len(parts))
            return [*parts[:index], ("variant", rng.choice(ADDED_VARIANTS)), *parts[index:]]
        weights = [{"stopword": 1e-6, "name": 1, "word": 1.5}.get(role, 3) for role, _ in parts]
        (index,) = rng.choices(range(len(parts)), weights)
        role, text = parts[index]
        if role == "number":
            text = self.change_number(text)
        elif role == "contrast":
            sets = [words for words in load_contrast_sets() if text in words] or [COLORS]
            text = rng.choice([word for word in sets[0] if word != text])
        elif role in ("name", "word"):
            text = self.change_word(text, role)
        else:
            text = rng.choice({"numeral": NUMERALS, "letter": "ABCDSML"}.get(role, ADDED_VARIANTS))
        return [*parts[:index], (role, text), *parts[index + 1 :]]

    def change_number(self, text):
        rng = self.rng
        found = rng.choice(list(re.finditer(r"\d+", text)))
        if found.end() == len(text) and rng.random() < 0.2:
            return text + rng.choice(("a", "S", "XL", "i", "B", "e"))
        number = int(found[0])
        number = rng.choice((number + 1, number + 10, 2 * number, int(found[0][::-1]) + 2))
        return f"{text[: found.start()]}{number}{text[found.end() :]}"

    def change_word(self, word, role):
        rng = self.rng
        related, similar = find_related_words(word.lower())
        if similar and rng.random() < 0.25:
            return rng.choice(similar)
        if rng.random() < 0.04:
            return rng.choice(("un", "in")) + word.lower()
        if word in COLORS:
            return rng.choice((rng.choice(COLORS), self.draw_word()))
        other = rng.choice(self.family_names) if role == "name" else self.draw_word()
        other = rng.choice(related) if related and rng.random() < 0.5 else other
        return f"{other} {self.draw_word()}" if rng.random() < 0.1 else other

    def restate_name(self, parts, is_detailed):
        """One side of a pair adds words far more often than the other."""
        rng = self.rng
        texts = [self.restate_part(*part) for part in parts]
        if self.occurs(0.5) or rng.random() < 0.15:
            texts.insert(rng.randrange(len(texts)), texts.pop(rng.randrange(len(texts))))
        if rng.random() < (0.2 + 0.4 * self.noise if is_detailed else 0.1 * self.noise):
            for _ in range(rng.choice((1, 1, 2))):
                words = [self.draw_word() for _ in range(rng.choice((1, 1, 2)))]
                words = rng.choices((words, [self.draw_code()], [self.draw_digits(3)]), (9, 1, 1))
                index = rng.choice((len(texts), rng.randint(0, len(texts))))
                texts[index:index] = words[0]
        texts.insert(rng.randint(0, len(texts)), rng.choice(STOPWORDS) * self.occurs(0.2))
        return self.add_typo(" ".join(filter(None, texts)), 0.1)

    def restate_part(self, role, text):
        rng = self.rng
        if role == "number":
            return re.sub(r"(?<=\d) |-", rng.choice(("", " ")), text)
        if role == "numeral" and text in NUMERALS[1:] and self.occurs(0.3):
            return str(NUMERALS.index(text) + 1)
        if role == "stopword" and self.occurs(0.4):
            return STREET_TYPES.get(text, text[:1] if text in SERIES_WORDS else "")
        if role in ("word", "contrast") and self.occurs(0.08):
            consonants = text[0] + re.sub("[aeiou]", "", text[1:])[-3:]
            return rng.choice((text[:3], text[:4], consonants, text + "s", text + "s"))
        return text
