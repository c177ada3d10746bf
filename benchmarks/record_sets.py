"""The tables on which `match` on records is fitted and measured."""

from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.common import DATA
from benchmarks.name_generators import NameGenerator
from voisin.records.alignment import align_fields
from voisin.records.comparer import RecordComparer
from voisin.records.values import clean_columns
from voisin.retrieval.generator import CandidateConfig, CandidateGenerator, TextVectors

RECORDS = DATA / "records"
LINK_SETS = ("walmart-amazon", "amazon-google", "dblp-acm", "imdb-tmdb")
DEDUPE_SETS = ("review-respiratory", "review-cytology", "patstat-companies")
FOLD_COUNT = len(LINK_SETS)


class TablePair(NamedTuple):
    """Two tables without ids. `gold` is each left row's partner, or -1."""

    left: pl.DataFrame
    right: pl.DataFrame
    gold: np.ndarray

    def build_comparer(self):
        left, right = map(clean_columns, self[:2])
        return RecordComparer(left, right, align_fields(left, right))

    def select_rows(self, left_rows, right_rows):
        left_rows, right_rows = (np.array(rows, np.int64) for rows in (left_rows, right_rows))
        new_indices = np.full(self.right.height + 1, -1)
        new_indices[right_rows] = np.arange(len(right_rows))
        return TablePair(
            self.left[left_rows], self.right[right_rows], new_indices[self.gold[left_rows]]
        )


def list_lookup_sets():
    return sorted(path.name for path in (RECORDS / "lookup").iterdir())


def get_fold(name):
    """Return the fold that leaves a set out. Each has one link set and a quarter of the lookups."""
    for names in (LINK_SETS, list_lookup_sets(), DEDUPE_SETS):
        if name in names:
            return names.index(name) % FOLD_COUNT
    return None


@cache
def load_record_set(name):
    if name in DEDUPE_SETS:
        return _split_duplicates(name)
    directory = RECORDS / ("link" if name in LINK_SETS else "lookup") / name
    left, right, gold = (
        pl.read_csv(directory / f"{part}.csv", infer_schema=False)
        for part in ("left", "right", "gold")
    )
    right_rows, partners = {key: row for row, key in enumerate(right["id"])}, dict(gold.rows())
    gold_rows = np.array([right_rows.get(partners.get(key), -1) for key in left["id"]])
    return TablePair(left.drop("id"), right.drop("id"), gold_rows)


def _split_duplicates(name):
    """Put one row of each group on the right, and the others, or some single rows, on the left."""
    records, gold = (
        pl.read_csv(RECORDS / "dedupe" / name / f"{part}.csv", infer_schema=False)
        for part in ("records", "gold")
    )
    groups = records.select("id").with_row_index().join(gold, on="id", maintain_order="left")
    lefts, rights, partners = [], [], []
    for index, rows in enumerate(
        groups.group_by("group", maintain_order=True).agg("index")["index"]
    ):
        if len(rows) == 1 and index % 2:
            lefts, partners = [*lefts, rows[0]], [*partners, -1]
            continue
        others = rows[1 : 2 if name.startswith("review") else 6].to_list()
        lefts, partners = lefts + others, partners + [len(rights)] * len(others)
        rights.append(rows[0])
    return TablePair(records.drop("id")[lefts], records.drop("id")[rights], np.array(partners))


def generate_tables(entity_type, count, seed=0, noise=0.6):
    """Return synthetic tables in which every row has a partner."""
    generator, pairs = NameGenerator(f"{entity_type} {seed}", noise), []
    while len(pairs) < count:
        pairs.extend(getattr(generator, f"generate_{entity_type}")())
    lefts, rights = zip(*pairs[:count], strict=True)
    left, right = (pl.DataFrame(side, infer_schema_length=None) for side in (lefts, rights))
    order = Random(seed).sample(range(count), count)
    return TablePair(left, right, np.arange(count)).select_rows(range(count), order)


def find_siblings(tables):
    """Return, for each left row, the most similar right row other than its partner."""
    rows = tables.build_comparer().build_retrieval_rows()
    left, right = rows[: tables.left.height], rows[tables.left.height :]
    config = CandidateConfig(sparse_k=2, max_postings=2000)
    generator = CandidateGenerator.from_documents(TextVectors(right), config)
    neighbors = generator.find_sparse_neighbors(left).indices
    return np.where(neighbors[:, 0] == tables.gold, neighbors[:, 1], neighbors[:, 0])


def draw_tables(tables, rng, left_count, right_count, overlap, siblings=None, reuse=False):
    """Draw tables in which about `overlap` of the left rows have a partner.

    Given `siblings`, the right table also has the sibling of each left row, as far as it has room.
    """
    gold = tables.gold
    order = rng.sample(range(len(gold)), len(gold))
    pair_count = int(min(left_count, len(gold)) * overlap + rng.random())
    paired, partners = [], {}
    for row in order:
        if len(paired) < pair_count and gold[row] >= 0 and (reuse or gold[row] not in partners):
            paired.append(row)
            partners[gold[row]] = None
    unpaired_count = left_count - pair_count
    if len(paired) < pair_count:
        unpaired_count = round(len(paired) * (1 - overlap) / overlap)
    # Rows whose partner is removed come first: one with no gold partner may have an unlisted one.
    unpaired = [row for row in order[::-1] if gold[row] not in partners]
    unpaired = sorted(unpaired, key=lambda row: gold[row] < 0)[:unpaired_count]
    excluded = {-1, *gold[unpaired], *partners}
    others = [] if siblings is None else siblings[unpaired + paired].tolist()
    others += rng.sample(range(tables.right.height), min(tables.right.height, 3 * right_count))
    others = [row for row in dict.fromkeys(others) if row not in excluded]
    left_rows, right_rows = (
        paired + unpaired,
        [*partners, *others[: max(right_count - len(partners), 0)]],
    )
    rng.shuffle(left_rows)
    rng.shuffle(right_rows)
    return tables.select_rows(left_rows, right_rows)
