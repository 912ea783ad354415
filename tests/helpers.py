import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, Span
from spacy.training import Example
from thinc.api import Adam, fix_random_seed

from spacy_attncnn import Relation, get_relations, set_relations
from spacy_attncnn.formats.convert import convert
from spacy_attncnn.training.corpus import unannotated

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
EXAMPLE = ROOT / "assets" / "example.jsonl"
NAME = "relation_attncnn"
SMALL = {
    "@architectures": "attncnn.AttentionCNN.v1",
    "pos_width": 0,
    "encoder_width": 32,
    "filters": 32,
    "hidden_width": 32,
}

needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")
needs_sm = pytest.mark.skipif(
    not spacy.util.is_package("en_core_web_sm"), reason="needs en_core_web_sm"
)


def facts(doc):
    return [(r.head.text, r.label, r.tail.text) for r in get_relations(doc)]


def details(doc):
    """Everything about each relation, as numbers apart from the rest."""
    relations = get_relations(doc)
    names = [
        (r.head.start, r.head.label_, r.label, r.tail.start, len(r.attention.span))
        for r in relations
    ]
    return names, [x for r in relations for x in (r.score, *r.attention.head, *r.attention.tail)]


def assert_same(docs, others):
    for doc, other in zip(docs, others, strict=True):
        assert details(doc)[0] == details(other)[0]
        assert details(doc)[1] == pytest.approx(details(other)[1], abs=1e-4)


def marked(nlp, text, *relations, **options):
    """A Doc from "[Ada Lee|PERSON] joined [Orvane|ORG] .", with (head, label, tail) by number."""
    words, ents = [], []
    for word in text.split(" "):
        if word.startswith("["):
            start = len(words)
        words.append(word.lstrip("[").split("|")[0])
        if word.endswith("]"):
            ents.append((start, len(words), word[:-1].split("|")[1]))
    starts = [i == 0 or words[i - 1] == "." for i in range(len(words))]
    doc = Doc(nlp.vocab, words, sent_starts=starts, **options)
    doc.ents = [Span(doc, *ent) for ent in ents]
    if relations:
        set_relations(doc, [Relation(doc.ents[h], label, doc.ents[t]) for h, label, t in relations])
    return doc


def as_examples(golds):
    return [Example(unannotated(gold, entities=True), gold) for gold in golds]


def example_corpus(nlp):
    golds = list(convert(EXAMPLE, nlp, Counter()))
    return as_examples(map(spacy.pipeline.Sentencizer(), golds))


def fit(nlp, examples, steps=60, initialize=True):
    fix_random_seed(0)
    if initialize:
        nlp.initialize(lambda: examples)
    optimizer = Adam(0.01)
    for _ in range(steps):
        nlp.update(random.sample(examples, min(32, len(examples))), sgd=optimizer, drop=0.1)
    return nlp


def blank(lang="en", model=None, **config):
    nlp = spacy.blank(lang)
    nlp.add_pipe(NAME, config={"model": SMALL | (model or {}), **config})
    return nlp


def initialized(model=SMALL, **options):
    """A new network of this model block."""
    nlp = spacy.blank("en")
    component = nlp.add_pipe(NAME, config={"model": model})
    gold = marked(nlp, "[burst|X] by [pressure|X]", (1, "causes", 0), pos=["NOUN", "ADP", "NOUN"])
    component.initialize(lambda: as_examples([gold]), **options)
    return component.model.shims[0].network


def write_vectors(path, words, width=64, header=True):
    rows = np.random.default_rng(0).normal(size=(len(words), width))
    lines = [" ".join([word, *map(str, row)]) for word, row in zip(words, rows, strict=True)]
    path.write_text("\n".join([f"{len(words)} {width}"] * header + lines) + "\n")
    return rows


def python(*arguments, status=0, **options):
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result
