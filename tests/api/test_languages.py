import subprocess
import sys

import numpy as np
import pytest

import voisin
from voisin import VoisinError
from voisin.api.language import detect_text_languages, resolve_languages
from voisin.cli import main
from voisin.storage.language_table import BUNDLED_LANGUAGES

# Model-written translations of two sentences.
SENTENCES = {
    "en": ("The dog is sleeping in the garden.", "The government raised taxes last year."),
    "fr": ("Le chien dort dans le jardin.", "Le gouvernement a augmenté les impôts l'an dernier."),
    "es": ("El perro duerme en el jardín.", "El gobierno subió los impuestos el año pasado."),
    "de": ("Der Hund schläft im Garten.", "Die Regierung hat letztes Jahr die Steuern erhöht."),
    "it": ("Il cane dorme in giardino.", "Il governo ha aumentato le tasse l'anno scorso."),
    "pt": ("O cão está dormindo no jardim.", "O governo aumentou os impostos no ano passado."),
    "nl": ("De hond slaapt in de tuin.", "De regering heeft vorig jaar de belastingen verhoogd."),
    "pl": ("Pies śpi w ogrodzie.", "Rząd podniósł podatki w zeszłym roku."),
    "ru": ("Собака спит в саду.", "Правительство повысило налоги в прошлом году."),
    "uk": ("Собака спить у саду.", "Уряд підвищив податки минулого року."),
    "tr": ("Köpek bahçede uyuyor.", "Hükümet geçen yıl vergileri artırdı."),
    "cs": ("Pes spí na zahradě.", "Vláda loni zvýšila daně."),
    "sv": ("Hunden sover i trädgården.", "Regeringen höjde skatterna förra året."),
    "ar": ("الكلب نائم في الحديقة.", "رفعت الحكومة الضرائب في العام الماضي."),
    "fa": ("سگ در باغ خوابیده است.", "دولت سال گذشته مالیات را افزایش داد."),
    "hi": ("कुत्ता बगीचे में सो रहा है।", "सरकार ने पिछले साल टैक्स बढ़ाया।"),
    "id": ("Anjing itu tidur di kebun.", "Pemerintah menaikkan pajak tahun lalu."),
    "zh": ("狗在花园里睡觉。", "政府去年提高了税收。"),
    "ja": ("犬が庭で寝ている。", "政府は去年税金を上げた。"),
    "ko": ("강아지가 정원에서 자고 있다.", "정부는 작년에 세금을 인상했다."),
}
DOG, TAXES = SENTENCES["en"]


@pytest.mark.parametrize("lang", BUNDLED_LANGUAGES[1:])
def test_a_translation_scores_above_an_unrelated_text_with_no_option(lang):
    dog, taxes = SENTENCES[lang]
    assert resolve_languages([[dog, taxes]]).main_lang == lang
    assert min(voisin.compare(dog, DOG), voisin.compare(taxes, TAXES)) > 0.4
    assert max(voisin.compare(dog, TAXES), voisin.compare(taxes, DOG)) < 0.3
    assert voisin.compare(dog, DOG) == voisin.compare(DOG, dog)


def test_two_languages_other_than_english_are_compared():
    scores = voisin.compare(SENTENCES["de"][1], SENTENCES["ru"])
    assert scores[1] > 0.6 > 0.3 > scores[0]


def test_an_explanation_aligns_translated_words():
    explanation = voisin.explain(SENTENCES["fr"][0], DOG)
    assert {("chien", "dog"), ("jardin", "garden")} <= set(
        explanation.table["left", "right"].rows()
    )
    assert explanation.score == voisin.compare(SENTENCES["fr"][0], DOG)
    assert explanation.table["share"].sum() == pytest.approx(explanation.score)


def test_each_text_of_a_mixed_collection_gets_its_language():
    texts = [taxes for _, taxes in SENTENCES.values()]
    assert detect_text_languages([*texts, TAXES, TAXES], "en") == [*SENTENCES, "en", "en"]


def test_one_foreign_text_among_many_is_found_and_a_foreign_name_is_not():
    texts = [f"Report {index} on the taxes of the city" for index in range(300)]
    french = "Le gouvernement a augmenté les impôts des entreprises de la région"
    languages = resolve_languages(
        [[*texts, french, "Les Misérables", "Rio de Janeiro", "Ha, " * 20]]
    )
    assert languages == ("en", {french: "fr"})


def test_a_score_does_not_depend_on_the_languages_of_other_rows():
    left = [SENTENCES[lang][1] for lang in ("fr", "en", "de", "fr")]
    right = [TAXES, "The government cut taxes", SENTENCES["es"][1], SENTENCES["fr"][0]]
    expected = [voisin.compare(*pair) for pair in zip(left, right, strict=True)]
    assert voisin.compare(left, right).tolist() == expected


def test_a_score_across_languages_does_not_depend_on_the_words_of_other_rows():
    left = ["The regional train leaves the station", "A table in the restaurant", "Paris", "?"]
    right = ["La table du restaurant est à Paris", "Le train quitte la station", "Le chat", "!"]
    options = {"left_lang": "en", "right_lang": "fr"}
    expected = [voisin.compare(a, b, **options) for a, b in zip(left, right, strict=True)]
    assert voisin.compare(left, right, **options).tolist() == expected
    assert voisin.compare(left[0], right, **options)[0] == expected[0]


def test_a_false_friend_is_not_a_match():
    options = {"left_lang": "fr", "right_lang": "en"}
    assert voisin.compare("le coin", "the corner", **options) > voisin.compare(
        "le coin", "the coin", **options
    )


@pytest.mark.parametrize(
    ("translation", "altered"),
    [
        ("The museum is not open", "The museum is open"),
        ("The museum has two rooms", "The museum has three rooms"),
        ("Zorblat visits the museum", "Quimpex visits the museum"),
    ],
)
def test_negations_numbers_and_names_count_across_languages(translation, altered):
    french = ["Le musée n'est pas ouvert", "Le musée a deux salles", "Zorblat visite le musée"]
    scores = [
        voisin.compare(french, text, left_lang="fr", right_lang="en")
        for text in (translation, altered)
    ]
    best_index = np.argmax(scores[0] - scores[1])
    assert scores[0][best_index] > max(0.7, scores[1][best_index] + 0.1)


def test_the_command_takes_the_language_of_each_side(capsys):
    main(["compare", "le chat", "the cat", "--left-lang", "fr", "--right-lang", "en"])
    assert float(capsys.readouterr().out) > 0.6
    with pytest.raises(VoisinError, match="not a language code"):
        voisin.compare("chat", "cat", left_lang="French")


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("ca", "El govern va apujar els impostos l'any passat i això no agrada gaire als veïns"),
        ("bg", "Правителството повиши данъците миналата година, което не се хареса на хората"),
        ("mr", "सरकारने गेल्या वर्षी कर वाढवला आणि लोकांना ते आवडले नाही"),
    ],
)
def test_a_relative_of_a_bundled_language_is_not_mistaken_for_it(lang, text):
    assert resolve_languages([[text], [text]]).main_lang == lang


def test_a_side_with_no_model_is_reported(capsys):
    voisin.compare("Hallitus korotti veroja viime vuonna ja ihmiset olivat vihaisia", TAXES)
    assert "Some texts are in fi" in capsys.readouterr().err


def test_only_the_detected_language_is_opened():
    script = (
        "import voisin; from voisin.storage.model import _open_cached;"
        f"voisin.compare({DOG!r}, {TAXES!r}); print(_open_cached.cache_info().currsize)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"1"
