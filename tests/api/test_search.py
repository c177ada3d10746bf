import random

import numpy as np
import polars as pl
import pytest

import voisin
from voisin.search import indexing

TEXTS = {
    "doctor": "The physician examined the patient at the hospital.",
    "car": "My automobile broke down on the highway.",
    "bread": "Bake the bread in a hot oven.",
    "letter": "Zylberstein wrote a letter.",
    "blank": "",
    "paris": "Paris is the capital of France.",
    "london": "London is a large city.",
    "health": "Advice from the WHO came in May.",
}
FILLER = "The committee met again and approved the minutes of its last long meeting. " * 12


def search_ids(queries, texts=TEXTS, **options):
    return voisin.search(queries, texts, **{"lang": "en", **options})["id"].to_list()


class TopicEncoder:
    """An external model that knows two topics, in two languages."""

    def encode(self, texts):
        topics = (("voiture", "automobile"), ("pain", "bread"))
        return [[float(any(word in text for word in topic)) for topic in topics] for text in texts]


def test_the_table_names_queries_and_ranks_from_one():
    results = voisin.search({"a": "bread", "b": "Paris"}, TEXTS, k=1)
    assert results.columns == ["query", "rank", "id", "score", "passage"]
    assert results.select("query", "rank", "id").rows() == [("a", 1, "bread"), ("b", 1, "paris")]


@pytest.mark.parametrize("query", ["doctor", "car"])
def test_a_query_finds_a_text_that_shares_no_word_with_it(query):
    assert search_ids(query)[0] == query


def test_an_exact_rare_name_beats_meaning():
    assert search_ids("Zylberstein car")[0] == "letter"
    long_texts = [
        "Warsaw is in Poland.",
        FILLER * 3 + "She was born in Krakow.",
        *["Rain fell."] * 30,
    ]
    assert search_ids("Krakow", long_texts)[0] == 1


def test_a_capital_makes_a_stopword_searchable():
    assert search_ids("says the WHO")[0] == "health"


@pytest.mark.parametrize("measure", ["default", "tfidf", "compression"])
@pytest.mark.parametrize("query", ["", "  ", "?!", "the of and", "zzqxv wvvqk", "48151623"])
def test_a_query_with_no_searchable_word_gets_no_rows(query, measure):
    results = voisin.search(query, TEXTS, lang="en", measure=measure)
    assert results.is_empty()
    assert results.schema["id"] == pl.String


def test_k_may_exceed_the_number_of_texts():
    results = search_ids("the capital city of France", k=10**9)
    assert results[0] == "paris"
    assert len(set(results)) == len(results)
    assert "blank" not in results


@pytest.mark.parametrize("texts", [[], ["", None], ["?!"], ["the"]])
def test_texts_with_no_words_give_no_rows(texts):
    assert search_ids("bread", texts) == []


def test_no_queries_give_no_rows():
    assert search_ids([]) == []


@pytest.mark.parametrize("k", [0, -1, 2.5, "3"])
def test_a_bad_k_is_refused(k):
    with pytest.raises(voisin.VoisinError, match="Give an integer"):
        search_ids("bread", k=k)


@pytest.mark.parametrize(
    ("query", "options"), [("glacier", {}), ("snow and ice", {}), ("glacier", {"measure": "tfidf"})]
)
def test_a_long_text_shows_its_best_passage(query, options):
    texts = [FILLER + "The glacier melted in the mountains. " + FILLER, "Bake the bread."]
    passage = voisin.search(query, texts, lang="en", **options)["passage"][0]
    assert "glacier" in passage
    assert len(passage) <= 500
    assert passage in texts[0]


def test_adjacent_words_beat_the_same_words_apart():
    texts = ["The wine stained a red dress.", "The dress stained a red wine."]
    assert search_ids("red wine", texts)[0] == 1
    assert search_ids("red dress", texts)[0] == 0


