"""A tokenizer for exact comparison, which keeps the symbols and case that scoring ignores."""

import re
import unicodedata
from functools import cache, cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

lazy import regex

from voisin.records.language_rules import load_language_rules
from voisin.text.scanner import DECIMAL_COMMA, get_scanner_rules

WORD, NUMBER, SYMBOL, URL, PUNCTUATION = "word", "number", "symbol", "url", "punctuation"

_TOKEN = r"""(?x)
    (?P<url> (?i:https?://|www\.) [^\s<>"]* [^\s<>".,;:!?)\]'] | [\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+
      | ^[\w-]+\.(?:com|org|net|edu|gov)\b (?:[^\s<>"]* [^\s<>".,;:!?)\]'])? )
  | (?P<number> (?:(?<![\w)%.-])-)? (?:(?<![\w.)])[.,])? \d+ (?:[.,]\d+)* )
  | (?P<word> [\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]\p{M}*
      | (?:[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|\p{M}|(?<=\p{L})'(?=\p{L}))+ )
  | (?P<symbol> ^[:;]-?[()]$ | !(?==) | ^!(?=\p{L}) | (?<=\d):(?=\d) | \|\|
      | (?<=^\W?\p{L}{1,2}|\d|/\p{L}{1,2})-(?=[.,;:)/]*$|/) | ^-(?=\p{L}{1,2}$)
      | [%#@&*/\\′″‰§] | [^\P{S}`|´¨] )
  | (?P<punctuation> [^\p{Cf}\p{M}] )
"""
_CHARACTER_MAP = str.maketrans(
    dict.fromkeys("’‘ʼ´", "'")
    | dict.fromkeys("“”„", '"')
    | dict.fromkeys("‐‑−–", "-")
    | dict.fromkeys("™®©\u00ad\u200b\u200c\u200d\u2060\ufe0f\ufeff", "")
    | {"⁄": "/", "″": '"', "′": "'", "℃": "°C", "≠": "!=", "≤": "<=", "≥": ">=", "İ": "I"}
)
# Normalization changes no ASCII character, and no letter of Latin-1 or basic Cyrillic.
_UNUSUAL_CHARACTER = re.compile("[^\x00-\x7f¡¿«»À-ÿЀ-џ]")
# NFKC would turn 10² into 102, and 1½ into 11/2.
_SUPERSCRIPT = re.compile("(?<![m⁰¹²³⁴-⁹⁻])(?=[⁰¹²³⁴-⁹⁻])")
_FRACTION = re.compile("(?=[¼-¾⅐-⅞])")
_QUOTE_AFTER_DIGIT = re.compile(r"""((?<!\w)(["'])(?=\w).{0,200}?\2)|(?<=\d)(''|"|'(?![a-z]))""")
_HAS_QUOTE_AFTER_DIGIT = re.compile(r"""\d["']""")
_MARKDOWN = re.compile(r"(?<![\w*])(\*{1,3})(?=\w)([^*\n]+?)(?<=\S)\1(?![\w*])|^(?:#+|\*) ", re.M)
_LINK_TARGET = re.compile(r"<((?:https?://|www\.)[^\s<>]+)>")
_URL_PREFIX = re.compile(r"^(?:https?://)?(?:www\.)?|/$")
_LEADING_CURRENCY = re.compile(r"([$€£¥₹])(\d+(?:[.,]\d+)*)")
_ZERO_MINUTES = re.compile(r"(?<![\d:])(\d\d?):00(?![\d:])")
_COMMA_GROUPS = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_POINT_GROUPS = re.compile(r"-?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")


class Token(NamedTuple):
    key: str  # Case-folded; a number is in canonical form.
    text: str
    kind: str


