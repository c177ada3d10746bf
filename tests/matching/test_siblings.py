"""Prose siblings stay unpaired, and restatements of one text do not."""

from itertools import product
from random import Random

import pytest

from voisin.api.match import match

# A language, a template, and the two values that fill it.
SIBLINGS = [
    ("en", "The Aero 5{} headphones are back in stock.", "", " Pro"),
    ("en", "The iPad {} comes with a one-year warranty.", "Mini", "Pro"),
    ("en", "We tested the Pixel {} camera at night.", "8", "8a"),
    ("en", "Please send me the {} wool scarf from the winter range.", "red", "blue"),
    ("en", "Part {} of the study covers the coastal wetlands.", "I", "II"),
    ("en", "The jacket is available in size {} from Monday.", "M", "L"),
    ("en", "Replace the filter with part {} before use.", "AX-220", "AX230"),
    ("en", "Take {} tablets every morning with water.", "two", "3"),
    ("en", "Part {} of 2 describes the survey.", "1", "2"),
    ("en", "The index is in {} of the series.", "part 1 of volume 2", "part 2 of volume 1"),
    ("en", "{} dining table", "oak", "pine"),
    ("en", "{} running shoes", "mens", "womens"),
    ("en", "gaming keyboard{}", "", " mini"),
    ("en", "history of the roman empire part {}", "i", "ii"),
    ("fr", "La chemise {} en lin est soldée cette semaine.", "bleue", "noire"),
    ("fr", "Ce pantalon existe en taille {} seulement.", "M", "L"),
    ("fr", "La réunion aura lieu en {} à la mairie.", "mars", "avril"),
    ("de", "Die {} Jacke ist wieder auf Lager.", "rote", "blaue"),
    ("de", "Teil {} behandelt die Geschichte der Stadt.", "I", "II"),
    ("es", "El vuelo {} sale de la terminal nueva.", "IB3402", "IB3420"),
    ("ru", "{} куртка снова появилась в продаже.", "Красная", "Синяя"),
    ("zh", "这件{}色的衬衫今天打折。", "红", "蓝"),
    ("zh", "医生建议病人每天晚饭以后用温水服用{}毫克的药片。", "500", "250"),
]
RESTATEMENTS = [
    ("en", "The meeting was {} to Friday afternoon.", "moved", "rescheduled"),
    ("en", "The tenant must give {} days of notice.", "twenty five", "25"),
    ("en", "Part {} covers the coastal wetlands.", "II", "2"),
    ("en", "The {} published its annual survey in Geneva.", "United Nations", "UN"),
    ("en", "The Sony {} life.", "WH-1000XM4 has a long battery", "WH1000XM4 has a long batery"),
    ("en", "The shop opens at {} on Sundays.", "3 pm", "15:00"),
    ("en", "The pupils passed the exam on {}.", "5 January 2020", "2020-01-05"),
    ("en", "Prices {} sharply last winter.", "rose", "increased"),
    ("en", "cotton shirt, {}", "large", "l"),
    ("en", "{} financial report", "annual", "yearly"),
    ("fr", "La réunion est {} à vendredi.", "reportée", "déplacée"),
    ("de", "{} steht vor dem Haus.", "Das Auto", "Der Wagen"),
]


def count_pairs(lang, template, left_value, right_value):
    result = match([template.format(left_value)], [template.format(right_value)], lang=lang)
    return len(result.drop_nulls("score"))


@pytest.mark.parametrize("case", SIBLINGS)
def test_siblings_stay_unpaired(case):
    assert count_pairs(*case) == 0


@pytest.mark.parametrize("case", RESTATEMENTS)
def test_restatements_are_paired(case):
    assert count_pairs(*case) == 1


@pytest.mark.parametrize("unit", ["l", "LITRES"])
@pytest.mark.parametrize(("size", "pair_count"), [(30, 10), (400, 0), (400, 3), (400, 150)])
def test_only_true_pairs_are_found_among_sentences_of_one_template(size, pair_count, unit):
    models = product(("Vela", "Norda"), ("X10", "X11", "X12"), ("", " Pro", " Mini"))
    names = [f"{brand} {code}{variant}" for brand, code, variant in models]
    attributes = ("kettle", "bottle", "pot", "jug"), ("red", "blue", "green", "black"), (1, 2, 3)
    items = Random(0).sample([*product(names, *attributes)], 2 * size - pair_count)
    left = ["The {} {} in {} holds {} litres.".format(*item) for item in items[:size]]
    right_items = items[:pair_count] + items[size:]
    right = ["The {} {} in {} holds {} {}.".format(*item, unit) for item in right_items]
    pairs = set(match(left, right, lang="en").select("left", "right").drop_nulls().rows())
    assert pairs == {(i, i) for i in range(pair_count)}
