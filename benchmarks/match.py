"""`match` on prose beside TF-IDF: accuracy, calibration, languages, the paper's variants, speed."""

from random import Random

import numpy as np

from benchmarks import common, match_sets, match_speed, translation_sets
from benchmarks.match_runs import (
    compute_calibration_error,
    compute_f1,
    compute_peer_best_f1,
    compute_recall,
    concatenate_runs,
    run_match,
    run_tfidf_peer,
    sample_first_300,
    use_weights_without,
)
from benchmarks.match_sets import (
    MATCH_SETS,
    build_article_pairs,
    draw_closed_sample,
    draw_open_sample,
    draw_overlap_sample,
    draw_sample,
    load_match_set,
)
from voisin.api.match import match
from voisin.writers.plots import draw_reliability_plot, write_plot

# Seeds that the fitting never uses.
SEEDS = (101,) if common.QUICK else (101, 102, 103)
SMALL_SAMPLE_COUNT = 10 if common.QUICK else 60
OVERLAPS = (0.02, 0.2, 0.8)
REVIEWED_PAIR_COUNT = 200


def measure_source(source):
    """Return a table row, and the pairs of open matching at every confidence."""
    closed_sample, samples = (
        draw_closed_sample(source, SEEDS[0]),
        [draw_open_sample(source, seed) for seed in SEEDS],
    )
    disjoint_sample = draw_open_sample(source, SEEDS[0], unpaired_share=0.5)
    closed_run = run_match(closed_sample, source.lang, closed=True)
    open_runs = [run_match(sample, source.lang, min_confidence=0) for sample in samples]
    open_run = concatenate_runs(open_runs)
    open_f1 = np.mean(
        [
            compute_f1(sample, is_correct[confidences >= 0.5])
            for sample, (confidences, is_correct) in zip(samples, open_runs, strict=True)
        ]
    )
    false_pair_count = len(run_match(disjoint_sample, source.lang)[1])
    row = [
        f"{compute_recall(closed_sample, run_tfidf_peer(closed_sample)[1]):.1f}",
        f"**{compute_recall(closed_sample, closed_run[1]):.1f}**",
        f"{np.mean([compute_peer_best_f1(sample) for sample in samples]):.1f}",
        f"**{open_f1:.1f}**",
        f"{compute_calibration_error(*closed_run):.3f}",
        f"{compute_calibration_error(*open_run):.3f}",
        f"{100 - 100 * false_pair_count / len(disjoint_sample.left):.1f}",
    ]
    return row, open_run


HEADER = [
    "Set",
    "Closed, TF-IDF",
    "Closed, voisin",
    "Open F1, TF-IDF",
    "Open F1, voisin",
    "Calibration error, closed",
    "Calibration error, open",
    "Unpaired at zero overlap",
]


def publish_match_sets():
    rows, curves = [], {}
    for name in MATCH_SETS:
        with use_weights_without(name):
            row, curves[name] = measure_source(load_match_set(name))
        rows.append([name, *row])
    common.publish_table("match", "sets", HEADER, rows)
    if not common.QUICK:
        plot = draw_reliability_plot(curves, title="Confidence and accuracy")
        write_plot(plot, common.ROOT / "docs" / "benchmarks" / "match-reliability.svg")


def publish_other_text_types():
    """Articles that the fitting never saw. Marathi, and Spanish titles, are not in it at all."""
    text_types = [
        ("Retyped sentences, es", match_sets.perturb_sentence, "es"),
        ("Titles and articles, es", match_sets.split_title, "es"),
        ("First sentences and the rest, ar", match_sets.split_first_sentence, "ar"),
        ("First sentences and the rest, ig", match_sets.split_first_sentence, "ig"),
        ("Leads and the rest, mr", match_sets.split_lead, "mr"),
    ]
    sources = [
        (name, build_article_pairs(make_pair, lang, 1000, held_out=True))
        for name, make_pair, lang in text_types
    ]
    rows = [[name, *measure_source(source)[0]] for name, source in sources]
    common.publish_table("match", "kinds", HEADER, rows)


def summarize_runs(runs, true_pair_count):
    """Return F1, calibration error, then the precision and mean confidence of the pairs kept."""
    confidences, is_correct = concatenate_runs(runs)
    is_kept = confidences >= 0.5
    return [
        f"{200 * is_correct[is_kept].sum() / (is_kept.sum() + true_pair_count):.1f}",
        f"{compute_calibration_error(confidences, is_correct):.3f}",
        f"{100 * is_correct[is_kept].mean():.1f}",
        f"{100 * confidences[is_kept].mean():.1f}",
    ]


RUN_HEADER = ["F1", "Calibration error", "Precision", "Mean confidence"]


def measure_samples(samples, lang, **options):
    runs = [run_match(sample, lang, min_confidence=0, **options) for sample in samples]
    return summarize_runs(runs, sum((sample.gold >= 0).sum() for sample in samples))


def publish_overlaps():
    rows = []
    for name in MATCH_SETS:
        source = load_match_set(name)
        with use_weights_without(name):
            for overlap in OVERLAPS:
                seeds = SEEDS if overlap < 0.5 else SEEDS[:1]
                samples = [draw_overlap_sample(source, seed, overlap) for seed in seeds]
                rows.append([name, f"{overlap:.0%}", *measure_samples(samples, source.lang)])
    common.publish_table("match", "overlaps", ["Set", "Overlap", *RUN_HEADER], rows)


