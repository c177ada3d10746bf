"""`index`: a collection prepared for repeated searches, in memory or in a directory."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from voisin.api.language import detect_text_languages
from voisin.api.options import MODEL_OPTIONS, configure_job
from voisin.core.kernels import INTERPRETED, MAX_INTERPRETED_CHARACTERS
from voisin.core.notices import log_notice, suppress_notices
from voisin.core.options import document_options
from voisin.measures.settings import Settings
from voisin.readers.collection import Collection
from voisin.readers.config import READ_OPTIONS, RECORD_OPTIONS, ReadConfig
from voisin.readers.texts import Texts
from voisin.search.documents import SegmentedDocuments
from voisin.search.index_config import Fingerprint, IndexConfig
from voisin.search.keys import IndexChange, KeyState
from voisin.search.merging import build_segment, count_kept_segments, merge_rows
from voisin.search.searcher import Searcher
from voisin.search.sources import add_source
from voisin.storage.index import IndexSegment, is_index_directory, load_index, save_index
from voisin.storage.transaction import check_replaceable, lock_for_writing

_MAX_PATH_LENGTH = 1_000


class Index:
    """Texts that `search` accepts instead of a collection. Safe to share between threads."""

    def __init__(
        self,
        segments: Sequence[IndexSegment],
        config: IndexConfig,
        folder: Path | None = None,
        byte_count: int | None = None,
    ) -> None:
        self.documents, self.config = SegmentedDocuments(segments), config
        self.folder, self._byte_count = folder, byte_count
        self._cached_searcher: tuple[Fingerprint, Searcher] | None = None

    def __len__(self) -> int:
        return len(self.documents)

    def __repr__(self) -> str:
        return f"<voisin.Index of {len(self):,} texts in {self.folder or 'memory'}>"

    def __reduce__(self) -> tuple[Any, ...]:
        if self.folder is None:
            return Index, (self.documents.segments, self.config)
        return open_index, (self.folder, self.config.object_options)

    @property
    def ids(self) -> Sequence[object]:
        return self.documents.metadata.ids

    @property
    def notes(self) -> dict[object, str]:
        """The error message of each unreadable document, by id."""
        notes = zip(self.ids, self.documents.metadata.notes or (), strict=False)
        return {key: note for key, note in notes if note}

    def describe(self) -> dict[str, str]:
        """Return the properties that `voisin info` shows."""
        properties = {
            "index": self.folder or "in memory",
            "texts": f"{len(self):,}",
            "unreadable": len(self.notes) or None,
            "language": self.config.fingerprint.lang or "unsure",
            "model": self.config.model_name,
            "segments": len(self.documents.segments),
            "size": self._byte_count and f"{self._byte_count / 1e6:,.1f} MB",
        }
        return {name: str(value) for name, value in properties.items() if value is not None}

    @contextmanager
    def configure_job(self, user_options: Mapping[str, Any]) -> Iterator[Settings]:
        """Like `configure_job`, with the index's language and model unless others are named."""
        options = self.config.merge_options(user_options, str(self.folder or "the index"))
        if user_options.get("model") is None or self.config.object_names:
            options["lang"] = options.get("lang") or self.config.fingerprint.lang
            texts = []
        else:
            texts = self.documents.to_collection().texts
        with configure_job(options, texts) as settings:
            yield settings

    def get_searcher(self, settings: Settings, *, is_lang_fixed: bool = False) -> Searcher:
        """Return a searcher of the stored arrays, or of new ones if they do not suit `settings`."""
        fingerprint, cached = Fingerprint.from_settings(settings), self._cached_searcher
        if cached is None or not cached[0].is_compatible(fingerprint):
            segments = self.documents.segments
            if not self.config.fingerprint.is_compatible(fingerprint):
                log_notice(
                    f"{self.folder or 'The index'} {self.config.describe_change(fingerprint)}. "
                    "Its texts are indexed again for this search. `voisin update` or "
                    "`voisin index INDEX -o INDEX` stores the result."
                )
                rows = self.documents.to_collection()
                if not is_lang_fixed:
                    settings = _detect_languages(rows, self.config, settings)
                segments = [build_segment(rows, settings)]
            self._cached_searcher = cached = fingerprint, Searcher(segments)
        return cached[1]


@document_options(READ_OPTIONS, RECORD_OPTIONS, MODEL_OPTIONS)
def index(texts: Texts | Index, out: str | os.PathLike[str] | None = None, **options: Any) -> Index:
    """Index texts for repeated searches.

    A text's key, which `search` returns as its id, is its id. Rows that have no id are keyed by
    title if the titles are unique, and else numbered.

    Parameters
    ----------
    texts
        The texts in any form, or an index to rebuild with its language and model.
    out
        The directory in which to store the index. By default, it stays in memory.

    Returns
    -------
    Index
        An object that `search` accepts instead of texts.

    Examples
    --------
    >>> index = voisin.index({"a": "Bake the bread.", "b": "A puppy barked."}, lang="en")
    >>> voisin.search("dog", index)["id"][0]
    'b'
    """
    read_config = ReadConfig.pop_for_records(options)
    directory = None if out is None else Path(out).expanduser().absolute()
    if directory is not None:
        check_replaceable(directory, "index")
    with suppress_notices(options.get("quiet", False)):
        if (old_index := resolve_index(texts)) is not None:
            rows, key_state = old_index.documents.to_collection(), old_index.config.key_state
            config = replace(old_index.config, object_names=[])  # A lost object is not required.
            options = config.merge_options(options, str(old_index.folder or "the index"))
        else:
            change = IndexChange([], KeyState())
            add_source(change, texts, read_config, options.get("lang"))
            rows, key_state = merge_rows(*change.resolve_rows()), change.key_state
        new_index = _build_index(rows, key_state, options)
        if directory is None:
            return new_index
        with lock_for_writing(directory, "index"):
            stored_index = _store_index(new_index, directory)
        log_notice(f"Indexed {len(stored_index):,} texts in {out}.")
    return stored_index


