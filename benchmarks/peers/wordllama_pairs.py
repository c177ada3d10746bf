"""WordLlama's cosine for each pair of a JSON list on stdin."""

import json
import sys
from pathlib import Path

import wordllama

model = wordllama.WordLlama.load(cache_dir=Path(wordllama.__file__).parent, disable_download=True)
left, right = (model.embed(texts, norm=True) for texts in json.load(sys.stdin))
json.dump((left * right).sum(axis=1).tolist(), sys.stdout)
