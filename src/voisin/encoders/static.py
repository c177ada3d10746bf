"""The static encoder: a text's vector is the weighted sum of its terms' vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from voisin.core.arrays import FloatArray
from voisin.core.parallel import get_worker_count, map_blocks
from voisin.encoders.analysis import Analysis
from voisin.encoders.config import EncoderConfig
from voisin.encoders.multilingual import analyze_texts
from voisin.encoders.protocol import Role, VectorLookup
from voisin.encoders.term_cache import apply_to_bags
from voisin.storage.lexicon import DIMENSIONS
from voisin.text.tokens import estimate_length

# Each batch repeats the lookup of its distinct forms, so large batches are faster.
BATCH_CHARACTERS = 3_600_000
# With cached lookups, a batch's arrays should instead fit in the processor's cache.
CACHED_BATCH_CHARACTERS, MIN_THREADED_CHARACTERS = 100_000, 30_000


@dataclass(frozen=True)
class StaticEncoder:
    """Implements `Encoder` with a stored model, or with spelling vectors if there is none."""

    config: EncoderConfig

    pools_terms = True
    # A random word and a random sentence are below it more than nine times in ten.
    min_related_cosine = 0.1

    @property
    def name(self) -> str | None:
        return None if self.config.model is None else self.config.model.name

    def encode_texts(self, texts: Sequence[str], /, role: Role = None) -> FloatArray:
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)

        def encode_batch(start: int, stop: int) -> None:
            batch, batch_vectors = texts[start:stop], vectors[start:stop]
            if model := self.config.cacheable_model:
                indices = np.arange(len(batch))
                apply_to_bags(
                    lambda bags, _: bags.pool_vectors(indices, batch_vectors), batch, model
                )
                return
            # One language at a time, so that a vector does not depend on the other texts.
            languages = np.array(self.config.get_languages(batch))
            for lang in np.unique(languages).tolist():
                indices = np.flatnonzero(languages == lang)
                analysis = analyze_texts([batch[index] for index in indices.tolist()], self.config)
                batch_vectors[indices] = analysis.compute_vectors()

        map_blocks(encode_batch, len(texts), choose_batch_size(self.config, texts), "Encoding")
        return vectors

    def create_lookup(
        self, texts: Sequence[str], analysis: Analysis, /, role: Role = None
    ) -> VectorLookup:
        return analysis.compute_vectors

    def compute_probe(self) -> list[float]:
        return []


def choose_batch_size(config: EncoderConfig, *sides: Sequence[str]) -> int:
    """Return a number of rows that gives every worker the same number of batches.

    Without a model, term weights depend on the whole collection, so it is a single batch.
    """
    row_count, character_count = len(sides[0]), estimate_length(*sides)
    if config.model is None or character_count < MIN_THREADED_CHARACTERS:
        return row_count
    max_characters = CACHED_BATCH_CHARACTERS if config.cacheable_model else BATCH_CHARACTERS
    round_count = ceil(character_count / (max_characters * get_worker_count()))
    return ceil(row_count / (round_count * get_worker_count()))
