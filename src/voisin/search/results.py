"""The hits of many queries with their passages, as flat arrays."""

from typing import NamedTuple

import numpy as np
lazy import polars as pl

from voisin.core.arrays import FloatArray, IntArray
from voisin.core.parallel import map_blocks
from voisin.measures.protocol import Measure
from voisin.measures.settings import Settings
from voisin.readers.values import build_string_series
from voisin.search.passages import select_passages
from voisin.search.ranking import QueryRows
from voisin.search.scoring import find_hits
from voisin.search.searcher import Searcher

MAX_QUERIES_PER_BLOCK = 1_500

type Passages = pl.Series  # A field annotation would import polars; an alias is evaluated lazily.


class SearchResults(NamedTuple):
    """One item per hit, sorted by query and then by rank."""

    query_rows: IntArray
    ranks: IntArray  # From 0.
    document_ids: IntArray
    scores: FloatArray
    passages: Passages


def find_results(
    queries: list[str],
    searcher: Searcher,
    k: int,
    measure: str | Measure,
    settings: Settings,
    rows_by_language: QueryRows,
) -> SearchResults:
    """Search in blocks of queries, so that one's Python steps overlap another's kernels."""

    def search_block(start: int, stop: int) -> SearchResults:
        block = queries[start:stop]
        block_rows = {
            lang: selected - start
            for lang, rows in rows_by_language.items()
            if len(selected := rows[(start <= rows) & (rows < stop)])
        }
        hits = find_hits(block, searcher, k, measure, settings, block_rows)
        rows, ranks = np.nonzero(hits.document_ids >= 0)
        hits = hits.select_hits(rows, ranks)
        passages = select_passages(block, rows, hits, searcher, settings, block_rows)
        series = build_string_series("passage", passages)
        return SearchResults(rows + start, ranks, hits.document_ids, hits.scores, series)

    # Another measure may weigh words by all the queries, and an external model has its own threads.
    is_divisible = measure == "default" and settings.encoder.pools_terms
    block_count = 1
    if is_divisible and len(queries) > MAX_QUERIES_PER_BLOCK:
        block_count = 4 * -(-len(queries) // (4 * MAX_QUERIES_PER_BLOCK))  # Even on 2 or 4 cores.
    blocks = map_blocks(search_block, len(queries), -(-len(queries) // block_count), "Searching")
    rows, ranks, document_ids, scores, passages = zip(*blocks, strict=True)
    for series in passages[1:]:
        passages[0].append(series)
    arrays = map(np.concatenate, (rows, ranks, document_ids, scores))
    return SearchResults._make((*arrays, passages[0]))
