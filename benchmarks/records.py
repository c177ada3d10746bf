"""`match` on records beside RapidFuzz and splink: F1, calibration, review, siblings and speed."""

from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random
from unittest.mock import patch

import numpy as np
import polars as pl

from benchmarks import common, record_sets
from benchmarks.match import compute_calibration_error
from benchmarks.record_sets import LINK_SETS, list_lookup_sets, load_record_set
from scripts import fit_records
from voisin import match
from voisin.matching import record_scorer
lazy from benchmarks import record_peers

SEED = 101  # The fitting never uses it.
OVERLAPS = (0.02, 0.2, 0.8)
SMALL_SAMPLE_COUNT = 5 if common.QUICK else 120
ACCEPTED_COUNT = 200
NAMES_PATH = Path(__file__).with_name("sibling_names.tsv")
# The row count (None for all), the share of rows with a partner, and the number of samples.
NAME_SAMPLES = ((1, 0.5, 200), (10, 0, 20), (10, 0.5, 40), (None, 0.5, 6), (None, 0.85, 15))
LARGE_ROW_COUNT = 2_000 if common.QUICK else 100_000
# RapidFuzz scores every pair, so on the large tables it is timed on this many left rows.
FUZZY_TIMED_ROWS = 2_000


@contextmanager
def use_weights_without(name):
    """Use the network of the fold that leaves out the set `name`."""
    path = fit_records.get_weights_path(fold := record_sets.get_fold(name))
    if not path.exists():
        fit_records.fit_network(fold)
    with patch.object(record_scorer, "PAIR_WEIGHTS_PATH", path):
        yield


def run_match(tables, **options):
    """Return the left rows, right rows and confidences of the pairs."""
    result = match(tables.left, tables.right, quiet=True, lang="en", **options).drop_nulls("score")
    return tuple(result[column].to_numpy() for column in ("left", "right", "confidence"))


def compute_f1(gold, left_rows, right_rows, *_):
    return 200 * (gold[left_rows] == right_rows).sum() / (len(left_rows) + (gold >= 0).sum())


def compute_best_f1(gold, left_rows, right_rows, scores, reuse=False):
    """Select a peer's pairs greedily, best first, and return F1 at the best threshold."""
    order, partners, taken = np.argsort(-scores, kind="stable"), {}, set()
    for index, left, right in zip(
        order, left_rows[order].tolist(), right_rows[order].tolist(), strict=True
    ):
        if left not in partners and (reuse or right not in taken):
            partners[left] = index
            taken.add(right)
    selected = np.array(list(partners.values()))
    correct_counts = np.cumsum(gold[left_rows[selected]] == right_rows[selected])
    f1 = 200 * correct_counts / (np.arange(len(selected)) + 1 + (gold >= 0).sum())
    return f1[np.diff(scores[selected], append=-np.inf) < 0].max()


def get_titles(table):
    return table.select(pl.coalesce(c for c in ("title", "name") if c in table.columns)).to_series()


def measure_held_out(name, **options):
    tables = load_record_set(name)
    with use_weights_without(name):
        return compute_f1(tables.gold, *run_match(tables, **options))


def publish_f1():
    rows = [[name, f"{measure_held_out(name):.1f}"] for name in LINK_SETS]
    with patch.object(record_scorer, "SELF_TRAINING_ROUNDS", 0):
        for row, name in zip(rows, LINK_SETS, strict=True):
            row.append(f"{measure_held_out(name):.1f}")
    lookups = [f"The {len(list_lookup_sets())} lookups, mean"]
    for rounds in (record_scorer.SELF_TRAINING_ROUNDS, 0):
        with patch.object(record_scorer, "SELF_TRAINING_ROUNDS", rounds):
            scores = [measure_held_out(name, assign="nearest") for name in list_lookup_sets()]
        lookups.append(f"{np.mean(scores):.1f}")
    common.publish_table(
        "records", "f1", ["Set", "F1", "F1 without self-training"], [*rows, lookups]
    )


def publish_peers():
    def measure_rapidfuzz(name, rescores):
        tables = load_record_set(name)
        pairs = record_peers.run_rapidfuzz(
            get_titles(tables.left), get_titles(tables.right), rescores
        )
        return compute_best_f1(tables.gold, *pairs, reuse=name not in LINK_SETS)

    rows = []
    for name in LINK_SETS[1:2] if common.QUICK else LINK_SETS:
        tables = load_record_set(name)
        scores = [measure_rapidfuzz(name, rescores) for rescores in (False, True)]
        scores.append(compute_best_f1(tables.gold, *record_peers.run_splink(name, *tables[:2])))
        rows.append([name, *(f"{score:.1f}" for score in scores)])
    means = [
        np.mean([measure_rapidfuzz(name, rescores) for name in list_lookup_sets()])
        for rescores in (False, True)
    ]
    rows.append([f"The {len(list_lookup_sets())} lookups, mean", *(f"{m:.1f}" for m in means), ""])
    header = ["Set", "RapidFuzz `token_sort_ratio`", "Averaged with `token_set_ratio`", "splink"]
    common.publish_table("records", "peers", header, rows)


