"""Start-up, two cores, and whole commands on inputs of many shapes."""

import shutil
import sys
import tempfile
from functools import cache

import polars as pl

import voisin
from benchmarks import common
from benchmarks.common import (
    DATA,
    QUICK,
    ROOT,
    VOISIN,
    WORK,
    measure_process,
    publish_table,
    sample_sentences,
)

A, B = "The shop on the corner is open today", "The corner store is now open"
OUTPUT_PATH = WORK / "entry-points-out.csv"
GLUE = (sys.executable, ROOT / "benchmarks" / "peers" / "glue.py")
JOBS = ("compare", "match", "search", "dedupe", "summarize")
LARGE = 5_000 if QUICK else 100_000
# The baseline's `match` and `dedupe` take quadratic time, which is minutes on LARGE sentences.
MAX_BASELINE_SENTENCES = LARGE // 2


def time_best_run(*command, repeats=5):
    return min(measure_process(*command)[0] for _ in range(repeats))


def measure_startup():
    import_seconds = time_best_run(sys.executable, "-c", "import sklearn.feature_extraction.text")
    rows = [["`import sklearn.feature_extraction.text`", import_seconds]]
    rows.append(["`voisin --help`", time_best_run(*VOISIN, "--help")])
    rows.append(["`voisin compare A B`", time_best_run(*VOISIN, "compare", A, B, "-q")])
    table = [[name, f"{time:.2f}", f"{time / import_seconds:.2f}"] for name, time in rows]
    publish_table("entry_points", "start", ["Whole process", "Seconds", "× the import"], table)


def measure_first_run():
    rows = [[f"`{job}`"] for job in JOBS]
    for row_count in 10, 1_000:
        job_paths = write_input_files("en", row_count, 1, ".csv")[0]
        for row, (job, paths) in zip(rows, job_paths.items(), strict=True):
            with tempfile.TemporaryDirectory() as cache_directory:
                command, env = build_command(job, paths), {"NUMBA_CACHE_DIR": cache_directory}
                first, *later = (measure_process(*command, env=env)[0] for _ in range(3))
            row += [f"{first:.1f}", f"{min(later):.1f}"]
    header = ["Seconds", "Ten rows, first", "Later", "1,000 rows, first", "Later"]
    publish_table("entry_points", "first_run", header, rows)


def build_command(job, paths):
    flag = {"compare": ["--pairs"], "search": ["--queries"]}.get(job, [])
    return *VOISIN, job, *flag, *paths, "-o", OUTPUT_PATH, "-q"


@cache
def load_sentences(lang):
    return sample_sentences(lang, LARGE)


def make_inputs(lang, count, sentences_per_text=1):
    """Return copies that lack every third word (character in Japanese), and the originals."""
    sampled = load_sentences(lang)[: count * sentences_per_text]
    texts = [
        " ".join(sampled[index : index + sentences_per_text])
        for index in range(0, len(sampled), sentences_per_text)
    ]
    parts = (list(text) if lang == "ja" else text.split() for text in texts)
    separator = "" if lang == "ja" else " "
    return [
        separator.join(w for index, w in enumerate(words) if index % 3 < 2) for words in parts
    ], texts


def measure_scaling():
    shortened, texts = make_inputs("es", LARGE)
    options = {"lang": "es", "quiet": True}
    jobs = {
        "compare": lambda n: voisin.compare(shortened, texts, workers=n, **options),
        "match": lambda n: voisin.match(shortened, texts, workers=n, **options),
        "search": lambda n: voisin.search(shortened[: LARGE // 10], texts, workers=n, **options),
        "dedupe": lambda n: voisin.dedupe(texts, workers=n, **options),
        "summarize": lambda n: voisin.summarize(texts, workers=n, **options),
    }
    rows = []
    for name, job in jobs.items():
        one, two = common.measure_cores(job, 2 if name == "match" else 4)
        rows.append([f"`{name}`", f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"])
    header = [f"{len(texts):,} Spanish sentences", "One core, s", "Two cores, s", "Ratio"]
    publish_table("entry_points", "cores", header, rows)


def write_input_files(lang, count, sentences_per_text, suffix):
    """Return each job's input paths, and the text count."""
    shortened, texts = make_inputs(lang, count, sentences_per_text)
    tables = {
        "pairs": pl.DataFrame({"text1": shortened, "text2": texts}),
        "short": pl.DataFrame({"text": shortened[::-1]}),
        "queries": pl.DataFrame({"text": [text[:200] for text in shortened[:1_000]]}),
        "texts": pl.DataFrame({"text": texts}),
    }
    paths = {name: WORK / f"entry-points-{name}{suffix}" for name in tables}
    for name, table in tables.items():
        (table.write_excel if suffix == ".xlsx" else table.write_csv)(paths[name])
    job_inputs = (["pairs"], ["short", "texts"], ["queries", "texts"], ["texts"], ["texts"])
    return {j: [paths[n] for n in names] for j, names in zip(JOBS, job_inputs, strict=True)}, len(
        texts
    )


def copy_pdfs(copies):
    directory = WORK / "entry-points-pdf"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    for number in range(copies):
        for path in (DATA / "files").glob("paper-*.pdf"):
            shutil.copy(path, directory / f"{number}-{path.name}")
    queries = write_input_files("en", 100, 1, ".csv")[0]["search"][0]
    return {
        "match": [queries, directory],
        "search": [queries, directory],
        "dedupe": [directory],
    }, 2 * copies


def time_against_baseline(job, lang, paths):
    voisin_seconds, memory = measure_process(*build_command(job, paths))
    baseline_seconds, _ = measure_process(*GLUE, job, lang, OUTPUT_PATH, *paths)
    return f"{voisin_seconds:.1f} s, {memory:.1f} GB, **{baseline_seconds / voisin_seconds:.1f}**"


def measure_shapes():
    rows = []
    for lang, count in (("en", LARGE // 4), ("fr", 1_000)):
        for job, paths in write_input_files(lang, count, 1, ".csv")[0].items():
            measure_process(*build_command(job, paths))  # Compiles the kernels.
    for lang, count, sentences_per_text, suffix in (
        ("en", 1, 1, ".csv"),
        ("en", 1_000, 1, ".csv"),
        ("en", LARGE // 10, 1, ".csv"),
        ("en", MAX_BASELINE_SENTENCES, 1, ".csv"),
        ("en", LARGE // 100, 100, ".csv"),
        ("fr", LARGE // 5, 1, ".xlsx"),
        ("ja", LARGE // 10, 1, ".csv"),
        ("en", LARGE // 5_000, 0, "PDF"),
    ):
        jobs, size = (
            copy_pdfs(count)
            if suffix == "PDF"
            else write_input_files(lang, count, sentences_per_text, suffix)
        )
        kind = {0: "papers", 1: "sentences" if size > 1 else "sentence", 100: "long texts"}[
            sentences_per_text
        ]
        cells = [
            time_against_baseline(job, lang, jobs[job]) if job in jobs else "–" for job in JOBS
        ]
        rows.append([f"{size:,} {kind}, {lang}, {suffix.lstrip('.')}", *cells])
    publish_table("entry_points", "shapes", ["Input", *(f"`{job}`" for job in JOBS)], rows)


if __name__ == "__main__":
    common.run_parts(
        start=measure_startup,
        first_run=measure_first_run,
        cores=measure_scaling,
        shapes=measure_shapes,
    )
