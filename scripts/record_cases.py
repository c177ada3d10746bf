"""Training cases for `match` on records: tables of many sizes and overlaps, with their features."""

import pickle
from random import Random
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks import common, record_sets
from benchmarks.match_sets import generate_products
from benchmarks.record_generators import load_vocabulary
from benchmarks.record_sets import DEDUPE_SETS, LINK_SETS, TablePair
from voisin.matching.record_candidates import generate_record_candidates
from voisin.matching.record_posterior import TableShape
from voisin.matching.record_weights import Observations
from voisin.records.comparer import Comparison
from voisin.records.title_conflicts import TermWords, load_bundled_lexicon
from voisin.records.title_features import IS_EQUAL
from voisin.retrieval.blocking import BlockingKeys
from voisin.retrieval.candidates import ScoredPairs

CACHE_DIRECTORY = common.WORK / "records"
# The number of cases with each left row count.
LINK_SIZES = {1: 10, 2: 8, 4: 10, 8: 10, 25: 6, 100: 8, 400: 10}
LOOKUP_SIZES = {1: 2, 2: 2, 4: 2, 8: 3, 30: 1, 150: 2}
SYNTHETIC_SIZES = {1: 4, 2: 3, 4: 4, 8: 5, 25: 2, 100: 2, 300: 2, 700: 1}
VARIANT_SIZES = {1: 60, 3: 30, 6: 30, 12: 24, 30: 20, 100: 10, 400: 4}
OVERLAPS = (0, 0.02, 0.06, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1, 1)
SYNTHETIC_TYPES = (
    "people",
    "businesses",
    "products",
    "books",
    "titles",
    "product-names",
    "listings",
    "variants",
    "variant-names",
)
# In tidy names, a wrong pair costs this many missed ones: users act on pairs without checking them.
SIBLING_WEIGHT = 4
NOISE_LEVELS = (0.15, 0.5, 1.0)


class Case(NamedTuple):
    """The candidate pairs of two tables."""

    shape: TableShape
    pair_count: int  # The true pairs, including any that are not candidates.
    edges: ScoredPairs
    is_correct: np.ndarray
    observations: Observations
    unpaired_weight: float = 1  # The cost of pairing a row that has no partner.


def build_case(tables, reuse):
    comparer = tables.build_comparer()
    shape = TableShape(tables.left.height, tables.right.height, reuse)
    rows = comparer.build_retrieval_rows()
    sides = rows[: shape.left_count], rows[shape.left_count :]
    edges = generate_record_candidates(*sides, shape, BlockingKeys.create_empty())
    words = TermWords.from_tokens(comparer.tokens, load_bundled_lexicon("en"))
    comparison = comparer.compare_pairs(words, edges.left, edges.right)
    if comparer.is_name_list:
        # In a list of names, equal names are one entity, whatever other columns would have said.
        is_namesake = (comparison.features[IS_EQUAL] > 0) & (tables.gold[edges.left] != edges.right)
        edges = edges.select_pairs(~is_namesake)
        comparison = Comparison(*(array[:, ~is_namesake] for array in comparison))
    records = edges.left, edges.right + shape.left_count
    return Case(
        shape,
        (tables.gold >= 0).sum(),
        edges,
        tables.gold[edges.left] == edges.right,
        Observations.from_comparison(comparison, comparer.tokens, records),
    )


def corrupt_columns(left, right, kept_count, rng):
    """Shuffle part of some columns and add an unrelated one, for self-training to discount."""
    for name in left.columns[kept_count:]:
        if rng.random() < 0.4:
            rate, row_count = rng.choice((0.1, 0.3, 0.6, 1)), left.height
            rows = [
                rng.randrange(row_count) if rng.random() < rate else row for row in range(row_count)
            ]
            left = left.with_columns(left[name].gather(rows))
    if left.height < 20 or rng.random() < 0.5:
        return left, right
    template, low, high = rng.choice(
        (("{}", 1990, 2020), ("{}", 1, 300), ("{}.5", 1, 99), ("K{}", 1000, 99999))
    )
    return (
        table.with_columns(
            extra=pl.Series(
                [template.format(rng.randint(low, high)) for _ in range(table.height)],
                dtype=pl.String,
            )
        )
        for table in (left, right)
    )


