"""`search` compared with bm25s."""

import random
import shutil
import time
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

import voisin
from benchmarks import common, peers
from benchmarks.match_sets import MATCH_SETS
from benchmarks.search_sets import build_task_index, load_task
from scripts.fit_search import TRAINING_SETS, fit_weights
from voisin.search.ranking import WEIGHTS, rank_documents


def compute_mrr(top_indices, relevant_indices):
    is_relevant = np.asarray(top_indices) == relevant_indices[:, None]
    return (is_relevant / np.arange(1, 11)).sum(axis=1).mean()


def run_bm25s(queries, texts, lang):
    return peers.run_peer("bm25s_search", [{"queries": queries, "texts": texts, "lang": lang}])[0]


def measure_task_mrr(name, weights=WEIGHTS):
    task = load_task(name)
    searcher, settings, rows_by_language = build_task_index(name)
    ids = rank_documents(
        task.queries, searcher, 10, settings, rows_by_language, weights
    ).document_ids
    return compute_mrr(
        np.where(ids < 0, -1, searcher.documents.row_indices[ids]), task.relevant_indices
    )


def measure_quality():
    mrr_by_set = {}
    for name in MATCH_SETS:
        task = load_task(name)
        peer_indices = run_bm25s(task.queries, task.texts, task.lang)["top_indices"]
        weights = fit_weights([other for other in TRAINING_SETS if other != name])
        mrr_by_set[name] = (
            compute_mrr(peer_indices, task.relevant_indices),
            measure_task_mrr(name, weights),
        )
    mrr_by_set["mean"] = np.mean(list(mrr_by_set.values()), axis=0)
    rows = [
        [name, f"{peer_mrr:.4f}", f"{mrr:.4f}", f"{1 - (1 - mrr) / (1 - peer_mrr):.0%}"]
        for name, (peer_mrr, mrr) in mrr_by_set.items()
    ]
    header = ["Set", "bm25s", "voisin", "Reduction of 1 − MRR"]
    common.publish_table("search", "quality", header, rows)


def measure_cranfield():
    directory = common.DATA / "search" / "cranfield"
    documents, queries = (
        pl.read_ndjson(directory / f"{name}.jsonl") for name in ("documents", "queries")
    )
    relevant = pl.read_csv(directory / "qrels.csv", infer_schema=False).filter(
        pl.col("relevance").cast(int) > 0
    )
    relevant_pairs = set(relevant.select("query", "id").rows())
    relevant_counts = dict(relevant["query"].value_counts().rows())
    discounts = 1 / np.log2(np.arange(2, 12))

    def compute_ndcg(hits):
        gains = (
            discounts[rank - 1] / discounts[: relevant_counts[str(query)]].sum()
            for query, rank, text_id in hits
            if (str(query), str(text_id)) in relevant_pairs
        )
        return f"{sum(gains) / len(relevant_counts):.4f}"

    texts = documents["text"].to_list()
    peer_hits = [
        (query, rank, documents["id"][index])
        for query, indices in zip(
            queries["id"], run_bm25s(list(queries["text"]), texts, "en")["top_indices"], strict=True
        )
        for rank, index in enumerate(indices, 1)
    ]
    hits = voisin.search(queries, documents, quiet=True).select("query", "rank", "id").rows()
    row = ["cranfield", compute_ndcg(peer_hits), compute_ndcg(hits)]
    common.publish_table("search", "cranfield", ["Set", "bm25s", "voisin"], [row])


def measure_translations():
    """Search with no option, so that the languages are detected."""
    rows = []
    for lang in ("fr", "es", "ja"):
        cells = []
        for variant in ("", "-mixed"):
            task = load_task(f"tatoeba-{lang}-en{variant}")
            hits = voisin.search(task.queries, task.texts, quiet=True)
            ranks = hits.filter(hits["id"].to_numpy() == task.relevant_indices[hits["query"]])[
                "rank"
            ]
            cells.append(f"{(1 / ranks).sum() / len(task.queries):.3f}")
        rows.append([lang, *cells])
    common.publish_table(
        "search", "translations", ["Queries", "English texts", "Mixed texts"], rows
    )


