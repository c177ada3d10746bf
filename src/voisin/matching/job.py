"""Match two collections: apply the reviewer's decisions, pair equal texts, then solve the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from voisin.core.arrays import BoolArray, FloatArray, IntArray
from voisin.matching.confidence import Review
from voisin.matching.copies import (
    CopyGroups,
    expand_to_copies,
    find_distinct_texts,
    find_equal_texts,
    number_common_texts,
)
from voisin.matching.four_phase import NEIGHBOR_COUNT
from voisin.matching.scorers import Scorers, prepare_scorers
from voisin.matching.solver import AssignConfig, Problem, Solution, Voter, solve_problem
from voisin.measures.protocol import Measure
from voisin.measures.settings import Settings
from voisin.readers.decisions import ACCEPT, ALONE, REJECT, Decision
from voisin.retrieval.blocking import BlockingKeys
from voisin.retrieval.candidates import MatrixScorer, ScoredPairs, generate_candidates
from voisin.retrieval.neighbors import Neighbors
from voisin.retrieval.scorer import Scorer
lazy from voisin.matching.pair_scorer import PairFeatureScorer, log_odds_to_scores
lazy from voisin.matching.record_posterior import TableShape
lazy from voisin.matching.record_review import ReviewedPairs
lazy from voisin.matching.record_scorer import RecordScorer
lazy from voisin.matching.record_tables import RecordTables, find_first_rows
lazy from voisin.matching.siblings import CLOSED_LOG_ODDS

SCORE_DECIMALS = 6


@dataclass(frozen=True)
class MatchJob:
    """A matching problem with the decisions that it was built from."""

    problem: Problem
    config: AssignConfig
    common_ids: tuple[IntArray, IntArray]  # Equal for equal rows. -1 if the other side has none.
    decisions: Sequence[Decision]
    pairs_equal_texts: bool

    @classmethod
    def from_texts(
        cls,
        texts: tuple[Sequence[str], Sequence[str]],
        measure: str | Measure,
        settings: Settings,
        *,
        config: AssignConfig,
        blocking_keys: BlockingKeys,
        decisions: Sequence[Decision],
    ) -> Self:
        """Prepare `measure` on the distinct non-empty texts of each side."""
        (left_texts, left_indices), (right_texts, right_indices) = map(
            find_distinct_texts, texts, blocking_keys, strict=True
        )
        scorers = Scorers(MatrixScorer(np.empty((0, 0))), [])
        if left_texts and right_texts:
            scorers = prepare_scorers(measure, left_texts, right_texts, settings)
        if config.closed and (pair_scorer := _get_pair_scorer(scorers.scorer)):
            pair_scorer.siblings.max_log_odds = CLOSED_LOG_ODDS
        problem = Problem(
            **scorers._asdict(),
            text_indices=(left_indices, right_indices),
            free=(left_indices >= 0, right_indices >= 0),
            blocking_keys=blocking_keys,
            rejected=_select_pairs(decisions, REJECT),
        )
        if decisions:
            problem = _apply_review(problem, decisions)
        # The four phases and the votes follow the paper, on equal texts too.
        follows_paper = config.assign == "four-phase" or len(scorers.voters) != 1
        pairs_equal_texts = isinstance(measure, str) and not follows_paper
        return cls(problem, config, number_common_texts(*texts), decisions, pairs_equal_texts)

    @classmethod
    def from_records(
        cls,
        records: RecordTables,
        lang: str | None,
        *,
        config: AssignConfig,
        blocking_keys: BlockingKeys,
        decisions: Sequence[Decision],
    ) -> Self:
        """Train a record scorer on the distinct records of each side, and on `decisions`."""
        indices = records.record_indices
        left_rows, right_rows = map(find_first_rows, indices)
        scorer = RecordScorer(
            records,
            TableShape(len(left_rows), len(right_rows), config.reuse),
            blocking_keys.select_rows(left_rows, right_rows),
            ReviewedPairs.from_decisions(decisions, indices),
            closed=config.closed,
            lang=lang,
        )
        problem = Problem(
            scorer=scorer,
            voters=[Voter(scorer)],
            has_log_odds=True,
            text_indices=indices,
            free=(indices[0] >= 0, indices[1] >= 0),
            blocking_keys=blocking_keys,
            rejected=_select_pairs(decisions, REJECT),
            estimate_confidences=scorer.estimate_confidences,
        )
        return cls(problem, config, records.common_ids, decisions, config.assign != "four-phase")

    def explain_pairs(self, left: IntArray, right: IntArray) -> dict[str, FloatArray]:
        """Return each field's contribution for pairs of rows, or NaN where a row is -1 or blank.

        Prose has one field, "text", whose contribution is the scorer's own score.
        """
        scorer = self.problem.scorer
        left, right = (
            np.append(indices, -1)[rows]
            for indices, rows in zip(self.problem.text_indices, (left, right), strict=True)
        )
        is_pair = (left >= 0) & (right >= 0)
        if isinstance(scorer, RecordScorer):
            contributions = scorer.explain_pairs(left[is_pair], right[is_pair])
        else:
            contributions = {
                "text": scorer.pairs(left[is_pair], right[is_pair])
                if is_pair.any()
                else np.empty(0)
            }
        indices = np.where(is_pair, is_pair.cumsum() - 1, -1)
        return {
            name: np.append(values, np.nan)[indices].round(3)
            for name, values in contributions.items()
        }

    def solve_rows(self) -> Solution:
        """Return each left row's partner, with scores on the scale that users see."""
        free = self.problem.free[0].copy(), self.problem.free[1].copy()
        for left, right, verdict in self.decisions:
            if verdict != REJECT and left >= 0:
                free[0][left] = False
            if verdict != REJECT and right >= 0 and (left < 0 or not self.config.reuse):
                free[1][right] = False
        fixed_pairs = _select_pairs(self.decisions, ACCEPT)
        if self.pairs_equal_texts:
            fixed_pairs = ScoredPairs.from_union(fixed_pairs, self._pair_equal_texts(free))
        solution = solve_problem(replace(self.problem, free=free), self.config)
        text_pairs = fixed_pairs.map_indices(*self.problem.text_indices)
        has_texts = (text_pairs.left >= 0) & (text_pairs.right >= 0)
        if has_texts.any():
            solution.scores[fixed_pairs.left[has_texts]] = self.problem.scorer.pairs(
                text_pairs.left[has_texts], text_pairs.right[has_texts]
            )
        solution.partners[fixed_pairs.left] = fixed_pairs.right
        solution.confidences[fixed_pairs.left] = 1
        scores = self._scale_scores(solution.scores, np.arange(len(free[0])), solution.partners)
        scores[fixed_pairs.left[~has_texts]] = 0
        return solution._replace(scores=scores)

    def find_neighbors(self, k: int) -> Neighbors:
        """Return each left row's `k` best right rows, paired or not, except rejected ones."""
        problem = self.problem
        left, right = (
            CopyGroups.from_text_indices(indices, indices >= 0) for indices in problem.text_indices
        )
        count = k + int(np.bincount(problem.rejected.left).max(initial=0))
        edges = generate_candidates(
            problem.scorer,
            left.text_indices,
            right.text_indices,
            max(count, NEIGHBOR_COUNT),
            problem.blocking_keys.select_rows(left.first_rows, right.first_rows),
        )
        top_edges = edges.find_top_pairs(len(left.text_indices), count)
        edges = edges.select_pairs(top_edges[top_edges >= 0])
        edges = expand_to_copies(edges, left, right, all_left_copies=True)
        edges = edges.map_indices(left.rows, right.rows)
        edges = edges.select_pairs(~np.isin(edges.pair_keys, problem.rejected.pair_keys))
        edges = edges._replace(scores=self._scale_scores(edges.scores, edges.left, edges.right))
        return edges.to_neighbors(len(self.common_ids[0]), k)

    def _pair_equal_texts(self, free: tuple[BoolArray, BoolArray]) -> ScoredPairs:
        """Pair free rows that have equal texts, and mark them in `free` as taken."""
        rejected = {decision[:2] for decision in self.decisions if decision.verdict == REJECT}
        pairs = []
        equal_rows = find_equal_texts(self.common_ids, free, self.problem.blocking_keys)
        for left, right_rows in equal_rows.items():
            right = next((row for row in right_rows if (left, row) not in rejected), None)
            if right is not None:
                pairs.append((left, right))
                free[0][left], free[1][right] = False, self.config.reuse
                if not self.config.reuse:
                    right_rows.remove(right)
        return _to_scored_pairs(pairs)

    def _scale_scores(self, scores: FloatArray, left: IntArray, right: IntArray) -> FloatArray:
        if self.problem.has_log_odds:
            left_ids, right_ids = self.common_ids[0][left], np.append(self.common_ids[1], -1)[right]
            is_equal = (left_ids >= 0) & (left_ids == right_ids)
            scores = np.where(is_equal, 1, log_odds_to_scores(scores))
        return scores.astype(np.float64).round(SCORE_DECIMALS)


