"""Extract English synonyms, antonyms, tags and collocations for `dedupe` from WordNet 3.0.

Usage: python -m scripts.build_wordnet DIRECTORY
The directory holds `data.noun` and `index.sense` (Debian: wordnet-base and wordnet-sense-index).
"""

import re
import sys
from collections import defaultdict
from compression import zstd
from pathlib import Path

from voisin.records import language_rules
from voisin.records.spelling import load_dictionary

# Two lemmas are synonyms only if one synset has this share of the tagged occurrences of each.
MIN_DOMINANCE = 0.7
# Synsets of these files merge things that differ: kinship terms and roles, units, species, drugs.
EXCLUDED_FILES = {5, 18, 20, 23, 27}
# Frequent lemmas whose synset is too loose for a drop (model-labelled, from reading the pairs).
EXCLUDED_LEMMAS = frozenset(
    """after alas android animal any arbitrarily as bungalow but chevy city cognition commission
    consistently consumption cum delicious district dizziness epoch expiration extra fiscal
    greenish brownish health imagery integrity lei mac metro militia murphy mute non outset
    percent person podium presently purely react sarcasm scarce societal stellar synagogue
    technology tertiary uptake vertigo wee welch apparently aggressively authorities certificate
    collage enlargement encryption housework intake marquee satire sterling supervise""".split()  # noqa: SIM905
)
MAX_RELATED_SENSE = 4
FILE_NAMES = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
MIN_VERB_SHARE = 0.8
# The files of nationalities, places and months, and those in which lower case means the same.
NAME_FILES, NAME_LIKE_FILES = {1, 15, 28}, {0, 1, 2, 14, 15, 18, 24, 28}
REPETITION = re.compile(r"\b(again|anew|new|second time|different|differently|another)\b")


def read_synsets(directory):
    """Return each synset's lemmas, antonyms and definition, keyed by part of speech and offset."""
    synsets = {}
    for name in ("noun", "verb", "adj", "adv"):
        for line in (directory / f"data.{name}").read_text().splitlines():
            if line.startswith(" "):
                continue
            head, _, gloss = line.partition("|")
            fields = head.split()
            end = 4 + 2 * int(fields[3], 16)
            lemmas = [lemma.partition("(")[0] for lemma in fields[4:end:2]]
            antonyms = [fields[i + 1] for i in range(end + 1, len(fields)) if fields[i] == "!"]
            pointers = [(name, offset) for offset in antonyms]
            synsets[name, fields[0]] = lemmas, pointers, gloss.partition('"')[0]
    return synsets


def list_tags(lemma, senses, synsets, frequent_names):
    """Return the tags that `language_rules` defines."""
    verb_count = sum(count for synset, _, count, _ in senses[lemma] if synset[0] == "verb")
    total = sum(count for _, _, count, _ in senses[lemma])
    synset, _, _, file_number = max(senses[lemma], key=lambda sense: (sense[2], -sense[1]))
    # Before an "e", the hyphen only separates the vowels: re-elect.
    has_prefix = lemma.startswith("re") and lemma[2:] in senses and lemma[2] != "e"
    conditions = {
        language_rules.MAY_BE_VERB: verb_count > 0,
        language_rules.USUALLY_VERB: verb_count >= MIN_VERB_SHARE * total,
        language_rules.OPAQUE_PREFIX: has_prefix and not REPETITION.search(synsets[synset][2]),
        language_rules.NAME_HOMOGRAPH: lemma in frequent_names
        and file_number not in NAME_LIKE_FILES,
    }
    return [tag for tag, is_true in conditions.items() if is_true]


def main(directory):
    synsets, dictionary = read_synsets(directory), load_dictionary("en")
    senses, collocations, frequent_names = defaultdict(list), defaultdict(set), set()
    for line in (directory / "index.sense").read_text().splitlines():
        key, offset, rank, count = line.split()
        lemma, _, address = key.partition("%")
        part, file_number = address.split(":")[:2]
        synset = FILE_NAMES[part], offset
        # Capitalized lemmas are names, which have no synonyms.
        if lemma in synsets[synset][0] and lemma.isalpha():
            senses[lemma].append((synset, int(rank), int(count) + 0.3, int(file_number)))
        elif int(count) and int(file_number) in NAME_FILES:
            frequent_names.add(lemma)
        if re.fullmatch("[a-z]+_[a-z]+", lemma) and lemma in synsets[synset][0]:
            for word in lemma.split("_"):
                collocations[word].add(lemma.replace("_", " "))
    dominant, common = defaultdict(set), defaultdict(set)
    for lemma, lemma_senses in senses.items():
        total = sum(count for _, _, count, _ in lemma_senses)
        # An inflected form is mostly used as one, which the counts of its own entry do not show.
        is_inflected = dictionary.get(lemma) != lemma or lemma.endswith(("ed", "ing"))
        is_eligible = not is_inflected and lemma not in EXCLUDED_LEMMAS
        for synset, rank, count, file_number in lemma_senses:
            if is_eligible and count >= MIN_DOMINANCE * total and file_number not in EXCLUDED_FILES:
                dominant[synset].add(lemma)
            if rank <= MAX_RELATED_SENSE:
                common[synset].add(lemma)
    listed_synonyms = language_rules.load_language_rules("en").synonyms
    lines = []
    for lemma, lemma_senses in sorted(senses.items()):
        lemma_synsets = [sense[0] for sense in lemma_senses]
        relations = [
            {other for key in lemma_synsets if lemma in index[key] for other in index[key]}
            for index in (dominant, common)
        ]
        opposite_synsets = [
            other for key in lemma_synsets if lemma in common[key] for other in synsets[key][1]
        ]
        relations.append({other for key in opposite_synsets for other in common[key]})
        relations.append(set(list_tags(lemma, senses, synsets, frequent_names)))
        has_synonyms = len(relations[0]) > 1 or lemma in listed_synonyms
        relations.append(collocations[lemma] if has_synonyms else set())
        columns = [",".join(sorted(lemmas - {lemma})) for lemmas in relations]
        if any(columns) or lemma not in dictionary:  # A rare term is then not taken for a typo.
            lines.append("\t".join([lemma, *columns]))
    language_rules.WORDNET_PATH.write_bytes(zstd.compress("\n".join(lines).encode(), 19))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