def measure_speed():
    text_count, query_count = (20_000, 1_000) if common.QUICK else (200_000, 10_000)
    sentences = common.sample_sentences("en", text_count + query_count)
    articles = common.read_articles("en")["text"].sample(text_count, seed=0, shuffle=True).to_list()
    queries, rows = sentences[text_count:], []
    voisin.search(queries[:20], voisin.index(sentences[:20_000], lang="en"), quiet=True)
    for kind, texts in (("sentences", sentences[:text_count]), ("articles", articles)):
        peer = run_bm25s(queries, texts, "en")
        start_time = time.perf_counter()
        index = voisin.index(texts, lang="en")
        indexed_time = time.perf_counter()
        voisin.search(queries, index, lang="en", quiet=True)
        timings = {
            "indexing": (peer["index_seconds"], indexed_time - start_time),
            f"{query_count:,} queries": (peer["query_seconds"], time.perf_counter() - indexed_time),
        }
        timings["both"] = np.sum(list(timings.values()), axis=0)
        for part, (peer_seconds, seconds) in timings.items():
            cells = f"{peer_seconds:.2f} s", f"{seconds:.2f} s", f"{peer_seconds / seconds:.1f}×"
            rows.append([f"{text_count:,} {kind}", part, *cells])
    common.publish_table("search", "speed", ["Texts", "Part", "bm25s", "voisin", "Ratio"], rows)


def measure_query_speed():
    """Time short and long queries on indexes of several sizes."""
    sizes, query_count = ((2_000,), 1_000) if common.QUICK else ((2_000, 15_000, 200_000), 10_000)
    sentences = common.sample_sentences("en", sizes[-1] + query_count)
    long_queries = sentences[-query_count:]
    short_queries = [" ".join(query.split()[2:5]) for query in long_queries]
    rows = []
    for size in sizes:
        texts = sentences[:size]
        index = voisin.index(texts, lang="en")
        jobs = [{"queries": q, "texts": texts, "lang": "en"} for q in (short_queries, long_queries)]
        results = peers.run_peer("bm25s_search", 2 * jobs)
        rows.append([f"{size:,}"])
        for job, *runs in zip(jobs, results[:2], results[2:], strict=True):
            search = partial(voisin.search, job["queries"], index, lang="en", quiet=True)
            seconds = common.measure_seconds(search, 2)
            peer_seconds = min(run["query_seconds"] for run in runs)
            rows[-1].append(f"{seconds:.2f} s, **{peer_seconds / seconds:.1f}×**")
    header = ["Sentences indexed", f"{query_count:,} queries of three words", "Of one sentence"]
    common.publish_table("search", "query-speed", header, rows)


