"""The keys of an index: a row's id, else its title if titles are unique, else a number."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, count

import numpy as np

from voisin.core.arrays import IntArray, compute_offsets
from voisin.core.errors import VoisinError
from voisin.core.notices import log_notice
from voisin.readers.collection import Collection
from voisin.readers.tables.columns import format_names, match_column
from voisin.readers.values import is_missing
from voisin.storage.index import IndexSegment, compute_key_hashes

_MAX_NUMBER_DIGITS = 15


@dataclass(frozen=True)
class KeyState:
    """What an index remembers in order to give keys to rows that have no id."""

    next_number: int = 0  # Never decreases, so the number of a removed row is not reused.
    uses_titles: bool = True


class IndexChange:
    """The rows to add to some segments, and the rows to remove from them."""

    def __init__(self, segments: Sequence[IndexSegment], state: KeyState) -> None:
        self.segments = segments
        self.removed_count = self.replaced_count = 0
        self._next_number, self._uses_titles = state.next_number, state.uses_titles
        self._row_offsets = compute_offsets([segment.row_count for segment in segments])
        self._hashes = np.concatenate([np.empty(0, np.int64), *(s.key_hashes for s in segments)])
        self._is_live = np.concatenate([np.empty(0, np.bool_), *(s.is_live_row for s in segments)])
        self._keys: list[object] = []
        self._texts: list[str] = []
        self._notes: list[str | None] = []
        self._has_only_numbers = True

    @property
    def key_state(self) -> KeyState:
        return KeyState(self._next_number, self._uses_titles)

    def remove_keys(self, keys: Iterable[str]) -> None:
        keys = sorted(set(keys))
        rows = self._find_rows(keys)
        if missing_keys := [key for key, row in zip(keys, rows, strict=True) if row < 0]:
            log_notice(
                f"{len(missing_keys):,} of the keys to remove are not in the index: "
                f"{format_names(missing_keys)}."
            )
        self._is_live[rows[rows >= 0]] = False
        self.removed_count += len(keys) - len(missing_keys)

    def add_rows(self, collection: Collection, has_row_number_prefixes: bool = False) -> None:
        """Give keys to the rows of `collection`.

        `has_row_number_prefixes` says that its ids are "ROW#N", from splitting texts without ids.
        """
        titles = _get_titles(collection)
        if titles is not None and not self._keys and not self._is_live.any():
            present_titles = [title for title in titles if title is not None]
            are_unique = len(set(map(str, present_titles))) == len(present_titles)
            self._uses_titles = are_unique and collection.has_positional_ids
        keys: Sequence[object]
        if has_row_number_prefixes:
            keys = self._shift_prefixes(collection.ids)
        elif not collection.has_positional_ids:
            keys = self._number_missing_keys(collection.ids)
        elif titles is not None and self._uses_titles:
            keys = self._number_missing_keys(self._disambiguate_titles(titles, collection.texts))
            log_notice("The rows have no id, so their titles are the keys. See --id-column.")
        else:
            keys = range(self._next_number, self._next_number + len(collection))
            self._next_number += len(collection)
        self._has_only_numbers &= isinstance(keys, range)
        self._keys += keys
        self._texts += collection.texts
        self._notes += collection.notes or [None] * len(collection)

    def remove_trailing_pieces(self, piece_keys: Iterable[object]) -> None:
        """Remove the stored pieces "ID#N" that lie past the last new piece of each text."""
        last_numbers: dict[str, int] = {}
        for key in piece_keys:
            text_id, _, number = str(key).rpartition("#")
            if text_id and number.isdecimal():
                last_numbers[text_id] = int(number)
        while last_numbers and self._is_live.any():
            rows = self._find_rows([f"{key}#{number + 1}" for key, number in last_numbers.items()])
            self._is_live[rows[rows >= 0]] = False
            self.removed_count += int(np.count_nonzero(rows >= 0))
            remaining = compress(last_numbers.items(), rows >= 0)
            last_numbers = {key: number + 1 for key, number in remaining}

    def resolve_rows(self) -> tuple[list[IndexSegment], Collection]:
        """Return the segments with their new tombstones, and the rows to append."""
        keys, texts, notes = self._keys, self._texts, self._notes
        if not self._has_only_numbers:
            indices = self._replace_rows(self._deduplicate_keys())
            if indices != range(len(keys)):
                keys = [keys[index] for index in indices]
                texts = [texts[index] for index in indices]
                notes = [notes[index] for index in indices]
        live_masks = np.split(self._is_live, self._row_offsets[1:])[:-1]
        segments = [
            segment.remove_rows(np.flatnonzero(~is_live))
            for segment, is_live in zip(self.segments, live_masks, strict=True)
        ]
        return segments, Collection(name="texts", texts=texts, ids=keys, notes=notes)

    def _deduplicate_keys(self) -> Sequence[int]:
        """Return the indices of the added rows, without exact repeats. Raise on other repeats."""
        keys = list(map(str, self._keys))
        if len(set(keys)) == len(keys):
            return range(len(keys))
        index_by_row = {row: index for index, row in enumerate(zip(keys, self._texts, strict=True))}
        key_counts = Counter(key for key, _ in index_by_row)
        if repeated_keys := [key for key, key_count in key_counts.items() if key_count > 1]:
            raise VoisinError(
                f"Different texts have the same id: {format_names(repeated_keys)}. Give each row a "
                "unique id, or set --id-column. To replace rows, add them with `voisin update`."
            )
        return list(index_by_row.values())

    def _replace_rows(self, indices: Sequence[int]) -> Sequence[int]:
        """Remove the stored rows whose keys are added again, and return the indices to append."""
        if not self._is_live.any():
            return indices
        kept_indices = []
        rows = self._find_rows([self._keys[index] for index in indices])
        for index, row in zip(indices, rows.tolist(), strict=True):
            if row >= 0 and self._notes[index] and self._get_text(row):
                log_notice(f"{self._keys[index]} is now unreadable, so its earlier text is kept.")
                continue
            if row >= 0:
                self._is_live[row] = False
                self.replaced_count += 1
            kept_indices.append(index)
        return kept_indices

    def _disambiguate_titles(self, titles: list[object], texts: list[str]) -> list[object]:
        """Return a key for each title: "TITLE (2)" and so on if another text has that title."""
        keys, used_keys = list(titles), set(map(str, self._keys))
        renamed_keys = []
        rows = self._find_rows(titles).tolist()
        for index, (title, text, row) in enumerate(zip(titles, texts, rows, strict=True)):
            if title is None:
                continue
            suffixes = count(2)
            # Format version 1 stored a text without its title.
            same_texts = text, text.removeprefix(f"{title}\n")
            while str(keys[index]) in used_keys or (
                row >= 0 and self._get_text(row) not in same_texts
            ):
                keys[index] = f"{title} ({next(suffixes)})"
                row = self._find_rows([keys[index]])[0]
            used_keys.add(str(keys[index]))
            if keys[index] is not title and row < 0:
                renamed_keys.append(str(keys[index]))
        if renamed_keys:
            log_notice(
                f"{len(renamed_keys):,} of the rows share a title with another text, and are added "
                f"as {format_names(renamed_keys)}. To replace by title, give --id-column title."
            )
        return keys

    def _number_missing_keys(self, keys: Sequence[object]) -> list[object]:
        numbers = (
            int(key) for key in map(str, keys) if key.isdecimal() and len(key) <= _MAX_NUMBER_DIGITS
        )
        counter = count(max(self._next_number, max(numbers, default=-1) + 1))
        if set(map(type, keys)) - {str, int}:
            keys = [next(counter) if is_missing(key) else key for key in keys]
        self._next_number = next(counter)
        return list(keys)

    def _shift_prefixes(self, ids: Sequence[object]) -> list[object]:
        first_number, keys = self._next_number, list[object]()
        for row_number, separator, suffix in (str(key).partition("#") for key in ids):
            keys.append(f"{first_number + int(row_number)}{separator}{suffix}")
            self._next_number = first_number + int(row_number) + 1
        return keys

    def _find_rows(self, keys: Sequence[object]) -> IntArray:
        """Return the live stored row of each key, counted through the segments, or -1."""
        if not keys or not len(self._hashes):
            return np.full(len(keys), -1)
        hashes = compute_key_hashes(keys)
        rows = np.flatnonzero(np.isin(self._hashes, hashes) & self._is_live)
        row_by_hash = dict(zip(self._hashes[rows].tolist(), rows.tolist(), strict=True))
        return np.array([row_by_hash.get(key_hash, -1) for key_hash in hashes.tolist()], np.int64)

    def _get_text(self, row: int) -> str:
        index = int(self._row_offsets.searchsorted(row, "right")) - 1
        return self.segments[index].documents.get_row_text(row - int(self._row_offsets[index]))


def _get_titles(collection: Collection) -> list[object] | None:
    """Return the `title` column, with None for a blank cell, if there is one."""
    if collection.table is None or not (column := match_column(collection.table, "title")):
        return None
    titles = collection.get_column(column).to_list()
    return [None if is_missing(title) or title == "" else title for title in titles]
