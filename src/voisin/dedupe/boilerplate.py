"""Detection of headers, footers and templates: openings or endings that many texts share."""

from dataclasses import replace

import numpy as np

from voisin.core.arrays import IntArray
from voisin.encoders.analysis import Analysis, analyze_tokens
from voisin.encoders.bags import compute_entry_weights
from voisin.encoders.config import EncoderConfig
from voisin.text.counts import count_term_ids
from voisin.text.hashing import factorize_keys
from voisin.text.tokens import Tokens, gather_rows

# Boilerplate adjoins this many different words. Versions of one document do not qualify, since
# each departs from the others at a different point.
MIN_BRANCH_COUNT = 4
MIN_TOKEN_COUNT = 6
MAX_TOKEN_COUNT = 1_500  # A longer shared passage is the document itself.


def strip_boilerplate(analysis: Analysis, config: EncoderConfig) -> Analysis:
    """Return the analysis of the texts without their boilerplate: `analysis` if there is none."""
    tokens = analysis.tokens
    starts, stops = tokens.offsets[:-1], tokens.offsets[1:]
    header_lengths = _measure_shared_runs(tokens, starts, 1)
    footer_lengths = _measure_shared_runs(tokens, stops - 1, -1)
    has_body = header_lengths + footer_lengths < stops - starts
    if not (has_body & (header_lengths + footer_lengths > 0)).any():
        return analysis
    bounds = np.column_stack(
        (starts + header_lengths * has_body, stops - footer_lengths * has_body)
    )
    body_rows = np.arange(0, bounds.size, 2)
    form_ids, offsets = gather_rows(tokens.form_ids, bounds.ravel(), body_rows)
    flags, _ = gather_rows(tokens.flags, bounds.ravel(), body_rows)
    bodies = replace(tokens, form_ids=form_ids, flags=flags, offsets=offsets)
    if config.model is None:  # The weights come from the collection.
        return analyze_tokens(bodies.select_texts(np.arange(len(tokens))), config)
    bags = count_term_ids(analysis.form_term_ids.take(form_ids), offsets, len(analysis.terms.keys))
    weights = compute_entry_weights(bags, analysis.terms.weights)
    return replace(analysis, tokens=bodies, bags=bags, weights=weights)


def _measure_shared_runs(tokens: Tokens, origins: IntArray, step: int) -> IntArray:
    """Walk a trie of the texts from `origins`, and return the depth of each text's last fork."""
    lengths = np.diff(tokens.offsets)
    run_lengths = np.zeros(len(tokens), np.int64)
    rows = np.flatnonzero(lengths > MIN_TOKEN_COUNT)
    node_ids = np.zeros(len(rows), np.int64)
    for depth in range(MAX_TOKEN_COUNT):
        if len(rows) < MIN_BRANCH_COUNT:
            break
        form_ids = tokens.form_ids[origins[rows] + step * depth]
        child_ids, first_indices = factorize_keys(node_ids << 32 | form_ids)
        if depth >= MIN_TOKEN_COUNT:
            branch_counts = np.bincount(node_ids[first_indices])
            run_lengths[rows[branch_counts[node_ids] >= MIN_BRANCH_COUNT]] = depth
        is_shared = np.bincount(child_ids)[child_ids] >= MIN_BRANCH_COUNT
        is_active = is_shared & (lengths[rows] > depth + 1)
        rows, node_ids = rows[is_active], child_ids[is_active].astype(np.int64)
    return run_lengths
