"""A small fitted network: features in, log-odds out. scripts/fit_match.py makes the weights."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from voisin.core.arrays import FloatArray
from voisin.core.kernels import kernel
from voisin.core.lanes import LANE_COUNT, create_zero_lanes, load_lanes, store_lanes

BATCH_SIZE = 17 * LANE_COUNT  # With a power of two, the rows would evict each other from the cache.


class Network(NamedTuple):
    """Inputs are clipped to the range seen in fitting. A layer's last row is its bias."""

    input_min: FloatArray
    input_max: FloatArray
    layers: tuple[FloatArray, ...]

    @classmethod
    @cache
    def from_file(cls, path: Path) -> Self:
        arrays = json.loads(path.read_text(encoding="utf-8"))
        input_min, input_max, *layers = (np.array(array, np.float32) for array in arrays)
        return cls(input_min, input_max, tuple(layers))

    def __call__(self, features: FloatArray) -> FloatArray:
        """Return the log-odds for each column of a float32 matrix of features × pairs."""
        log_odds = np.empty(features.shape[1])
        for start in range(0, len(log_odds), BATCH_SIZE):
            batch = features[:, start : start + BATCH_SIZE]
            pair_count = batch.shape[1]
            values = np.ones((len(batch) + 1, pair_count + -pair_count % LANE_COUNT), np.float32)
            bounds = self.input_min[:, None], self.input_max[:, None]
            np.clip(batch, *bounds, out=values[:-1, :pair_count])
            for depth, layer in enumerate(self.layers):
                inputs = np.maximum(values, 0, out=values) if depth else values
                values = np.ones((layer.shape[1] + 1, inputs.shape[1]), np.float32)
                _apply_layer(layer, inputs, values)
            log_odds[start : start + BATCH_SIZE] = values[0, :pair_count]
        return log_odds


@kernel(_nrt=False)
def _apply_layer(layer: FloatArray, inputs: FloatArray, sums: FloatArray) -> None:
    """Fill a row of `sums` for each unit. The last row of `inputs` is ones, for the bias.

    BLAS is avoided because its rounding depends on its thread count and on a pair's index.
    """
    width = inputs.shape[1]
    for start in range(0, width, LANE_COUNT):
        for unit in range(layer.shape[1]):
            total = create_zero_lanes(np.float32)
            for feature in range(len(layer)):
                values = load_lanes(inputs, feature * width + start, np.float32)
                total = total + values * layer[feature, unit]
            store_lanes(sums, unit * width + start, total)
