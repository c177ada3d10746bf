import random

import pytest

import voisin
from voisin.measures import alignment
from voisin.summarization import coverage, greedy

WORDS = "the a of storm bridge river mayor closed opened flood school road rain town vote".split()  # noqa: SIM905


def generate_documents(seed):
    rng = random.Random(seed)
    texts = [" ".join(rng.choices(WORDS, k=rng.randint(3, 12))) for _ in range(60)]
    return [". ".join(rng.choices(texts, k=5)).title() + "." for _ in range(40)]


@pytest.mark.parametrize("seed", range(5))
def test_batches_select_what_one_candidate_at_a_time_does(monkeypatch, seed):
    def iter_one_at_a_time(candidates, gains, _):
        return (candidates[candidates == i] for i in sorted(candidates, key=lambda i: -gains[i]))

    summary = voisin.summarize(generate_documents(seed), 80, lang="en")
    monkeypatch.setattr(greedy, "_iter_ranked_batches", iter_one_at_a_time)
    assert len(summary) > 2
    assert voisin.summarize(generate_documents(seed), 80, lang="en") == summary


@pytest.mark.parametrize("seed", range(5))
def test_shards_and_blocks_do_not_change_the_summary(monkeypatch, seed):
    summary = voisin.summarize(generate_documents(seed), lang="en")
    monkeypatch.setattr(coverage, "MIN_SHARDED_TOKENS", 0)
    monkeypatch.setattr("voisin.text.tokens.BLOCK_CHARACTERS", 500)
    assert voisin.summarize(generate_documents(seed), lang="en", workers=2) == summary


def test_subprocesses_split_documents_as_the_main_process_does(monkeypatch):
    documents = [f"{document} Dr. Lee left.\ud800" * 3 for document in generate_documents(0)]
    summary = voisin.summarize(documents, lang="en")
    monkeypatch.setattr("voisin.core.processes.MIN_SECONDS_PER_PROCESS", 1e-6)
    monkeypatch.setattr("voisin.text.tokens.BLOCK_CHARACTERS", 5_000)
    assert voisin.summarize(documents, lang="en", workers=2) == summary


def test_near_identical_rows_are_rejected_in_few_batches(monkeypatch):
    batch_sizes, compute_features = [], alignment.compute_features

    def record_batch(analysis, left, right):
        batch_sizes.append(len(left))
        return compute_features(analysis, left, right)

    monkeypatch.setattr(alignment, "compute_features", record_batch)
    sentence = (
        "The town council voted on Monday to repair the old stone bridge over the river, which "
        "the winter storm damaged, and to reopen the school road before summer, in decision"
    )
    rows = [f"{sentence} {number}" for number in range(4_096)]
    assert len(voisin.summarize(rows, lang="en")) == 1
    assert sum(batch_sizes) == len(rows) - 1
    assert len(batch_sizes) < 16
