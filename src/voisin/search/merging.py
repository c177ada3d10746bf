"""Appending rows to an index, and the policy that merges its segments.

An update writes one new segment. That segment absorbs its predecessors while they are not much
larger, so the segment count is logarithmic, and so is the number of times that a row is rewritten.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import eq

import numpy as np

from voisin.measures.settings import Settings
from voisin.readers.collection import Collection
from voisin.retrieval.dense import QuantizedVectors
from voisin.search.documents import SegmentedDocuments
from voisin.search.indexing import build_search_index
from voisin.search.search_index import SearchIndex
from voisin.storage.index import IndexSegment
from voisin.text.passages import MAX_PASSAGE_LENGTH

# Sizes are in passages. An index below this size is rebuilt whole, which takes milliseconds.
MIN_SEGMENTED_SIZE = 2_000
MIN_SEGMENT_SIZE = 64
SIZE_RATIO = 8
MAX_REMOVED_FRACTION = 0.2


def count_kept_segments(segments: Sequence[IndexSegment], new_texts: Sequence[str]) -> int:
    """Return how many of the first segments stay as they are. The others are merged."""
    sizes = [segment.passage_count for segment in segments]
    if sum(sizes) < MIN_SEGMENTED_SIZE:
        return 0
    is_sparse = [len(s.removed_rows) > MAX_REMOVED_FRACTION * s.row_count for s in segments]
    kept_count = is_sparse.index(True) if any(is_sparse) else len(segments)
    merged_size = sum(1 + len(text) // MAX_PASSAGE_LENGTH for text in new_texts)
    merged_size += sum(sizes[kept_count:])
    while (
        kept_count
        and merged_size
        and sizes[kept_count - 1] < max(MIN_SEGMENT_SIZE, SIZE_RATIO * merged_size)
    ):
        kept_count -= 1
        merged_size += sizes[kept_count]
    return kept_count


def merge_rows(segments: Sequence[IndexSegment], new_rows: Collection) -> Collection:
    """Return the live rows of `segments`, followed by `new_rows`."""
    ids, texts, notes = list(new_rows.ids), new_rows.texts, new_rows.notes or [None] * len(new_rows)
    if segments:
        old_rows = SegmentedDocuments(segments).to_collection()
        ids, texts = [*old_rows.ids, *ids], old_rows.texts + texts
        notes = [*(old_rows.notes or [None] * len(old_rows)), *notes]
    numbers = range(len(ids))
    return replace(
        new_rows,
        texts=texts,
        ids=numbers if all(map(eq, ids, numbers, strict=True)) else ids,
        notes=notes if any(notes) else None,
    )


def build_segment(
    rows: Collection,
    settings: Settings,
    kept_segments: Sequence[IndexSegment] = (),
    merged_segments: Sequence[IndexSegment] = (),
) -> IndexSegment:
    """Index `rows`.

    BM25's mean length also counts `kept_segments`. An external model does not encode again the
    texts of `merged_segments`, whose vectors must come from that model.
    """
    encode_texts = None
    if merged_segments and any(map(str.strip, rows.texts)) and not settings.encoder.pools_terms:
        encode_texts = partial(_reuse_vectors, segments=merged_segments, settings=settings)
    mean_length = None
    if row_count := sum(segment.row_count for segment in kept_segments):
        mean_length = sum(segment.token_count for segment in kept_segments) / row_count
    documents, index = build_search_index(rows, settings, mean_length, encode_texts)
    return IndexSegment(documents, index.to_arrays(), len(index.token_form_ids))


def _reuse_vectors(
    texts: Sequence[str], segments: Sequence[IndexSegment], settings: Settings
) -> QuantizedVectors:
    segments = [segment for segment in segments if segment.passage_count]
    known_texts = [text for segment in segments for text in segment.documents.texts]
    parts = [SearchIndex.from_arrays(segment.derived_arrays).vectors for segment in segments]
    if new_texts := sorted(set(texts).difference(known_texts)):
        parts.append(
            QuantizedVectors.from_vectors(settings.encoder.encode_texts(new_texts, "document"))
        )
    row_by_text = {text: row for row, text in enumerate([*known_texts, *new_texts])}
    vectors = QuantizedVectors(*map(np.concatenate, zip(*parts, strict=True)))
    return vectors.select_rows(np.array([row_by_text[text] for text in texts]))
