"""Made-up product listings, which teach `match` that a number or a color can matter."""

from random import Random

PRODUCTS = {
    "en": (
        "laptop,wireless headphones,washing machine,cordless drill,running shoes,coffee maker,"
        "smartphone,office chair,ink cartridge,olive oil,rain jacket,memory card,desk lamp,shampoo",
        "black,white,silver,red,blue,dark green,stainless steel,oak",
        "new,free delivery,with case,original,refurbished,2 year warranty,eco,for home and office",
    ),
    "fr": (
        "ordinateur portable,casque sans fil,lave-linge,perceuse,chaussures de course,cafetière,"
        "téléphone,chaise de bureau,cartouche d'encre,huile d'olive,veste,carte mémoire,lampe",
        "noir,blanc,argent,rouge,bleu,vert foncé,inox,chêne",
        "neuf,livraison offerte,avec étui,d'origine,reconditionné,garantie 2 ans,promo",
    ),
}


def generate_product_pairs(lang, seed, size):
    """Synthetic products as two shops list them, in families that differ by a number or color."""
    rng, pairs = Random(seed), []
    categories, colors, extras = (words.split(",") for words in PRODUCTS[lang])

    def generate_name():
        return "".join(
            rng.choice("bcdfgklmnprstvz") + rng.choice("aeiou") for _ in range(rng.randint(2, 3))
        ).title()

    def format_listing(brand, line, code, category, amount, unit, color):
        joined = rng.choice(("", " ", "-")).join(code)
        parts = [brand, line, joined, category, rng.choice(("", " ")).join((amount, unit)), color]
        parts = [
            part for index, part in enumerate(parts) if index in (2, 4, 5) or rng.random() < 0.85
        ]
        if rng.random() < 0.4:
            parts.insert(0, parts.pop(rng.randrange(len(parts))))
        parts += rng.sample(extras, rng.choice((0, 0, 1, 2)))
        return rng.choice((str, str, str.lower, str.upper))(" ".join(filter(None, parts)))

    brands = [generate_name() for _ in range(40)]
    while len(pairs) < size:
        brand, line, category = rng.choice(brands), generate_name(), rng.choice(categories)
        letters, unit = (
            generate_name()[: rng.randint(0, 3)].upper(),
            rng.choice(("GB", "ml", "W", "cm", "kg")),
        )
        numbers = rng.sample(range(2, rng.choice((20, 999, 9999))), rng.choice((1, 1, 2, 3)))
        amounts = rng.sample((8, 16, 32, 64, 128, 250, 500, 750), rng.choice((1, 1, 2)))
        family_colors = rng.sample(colors, rng.choice((1, 1, 2))) if rng.random() < 0.6 else [""]
        for number in numbers:
            for amount in amounts:
                for color in family_colors:
                    code = (letters, str(number)) if letters else (str(number),)
                    product = brand, line, code, category, str(amount), unit, color
                    pairs.append((format_listing(*product), format_listing(*product)))
    return pairs
