import itertools
import random

import polars as pl
import pytest

import voisin
from voisin.dedupe import candidates, scoring

POOL = "The swimming pool will be closed for repairs until 12 March."
REWORDED_POOL = "The swimming pool will be closed for repair work until 12 March."
REPORT = " ".join(
    [
        "The council met on a rainy evening to discuss the old bridge over the river.",
        "Engineers told Mayor Jones that the repairs would cost 4 million euros.",
        "The work is likely to start in the spring and will not close the road.",
        "Shop owners along the quay said that they were worried about noise and dust.",
        "A ferry would carry people on foot while the pavement is being replaced.",
        "Several members asked for a second opinion before any contract is signed.",
        "The school has offered its playground as a place to store stone and timber.",
        "A final decision is expected once the regional office has studied the plans.",
        "Until then heavy lorries must take the long way round through the valley.",
        "Residents can read the full report at the library during opening hours.",
    ]
)


def get_outcomes(texts, **options):
    table = voisin.dedupe(texts, **{"lang": "en", **options})
    return [
        "dropped" if not keep else "distinct" if flag is None else "flagged"
        for keep, flag in table.select("keep", "possible_duplicate_of").rows()
    ]


def get_keep_column(texts, **options):
    return [outcome != "dropped" for outcome in get_outcomes(texts, **options)]


def test_result_has_three_outcomes(capsys):
    texts = {"a": POOL, "b": "Bake the bread.", "c": POOL, "d": POOL.upper(), "e": REWORDED_POOL}
    table = voisin.dedupe(texts)
    assert table.drop("confidence").rows() == [
        ("a", "a", True, 1, None, None),
        ("b", "b", True, 1, None, None),
        ("c", "a", False, 1, None, None),
        ("d", "a", False, 1, None, None),
        ("e", "e", True, 1, "a", "repairs → repair work"),
    ]
    assert table["confidence"].to_list()[:4] == [None, None, 1, 0.999]
    assert 0.5 < table["confidence"][4] < 0.95
    message = capsys.readouterr().err
    assert "dropped 2" in message
    assert "flagged 1" in message
    assert "--known" in message


class BreadEncoder:
    def encode(self, texts):
        return [[float("bread" in text), float("bread" not in text)] for text in texts]


@pytest.mark.parametrize(
    "options",
    [{}, {"lang": "xx"}, {"model": BreadEncoder()}, {"threshold": 0.3}]
    + [{"measure": name} for name in ("tfidf", "hellinger", "euclidean", "compression")],
)
def test_only_harmless_differences_are_dropped(options):
    texts = [
        "Effects of yoga on back pain in office workers",
        "Effects of yoga on neck pain in office workers",
        "Effects of yoga on back pain in office workers: a study protocol",
        "Use juice instead of milk.",
        "Use milk instead of juice.",
        "Group B+ donors, .2 ml, 4 mW",
        "Group B- donors, .2 ml, 4 mW",
        "Group B+ donors, 2 ml, 4 mW",
        "Group B+ donors, .2 ml, 4 MW",
        "Letters of Bjørn Wałęsa",
        "LETTERS OF BJORN WALESA",
        "<i>Effects</i> of yoga on back&nbsp;pain in office workers.",
    ]
    assert get_keep_column(texts, **options) == [True] * 10 + [False] * 2


def test_min_confidence_sets_what_is_dropped():
    texts = [POOL, POOL, POOL.lower(), REWORDED_POOL]
    assert get_outcomes(texts, min_confidence=1)[1:] == ["dropped", "flagged", "flagged"]
    assert get_outcomes(texts, min_confidence=0.5)[1:] == ["dropped"] * 3


def test_threshold_is_the_minimum_score_and_loose_drops_by_score():
    texts = [POOL, POOL.replace("12", "19")]
    score = voisin.compare(*texts, lang="en")
    assert get_outcomes(texts, threshold=score - 0.01)[1] == "flagged"
    assert get_outcomes(texts, threshold=score - 0.01, loose=True)[1] == "dropped"
    assert get_outcomes(texts, threshold=score + 0.01, loose=True)[1] == "distinct"
    synonyms = ["The doctor arrived.", "The physician arrived."]
    assert get_outcomes(synonyms)[1] == "dropped"
    assert get_outcomes(synonyms, threshold=0.9999)[1] == "distinct"


