"""Synthetic tables for fitting and timing: people, businesses, products and books.

Entities come in families whose members differ in one attribute, as relatives, branches, product
variants and sequels do. Names and words are taken from the titles of the Wikipedia sample.
"""

import re
from functools import cache
from random import Random

from benchmarks.common import read_articles
from benchmarks.match_sets import perturb_text

COLORS = "black white silver red blue green pink grey gold navy brown purple".split()  # noqa: SIM905
VARIANTS = "Pro Plus Max Mini Lite Ultra XL Deluxe Standard Junior II III SE".split()  # noqa: SIM905
UNITS = "GB TB ml L W V cm mm kg g mg oz inch pack pcs mAh".split()  # noqa: SIM905
STREET_TYPES = {"Street": "St", "Avenue": "Ave", "Road": "Rd", "Boulevard": "Blvd", "Drive": "Dr"}
LEGAL_FORMS = ("Inc.", "Ltd", "Limited", "LLC", "GmbH", "S.A.", "Corp", "Corporation", "Co.", "plc")
TRADES = "Cafe Grill Bank Motors Foods Systems Hotel Holdings Pharmacy Bakery Group".split()  # noqa: SIM905
SALES_TERMS = ("new", "free delivery", "original", "genuine", "retail", "with warranty", "offer")


@cache
def load_titles():
    return read_articles("en")["title"].to_list()


@cache
def load_vocabulary():
    """Return first words, second words and lower-case words of titles, with their repeats."""
    names = [t.split() for t in load_titles() if re.fullmatch(r"[A-Z][a-z]{2,} [A-Z][a-z]{2,}", t)]
    words = [word for title in load_titles() for word in re.findall(r" ([a-z]{4,})\b", title)]
    return [name[0] for name in names], [name[1] for name in names], words


