"""Re-DocRED, as the bundled model's training and its benchmark both read it."""

import json
import re
from collections import defaultdict
from itertools import product
from pathlib import Path

from spacy_attncnn import WIKIDATA_IDS
from spacy_attncnn.errors import InputError
from spacy_attncnn.formats.reader import Source
from spacy_attncnn.formats.record import Record
from spacy_attncnn.formats.research import docred_mentions

LABELS = {property: label for label, property in WIKIDATA_IDS.items()}
ONTONOTES = {
    "PER": "PERSON",
    "LOC": "GPE",
    "TIME": "DATE",
    "NUM": "CARDINAL",
    "MISC": "WORK_OF_ART",
}


def load_splits(data):
    """600 documents to train on, 100 to choose settings with, and the last 100 to test."""
    folder = Path(data, "redocred")
    first = json.loads((folder / "dev_revised.json").read_text("utf-8"))
    names = "test_revised.first300.json", "test_revised.json"
    path = next(folder / name for name in names if (folder / name).exists())
    second = json.loads(path.read_text("utf-8"))[:300]
    return {"train": first + second[:100], "dev": second[100:200], "test": second[200:]}


def read(item, *, natural):
    """The record with its mentions, and for each pair of them in one sentence its labels, each
    with whether that sentence supports it. `natural` text has no space before punctuation.
    """
    record = Record.from_tokens(item["sents"], id=item["title"])
    if natural:
        _detokenize(record)
    entities = docred_mentions(item, record, Source(Path(item["title"])))
    if record.faults:
        raise InputError(record.faults[0])
    pairs = defaultdict(dict)
    for label in item["labels"]:
        heads, tails = entities[label["h"]], entities[label["t"]]
        together = [
            (h, t) for h, t in product(heads, tails) if heads[h] == tails[t] and h[:2] != t[:2]
        ]
        together.sort(key=lambda pair: -abs(pair[0].start - pair[1].start))
        nearest = {heads[h]: (h, t) for h, t in together}
        for head, tail in together:
            cited = not label["evidence"] or heads[head] in label["evidence"]
            pairs[head, tail][label["r"]] = cited and nearest[heads[head]] == (head, tail)
    return record, pairs


def _detokenize(record):
    words = [record.text[start:end] for start, end in record.tokens]
    firsts = set(record.sentence_starts)
    text, tokens, starts, glue, quoted = "", [], [], True, False
    for word, (old_start, _) in zip(words, record.tokens, strict=True):
        closes = re.fullmatch(r"[,.;:!?)\]%-]|'s|n't", word) or (word == '"' and quoted)
        text += "" if glue or closes else " "
        starts += [len(text)] * (old_start in firsts)
        tokens.append((len(text), len(text) + len(word)))
        text += word
        quoted ^= word == '"'
        glue = word in ("(", "[", "-", "$") or (word == '"' and quoted)
    record.text, record.tokens, record.sentence_starts = text, tokens, starts


def overlap(span, entity):
    return min(span.end_char, entity.end) - max(span.start_char, entity.start)