def decorate_titles(table, rng):
    """Add what a seller or a database adds to titles: stock phrases, its own codes, stray words."""
    _, names, words = load_vocabulary()

    def draw_words(count):
        return " ".join(
            rng.choice((rng.choice(words), rng.choice(words), str(rng.randint(1, 3000))))
            for _ in range(count)
        )

    phrases = [draw_words(rng.randint(1, 6)) for _ in range(rng.choice((1, 3, 10)))]
    sellers = [f"{rng.choice(names)} {draw_words(1)}" for _ in range(rng.choice((2, 30)))]
    rates = [rng.choice((0, 0.3, 0.7)) for _ in range(4)]
    template = rng.choice(("{} {}", "{} - {}", "{} ({})"))

    def decorate_title(title):
        title = (
            f"{rng.choice(('', 'x', 'ab-'))}{rng.randint(1000, 99999)} {title}"
            if rng.random() < rates[0]
            else title
        )
        title = f"{rng.choice(sellers)} {title}" if rng.random() < rates[1] else title
        title = f"{title} {draw_words(rng.randint(1, 5))}" if rng.random() < rates[2] / 2 else title
        return template.format(title, rng.choice(phrases)) if rng.random() < rates[3] else title

    titles = [title and decorate_title(title) for title in table.to_series()]
    return table.with_columns(pl.Series(table.columns[0], titles, pl.String))


def draw_cases(tables, sizes, reuse_rate, rng):
    """Yield cases of each size, with a random overlap, subset of columns and share of siblings."""
    siblings = record_sets.find_siblings(tables)
    for size in (size for size, count in sizes.items() for _ in range(count)):
        reuse = rng.random() < reuse_rate
        right_count = size * rng.choice((1, 1, 1, 2, 5)) + rng.choice((0, 0, 0, 0, 2, 300))
        sample = record_sets.draw_tables(
            tables,
            rng,
            size,
            right_count,
            max(rng.choices(OVERLAPS, k=1 + reuse)),
            rng.choice((siblings, siblings, None)),
            reuse,
        )
        # The first two columns name the record in every set.
        drop_rate = rng.choice((0, 0, 0.3, 0.6, 1))
        kept_count = 2 if {"name", "last_name"} & {*tables.left.columns[1:2]} else 1
        dropped = [c for c in tables.left.columns[kept_count:] if rng.random() < drop_rate]
        left, right = sample.left.drop(dropped), sample.right.drop(dropped, strict=False)
        if rng.random() < 0.15:  # The column is on one side only.
            left = sample.left
        if left.width > 3 and size > 20 and rng.random() < 0.3:
            left = left.with_columns(pl.when(pl.int_range(pl.len()) % 10 > 0).then(pl.nth(0)))
        if rng.random() < 0.5:
            left, right = corrupt_columns(left, right, kept_count, rng)
        if size > 20 and rng.random() < 0.35:
            left, right = (
                decorate_titles(t, rng) if t.height and rng.random() < rate else t
                for t, rate in ((left, 0.3), (right, 0.9))
            )
        if all(
            side.height and any(column.count() for column in side[:, :kept_count])
            for side in (left, right)
        ):
            yield build_case(TablePair(left, right, sample.gold), reuse)


def generate_synthetic_tables(entity_type, seed, noise):
    if entity_type == "listings":
        source = generate_products("fr" if seed % 2 else "en", seed, 1500)
        left, right = (pl.DataFrame({"title": texts}) for texts in (source.left, source.right))
        return TablePair(left, right, np.arange(left.height))
    source = {"product-names": "products", "variant-names": "variants"}.get(entity_type)
    tables = record_sets.generate_tables(source or entity_type, 1500, seed, noise)
    if source:
        return TablePair(tables.left.select("title"), tables.right.select("title"), tables.gold)
    return tables


def build_cases(name):
    """Return a source's cases. For a real set, the first is the whole set."""
    rng = Random(name)
    if name in SYNTHETIC_TYPES:
        is_tidy = name.startswith("variant")
        return [
            case._replace(unpaired_weight=SIBLING_WEIGHT if is_tidy else 1)
            for seed, noise in enumerate(NOISE_LEVELS)
            for case in draw_cases(
                generate_synthetic_tables(name, seed, noise),
                VARIANT_SIZES if is_tidy else SYNTHETIC_SIZES,
                0.3 if is_tidy else 0.15,
                rng,
            )
        ]
    tables = record_sets.load_record_set(name)
    is_lookup = name not in (*LINK_SETS, *DEDUPE_SETS[:2])
    sizes = LINK_SIZES if name in LINK_SETS else LOOKUP_SIZES
    return [
        build_case(tables, is_lookup),
        *draw_cases(tables, sizes, 1 if is_lookup else 0.15, rng),
    ]


def load_cases():
    """Return the cases of every source by name, building those that are not cached."""
    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    cases = {}
    for name in (*LINK_SETS, *record_sets.list_lookup_sets(), *DEDUPE_SETS, *SYNTHETIC_TYPES):
        path = CACHE_DIRECTORY / f"{name}.pickle"
        if not path.exists():
            path.write_bytes(pickle.dumps(build_cases(name)))
        cases[name] = pickle.loads(path.read_bytes())
    return cases