class Generator:
    """Generates entities, and writes each as two sources would. `noise` is from 0 to 1."""

    def __init__(self, seed, noise):
        self.rng, self.noise = Random(seed), noise
        self.given_names, self.family_names, self.words = load_vocabulary()
        self.has_barcodes = seed.endswith("0")
        self.cities = self.rng.sample(self.family_names, 300)
        self.brands = self.rng.sample(self.family_names, 60)
        self.categories = [" ".join(self.rng.sample(self.words, 2)) for _ in range(60)]

    def occurs(self, rate):
        return self.rng.random() < rate * self.noise

    def add_typo(self, text, rate):
        if len(text) < 4 or not self.occurs(rate):
            return text
        index = self.rng.randrange(1, len(text) - 1)
        typos = ("", text[index] * 2, self.rng.choice(text))
        return text[:index] + self.rng.choice(typos) + text[index + 1 :]

    def drop_value(self, value, rate):
        return None if self.occurs(rate) else value

    def draw_digits(self, count):
        return str(self.rng.randrange(10 ** (count - 1), 10**count))

    def draw_family_size(self):
        return self.rng.choice((1, 1, 1, 2, 2, 3, 5))

    def draw_address(self):
        street = self.rng.randint(1, 400), self.rng.choice(self.family_names)
        city = self.cities[int(300 * self.rng.random() ** 3)]
        return *street, self.rng.choice(list(STREET_TYPES)), city, self.draw_digits(5)

    def format_address(self, address):
        number, street, street_type, city, postcode = (
            self.draw_address() if self.occurs(0.1) else address
        )
        street_type = STREET_TYPES[street_type] if self.occurs(0.6) else street_type
        return {
            "address": self.drop_value(f"{number} {self.add_typo(street, 0.2)} {street_type}", 0.1),
            "city": self.drop_value(self.add_typo(city, 0.1), 0.1),
            "postcode": self.drop_value(self.add_typo(postcode, 0.1), 0.15),
        }

    def write_description(self, title_words, features):
        if self.occurs(0.7):  # The source wrote its own.
            features = self.rng.sample(self.words, 30)
        return " ".join(title_words * self.rng.randint(0, 1) + features[: self.rng.randint(12, 30)])

    def generate_people(self):
        rng = self.rng
        family_name, address, phone = (
            rng.choice(self.family_names),
            self.draw_address(),
            self.draw_digits(10),
        )
        given_name = rng.choice(self.given_names)
        for _ in range(self.draw_family_size()):
            if rng.random() < 0.25:  # A namesake, not a relative.
                address, phone = self.draw_address(), self.draw_digits(10)
            else:
                given_name = rng.choice(self.given_names)
            birth = f"{rng.randint(1930, 2010)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
            member_id = self.draw_digits(9)

            def write_record(
                given_name=given_name,
                address=address,
                phone=phone,
                birth=birth,
                member_id=member_id,
            ):
                names = [given_name[0] if self.occurs(0.1) else given_name, family_name]
                names[1] = rng.choice(self.family_names) if self.occurs(0.04) else names[1]
                names = names[::-1] if self.occurs(0.05) else names
                birth = f"{birth[:-2]}{rng.randint(1, 28):02}" if self.occurs(0.1) else birth
                return {
                    "first_name": self.drop_value(self.add_typo(names[0], 0.3), 0.05),
                    "last_name": self.drop_value(self.add_typo(names[1], 0.3), 0.05),
                    "birth_date": self.drop_value(birth, 0.2),
                    **self.format_address(address),
                    "phone": self.drop_value(
                        self.draw_digits(10) if self.occurs(0.2) else phone, 0.6
                    ),
                    "member": self.drop_value(self.add_typo(member_id, 0.1), 0.6),
                }

            yield write_record(), write_record()

    def generate_businesses(self):
        rng = self.rng
        words = rng.sample(self.family_names, rng.choice((1, 1, 2)))
        trade = rng.choice(TRADES)
        for _ in range(self.draw_family_size()):
            trade = rng.choice(TRADES) if rng.random() < 0.7 else trade
            address, phone = self.draw_address(), self.draw_digits(10)
            name = " ".join([rng.choice((" ", " & ")).join(words), trade])
            legal_form, founded = rng.choice(LEGAL_FORMS), rng.randint(1900, 2020)

            def write_record(
                name=name, address=address, phone=phone, legal_form=legal_form, founded=founded
            ):
                suffix = (
                    rng.choice(("", "", rng.choice(LEGAL_FORMS)))
                    if self.occurs(0.9)
                    else legal_form
                )
                name = name.rsplit(" ", 1)[0] if self.occurs(0.1) else name
                name = "The " * self.occurs(0.1) + self.add_typo(name, 0.2)
                return {
                    "name": f"{name.replace('&', 'and') if self.occurs(0.5) else name} {suffix}",
                    **self.format_address(address),
                    "phone": self.drop_value(
                        self.draw_digits(10) if self.occurs(0.15) else phone, 0.4
                    ),
                    "founded": self.drop_value(str(founded + self.occurs(0.1)), 0.4),
                    "exported": f"2024-0{rng.randint(1, 9)}-1{rng.randint(0, 9)}",
                }

            yield write_record(), write_record()

    def generate_products(self):
        rng = self.rng
        letters = "".join(rng.choices("ABCDEFGHKLMNPRSTVWX", k=rng.randint(0, 4)))
        product = {
            "brand": rng.choice(self.brands),
            "line": rng.choice(self.family_names) * (rng.random() < 0.7),
            "series": str(rng.randint(2, rng.choice((12, 99)))) * (rng.random() < 0.4),
            "variant": rng.choice(VARIANTS) * (rng.random() < 0.3),
            "category": rng.choice(self.categories),
            "amount": str(rng.choice((2, 8, 12, 64, 250, 500))) * (rng.random() < 0.7),
            "color": rng.choice(COLORS) * (rng.random() < 0.5),
        }
        unit, number, price = (
            rng.choice(UNITS),
            rng.randint(100 if letters else 10_000, rng.choice((999, 9999)) if letters else 99_999),
            rng.lognormvariate(3.5, 1),
        )
        shows_code, features = rng.random() < 0.4, rng.sample(self.words, 30)
        for _ in range(self.draw_family_size()):
            changes = {
                "series": str(int(product["series"] or 0) + rng.choice((1, 1, 2, 5))),
                "variant": rng.choice([v for v in VARIANTS if v != product["variant"]]),
                "amount": str(int(product["amount"] or 0) * 2),
                "color": rng.choice([color for color in COLORS if color != product["color"]]),
                "category": rng.choice(self.categories),
            }
            attributes = [key for key in changes if product[key] or rng.random() < 0.1]
            for key in rng.sample(attributes, min(len(attributes), rng.choice((1, 1, 2)))):
                product = product | {key: changes[key]}
            number, price = number + rng.choice((1, 2, 10, 100)), price * rng.lognormvariate(0, 0.2)

            def write_record(product=product, number=number, price=price):
                code = rng.choice(("", "-", " ")).join((letters, str(number))).strip("- ")
                amount = product["amount"] and rng.choice(("", " ")).join((product["amount"], unit))
                drop_rates = {
                    "brand": 0.2,
                    "line": 0.1,
                    "category": 0.2,
                    "amount": 0.1,
                    "color": 0.15,
                }
                parts = [
                    value
                    for key, value in (product | {"amount": amount}).items()
                    if value and not self.occurs(drop_rates.get(key, 0))
                ]
                if (shows_code or self.occurs(0.3)) and not self.occurs(0.4):
                    parts.insert(rng.randint(min(1, len(parts)), len(parts)), code)
                if parts and self.occurs(0.5):
                    parts.insert(0, parts.pop(rng.randrange(len(parts))))
                parts += [rng.choice(SALES_TERMS)] * self.occurs(0.4)
                parts += rng.sample(self.words, rng.randint(1, 4)) * self.occurs(0.3)
                price *= rng.lognormvariate(0, 0.25 * self.noise + self.occurs(0.2))
                model = self.draw_digits(6) if self.occurs(0.12) else code + "US" * self.occurs(0.1)
                return {
                    "title": self.add_typo(" ".join(parts), 0.1),
                    "brand": self.drop_value(product["brand"], 0.3),
                    "model": self.drop_value(model, 0.4),
                    "price": self.drop_value(
                        f"{price:.2f}",
                        0.2,
                    ),
                    "description": self.drop_value(self.write_description(parts, features), 0.4),
                    "ean": self.drop_value(
                        f"4{Random(f'{letters}{number}').getrandbits(39):012}"
                        if self.has_barcodes
                        else None,
                        0.7,
                    ),
                }

            yield write_record(), write_record()

    def generate_books(self):
        rng = self.rng
        series, year = rng.choice(load_titles()), rng.randint(1950, 2015)
        authors = [
            (rng.choice(self.given_names), rng.choice(self.family_names))
            for _ in range(rng.choice((1, 1, 2, 4)))
        ]
        template = rng.choice(
            ("{} and the {other}", "{}: {other}", "{}, Volume {number}", "{} {number}", "{other}")
        )
        publisher = rng.choice(self.brands)
        for number in range(1, self.draw_family_size() + 1):
            title = template.format(series, other=rng.choice(load_titles()), number=number)
            year, page_count = year + rng.randint(0, 3), rng.randint(90, 700)

            def write_record(title=title, year=year, page_count=page_count):
                style = rng.choice(("{0} {1}", "{1}, {0}", "{1}, {0[0]}.", "{0[0]}. {1}"))
                names = [style.format(*name) for name in authors[: 1 if self.occurs(0.2) else None]]
                title = title.split(":")[0] if self.occurs(0.05) else title
                title += rng.choice((" (Paperback)", ": A Novel", " [reprint]")) * self.occurs(0.2)
                return {
                    "title": self.add_typo(title, 0.3),
                    "authors": self.drop_value(self.add_typo("; ".join(names), 0.1), 0.1),
                    "year": self.drop_value(
                        str(year + rng.choice((1, 1, 7)) * self.occurs(0.15)), 0.2
                    ),
                    "publisher": self.drop_value(publisher + " Press" * self.occurs(0.5), 0.3),
                    "page count": self.drop_value(
                        str(page_count + rng.randint(1, 9) * self.occurs(0.3)), 0.4
                    ),
                }

            yield write_record(), write_record()

    def generate_titles(self):
        """Yield alphabetical neighbors among Wikipedia's titles: real, distinct names."""
        titles = _load_sorted_titles()
        start = self.rng.randrange(len(titles))
        for title in titles[start : start + self.draw_family_size()]:
            variant = perturb_text(title, title, self.rng) if self.occurs(1) else title
            yield {"title": self.rng.choice((str, str.upper))(variant)}, {"title": title}


@cache
def _load_sorted_titles():
    return sorted(load_titles())