def test_accents_and_inflections_still_match():
    assert search_ids("eleves", ["Il pleut.", "Un élève lit."], lang="fr")[0] == 1
    assert search_ids("Regierungen", ["Es regnet.", "Die Regierung tagt."], lang="de") == [1]
    assert search_ids("天气", ["我喜欢音乐。", "今天天气很好。"], lang="zh") == [1]


def test_order_ids_workers_and_other_queries_change_nothing():
    rng = random.Random(0)
    words = "red green blue cat dog bird runs sleeps sings river".split()  # noqa: SIM905
    texts = list(dict.fromkeys(" ".join(rng.sample(words, 3)) for _ in range(300)))
    queries = [" ".join(rng.sample(words, 2)) for _ in range(400)]
    results = voisin.search(queries, texts, lang="en", workers=3).drop("id")
    assert results.equals(voisin.search(queries, texts[::-1], lang="en", workers=1).drop("id"))
    assert results.filter(query=0).equals(voisin.search(queries[0], texts, lang="en").drop("id"))


def test_ivf_index_finds_texts_by_meaning(monkeypatch):
    monkeypatch.setattr(indexing, "MIN_IVF_DOCUMENT_COUNT", 10)
    texts = TEXTS | {f"filler {number}": f"Committee {number} met." for number in range(200)}
    assert search_ids("doctor", texts)[0] == "doctor"
    assert "doctor" in search_ids("doctor nurse clinic oven", texts, k=3)


@pytest.mark.parametrize("measure", ["tfidf", "hellinger", "euclidean", "compression"])
def test_other_measures_search_too(measure):
    assert search_ids("bake bread in the oven", measure=measure)[0] == "bread"


@pytest.mark.parametrize("measure", ["wikiri", "esa"])
def test_measures_of_a_built_model_search_too(tmp_path, measure):
    articles = {key: f"{text} " * 6 for key, text in TEXTS.items() if text}
    model = voisin.build(articles, tmp_path / "model", lang="en")
    assert search_ids("a hot oven", model=model, measure=measure)[0] == "bread"


def test_a_users_measure_may_give_negative_scores():
    class LengthMeasure:
        def prepare(self, left, right, settings):
            self.gaps = -abs(np.subtract.outer(*([len(t) for t in side] for side in (left, right))))
            return self

        def block(self, start, stop):
            return self.gaps[start:stop].astype(float)

    assert search_ids("abc", ["abcdefgh", "wxyz"], measure=LengthMeasure()) == [1, 0]


def test_an_external_model_searches_across_languages():
    assert search_ids("une voiture", model=TopicEncoder()) == ["car"]


def test_an_unreadable_query_keeps_a_row_with_its_note(tmp_path):
    (tmp_path / "good.txt").write_text("bread")
    (tmp_path / "bad.pdf").write_bytes(b"%PDF-1.4 broken")
    results = voisin.search(tmp_path, TEXTS, k=1, lang="en")
    assert results.select("query", "id").rows() == [("good.txt", "bread"), ("bad.pdf", None)]
    assert results["note"].is_null().to_list() == [True, False]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "export.ris",
            "TY  - JOUR\nTI  - Soil erosion\nAU  - Okafor, G\nLA  - English\nER  -\n"
            "TY  - JOUR\nTI  - The article in English\nAU  - Lind, M\nLA  - English\nER  -\n",
        ),
        (
            "export.csv",
            "Authors,Title,Source title,Document Type,Language of Original Document,Source\n"
            "Okafor G.,Soil erosion,Geoderma,Article,English,Scopus\n"
            "Lind M.,The article in English,Lingua,Article,English,Scopus\n",
        ),
    ],
)
def test_metadata_of_a_bibliography_is_not_searched(tmp_path, name, content):
    (path := tmp_path / name).write_text(content)
    hits = voisin.search(["article", "english", "Okafor"], path, lang="en")
    assert hits.filter(query=2)["passage"][0].startswith("Soil erosion")
    assert all("Lind" in text for text in hits.filter(hits["query"] < 2)["passage"])
