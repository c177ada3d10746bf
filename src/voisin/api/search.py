"""`search`: each query's nearest texts, by their words and by their meaning."""

from typing import Any

import numpy as np
lazy import polars as pl

from voisin.api.index import Index, resolve_index
from voisin.api.language import list_extra_models, normalize_language_code
from voisin.api.options import SCORING_OPTIONS, SIDE_LANGUAGE_OPTIONS, configure_job
from voisin.core.errors import require_integer
from voisin.core.notices import log_notice, suppress_notices
from voisin.core.options import document_options, prefix_options
from voisin.encoders.multilingual import select_language
from voisin.measures.settings import Settings
from voisin.readers.config import READ_OPTIONS, RECORD_OPTIONS, ReadConfig
from voisin.readers.tables.conversion import check_ignored_columns
from voisin.readers.texts import Texts, looks_like_path, read_texts
from voisin.search.merging import build_segment
from voisin.search.query_language import detect_query_languages, drop_needless_translations
from voisin.search.ranking import QueryRows
from voisin.search.results import find_results
from voisin.search.searcher import Searcher


@document_options(
    READ_OPTIONS,
    RECORD_OPTIONS,
    prefix_options(READ_OPTIONS, "query_", "the queries"),
    SCORING_OPTIONS,
    SIDE_LANGUAGE_OPTIONS,
)
def search(queries: Texts | str, texts: Texts | Index, k: int = 10, **options: Any) -> pl.DataFrame:
    """Rank texts for each query, by their words and by their meaning.

    Queries and texts may be in different languages: `left_lang` is that of the queries, and
    `right_lang` that of the texts. Texts with equal scores are ordered by a hash of their content,
    and identical texts by row.

    Parameters
    ----------
    queries
        One query as a string, or several in any form that `texts` accepts except an index.
    texts
        The texts to search: a list, a dict by id, a table, a path, or an index.
    k
        The maximum number of results for each query. The default is 10.

    Returns
    -------
    polars.DataFrame
        The columns `query` (its id), `rank` (from 1), `id`, `score` and `passage` (the part of the
        text that best matches). A query with no searchable word has no rows. If a query is an
        unreadable document, it has one row, with the reason in `note`.

    Examples
    --------
    >>> import voisin
    >>> texts = {"a": "The physician examined the patient.", "b": "My automobile broke down."}
    >>> voisin.search("car", texts, k=1, lang="en")["id"].to_list()
    ['b']
    """
    require_integer("k", k, 1)
    read_config = ReadConfig.pop_for_records(options)
    query_read_config = ReadConfig.pop_from_options(options, "query_")
    measure = options.get("measure") or "default"
    query_lang = options.pop("left_lang", None) or options.get("lang")
    lang = options["lang"] = options.pop("right_lang", None) or options.get("lang")
    with suppress_notices(options.get("quiet", False)):
        if isinstance(queries, str) and not looks_like_path(queries):
            queries = [queries]
        query_collection = read_texts(queries, "queries", query_read_config, lang=query_lang)
        query_texts = query_collection.texts
        if (index := resolve_index(texts)) is not None:
            job_context = index.configure_job(options)
            if index.notes:
                log_notice(f"Unreadable, so not searched: {', '.join(map(str, index.notes))}.")
        else:
            collection = read_texts(texts, "texts", read_config, lang=lang)  # type: ignore[arg-type]
            check_ignored_columns(read_config, collection)
            job_context = configure_job(options, collection.texts)
    with job_context as settings:
        if index is None:
            searcher = Searcher([build_segment(collection, settings)])
        else:
            searcher = index.get_searcher(settings, is_lang_fixed=lang is not None)
        rows_by_language = _assign_query_languages(query_texts, query_lang, searcher, settings)
        results = find_results(query_texts, searcher, k, measure, settings, rows_by_language)
        if unanswered_count := len(query_texts) - np.count_nonzero(
            np.diff(results.query_rows, prepend=-1)
        ):
            log_notice(
                f"No results for {unanswered_count:,} of {len(query_texts):,} queries."
                if len(query_texts) > 1
                else "No results."
            )
    table = pl.DataFrame(
        [
            query_collection.gather_ids(results.query_rows, "query"),
            pl.Series("rank", results.ranks + 1, pl.Int64),
            searcher.documents.gather_ids(results.document_ids),
            pl.Series("score", results.scores, pl.Float64),
            results.passages,
        ]
    )
    if not any(query_collection.notes or ()):
        return table
    unreadable = pl.DataFrame(
        [
            query_collection.get_id_series("query"),
            query_collection.gather_notes(np.arange(len(query_collection))),
        ]
    )
    return pl.concat([table, unreadable.drop_nulls("note")], how="diagonal")


def _assign_query_languages(
    queries: list[str], lang: str | None, searcher: Searcher, settings: Settings
) -> QueryRows:
    """Return the queries to read in each language: `lang` if it is set, else the detected ones."""
    main_lang = settings.lang or ""
    if lang is not None or settings.model is None or not queries:
        rows_by_language: QueryRows = {
            normalize_language_code(str(lang)) if lang else main_lang: np.arange(len(queries))
        }
    else:
        rows_by_language = detect_query_languages(
            queries, main_lang, list_extra_models(settings.model)
        )
        rows_by_language = drop_needless_translations(rows_by_language, queries, searcher, settings)
    for query_lang, rows in rows_by_language.items():
        if query_lang == main_lang or (lang is None and 2 * len(rows) <= len(queries)):
            continue
        if select_language(settings, query_lang).lang == query_lang:
            log_notice(f'Queries in "{query_lang}" are translated word by word.')
        elif settings.encoder.pools_terms:
            log_notice(
                f'The queries are in "{query_lang}", and are read as "{main_lang}". Searching '
                "across these languages needs a multilingual --model."
            )
    return rows_by_language
