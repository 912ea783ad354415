"""Re-DocRED, as training and the benchmark both read it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, product
from pathlib import Path

from spacy_attncnn import WIKIDATA_IDS

from .labels import NUMBER
from .passage import Fact, Passage
from .texts import Offsets, detokenize

LABELS = {property: label for label, property in WIKIDATA_IDS.items() if label in NUMBER}
LABELS["P127"] = "owned_by"  # and not acquired_by, which shares the property
_ALSO = {"P176": "developer"}
_TURNED = {
    **dict.fromkeys(["P22", "P25"], "child"),
    "P150": "located_in",
    "P355": "parent_organization",
    "P710": "participant_in",
}
_COVERED = """
    author cast_member child country_of_origin date_of_birth date_of_death director educated_at
    inception located_in participant_in performer place_of_birth place_of_death publication_date
    record_label sibling spouse
""".split()
"""For the other labels, its annotation lacks too many of the facts that ours would have."""

Pairs = dict[tuple[Offsets, Offsets], dict[str, bool]]


def documents(data: Path, split: str) -> list[dict]:
    """600 documents to train on, 100 to choose settings with, and the last 100 to test."""
    folder = data / "redocred"
    first = json.loads((folder / "dev_revised.json").read_text("utf-8"))
    names = "test_revised.first300.json", "test_revised.json"
    path = next(folder / name for name in names if (folder / name).exists())
    second = json.loads(path.read_text("utf-8"))[:300]
    return {"train": first + second[:100], "dev": second[100:200], "test": second[200:]}[split]


def read_document(item: dict) -> tuple[str, list[Offsets], Pairs]:
    """The text, its sentences, and the properties of each two mentions in one sentence.

    The corpus labels entities, not mentions. Each property comes with whether this is the nearest
    pair in a sentence that its evidence cites, or that it has no evidence against.
    """
    text, tokens = detokenize([word for words in item["sents"] for word in words])
    firsts = list(accumulate(map(len, item["sents"]), initial=0))

    def extent(sentence: int, start: int, end: int) -> Offsets:
        return tokens[firsts[sentence] + start][0], tokens[firsts[sentence] + end - 1][1]

    entities = [
        {extent(m["sent_id"], *m["pos"]): m["sent_id"] for m in group}
        for group in item["vertexSet"]
    ]
    pairs: Pairs = defaultdict(dict)
    for label in item["labels"]:
        heads, tails = entities[label["h"]], entities[label["t"]]
        together = [(h, t) for h, t in product(heads, tails) if heads[h] == tails[t] and h != t]
        together.sort(key=lambda pair: -abs(pair[0][0] - pair[1][0]))
        nearest = {heads[h]: (h, t) for h, t in together}
        for head, tail in together:
            cited = not label["evidence"] or heads[head] in label["evidence"]
            pairs[head, tail][label["r"]] = cited and nearest[heads[head]] == (head, tail)
    return text, [extent(n, 0, len(words)) for n, words in enumerate(item["sents"])], pairs


def read(data: Path, split: str) -> Iterator[Passage]:
    for item in documents(data, split):
        text, sentences, pairs = read_document(item)
        for start, end in sentences:
            passage = Passage(text[start:end], covered=_COVERED)
            for (head, tail), properties in pairs.items():
                if start <= head[0] < end:
                    one, other = ((a - start, b - start) for a, b in (head, tail))
                    for fact, is_stated in _facts(one, properties, other):
                        (passage.facts if is_stated else passage.unsure).append(fact)
            yield passage


def _facts(
    head: Offsets, properties: dict[str, bool], tail: Offsets
) -> Iterator[tuple[Fact, bool]]:
    for property, is_stated in properties.items():
        if label := (LABELS | _ALSO).get(property):
            # It infers citizenship from a birthplace or an office, which we do not.
            inferred = label == "country_of_citizenship" and len(properties) > 1
            yield (head, label, tail), is_stated and not inferred
        elif property in _TURNED:
            yield (tail, _TURNED[property], head), is_stated
        elif property in ("P17", "P30", "P276", "P706"):  # country, continent, location, terrain
            yield (head, "located_in", tail), False