@pytest.mark.parametrize("options", [{}, {"loose": True}, {"min_confidence": 0.001}])
def test_translation_is_never_dropped(options):
    texts = [POOL, "La piscine sera fermée pour travaux jusqu'au 12 mars."]
    assert get_keep_column(texts, model=BreadEncoder(), **options) == [True, True]


@pytest.mark.parametrize(
    ("left", "right", "lang"),
    [
        ("Save and exit", "Exit and save", "en"),
        ("Click to print and sign the form.", "Click to sign and print the form.", "en"),
        ("Click on Save and Exit", "Click on Exit and Save", "en"),
        ("Rinse, dry and fold", "Fold, dry and rinse", "en"),
        ("They scored 3 and 5.", "They scored 5 and 3.", "en"),
        ("Enregistrer et quitter", "Quitter et enregistrer", "fr"),
        ("Speichern und beenden", "Beenden und speichern", "de"),
        ("He will resign today.", "He will re-sign today.", "en"),
        ("Repair the headphones.", "Re-pair the headphones.", "en"),
        ("Polish workers are here.", "polish workers are here.", "en"),
        ("The fee was dropped.", "The charge was dropped.", "en"),
        ("My big sister is here.", "My large sister is here.", "en"),
        ("Il veut aider Paul.", "Il veut assister Paul.", "fr"),
    ],
)
def test_texts_that_are_equal_under_only_one_reading_are_flagged(left, right, lang):
    for texts in ([left, right], [right, left]):
        result = voisin.dedupe(texts, lang=lang)
        assert result.select("keep", "possible_duplicate_of").row(1) == (True, 0)


@pytest.mark.parametrize(
    "texts",
    [
        ["Effects of diet and exercise", "Effects of exercise and diet"],
        ["Re-open the case.", "Reopen the case."],
        ["Green tea is good.", "green tea is good."],
        ["Polish workers in London", "polish workers in london"],
    ],
)
def test_lookalikes_of_ambiguous_differences_are_dropped(texts):
    assert get_outcomes(texts)[1] == "dropped"


def test_shared_footer_is_no_evidence():
    bodies = [
        "Close my account.",
        "The lift is stuck.",
        "Where is my refund?",
        "I lost my badge.",
        "The roof leaks.",
        "WHERE IS MY REFUND?",
    ]
    for template in (f"{{}} {REPORT}", f"{REPORT} {{}}"):
        outcomes = get_outcomes([template.format(body) for body in bodies])
        assert outcomes == ["distinct"] * 5 + ["dropped"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("playground", "playgruond", "dropped"),
        ("rainy evening", "cold evening", "flagged"),
        ("4 million", "5 million", "flagged"),
        ("Jones", "Smith", "flagged"),
        ("will not close", "will close", "flagged"),
        ("opening hours.", "opening hours. Call 555 0100.", "flagged"),
    ],
)
def test_long_text_with_one_change_is_dropped_only_if_it_is_harmless(old, new, expected):
    texts = [REPORT, REPORT.replace(old, new)]
    assert get_outcomes(texts) == ["distinct", expected]
    assert get_outcomes(texts, loose=True) == ["distinct", "dropped"]


def test_every_release_of_a_long_document_is_dropped_or_flagged():
    rng = random.Random(0)
    vocabulary = [word for word in voisin.load("en").stored.lexicon.words[:6000] if word.isalpha()]
    words, releases = rng.choices(vocabulary, k=20_000), []
    for number in range(14):
        for index in rng.sample(range(len(words)), 30):
            words[index] = rng.choice(vocabulary)
        releases.append(f"Release {number}. {' '.join(words)}")
    assert get_outcomes(releases) == ["distinct"] + ["flagged"] * 13


def test_rows_that_fill_one_template_are_rarely_flagged():
    items = "lamp desk kettle ladder bicycle carpet mirror blanket printer helmet".split()  # noqa: SIM905
    template = "The {} was sent to the office along with the {} this morning."
    outcomes = get_outcomes([template.format(*pair) for pair in itertools.permutations(items, 2)])
    assert "dropped" not in outcomes
    assert outcomes.count("flagged") <= len(outcomes) / 5


