import numpy as np
import pytest

from voisin.matching.background_features import RUNNER_UP_COUNT, compute_backgrounds
from voisin.retrieval.candidates import ScoredPairs


@pytest.mark.parametrize("seed", range(3))
def test_a_background_is_the_mean_of_the_runners_up(seed):
    rng, sizes = np.random.default_rng(seed), (6, 20)
    left, right = np.nonzero(rng.random(sizes) < 0.4)
    similarities = rng.random((3, len(left)), np.float32)
    edges = ScoredPairs(left, right, np.zeros(len(left)))
    backgrounds = compute_backgrounds(edges, sizes, similarities)
    for text in range(sum(sizes)):
        candidates = similarities.T[(left == text) | (right + sizes[0] == text)].tolist()
        runners_up = sorted(candidates, key=sum, reverse=True)[1 : 1 + RUNNER_UP_COUNT]
        means = np.mean(runners_up, axis=0) if runners_up else np.zeros(3)
        assert backgrounds[:, text] == pytest.approx([*means, 1 / (1 + len(runners_up))], abs=1e-6)
