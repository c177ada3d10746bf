"""The texts of an index, split into passages and packed for storage."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, repeat
from typing import Self

import numpy as np

from voisin.core.arrays import IntArray, compute_offsets
from voisin.core.kernels import kernel
from voisin.core.prefetch import prefetch_item
from voisin.readers.collection import Collection
from voisin.text.tokens import gather_rows

_ERRORS = "surrogatepass"
_SEPARATOR = 0xFF  # Never occurs in UTF-8.
_ROW_BITS = 31  # These fit below a CRC-32 in an int64.
BLANK = -1  # The hash of a text that has only whitespace.


class PackedStrings(Sequence[str]):
    """Strings concatenated in UTF-8, and decoded on access."""

    def __init__(self, data: IntArray, offsets: IntArray) -> None:
        self.data, self.offsets = data, offsets

    @classmethod
    def from_strings(cls, strings: Sequence[str]) -> PackedStrings:
        if isinstance(strings, PackedStrings):
            return strings
        encoded = [string.encode("utf-8", _ERRORS) for string in strings]
        offsets = compute_offsets(np.fromiter(map(len, encoded), np.int64, len(encoded)))
        return cls(np.frombuffer(b"".join(encoded), np.uint8), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:  # type: ignore[override]
        return str(self.data[self.offsets[index] : self.offsets[index + 1]].data, "utf-8", _ERRORS)

    def __iter__(self) -> Iterator[str]:
        data, spans = self.data.tobytes(), pairwise(self.offsets.tolist())
        return iter([data[start:stop].decode("utf-8", _ERRORS) for start, stop in spans])

    def select_strings(self, indices: IntArray) -> list[str]:
        starts, stops = self.offsets[indices], self.offsets[indices + 1]
        joined = np.empty((stops - starts + 1).sum(), np.uint8)
        _join_rows(self.data, starts, stops, joined)
        encoded = joined.tobytes().split(bytes([_SEPARATOR]))
        return [string.decode("utf-8", _ERRORS) for string in encoded[:-1]]


@dataclass(frozen=True)
class DocumentStore:
    """A collection's non-blank texts, called documents, ordered by a hash of their content.

    The lower document id wins a tie, so neither the keys nor the input order decide one.
    """

    metadata: Collection  # The ids and notes of all rows, in input order, with empty texts.
    row_indices: IntArray  # The input row of each document.
    text_hashes: IntArray
    passages: Sequence[str]
    passage_offsets: IntArray  # The first passage of each document, then the passage count.

    @classmethod
    def from_collection(
        cls, collection: Collection, passages: list[str], passage_offsets: IntArray
    ) -> Self:
        """`passages` are those of all the texts of `collection`, in input order."""
        hashes = compute_text_hashes(collection.texts)
        # A stable sort, but several times faster.
        sort_keys = np.sort(hashes << _ROW_BITS | np.arange(len(hashes)))
        row_indices = sort_keys[sort_keys >= 0] & (1 << _ROW_BITS) - 1
        passage_ids, offsets = gather_rows(np.arange(len(passages)), passage_offsets, row_indices)
        metadata = make_metadata(collection.name, collection.ids, collection.notes)
        sorted_passages = np.array(passages, object)[passage_ids].tolist()
        return cls(metadata, row_indices, hashes[row_indices], sorted_passages, offsets)

    @cached_property
    def texts(self) -> list[str]:
        return join_passages(self.passages, self.passage_offsets)

    def get_row_text(self, row_index: int) -> str:
        for document_id in np.flatnonzero(self.row_indices == row_index):
            start, stop = self.passage_offsets[document_id : document_id + 2]
            return "".join(self.passages[passage_id] for passage_id in range(start, stop))
        return ""

    def get_passages(self, passage_ids: IntArray) -> list[str]:
        if isinstance(self.passages, PackedStrings):
            return self.passages.select_strings(passage_ids)
        return [self.passages[passage_id] for passage_id in passage_ids.tolist()]

    def list_row_texts(self) -> list[str]:
        """Return the text of every row, in input order."""
        texts = [""] * len(self.metadata)
        for row_index, text in zip(self.row_indices.tolist(), self.texts, strict=True):
            texts[row_index] = text
        return texts


def compute_text_hashes(texts: Sequence[str]) -> IntArray:
    """Return the CRC-32 of each text, or BLANK."""
    encoded = map(str.encode, texts, repeat("utf-8"), repeat(_ERRORS))
    hashes = np.fromiter(map(zlib.crc32, encoded), np.int64, len(texts))
    hashes[~np.fromiter(map(bool, map(str.lstrip, texts)), np.bool_, len(texts))] = BLANK
    return hashes


def join_passages(passages: Sequence[str], offsets: IntArray) -> list[str]:
    passages = list(passages)
    if len(passages) == len(offsets) - 1:
        return passages
    return ["".join(passages[start:stop]) for start, stop in pairwise(offsets.tolist())]


def make_metadata(
    name: str, ids: Sequence[object], notes: Sequence[str | None] | None
) -> Collection:
    return Collection(name=name, texts=[""] * len(ids), ids=ids, notes=notes and list(notes))


@kernel(_nrt=False)
def _join_rows(data: IntArray, starts: IntArray, stops: IntArray, joined: IntArray) -> None:
    """Concatenate scattered rows of bytes, each followed by _SEPARATOR."""
    size = 0
    for index in range(len(starts)):
        next_index = min(index + 8, len(starts) - 1)
        for offset in range(starts[next_index], stops[next_index], 64):
            prefetch_item(data, offset)
        start, length = starts[index], stops[index] - starts[index]
        for offset in range(length):
            joined[np.uint64(size + offset)] = data[np.uint64(start + offset)]
        joined[size + length] = _SEPARATOR
        size += length + 1
