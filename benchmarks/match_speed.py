"""The speed of `match` beside scikit-learn's TF-IDF, with SciPy or with sparse_dot_topn."""

import zlib
from random import Random

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks import common, match_sets
from benchmarks.match_runs import (
    compute_calibration_error,
    compute_recall,
    run_match,
    run_tfidf_peer,
    sample_first_300,
)
from benchmarks.match_sets import build_article_pairs, draw_closed_sample, load_match_set
from voisin.api.match import match

COMMAND_HEADER = ["Texts correctly paired", "Precision", "Calibration error", "GB"]
DEFLATE = {"measure": "compression", "compressor": "deflate", "formula": "tr-over-r"}
# With no stop words and no limit on document frequency, the peer is three times as slow.
PEER_SETTINGS = {
    "without stop words": {"stop_words": "english"},
    "without stop words or words in 2% of texts": {"stop_words": "english", "max_df": 0.02},
}


def write_large_files(size):
    """First sentences and the rest of the same articles, saved as the command will read them."""
    source = build_article_pairs(
        match_sets.split_first_sentence, "en", size + size // 10, held_out=True
    )
    sample = draw_closed_sample(source._replace(left=source.left[:size], right=source.right[:size]))
    return sample, write_sides(sample)


def write_sides(sample):
    paths = [common.WORK / f"match-{side}.parquet" for side in ("left", "right")]
    for path, texts in zip(paths, sample[:2], strict=True):
        pl.DataFrame({"text": texts}).write_parquet(path)
    return paths


def measure_command(sample, paths, *options):
    """Return the seconds of `voisin match`, and the cells that follow "Times as fast"."""
    output_path = common.WORK / "match-out.parquet"
    seconds, memory = common.measure_process(
        *common.VOISIN, "match", *paths, "-o", output_path, "-q", *options
    )
    result = pl.read_parquet(output_path).drop_nulls("score")
    is_correct = sample.gold[result["left"].to_numpy()] == result["right"].to_numpy()
    return seconds, [
        f"{compute_recall(sample, is_correct):.1f}",
        f"{100 * is_correct.mean():.1f}",
        f"{compute_calibration_error(result['confidence'].to_numpy(), is_correct):.3f}",
        f"{memory:.1f}",
    ]


def run_top_n_peer(sample, options):
    """scikit-learn with sparse_dot_topn: ten candidates each, then the best pairs first."""
    from sparse_dot_topn import sp_matmul_topn

    vectorizer = TfidfVectorizer(sublinear_tf=True, dtype=np.float32, **options)
    rows = vectorizer.fit_transform(sample.left + sample.right)
    size = len(sample.left)
    best = sp_matmul_topn(rows[:size], rows[size:].T.tocsr(), top_n=10, n_threads=-1).tocoo()
    partners, taken = {}, set()
    order = np.argsort(-best.data, kind="stable")
    for left, right in zip(best.row[order].tolist(), best.col[order].tolist(), strict=True):
        if left not in partners and right not in taken:
            partners[left] = right
            taken.add(right)
    return sample.gold[list(partners)] == list(partners.values())


def time_call(function, repeats=1):
    results = []
    return common.measure_seconds(lambda: results.append(function()), repeats), results[0]


def publish_large():
    sample, paths = write_large_files(4_000 if common.QUICK else 100_000)
    rows = []
    match(sample.left[:999], sample.right[:999], closed=True, quiet=True)  # Compile first.
    for label, options in PEER_SETTINGS.items():
        seconds, is_correct = time_call(lambda options=options: run_top_n_peer(sample, options))
        name = f"TF-IDF {label}, sparse_dot_topn, in memory"
        rows.append(
            [
                name,
                f"{seconds:.1f}",
                "",
                f"{compute_recall(sample, is_correct):.1f}",
                f"{100 * is_correct.mean():.1f}",
                "",
                "",
            ]
        )
    peer_seconds = [float(row[1]) for row in rows]
    for options in ([], ["--closed"], ["--workers", "1"]):
        seconds, cells = measure_command(sample, paths, *options)
        ratios = " and ".join(f"{other / seconds:.1f}" for other in peer_seconds)
        label = f"`{' '.join(['voisin match', *options])}`, the whole command"
        rows.append([label, f"{seconds:.1f}", "" if "--workers" in options else ratios, *cells])
    header = [f"{len(sample.left):,} a side", "Seconds", "Times as fast", *COMMAND_HEADER]
    common.publish_table("match", "large", header, rows)


def publish_million():
    """Sentences against copies that have each lost three words in ten."""
    sentences, rng = common.sample_sentences("en", 10_000 if common.QUICK else 1_000_000), Random(0)
    copies = [" ".join(w for w in text.split() if rng.random() < 0.7) for text in sentences]
    sample = draw_closed_sample(match_sets.PairSource("en", copies, sentences, None))
    seconds, cells = measure_command(sample, write_sides(sample))
    row = [f"{len(sentences):,}", f"{seconds:.0f}", *cells]
    common.publish_table("match", "million", ["Texts a side", "Seconds", *COMMAND_HEADER], [row])


def run_zlib_peer(sample):
    """Compress each concatenation in turn, as the slides do, then assign."""
    left, right = ([text.encode() for text in side] for side in sample[:2])
    sizes = [np.array([len(zlib.compress(text)) for text in side]) for side in (left, right)]
    joint_sizes = np.array([[len(zlib.compress(t + r)) for t in right] for r in left])
    rows, columns = linear_sum_assignment((joint_sizes - sizes[1]) / sizes[0][:, None])
    return sample.gold[rows] == columns


def measure_speed():
    source, size = load_match_set("orangesum-fr"), 500 if common.QUICK else 3000
    news = draw_closed_sample(source._replace(left=source.left[:size], right=source.right[:size]))
    by_tfidf = time_call(lambda: run_tfidf_peer(news, sublinear=False)[1], 3)
    by_sublinear = time_call(lambda: run_tfidf_peer(news)[1], 3)
    cases = [
        ("orangesum-fr, 3,000", news, {"measure": "default"}, "TF-IDF, sublinear", by_sublinear),
        ("orangesum-fr, 3,000", news, {"measure": "tfidf"}, "TF-IDF", by_tfidf),
        ("orangesum-fr, 3,000", news, {"measure": "hellinger"}, "TF-IDF", by_tfidf),
    ]
    publish_timings("speed", cases)


def measure_compression_speed():
    papers = sample_first_300()
    by_zlib = time_call(lambda: run_zlib_peer(papers))
    cases = [
        ("taln-fr, 300", papers, options, "a loop over zlib", by_zlib)
        for options in ({"measure": "compression"}, DEFLATE)
    ]
    publish_timings("compression", cases)


def publish_timings(table_name, cases):
    rows = []
    for name, sample, options, peer_name, (peer_seconds, peer_is_correct) in cases:
        is_correct = run_match(sample, "fr", closed=True, **options)[1]
        seconds = common.measure_seconds(
            lambda d=sample, o=options: run_match(d, "fr", closed=True, **o)
        )
        figures = f"{seconds:.2f}", f"{compute_recall(sample, is_correct):.1f}"
        peers = peer_name, f"{peer_seconds:.2f}", f"{compute_recall(sample, peer_is_correct):.1f}"
        rows.append(
            [name, ", ".join(options.values()), *figures, *peers, f"{peer_seconds / seconds:.1f}"]
        )
    header = ["Set", "Measure", "Seconds", "Right", "Peer", "Seconds", "Right", "Times as fast"]
    common.publish_table("match", table_name, header, rows)