def open_index(
    directory: str | os.PathLike[str], object_options: dict[str, Any] | None = None
) -> Index:
    """Memory-map the index in `directory`. Later updates do not change its results."""
    segments, snapshot = load_index(Path(directory).expanduser().absolute())
    config = IndexConfig.from_json(snapshot.manifest["about"])
    config = replace(config, object_options=object_options or {})
    return Index(segments, config, snapshot.directory, snapshot.byte_count)


def resolve_index(texts: object) -> Index | None:
    """Return the index that `texts` is or names, or None."""
    if isinstance(texts, list) and len(texts) == 1 and isinstance(texts[0], os.PathLike):
        texts = texts[0]
    if isinstance(texts, os.PathLike) or (isinstance(texts, str) and len(texts) < _MAX_PATH_LENGTH):
        return open_index(texts) if is_index_directory(Path(texts)) else None
    return texts if isinstance(texts, Index) else None


def update_index(
    directory: Path, source: Any, removed_keys: Sequence[str], read_config: ReadConfig
) -> Index:
    """Remove `removed_keys`, then add the texts of `source`, if it is not None."""
    directory = directory.absolute()
    with lock_for_writing(directory, "index", update=True):
        old_index = open_index(directory)
        options = old_index.config.merge_options({}, str(directory))
        change = IndexChange(old_index.documents.segments, old_index.config.key_state)
        change.remove_keys(removed_keys)
        if source is not None:  # As for a model, a single string is a path.
            source = Path(source) if isinstance(source, str) else source
            add_source(change, source, read_config, options.get("lang"))
        segments, rows = change.resolve_rows()
        new_index = _append_rows(old_index, segments, rows, change.key_state, options)
        stored_index = _store_index(new_index, directory)
    log_notice(
        f"Updated {directory}: {len(rows) - change.replaced_count:,} added, "
        f"{change.replaced_count:,} replaced, {change.removed_count:,} removed. "
        f"It holds {len(stored_index):,} texts."
    )
    return stored_index


def _append_rows(
    old_index: Index,
    segments: list[IndexSegment],
    rows: Collection,
    key_state: KeyState,
    options: Mapping[str, Any],
) -> Index:
    """Write `rows` as a last segment, or rebuild the index if it is small, sparse or stale."""
    with old_index.configure_job({"quiet": True}) as settings:
        is_current = old_index.config.fingerprint.is_compatible(Fingerprint.from_settings(settings))
        kept_count = count_kept_segments(segments, rows.texts) if is_current else 0
        kept, merged = segments[:kept_count], segments[kept_count:]
        rows = merge_rows(merged, rows)
        # The command interprets a small change, but a merge may have made it a large one.
        is_small = sum(map(len, rows.texts)) <= MAX_INTERPRETED_CHARACTERS
        is_interpreted = INTERPRETED.get() and is_small and settings.encoder.pools_terms
        if kept:
            with INTERPRETED.set(is_interpreted):
                settings = _detect_languages(rows, old_index.config, settings)
                new_segments = [build_segment(rows, settings, kept, merged)] if len(rows) else []
            return Index([*kept, *new_segments], replace(old_index.config, key_state=key_state))
    with INTERPRETED.set(is_interpreted):
        return _build_index(rows, key_state, options, merged if is_current else ())


def _detect_languages(rows: Collection, config: IndexConfig, settings: Settings) -> Settings:
    """Add the language of each foreign text to `settings`, unless the index has a fixed one."""
    if "lang" in config.stored_options or not (settings.model and settings.model.is_multilingual):
        return settings
    pairs = zip(rows.texts, detect_text_languages(rows.texts, settings.lang), strict=True)
    return replace(
        settings, foreign_texts={text: lang for text, lang in pairs if lang != settings.lang}
    )


def _build_index(
    rows: Collection,
    key_state: KeyState,
    options: Mapping[str, Any],
    merged_segments: Sequence[IndexSegment] = (),
) -> Index:
    with configure_job(options, rows.texts) as settings:
        segment = build_segment(rows, settings, merged_segments=merged_segments)
        return Index([segment], IndexConfig.from_settings(options, settings, key_state))


def _store_index(index: Index, directory: Path) -> Index:
    save_index(directory, index.documents.segments, index.config.to_json())
    return open_index(directory, index.config.object_options)
