"""The default measure against TF-IDF, static embeddings and a transformer."""

import json
import subprocess
from functools import cache

import numpy as np
import polars as pl
from scipy.stats import pearsonr, spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer

import voisin
from benchmarks import common
from benchmarks.common import DATA, PEER_PYTHON, QUICK, ROOT, WORK, publish_table
from benchmarks.similarity_speed import measure_speed
from voisin.measures import default
from voisin.measures.protocol import score_rows
from voisin.measures.settings import Settings
from voisin.storage.language_table import BUNDLED_LANGUAGES

STS14 = ("deft-forum", "deft-news", "headlines", "images", "OnWN", "tweet-news")
# Whole words in any script: scikit-learn's own pattern breaks them at combining marks.
TOKEN_PATTERN = r"[^\s!-/:-@\[-`{-~،؛؟।“”‘’«»¿¡]+"


def score_tfidf(left, right, lang):
    rows = TfidfVectorizer(token_pattern=TOKEN_PATTERN, sublinear_tf=True).fit_transform(
        left + right
    )
    return np.asarray(rows[: len(left)].multiply(rows[len(left) :]).sum(axis=1)).ravel()


def score_wordllama(left, right, lang):
    script = ROOT / "benchmarks" / "peers" / "wordllama_pairs.py"
    output = subprocess.check_output(
        [PEER_PYTHON, script], input=json.dumps([left, right]).encode()
    )
    return np.array(json.loads(output))


@cache
def load_transformer(name):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(f"sentence-transformers/{name}", device="cpu")


def score_minilm(left, right, lang):
    name = "all-MiniLM-L6-v2" if lang == "en" else "paraphrase-multilingual-MiniLM-L12-v2"
    return np.vecdot(
        *(load_transformer(name).encode(t, normalize_embeddings=True) for t in (left, right))
    )


def score_encode(left, right, lang):
    return np.vecdot(*map(voisin.load(lang).encode, (left, right)))


def score_compare(left, right, lang):
    return voisin.compare(left, right, lang=lang, quiet=True)


def compute_correlation(system, lang, name, statistic):
    left, right, gold = (c.to_list() for c in pl.read_csv(DATA / "sts" / lang / f"{name}.csv"))
    return 100 * statistic(system(left, right, lang), gold).statistic


def measure_quality():
    systems = {
        "TF-IDF": score_tfidf,
        "WordLlama": score_wordllama,
        "MiniLM": score_minilm,
        "voisin `encode`": score_encode,
        "voisin `compare`": score_compare,
    }
    if QUICK:
        del systems["MiniLM"]

    def correlations(*test):
        return [compute_correlation(system, *test) for system in systems.values()]

    rows = {f"sts14 {name}": correlations("en", f"sts14-{name}", pearsonr) for name in STS14}
    rows["**sts14, mean Pearson**"] = np.mean(list(rows.values()), axis=0)
    for lang in ("en", "fr", "es"):
        rows[f"**stsb-test {lang}, Spearman**"] = correlations(lang, "stsb-test", spearmanr)
    table = [
        [name, *(f"{correlation_value:.1f}" for correlation_value in row)]
        for name, row in rows.items()
    ]
    publish_table("similarity", "quality", ["× 100", *systems], table)


def measure_external_model():
    model, rows = load_transformer("all-MiniLM-L6-v2"), []
    for name in "sts13-headlines", "sts13-OnWN", "sts12-SMTnews":
        table = pl.read_csv(DATA / "sts" / "en" / f"{name}.csv").head(20 if QUICK else 400)
        left, right, gold = (column.to_list() for column in table)
        all_scores = (
            score_compare(left, right, "en"),
            score_minilm(left, right, "en"),
            voisin.compare(left, right, model=model, lang="en", quiet=True),
        )
        cells = (f"{100 * pearsonr(scores, gold).statistic:.1f}" for scores in all_scores)
        rows.append([name.replace("-", " "), *cells])
    header = [
        "Set",
        "`compare` alone",
        "The model's cosine",
        "Their mix, the default with `--model`",
    ]
    publish_table("similarity", "external", header, rows)


def score_without_model(left, right, lang):
    return score_rows(default, left, right, Settings(lang=lang))


def score_with_built_model(left, right, lang):
    model = voisin.build(DATA / "wikipedia" / lang, WORK / "models" / lang, lang=lang, quiet=True)
    return voisin.compare(left, right, model=model, lang=lang)


def measure_small_models():
    rows = []
    for lang in ("ar", "hi", "mr", "ha"):
        systems = (
            score_tfidf,
            score_without_model,
            score_compare if lang in BUNDLED_LANGUAGES else None,
            score_with_built_model if (DATA / "wikipedia" / lang).is_dir() else None,
        )
        cells = (
            f"{compute_correlation(system, lang, 'semrel24', spearmanr):.1f}" if system else "–"
            for system in systems
        )
        rows.append([lang, *cells])
    header = ["Spearman × 100", "TF-IDF", "No model", "Bundled", "Built from the sample"]
    publish_table("similarity", "small_models", header, rows)


if __name__ == "__main__":
    common.run_parts(
        quality=measure_quality,
        external=measure_external_model,
        small_models=measure_small_models,
        speed=measure_speed,
    )