def iter_samples(name, sizes, has_siblings, overlap=None):
    """Yield samples of a set. With `has_siblings`, an unpaired row faces its nearest wrong row."""
    tables, rng = load_record_set(name), Random(f"{name} {SEED}")
    siblings = record_sets.find_siblings(tables) if has_siblings else None
    for size in sizes:
        share = rng.random() if overlap is None else overlap
        yield record_sets.draw_tables(tables, rng, size, size, share, siblings)


def summarize_samples(samples_by_set):
    """Return F1 at the default threshold, and the calibration error of each row's best pair."""
    runs, pair_count = [], 0
    for name, samples in samples_by_set.items():
        assign = "optimal" if name in LINK_SETS else "nearest"
        with use_weights_without(name):
            for sample in samples:
                left_rows, right_rows, confidences = run_match(
                    sample, assign=assign, min_confidence=0
                )
                runs.append((confidences, sample.gold[left_rows] == right_rows))
                pair_count += (sample.gold >= 0).sum()
    confidences, is_correct = map(np.concatenate, zip(*runs, strict=True))
    is_kept = confidences >= 0.5
    f1 = 200 * is_correct[is_kept].sum() / (is_kept.sum() + pair_count)
    return f"{f1:.1f}, {compute_calibration_error(confidences, is_correct):.3f}"