def publish_sizes():
    """Many small samples from the five sets, each with an overlap drawn from 0 to 100%."""
    rows, rng = [], Random(SEEDS[0])
    default_sizes = [("default", size) for size in (1, 2, 3, 5, 10, 30)]
    for measure, size in [*default_sizes, ("tfidf", 3), ("tfidf", 30)]:
        runs, true_pair_count = [], 0
        for name in MATCH_SETS:
            source = load_match_set(name)
            with use_weights_without(name):
                for _ in range(int(SMALL_SAMPLE_COUNT / size**0.6)):
                    pair_count = rng.randint(0, size)
                    order = rng.sample(range(len(source.left)), 2 * size)
                    sample = draw_sample(source, order, pair_count, *[size - pair_count] * 2, rng)
                    runs.append(run_match(sample, source.lang, measure=measure, min_confidence=0))
                    true_pair_count += pair_count
        rows.append([measure, size, len(runs), *summarize_runs(runs, true_pair_count)])
    common.publish_table("match", "sizes", ["Measure", "Texts a side", "Draws", *RUN_HEADER], rows)


def compute_remaining_f1(sample, lang, known, reviewed_rows):
    """Return the F1 of the left rows outside `reviewed_rows`."""
    result = match(sample.left, sample.right, lang=lang, quiet=True, known=known).drop_nulls(
        "score"
    )
    left, right = result["left"].to_numpy(), result["right"].to_numpy()
    is_remaining = ~np.isin(left, reviewed_rows)
    gold = sample.gold.copy()
    gold[reviewed_rows] = -1
    return compute_f1(sample._replace(gold=gold), (gold[left] == right)[is_remaining])


def publish_review():
    """The F1 of the other rows, without and with some true pairs given as accepted."""
    rows = []
    for name in MATCH_SETS:
        source = load_match_set(name)
        sample = draw_open_sample(source, SEEDS[0])
        reviewed_rows = np.flatnonzero(sample.gold >= 0)[:REVIEWED_PAIR_COUNT]
        known = [(int(row), int(sample.gold[row]), "accept") for row in reviewed_rows]
        with use_weights_without(name):
            scores = [
                compute_remaining_f1(sample, source.lang, item, reviewed_rows)
                for item in (None, known)
            ]
        rows.append([name, *(f"{score:.1f}" for score in scores)])
    header = ["Set", "F1 of the other rows", f"With {REVIEWED_PAIR_COUNT} accepted pairs"]
    common.publish_table("match", "review", header, rows)


def mix_languages(source):
    """Swap the two texts of every other pair, so that each side holds both languages."""
    pairs = [
        pair[:: 1 if index % 2 else -1]
        for index, pair in enumerate(zip(source.left, source.right, strict=True))
    ]
    return source._replace(left=[pair[0] for pair in pairs], right=[pair[1] for pair in pairs])


def publish_languages():
    """No language is declared."""
    sources = {
        f"Tatoeba {lang}{suffix}": translation_sets.load_tatoeba(lang)
        for suffix, languages in (
            ("", translation_sets.HELD_OUT_TATOEBA),
            (", fitted on", translation_sets.FITTED_TATOEBA),
        )
        for lang in languages
    }
    sources["Tatoeba fr, both languages on each side"] = mix_languages(sources["Tatoeba fr"])
    sources["French leads, English articles"] = translation_sets.build_article_translations("fr", 3)
    sources["The same without names or numbers"] = translation_sets.build_article_translations(
        "fr", 3, True
    )
    rows = [
        [
            name,
            *measure_samples([draw_closed_sample(source, SEEDS[0])], None)[:2],
            *measure_samples([draw_overlap_sample(source, SEEDS[0], 0.5)], None)[:2],
        ]
        for name, source in sources.items()
    ]
    header = ["Set", *RUN_HEADER[:2], "F1 at 50% overlap", "Calibration error at 50%"]
    common.publish_table("match", "languages", header, rows)


def publish_paper_variants():
    phases = {"assign": "four-phase"}
    by_terms = [
        ("Hellinger, lemmas, four phases", {"measure": "hellinger", **phases}),
        ("Hellinger, nouns, four phases", {"measure": "hellinger", "terms": "nouns", **phases}),
        ("TF-IDF, forms, four phases", {"measure": "tfidf", "terms": "forms", **phases}),
        ("Euclidean, lemmas, four phases", {"measure": "euclidean", **phases}),
        ("Consensus", {"measure": "consensus"}),
        ("Hellinger, lemmas, closed optimal", {"measure": "hellinger", "closed": True}),
    ]
    by_compression = [
        ("zstd, four phases", {"measure": "compression", **phases}),
        ("Deflate, the vote", {"measure": "compression", "compressor": "deflate"}),
        ("zstd, closed optimal", {"measure": "compression", "closed": True}),
    ]
    cases = [(name, draw_closed_sample(load_match_set(name)), by_terms) for name in MATCH_SETS[:2]]
    rows = []
    for name, sample, variants in [
        *cases,
        ("taln-fr, first 300", sample_first_300(), by_compression),
    ]:
        for label, options in variants:
            is_correct = run_match(sample, "en" if "-en" in name else "fr", **options)[1]
            counts = is_correct.sum(), (~is_correct).sum(), len(sample.left) - len(is_correct)
            rows.append([name, label, *(f"{100 * n / len(sample.left):.1f}" for n in counts)])
    common.publish_table("match", "papers", ["Set", "Method", "Right", "Wrong", "Undecided"], rows)


if __name__ == "__main__":
    common.run_parts(
        sets=publish_match_sets,
        overlaps=publish_overlaps,
        sizes=publish_sizes,
        review=publish_review,
        languages=publish_languages,
        kinds=publish_other_text_types,
        papers=publish_paper_variants,
        speed=match_speed.measure_speed,
        large=match_speed.publish_large,
        million=match_speed.publish_million,
        compression=match_speed.measure_compression_speed,
    )
