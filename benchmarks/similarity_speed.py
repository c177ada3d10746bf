"""The speed of `encode` and `compare` against model2vec, on texts that neither has seen before."""

import statistics
import time
from functools import cache, partial
from itertools import batched

import numpy as np
from model2vec import StaticModel
from tokenizers import Tokenizer

import voisin
from benchmarks.common import QUICK, publish_table, sample_sentences
from voisin.api.model import Model
from voisin.storage.model import StoredModel

SCALE = 20 if QUICK else 1
# Label, language, texts per call, sentences per text, and the number of timed calls.
WORKLOADS = (
    ("200,000 sentences", "en", 200_000 // SCALE, 1, 4),
    ("1,000 sentences", "en", 1_000, 1, 101 // SCALE),
    ("5,000 texts of ten sentences", "en", 5_000 // SCALE, 10, 4),
    ("50,000 sentences", "fr", 50_000 // SCALE, 1, 4),
    ("5,000 sentences", "ja", 5_000 // SCALE, 1, 4),
    ("2 sentences", "en", 2, 1, 10_001 // SCALE),
)


@cache
def build_model2vec_peers():
    """Return model2vec with the tokenizer of all-MiniLM-L6-v2, in float32 and in int8."""
    tokenizer = Tokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    vectors = np.random.default_rng(0).integers(-127, 128, (tokenizer.get_vocab_size(), 256))
    dtypes = np.float32, np.int8
    return [StaticModel(vectors.astype(dtype), tokenizer, normalize=True) for dtype in dtypes]


@cache
def load_sentences(lang):
    return sample_sentences(lang, 800_000 // SCALE)


def open_uncached_model(lang):
    """Return a model whose cache of word lookups is empty."""
    return Model(StoredModel(voisin.load(lang).stored.snapshot))


def compare_halves(texts, **options):
    if len(texts) == 2:
        return voisin.compare(*texts, **options)
    return voisin.compare(texts[: len(texts) // 2], texts[len(texts) // 2 :], **options)


def time_workload(lang, text_count, sentences_per_text, call_count, clock=time.perf_counter):
    """Return each call's seconds: of the peer, `encode`, and `compare` with and without a model."""
    sentences = load_sentences(lang)[: text_count * sentences_per_text * call_count]
    texts = list(map(" ".join, batched(sentences, sentences_per_text, strict=True)))
    encode_model, compare_model = open_uncached_model(lang), open_uncached_model(lang)
    systems = [
        *(partial(peer.encode, max_length=None) for peer in build_model2vec_peers()),
        encode_model.encode,
        lambda texts: compare_halves(texts, model=compare_model),
        lambda texts: compare_halves(texts, quiet=True),
    ]
    for run_system in systems:  # Loads the kernels and the model files.
        run_system(["Le café", "ouvre", "à", "7"] * 50_000)
    voisin.load(lang).stored.idle_caches.clear()  # An earlier workload had the same texts.
    seconds = [[] for _ in systems]
    # The systems take turns, often enough to share any drift and seldom enough to stay warm.
    calls = list(map(list, batched(texts, text_count, strict=True)))
    for turn in batched(calls, 1 + len(calls) // 10, strict=False):
        for run_system, system_seconds in zip(systems, seconds, strict=True):
            for call_texts in turn:
                start_time = clock()
                run_system(call_texts)
                system_seconds.append(clock() - start_time)
    return min(seconds[:2], key=statistics.median), *seconds[2:]


def measure_speed(clock=time.perf_counter):
    rows = []
    for label, lang, *sizes in WORKLOADS:
        peer_seconds, *voisin_seconds, detecting_seconds = time_workload(lang, *sizes, clock)
        peer_median = statistics.median(peer_seconds[1:])
        row = [f"{label}, {lang}", f"{1000 * peer_median:,.3f}"]
        for first_seconds, *later_seconds in voisin_seconds:
            median = statistics.median(later_seconds)
            row += [f"{1000 * median:,.3f}", f"**{peer_median / median:.2f}**"]
            row.append(f"{peer_seconds[0] / first_seconds:.2f}")
        rows.append([*row, f"{peer_median / statistics.median(detecting_seconds[1:]):.2f}"])
    header = ["Input of one call", "model2vec, ms"]
    for name in "`encode`", "`compare`":
        header += [f"{name}, ms", "Ratio", "First call"]
    publish_table("similarity", "speed", [*header, "No `lang`"], rows)