def publish_calibration():
    groups = [*((name, [name]) for name in LINK_SETS), ("Lookups", list_lookup_sets())]
    header = ["Set", *(f"{overlap:.0%} overlap" for overlap in OVERLAPS), "1 to 10 rows"]
    for table_name, has_siblings in (("calibration", False), ("calibration-siblings", True)):
        rows = []
        for label, names in groups:
            sizes = [700] * 3 if len(names) == 1 else [150]
            small_count = max(SMALL_SAMPLE_COUNT // len(names), 10)
            settings = [(sizes, overlap) for overlap in OVERLAPS]
            settings.append(([1 + index % 10 for index in range(small_count)], None))
            cells = [
                summarize_samples({n: iter_samples(n, sizes, has_siblings, share) for n in names})
                for sizes, share in settings
            ]
            rows.append([label, *cells])
        common.publish_table("records", table_name, header, rows)


def publish_review():
    """Accept some true pairs at random, and measure F1 on the other left rows."""
    rows = []
    for name in LINK_SETS:
        tables, scores = load_record_set(name), []
        with use_weights_without(name):
            before = run_match(tables)
            for seed in range(SEED, SEED + 3):
                accepted = Random(seed).sample(
                    np.flatnonzero(tables.gold >= 0).tolist(), ACCEPTED_COUNT
                )
                gold = tables.gold.copy()
                gold[accepted] = -1
                after = run_match(
                    tables, known=[(row, tables.gold[row], "accept") for row in accepted]
                )
                scores.append(
                    [
                        compute_f1(gold, *(a[~np.isin(run[0], accepted)] for a in run))
                        for run in (before, after)
                    ]
                )
        rows.append([name, *(f"{score:.1f}" for score in np.mean(scores, axis=0))])
    header = ["Set", "F1 before", f"F1 after {ACCEPTED_COUNT} accepted pairs"]
    common.publish_table("records", "review", header, rows)


def publish_siblings():
    """Give each left row its most similar wrong row, in tables where few or half have a partner."""
    walmart = load_record_set("walmart-amazon")
    walmart = walmart.select_rows(np.flatnonzero(walmart.gold >= 0), range(walmart.right.height))
    products = record_sets.generate_tables("products", 3_000, SEED)
    rows = []
    sources = {
        "Synthetic names that state every attribute": record_sets.generate_tables(
            "variants", 3_000, SEED
        )
    }
    for name, tables in (("Synthetic listings", products), ("walmart-amazon", walmart)):
        titles = tables._replace(
            left=tables.left.select("title"), right=tables.right.select("title")
        )
        sources |= {f"{name}, all columns": tables, f"{name}, titles": titles}
    with use_weights_without("walmart-amazon"):
        for label, source in sources.items():
            siblings, rng, cells = record_sets.find_siblings(source), Random(SEED), []
            for size, overlap, repeats in ((5, 0, 30), (300, 0, 1), (300, 0.5, 2)):
                is_paired = []
                for _ in range(repeats):
                    sample = record_sets.draw_tables(source, rng, size, size, overlap, siblings)
                    is_paired += [*np.isin(np.flatnonzero(sample.gold < 0), run_match(sample)[0])]
                cells.append(f"{100 - 100 * np.mean(is_paired):.1f}")
            rows.append([label, *cells])
    header = ["Tables", "5 rows, no true pair", "300 rows, no true pair", "300 rows, half paired"]
    common.publish_table("records", "siblings", header, rows)


def publish_names():
    """Give each name either its restatement or its sibling."""
    names = pl.read_csv(NAMES_PATH, separator="\t", quote_char=None)
    rows = []
    for (subset,), table in names.partition_by("subset", as_dict=True).items():
        rng = Random(SEED)
        for assign in ("optimal", "nearest"):
            cells = []
            for size, overlap, repeats in NAME_SAMPLES:
                outcomes = []
                for _ in range(repeats):
                    sample = table[rng.sample(range(table.height), size or table.height)]
                    has_partner = np.array([rng.random() < overlap for _ in range(sample.height)])
                    right = sample["restatement"].zip_with(
                        pl.Series(has_partner), sample["sibling"]
                    )
                    result = match(sample["name"], right, assign=assign, quiet=True)
                    partners = dict(result.drop_nulls("score").select("left", "right").rows())
                    outcomes += [
                        (is_paired, partners.get(row) == (row if is_paired else None))
                        for row, is_paired in enumerate(has_partner)
                    ]
                is_paired, is_correct = np.array(outcomes).T
                shares = [is_correct[mask].mean() for mask in (~is_paired, is_paired) if mask.any()]
                cells.append(", ".join(f"{100 * share:.0f}" for share in shares))
            rows.append([f"{subset}, {table.height} names", f"`{assign}`", *cells])
    header = [f"{size or 'All'} a side, {share:.0%} paired" for size, share, _ in NAME_SAMPLES]
    common.publish_table("records", "names", ["Names", "`--assign`", *header], rows)


def time_call(function):
    results = []
    return common.measure_seconds(lambda: results.append(function()), 1), results[0]


def join_columns(table):
    return table.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()


def measure_speed():
    people = record_sets.generate_tables("people", LARGE_ROW_COUNT * 3 // 2, SEED)
    people = record_sets.draw_tables(people, Random(SEED), LARGE_ROW_COUNT, LARGE_ROW_COUNT, 0.5)
    walmart = load_record_set("walmart-amazon")
    if common.QUICK:
        walmart = walmart.select_rows(range(1_000), range(5_000))
    run_match(people.select_rows(range(500), range(500)))  # Compile first.
    rows = []
    for name, tables in (("walmart-amazon", walmart), ("people", people)):
        seconds, pairs = time_call(partial(run_match, tables))
        splink_seconds, splink_pairs = time_call(
            partial(record_peers.run_splink, name, *tables[:2])
        )
        timed = tables.select_rows(
            range(FUZZY_TIMED_ROWS if name == "people" else tables.left.height),
            range(tables.right.height),
        )
        texts = map(join_columns if name == "people" else get_titles, timed[:2])
        fuzzy_seconds, fuzzy_pairs = time_call(partial(record_peers.run_rapidfuzz, *texts))
        label = f"{name}, {tables.left.height:,} × {tables.right.height:,}"
        for tool, tool_seconds, f1 in (
            ("voisin", seconds, compute_f1(tables.gold, *pairs)),
            ("splink", splink_seconds, compute_best_f1(tables.gold, *splink_pairs)),
            (
                "RapidFuzz",
                fuzzy_seconds * tables.left.height / timed.left.height,
                compute_best_f1(timed.gold, *fuzzy_pairs),
            ),
        ):
            # The package's weights have seen walmart-amazon, whose F1 is in the other tables.
            shown_f1 = f"{f1:.1f}" if name == "people" else ""
            rows.append(
                [label, tool, f"{tool_seconds:.1f}", f"{tool_seconds / seconds:.1f}", shown_f1]
            )
    common.publish_table(
        "records", "speed", ["Tables", "Tool", "Seconds", "Times voisin's", "F1"], rows
    )
    paths = [common.WORK / f"records-{side}.csv" for side in ("left", "right", "pairs")]
    for table, path in zip(people[:2], paths, strict=False):
        table.write_csv(path)
    seconds, memory = common.measure_process(
        *common.VOISIN, "match", *paths[:2], "-o", paths[2], "-q"
    )
    row = [f"{LARGE_ROW_COUNT:,}", f"{seconds:.1f}", f"{memory:.1f}"]
    common.publish_table("records", "command", ["Records a side", "Seconds", "Peak GB"], [row])


if __name__ == "__main__":
    common.run_parts(
        f1=publish_f1,
        peers=publish_peers,
        calibration=publish_calibration,
        review=publish_review,
        siblings=publish_siblings,
        names=publish_names,
        speed=measure_speed,
    )
