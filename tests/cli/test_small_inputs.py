import subprocess
import sys
import warnings
from pathlib import Path

import polars as pl
import pytest

import voisin
from voisin.cli.small_inputs import interpret_small_inputs
from voisin.core.kernels import INTERPRETED, MAX_INTERPRETED_CHARACTERS, interpret_if_small

TEXTS = [
    "Bees collect nectar, and bees make honey.",
    "The old bridge over the river reopened in 2019.",
    "La biblioteca de la ciudad abre los domingos y presta libros a los niños.",
    "The committee met again and approved the minutes. " * 12 + "A ferry sank.",
    "Books, honey and ships. " * 150,  # More matches than an 8-bit counter holds.
    "",
]
QUERIES = ["insects that make honey", "un pont sur la rivière", "ship", "books", "2019", "zzqx", ""]


@pytest.mark.parametrize("lang", [None, "en", "qaa"])
def test_interpreted_search_equals_the_compiled_one(lang, tmp_path):
    with interpret_if_small(0), warnings.catch_warnings(action="error", category=RuntimeWarning):
        results = voisin.search(QUERIES, TEXTS, lang=lang)
        voisin.index(TEXTS, tmp_path / "interpreted", lang=lang)
    voisin.index(TEXTS, tmp_path / "compiled", lang=lang)
    assert results.equals(voisin.search(QUERIES, TEXTS, lang=lang))
    manifests = (tmp_path / name / "manifest.json" for name in ("interpreted", "compiled"))
    assert len({path.read_bytes() for path in manifests}) == 1


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["search", "honey", "texts.txt"], "nectar"),
        (["search", "honey", "texts.xlsx"], "nectar"),
        (["compare", "--pairs", "pairs.csv"], "score"),
        (["match", "two.txt", "two.txt"], "confidence"),
    ],
)
def test_a_command_on_a_small_file_does_not_load_numba(tmp_path, arguments, expected):
    texts = [f"{text} Row {index}." for index, text in enumerate(TEXTS[:2] * 25)]
    (tmp_path / "texts.txt").write_text("\n".join(texts))
    (tmp_path / "two.txt").write_text("\n".join(texts[:2]))
    pl.DataFrame({"text": texts}).write_excel(tmp_path / "texts.xlsx")
    pl.DataFrame({"text1": texts, "text2": texts[::-1]}).write_csv(tmp_path / "pairs.csv")
    script = "import sys; from voisin.cli import main; main(); assert 'numba' not in sys.modules"
    command = [sys.executable, "-c", script, *arguments]
    completed = subprocess.run(command, check=True, capture_output=True, text=True, cwd=tmp_path)
    assert expected in completed.stdout


def test_a_workbook_counts_with_its_uncompressed_size(tmp_path):
    pl.DataFrame({"text": ["honey " * 5_000]}).write_excel(path := tmp_path / "texts.xlsx")
    assert path.stat().st_size < MAX_INTERPRETED_CHARACTERS
    with interpret_small_inputs([path], {}):
        assert not INTERPRETED.get()


@pytest.mark.parametrize("lang", ["en", "fr", "ja", "qaa"])
@pytest.mark.parametrize("options", [{}, {"loose": True}])
def test_interpreted_dedupe_equals_the_compiled_one(lang, options):
    footer = " Sent from the help desk of the town library, please do not reply to this message."
    texts = [*TEXTS, *(text.upper() for text in TEXTS), *(text + footer for text in TEXTS)]
    inputs = [texts, pl.DataFrame({"name": texts, "year": 2020})]
    with interpret_if_small(0), warnings.catch_warnings(action="error", category=RuntimeWarning):
        results = [voisin.dedupe(rows, lang=lang, **options).rows() for rows in inputs]
    assert results == [voisin.dedupe(rows, lang=lang, **options).rows() for rows in inputs]


@pytest.mark.parametrize("lang", ["en", "fr", "ja", "qaa"])
@pytest.mark.parametrize("query", [None, "bees"])
def test_interpreted_summary_equals_the_compiled_one(lang, query):
    with interpret_if_small(0), warnings.catch_warnings(action="error", category=RuntimeWarning):
        summary = voisin.summarize(TEXTS, 20, query=query, lang=lang)
    assert summary == voisin.summarize(TEXTS, 20, query=query, lang=lang)


def test_small_update_of_a_large_index_at_a_relative_path_does_not_load_numba(tmp_path):
    texts = {f"k{number}": f"Shelf {number} holds books." for number in range(3_000)}
    voisin.index(texts, tmp_path / "shelves")
    (tmp_path / "row.csv").write_text("id,text\nk7,Bees make honey.\n")
    script = (
        "import sys; from voisin.cli import main; main(['update', 'shelves', '--add', 'row.csv']);"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert voisin.search("honey", tmp_path / "shelves", k=1)["id"].to_list() == ["k7"]


SUMMARIES = [
    "Honey is made by bees from nectar.",
    "The bridge was opened again in 2019.",
    "The old bridge over the river reopened in 2021.",
    "The town library lends books to children on Sundays.",
    "A ferry sank while the committee met.",
]
EXAMPLES = Path(__file__).parents[2] / "examples"
NAMES = pl.read_csv(
    EXAMPLES.parent / "benchmarks/sibling_names.tsv", separator="\t", quote_char=None
).gather_every(6)
# More pairs than are scored exhaustively, so that candidates are searched for.
NUMBERED_TEXTS = [f"{word} hive {n}." for word in ("A big", "The old", "My") for n in range(7)]


@pytest.mark.parametrize(
    ("left", "right", "options"),
    [
        (SUMMARIES, TEXTS, {}),
        (SUMMARIES, TEXTS, {"lang": "en", "closed": True, "candidates": 2}),
        (SUMMARIES, TEXTS, {"lang": "qaa", "assign": "nearest"}),
        (SUMMARIES, TEXTS[:2], {"lang": "ja", "assign": "four-phase"}),
        (NUMBERED_TEXTS, [text.upper() for text in NUMBERED_TEXTS], {"lang": "en"}),
        (["Bosch Drill 18V", "Acme Saw S2"], ["ACME saw (S2)", "Bosch Drill 12V"], {}),
        (EXAMPLES / "en/stock.csv", EXAMPLES / "en/supplier.csv", {"explain": True}),
        (EXAMPLES / "references/first.ris", EXAMPLES / "references/second.bib", {}),
        (NAMES["name"], NAMES["restatement"][:20].append(NAMES["sibling"][20:]), {}),
    ],
)
def test_interpreted_match_equals_the_compiled_one(left, right, options, monkeypatch):
    monkeypatch.setattr("voisin.matching.job.SCORE_DECIMALS", 15)
    monkeypatch.setattr("voisin.matching.solver.CONFIDENCE_DECIMALS", 15)
    with interpret_if_small(0), warnings.catch_warnings(action="error", category=RuntimeWarning):
        result = voisin.match(left, right, min_confidence=0, **options)
    assert result.rows() == voisin.match(left, right, min_confidence=0, **options).rows()
