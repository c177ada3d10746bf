"""bm25s with Snowball stems, stopwords and its Numba back end, compiled before it is timed."""

import json
import os
import sys
import time
from pathlib import Path

import bm25s
import Stemmer


def run_search(queries, texts, lang):
    tokenizer_options = {
        "stopwords": lang,
        "stemmer": Stemmer.Stemmer(lang),
        "show_progress": False,
    }
    start_time = time.perf_counter()
    retriever = bm25s.BM25(backend="numba")
    retriever.index(bm25s.tokenize(texts, **tokenizer_options), show_progress=False)
    indexed_time = time.perf_counter()
    top_indices, _ = retriever.retrieve(
        bm25s.tokenize(queries, return_ids=False, **tokenizer_options),
        k=10,
        n_threads=os.cpu_count(),
        show_progress=False,
    )
    return {
        "top_indices": top_indices.tolist(),
        "index_seconds": indexed_time - start_time,
        "query_seconds": time.perf_counter() - indexed_time,
    }


jobs = json.loads(Path(sys.argv[1]).read_bytes())
run_search(jobs[0]["queries"][:20], jobs[0]["texts"][:200], jobs[0]["lang"])
json.dump([run_search(**job) for job in jobs], sys.stdout)