class ParsedText:
    """The words, numbers and symbols of a text from which markup was already removed."""

    def __init__(self, text: str, lang: str | None) -> None:
        self.text = text = _normalize_characters(text)
        chunks = [_tokenize_chunk(chunk, lang) for chunk in text.split()]
        self._tokens = list(chain.from_iterable(chunks))
        self.words = [token for token in self._tokens if token.kind != PUNCTUATION]
        self.keys = [word.key for word in self.words]

    @cached_property
    def separators(self) -> list[str]:
        """The punctuation before each word, then that after the last word."""
        separators = [""]
        for token in self._tokens:
            if token.kind == PUNCTUATION:
                separators[-1] += token.key
            else:
                separators.append("")
        return separators

    def is_sentence_boundary(self, index: int) -> bool:
        """Return whether a sentence ends just before word `index`."""
        return index in (0, len(self.keys)) or not {*".!?:;。"}.isdisjoint(self.separators[index])

    def is_clause_boundary(self, index: int) -> bool:
        return self.is_sentence_boundary(index) or "," in self.separators[index]

    @cached_property
    def is_title_case(self) -> bool:
        """Whether every long word is capitalized, so that a capital does not indicate a name."""
        return not any(len(word.text) > 4 and word.text.islower() for word in self.words)


def _normalize_characters(text: str) -> str:
    if not text.isascii() and _UNUSUAL_CHARACTER.search(text):
        text = _FRACTION.sub(" ", _SUPERSCRIPT.sub("^", text.translate(_CHARACTER_MAP)))
        text = unicodedata.normalize("NFKC", text).translate(_CHARACTER_MAP)
    if "*" in text or "#" in text:
        text = _MARKDOWN.sub(r"\2", text)
    if "<" in text:
        text = _LINK_TARGET.sub(r"\1", text)
    if ('"' in text or "'" in text) and _HAS_QUOTE_AFTER_DIGIT.search(text):
        # Unless it closes a quotation, it is a unit: feet or inches.
        text = _QUOTE_AFTER_DIGIT.sub(lambda m: m[1] or ("′" if m[3] == "'" else "″"), text)
    return text


@lru_cache(maxsize=1 << 17)
def _tokenize_chunk(chunk: str, lang: str | None) -> tuple[Token, ...]:
    """Tokenize a string that has no whitespace."""
    rules = load_language_rules(lang)
    if chunk.isascii() and chunk.isalpha() and chunk.lower() not in rules.expansions:
        return (Token(chunk.lower(), chunk, WORD),)
    tokens = []
    chunk = _ZERO_MINUTES.sub(r"\1", _LEADING_CURRENCY.sub(r"\2\1", chunk))
    for match in _compile_token_pattern().finditer(chunk):
        text, kind = match[0], str(match.lastgroup)
        key = text.casefold()
        if kind == NUMBER:
            tokens.append(Token(_normalize_number(text, lang), text, kind))
        elif kind == URL:
            tokens.append(Token(_URL_PREFIX.sub("", key), text, kind))
        elif kind == PUNCTUATION or (words := _expand_word(key, lang)) == (key,):
            tokens.append(Token(key, text, kind))
        else:
            # The last word of "l'Italie" keeps its case, as does the first of "John's".
            surfaces = {part.casefold(): part for part in text.split("'")}
            tokens += [Token(word, surfaces.get(word, word), WORD) for word in words]
    return tuple(tokens)


@cache
def _compile_token_pattern() -> Any:
    return regex.compile(_TOKEN)


def _expand_word(key: str, lang: str | None) -> tuple[str, ...]:
    """Split a contraction into its words."""
    rules = load_language_rules(lang)
    if key in rules.expansions:
        return rules.expansions[key]
    head, apostrophe, tail = key.partition("'")
    if not apostrophe:
        return (key,)
    if head + apostrophe in rules.expansions:
        return (*rules.expansions[head + apostrophe], *_expand_word(tail, lang))
    for suffix, words in rules.clitics.items():
        if key.endswith(suffix) and key != suffix:
            return (key.removesuffix(suffix), *words)
    return (head, f"'{tail}") if rules.clitics and tail in ("s", "d") else (key,)


def _normalize_number(text: str, lang: str | None) -> str:
    """Return the number with ASCII digits, a decimal point and no thousands separator."""
    if not text.isascii():
        text = "".join(str(unicodedata.decimal(character, character)) for character in text)
    if text.isdecimal():
        return text
    if get_scanner_rules(lang) & DECIMAL_COMMA:
        text = (text.replace(".", "") if _POINT_GROUPS.fullmatch(text) else text).replace(",", ".")
    elif _COMMA_GROUPS.fullmatch(text):
        text = text.replace(",", "")
    return re.sub(r"^(-?)\.", r"\g<1>0.", text).removesuffix(".00")