def _apply_review(problem: Problem, decisions: Sequence[Decision]) -> Problem:
    """Give the reviewer's decisions to the scorer as labels, and to the confidence as counts."""
    accepted, rejected = (
        pairs.select_pairs((pairs.left >= 0) & (pairs.right >= 0))
        for verdict in (ACCEPT, REJECT)
        for pairs in [_select_pairs(decisions, verdict).map_indices(*problem.text_indices)]
    )
    if scorer := _get_pair_scorer(problem.scorer):
        scorer.labels = ScoredPairs.from_union(
            accepted._replace(scores=np.ones(len(accepted.left))), rejected
        )
    alone = _select_pairs(decisions, ALONE)
    scores = problem.scorer.pairs(*accepted[:2]) if len(accepted.left) else np.empty(0)
    alone_counts = int((alone.left >= 0).sum()), int((alone.right >= 0).sum())
    return replace(problem, review=Review(scores, alone_counts))


def _get_pair_scorer(scorer: Scorer) -> PairFeatureScorer | None:
    scorer = getattr(scorer, "own_scorer", scorer)  # Inside an external blend.
    return scorer if isinstance(scorer, PairFeatureScorer) else None


def _select_pairs(decisions: Sequence[Decision], verdict: str) -> ScoredPairs:
    return _to_scored_pairs([decision[:2] for decision in decisions if decision.verdict == verdict])


def _to_scored_pairs(pairs: Sequence[tuple[int, int]]) -> ScoredPairs:
    left, right = np.array(pairs, np.int64).reshape(-1, 2).T
    return ScoredPairs(left, right, np.zeros(len(left)))