def measure_updates():
    """Compare an index that went through several updates with a fresh index of the same texts."""
    text_count = 10_000 if common.QUICK else 100_000
    sentences, rng = common.sample_sentences("en", 2 * text_count), random.Random(0)
    texts = dict(enumerate(sentences[:text_count]))
    index = voisin.index(texts, common.WORK / "updated.index", lang="en", quiet=True)
    new_rows = enumerate(sentences[text_count:], text_count)
    for count in (text_count // 11, text_count // 110, text_count // 1100, 1):
        added, removed = dict(islice(new_rows, count)), set(rng.sample(sorted(texts), count))
        index = voisin.update(index, add=added, remove=removed, quiet=True)
        texts = {key: text for key, text in texts.items() if key not in removed} | added
    long_queries, rows = sentences[-2_000:], []
    short_queries = [" ".join(query.split()[2:5]) for query in long_queries]
    for name, queries in {"Sentences": long_queries, "Three words": short_queries}.items():
        updated, fresh = (voisin.search(queries, t, lang="en", quiet=True) for t in (index, texts))
        shared = updated.join(fresh, on=["query", "id"])
        top_agreement = len(shared.filter(rank=1, rank_right=1)) / len(fresh.filter(rank=1))
        errors = (shared["score"] - shared["score_right"]).abs()
        agreements = f"{top_agreement:.1%}", f"{len(shared) / len(fresh):.1%}"
        rows.append([name, *agreements, f"{errors.quantile(0.99):.4f}", f"{errors.max():.3f}"])
    header = [
        "Queries",
        "Same first hit",
        "Shared top 10",
        "Score difference, 99th percentile",
        "Largest",
    ]
    common.publish_table("search", "updates", header, rows)


def measure_update_speed():
    text_count = 10_000 if common.QUICK else 100_000
    sentences, directory = (
        common.sample_sentences("en", text_count + 21),
        common.WORK / "speed.index",
    )
    texts = {f"row-{number}": text for number, text in enumerate(sentences[:text_count])}

    def build_index():
        shutil.rmtree(directory, ignore_errors=True)
        voisin.index(texts, directory, lang="en", quiet=True)

    build_seconds = common.measure_seconds(build_index)
    update_seconds = [
        common.measure_seconds(partial(voisin.update, directory, {key: text}, quiet=True), 1)
        for key, text in zip(texts, sentences[text_count:], strict=False)
    ]
    seconds = np.mean(update_seconds[1:])  # The first call loads kernels.
    source, addition = common.WORK / "rows.csv", common.WORK / "row.csv"
    pl.DataFrame({"id": list(texts), "text": list(texts.values())}).write_csv(source)
    pl.DataFrame({"id": ["row-7"], "text": sentences[-1:]}).write_csv(addition)
    command_seconds = [
        min(common.measure_process(*common.VOISIN, *command, "-q")[0] for _ in range(3))
        for command in (
            ("index", source, "-o", directory),
            ("update", directory, "--add", addition),
        )
    ]
    rows = [
        [name, f"{build:.2f} s", f"{update:.3f} s", f"{build / update:.1f}×"]
        for name, build, update in (
            ("Python", build_seconds, seconds),
            ("Command", *command_seconds),
        )
    ]
    header = [f"{text_count:,} rows", "`index`", "`update` of one row", "Ratio"]
    common.publish_table("search", "update-speed", header, rows)


def measure_cores():
    text_count = 10_000 if common.QUICK else 200_000
    sentences = common.sample_sentences("en", text_count + text_count // 20)
    texts, queries = sentences[:text_count], sentences[text_count:]
    index = voisin.index(texts, lang="en", quiet=True)
    jobs = {
        f"{len(queries):,} queries on an index": partial(voisin.search, queries, index),
        f"Indexing {text_count:,} sentences": partial(voisin.index, texts),
        "Both, in one call": partial(voisin.search, queries, texts),
    }
    rows = []
    for name, job in jobs.items():
        one, two = common.measure_cores(lambda n, job=job: job(lang="en", quiet=True, workers=n))
        rows.append([name, f"{one:.2f} s", f"{two:.2f} s", f"{one / two:.2f}×"])
    common.publish_table("search", "cores", ["Job", "One core", "Two cores", "Ratio"], rows)


def measure_scale():
    """Run the commands on a million distinct sentences, and on a million near-identical rows."""
    row_count = 20_000 if common.QUICK else 1_000_000
    sentences = common.sample_sentences("en", row_count + 1)
    source, addition, directory = (
        common.WORK / name for name in ("rows.csv", "row.csv", "scale.index")
    )
    pl.DataFrame({"id": [7], "text": sentences[-1:]}).write_csv(addition)
    commands = [
        ("index", source, "-o", directory),
        ("search", "old bridge over the river", directory),
        ("update", directory, "--add", addition),
    ]
    rows = []
    for name, texts in {
        "Distinct sentences": sentences[:row_count],
        "One sentence and a number": [f"{sentences[0]} {number}" for number in range(row_count)],
    }.items():
        pl.DataFrame({"id": range(len(texts)), "text": texts}).write_csv(source)
        shutil.rmtree(directory, ignore_errors=True)
        runs = [common.measure_process(*common.VOISIN, *command, "--quiet") for command in commands]
        rows.append([name, *(f"{seconds:.1f} s, {peak:.1f} GB" for seconds, peak in runs)])
    header = [f"{row_count:,} rows", "`index`", "`search`, one query", "`update`, one row"]
    common.publish_table("search", "scale", header, rows)


if __name__ == "__main__":
    common.run_parts(
        quality=measure_quality,
        cranfield=measure_cranfield,
        translations=measure_translations,
        updates=measure_updates,
        speed=measure_speed,
        query_speed=measure_query_speed,
        update_speed=measure_update_speed,
        cores=measure_cores,
        scale=measure_scale,
    )
