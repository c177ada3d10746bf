"""Removal of markup and encoding errors from a cell's text, and accent folding."""

import html
import re
import unicodedata
from functools import cache

lazy import ftfy
lazy from anyascii import anyascii

lazy from voisin.text.latex import decode_latex

# Only these are removed: List<String> is not markup, and <del> or <img> carry meaning.
_INLINE_TAGS = "a|abbr|b|big|cite|code|em|font|i|italic|bold|mark|small|span|strong|sub|sup|tt|u"
_BLOCK_TAGS = "blockquote|body|br|center|div|h[1-6]|hr|html|li|ol|p|pre|table|tbody|td|th|tr|ul"
_ATTRIBUTES = r"""(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?"""
_TAG = re.compile(rf"</?(?:jats:)?(?:{_INLINE_TAGS}|({_BLOCK_TAGS})){_ATTRIBUTES}>", re.I)
_LINK = re.compile(r"""<a\s[^<>]*?href=["']?([^\s"'<>]+)[^<>]*>(.{0,500}?)</a>""", re.I | re.S)
_EXPONENT = re.compile(r"(?<=\d)<sup>(?=[-−+]?\d)", re.I)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z]\w{1,30});", re.I)
_LATEX_ACCENT = re.compile(
    r"""\\["'`^~=.] ?(?:\{\\?[a-zA-Z]\}|\\[ij]\b|[a-zA-Z])|\\[cvuHkr](?:\{[a-zA-Z]\}| [a-zA-Z])"""
    r"|(?<=\{)\\(?:ss|[oOlL]|ae|AE|oe|OE|aa|AA)(?=\})|\\(?:ss|[oOlL]|ae|AE|oe|OE|aa|AA)\{\}"
    r"|\$\\[a-zA-Z]+\$"
)
_LATEX_STYLE = re.compile(r"\\(?:emph|text(?:it|bf|sc|rm|tt|subscript)|math(?:rm|it|bf))(?=\{)")
_LATEX_ESCAPE = re.compile(r"\\([&%#_$])")
_LATEX_GROUP = re.compile(r"(?<![_^}\\])\{([\w .-]+)\}(?!\{)")
_LATEX_SUBSCRIPT = re.compile(r"\$_\{?(\w+)\}?\$")
# The first two characters of UTF-8 that was decoded as Latin-1 or Windows-1252.
_MOJIBAKE = "[Â-ÅÐÑ][\x80-\xbfŒœŠšŸŽžƒˆ˜–-›€™]|â€"
_MOJIBAKE_PATTERN = re.compile(_MOJIBAKE)
_MARKUP_SIGNS = "<&\\{$ÂÃÄÅÐÑâ"
_MARKUP_SIGN = re.compile(f"[{re.escape(_MARKUP_SIGNS)}]")
# Marks that are optional in their script: Latin and Greek accents, and Hebrew and Arabic vowels.
_OPTIONAL_MARK = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\u0670\u0640]")


def clean_markup(text: str) -> str:
    """Return `text` without HTML tags and entities, LaTeX accents and styles, or mojibake.

    The target of an HTML link is kept, in angle brackets after the link's text.
    """
    if not _MARKUP_SIGN.search(text):
        return text
    if _MOJIBAKE_PATTERN.search(text):
        text = ftfy.fix_encoding(text)
    for _ in range(2):  # Exports often escape a cell that was already HTML.
        if "<" in text:
            text = _LINK.sub(r"\2 <\1>", _EXPONENT.sub("^", text))
            text = _TAG.sub(lambda tag: "\n" if tag[1] else "", text)
        if "&" in text:
            text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "\\" in text or "{" in text or "$_" in text:
        text = _LATEX_ACCENT.sub(lambda command: decode_latex(command[0]) or command[0], text)
        text = _LATEX_ESCAPE.sub(r"\1", _LATEX_STYLE.sub("", _LATEX_SUBSCRIPT.sub(r"\1", text)))
        text = _LATEX_GROUP.sub(r"\1", _LATEX_GROUP.sub(r"\1", text))
    return text


def clean_texts(texts: list[str]) -> list[str]:
    """Return `clean_markup` of each text. Most have none, which `in` tells faster than a regex."""
    cleaned: list[str] = []
    for start in range(0, len(texts), 32):
        block = texts[start : start + 32]
        has_sign = any(map("".join(block).__contains__, _MARKUP_SIGNS))
        cleaned += map(clean_markup, block) if has_sign else block
    return cleaned


def fold_accents(text: str) -> str:
    """Return `text` with Latin letters in ASCII (æ as ae, Ł as L), and without optional marks."""
    if text.isascii():
        return text
    return "".join(map(_fold_character, unicodedata.normalize("NFC", text)))


def fold_text(text: str) -> str:
    """Return `text` without markup, case or accents. Punctuation and symbols are unchanged."""
    return fold_accents(clean_markup(text).casefold())


@cache
def _fold_character(character: str) -> str:
    script = unicodedata.name(character, "").partition(" ")[0]
    if script == "LATIN":
        return anyascii(character)
    if script == "GREEK" or character in "ёЁ":  # Other Cyrillic marks make distinct letters.
        character = unicodedata.normalize("NFD", character)
    return _OPTIONAL_MARK.sub("", character)
