"""What every benchmark shares: the data, timing, and publishing a table."""

import argparse
import compileall
import os
import re
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import polars as pl

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("VOISIN_BENCH_DATA", ROOT.parent / "shared" / "data"))
WORK = ROOT / "build" / "bench"
# Peers with no build for this Python (gensim, PyStemmer, ...) run under this one.
PEER_PYTHON = Path(os.environ.get("VOISIN_PEER_PYTHON", ROOT / ".venv-peers" / "bin" / "python"))
VOISIN = (sys.executable, "-m", "voisin")
QUICK = "--quick" in sys.argv


def read_articles(lang):
    """Return a language's Wikipedia sample, as a table of `title` and `text`."""
    return pl.concat(pl.read_ndjson(part) for part in sorted((DATA / "wikipedia" / lang).iterdir()))


def read_translations(lang):
    """Return the Tatoeba sentences of `lang` and their English translations, in the same order."""
    directory = DATA / "translations" / f"tatoeba-{lang}-en"
    gold = pl.read_csv(directory / "gold.csv")
    texts = {side: dict(pl.read_csv(directory / f"{side}.csv").rows()) for side in gold.columns}
    return [[texts[side][key] for key in gold[side]] for side in gold.columns]


def sample_sentences(lang, count):
    """Return distinct sentences of 30 to 300 characters from a Wikipedia sample."""
    sentences = (
        read_articles(lang)["text"].str.extract_all(r"[^.!?。\n]+[.!?。]").explode().drop_nulls()
    )
    sentences = sentences.str.strip_chars().unique(maintain_order=True)
    sentences = sentences.filter(sentences.str.len_chars().is_between(30, 300))
    return sentences.sample(min(count, len(sentences)), seed=0, shuffle=True).to_list()


def measure_seconds(function, repeats=3):
    """Return the lowest wall time of several calls."""
    best_seconds = float("inf")
    for _ in range(repeats):
        start_time = time.perf_counter()
        function()
        best_seconds = min(best_seconds, time.perf_counter() - start_time)
    return best_seconds


def measure_cores(function, repeats=3):
    """Return the lowest times of `function(1)` and `function(2)`, whose calls alternate."""
    runs = [[measure_seconds(partial(function, n), 1) for n in (1, 2)] for _ in range(repeats)]
    return tuple(map(min, zip(*runs, strict=True)))


def measure_process(*command, env=None):
    """Run a command, and return its wall time in seconds and its peak memory in GB."""
    # A child inherits its parent's peak, so a small process runs the command.
    wrapper_script = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - started,"
        "resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6)"
    )
    arguments = [sys.executable, "-c", wrapper_script, *map(str, command)]
    completed = subprocess.run(
        arguments, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | (env or {})
    )
    return tuple(map(float, completed.stdout.split()))


def publish_table(page, name, header, rows):
    """Print a table, and put it between `<!-- name -->` and `<!-- end -->` in its page."""
    lines = [header, ["---"] * len(header), *rows]
    table = "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)
    print(f"{page}: {name}\n{table}", flush=True)
    if QUICK:
        return
    path = ROOT / "docs" / "benchmarks" / f"{page}.md"
    table_pattern = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    text, replaced_count = table_pattern.subn(
        lambda _: table, path.read_text(encoding="utf-8"), count=1
    )
    if replaced_count != 1:
        raise SystemExit(f"{path} needs one <!-- {name} --> line, then an <!-- end --> line.")
    path.write_text(text, encoding="utf-8")


def run_parts(**parts):
    """Run the parts named on the command line, or all of them."""
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", choices=list(parts))
    parser.add_argument("--quick", action="store_true", help="small sizes, and publish nothing")
    WORK.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(ROOT / "src", quiet=1)  # As an install does, and did for the peers.
    for name in parser.parse_args().parts or parts:
        parts[name]()
