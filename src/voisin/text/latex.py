"""Convert LaTeX to plain text: a BibTeX field, or a command that `clean_markup` found."""

import logging
import re
from functools import cache, lru_cache
from typing import Any

lazy from pylatexenc import latex2text, latexwalker, macrospec

logging.getLogger("pylatexenc").addHandler(logging.NullHandler())  # It warns of invalid LaTeX.

# pylatexenc drops these symbols, and the argument of these commands.
_SYMBOLS = {
    "textless": "<", "textgreater": ">", "textbar": "|", "textbraceleft": "{",
    "textbraceright": "}", "textunderscore": "_", "textasciicircum": "^", "textasciitilde": "~",
    "textbackslash": "\\", "textquotesingle": "'", "TeX": "TeX", "LaTeX": "LaTeX",
}  # fmt: skip
_TEXT_COMMANDS = ("texttt", "textsf", "textup", "textmd", "textnormal", "mbox", "url")
_SIMPLE_ESCAPE = re.compile(r"\\([%&_#$])|\{\\(textless|textgreater)\}")
_NEEDS_PARSER = re.compile(r"\\|\$")
_PUNCTUATION = {"---": "—", "--": "–", "``": "“", "''": "”", "~": " ", "{": "", "}": ""}
_PUNCTUATION_PATTERN = re.compile("|".join(map(re.escape, _PUNCTUATION)))


def decode_latex(value: str) -> str:
    """Return `value` without braces, and with commands replaced by their characters."""
    # Fast path: the parser takes milliseconds per abstract, and most have only simple escapes.
    if not _NEEDS_PARSER.search(_SIMPLE_ESCAPE.sub("", value)):
        value = _SIMPLE_ESCAPE.sub(lambda match: match[1] or _SYMBOLS[match[2]], value)
        return _PUNCTUATION_PATTERN.sub(lambda match: _PUNCTUATION[match[0]], value)
    return _parse_latex(value)


@lru_cache(maxsize=4096)
def _parse_latex(value: str) -> str:
    # Databases leave % and & unescaped. In LaTeX, they would start a comment and a table cell.
    value = re.sub(r"(?<!\\)[%&]", r"\\\g<0>", value)
    if len(re.findall(r"(?<!\\)\$", value)) % 2:  # A price, not a formula.
        value = re.sub(r"(?<!\\)\$", r"\\$", value)
    value = re.sub(r"\\href\{[^{}]*\}", "", value)
    converter, parser_context = _create_converter()
    try:
        return converter.latex_to_text(value, latex_context=parser_context)
    except IndexError, KeyError, TypeError, ValueError, AttributeError:  # A missing argument.
        return re.sub(r"\\[A-Za-z]+|[{}]", "", value)


@cache
def _create_converter() -> tuple[Any, Any]:
    parser_context = latexwalker.get_default_latex_context_db()
    parser_context.add_context_category(
        "voisin", [macrospec.MacroSpec(name, "{") for name in _TEXT_COMMANDS], prepend=True
    )
    text_context = latex2text.get_default_latex_context_db()
    replacements = _SYMBOLS | dict.fromkeys(_TEXT_COMMANDS, "%s")
    text_context.add_context_category(
        "voisin", [latex2text.MacroTextSpec(*item) for item in replacements.items()], prepend=True
    )
    return latex2text.LatexNodes2Text(latex_context=text_context), parser_context
