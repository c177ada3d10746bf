"""`match` on prose: other languages, low overlap, siblings, reviews and external models."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from benchmarks.match_sets import load_match_set
from voisin.api.match import match

TRANSLATIONS = {
    "en": [
        "The dog is sleeping under the kitchen table.",
        "My sister bought a red car last week.",
        "It will rain heavily tomorrow morning.",
        "The children are learning to read at school.",
        "The doctor told him to stop smoking.",
    ],
    "fr": [
        "Le chien dort sous la table de la cuisine.",
        "Ma sœur a acheté une voiture rouge la semaine dernière.",
        "Il pleuvra beaucoup demain matin.",
        "Les enfants apprennent à lire à l'école.",
        "Le médecin lui a dit d'arrêter de fumer.",
    ],
    "de": [
        "Der Hund schläft unter dem Küchentisch.",
        "Meine Schwester hat letzte Woche ein rotes Auto gekauft.",
        "Morgen früh wird es stark regnen.",
        "Die Kinder lernen in der Schule lesen.",
        "Der Arzt sagte ihm, er solle mit dem Rauchen aufhören.",
    ],
    "zh": [
        "狗在厨房的桌子下面睡觉。",
        "我姐姐上周买了一辆红色的汽车。",
        "明天早上会下大雨。",
        "孩子们在学校学习阅读。",
        "医生告诉他要戒烟。",
    ],
}
PAPERS = [
    "Honey bee colonies have declined across Europe. We followed two hundred hives for three "
    "winters and measured their exposure to pesticides. Colonies near treated fields lost more "
    "workers and produced less honey. Winter mortality doubled where exposure was highest.",
    "Adolescents sleep less than they need. In a trial in twelve secondary schools, lessons began "
    "one hour later. Pupils slept forty minutes longer, were absent less often, and obtained "
    "better marks in mathematics. The effect lasted for the whole school year.",
    "Mountain glaciers are retreating as summers grow warmer. Satellite images show that the ice "
    "has lost a third of its volume in thirty years. Melt water now peaks earlier, which threatens "
    "the rivers that supply the valleys in late summer.",
]
FRENCH_ABSTRACTS = [
    "Le recul des glaciers de montagne, mesuré par satellite, avance la fonte et menace "
    "l'approvisionnement en eau des vallées pendant l'été.",
    "Nous montrons que les abeilles exposées aux pesticides survivent moins bien à l'hiver et que "
    "leurs ruches donnent moins de miel.",
    "Cet article étudie l'effet du salaire minimum sur l'emploi des jeunes dans le commerce et la "
    "restauration, à partir de données fiscales.",
]


def get_pairs(result):
    return set(result.select("left", "right").drop_nulls().rows())


def compute_f1(pairs, true_pair_count):
    return 2 * sum(left == right for left, right in pairs) / (len(pairs) + true_pair_count)


@pytest.mark.parametrize("lang", ["fr", "de", "zh"])
def test_translations_are_paired_with_no_option(lang):
    result = match(TRANSLATIONS[lang][:4], TRANSLATIONS["en"][1:])
    assert get_pairs(result) == {(1, 0), (2, 1), (3, 2)}


def test_each_side_may_mix_languages():
    left = [TRANSLATIONS[lang][i] for i, lang in enumerate(["fr", "en", "de", "fr", "en"])]
    right = [TRANSLATIONS[lang][i] for i, lang in enumerate(["en", "de", "en", "de", "fr"])]
    assert get_pairs(match(left, right)) == {(i, i) for i in range(5)}


def test_many_translations_are_paired_when_each_side_mixes_languages(shared):
    directory = shared / "translations" / "tatoeba-pt-en"
    texts = [dict(pl.read_csv(directory / f"{side}.csv").rows()) for side in ("left", "right")]
    gold = pl.read_csv(directory / "gold.csv").rows()
    pairs = [(texts[0][a], texts[1][b])[:: (-1) ** i] for i, (a, b) in enumerate(gold)]
    result = match(*map(list, zip(*pairs, strict=True)))
    assert compute_f1(get_pairs(result), len(pairs)) >= 0.85


def test_the_language_of_each_side_can_be_declared():
    result = match(
        ["le chien", "la voiture"], ["the car", "the dog"], left_lang="fr", right_lang="en"
    )
    assert get_pairs(result) == {(0, 1), (1, 0)}


def test_a_french_abstract_finds_its_english_paper():
    assert get_pairs(match(FRENCH_ABSTRACTS, PAPERS)) == {(0, 2), (1, 0)}


def test_sentences_that_differ_in_a_number_or_a_name_stay_unpaired():
    left = [
        "The tenant must give 30 days of notice before leaving.",
        "Take 500 mg of paracetamol after each meal.",
        "The night train to Vienna leaves from the main station.",
        "The report was written by Katherine Holm for the council.",
    ]
    right = [
        "The tenant must give 90 days of notice before leaving.",
        "Take 1000 mg of paracetamol after each meal.",
        "The night train to Madrid leaves from the main station.",
        "The report was written by Catherine Holm for the council.",
    ]
    assert get_pairs(match(left, right, lang="en")) == {(3, 3)}
    assert get_pairs(match(left, right, lang="en", closed=True)) == {(i, i) for i in range(4)}


def test_a_rewording_wins_over_a_sibling():
    left = ["The tenant must give 30 days of notice before leaving."]
    right = [left[0].replace("30", "90"), "Before they leave, tenants give 30 days of notice."]
    assert get_pairs(match(left, right, lang="en")) == {(0, 1)}


def test_few_true_pairs_are_found_among_many_texts(shared):
    left, right = load_match_set("scitldr-en")[1:3]
    result = match(left[:1000], right[:20] + right[1000:1980], lang="en")
    assert compute_f1(get_pairs(result), 20) >= 0.55


def test_a_few_recased_sentences_are_found_among_many(shared):
    left, _ = load_match_set("scitldr-en")[1:3]
    result = match(left[:500], [text.upper() for text in left[:5]] + left[500:995], lang="en")
    assert get_pairs(result) >= {(i, i) for i in range(5)}
    assert len(get_pairs(result)) <= 8


def test_accepting_the_most_confident_pairs_keeps_the_others(shared):
    left, right = load_match_set("scitldr-en")[1:3]
    left, right = left[:500], right[:300] + right[500:700]
    ranked = match(left, right, lang="en").drop_nulls("score").sort("confidence", descending=True)
    known = [(i, j, "accept") for i, j in ranked.select("left", "right").rows()[:220] if i == j]
    after_review = get_pairs(match(left, right, lang="en", known=known))
    assert compute_f1(after_review, 300) >= compute_f1(get_pairs(ranked), 300) - 0.01


def test_self_training_does_not_depend_on_workers_or_order(shared):
    left, right = (dict(enumerate(side[:400])) for side in load_match_set("scitldr-en")[1:3])
    expected = match(left, right, lang="en", workers=1).sort("left", "right")
    result = match(dict(reversed(left.items())), right, lang="en", workers=2)
    assert result.sort("left", "right").equals(expected)


def test_an_external_model_gets_its_prompts_and_is_combined_with_own_evidence():
    prompt_by_text = {}

    def encode(texts, prompt=None):
        prompt_by_text.update(dict.fromkeys(texts, prompt))
        return np.ones((len(texts), 4))  # It cannot tell texts apart.

    model = SimpleNamespace(encode=encode, prompts={"query": "q: ", "document": "d: "})
    titles = ["Retreat of mountain glaciers", "Pesticides and honey bee colonies"]
    result = match(PAPERS, titles, model=model, closed=True)
    assert get_pairs(result) == {(2, 0), (0, 1)}
    assert prompt_by_text == dict.fromkeys(titles, "q: ") | dict.fromkeys(PAPERS, "d: ")
