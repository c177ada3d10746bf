"""A text's background: how similar its runner-up candidates are to it.

The same overlap is strong evidence for a text that resembles no other, and weak evidence for one of
many reports of an event. The background lets the pair network tell the two apart in any genre.
"""

import numpy as np

from voisin.core.arrays import FloatArray
from voisin.retrieval.candidates import ScoredPairs

RUNNER_UP_COUNT = 5


def compute_backgrounds(
    edges: ScoredPairs, sizes: tuple[int, int], similarities: FloatArray
) -> FloatArray:
    """Return a matrix of features × texts, from one of `similarities` × `edges`.

    Its rows are the runners-up's mean of each similarity, then 1 / (1 + their count). The left
    texts come first.
    """
    edges = edges._replace(scores=similarities.sum(axis=0, dtype=np.float32))
    top_pairs = np.vstack(
        [
            side_edges.find_top_pairs(size, 1 + RUNNER_UP_COUNT)
            for side_edges, size in zip((edges, edges.swap_sides()), sizes, strict=True)
        ]
    )
    runners_up = np.ascontiguousarray(top_pairs[:, 1:].T)
    counts = (runners_up >= 0).sum(axis=0)
    backgrounds = np.empty((len(similarities) + 1, sum(sizes)), np.float32)
    for background, row in zip(backgrounds, similarities, strict=False):
        background[:] = np.append(row, np.float32(0))[runners_up].sum(axis=0) / counts.clip(1)
    backgrounds[-1] = 1 / (1 + counts)
    return backgrounds
