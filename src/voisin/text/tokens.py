"""Tokenized texts as arrays, with each distinct form stored once."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from threading import get_ident

import numpy as np

from voisin.core.arrays import IntArray
from voisin.core.kernels import kernel
from voisin.core.parallel import map_blocks
from voisin.text.characters import CHARACTER_CLASSES, to_code_points
from voisin.text.hashing import factorize_keys, hash_strings
from voisin.text.scanner import ScannedTokens, Scanner

# Keeps a block's tables in the processor's cache.
BLOCK_CHARACTERS = 300_000
_LENGTH_SAMPLE_SIZE, _LENGTH_RUN_SIZE = 2_000, 12


@dataclass(frozen=True)
class Forms:
    """Lowercase strings as a ragged array of code points, each with a stable 63-bit hash."""

    keys: IntArray
    letters: IntArray
    offsets: IntArray

    @classmethod
    def from_strings(cls, strings: Sequence[str]) -> Forms:
        """Store `strings` unchanged and in order, including duplicates."""
        letters = to_code_points("".join(strings)).copy()
        offsets = np.fromiter(accumulate(map(len, strings), initial=0), np.int64)
        return cls(hash_strings(letters, offsets), letters, offsets)

    @classmethod
    def from_tokens(cls, tokens: ScannedTokens, indices: IntArray) -> Forms:
        """Store the forms of the tokens at `indices`."""
        letters, offsets = gather_rows(tokens.letters, tokens.letter_offsets, indices)
        return cls(tokens.keys[indices], letters, offsets)

    def __len__(self) -> int:
        return len(self.keys)

    def select_forms(self, indices: IntArray) -> Forms:
        return Forms(self.keys[indices], *gather_rows(self.letters, self.offsets, indices))

    @cached_property
    def strings(self) -> list[str]:
        joined = self.letters.tobytes().decode("utf-32-le")
        return [joined[start:stop] for start, stop in pairwise(self.offsets.tolist())]

    @property
    def character_classes(self) -> IntArray:
        """The class of each form's first character: LETTER, DIGIT, HAN, SYMBOL and so on."""
        to_code_points(self.letters.tobytes().decode("utf-32-le"))
        first = self.offsets[:-1]
        return CHARACTER_CLASSES[self.letters[first + (self.letters[first] == ord("-"))]]


@dataclass(frozen=True)
class Tokens:
    """Text `i` is `form_ids[offsets[i]:offsets[i + 1]]`. Ids follow first occurrence."""

    forms: Forms
    form_ids: IntArray
    flags: IntArray  # Per token: CAPITALIZED, AFTER_PAUSE, SENTENCE_START, LINE_START.
    offsets: IntArray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def select_texts(self, text_indices: IntArray) -> Tokens:
        """Return the same result as tokenizing only the texts at `text_indices`."""
        form_ids, offsets = gather_rows(self.form_ids, self.offsets, text_indices)
        new_form_ids, first_indices = factorize_keys(form_ids.astype(np.int64))
        flags, _ = gather_rows(self.flags, self.offsets, text_indices)
        return Tokens(
            self.forms.select_forms(form_ids[first_indices].astype(np.int64)),
            new_form_ids,
            flags,
            offsets,
        )


def tokenize_texts(texts: Sequence[str], lang: str | None) -> Tokens:
    """Split `texts` into tokens, on all workers."""
    block_size = compute_block_size(texts)
    if len(texts) <= block_size * 1.25:  # Avoids splitting a caller's block again.
        return _index_forms(Scanner().scan_texts(texts, lang))
    scanners: defaultdict[int, Scanner] = defaultdict(Scanner)

    def tokenize_rows(start: int, stop: int) -> Tokens:
        return _index_forms(scanners[get_ident()].scan_texts(texts[start:stop], lang))

    return concatenate_tokens(map_blocks(tokenize_rows, len(texts), block_size, "Tokenizing"))


def compute_block_size(*collections: Sequence[str]) -> int:
    """Return how many rows of `collections` hold about BLOCK_CHARACTERS characters."""
    return BLOCK_CHARACTERS * len(collections[0]) // (estimate_length(*collections) + 1) or 1


def estimate_length(*collections: Sequence[str]) -> int:
    """Return the total number of characters, from a sample if there are many texts."""
    character_count = 0
    for texts in collections:
        if step := len(texts) // _LENGTH_SAMPLE_SIZE:  # Runs, since lengths may be periodic.
            starts = range(0, len(texts), step * _LENGTH_RUN_SIZE)
            texts = [text for start in starts for text in texts[start : start + _LENGTH_RUN_SIZE]]
        character_count += (step or 1) * sum(map(len, texts))
    return character_count


def tokenize_with_spans(text: str, lang: str | None) -> tuple[Tokens, str, IntArray]:
    """Return the tokens of `text`, its NFC form, and each token's span in that form."""
    tokens = Scanner().scan_texts([text], lang)
    return (
        _index_forms(tokens),
        unicodedata.normalize("NFC", text),
        tokens.spans[: len(tokens.keys)],
    )


def concatenate_tokens(parts: Sequence[Tokens]) -> Tokens:
    """Return the same result as tokenizing the texts of all `parts` together."""
    if len(parts) == 1:
        return parts[0]
    all_forms = Forms(
        np.concatenate([part.forms.keys for part in parts]),
        np.concatenate([part.forms.letters for part in parts]),
        _concatenate_offsets([part.forms.offsets for part in parts]),
    )
    renumbered, first_indices = factorize_keys(all_forms.keys)
    offsets = _concatenate_offsets([part.offsets for part in parts])
    form_ids = np.empty(offsets[-1], np.int32)
    form_offset = token_offset = 0
    for part in parts:
        renumbered[form_offset:].take(
            part.form_ids,
            out=form_ids[token_offset : token_offset + len(part.form_ids)],
            mode="clip",
        )
        form_offset, token_offset = form_offset + len(part.forms), token_offset + len(part.form_ids)
    return Tokens(
        all_forms.select_forms(first_indices),
        form_ids,
        np.concatenate([part.flags for part in parts]),
        offsets,
    )


def _concatenate_offsets(parts: Sequence[IntArray]) -> IntArray:
    shifts = accumulate((int(offsets[-1]) for offsets in parts), initial=0)
    shifted = [offsets[1:] + shift for offsets, shift in zip(parts, shifts, strict=False)]
    return np.concatenate([np.zeros(1, np.int64), *shifted])


def _index_forms(tokens: ScannedTokens) -> Tokens:
    form_ids, first_indices = factorize_keys(tokens.keys)
    flags = tokens.flags[: len(form_ids)].copy()
    return Tokens(Forms.from_tokens(tokens, first_indices), form_ids, flags, tokens.offsets)


def gather_rows(
    values: np.ndarray, offsets: IntArray, row_indices: IntArray
) -> tuple[np.ndarray, IntArray]:
    """Return the values and offsets of the rows at `row_indices` of a ragged array."""
    starts, new_offsets = offsets[row_indices], np.zeros(len(row_indices) + 1, np.int64)
    np.add.accumulate(offsets[1:][row_indices] - starts, out=new_offsets[1:])
    gathered = np.empty(new_offsets[-1], values.dtype)
    _copy_rows(values, starts, new_offsets, gathered)
    return gathered, new_offsets


@kernel(_nrt=False)
def _copy_rows(values: IntArray, starts: IntArray, offsets: IntArray, gathered: IntArray) -> None:
    for row in range(len(starts)):
        shift = starts[row] - offsets[row]
        for index in range(offsets[row], offsets[row + 1]):
            gathered[np.uint64(index)] = values[np.uint64(index + shift)]