def test_loose_groups_form_no_chain():
    words = "apple bread candle dog engine forest garden hammer island jacket kettle lemon".split()  # noqa: SIM905
    words += "mirror needle ocean pencil rabbit saddle tunnel violin".split()  # noqa: SIM905
    texts = [" ".join(words[start : start + 10]) for start in range(11)]
    table = voisin.dedupe(texts, lang="en", threshold=0.8, loose=True)
    assert 1 < table["keep"].sum() < len(texts)
    kept_texts = [texts[group] for group in table["group"]]
    assert table["score"].to_list() == pytest.approx(voisin.compare(texts, kept_texts, lang="en"))
    assert table["score"].min() >= 0.8


def test_many_near_copies_form_one_group():
    words, texts = REPORT.split(), [REPORT]
    for index, word in enumerate(words):
        if len(word) > 6 and word.isalpha() and word.islower():
            typo = word[:3] + word[4] + word[3] + word[5:]
            texts.append(" ".join([*words[:index], typo, *words[index + 1 :]]))
    assert len(texts) > 10
    assert voisin.dedupe(texts, lang="en")["group"].unique().to_list() == [0]


@pytest.fixture
def _large_collection_limits(monkeypatch):
    monkeypatch.setattr(candidates, "MIN_POSTINGS", 5)
    monkeypatch.setattr(candidates, "TOTAL_POSTINGS", 0)
    monkeypatch.setattr(candidates, "MIN_IVF_TEXT_COUNT", 100)
    monkeypatch.setattr(scoring, "MAX_UNFILTERED_PAIRS", 0)
    monkeypatch.setattr(scoring, "MAX_DENSE_TEXTS", 0)


@pytest.mark.usefixtures("_large_collection_limits")
def test_normalized_copies_made_of_common_words_are_always_found():
    parts = "123456789", ["Mill", "Park", "Hill"], ["Road", "Street"], ["North", "South"], "+-"
    texts = [" ".join(words) for words in itertools.product(*parts)]
    copies = [text.replace("Street", "St.").replace("North", "N").upper() for text in texts]
    table = voisin.dedupe(texts + copies, lang="en")
    assert table["group"].to_list() == [*range(len(texts))] * 2


@pytest.mark.usefixtures("_large_collection_limits")
@pytest.mark.parametrize("loose", [False, True])
def test_pruned_candidates_find_planted_copies_with_any_worker_count(monkeypatch, loose):
    monkeypatch.setattr("voisin.core.processes.MIN_SECONDS_PER_PROCESS", 1e-6)
    rng = random.Random(0)
    words = [word for word in voisin.load("en").stored.lexicon.words[500:3000] if word.isalpha()]
    texts = [" ".join(rng.sample(words, 12)) for _ in range(1500)]
    texts += [f"please {text}" for text in texts[:500]]
    table = voisin.dedupe(texts, lang="en", loose=loose, workers=3)
    assert table["group"].to_list() == [*range(1500), *range(500)]
    assert table.equals(voisin.dedupe(texts, lang="en", loose=loose, workers=1))


def test_empty_missing_and_unreadable_texts_are_kept_ungrouped(tmp_path):
    table = voisin.dedupe(["", None, " ", "", POOL, ":)", ":(", ":)", "?", "!"], lang="en")
    assert table["keep"].to_list() == [True] * 7 + [False, True, True]
    assert table["group"].to_list() == [None] * 4 + [4, 5, 6, 5, 8, 9]
    assert get_outcomes([]) == []
    assert get_outcomes(["?", "!", "? "]) == ["distinct", "distinct", "dropped"]
    for name in ("a.pdf", "b.pdf"):
        (tmp_path / name).write_bytes(b"%PDF-1.4 broken")
    (tmp_path / "c.txt").write_text(POOL)
    table = voisin.dedupe(tmp_path)
    assert table["keep"].all()
    assert table["note"].is_not_null().to_list() == [True, True, False]


def test_whole_group_agrees_on_same():
    table = pl.DataFrame({"text": [POOL] * 4, "year": [None, 2025, 2026, 2026]})
    assert voisin.dedupe(table, same="year")["group"].to_list() == [0, 0, 2, 2]


def test_against_marks_what_the_other_collection_has():
    other = {"x": "Bake the bread.", "y": POOL, "z": POOL.lower()}
    texts = [POOL + "!", "A puppy barked.", "A puppy barked.", REWORDED_POOL, POOL, ""]
    for against in (other, voisin.index(other)):
        table = voisin.dedupe(texts, against=against)
        assert table["keep"].to_list() == [False, True, False, True, False, True]
        assert table["against"].is_in(["y", "z"]).to_list() == [True, None, None, None, True, None]
        assert table["possible_duplicate_of"][3] in ("y", "z")
        assert table["flagged_against"].arg_true().to_list() == [3]
    assert get_keep_column([POOL], against=[]) == [True]
    assert get_keep_column([POOL], against=[POOL, POOL]) == [False]


@pytest.mark.parametrize(
    ("known", "expected_groups", "expected_flags"),
    [
        ([], "aaadee", "...a.."),
        ([("d", "a", "accept")], "aaaaee", "......"),
        ([("a", "d", "reject")], "aaadee", "......"),
        ([("a", "b", "reject")], "abadee", "...a.."),
        ([("b", "c", "reject")], "aacdee", "...a.."),
        ([("c", None, "keep")], "cccdee", "...c.."),
        ([("f", "b", "accept"), ("e", None, "keep")], "eeedee", "...e.."),
        ([("f", "b", "accept"), ("e", "a", "reject")], "aaadea", "...a.."),
    ],
)
def test_known_decisions_override_the_result(known, expected_groups, expected_flags):
    texts = [POOL, POOL, POOL.lower(), REWORDED_POOL, "Bake the bread.", "BAKE THE BREAD"]
    table = voisin.dedupe(dict(zip("abcdef", texts, strict=True)), lang="en", known=known)
    assert "".join(table["group"]) == expected_groups
    assert "".join(table["possible_duplicate_of"].fill_null(".")) == expected_flags
    assert table["keep"].to_list() == (table["id"] == table["group"]).to_list()


def test_known_can_accept_a_row_of_the_other_collection():
    known = [{"left": 0, "against": "y", "verdict": "accept"}]
    table = voisin.dedupe([REWORDED_POOL], against={"y": POOL}, lang="en", known=known)
    assert table.select("keep", "against", "confidence").rows() == [(False, "y", 1)]


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ([(0, 1, "accept"), (1, 2, "accept"), (0, 2, "reject")], "Row 3 of known rejects"),
        ([(0, 1, "accept"), (0, None, "keep"), (1, None, "keep")], "Rows 2 and 3"),
        ([(0, 1, "alone")], "accept, reject or keep"),
        ([(0, 0, "accept")], "two rows"),
        ([(0, 7, "accept")], "not an id"),
    ],
)
def test_invalid_decisions_are_refused(known, message):
    with pytest.raises(voisin.VoisinError, match=message):
        voisin.dedupe(["a", "b", "c"], known=known)


def test_kept_writes_the_surviving_rows_with_all_their_columns(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text(f"id,text,shelf\n007,<b>{POOL}</b> ,A\n008,{POOL},B\n009,,C\n")
    voisin.dedupe(source, kept=tmp_path / "out.csv")
    expected = f"id,text,shelf\n007,<b>{POOL}</b> ,A\n009,,C\n"
    assert (tmp_path / "out.csv").read_text("utf-8-sig") == expected
    with pytest.raises(voisin.VoisinError, match="also an input"):
        voisin.dedupe(source, kept=source)
    with pytest.raises(voisin.VoisinError, match="one text a line"):
        voisin.dedupe(source, kept=tmp_path / "out.txt")


@pytest.mark.parametrize("suffix", [".md", ".txt"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_kept_writes_lines_byte_for_byte(tmp_path, suffix, newline):
    lines = ["", "# Links", "", "- [Plan](https://a.example/1)", "  - [Plan](https://a.example/2) "]
    content = newline.join([*lines, "", "**Bye**"])
    source = tmp_path / f"in{suffix}"
    source.write_text(content.replace("**Bye", f"{lines[3]}{newline}**Bye"), newline="")
    voisin.dedupe(source, lang="en", kept=tmp_path / f"out{suffix}")
    assert (tmp_path / f"out{suffix}").read_bytes() == content.encode()


def test_markdown_documents_that_differ_in_a_link_are_kept(tmp_path):
    for number in (1, 2):
        (tmp_path / f"{number}.md").write_text(f"See [the plan](https://a.example/{number}).")
    assert get_keep_column(tmp_path) == [True, True]


@pytest.mark.parametrize("option", ["threshold", "min_confidence"])
@pytest.mark.parametrize("value", [0, 1.5, float("nan"), "high"])
def test_invalid_limit_is_refused(option, value):
    with pytest.raises(voisin.VoisinError, match=option):
        voisin.dedupe([POOL], **{option: value})
